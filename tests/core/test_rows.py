import numpy as np

from hider_c._core.rows import gather, random_words, survey

VALID = np.float32([[-5, 5], [-np.inf, np.inf], [0, 3]])


def test_agrees_with_numpy():
    random = np.random.default_rng(0)
    X = random.choice([-9, -0.0, 0.0, 2, 4, np.nan, -np.nan], (1500, 3))
    labels, hashes = random.integers(0, 2, 1500, dtype=np.int32), np.empty(1500, dtype=np.uint64)
    clean = np.where((VALID[:, 0] <= X) & (VALID[:, 1] >= X), X, np.nan)

    extremes = survey(list(X.T), VALID, labels, hashes)
    assert extremes.T.tolist() == [np.nanmin(clean, axis=0).tolist(), np.nanmax(clean, axis=0).tolist()]
    keys = np.unique(
        np.column_stack([np.nan_to_num(clean, nan=99) + 0.0, labels]), axis=0, return_inverse=True
    )[1]
    assert len(set(zip(keys.flat, hashes, strict=True))) == len(set(keys.flat)) == len(set(hashes))

    rows, out = random.permutation(1500)[:700], np.empty((3, 700), dtype=np.float32)
    gather(list(X.T), 1500, VALID, rows, out)
    np.testing.assert_array_equal(out, clean[rows].T)


def test_the_generator_is_splitmix64():
    state, expected = 1234567, []
    for _ in range(5):
        word = state = (state + 0x9E3779B97F4A7C15) % 2**64
        word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        word = (word ^ word >> 27) * 0x94D049BB133111EB % 2**64
        expected.append(word ^ word >> 31)
    assert random_words(5, 1234567).tolist() == expected

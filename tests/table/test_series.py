"""Columns on disk, beside the same work done on whole arrays."""

import gc
import pickle
import tempfile
from itertools import groupby

import numpy as np
import pytest

from hider_c import InputError
from hider_c.table import series
from hider_c.table.sorting import Sorting, is_sorted
from hider_c.table.stretches import Tally, all_reduced, marked, numbered, stretches

SEEDS = pytest.mark.parametrize("seed", range(6))


@pytest.fixture(autouse=True)
def scratch(monkeypatch, tmp_path):
    monkeypatch.setattr(series, "PIECE_ROWS", 17)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path


def stored(array):
    return series.joined(np.array_split(array, 3))


@SEEDS
def test_a_lazy_column_gives_what_an_array_would(seed):
    rng = np.random.default_rng(seed)
    array, rows = rng.normal(size=300), np.flatnonzero(rng.random(300) < rng.choice([0.3, 0.97]))
    pairs = [
        (stored(array), array),
        (series.picked(stored(array), stored(rows)), array[rows]),
        (series.mapped(np.abs, stored(array)), abs(array)),
        (series.row_numbers(series.parts(stored(array))), np.arange(300)),
    ]
    for column, expected in pairs:
        assert not series.in_memory(column)
        for key in (
            slice(None),
            slice(5, 9),
            slice(9, 5),
            slice(3, 999, 7),
            rng.integers(50, size=40),
            rows[:0],
        ):
            assert column[key].tolist() == expected[key].tolist()


@SEEDS
def test_sorting_is_stable_and_keeps_its_pieces_small(seed):
    rng = np.random.default_rng(seed)
    keys = [rng.integers(1 + seed, size=400), rng.integers(2 + 50 * (seed % 2), size=400)]
    columns, order = list(map(stored, keys)), np.lexsort(keys[::-1])
    parts = series.parts(*columns)
    sorting = Sorting(columns, parts)
    assert sorting.sorted(stored(np.arange(400)))[:].tolist() == order.tolist()
    assert max(map(len, sorting._between_splitters(columns[0]))) < 3 * series.PIECE_ROWS
    assert not is_sorted(columns, parts)
    assert is_sorted(list(map(sorting.sorted, columns)), parts)


@SEEDS
def test_stretches_are_whole_wherever_the_pieces_end(seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(2, size=40).repeat(rng.integers(1, 3 + 12 * seed, 40))
    breaks = np.unique(np.r_[0, rng.integers(len(values), size=4)])
    runs = np.isin(np.arange(len(values)), breaks).cumsum() - 1
    expected = [list(rows) for _, rows in groupby(range(len(values)), lambda row: (values[row], runs[row]))]
    found = [np.concatenate(own).tolist() for own in zip(*stretches(stored(values), breaks), strict=True)]
    assert list(zip(*found, strict=True)) == [(rows[0], rows[-1] + 1, values[rows[0]]) for rows in expected]
    parts = series.parts(stored(values))
    assert np.concatenate([numbered(breaks, part) for part in parts]).tolist() == runs.tolist()
    (sums,) = all_reduced((marked(breaks, part), [(np.add, values[part])]) for part in parts)
    assert sums.tolist() == np.bincount(runs, values).tolist()


@SEEDS
def test_a_tally_has_the_quantiles_of_its_values(seed):
    values = np.random.default_rng(seed).integers(30, size=50 + seed)
    tally = Tally.of(np.array_split(values, 4))
    assert tally.median() == np.median(values)
    for share in 0, 0.25, 0.95, 1:
        assert tally.quantile(share) == np.quantile(values, share, method="lower")


def test_a_file_is_private_and_goes_with_its_column_but_not_with_a_pickled_copy(scratch):
    column = stored(np.arange(100))
    (path,) = scratch.iterdir()
    assert path.stat().st_mode & 0o077 == 0
    copy = pickle.loads(pickle.dumps(column))
    assert copy[98:].tolist() == [98, 99]
    del copy
    gc.collect()
    assert path.exists()
    copy = pickle.loads(pickle.dumps(column))
    del column
    assert not path.exists()
    with pytest.raises(InputError, match="every worker must see that folder"):
        copy[:]


def test_a_folder_that_cannot_be_written_to_is_named(monkeypatch, scratch):
    monkeypatch.setattr(tempfile, "tempdir", str(scratch / "absent"))
    with pytest.raises(InputError, match=r"(?s)absent.*Set TMPDIR"):
        stored(np.arange(100))

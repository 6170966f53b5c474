from fractions import Fraction

import numpy as np
import pytest

from hider_c._core.usd import choose_cuts, usd
from hider_c.learn.cuts import midpoints, usd_gaps


def cuts(values, classes, repeats=None):
    labels = np.unique(list(classes), return_inverse=True)[1].astype(np.int32)
    repeats = np.ones(len(labels)) if repeats is None else repeats
    return midpoints(*usd_gaps(np.float32(values), labels, np.int32(repeats))).tolist()


def six_steps(values, labels, repeats):
    def goodness(counts):
        return Fraction(max(counts), 1 + sum(counts) - max(counts))

    def majority(counts):
        return counts.index(max(counts)) if counts.count(max(counts)) == 1 else None

    def joined(left, right):
        return left[0], right[1], [a + b for a, b in zip(left[2], right[2], strict=True)]

    intervals = []
    for value in sorted(set(values)):
        counts = [int(repeats[(values == value) & (labels == label)].sum()) for label in range(4)]
        intervals.append((value, value, counts))
        if len(intervals) > 1 and np.count_nonzero(joined(*intervals[-2:])[2]) == 1:
            intervals[-2:] = [joined(*intervals[-2:])]
    while True:
        candidates = []
        for index in range(len(intervals) - 1):
            left, right = intervals[index : index + 2]
            majorities, union = {majority(left[2]), majority(right[2])}, goodness(joined(left, right)[2])
            if (len(majorities) == 1 or None in majorities) and 2 * union > goodness(left[2]) + goodness(
                right[2]
            ):
                candidates.append((-union, index))
        if not candidates:
            return [
                (intervals[index][1] + intervals[index + 1][0]) / 2 for index in range(len(intervals) - 1)
            ]
        index = min(candidates)[1]
        intervals[index : index + 2] = [joined(*intervals[index : index + 2])]


def test_worked_example():
    groups = ["A", "A", "A", "AAABB", "B", "B", "AB", "A", "A", "ACC", "CC", "B"]
    values = [value for value, group in enumerate(groups, start=1) for _ in group]
    assert cuts(values, "".join(groups)) == [3.5, 4.5, 7.5, 9.5, 11.5]


@pytest.mark.parametrize(
    ("values", "classes", "expected"),
    [
        ([1, 2, 3, 4], "ABAB", [1.5, 2.5, 3.5]),
        ([0, 0, 1, 1], "ABAB", []),
        ([1, 2, 3], "AAA", []),
        ([5, 5, 5], "AAB", []),
        ([1, np.nan, 3, np.inf], "ABBA", [2]),
        ([np.nan, np.nan], "AB", []),
        ([-0.0, 0.0, -1], "ABA", []),
    ],
)
def test_small_cases(values, classes, expected):
    assert cuts(values, classes) == expected


def test_a_midpoint_that_rounds_down_becomes_the_upper_value():
    upper = np.nextafter(np.float32(1), np.float32(2))
    assert cuts([1, upper], "AB") == [upper]


@pytest.mark.parametrize("most_repeats", [1, 4, 10_000_000])
def test_agrees_with_the_six_steps(most_repeats):
    random = np.random.default_rng(most_repeats)
    for _ in range(150):
        size = random.integers(1, 120)
        values = random.integers(-20, random.integers(-19, 20), size).astype(float)
        labels = random.integers(0, random.integers(1, 5), size)
        repeats = random.integers(1, most_repeats + 1, size)
        assert cuts(values, labels, repeats) == six_steps(values, labels, repeats)


@pytest.mark.parametrize("seed", range(10))
def test_a_budget_takes_the_strongest_cuts_the_borders_and_quantiles(seed):
    rng, budget = np.random.default_rng(seed), 16
    values = np.sort(rng.integers(0, 10 + 20 * seed, 200)).astype(np.float32)
    labels = (np.arange(200) // 30 % 3 * (rng.random(200) < 0.9)).astype(np.int32)
    sizes, is_cut = np.bincount(labels), np.zeros(201, dtype=np.uint8)
    choose_cuts(np.r_[values, np.float32(np.nan)], np.r_[labels, np.int32(0)], sizes, budget, is_cut)
    expected = gaps = np.flatnonzero(np.diff(values)) + 1
    if len(gaps) > budget:
        starts, goodness, majorities = usd(values, labels, np.ones(200, dtype=np.int32), 3)
        shares = goodness / np.r_[sizes, np.inf][majorities]
        strongest = starts[1:][np.argsort(-np.maximum(shares[1:], shares[:-1]), kind="stable")[: budget // 4]]
        places, n_quantiles = gaps + np.arange(len(gaps)) * 200 / len(gaps), budget - len(strongest)
        wanted = places[0] + (np.arange(n_quantiles) + 0.5) / n_quantiles * np.ptp(places)
        borders = starts[1:][np.minimum(goodness[1:], goodness[:-1]) >= 5]
        expected = np.unique([*strongest, *borders, *gaps[places.searchsorted(wanted)]])
    assert np.flatnonzero(is_cut).tolist() == expected.tolist()

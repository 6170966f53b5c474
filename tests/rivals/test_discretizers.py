import numpy as np
import pytest
from scipy.stats import chi2, chi2_contingency, entropy
from sklearn.datasets import load_iris
from sklearn.utils.estimator_checks import parametrize_with_checks

import hider_c
from hider_c import InputError
from hider_c.learn.options import Cuts
from hider_c.learn.registry import DISCRETIZERS
from hider_c.rivals import discretizers

TRANSFORMERS = {
    "usd": hider_c.USDDiscretizer,
    "equal-width": hider_c.EqualWidthDiscretizer,
    "equal-frequency": hider_c.EqualFrequencyDiscretizer,
    "chimerge": hider_c.ChiMergeDiscretizer,
    "statdisc": hider_c.StatDiscDiscretizer,
    "fayyad-irani": hider_c.FayyadIraniDiscretizer,
    "1r": hider_c.OneRDiscretizer,
}


def cuts_of(transformer, values, labels=None):
    return transformer.fit(np.array(values, dtype=float)[:, None], labels).cuts_[0].tolist()


def random_column(seed):
    """Whole values with repeats, their noisy classes, and a row of class counts for each distinct value."""
    random = np.random.default_rng(seed)
    values = random.integers(0, 25, random.integers(20, 150))
    labels = np.where(random.random(len(values)) < 0.3, random.integers(0, 3, len(values)), values // 5 % 3)
    return (
        values,
        labels,
        {value: np.bincount(labels[values == value], minlength=3) for value in np.unique(values)},
    )


def between(counts, firsts):
    distinct = list(counts)
    return [(distinct[distinct.index(first) - 1] + first) / 2 for first in firsts]


def merged_slowly(counts, max_run, by_phi, min_intervals=1):
    firsts, rows = list(counts), list(counts.values())
    while True:
        runs = []
        for start in range(len(rows)):
            for length in range(2, min(max_run, len(rows) - start) + 1):
                table = np.array(rows[start : start + length])
                statistic = chi2_contingency(table[:, table.any(axis=0)], correction=False)[0]
                if statistic <= chi2.ppf(0.95, 2 * (length - 1)):
                    runs.append((round(statistic / table.sum() if by_phi else statistic, 9), start, length))
        if not runs or len(rows) - min(runs)[2] + 1 < min_intervals:
            return between(counts, firsts[1:])
        _, start, length = min(runs)
        rows[start : start + length] = [sum(rows[start : start + length])]
        del firsts[start + 1 : start + length]


def split_slowly(values, labels):
    def bits(part):
        return entropy(np.bincount(part), base=2)

    def after(cut):
        return sum(np.mean(side) * bits(labels[side]) for side in (values < cut, values > cut))

    distinct = np.unique(values)
    if len(distinct) < 2:
        return []
    cut = min((distinct[1:] + distinct[:-1]) / 2, key=lambda cut: round(after(cut), 9))
    sides = values < cut, values > cut
    code = [len(set(part)) * bits(part) for part in (labels, labels[sides[0]], labels[sides[1]])]
    price = np.log2(len(labels) - 1) + np.log2(3 ** len(set(labels)) - 2) - code[0] + code[1] + code[2]
    if bits(labels) - after(cut) <= price / len(labels):
        return []
    left, right = (split_slowly(values[side], labels[side]) for side in sides)
    return [*left, cut, *right]


def bucketed_slowly(counts, min_rows):
    waiting, firsts, majorities = list(counts), [], []
    while waiting:
        first, bucket = waiting[0], np.zeros(3)
        while waiting and (bucket.max() < min_rows or counts[waiting[0]].argmax() == bucket.argmax()):
            bucket += counts[waiting.pop(0)]
        if majorities[-1:] != [bucket.argmax()]:
            firsts.append(first)
            majorities.append(bucket.argmax())
    return between(counts, firsts[1:])


@pytest.mark.parametrize("seed", range(6))
def test_each_kernel_agrees_with_its_twin(seed):
    values, labels, counts = random_column(seed)
    for transformer, expected in [
        (hider_c.ChiMergeDiscretizer(), merged_slowly(counts, 2, by_phi=False)),
        (hider_c.StatDiscDiscretizer(), merged_slowly(counts, 3, by_phi=True)),
        (hider_c.StatDiscDiscretizer(max_run=4, min_intervals=9), merged_slowly(counts, 4, True, 9)),
        (hider_c.FayyadIraniDiscretizer(), split_slowly(values, labels)),
        (hider_c.OneRDiscretizer(3), bucketed_slowly(counts, 3)),
    ]:
        assert cuts_of(transformer, values, labels) == expected, transformer


@pytest.mark.parametrize(
    ("name", "sepal_length", "petal_length"),
    [
        # From Weka 3.6.14, R's discretization package and Weka again.
        ("fayyad-irani", [5.55, 6.15], [2.45, 4.75]),
        ("chimerge", [5.45, 5.75, 7.05], [2.45, 4.75, 5.15]),
        ("1r", [5.45, 6.25], [2.45, 4.85]),
    ],
)
def test_the_cuts_of_other_programs_on_iris(name, sepal_length, petal_length):
    cuts = TRANSFORMERS[name]().fit(*load_iris(return_X_y=True)).cuts_
    assert (cuts[0], cuts[2]) == (pytest.approx(sepal_length), pytest.approx(petal_length))


def test_equal_width_needs_no_classes_and_sends_a_value_on_a_cut_up():
    X = np.array([[0], [2], [np.nan], [8]])
    transformer = hider_c.EqualWidthDiscretizer(4).fit(X)
    assert transformer.cuts_[0].tolist() == [2, 4, 6]
    np.testing.assert_array_equal(transformer.transform(X)[:, 0], [0, 1, np.nan, 3])


def test_equal_frequency_moves_a_cut_to_the_nearer_end_of_a_run():
    assert cuts_of(hider_c.EqualFrequencyDiscretizer(4), range(8)) == [1.5, 3.5, 5.5]
    assert cuts_of(hider_c.EqualFrequencyDiscretizer(2), [1, 2, 3, 4, 5, 5, 5, 5, 6, 7]) == [4.5]
    assert cuts_of(hider_c.EqualFrequencyDiscretizer(2), [1, 2, 5, 5, 5, 5, 6, 7, 8, 9]) == [5.5]


@pytest.mark.parametrize("make", TRANSFORMERS.values())
@pytest.mark.parametrize("values", [[7] * 4, [np.nan] * 4, [np.nan, 7, np.inf, 7]])
def test_a_column_without_two_values_has_no_cut(make, values):
    assert cuts_of(make(), values, [0, 1, 0, 1]) == []


def test_values_share_their_counts_when_there_are_too_many(monkeypatch):
    monkeypatch.setattr(discretizers, "_MOST_COUNTS", 201)
    assert cuts_of(hider_c.FayyadIraniDiscretizer(), range(1000), np.arange(1000) > 502) == [499.5, 509.5]


@pytest.mark.parametrize(
    ("name", "settings"),
    [("equal-width", {"n_bins": 1}), ("chimerge", {"confidence": 95}), ("statdisc", {"max_run": 2.5})],
)
def test_a_bad_setting_is_named(name, settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        TRANSFORMERS[name](**settings).fit([[0], [1]], [0, 1])


@pytest.mark.parametrize("name", DISCRETIZERS)
def test_the_paper_preset_cuts_only_where_its_discretizer_does(name):
    X, y = load_iris(return_X_y=True)
    model, cuts = hider_c.HiderClassifier("paper", cuts=name).fit(X, y), TRANSFORMERS[name]().fit(X, y).cuts_
    assert name in Cuts.__args__
    assert model.score(X, y) > 0.9
    for test in (test for rule in model.rules_.rules for test in rule.conditions):
        column = int(test.column[1:])
        values = np.float32(X[:, column])
        for bound in {test.at_least, test.below} - {None}:
            assert np.sum(values < np.float32(bound)) in [np.sum(values < cut) for cut in cuts[column]]


@parametrize_with_checks([make() for name, make in TRANSFORMERS.items() if name != "usd"])
def test_scikit_learn_checks(estimator, check):
    check(estimator)

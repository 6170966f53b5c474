from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from indexed import random_examples
from msgspec.structs import replace
from sklearn.datasets import load_breast_cancer, load_digits, load_wine

from hider_c import HiderClassifier, RuleList
from hider_c.learn import sampling
from hider_c.model.rules import Rule

pytestmark = pytest.mark.filterwarnings("ignore:No rule gives")


def xor(X):
    return (X[:, 0] > 0.5) ^ (X[:, 1] > 0.5)


def box_in_a_box(X):
    distance = np.abs(X[:, :2] - 0.5).max(axis=1)
    return (distance > 0.15) & (distance < 0.35)


def planted_list(X):
    rules = [
        (X[:, 0] < 0.3) & (X[:, 1] > 0.6),
        X[:, 2] > 0.85,
        (X[:, 3] < 0.4) & (X[:, 4] < 0.5),
        (X[:, 5] > 0.6) & (X[:, 0] > 0.5),
        X[:, 6] < 0.25,
    ]
    return np.select(rules, [1, 2, 0, 1, 2], default=3)


def learn(concept, n_rows, n_columns, seed, noise=0.0):
    """Return the rules, and their error on fresh rows without noise."""
    random = np.random.default_rng(seed)
    X, fresh = random.random((n_rows, n_columns)), random.random((5000, n_columns))
    y = concept(X)
    y = np.where(random.random(n_rows) < noise, random.permutation(y), y)
    fitted = HiderClassifier(random_state=seed).fit(X, y)
    return fitted.rules_, 1 - fitted.score(fresh, concept(fresh))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("n_rows", [1000, 6000])
class TestKnownConcepts:
    @pytest.mark.parametrize("n_columns", [2, 12])
    def test_xor(self, n_rows, n_columns, seed):
        rules, error = learn(xor, n_rows, n_columns, seed)
        assert error < 0.01
        assert rules.n_conditions <= 4

    def test_box_in_a_box(self, n_rows, seed):
        rules, error = learn(box_in_a_box, n_rows, 4, seed)
        assert error < 0.02
        assert (rules.n_rules, rules.n_conditions) == (3, 8)

    def test_planted_list_among_noise(self, n_rows, seed):
        rules, error = learn(planted_list, n_rows, 57, seed, noise=0.07)
        assert error < 0.02
        # The planted list has 6 rules and 8 conditions. One more rule may fit the noise.
        assert rules.n_rules <= 7
        assert rules.n_conditions <= 12
        assert set(rules.inputs.positions) >= {f"x{index}" for index in range(7)}

    @pytest.mark.parametrize("shares", [(0.5, 0.5), (0.8, 0.2), (0.25,) * 4])
    def test_pure_noise(self, n_rows, shares, seed):
        random = np.random.default_rng(seed)
        X, y = random.random((n_rows, 20)), random.choice(len(shares), n_rows, p=shares)
        assert HiderClassifier().fit(X, y).rules_.n_rules <= 2


def test_xor_of_two_flags():
    X = np.tile([[0.0, 0], [0, 1], [1, 0], [1, 1]], (25, 1))
    assert HiderClassifier().fit(X, xor(X)).score(X, xor(X)) == 1


@pytest.mark.parametrize("noise", [0, 0.3])
@pytest.mark.parametrize("start", [0, 20_000])
def test_a_rare_fault_gets_its_rule(noise, start):
    random = np.random.default_rng(0)
    X = random.random((50_000, 10))
    y = np.where(random.random(50_000) < noise, random.integers(0, 2, 50_000), X[:, 1] > 0.6)
    y[np.argsort(X[:, 4])[start : start + 15]] = 2
    assert ((HiderClassifier().fit(X, y).predict(X) == 2) == (y == 2)).all()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("pocket", [(0.996, 1), (0, 0.002), (0.41, 0.413)])
def test_a_rare_cause_of_a_common_class(pocket, seed):
    rules, error = learn(
        lambda X: (X[:, 0] > 0.7) | ((X[:, 3] > pocket[0]) & (X[:, 3] < pocket[1])), 50_000, 5, seed
    )
    assert error < 0.0005
    assert rules.n_conditions <= 3


@pytest.mark.parametrize("n_classes", [2, 100])
def test_more_borders_than_the_budget_of_cuts(n_classes):
    assert learn(lambda X: (X[:, 0] * max(n_classes, 40)).astype(int) % n_classes, 20_000, 1, 0)[1] < 0.02


@pytest.mark.parametrize("n_rows", [4, 6, 8, 20])
def test_a_toy(n_rows):
    X = np.arange(n_rows)[:, None]
    assert HiderClassifier().fit(X, X[:, 0] < n_rows / 2).rules_.n_conditions == 1


def test_prices_that_go_round_in_circles_still_end():
    for seed in range(15):
        random = np.random.default_rng(seed)
        X, y = random.random((6 + seed, 2)), random.integers(3, size=6 + seed)
        assert HiderClassifier(simplicity=0.25).fit(X, y).score(X, y) >= np.bincount(y).max() / len(y)


def test_a_long_rule_that_pays_is_kept():
    codes = np.repeat(np.arange(200), 20)
    X = pd.DataFrame({"tag": codes.astype(str), "noise": np.random.default_rng(0).random(4000)})
    assert HiderClassifier().fit(X, codes % 2).score(X, codes % 2) == 1


def test_a_sample_keeps_a_rare_class_and_counts_come_from_all_rows(monkeypatch):
    monkeypatch.setattr(sampling, "MAX_EXAMPLES", 3000)
    X = np.random.default_rng(0).random((20_000, 3))
    y = np.where(X[:, 0] < 0.002, 2, X[:, 1] > 0.5)
    fitted = HiderClassifier().fit(X, y)
    assert (fitted.predict(X[y == 2]) == 2).all()
    assert np.sum([rule.counts for rule in fitted.rules_.rules], axis=0).tolist() == np.bincount(y).tolist()


def mixed_table(seed, n_rows):
    examples, _ = random_examples(seed, n_rows)
    frame = pd.DataFrame(examples.values.T, columns=list("abcdefgh"))
    return frame.astype(dict.fromkeys("efgh", "category")), examples.labels


TABLES = {
    "wine": lambda: load_wine(return_X_y=True),
    "cancer": lambda: load_breast_cancer(return_X_y=True),
    "digits": lambda: load_digits(return_X_y=True),
    "small mixed": lambda: mixed_table(0, 500),
    "large mixed": lambda: mixed_table(1, 4000),
}


def loosened(rules):
    """Yield the list without each of its rules, conditions and bounds in turn."""
    for position, rule in enumerate(rules.rules[:-1]):
        before, after = rules.rules[:position], rules.rules[position + 1 :]
        yield (*before, *after)
        for condition in rule.conditions:
            others = tuple(each for each in rule.conditions if each is not condition)
            variants = [others]
            if condition.at_least is not None and condition.below is not None:
                variants += [(*others, replace(condition, **{side: None})) for side in ("at_least", "below")]
            for tests in variants:
                yield (*before, Rule(tests, rule.label, rule.counts), *(after if tests else ()))


@pytest.mark.parametrize("table", TABLES)
def test_nothing_is_redundant_and_the_counts_are_true(table):
    X, y = TABLES[table]()
    rules = HiderClassifier().fit(X, y).rules_
    answers, numbers = rules.predict(X), rules.guess_rules(X)
    for shorter in loosened(rules):
        assert (RuleList(rules.schema, shorter, rules.training).predict(X) != answers).any()
    for number, rule in enumerate(rules.rules):
        assert sum(rule.counts) > 0
        assert list(rule.counts) == np.bincount(y[numbers == number], minlength=len(rule.counts)).tolist()


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize(
    ("max_rules", "max_conditions"), [(1, None), (2, None), (None, 0), (None, 1), (None, 7), (4, 5)]
)
@pytest.mark.parametrize("table", ["wine", "digits", "small mixed"])
def test_limits_hold(table, max_rules, max_conditions, preset):
    rules = (
        HiderClassifier(preset, max_rules=max_rules, max_conditions=max_conditions)
        .fit(*TABLES[table]())
        .rules_
    )
    assert rules.n_rules <= (max_rules or np.inf)
    assert max_conditions is None or rules.n_conditions <= max_conditions


def test_a_limit_is_searched_within_and_not_cut_to():
    X, y = TABLES["digits"]()
    whole = HiderClassifier().fit(X, y).rules_
    cut = RuleList(whole.schema, (*whole.rules[:7], whole.rules[-1]), whole.training)
    assert HiderClassifier(max_rules=8).fit(X, y).score(X, y) > np.mean(cut.predict(X) == y) + 0.03


def test_simplicity_trades_accuracy_for_size():
    X, y = TABLES["digits"]()
    fits = [HiderClassifier(simplicity=each).fit(X, y) for each in (0.5, 2, 8)]
    for looser, simpler in pairwise(fits):
        assert simpler.rules_.n_conditions < looser.rules_.n_conditions
        assert simpler.score(X, y) < looser.score(X, y)


def test_effort_finds_a_better_list():
    X, y = TABLES["digits"]()
    hasty, thorough = (HiderClassifier(effort=each, max_conditions=40).fit(X, y) for each in (0.05, 4))
    assert thorough.score(X, y) > hasty.score(X, y)


def test_thresholds_are_round_and_in_the_gap():
    X = np.concatenate([np.linspace(400.013, 412.31, 700), np.linspace(412.68, 431.7, 900)])[:, None]
    (condition,) = HiderClassifier().fit(X, X[:, 0] > 412.5).rules_.rules[0].conditions
    assert (condition.at_least or condition.below) == 412.5


def test_missing_values_take_a_learned_side():
    random = np.random.default_rng(0)
    x = random.random(2000)
    for missing_class in (False, True):
        X = np.where(((x > 0.5) == missing_class) & (random.random(2000) < 0.3), np.nan, x)[:, None]
        assert HiderClassifier().fit(X, x > 0.5).predict([[np.nan], [0.1], [0.9]]).tolist() == [
            missing_class,
            False,
            True,
        ]


def test_a_set_of_many_categories():
    random = np.random.default_rng(0)
    codes = random.integers(0, 300, 9000)
    X = pd.DataFrame({"tag": [f"T{code}" for code in codes], "noise": random.random(9000)})
    fitted = HiderClassifier().fit(X, codes % 15 == 0)
    assert (fitted.score(X, codes % 15 == 0), fitted.rules_.n_conditions) == (1, 20)

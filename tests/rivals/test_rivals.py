import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, load_iris
from sklearn.model_selection import cross_val_score

from hider_c import C45Classifier, C45RulesClassifier, CogitoClassifier, HiderClassifier, ID3Classifier
from hider_c.assess.compare import guesses
from hider_c.model.tree_text import tree_text
from hider_c.rivals.c45 import pessimistic_errors

# J. R. Quinlan, "Induction of decision trees" (1986), table 1.
TENNIS = pd.DataFrame(
    map(
        str.split,
        [
            "sunny hot high weak no",
            "sunny hot high strong no",
            "overcast hot high weak yes",
            "rain mild high weak yes",
            "rain cool normal weak yes",
            "rain cool normal strong no",
            "overcast cool normal strong yes",
            "sunny mild high weak no",
            "sunny cool normal weak yes",
            "rain mild normal weak yes",
            "sunny mild normal strong yes",
            "overcast mild high strong yes",
            "overcast hot normal weak yes",
            "rain mild high strong no",
        ],
    ),
    columns=["outlook", "temperature", "humidity", "wind", "play"],
)


@pytest.mark.parametrize("learner", [ID3Classifier, C45Classifier])
def test_the_textbook_tree(learner):
    rules = learner().fit(TENNIS.iloc[:, :4], TENNIS["play"]).rules_
    assert [line.partition("  [")[0] for line in tree_text(rules).splitlines()] == [
        "outlook = overcast: play = yes",
        "outlook = rain",
        "|   wind = strong: play = no",
        "|   wind = weak: play = yes",
        "outlook = sunny",
        "|   humidity = high: play = no",
        "|   humidity = normal: play = yes",
    ]
    assert rules.n_rules == 5


def test_a_printed_tree_answers_as_its_list_does():
    X, y = load_digits(return_X_y=True)
    rules = C45Classifier().fit(X, y).rules_
    reaching, numbers = [np.ones(len(X), dtype=bool)], np.zeros(len(X))
    for line in tree_text(rules).splitlines():
        depth, (name, sign, threshold) = line.count("|"), line.replace("|", "").replace(":", "").split()[:3]
        passes = (X[:, int(name[1:])] < float(threshold)) == (sign == "<")
        reaching[depth + 1 :] = [reaching[depth] & passes]
        if "(rule" in line:
            numbers[reaching[-1]] += int(line.split()[-1][:-1])
    assert (numbers == rules.guess_rules(X) + 1).all()


def test_a_list_that_is_no_tree_prints_as_a_list():
    rules = HiderClassifier().fit(*load_digits(return_X_y=True)).rules_
    assert tree_text(rules) == str(rules)


def test_pessimistic_error_rates():
    # The binomial limits at 25% confidence: exact with no errors, and approximated with some.
    rows = np.array([6, 9, 1, 16])
    rates = pessimistic_errors(np.array([0, 0, 0, 1]), rows) / rows
    assert rates == pytest.approx([0.206, 0.143, 0.75, 0.157], abs=0.003)


def test_pruning_and_rule_selection_remove_noise():
    random = np.random.default_rng(0)
    X = random.random((2000, 4))
    y = (X[:, 0] > 0.5) ^ (random.random(2000) < 0.1)
    sizes = [each().fit(X, y).rules_.n_rules for each in (ID3Classifier, C45Classifier, C45RulesClassifier)]
    assert sizes[0] > 100
    assert sizes[0] / 5 > sizes[1] >= sizes[2] > 1


@pytest.mark.parametrize(
    "learner", [HiderClassifier("paper"), CogitoClassifier(), C45Classifier(), C45RulesClassifier()], ids=repr
)
def test_learns_iris(learner):
    assert cross_val_score(learner, *load_iris(return_X_y=True)).mean() > 0.9


def test_cogito_gives_the_same_rules_by_either_evaluation():
    X, y = load_iris(return_X_y=True)
    X[::7, 2] = np.nan
    by_index, by_scan = (
        CogitoClassifier(evaluation=each, fpe=0).fit(X, y).rules_ for each in ("ees", "scan")
    )
    assert by_index.rules == by_scan.rules


@pytest.mark.filterwarnings("ignore:No rule gives")
def test_fpe_is_the_share_of_rows_that_may_stay_uncovered():
    X, y = load_iris(return_X_y=True)
    lists = [HiderClassifier("paper", fpe=fpe, penalty=20).fit(X, y).rules_ for fpe in (0.1, 0.5, 1)]
    assert lists[0].n_rules > lists[1].n_rules > lists[2].n_rules == 1
    assert sum(lists[1].rules[-1].counts) <= 75 < sum(lists[1].rules[-1].counts + lists[1].rules[-2].counts)


def test_the_forest_beats_one_tree():
    X, y = load_digits(return_X_y=True)
    train, test = (HiderClassifier()._training_table(X[start::2], y[start::2])[0] for start in (0, 1))
    tree = C45Classifier().fit(train).score(test, test.labels)
    assert np.mean(guesses("forest", train, test, 0, None, lambda _: None)[0] == test.labels) > max(
        0.94, tree
    )


@pytest.mark.parametrize("model", [HiderClassifier("paper"), CogitoClassifier()], ids=repr)
def test_the_published_search_learns_from_a_wide_table(model):
    X, unseen = np.random.default_rng(0).random((2, 200, 80))
    model.fit(X, X[:, 7] > 0.5)
    assert model.rules_.n_rules < 10
    assert model.score(unseen, unseen[:, 7] > 0.5) > 0.8

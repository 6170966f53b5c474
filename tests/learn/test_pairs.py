import numpy as np
import pandas as pd
import pytest

from hider_c import HiderClassifier, export, verify
from hider_c.learn.shuffling import hashes


def slanting(seed, n_rows=3000, is_tied=True):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(400, 20, (n_rows, 4)), columns=["Inlet", "Outlet", "a", "b"])
    if is_tied:
        frame["Outlet"] = 0.8 * frame["Inlet"] + rng.normal(105, 5, n_rows)
    frame = frame.round(1)
    return frame, np.where(
        frame["Outlet"] - 0.8 * frame["Inlet"] >= (110 if is_tied else 90), "hot", "normal"
    )


@pytest.mark.parametrize("is_tied", [True, False])
@pytest.mark.parametrize("seed", range(6))
def test_a_slanting_border_is_one_rule_that_counts_as_two_conditions(seed, is_tied):
    X, y = slanting(seed, is_tied=is_tied)
    fitted, upright = HiderClassifier().fit(X, y), HiderClassifier(pairs="none").fit(X, y)
    assert (fitted.rules_.n_rules, fitted.rules_.n_conditions) == (2, 2)
    assert fitted.score(*slanting(9, is_tied=is_tied)) > max(
        0.98, upright.score(*slanting(9, is_tied=is_tied))
    )
    assert not upright.rules_.inputs.signals


def test_a_pair_is_exported_exactly_and_fails_with_either_input(tmp_path):
    X, y = slanting(0)
    rules = HiderClassifier().fit(X, y).rules_
    export(rules, "python", "m", tmp_path)
    assert verify(rules, tmp_path, X).passed
    for name in "Inlet", "Outlet":
        assert set(rules.decide(X.assign(**{name: -9999.0})).failed_input) == {name}


@pytest.mark.filterwarnings("ignore:No rule gives")
def test_a_limit_of_one_condition_allows_no_pair():
    assert HiderClassifier(max_conditions=1).fit(*slanting(0)).rules_.n_conditions <= 1


@pytest.mark.parametrize("seed", range(4))
def test_an_upright_border_takes_no_pair(seed):
    X, _ = slanting(seed, 300 * 3**seed)
    y = (X["Outlet"] > 430) ^ (np.random.default_rng(seed).random(len(X)) < 0.03)
    assert not HiderClassifier().fit(X, y).rules_.inputs.signals


def test_the_random_stream_is_splitmix64():
    assert hashes(2, 0).tolist() == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]

import numpy as np
import pandas as pd
import pytest
from random_models import model_of

import hider_c
from hider_c.model.rules import Condition
from hider_c.table.schema import NumericColumn


def log(seed, n_rows=10_000):
    rng = np.random.default_rng(seed)
    is_fault = (rng.random(n_rows // 50) < 0.1).repeat(50)
    times = pd.date_range("2025-01-01", periods=n_rows, freq="min")
    readings = {"time": times, "Temp": 400 + rng.normal(size=n_rows) + 12 * is_fault}
    return pd.DataFrame(readings).assign(state=np.where(is_fault, "hot", "normal"))


@pytest.fixture(scope="module")
def rules():
    return hider_c.train(log(0), "state").rules


@pytest.mark.parametrize("seed", range(1, 9))
def test_more_of_the_same_shows_no_drift(rules, seed):
    assert not hider_c.evaluate(rules, log(seed, 1000 * seed**2).drop(columns="state")).drift


@pytest.mark.parametrize("labels", ["absent", "empty", "given"])
def test_an_input_that_has_moved_is_named_with_the_time(rules, labels):
    later = log(1)
    later.loc[7200:, "Temp"] += 30
    later = {"absent": later.drop(columns="state"), "empty": later.assign(state=None), "given": later}[labels]
    result = hider_c.evaluate(rules, later)
    (moved,), (hot, normal) = result.drift.inputs, result.drift.rules
    assert (moved.name, moved.since, moved.until, moved.share) == ("Temp", "2025-01-06 00:00:00", None, 1)
    assert hot.share == 1 > 0.2 > hot.training_share
    assert hot.since == normal.since == moved.since
    assert "2025-01-06 00:00:00" in str(result)
    assert hasattr(result, "error") == (labels == "given")


def test_an_excursion_that_ended_says_when(rules):
    later = log(1).drop(columns="state")
    later.loc[1440:1499, "Temp"] = 300
    (moved,) = hider_c.evaluate(rules, later).drift.inputs
    assert (moved.since, moved.until, moved.farthest) == ("2025-01-02 00:00:00", "2025-01-02 00:59:00", 300)


def test_a_rule_that_has_gone_quiet_is_drift_too(rules):
    later = log(1, 40_000)
    later.loc[(later.index > 10_000) & (later["state"] == "hot"), "Temp"] -= 12
    hot, _ = hider_c.evaluate(rules, later.drop(columns="state")).drift.rules
    assert hot.share < 0.001
    assert "2025-01-06" < hot.since < "2025-01-09"


def test_a_target_that_was_named_must_be_there(rules):
    with pytest.raises(hider_c.InputError, match="no column"):
        hider_c.evaluate(rules, log(1), "status")


def test_a_model_that_learnt_from_file_names_takes_files_of_other_names(tmp_path):
    for name, own in log(0).groupby("state"):
        own.drop(columns="state").to_csv(tmp_path / f"{name}.csv", index=False)
    rules = hider_c.train(tmp_path, label_from="file", validate=False).rules
    (tmp_path / "hot.csv").rename(tmp_path / "march.csv")
    assert hider_c.evaluate(rules, tmp_path / "march.csv").answers["hot"] > 0.9


def test_a_model_of_version_1_drifts_out_of_its_valid_range():
    rules = model_of(
        [NumericColumn("Temp", "", (390, 420))],
        [([Condition("Temp", 406)], "hot"), ([], "ok")],
        ("hot", "ok"),
    )
    (moved,) = hider_c.evaluate(rules, log(1).drop(columns="state").assign(Temp=500.0)).drift.inputs
    assert moved.share == 1

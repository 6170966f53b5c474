"""What a model that was trained with default settings makes of readings that training never saw."""

import json
import threading

import numpy as np
import pandas as pd
import pytest
from codegen.harness import plant_model
from random_models import model_of

import hider_c
from hider_c import HiderClassifier
from hider_c.codegen import generate
from hider_c.model.monitor import Monitor
from hider_c.model.rule_list import from_json
from hider_c.model.rules import AlarmFilter, Condition
from hider_c.table.schema import NumericColumn


def bed(glitches=(), low=400):
    rng = np.random.default_rng(0)
    temp = np.r_[glitches, rng.uniform(low, 500, 900), rng.uniform(520, 560, 100)].round(1)
    return pd.DataFrame(
        {"temp": temp, "state": np.where(np.arange(len(temp)) < len(temp) - 100, "normal", "hot")}
    )


def trained(frame, **options):
    return hider_c.train(frame.sample(frac=1, random_state=0), "state", **options).rules


def labels(rules, *readings):
    return rules.decide(pd.DataFrame({"temp": readings})).label.tolist()


def edited(rules, change):
    content = json.loads(rules.to_json())
    change(content)
    return from_json(json.dumps(content).encode())


def test_a_fault_far_worse_than_any_in_training_is_still_that_fault():
    assert labels(trained(bed()), 450, 540, 900, 20_000) == ["normal", "hot", "hot", "hot"]


def test_a_range_that_the_user_gave_does_fail_a_reading():
    assert labels(trained(bed(), valid_ranges={"temp": (0, 800)}), 800, 900) == ["hot", None]


def test_a_trip_that_is_added_by_hand_fires_beyond_the_training_range():
    def add_trip(content):
        content["schema"]["classes"].append("trip")
        content["rules"].insert(0, {"conditions": [{"column": "temp", "at_least": 2000}], "label": "trip"})

    assert labels(edited(trained(bed()), add_trip), 540, 2500) == ["hot", "trip"]


@pytest.mark.parametrize("glitches", [(), (-9999,), (0,), (-5000, 0, 3), (-32767,) * 40])
@pytest.mark.parametrize("low", [400, 100])
def test_a_dead_sensor_is_never_normal(glitches, low):
    rules = trained(bed(glitches, low))
    assert labels(rules, 0, -1, -999, -9999, 65535, 32767, 1e30) == [None] * 7
    assert labels(rules, 0.9 * low) == ["normal"]


def test_zero_is_normal_for_a_tag_that_is_often_there():
    assert labels(trained(bed(low=-20)), 0) == ["normal"]


def test_a_usual_marker_among_real_readings_is_a_reading():
    assert labels(trained(bed().assign(temp=lambda frame: frame["temp"] * 22)), 9999) == ["normal"]


def test_a_frozen_sensor_is_not_normal_but_may_show_a_fault():
    def log(temp):
        return pd.DataFrame(
            {"time": pd.date_range("2025-01-01", periods=len(temp), freq="min"), "temp": temp}
        )

    rules = hider_c.train(log(bed()["temp"]).assign(state=bed()["state"]), "state", signals="none").rules
    frozen = hider_c.predict(rules, log([450.0] * 40 + [451.0]))
    assert frozen.label.tolist() == ["normal"] * 31 + [None] * 9 + ["normal"]
    assert frozen.failed_input[-2] == "temp"
    assert set(hider_c.predict(rules, log([540.0] * 40)).label) == {"hot"}


@pytest.mark.parametrize(
    ("answers", "delays", "shown"),
    [
        ("nnnHLHLHL", (3, 3), "??nnnHHHH"),
        ("nnnHH?HH?H", (3, 3), "??nnn?HH?H"),
        ("nnnHHnHHnH", (3, 3), "??nnnnnnnn"),
        ("HHnnnHnnnn", (2, 4), "?HHHHHHHHn"),
        ("HHHLLLL", (3, 3), "??HHHLL"),
    ],
    ids=["two faults alternate", "dropouts", "flicker", "off-delay", "one fault becomes another"],
)
def test_the_alarm_filter(answers, delays, shown):
    faults = [([Condition("x", at_least=2)], "L"), ([Condition("x", at_least=1)], "H")]
    rules = edited(
        model_of([NumericColumn("x")], [*faults, ([], "n")], "HLn"),
        lambda content: content["schema"].update(normal="n"),
    )
    readings = np.array([{"n": 0, "H": 1, "L": 2, "?": np.nan}[letter] for letter in answers], dtype=float)
    matches = Monitor(rules, AlarmFilter(*delays), guess=False).step([readings], len(readings), None)
    assert "".join(label or "?" for label in rules.decisions(matches, guess=False).label) == shown


@pytest.mark.parametrize("weight", [100, 0.01, 2.5])
def test_equal_weights_are_no_more_evidence(weight):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 4))
    y = X[:, 0] + rng.normal(size=300) > 0
    weighted = HiderClassifier().fit(X, y, sample_weight=np.full(300, weight))
    assert weighted.rules_.rules == HiderClassifier().fit(X, y).rules_.rules


def test_diff_shows_a_changed_marker():
    assert "-1" in str(hider_c.diff(trained(bed()), trained(bed(), missing="-1")))


@pytest.mark.parametrize(
    "change",
    [
        lambda content: content["rules"][0]["conditions"][0].update(or_missing=True, at_least=501, below=999),
        lambda content: content["schema"]["columns"][0].update(markers=[]),
        lambda content: content["schema"].update(normal="hot"),
    ],
)
def test_an_edit_is_marked_and_hides_the_old_counts(change):
    rules = trained(bed())
    assert not edited(rules, lambda content: None).is_edited
    for model, is_edited in (rules, False), (edited(rules, change), True):
        for text in str(model), generate(model, "c", "m")["m.c"]:
            assert ("edited" in text.lower(), "right on" in text.lower()) == (is_edited, not is_edited)


def test_two_exports_at_once_never_mix_their_files(tmp_path):
    models = [plant_model(400 + index) for index in range(4)]
    for _ in range(3):
        threads = [
            threading.Thread(target=hider_c.export, args=(each, "c", "m", tmp_path)) for each in models
        ]
        for action in threading.Thread.start, threading.Thread.join:
            list(map(action, threads))
        written = {path.name: path.read_bytes().decode() for path in tmp_path.iterdir()}
        assert written in [generate(each, "c", "m") for each in models]

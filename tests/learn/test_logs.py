"""What the learner makes of faults that show over time."""

import numpy as np
import pandas as pd
import pytest
from plant_logs import faults_at, log_of

import hider_c
from hider_c import InputError
from hider_c.learn.folds import split
from hider_c.readers import reading
from hider_c.table.dataset import Dataset


def plant(fault, seed=0, n_rows=6000, length=100):
    """A flow that wanders widely, and a fault in one hour of every several."""
    rng = np.random.default_rng(seed)
    is_fault = np.arange(n_rows) % (6 * length) >= 5 * length
    wander = 20 * np.sin(np.arange(n_rows) / 170 + seed)
    frame = pd.DataFrame(
        {"Flow": 100 + rng.normal(size=n_rows), "Inlet": 400 + wander + rng.normal(size=n_rows)}
    )
    frame["Outlet"] = frame["Inlet"] + 150 + rng.normal(size=n_rows)
    if fault == "shakes":
        frame["Flow"] += wander + 6 * is_fault * rng.normal(size=n_rows)
    elif fault == "sticks":
        frame["Flow"] = frame["Flow"].mask(is_fault).ffill()
    else:
        frame["Flow" if fault == "steps" else "Outlet"] += 12 * is_fault
    times = pd.date_range("2025-01-01", periods=n_rows, freq="min")
    return frame.assign(time=times, state=np.where(is_fault, "fault", "normal"))


def rules_for(frame, **options):
    return hider_c.train(frame, "state", validate=False, **options).rules


@pytest.mark.parametrize("fault", ["shakes", "sticks"])
def test_a_fault_that_shows_only_over_time_is_found_unasked(fault):
    rules = rules_for(plant(fault))
    assert any(signal.kind in ("jitter", "swing") for signal in rules.inputs.signals)
    assert hider_c.evaluate(rules, plant(fault, seed=1)).error < 0.04
    assert not rules_for(plant(fault), signals="none").inputs.needs_times


@pytest.mark.parametrize(
    ("rule", "warms_up"),
    [
        ("if jitter(Flow, 4min) < 0.001 then fault", True),
        ("if -0.001 < change(Flow, 1h) < 0.001 and swing(Flow, 16min) < 0.001 then fault", True),
        ("if jitter(Flow, 4min) >= 0.001 then normal", True),
        ("if jitter(Flow, 4min) >= 500 then fault", False),
        ("if change(Flow, 1h) < -500 then fault", False),
        ("if average(Flow, 1h) < 0.001 then fault", False),
    ],
)
def test_a_fresh_start_is_no_evidence_of_a_fault(rule, warms_up):
    frame = plant("steps")
    rules = rules_for(frame, rules=rule)
    start = frame[frame["state"] == "normal"].iloc[:20]
    decisions, n_cold = rules.decide(start), 15 * warms_up
    assert decisions.label.tolist() == [None] * n_cold + ["normal"] * (20 - n_cold)
    assert decisions.failed_input.tolist() == ["Flow"] * n_cold + [None] * (20 - n_cold)


@pytest.mark.parametrize("length", [20, 100])
def test_a_lasting_fault_that_the_level_tells_reads_no_signal_and_does_not_fade(length):
    rules = rules_for(plant("steps", length=length))
    assert not rules.inputs.signals
    assert hider_c.evaluate(rules, plant("steps", seed=1, length=1000)).error == 0


@pytest.mark.parametrize("signal", ["average(Flow, 4min)", "change(Flow, 1h)", "Flow - 0.5*Inlet"])
def test_a_pinned_limit_far_beyond_the_training_readings_can_be_reached(signal):
    frame = plant("shakes")
    rules = rules_for(frame, rules=f"if {signal} > 1e5 then BURST")
    frame.loc[frame.index[100:], "Flow"] += 1e6
    labels = rules.decide(frame).label
    assert "BURST" not in labels[:100]
    assert labels[100:110].tolist() == ["BURST"] * 10


def test_rows_far_coarser_than_the_models_get_a_notice():
    frame = plant("shakes")
    rules = rules_for(frame)
    assert "are 5min apart, and the model's period is 1min" in hider_c.evaluate(rules, frame[::5]).notices[-1]
    assert not any("apart" in notice for notice in hider_c.evaluate(rules, frame).notices)


@pytest.mark.parametrize(
    ("n_faulty", "normal", "is_said"),
    [(220, None, True), (220, 0, False), (180, None, False), (340, None, False)],
)
def test_a_close_guess_at_the_normal_class_is_said(n_faulty, normal, is_said):
    frame = plant("steps")[:400].assign(state=(np.arange(400) < n_faulty).astype(int))
    notices = hider_c.train(frame, "state", validate=False, normal=normal).notices
    assert any("is taken as the normal class" in notice for notice in notices) == is_said


def test_a_weight_may_name_by_number_a_class_that_was_read_as_text(tmp_path):
    plant("steps").replace({"fault": 1, "normal": 0}).to_csv(tmp_path / "log.csv", index=False)
    assert rules_for(tmp_path / "log.csv", class_weight={1: 3}).training.class_weights == (1, 3)


def test_a_signal_of_the_users_is_read():
    rules = rules_for(plant("overheats"), derive="outlet - inlet", signals="none")
    assert [test.column for rule in rules.rules for test in rule.conditions] == ["Outlet - Inlet"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("averge(Flow, 1h)", 'Did you mean "average"'),
        ("change(Flw, 1h)", 'Did you mean "Flow"'),
        ("jitter(Flow, 10s)", "from 2 to 65,535 periods"),
        ("swing(Flow, 16)", "a number and a unit"),
        ("Flow", "an input already"),
        ("Flow - 0*Inlet", "coefficient"),
    ],
)
def test_a_wrong_signal_gets_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        rules_for(plant("steps", n_rows=1200), derive=text)


def test_a_model_with_signals_asks_for_times():
    frame = plant("shakes")
    rules = rules_for(frame)
    for rows in frame.drop(columns="time"), frame[list(rules.schema.positions)].to_numpy():
        with pytest.raises(InputError, match=r"(?s)needs the time.*--period.*--signals none"):
            rules.predict(rows)


def test_predicting_in_pieces_changes_no_answer(tmp_path, monkeypatch):
    frame = plant("shakes", n_rows=60_000)
    rules = rules_for(frame[:6000])
    frame.to_csv(tmp_path / "log.csv", index=False)
    monkeypatch.setattr(reading, "_PIECE_CELLS", 1000)
    texts = []
    hider_c.predict(rules, tmp_path / "log.csv", texts.append, debounce=4)
    whole = hider_c.predict(rules, tmp_path / "log.csv", debounce=4)
    assert len(texts) > 1
    assert [line.split(",")[1] or None for line in "".join(texts).splitlines()[1:]] == whole.label.tolist()


def test_a_frozen_sensor_is_no_normal_reading():
    rules, later = rules_for(plant("steps")), plant("steps", n_rows=400)
    later.loc[100:, "Flow"] = 100.0
    decisions = rules.decide(later)
    assert set(decisions.label[:120]) == {"normal"}
    assert set(decisions.failed_input[140:]) == {"Flow"}
    assert set(rules.decide(later.assign(Flow=113.0)).label) == {"fault"}


def test_held_out_rows_reach_no_signal_of_training():
    frame = plant("shakes")
    table = hider_c.read_table(frame, "state")
    folds = split(Dataset.of(table))
    frame.loc[folds.is_held_out(2), "Flow"] *= 3
    models = [
        rules_for(folds.training_data(Dataset.of(own), 2).table())
        for own in (table, hider_c.read_table(frame, "state"))
    ]
    assert models[0].inputs.needs_times
    assert models[0].to_json() == models[1].to_json()


def test_a_log_of_independent_rows_gets_no_rules_for_its_noise():
    rng = np.random.default_rng(0)
    columns = rng.normal(size=(6, 30_000))
    labels = np.where(columns[0] + 0.7 * rng.normal(size=30_000) > 0, "high", "normal")
    assert hider_c.train(log_of(columns, labels), validate=False).rules.n_conditions <= 4


def test_rare_labels_make_no_holes_in_an_unbroken_log():
    frame = faults_at([1000, 3000, 5000], length=400).to_frame()
    trained = hider_c.train(frame.assign(state=frame["state"].where(np.arange(6000) % 40 == 0)), "state")
    assert "1 run," in trained.data.description
    assert trained.size_choice.simplicity > 2
    assert trained.validation.figures.alarms[0].n_episodes == 3

import itertools
import threading
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from plant_logs import drifting, faults_at, log_of, random_blocks

import hider_c
from hider_c.learn import fits
from hider_c.learn.fits import Recipe
from hider_c.learn.folds import split
from hider_c.learn.options import Options
from hider_c.table.dataset import Dataset

QUICK = {"effort": 0.2}


@pytest.mark.parametrize(("seed", "shares"), [(0, (0.5, 0.5)), (1, (0.4, 0.3, 0.3)), (2, (0.75, 0.25))])
def test_labels_that_are_random_in_blocks_give_no_skill(seed, shares):
    trained = hider_c.train(random_blocks(seed, n_rows=10_000, shares=shares), **QUICK)
    figures = trained.validation.figures
    assert not figures.has_skill
    assert figures.error_with_guesses > figures.baseline.error - 0.05
    assert not trained.rules.training.validation.has_skill


def test_shuffled_folds_would_have_been_fooled():
    table = random_blocks(0, timed=False)
    shuffled = table.take(np.random.default_rng(0).permutation(table.n_rows))
    assert hider_c.train(shuffled, learner="c45").validation.figures.error < 0.2
    assert not hider_c.train(table, learner="c45").validation.figures.has_skill


def test_a_true_rule_is_kept_and_slow_noise_is_not():
    rng = np.random.default_rng(0)
    columns = drifting(rng, 12_000, 5)
    table = log_of(columns, np.where(columns[0] + 0.5 * drifting(rng, 12_000, 1)[0] > 0, "high", "low"))
    trained = hider_c.train(table, **QUICK)
    assert trained.validation.figures.has_skill
    assert "x0" in trained.rules.inputs.positions
    assert (
        3 * trained.rules.n_conditions
        < hider_c.train(table, **QUICK, simplicity=1, validate=False).rules.n_conditions
    )


def test_the_model_depends_on_neither_validation_nor_threads_nor_row_order():
    table = faults_at([500, 2000, 4000, 8000], n_rows=10_000)
    trained = hider_c.train(table, **QUICK)
    shuffled = table.take(np.random.default_rng(0).permutation(table.n_rows))
    again = hider_c.train(shuffled, **QUICK, validate=False, jobs=1)
    by_hand = hider_c.train(table, **QUICK, simplicity=trained.size_choice.simplicity).rules
    assert again.validation is None
    assert (trained.rules.schema, trained.rules.rules) == (again.rules.schema, again.rules.rules)
    assert trained.rules.to_json() == by_hand.to_json()
    assert trained.validation.figures.alarms[0].n_detected == 4


def test_nothing_of_a_held_out_fold_reaches_its_model():
    table = faults_at([500, 2500, 4500, 6500, 8500], n_rows=10_000)
    folds = split(Dataset.of(table))
    labels, values = table.labels.copy(), np.array(table.values)
    labels[folds.is_held_out(2)] ^= 1
    values[:, folds.is_held_out(2)] += 1000

    def models(own):
        found = fits.fit_parts(Dataset.of(own), Recipe(Options(**QUICK)), folds, [1, 2], stage="")
        return [fit.rules.to_json() for fit in found]

    honest, changed = models(table), models(replace(table, labels=labels, values=tuple(values)))
    assert honest[1] == changed[1]
    assert honest[0] != changed[0]


@pytest.mark.parametrize("start", [5000, 5970], ids=["inside a block", "across an edge"])
def test_a_fault_that_happened_once_is_learnt_but_not_credited(start):
    trained = hider_c.train(faults_at([start], n_rows=10_000), **QUICK)
    assert "fault" in {rule.label for rule in trained.rules.rules}
    assert trained.validation.untested_classes == ("fault",)
    assert trained.validation.figures.classes[0].recall == 0


def with_rare_fault(n_rows, starts, jump, *, timed=True):
    """Long episodes that overlap the normal rows call for a high price. The trips last 4 rows each."""
    columns, labels = drifting(np.random.default_rng(0), n_rows, 4, memory=30), np.full(n_rows, "normal")
    for start in range(200, n_rows, 900):
        columns[1, start : start + 80] += 4.5
        labels[start : start + 80] = "fouled"
    for start in starts:
        columns[0, start : start + 4] += jump
        labels[start : start + 4] = "trip"
    return log_of(columns, labels, timed=timed)


@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize(
    ("n_rows", "starts"),
    [(10_000, [4500]), (10_000, [1500, 4500, 8500]), (200_000, [30_501, 150_001])],
    ids=["once", "three times", "thinned"],
)
def test_a_fault_of_a_few_rows_keeps_its_rule_in_a_short_list(n_rows, starts, timed):
    table = with_rare_fault(n_rows, starts, jump=12, timed=timed)
    trained = hider_c.train(table, **QUICK, validate=len(starts) == 3)
    rules = trained.rules
    assert np.array_equal(rules.decide(table).label == "trip", table.labels == 2)
    assert rules.n_conditions <= 4
    if trained.validation:
        assert trained.validation.figures.classes[2].recall > 0.9


def test_a_fault_without_copies_keeps_its_rule_among_rows_with_many():
    rng = np.random.default_rng(0)
    usual, trips = rng.normal(size=(4, 500)).repeat(100, axis=1), rng.normal(size=(4, 20))
    trips[1] += 12
    labels, order = np.r_[np.where(usual[0] > 1, "fouled", "normal"), ["trip"] * 20], rng.permutation(50_020)
    table = log_of(np.hstack([usual, trips])[:, order], labels[order], timed=False)
    trained = hider_c.train(table, validate=False)
    assert trained.size_choice.simplicity == 100
    assert np.array_equal(trained.rules.decide(table).label, labels[order])
    assert trained.rules.n_conditions == 2


@pytest.mark.parametrize("timed", [True, False])
def test_a_rare_class_that_no_input_shows_gets_no_rule(timed):
    table = with_rare_fault(10_000, [1500, 4500, 8500], jump=0, timed=timed)
    trained = hider_c.train(table, **QUICK, validate=False)
    assert {rule.label for rule in trained.rules.rules} == {"fouled", "normal"}


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("n_rows", [2, 9, 10])
def test_tiny_tables(n_rows, timed):
    labels = np.arange(n_rows) % 2
    trained = hider_c.train(log_of([labels], labels, timed=timed), learner="c45")
    assert (trained.validation is None) == (n_rows < 10)
    assert trained.rules.training.n_rows == n_rows


def test_ctrl_c_stops_the_other_threads(monkeypatch):
    def endless(table, options, *, progress, **_):
        running.append(True)
        try:
            for _ in itertools.repeat(None, 2000):
                progress(0.5)
                threading.Event().wait(0.005)
            finished.append(True)
        finally:
            running.pop()

    def interrupt(stage, share):
        if share:
            raise KeyboardInterrupt

    running, finished = [], []
    monkeypatch.setattr(fits, "train", endless)
    with pytest.raises(KeyboardInterrupt):
        hider_c.train(faults_at([500]), **QUICK, progress=interrupt)
    assert not finished
    assert not running


def random_runs(n_runs=20, length=100):
    """Each run has its own level of each sensor, and a class that has nothing to do with those."""
    rng = np.random.default_rng(2)
    levels = rng.normal(0, 5, (n_runs, 3)).repeat(length, axis=0) + drifting(rng, n_runs * length, 3).T
    state = rng.permutation(np.arange(n_runs) % 2).repeat(length)
    clock = pd.Timestamp("2025-01-01") + pd.to_timedelta(np.arange(n_runs * length) % length, "s")
    return pd.DataFrame(levels, columns=list("abc")).assign(state=state, time=clock)


@pytest.mark.parametrize(
    "frame",
    [
        random_runs(),
        random_runs().drop(columns="time"),
        random_runs().drop(columns="time").sort_values("state", kind="stable"),
        pd.concat([random_runs(200, 1).drop(columns="time")] * 10).sample(frac=1, random_state=0),
    ],
    ids=["clocks restart", "no times", "joined class by class", "copies"],
)
@pytest.mark.parametrize("learner", ["hider", "c45"])
def test_no_layout_makes_random_labels_look_learnt(frame, learner):
    figures = hider_c.train(frame, "state", learner=learner).validation.figures
    assert figures.error_with_guesses > 0.25
    assert not figures.has_skill


def test_runs_that_a_sensor_tells_apart_do_show_skill():
    frame = random_runs()
    figures = hider_c.train(frame.assign(a=frame["a"] + 40 * frame["state"]), "state").validation.figures
    assert figures.has_skill
    assert figures.error_with_guesses < 0.02

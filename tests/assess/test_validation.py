import itertools
import threading
from dataclasses import replace

import numpy as np
import pytest
from plant_logs import drifting, faults_at, log_of, random_blocks

from hider_c.assess import fits
from hider_c.assess.folds import split
from hider_c.assess.sizing import Search, Trial
from hider_c.assess.validation import each_fold, plan, train_and_validate
from hider_c.learn.options import Options
from hider_c.learn.training import train

QUICK = Options(effort=0.2)


@pytest.mark.parametrize(("seed", "shares"), [(0, (0.5, 0.5)), (1, (0.4, 0.3, 0.3)), (2, (0.75, 0.25))])
def test_labels_that_are_random_in_blocks_give_no_skill_and_no_rules(seed, shares):
    trained = train_and_validate(random_blocks(seed, n_rows=10_000, shares=shares), QUICK)
    figures = trained.validation.figures
    assert not figures.has_skill
    assert figures.error_with_guesses > figures.baseline.error - 0.05
    assert trained.size_choice.simplicity is None
    assert trained.rules.n_rules == 1


def test_shuffled_folds_would_have_been_fooled():
    table = random_blocks(0, timed=False)
    shuffled = table.take(np.random.default_rng(0).permutation(table.n_rows))
    assert train_and_validate(shuffled, Options(learner="c45")).validation.figures.error < 0.2
    assert not train_and_validate(table, Options(learner="c45")).validation.figures.has_skill


def test_a_true_rule_is_kept_and_slow_noise_is_not():
    rng = np.random.default_rng(0)
    columns = drifting(rng, 12_000, 5)
    table = log_of(columns, np.where(columns[0] + 0.5 * drifting(rng, 12_000, 1)[0] > 0, "high", "low"))
    trained = train_and_validate(table, QUICK)
    assert trained.validation.figures.has_skill
    assert "x0" in trained.rules.inputs.positions
    assert 3 * trained.rules.n_conditions < train(table, QUICK).n_conditions


def test_the_model_depends_on_neither_validation_nor_threads_nor_row_order():
    table = faults_at([500, 2000, 4000, 8000], n_rows=10_000)
    trained = train_and_validate(table, QUICK)
    shuffled = table.take(np.random.default_rng(0).permutation(table.n_rows))
    again = train_and_validate(shuffled, QUICK, validate=False, n_jobs=1)
    by_hand = train(table, Options(effort=0.2, simplicity=trained.size_choice.simplicity))
    assert again.validation is None
    assert trained.rules.to_json() == again.rules.to_json() == by_hand.to_json()
    assert trained.validation.figures.alarms[0].n_detected == 4


@pytest.mark.parametrize(
    ("error", "balanced_error", "expected"),
    [(0.0215, 0.055, 16), (0.023, 0.055, 4), (0.0215, 0.25, 4)],
    ids=["a trifle", "a real loss", "a rare class lost"],
)
def test_a_short_list_wins_only_if_it_loses_a_trifle(error, balanced_error, expected):
    trials = [Trial(16, 5, error, balanced_error), Trial(4, 50, 0.02, 0.05)]
    search = Search(frozenset(), trials, [np.full(20, each.error) for each in trials], [True, True])
    assert search.chosen().simplicity == expected


def test_the_size_for_a_fold_is_chosen_without_its_labels():
    table = faults_at([500, 2500, 4500, 6500, 8500], n_rows=10_000)
    folds = split(table)
    labels = table.labels.copy()
    labels[folds.held_out(2)] ^= 1

    def trials(each):
        return plan(fits.Fits(each, folds, None, None), QUICK, each_fold(folds)[1:3])[1]

    honest, changed = trials(table), trials(replace(table, labels=labels))
    assert honest[1].trials == changed[1].trials
    assert honest[0].trials != changed[0].trials


@pytest.mark.parametrize("start", [5000, 5970], ids=["inside a block", "across an edge"])
def test_a_fault_that_happened_once_is_learnt_but_not_credited(start):
    trained = train_and_validate(faults_at([start], n_rows=10_000), QUICK)
    assert "fault" in {rule.label for rule in trained.rules.rules}
    assert trained.validation.untested_classes == ("fault",)
    assert trained.validation.figures.classes[0].recall == 0


def with_rare_fault(n_rows, starts, jump):
    """Long episodes that overlap the normal rows call for a high price. The trips last 4 rows each."""
    columns, labels = drifting(np.random.default_rng(0), n_rows, 4, memory=30), np.full(n_rows, "normal")
    for start in range(200, n_rows, 900):
        columns[1, start : start + 80] += 4.5
        labels[start : start + 80] = "fouled"
    for start in starts:
        columns[0, start : start + 4] += jump
        labels[start : start + 4] = "trip"
    return log_of(columns, labels)


@pytest.mark.parametrize(
    ("n_rows", "starts"),
    [(10_000, [4500]), (10_000, [1500, 4500, 8500]), (200_000, [30_501, 150_001])],
    ids=["once", "three times", "thinned"],
)
def test_a_fault_of_a_few_rows_keeps_its_rule_in_a_short_list(n_rows, starts):
    table = with_rare_fault(n_rows, starts, jump=12)
    trained = train_and_validate(table, QUICK, validate=len(starts) == 3)
    rules, choice = trained.rules, trained.size_choice
    assert np.array_equal(rules.decide(table).label == "trip", table.labels == 2)
    assert rules.n_conditions <= 3
    by_hand = Options(effort=0.2, simplicity=choice.simplicity, class_weight=choice.class_weight)
    assert train(table, by_hand).to_json() == rules.to_json()
    if trained.validation:
        assert trained.validation.figures.classes[2].recall > 0.9


def test_a_rare_class_that_no_input_shows_gets_no_weight():
    trained = train_and_validate(with_rare_fault(10_000, [1500, 4500, 8500], jump=0), QUICK, validate=False)
    assert trained.size_choice.class_weight is None
    assert {rule.label for rule in trained.rules.rules} == {"fouled", "normal"}


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("n_rows", [2, 9, 10])
def test_tiny_tables(n_rows, timed):
    labels = np.arange(n_rows) % 2
    trained = train_and_validate(log_of([labels], labels, timed=timed), Options(learner="c45"))
    assert (trained.validation is None) == (n_rows < 10)
    assert trained.rules.training.n_rows == n_rows


def test_ctrl_c_stops_the_other_threads(monkeypatch):
    def endless(table, options, *, n_jobs, progress):
        for _ in itertools.repeat(None, 2000):
            progress(0.5)
            threading.Event().wait(0.005)
        finished.append(True)

    def interrupt(stage, share):
        raise KeyboardInterrupt

    finished, n_threads = [], threading.active_count()
    monkeypatch.setattr(fits, "train", endless)
    with pytest.raises(KeyboardInterrupt):
        train_and_validate(faults_at([500]), QUICK, progress=interrupt)
    assert not finished
    assert threading.active_count() == n_threads

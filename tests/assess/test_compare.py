import itertools
import time
from dataclasses import replace

import numpy as np
import pytest
from plant_logs import faults_at, log_of

import hider_c
from hider_c import InputError, compare
from hider_c.assess.compare import USUAL_LEARNERS
from hider_c.learn import fits
from hider_c.learn.training import train
from hider_c.rivals import sklearn_peers
from hider_c.table.schema import CategoricalColumn, Schema


@pytest.fixture(scope="module")
def table():
    """Three classes that a number and a category settle, with a few readings missing."""
    rng = np.random.default_rng(0)
    level, mode = rng.choice([0, 4], 150) + rng.random(150), rng.integers(2, size=150)
    plain = log_of([level, mode], np.where(level > 2, "high", np.where(mode, "on", "off")), timed=False)
    plain.values[0][:2] = np.nan, np.inf
    columns = plain.schema.columns[0], CategoricalColumn("mode", ("a", "b"))
    return replace(plain, schema=Schema(columns, "state", plain.schema.classes))


def test_every_learner_beats_the_majority(table):
    comparison = compare(table, learners=[*USUAL_LEARNERS, "naive-bayes", "knn", "svm"], sizes=[1], folds=3)
    *learners, majority = comparison.learners
    assert [each.learner for each in learners] == [*USUAL_LEARNERS, "naive-bayes", "knn", "svm"]
    assert max(each.error for each in learners) < 0.1
    assert majority.balanced_error == pytest.approx(2 / 3)
    assert [each.n_rules is None for each in learners] == [False] * 6 + [True] * 4
    (limited,) = comparison.size_limits
    assert (limited.max_conditions, limited.n_conditions) == (1, 1)
    assert limited.error > 0.15


def test_the_folds_are_those_of_train(table):
    (result, _) = compare(table, learners=["c45"], seed=3).learners
    validation = hider_c.train(table, learner="c45", seed=3).validation
    assert result.error == validation.figures.error_with_guesses


def test_a_learner_sees_neither_held_out_times_nor_their_neighbours(monkeypatch):
    def spy(training, test, seed, n_jobs):
        gaps.append(np.abs(training.times[:, None] - test.times[[0, -1]]).min())
        return np.zeros(test.n_rows, dtype=int)

    gaps = []
    monkeypatch.setattr(sklearn_peers, "nearest_neighbours", spy)
    comparison = compare(faults_at([500, 3000]), learners=["knn"])
    assert comparison.method == "time blocks"
    assert gaps == [np.timedelta64(comparison.gap + 1, "m")] * 5


def test_a_learner_that_refuses_does_not_stop_the_others(table, monkeypatch):
    def refuse(*arguments):
        raise InputError("too wide")

    monkeypatch.setattr(sklearn_peers, "nearest_neighbours", refuse)
    comparison = compare(table, learners=["c45", "knn"])
    assert [each.learner for each in comparison.learners] == ["c45", "majority"]
    assert comparison.refusals == {"knn": "too wide"}


def test_only_hider_may_outlast_the_time_limit(table, monkeypatch):
    def slow(table, options, *, progress, **_):
        for _ in range(1000 if options.learner == "cogito" else 0):
            progress(0)
            time.sleep(0.005)
        return train(table, options)

    monkeypatch.setattr(fits, "train", slow)
    monkeypatch.setattr(time, "perf_counter", itertools.count(step=100).__next__)
    comparison = compare(table, learners=["hider", "cogito", "forest"], sizes=[], time_limit=30)
    assert [each.learner for each in comparison.learners] == ["hider", "majority"]
    assert list(comparison.refusals) == ["cogito", "forest"]
    assert "over 30 seconds" in comparison.refusals["cogito"]

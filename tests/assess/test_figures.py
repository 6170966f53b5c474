from dataclasses import replace

import numpy as np
import pytest
from plant_logs import faults_at, log_of
from random_models import model_of

import hider_c
from hider_c import evaluate
from hider_c.assess import sensors, text
from hider_c.assess.answers import answer
from hider_c.learn.options import Options
from hider_c.learn.training import train
from hider_c.model.rules import AlarmFilter, Condition
from hider_c.table.dataset import Dataset
from hider_c.table.schema import NumericColumn

COLUMNS = [NumericColumn(name, "", (0, 9)) for name in ("x0", "x1")]
RULES = model_of(
    COLUMNS, [([Condition("x0", at_least=2)], "L"), ([Condition("x0", at_least=1)], "H"), ([], "n")], "HLn"
)


def scored(truth, answers, **options):
    """Score a row for each letter. An answer of ? is a failed reading."""
    readings = [{"n": 0, "H": 1, "L": 2, "?": np.nan}[letter] for letter in answers]
    return evaluate(RULES, log_of([readings], list(truth)), **options)


def dead_sensors(rules, table, normal):
    data = Dataset.of(table)
    return sensors.dead_sensors(rules, data, answer(rules, data), normal)


def test_figures_worked_by_hand():
    figures = scored("nnnnnnHHHX", "nnnnH?HH?n")
    assert [each.label for each in figures.classes] == ["H", "L", "n", "X"]
    assert figures.confusion == [[2, 0, 0, 0, 1], [0] * 5, [1, 0, 4, 0, 1], [0, 0, 1, 0, 0]]
    assert (figures.error, figures.undecided, figures.error_with_guesses) == (2 / 8, 2 / 10, 3 / 10)
    assert [each.recall for each in figures.classes] == [2 / 3, None, 4 / 6, 0]
    assert [each.precision for each in figures.classes] == [2 / 3, None, 4 / 5, None]
    assert figures.balanced_error == pytest.approx(1 - (2 / 3 + 4 / 6) / 3)
    assert (figures.baseline.label, figures.baseline.error) == ("n", 0.4)


def test_no_error_is_claimed_when_nothing_is_decided():
    figures = scored("nH", "??")
    assert (figures.error, figures.undecided, figures.balanced_error) == (None, 1, 1)


def test_labels_in_a_file_match_a_model_trained_on_numbers():
    rules = model_of(COLUMNS, [([Condition("x0", at_least=1)], 1.0), ([], 0.0)], (0.0, 1.0))
    assert evaluate(rules, log_of([[0, 1]], ["0", "1"])).error == 0


def test_alarms_worked_by_hand():
    raw, filtered = scored(
        "nnnnnnHHHHHnnnnLLLLnnnnHHHnnnn",
        "nnnHnnnHHHHHnnnHHHHnnnnn??nnLn",
    ).alarms
    assert (raw.n_episodes, raw.n_detected, raw.n_identified, raw.n_false_alarms) == (3, 2, 1, 2)
    assert (raw.median_delay_seconds, raw.longest_delay_seconds) == (30, 60)
    assert raw.false_alarms_per_day == pytest.approx(2 / (30 / 1440))
    assert raw.false_alarm_share == 3 / 18
    assert (filtered.debounce, filtered.n_detected, filtered.n_false_alarms) == (3, 2, 0)
    assert (filtered.median_delay_seconds, filtered.longest_delay_seconds) == (150, 180)


def test_the_normal_class_can_be_chosen():
    assert scored("nnnHn", "nnnHn", normal="H", debounce=1).alarms[0].n_episodes == 2


def test_alarms_ignore_file_order_holes_in_the_log_and_rows_without_a_time():
    table = log_of([[0, 1, 0, 0, 0, 1]], list("nnnnnn"))
    times = table.times + np.array([0, 0, 0, 90_000, 90_000, 0], dtype="m8[m]")
    times[5] = np.datetime64("NaT", "m")
    alarms = evaluate(RULES, replace(table, times=times).take(np.array([4, 1, 5, 0, 3, 2]))).alarms[0]
    assert (alarms.n_false_alarms, alarms.days) == (1, pytest.approx(5 / 1440))


def test_dead_sensors():
    rules = model_of(
        COLUMNS,
        [([Condition("x0", at_least=1)], "H"), ([Condition("x1", at_least=1)], "L"), ([], "n")],
        "HLn",
    )
    first, second = dead_sensors(rules, log_of([[1, 0, 0, 0], [1, 1, 0, 0]], list("HLnn")), normal=2)
    assert (first.undecided, first.guess_changed, first.alarms_hidden) == (1, 1 / 4, 0)
    assert (second.undecided, second.guess_changed, second.alarms_hidden) == (3 / 4, 1 / 4, 1 / 2)


def test_training_data_is_recognised_in_any_order():
    table = faults_at([100], n_rows=500)
    rules = train(table, Options(learner="c45"))
    assert evaluate(rules, table.take(np.arange(500)[::-1])).is_training_data
    assert not evaluate(rules, faults_at([100, 300], n_rows=500)).is_training_data


def test_a_share_is_never_rounded_to_none_or_all():
    shares = (0, 1e-6, 0.123, 0.99999, 1, None)
    assert [text.percent(each) for each in shares] == ["0.0%", "<0.1%", "12.3%", ">99.9%", "100.0%", "-"]


def test_a_hole_parts_two_episodes():
    table = log_of([[0, 1, 1, 0, 0, 1]], list("nHHHHH"))
    times = table.times + np.array([0, 0, 0, 10_000, 10_000, 10_000], dtype="m8[m]")
    alarms = evaluate(RULES, replace(table, times=times), normal="n").alarms[0]
    assert (alarms.n_episodes, alarms.n_detected, alarms.longest_delay_seconds) == (2, 2, 120)


def test_normal_time_in_alarm_is_time_and_not_samples():
    """A log that is written on change has most of its rows where the readings move."""
    table = log_of([[0] * 50 + [1] * 60 + [0] * 50], ["n"] * 160)
    steps = np.array([600] * 50 + [10] * 60 + [600] * 50, dtype="m8[s]")
    times = np.datetime64("2025-01-01T00:00:00") + steps.cumsum() - steps
    assert evaluate(RULES, replace(table, times=times)).alarms[0].false_alarm_share == pytest.approx(
        0.01, 0.02
    )


def test_repeated_alarms_are_counted_and_an_off_delay_joins_them():
    raw, filtered = scored("nnnnnHHHHHHHHHnnnnnnn", "nnnnnHnHHnnHnHnnnnnnn", debounce=1, off_delay=3).alarms
    assert (raw.n_repeats, filtered.n_repeats, filtered.n_false_alarms) == (3, 0, 0)


def test_an_alarm_that_is_stuck_on_looks_bad():
    figures = scored(("n" * 50 + "H" * 10) * 4, "H" * 240)
    assert (figures.alarms[0].n_detected, figures.alarms[0].n_stuck, figures.alarms[0].n_false_alarms) == (
        0,
        4,
        4,
    )
    assert "Stuck alarm" in str(figures)


def test_a_saved_alarm_filter_changes_nothing_of_what_a_dead_sensor_does():
    table = faults_at([1000, 3000])
    rules = hider_c.train(table, validate=False).rules
    assert dead_sensors(rules.with_filter(AlarmFilter(9, 9)), table, 1) == dead_sensors(rules, table, 1)

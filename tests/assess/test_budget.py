import numpy as np
import pytest
from plant_logs import log_of, random_blocks

import hider_c
from hider_c import InputError
from hider_c.assess.budget import budget_of
from hider_c.codegen import generate


def noisy(seed, jump=2.5, days=20):
    """Two episodes a day, in white noise that crosses any threshold now and then."""
    n_rows = 1440 * days
    is_fault = np.arange(n_rows) % 720 >= 640
    readings = np.random.default_rng(seed).normal(size=(2, n_rows)) + [[jump], [0]] * is_fault
    return log_of(readings, np.where(is_fault, "fault", "normal"))


@pytest.mark.parametrize(
    ("text", "per_day"),
    [("1/day", 1), ("7 per week", 1), ("1/8h", 3), ("0.5/H", 12), ("3 a month", 0.1), ("0/day", 0)],
)
def test_a_budget_is_read(text, per_day):
    assert budget_of(text, None, None, None).per_day == pytest.approx(per_day)


@pytest.mark.parametrize("text", ["1", "1/shift", "-1/day", "1/0h", "one a day"])
def test_a_wrong_budget_is_refused(text):
    with pytest.raises(InputError, match="1/day"):
        budget_of(text, None, None, None)


def test_a_budget_is_met_on_later_data_and_exports_keep_to_it():
    result = hider_c.train(noisy(0), signals="none", false_alarms="1/day")
    rules, (unfiltered, later) = result.rules, hider_c.evaluate(result.rules, noisy(1)).alarms
    assert unfiltered.false_alarms_per_day > 5
    assert later.false_alarms_per_day <= 1
    assert later.n_detected == later.n_episodes
    assert later.n_repeats < unfiltered.n_repeats / 10
    assert rules.training.validation.meets_budget
    assert not rules.is_edited
    debounce, off_delay = rules.alarm_filter.debounce, rules.alarm_filter.off_delay
    assert generate(rules, "c", "m") == generate(rules, "c", "m", debounce=debounce, off_delay=off_delay)
    assert hider_c.train(noisy(2), from_=rules).rules.alarm_filter == rules.alarm_filter


def test_a_faint_fault_gets_the_weight_that_detects_it():
    assert hider_c.train(noisy(0, 0.6), signals="none").validation.figures.alarms[1].n_detected < 5
    result = hider_c.train(noisy(0, 0.6), signals="none", false_alarms="4/day")
    assert result.rules.training.class_weights[0] > 1
    assert result.validation.figures.alarms[1].n_detected > 15


def test_a_budget_that_cannot_be_met_is_said_to_be_so():
    result = hider_c.train(noisy(0, 1.5), signals="none", false_alarms="0/day", debounce=1, off_delay=1)
    assert result.rules.training.validation.meets_budget is False
    assert "cannot be met" in str(result)
    assert "cannot be met" in generate(result.rules, "c", "m")["m.h"]


def test_a_budget_needs_times_and_enough_of_them():
    with pytest.raises(InputError, match="--period"):
        hider_c.train(random_blocks(0, timed=False), false_alarms="1/day")
    for budget in "1/week", "0/day":
        result = hider_c.train(noisy(0, days=2), false_alarms=budget)
        assert "held for 2 days, which is too short" in str(result)
        assert "held for 2 days, which is too short" in generate(result.rules, "c", "m")["m.h"]


def test_an_export_gives_the_figures_without_a_filter_too_and_says_which_it_has():
    result = hider_c.train(noisy(0, days=4), signals="none", debounce=10)
    plain, filtered = (generate(result.rules, "c", "m", debounce=own)["m.h"] for own in (None, 10))
    for alarms, name in zip(result.validation.figures.alarms, ["no debounce", "debounce 10"], strict=True):
        figures = f"{alarms.n_detected} of 8 episodes detected, and {alarms.false_alarms_per_day:.2f} false"
        assert f"With {name}: {figures}" in plain
    assert "This code has no debounce." in plain
    assert "This code has debounce 10." in filtered

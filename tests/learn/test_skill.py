import numpy as np
import pytest

from hider_c.assess.answers import cross_count
from hider_c.learn import skill
from hider_c.learn.autocorrelation import design_effect

EQUAL = np.ones(2)


def has_skill(truth, guess, class_weights):
    return skill.has_skill(cross_count(truth, 2, guess, 2), class_weights, design_effect(truth, guess))


@pytest.mark.parametrize("flicker", [0, 0.1])
@pytest.mark.parametrize("block", [1, 200])
def test_luck_seldom_passes_for_skill(block, flicker):
    rng = np.random.default_rng(0)

    def runs():
        return rng.integers(2, size=4000 // block).repeat(block) ^ (rng.random(4000) < flicker)

    assert sum(has_skill(runs(), runs(), EQUAL) for _ in range(40)) <= 2


def test_two_rare_episodes_are_enough():
    truth = np.zeros(50_000, dtype=int)
    truth[1000:1030] = truth[31_000:31_050] = 1
    assert has_skill(truth, np.roll(truth, 3), EQUAL)


def test_answers_may_lag_the_truth_in_a_short_log():
    truth = np.zeros(800, dtype=int)
    truth[100:170] = truth[520:600] = 1
    assert has_skill(truth, np.roll(truth, 7), EQUAL)


def test_labels_that_repeat_like_clockwork():
    truth = np.arange(2000) // 5 % 2
    assert has_skill(truth, truth, EQUAL)
    few = (np.arange(300) % 50 < 10).astype(int)
    assert has_skill(few, few, EQUAL)


def test_a_constant_answer_is_no_skill():
    truth = np.arange(1000) // 100 % 5 == 0
    assert not has_skill(truth.astype(int), np.zeros(1000, dtype=int), EQUAL)


def test_class_weights_decide_whether_false_alarms_are_worth_it():
    truth, guess = np.zeros((2, 20_000), dtype=int)
    for start in (1000, 7000, 12_500, 18_100):
        truth[start : start + 20] = guess[start - 20 : start + 40] = 1
    assert not has_skill(truth, guess, EQUAL)
    assert has_skill(truth, guess, np.array([1.0, 50.0]))

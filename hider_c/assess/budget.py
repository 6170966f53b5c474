"""Choose class weights and an alarm filter that keep false alarms within a budget, on held-out time."""

import math
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from hider_c import limits
from hider_c.assess.alarms import Alarms, count_alarms
from hider_c.assess.answers import Answers
from hider_c.assess.watch import Watch
from hider_c.errors import InputError, quoted
from hider_c.model.rule_list import RuleList
from hider_c.model.rules import AlarmFilter
from hider_c.table.durations import MILLISECONDS, unit_length

_DAYS = {"week": 7, "wk": 7, "month": 30, "year": 365, "yr": 365}
_NUMBER = r"(\d{1,9}(?:\.\d{1,9})?|\.\d{1,9})"
_RATE = re.compile(rf"{_NUMBER}\s*(?:/|per\s|an?\s)\s*{_NUMBER}?\s*([a-z]+)")
# Each weight on the faults takes a validation of its own, so the steps are wide.
_WEIGHT_STEP, _MOST_STEPS = 4.0, 2
_OFF_DELAYS = (1, 3, 10, 30, 100)


class Budget(NamedTuple):
    """A delay that is not None is the user's, and is kept. So is an ``earlier`` filter, while it serves."""

    per_day: float
    debounce: int | None = None
    off_delay: int | None = None
    earlier: AlarmFilter | None = None

    def allows(self, alarms: Alarms) -> bool:
        return alarms.keeps_within(self.per_day)

    def merit(self, alarms: Alarms) -> tuple[float, ...]:
        """Rank by the budget, then by the episodes detected, then by what an operator has to put up with."""
        if not self.allows(alarms):
            return 0, alarms.n_detected > 0, not alarms.is_stuck, -alarms.n_false_alarms, alarms.n_detected
        # An alarm that is often on meets some episodes by chance.
        n_detected = alarms.n_detected - round(alarms.n_episodes * alarms.false_alarm_share)
        nuisance = (alarms.n_false_alarms + alarms.n_repeats - alarms.n_identified) / alarms.n_episodes
        return 1, n_detected, self.has_margin(alarms), -nuisance - 4 * alarms.wrong_share

    def has_margin(self, alarms: Alarms) -> bool:
        """Tell whether the budget would hold with a standard error more of false alarms."""
        return alarms.n_false_alarms + math.sqrt(alarms.n_false_alarms) <= self.per_day * alarms.days


class Choice[Trial](NamedTuple):
    trial: Trial
    alarms: Alarms


def budget_of(
    rate: str | None, debounce: int | None, off_delay: int | None, old: RuleList | None
) -> Budget | None:
    """An earlier model's budget stands in for one that is not given."""
    if rate is not None:
        return Budget(_per_day(rate), debounce, off_delay)
    if old and old.training.validation and (per_day := old.training.validation.budget_per_day) is not None:
        return Budget(per_day, debounce, off_delay, None if debounce or off_delay else old.alarm_filter)
    return None


def _per_day(rate: object) -> float:
    """Read a budget such as ``1/day``, ``2/week`` or ``1/8h``."""
    if found := _RATE.fullmatch(str(rate).strip().lower()):
        days = _DAYS.get(found[3].removesuffix("s")) or (unit_length(found[3]) or 0) / MILLISECONDS["d"]
        if days := days * float(found[2] or 1):
            return float(found[1]) / days
    raise InputError(f"--false-alarms {quoted(rate)} needs a number and a time, as in 1/day, 2/week or 1/8h.")


def choose[Trial](
    budget: Budget, watch: Watch, normal: int, validate: Callable[[float], tuple[Trial, Answers]]
) -> Choice[Trial]:
    """``validate`` trains with the faults' weights times a factor, and gives the held-out answers."""

    def tried(weight: float) -> Choice[Trial]:
        trial, answers = validate(weight)
        as_before = (
            count_alarms(watch, answers, normal, budget.earlier) if budget.earlier and weight == 1 else None
        )
        if as_before and budget.allows(as_before):
            return Choice(trial, as_before)
        return Choice(trial, max(_filtered(budget, watch, answers, normal), key=budget.merit))

    best = tried(1)
    is_as_before = budget.earlier == AlarmFilter(best.alarms.debounce, best.alarms.off_delay)
    if budget.allows(best.alarms) and (is_as_before or best.alarms.n_detected == best.alarms.n_episodes):
        return best
    for step in (_WEIGHT_STEP, 1 / _WEIGHT_STEP):
        for power in range(1, 1 + _MOST_STEPS):
            other = tried(step**power)
            if budget.merit(other.alarms) > budget.merit(best.alarms):
                best = other
            elif best.alarms.n_detected:
                break
    return best


def _filtered(budget: Budget, watch: Watch, answers: Answers, normal: int) -> Iterator[Alarms]:
    """Lengthen the debounce by half at a time, until it has done its work or hides every episode."""
    for off_delay in [budget.off_delay] if budget.off_delay else _OFF_DELAYS:
        debounce, n_spare = budget.debounce or 1, 3
        while debounce <= limits.MAX_DEBOUNCE and n_spare:
            yield (alarms := count_alarms(watch, answers, normal, AlarmFilter(debounce, off_delay)))
            if budget.debounce or not (alarms.n_false_alarms and alarms.n_detected + alarms.n_stuck):
                break
            n_spare -= budget.has_margin(alarms)
            debounce = max(debounce + 1, debounce * 3 // 2)

"""Judge answers as an operator does: by episodes found, delay, false alarms and repeats."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from hider_c.assess.answers import Answers
from hider_c.assess.watch import Watch
from hider_c.model.rules import AlarmFilter
from hider_c.table.durations import MILLISECONDS
from hider_c.table.stretches import Tally

_STUCK_SHARE = 0.2


@dataclass(frozen=True)
class Alarms:
    """An alarm is any class but ``normal``. An episode is an unbroken stretch of one such class in the truth.

    Attributes
    ----------
    debounce, off_delay
        The samples that it takes to raise an alarm, and to clear it. 1 and 1 are no filter.
    n_detected, n_identified
        Episodes with any alarm, and with an alarm of the right class. A stuck alarm detects nothing.
    n_stuck
        Episodes that began under an alarm which had stood through all the normal running before them.
    n_repeats
        Alarms that began in an episode which had had one already.
    n_false_alarms
        Alarms that began while the truth was normal, and those that stood through a whole stretch of it.
    false_alarm_share, wrong_share
        The share of normal time that was in alarm, and its mean with the share of fault time that was not.
    """

    normal: str
    debounce: int
    off_delay: int
    days: float
    n_episodes: int
    n_detected: int
    n_identified: int
    n_stuck: int
    n_repeats: int
    median_delay_seconds: float | None
    longest_delay_seconds: float | None
    n_false_alarms: int
    false_alarms_per_day: float
    false_alarm_share: float
    wrong_share: float

    @property
    def is_stuck(self) -> bool:
        """Whether the alarm is on for so much of normal running that it tells an operator little."""
        return self.false_alarm_share > _STUCK_SHARE

    def keeps_within(self, per_day: float) -> bool:
        """An alarm that never rings, or never stops, meets no budget."""
        return self.false_alarms_per_day <= per_day and self.n_detected > 0 and not self.is_stuck


def count_alarms(watch: Watch, answers: Answers, normal: int, delays: AlarmFilter) -> Alarms:
    totals, waits = Counter[str](), Tally()
    for course in watch.course(answers, normal, delays):
        is_episode, is_normal = course.is_episode, ~course.is_episode
        measures = {
            "episodes": is_episode,
            "identified": course.is_identified,
            "stuck": course.is_stuck,
            "repeats": np.maximum(course.n_onsets - ~course.was_on, 0)[is_episode],
            "false alarms": np.maximum(course.n_onsets, course.stands)[is_normal],
            "normal time": course.duration[is_normal],
            "fault time": course.duration[is_episode],
            "false time": course.time_in_alarm[is_normal],
            "missed time": (course.duration - course.time_in_alarm)[is_episode],
        }
        totals.update({name: int(measure.sum()) for name, measure in measures.items()})
        waits = waits.plus(course.wait[course.is_detected])
    days = (totals["normal time"] + totals["fault time"]) / MILLISECONDS["d"]
    false_share = totals["false time"] / (totals["normal time"] or 1)
    return Alarms(
        normal=answers.classes[normal],
        debounce=delays.debounce,
        off_delay=delays.off_delay,
        days=days,
        n_episodes=totals["episodes"],
        n_detected=waits.total,
        n_identified=totals["identified"],
        n_stuck=totals["stuck"],
        n_repeats=totals["repeats"],
        median_delay_seconds=waits.median() / 1000 if waits.total else None,
        longest_delay_seconds=int(waits.values[-1]) / 1000 if waits.total else None,
        n_false_alarms=totals["false alarms"],
        false_alarms_per_day=totals["false alarms"] / days,
        false_alarm_share=false_share,
        wrong_share=(false_share + totals["missed time"] / (totals["fault time"] or 1)) / 2,
    )

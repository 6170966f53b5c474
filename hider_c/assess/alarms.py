"""Judge answers as an operator does: by episodes found, delay, false alarms and repeats."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hider_c.assess.answers import UNDECIDED, Answers
from hider_c.learn.memory import run_starts
from hider_c.model.monitor import filtered, new_filter_state
from hider_c.model.rules import AlarmFilter
from hider_c.signals.values import Tracker
from hider_c.table.schema import Clock
from hider_c.table.table import Indexes, Table
from hider_c.table.timeline import clock_of, timeline_of

_SECONDS_A_DAY = 86_400
# An alarm may outlast its fault, or come early. One that stands for this many normal samples is stuck.
_SAMPLES_STUCK = 30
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


class Course(NamedTuple):
    """The first five have an entry for each row in time, and the rest for each stretch of one true class."""

    truth: Indexes
    shown: Indexes
    in_alarm: NDArray[np.bool_]
    is_on: NDArray[np.bool_]
    onsets: NDArray[np.bool_]
    starts: Indexes
    is_episode: NDArray[np.bool_]
    stands: NDArray[np.bool_]
    is_stuck: NDArray[np.bool_]
    is_detected: NDArray[np.bool_]


class Watch:
    """The rows of a log that have a time, in its order. No episode, alarm or filter crosses a break in it."""

    def __init__(self, table: Table, clock: Clock, own: Clock) -> None:
        assert table.times is not None
        timeline = timeline_of(table, Clock(clock.period_ms, max(clock.max_gap_ms, own.max_gap_ms)))
        self.order, self.starts = timeline.order, timeline.starts
        self.ticks = Tracker(clock).ticks(timeline.elapsed_ms)
        steps = np.where(self.starts, min(clock.period_ms, own.period_ms), timeline.elapsed_ms) / 1000
        # A row stands for the time until the next. A hole would otherwise pass for quiet days.
        self.durations = np.append(steps[1:], steps[0])
        self.seconds = self.durations.cumsum() - self.durations
        self.period = clock.period_ms / 1000

    @classmethod
    def of(cls, table: Table, clock: Clock | None) -> "Watch | None":
        """``clock`` is the model's. Without two different times there is nothing to watch."""
        if table.times is None or (own := clock_of(table)) is None:
            return None
        is_usable = clock is not None and own.period_ms <= clock.max_gap_ms
        return cls(table, clock if clock is not None and is_usable else own, own)

    def shown(self, answers: Answers, normal: int, delays: AlarmFilter) -> Indexes:
        """Give the class that an export shows at each row, or ``UNDECIDED``."""
        decisions = answers.decision[self.order]
        if delays == AlarmFilter(1, 1):
            return decisions
        held = filtered(
            decisions, self.ticks, np.arange(len(answers.classes)), normal, delays, new_filter_state()
        )
        return np.where(decisions == UNDECIDED, UNDECIDED, held).astype(np.intp)

    def course(self, answers: Answers, normal: int, delays: AlarmFilter) -> Course:
        truth, shown = answers.truth[self.order], self.shown(answers, normal, delays)
        in_alarm = (shown != normal) & (shown != UNDECIDED)
        # An undecided sample neither clears an alarm nor raises it again.
        rows = np.arange(len(truth))
        is_on = in_alarm[np.maximum.accumulate(np.where((shown != UNDECIDED) | self.starts, rows, 0))]
        onsets = is_on & (self.starts | ~np.r_[False, is_on[:-1]])

        starts = run_starts(truth, self.starts)
        is_episode, stood = truth[starts] != normal, np.add.reduceat(self.durations * is_on, starts)
        is_cleared = np.logical_or.reduceat(shown == normal, starts)
        stands = ~is_episode & ~is_cleared & (stood > (_SAMPLES_STUCK + delays.off_delay) * self.period)
        is_stuck = is_episode & np.r_[False, stands[:-1]] & ~self.starts[starts]
        is_detected = is_episode & ~is_stuck & np.logical_or.reduceat(in_alarm, starts)
        return Course(
            truth, shown, in_alarm, is_on, onsets, starts, is_episode, stands, is_stuck, is_detected
        )

    def count(self, answers: Answers, normal: int, delays: AlarmFilter) -> Alarms:
        course = self.course(answers, normal, delays)
        truth, shown, in_alarm, is_on, onsets, starts, is_episode, stands, is_stuck, is_detected = course
        is_normal, n_onsets = truth == normal, np.add.reduceat(onsets, starts, dtype=np.intp)
        first_alarm = np.minimum.reduceat(np.where(in_alarm, self.seconds, np.inf), starts)
        waits = (first_alarm - self.seconds[starts])[is_detected]
        n_false_alarms = int(n_onsets[~is_episode].sum() + np.count_nonzero(stands & (n_onsets == 0)))
        days = float(self.durations.sum() / _SECONDS_A_DAY)
        false_share = self._share(in_alarm, is_normal)
        return Alarms(
            normal=answers.classes[normal],
            debounce=delays.debounce,
            off_delay=delays.off_delay,
            days=days,
            n_episodes=int(is_episode.sum()),
            n_detected=len(waits),
            n_identified=int(np.logical_or.reduceat(shown == truth, starts)[is_detected].sum()),
            n_stuck=int(is_stuck.sum()),
            n_repeats=int(np.maximum(n_onsets - ~(is_on & ~onsets)[starts], 0)[is_episode].sum()),
            median_delay_seconds=float(np.median(waits)) if len(waits) else None,
            longest_delay_seconds=float(waits.max()) if len(waits) else None,
            n_false_alarms=n_false_alarms,
            false_alarms_per_day=n_false_alarms / days,
            false_alarm_share=false_share,
            wrong_share=(false_share + self._share(~in_alarm, ~is_normal)) / 2,
        )

    def _share(self, holds: NDArray[np.bool_], among: NDArray[np.bool_]) -> float:
        return float(self.durations.sum(where=holds & among) / (self.durations.sum(where=among) or 1))

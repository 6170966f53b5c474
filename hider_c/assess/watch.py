"""Follow answers through time as an operator sees them, and sum up each stretch of one true class."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hider_c.assess.answers import UNDECIDED, Answers
from hider_c.model.monitor import filtered, new_filter_state
from hider_c.model.rules import AlarmFilter
from hider_c.signals.values import Tracker
from hider_c.table.dataset import Dataset
from hider_c.table.schema import Clock
from hider_c.table.series import Array, Writer, changes
from hider_c.table.stretches import marked, reduced
from hider_c.table.table import Indexes

Flags = NDArray[np.bool_]

NO_FILTER = AlarmFilter(1, 1)
# An alarm may outlast its fault, or come early. One that stands for this many normal samples is stuck.
_SAMPLES_STUCK = 30
_NEVER = np.iinfo(np.int64).max


class Spells(NamedTuple):
    """An entry for each spell of rows in which neither the truth nor what is shown changes.

    An alarm ``is_on`` from a fault's class until the normal one. An undecided sample does not clear it.
    """

    firsts: Indexes
    ends: Indexes
    truth: Array
    shown: Array
    is_break: Flags
    starts_truth: Flags
    in_alarm: Flags
    is_on: Flags
    is_onset: Flags


class Course(NamedTuple):
    """An entry for each stretch of one true class. Times are in milliseconds.

    Attributes
    ----------
    was_on
        Whether it began under an earlier alarm.
    stands
        Whether it is normal running through all of which an alarm stood.
    is_stuck
        Whether it is an episode that began under such an alarm.
    """

    firsts: Indexes
    ends: Indexes
    truth: Array
    duration: Array
    time_in_alarm: Array
    wait: Array
    n_onsets: Indexes
    was_on: Flags
    is_episode: Flags
    stands: Flags
    is_stuck: Flags
    is_detected: Flags
    is_identified: Flags


class Watch:
    """The clock of a log's rows. No episode, alarm or filter crosses one of its ``breaks``.

    ``reached_ms`` has the time that has passed before each row, and then all of it. A row stands for the
    time until the next, and a hole for one period, or it would pass for quiet days.
    """

    def __init__(self, data: Dataset, clock: Clock, own: Clock) -> None:
        self.breaks = data.breaks(Clock(clock.period_ms, max(clock.max_gap_ms, own.max_gap_ms)))
        self._period_ms, self._parts = clock.period_ms, data.parts_for()
        tracker, ticks, reached = Tracker(clock), Writer(), Writer()
        step_ms = min(clock.period_ms, own.period_ms)
        last = -step_ms
        for part in self._parts:
            ticks.add(tracker.ticks(elapsed_ms := data.elapsed_ms(part)))
            own_reached = last + np.where(marked(self.breaks, part), step_ms, elapsed_ms).cumsum(
                dtype=np.int64
            )
            last = int(own_reached[-1])
            reached.add(np.append(own_reached, last + step_ms) if part.stop == data.n_rows else own_reached)
        self._ticks, self.reached_ms = ticks.series, reached.series

    @classmethod
    def of(cls, data: Dataset, clock: Clock | None) -> Watch | None:
        """``clock`` is the model's. Without two different times there is nothing to watch."""
        if (own := data.own_clock()) is None:
            return None
        is_usable = clock is not None and own.period_ms <= clock.max_gap_ms
        return cls(data, clock if clock is not None and is_usable else own, own)

    def shown(self, answers: Answers, normal: int, delays: AlarmFilter) -> Iterator[Array]:
        """Give the class that an export shows at each row, or ``UNDECIDED``, in pieces."""
        state, classes = new_filter_state(), np.arange(len(answers.classes))
        for part in self._parts:
            shown = decisions = answers.decision[part]
            if delays != NO_FILTER:
                shown = filtered(decisions, self._ticks[part], classes, normal, delays, state)
                shown[decisions == UNDECIDED] = UNDECIDED
            yield shown

    def spells(self, answers: Answers, normal: int, delays: AlarmFilter) -> Iterator[Spells]:
        was_on = False
        for part, shown in zip(self._parts, self.shown(answers, normal, delays), strict=True):
            is_break = marked(self.breaks, part)
            starts_truth = changes(answers.truth, part) | is_break
            rows = np.flatnonzero(starts_truth | changes(shown, slice(0, len(shown))))
            shown, is_break, firsts = shown[rows], is_break[rows], part.start + rows
            in_alarm = (shown != normal) & (shown != UNDECIDED)
            settled = np.maximum.accumulate(
                np.where((shown != UNDECIDED) | is_break, np.arange(len(rows)), -1)
            )
            is_on = np.append(in_alarm, was_on)[settled]
            is_onset, was_on = is_on & (is_break | ~np.r_[was_on, is_on[:-1]]), is_on[-1]
            ends, truth = np.r_[firsts[1:], part.stop], answers.truth[firsts]
            yield Spells(firsts, ends, truth, shown, is_break, starts_truth[rows], in_alarm, is_on, is_onset)

    def course(self, answers: Answers, normal: int, delays: AlarmFilter) -> Iterator[Course]:
        """Give whole stretches, some at a time."""

        def measures(spells: Spells) -> tuple[Flags, list[tuple[np.ufunc, Array]]]:
            reached = self.reached_ms[np.append(spells.firsts, spells.ends[-1])]
            durations = np.diff(reached)
            return spells.starts_truth, [
                (np.minimum, spells.firsts),
                (np.maximum, spells.ends),
                (np.maximum, spells.truth),
                (np.add, durations),
                (np.add, durations * spells.in_alarm),
                (np.add, durations * spells.is_on),
                (np.minimum, reached[:-1]),
                (np.minimum, np.where(spells.in_alarm, reached[:-1], _NEVER)),
                (np.add, spells.is_onset.astype(np.intp)),
                (np.logical_or, spells.starts_truth & spells.is_on & ~spells.is_onset),
                (np.logical_or, spells.is_break),
                (np.logical_or, spells.shown == normal),
                (np.logical_or, spells.shown == spells.truth),
            ]

        stood = np.zeros(1, dtype=bool)
        for found in reduced(map(measures, self.spells(answers, normal, delays))):
            firsts, ends, truth, duration, time_in_alarm, time_on, start, first_alarm, *rest = found
            n_onsets, was_on, is_break, is_cleared, is_right = rest
            is_episode = truth != normal
            stands = (
                ~is_episode & ~is_cleared & (time_on > (_SAMPLES_STUCK + delays.off_delay) * self._period_ms)
            )
            stood = np.r_[stood[-1:], stands]
            is_stuck = is_episode & stood[:-1] & ~is_break
            is_detected = is_episode & ~is_stuck & (first_alarm < _NEVER)
            yield Course(
                firsts=firsts,
                ends=ends,
                truth=truth,
                duration=duration,
                time_in_alarm=time_in_alarm,
                wait=first_alarm - start,
                n_onsets=n_onsets,
                was_on=was_on,
                is_episode=is_episode,
                stands=stands,
                is_stuck=is_stuck,
                is_detected=is_detected,
                is_identified=is_detected & is_right,
            )

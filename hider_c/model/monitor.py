"""A rule list that follows a log in time, exactly as the step function of an export does."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hider_c._core.signals import filter_alarms
from hider_c.errors import InputError, quoted
from hider_c.model.matching import Arrays, Matches
from hider_c.model.rules import AlarmFilter
from hider_c.signals.values import Ticks, Tracker, good_readings
from hider_c.table.dataset import Dataset
from hider_c.table.frames import select_inputs
from hider_c.table.schema import NumericColumn
from hider_c.table.series import n_true
from hider_c.table.table import Table, Values
from hider_c.table.timeline import timeline_of
lazy from hider_c.model.rule_list import RuleList

Step = Callable[[Arrays, int, NDArray[np.uint32] | None], Sequence[NDArray[Any]]]
"""Takes a model's inputs, the number of rows and each one's time since the last. Gives arrays of as many."""


class Monitor:
    """Answers the pieces of one log in turn. Rows without times are answered each alone, if they can be."""

    def __init__(self, rules: RuleList, alarm_filter: AlarmFilter | None, *, guess: bool) -> None:
        self._rules, self._filter, self._guess = rules, alarm_filter, guess
        self.tracker = Tracker(rules.schema.clock, rules.warm_ups)
        self._filter_state = new_filter_state()

    def match(self, table: Table) -> Matches:
        if table.recording is not None and self._rules.schema.clock is not None:
            whole, rows = table.recording
            return Matches(*(entries[rows] for entries in self.match(whole)))
        arrays, n_rows = select_inputs(table, self._rules.schema, self._rules.inputs)
        if table.times is None or self._rules.schema.clock is None:
            return self.step(arrays, n_rows, None)
        timeline = timeline_of(table, self._rules.schema.clock)
        _check_spacing(self._rules, n_rows, n_true(timeline.starts))
        matches = self.step([array[timeline.order] for array in arrays], n_rows, timeline.elapsed_ms)
        return Matches(*map(timeline.restored, matches))

    def step(self, arrays: Arrays, n_rows: int, elapsed_ms: NDArray[np.uint32] | None) -> Matches:
        """Answer one call of the step function for each row."""
        inputs, frozen = self._rules.inputs, {}
        ticks = self.ticks(elapsed_ms)
        for index, column in enumerate(inputs.columns):
            if ticks is not None and isinstance(column, NumericColumn) and column.max_still is not None:
                still = self.tracker.stillness(column.name, good_readings(column, arrays[index]), ticks)
                frozen[index] = still > column.max_still
        matches = self._rules.matching.decide(
            [*arrays, *self.signals(arrays, ticks, in_time=True)], n_rows, frozen, guess=self._guess
        )
        if self._filter is None or not n_rows:
            return matches
        is_decided = self._guess | (matches.failed_input < 0)
        held = filtered(
            np.where(is_decided, matches.rule, -1),
            np.ones(n_rows, dtype=np.int32) if ticks is None else ticks,
            self._rules.rule_classes,
            self._rules.normal_index,
            self._filter,
            self._filter_state,
        )
        return Matches(np.where(is_decided, held, matches.rule), matches.failed_input)

    def ticks(self, elapsed_ms: NDArray[np.uint32] | None) -> Ticks | None:
        return None if elapsed_ms is None else self.tracker.ticks(elapsed_ms)

    def signals(self, arrays: Arrays, ticks: Ticks | None, *, in_time: bool = False) -> list[Values]:
        inputs = self._rules.inputs
        if ticks is None and inputs.needs_times:
            raise InputError(
                f"the model reads {quoted(next(signal.name for signal in inputs.signals if signal.span))}, "
                "so it needs the time of each row.\n"
                "  Give rows with a time column, and name it with --time if need be. If they are evenly "
                "spaced, add --period.\n  For a model that judges each row alone, train with --signals none."
            )

        def readings(name: str) -> Values:
            return good_readings(inputs.column(name), arrays[inputs.positions[name]])

        return list(
            self.tracker.values(
                [signal for signal in inputs.signals if signal.span or not in_time], readings, ticks
            )
        )


def along(
    rules: RuleList, data: Dataset, step: Step, *, in_time: bool = True
) -> Iterator[tuple[slice, Sequence[NDArray[Any]]]]:
    """Call a step on each piece of the whole recording. Give each part of ``data`` with its own results."""
    clock = rules.schema.clock if in_time and data.times is not None else None
    log, stop, n_starts = data if clock is None else data.whole, 0, 0
    inputs = log.inputs(rules.inputs)
    for part in log.parts_for(*inputs):
        elapsed_ms = None
        if clock is not None:
            n_starts += n_true((elapsed_ms := log.elapsed_ms(part)) > clock.max_gap_ms)
        results = step([values[part] for values in inputs], part.stop - part.start, elapsed_ms)
        start, stop = stop, part.stop
        if log is not data:
            rows = np.flatnonzero(log.known_labels()[part] >= 0)
            results, stop = [result[rows] for result in results], start + len(rows)
        if start < stop:
            yield slice(start, stop), results
    _check_spacing(rules, log.n_rows, n_starts)


def _check_spacing(rules: RuleList, n_rows: int, n_starts: int) -> None:
    if rules.schema.clock and rules.inputs.needs_times and n_rows > 10 and 2 * n_starts > n_rows:
        raise InputError(
            f"the model has a period of {rules.schema.clock.period_ms / 1000:g} s, and these rows are "
            "too far apart for its signals.\n  Export the log as finely as the one that it was trained on."
        )


def new_filter_state() -> NDArray[np.int32]:
    return np.array([-1, -1, 0, 0], dtype=np.int32)


def filtered(
    answers: NDArray[Any],
    ticks: Ticks,
    classes: NDArray[Any],
    normal: int,
    delays: AlarmFilter,
    state: NDArray[np.int32],
) -> NDArray[np.int32]:
    """Give the answer that the alarm filter holds at each row, as an index into ``classes``, or -1."""
    is_normal = (classes == normal).view(np.uint8)
    return filter_alarms(
        answers.astype(np.int32),
        ticks,
        classes.astype(np.int32),
        is_normal,
        delays.debounce,
        delays.off_delay,
        state,
    )

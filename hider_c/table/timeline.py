"""The rows of a log in the order in which they were recorded, run by run."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hider_c import limits
from hider_c.table.schema import Clock
from hider_c.table.table import Table

Instants = NDArray[np.int64]
"""Microseconds from 1970. The smallest count is numpy's NaT."""
NO_TIME = np.iinfo(np.int64).min
# An elapsed time past any clock's longest gap, which is how the step is told to start afresh.
RESTART = 2**32 - 1

_PERIODS_HELD = 16


class Timeline(NamedTuple):
    """``order`` lists every row once. Each has its milliseconds since the one before, or ``RESTART``."""

    order: NDArray[np.intp]
    elapsed_ms: NDArray[np.uint32]

    @property
    def starts(self) -> NDArray[np.bool_]:
        """Whether each row is the first of its run."""
        is_start: NDArray[np.bool_] = self.elapsed_ms == RESTART
        return is_start

    def restored(self, ordered: NDArray[Any]) -> NDArray[Any]:
        """Put what is in this order back in the table's."""
        result = np.empty_like(ordered)
        result[self.order] = ordered
        return result


def timeline_of(table: Table, clock: Clock | None = None) -> Timeline:
    """Lay the rows out. With a clock, a hole starts a new run too."""
    n_rows = table.n_rows
    runs = np.zeros(n_rows, dtype=np.int32) if table.runs is None else table.runs
    times = np.zeros(n_rows, dtype=np.int64) if table.times is None else filled(instants_of(table.times))
    order = np.arange(n_rows)
    if ((np.diff(runs) < 0) | ((np.diff(runs) == 0) & (np.diff(times) < 0))).any():
        order = np.lexsort((times, runs))
        runs, times = runs[order], times[order]
    steps = np.diff((times + 500) // 1000, prepend=0)
    is_start = np.diff(runs, prepend=-1) != 0
    if table.previous_time is not None and n_rows:
        steps[0] -= (int(instants_of(table.previous_time)) + 500) // 1000
        is_start[0] = steps[0] < 0
    is_start |= steps > (RESTART if clock is None else clock.max_gap_ms)
    return Timeline(order, np.where(is_start, RESTART, steps).astype(np.uint32))


def clock_of(table: Table, period_ms: int | None = None) -> Clock | None:
    """Take a log's period and its longest gap from its steps. Rows without two times have neither."""
    elapsed = timeline_of(table).elapsed_ms if table.times is not None else np.empty(0, dtype=np.uint32)
    return clock_for(elapsed[elapsed != RESTART], period_ms)


def clock_for(steps_ms: NDArray[Any], period_ms: int | None = None) -> Clock | None:
    steps_ms = steps_ms[steps_ms > 0]
    if not len(steps_ms):
        return None
    usual, long = np.quantile(steps_ms, (0.5, 0.95), method="lower").tolist()
    period = min(period_ms or usual, limits.MAX_GAP_MS // 2)
    # In a log that is written on change, long steps are common, and are no holes.
    gap = min(max(_PERIODS_HELD * period, 4 * long), limits.MAX_PERIODS_HELD * period, limits.MAX_GAP_MS)
    return Clock(period, gap)


def instants_of(times: Any) -> Instants:
    instants: Instants = times.astype("datetime64[us]", copy=False).view(np.int64)
    return instants


def filled(instants: Instants) -> Instants:
    """Give a row without a time that of the row before it, so that it keeps its place."""
    known = instants != NO_TIME
    if known.all() or not known.any():
        return instants if known.any() else np.zeros_like(instants)
    return instants[np.maximum.accumulate(np.where(known, np.arange(len(known)), known.argmax()))]

"""The rows of a log in the order in which they were recorded, run by run."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hider_c import limits
from hider_c.table.schema import Clock
from hider_c.table.stretches import Tally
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
    is_start, previous = np.diff(runs, prepend=-1) != 0, times[:1]
    if table.previous_time is not None and n_rows:
        previous = instants_of(table.previous_time)
        is_start[0] = previous > times[0]
    elapsed_ms = elapsed_between(np.append(previous, times), is_start)
    if clock is not None:
        elapsed_ms[elapsed_ms > clock.max_gap_ms] = RESTART
    return Timeline(order, elapsed_ms)


def elapsed_between(instants: Instants, is_start: NDArray[np.bool_]) -> NDArray[np.uint32]:
    """Give the milliseconds from each time to the next, or ``RESTART`` where a run starts."""
    elapsed_ms: NDArray[np.uint32] = np.diff(whole_milliseconds(instants)).clip(max=RESTART).astype(np.uint32)
    elapsed_ms[is_start] = RESTART
    return elapsed_ms


def whole_milliseconds(instants: Instants) -> NDArray[np.int64]:
    return (instants + 500) // 1000


def clock_for(steps_ms: Tally, period_ms: int | None = None) -> Clock | None:
    steps_ms = Tally(steps_ms.values, steps_ms.counts * (steps_ms.values > 0))
    if not steps_ms.total:
        return None
    usual, long = int(steps_ms.quantile(0.5)), int(steps_ms.quantile(0.95))
    period = min(period_ms or usual, limits.MAX_GAP_MS // 2)
    # In a log that is written on change, long steps are common, and are no holes.
    gap = min(max(_PERIODS_HELD * period, 4 * long), limits.MAX_PERIODS_HELD * period, limits.MAX_GAP_MS)
    return Clock(period, gap)


def instants_of(times: Any) -> Instants:
    instants: Instants = times.astype("datetime64[us]", copy=False).view(np.int64)
    return instants


def filled(instants: Instants, before: int | None = None) -> Instants:
    """Give a row without a time that of the row before it, so that it keeps its place.

    The first rows get the time ``before``, or else the first that is known.
    """
    known = instants != NO_TIME
    if known.all():
        return instants
    if before is None:
        before = instants[known.argmax()] if known.any() else 0
    padded: Instants = np.append(instants, before)
    return padded[np.maximum.accumulate(np.where(known, np.arange(len(known)), -1))]

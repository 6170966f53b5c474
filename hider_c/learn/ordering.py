"""Put each row beside those that it depends on: its neighbours in a run, and its copies."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hider_c.learn.inputs import row_hashes, valid_ranges
from hider_c.learn.memory import label_memory, run_starts
from hider_c.learn.shuffling import shuffle
from hider_c.learn.workers import Workers
from hider_c.table.schema import NumericColumn
from hider_c.table.table import Indexes, Table, Values
from hider_c.table.timeline import timeline_of

Method = Literal["time blocks", "file blocks", "shuffled"]

_PROBED_ROWS = 20_000


class RowOrder(NamedTuple):
    """``order`` lists every row once, and the other arrays follow it.

    Attributes
    ----------
    runs
        Rows of different runs are independent. A hole in a run does not make them so.
    breaks
        Where a run starts, or starts again after a hole, or the readings of a file without times all jump.
    originals
        Equal for rows that are copies of each other, or None if there are no copies.
    """

    method: Method
    order: Indexes
    runs: NDArray[Any]
    breaks: NDArray[np.bool_]
    originals: NDArray[np.uint64] | None


def row_order(table: Table, seed: int = 0) -> RowOrder:
    timeline, originals = timeline_of(table, table.schema.clock), copies_of(table)
    order, breaks = timeline.order, timeline.starts
    runs = np.zeros(table.n_rows, dtype=np.int32) if table.runs is None else table.runs[order]
    method: Method = "time blocks"
    if table.times is None:
        method, labels = "file blocks", table.known_labels()[order]
        # Copies that lie together would pass for a log's slow readings.
        firsts = np.arange(table.n_rows) if originals is None else run_starts(originals[order])
        slow = _slow_inputs(table, order[firsts])
        # A log with its times cut off holds each state for a while, and comes back to it later.
        # A file that is sorted by class does not come back.
        comes_back = len(run_starts(labels)) > 2 * len(np.unique(labels)) and label_memory(
            labels[firsts], 0.7
        )
        if not (slow or comes_back or (table.runs is not None and table.schema.dialect.run)):
            return _shuffled(table, originals, seed)
        if len(slow) and table.runs is None:
            breaks[firsts[1:]] = _jumps(slow)
            runs = (
                breaks.cumsum()
                if breaks.sum() < table.n_rows / 20 and _hold_one_class(labels, breaks)
                else runs
            )
    if originals is not None:
        # A plant that stands still repeats its readings without copying anything.
        originals = originals[order]
        is_still = np.r_[False, originals[1:] == originals[:-1]]
        originals[is_still] = np.flatnonzero(is_still)
    return RowOrder(method, order, runs, breaks, originals)


def copies_of(table: Table) -> NDArray[np.uint64] | None:
    """Hash the rows' inputs, if some are equal and the inputs are too fine for that to be chance."""
    with Workers(1) as workers:
        blank = np.zeros(table.n_rows, dtype=np.int32)
        hashes = row_hashes(list(table.values), valid_ranges(list(table.schema.columns)), blank, workers)[1]
    ordered = np.sort(hashes)
    if not (ordered[1:] == ordered[:-1]).any():
        return None
    bits = 0.0
    for values in table.values:
        levels = np.unique(values[:: table.n_rows // _PROBED_ROWS + 1]).astype(np.float64)
        levels = levels[np.isfinite(levels)]
        # Readings that were rounded lie on a grid, and any others could have fallen anywhere between.
        bits += np.log2(max(len(levels), 1) if len(levels) < 20 else np.ptp(levels) / np.diff(levels).min())
    n_distinct = 1 + np.count_nonzero(ordered[1:] != ordered[:-1])
    return hashes if bits > np.log2(20 * n_distinct) and n_distinct >= 20 else None


def _shuffled(table: Table, originals: NDArray[np.uint64] | None, seed: int) -> RowOrder:
    order = shuffle(table.n_rows, seed)
    if originals is not None:
        groups = np.unique(originals, return_inverse=True)[1]
        order = np.argsort(order[groups], kind="stable")
        originals = originals[order]
    return RowOrder(
        "shuffled", order, np.zeros(table.n_rows, np.int32), np.arange(table.n_rows) == 0, originals
    )


def _slow_inputs(table: Table, rows: Indexes) -> list[Values]:
    """Give the inputs that differ far less from one row to the next than between any two rows of a class."""
    probed = rows[:: max(len(rows) // _PROBED_ROWS, 1)][:-1] if len(rows) > 50 else rows[:0]
    following = rows[1 :: max(len(rows) // _PROBED_ROWS, 1)][: len(probed)]
    labels = table.known_labels()
    is_alike = labels[probed] == labels[following]
    probed, following = probed[is_alike], following[is_alike]
    mixed = shuffle(len(probed))
    one, other = (
        probed[np.argsort(labels[probed], kind="stable")],
        probed[mixed[np.argsort(labels[probed[mixed]], kind="stable")]],
    )
    slow = []
    for column, values in zip(table.schema.columns, table.values, strict=True):
        if isinstance(column, NumericColumn) and len(probed) >= 40:
            ranks = (
                np.sort(values[probed])
                .searchsorted(values[np.r_[probed, following, one, other]])
                .reshape(4, -1)
            )
            steps, apart = ranks[1] - ranks[0], abs(ranks[3] - ranks[2]).sum()
            n_up, n_down = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
            if 2 * abs(steps).sum() < apart:
                # A table that is sorted by an input is no log, and other inputs may follow that one.
                if 50 * min(n_up, n_down) <= max(n_up, n_down) and max(n_up, n_down) > len(steps) / 10:
                    return []
                slow.append(values[rows])
    return slow


def _jumps(slow: list[Values]) -> NDArray[np.bool_]:
    """Find where most of the slow inputs leap at once, as they do from one run to the next."""
    n_leaps = np.zeros(len(slow[0]) - 1, dtype=np.int32)
    for values in slow:
        with np.errstate(over="ignore", invalid="ignore"):
            steps = np.nan_to_num(abs(np.diff(values)))
            n_leaps += steps > 4 * np.quantile(steps, 0.9)
    return 2 * n_leaps > len(slow)


def _hold_one_class(labels: Indexes, breaks: NDArray[np.bool_]) -> bool:
    return len(run_starts(labels, breaks)) <= 1.2 * int(breaks.sum())

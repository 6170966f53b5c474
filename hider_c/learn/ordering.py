"""Find which rows depend on one another: neighbours in a run, or else only copies."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hider_c.learn.autocorrelation import design_effect, label_memory
from hider_c.learn.copies import Copies, copies_of
from hider_c.learn.shuffling import shuffle
from hider_c.table.dataset import FIRST_ROW, Dataset
from hider_c.table.schema import NumericColumn
from hider_c.table.series import (
    Series,
    changes,
    count_where,
    parts,
    picked,
    probed,
    rows_where,
    with_previous,
)
from hider_c.table.stretches import marked, stretch_starts
from hider_c.table.table import Indexes

Method = Literal["time blocks", "file blocks", "shuffled"]

_PROBED_ROWS = 20_000


class RowOrder(NamedTuple):
    """How the rows of a dataset hang together.

    Attributes
    ----------
    run_starts
        Rows of different runs are independent. A hole in a run does not make them so.
    breaks
        Where a run starts, or starts again after a hole, or the readings of a file without times all jump.
    copies
        They are looked for only in rows without times.
    """

    method: Method
    run_starts: Indexes
    breaks: Indexes
    copies: Copies | None = None
    seed: int = 0

    def design_effect(self, one: Series, other: Series, starts: Indexes) -> float:
        """Give the rows that are worth one observation of how two series agree, within these runs.

        Of a long series only every so many rows are read, and those between count for nothing.
        """
        rows = probed(len(one))
        order = self.shuffled(rows)[0] if self.method == "shuffled" else slice(None)
        runs = starts.searchsorted(np.arange(0, rows.stop, rows.step), "right") if len(starts) > 1 else None
        first = one[rows][order]
        return float(rows.step * design_effect(first, first if other is one else other[rows][order], runs))

    def shuffled(self, rows: slice) -> tuple[Indexes, Indexes]:
        """Put some rows in a random order, with copies together. Return also where each set starts."""
        order = shuffle(len(range(rows.start, rows.stop, rows.step or 1)), self.seed)
        if self.copies is None:
            return order, np.arange(len(order))
        sets = self.copies.sets[rows]
        sets = np.unique(np.where(sets < 0, -1 - np.arange(len(sets)), sets), return_inverse=True)[1]
        order = np.argsort(order[sets], kind="stable")
        return order, stretch_starts(sets[order])


def row_order(data: Dataset, seed: int = 0) -> RowOrder:
    if data.times is not None:
        return RowOrder("time blocks", data.run_starts, data.breaks(data.schema.clock))
    labels, copies, firsts, distinct = data.known_labels(), copies_of(data), None, data
    if copies is not None:
        # Copies that lie together would pass for a log's slow readings.
        firsts = rows_where(lambda part: changes(copies.sets, part) | (copies.sets[part] < 0), data.parts)
        distinct = data.moved(lambda column: picked(column, firsts))
    slow, has_runs = _slow_inputs(distinct), len(data.run_starts) > 1
    # A log with its times cut off holds each state for a while, and comes back to it later.
    # A file that is sorted by class does not come back.
    comes_back = _n_stretches(labels, FIRST_ROW) > 2 * np.count_nonzero(data.class_sizes()) and label_memory(
        distinct.known_labels(), 0.7
    )
    if not (slow or comes_back or (has_runs and data.schema.dialect.run)):
        return RowOrder("shuffled", FIRST_ROW, FIRST_ROW, copies, seed)
    if has_runs or not slow:
        return RowOrder("file blocks", data.run_starts, data.run_starts, copies)
    breaks = _jumps(slow) if firsts is None else firsts[_jumps(slow)]
    are_runs = len(breaks) < data.n_rows / 20 and _n_stretches(labels, breaks) <= 1.2 * len(breaks)
    return RowOrder("file blocks", breaks if are_runs else FIRST_ROW, breaks, copies)


def _slow_inputs(data: Dataset) -> list[Series]:
    """Give the inputs that differ far less from one row to the next than between any two rows of a class."""
    rows = np.arange(0, data.n_rows * (data.n_rows > 50), max(data.n_rows // _PROBED_ROWS, 1))[:-1]
    labels = data.known_labels()[rows]
    is_alike = labels == data.known_labels()[rows + 1]
    rows, labels = rows[is_alike], labels[is_alike]
    mixed = shuffle(len(rows))
    one, other = np.argsort(labels, kind="stable"), mixed[np.argsort(labels[mixed], kind="stable")]
    slow = []
    for column, values in zip(data.schema.columns, data.values, strict=True):
        if isinstance(column, NumericColumn) and len(rows) >= 40:
            pairs = values[np.r_[rows, rows + 1]]
            ranks, following = np.sort(pairs[: len(rows)]).searchsorted(pairs).reshape(2, -1)
            steps, apart = following - ranks, abs(ranks[other] - ranks[one]).sum()
            n_up, n_down = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
            if 2 * abs(steps).sum() < apart:
                # A table that is sorted by an input is no log, and other inputs may follow that one.
                if 50 * min(n_up, n_down) <= max(n_up, n_down) and max(n_up, n_down) > len(steps) / 10:
                    return []
                slow.append(values)
    return slow


def _jumps(slow: list[Series]) -> Indexes:
    """Give the first row, and each where most of the slow inputs leap at once, as between runs."""
    rows = probed(len(slow[0]) - 1)
    following = slice(1, rows.stop + 1, rows.step)
    with np.errstate(over="ignore", invalid="ignore"):
        leaps = [
            4 * np.quantile(np.nan_to_num(abs(values[following] - values[rows])), 0.9) for values in slow
        ]

        def jumps(part: slice) -> NDArray[np.bool_]:
            steps = (np.nan_to_num(abs(np.diff(with_previous(values, part)))) for values in slow)
            n_leaps = sum(own > leap for own, leap in zip(steps, leaps, strict=True))
            return marked(FIRST_ROW, part) | (2 * n_leaps > len(slow))

        return rows_where(jumps, parts(*slow))[:]


def _n_stretches(labels: Series, breaks: Indexes) -> int:
    return count_where(lambda part: changes(labels, part) | marked(breaks, part), parts(labels))

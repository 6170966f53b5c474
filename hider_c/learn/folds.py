"""Split rows into folds, so that held-out rows are news to the model."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hider_c.errors import InputError
from hider_c.learn.memory import label_memory, run_starts
from hider_c.learn.ordering import Method, RowOrder, row_order
from hider_c.table.schema import normal_class
from hider_c.table.table import Indexes, Table
from hider_c.table.timeline import timeline_of

N_FOLDS = 5
MIN_ROWS_PER_FOLD = 2
# A run with more of the rows than this leaves too few to learn from, and is cut into blocks.
_LONGEST_WHOLE_RUN = 0.4


@dataclass(frozen=True, eq=False)
class Folds:
    """``fold_of`` has an entry for each row of ``rows.order``.

    ``gap`` rows on each side of a held-out block are kept out of training too, if they are of the same run.
    """

    rows: RowOrder
    fold_of: Indexes
    gap: int

    @property
    def method(self) -> Method:
        return self.rows.method

    def __len__(self) -> int:
        return int(self.fold_of.max()) + 1

    def held_out(self, fold: int) -> Indexes:
        return self.rows.order.compress(self.fold_of == fold)

    def training(self, fold: int) -> Indexes:
        is_held_out, runs = self.fold_of == fold, self.rows.runs
        is_kept = ~is_held_out
        for edge in np.flatnonzero(np.diff(is_held_out) & (np.diff(runs) == 0)) + 1 if self.gap else ():
            near = slice(max(edge - self.gap, 0), edge + self.gap)
            is_kept[near] &= runs[near] != runs[edge]
        if self.rows.originals is not None:
            is_kept &= ~np.isin(self.rows.originals, self.rows.originals[is_held_out])
        return self.rows.order.compress(is_kept if is_kept.any() else ~is_held_out)

    def training_table(self, table: Table, fold: int) -> Table:
        """Give the rows to train on. Runs end at each held-out block, so that no signal reaches across."""
        rows = self.training(fold)
        if table.times is None:
            return table.take(rows)
        whole, places = table.recording or (table, np.arange(table.n_rows))
        timeline = timeline_of(whole)
        # A row without a label goes with the next one that has one.
        roles = np.zeros(whole.n_rows, dtype=np.int8)
        roles[places], roles[places[self.held_out(fold)]], roles[places[rows]] = 1, 2, 3
        roles, ranks = roles[timeline.order], np.arange(whole.n_rows)
        roles = roles[np.minimum.accumulate(np.where(roles > 0, ranks, ranks[-1])[::-1])[::-1]]
        runs = (timeline.starts | (roles == 2)).cumsum(dtype=np.int32)[roles == 3]
        kept = timeline.order[roles == 3]
        part = replace(whole.take(kept), runs=runs, schema=table.schema)
        if table.recording is None:
            return part
        return replace(
            table.take(rows),
            recording=(
                part,
                np.searchsorted(np.flatnonzero(roles == 3), timeline.restored(ranks)[places[rows]]),
            ),
        )


def split(table: Table, n_folds: int = N_FOLDS, seed: int = 0) -> Folds:
    """Hold out whole runs and episodes where rows follow one another, or else rows with all their copies."""
    if n_folds < 3 or table.n_rows < MIN_ROWS_PER_FOLD * n_folds:
        raise InputError(
            f"{table.n_rows:,} rows cannot be split into {n_folds} folds.\n"
            f"  Use 3 folds or more, with at least {MIN_ROWS_PER_FOLD} rows in each."
        )
    rows = row_order(table, seed)
    labels = table.known_labels()[rows.order]
    if rows.method == "shuffled":
        starts = np.arange(table.n_rows) if rows.originals is None else run_starts(rows.originals)
        folds, gap = np.empty(len(starts), dtype=np.intp), 0
        folds[np.argsort(labels[starts], kind="stable")] = np.arange(len(starts)) % n_folds
    else:
        schema = table.schema
        normal = (
            schema.normal
            if schema.normal in schema.classes
            else normal_class(schema.classes, np.bincount(labels, minlength=len(schema.classes)))
        )
        starts = _units(labels, rows.breaks, schema.classes.index(normal), n_folds)
        folds, gap = _dealt(starts, labels, n_folds), min(label_memory(labels), table.n_rows // n_folds // 4)
    if len(starts) < 2:
        raise InputError("all the rows are copies of one, so none can be held out.")
    return Folds(rows, np.repeat(folds, np.diff(starts, append=table.n_rows)), gap)


def _units(labels: Indexes, breaks: NDArray[np.bool_], normal: int, n_folds: int) -> Indexes:
    """Give the first row of each stretch that must be held out whole: a run, or a block of a long one."""
    n_rows, starts = len(labels), np.flatnonzero(breaks)
    changes, units = np.append(run_starts(labels, breaks), n_rows), set(starts.tolist())
    for start, length in zip(starts, np.diff(starts, append=n_rows), strict=True):
        n_blocks = round(length / n_rows * n_folds) if length > _LONGEST_WHOLE_RUN * n_rows else 1
        for edge in start + np.arange(1, n_blocks) * length // n_blocks:
            after = np.searchsorted(changes, edge)
            ends = sorted(
                changes[[max(after - 1, 0), after]], key=lambda end: (end in (0, n_rows), abs(end - edge))
            )
            # Normal running may be cut. A fault may not, or it would be learnt from its other half.
            units.add(int(edge if labels[edge] == normal else ends[0]))
    return np.array(sorted(units - {n_rows}))


def _dealt(starts: Indexes, labels: Indexes, n_folds: int) -> Indexes:
    """Deal units to folds. Those with the same rarest class go to all, and neighbours stay together."""
    if len(starts) <= n_folds:
        return np.arange(len(starts))
    lengths, rank = (
        np.diff(starts, append=len(labels)),
        np.argsort(np.argsort(np.bincount(labels), kind="stable")),
    )
    rarest: NDArray[Any] = np.minimum.reduceat(rank[labels], starts)
    folds, loads = np.empty(len(starts), dtype=np.intp), np.zeros(n_folds)
    for stratum in np.unique(rarest):
        units = np.flatnonzero(rarest == stratum)
        for part, fold in zip(np.array_split(units, n_folds), np.argsort(loads, kind="stable"), strict=True):
            folds[part] = fold
            loads[fold] += lengths[part].sum()
    return folds

"""Split rows into folds, so that held-out rows are news to the model."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from hider_c.errors import InputError
from hider_c.learn.autocorrelation import label_memory
from hider_c.learn.copies import copies_of
from hider_c.learn.ordering import Method, RowOrder, row_order
from hider_c.table import series
from hider_c.table.dataset import Dataset
from hider_c.table.series import Array, Series, changes, joined, mapped, parts, rows_where
from hider_c.table.stretches import NO_ROWS, all_reduced, marked, numbered, stretches
from hider_c.table.table import Indexes

N_FOLDS = 5
MIN_ROWS_PER_FOLD = 2
# A run with more of the rows than this leaves too few to learn from, and is cut into blocks.
_LONGEST_WHOLE_RUN = 0.4


@dataclass(frozen=True, eq=False)
class Folds:
    """``fold_of`` has an entry for each row of a dataset.

    ``gap`` rows on each side of a held-out block are kept out of training too, if they are of the same run.
    """

    rows: RowOrder
    fold_of: Series
    n_folds: int
    gap: int

    @property
    def method(self) -> Method:
        return self.rows.method

    def __len__(self) -> int:
        return self.n_folds

    def is_held_out(self, fold: int) -> Series:
        return mapped(partial(np.equal, fold), self.fold_of)

    def is_training(self, fold: int) -> Series:
        is_held_out, n_rows = self.is_held_out(fold), len(self.fold_of)
        edges = np.setdiff1d(self._edges(fold), self.rows.run_starts) if self.gap else NO_ROWS
        run_ends = np.append(self.rows.run_starts, n_rows)
        runs = run_ends.searchsorted(edges)
        firsts, ends = (
            np.maximum(edges - self.gap, run_ends[runs - 1]),
            np.minimum(edges + self.gap, run_ends[runs]),
        )
        # In blocks, copies may lie in several folds. The entry after the last is for a row that has none.
        copies = None if self.method == "shuffled" else self.rows.copies
        is_seen = np.zeros(len(copies.sizes) + 1 if copies else 0, dtype=bool)
        for part in parts(is_held_out) if copies else ():
            is_seen[self._copied(part)[is_held_out[part]]] = True
            is_seen[-1] = False

        def is_kept(part: slice) -> Array:
            kept: Array = ~is_held_out[part] & (
                np.arange(part.start, part.stop) >= np.append(ends, 0)[numbered(firsts, part)]
            )
            return kept & ~is_seen[self._copied(part)] if copies else kept

        found = joined(map(is_kept, parts(is_held_out)))
        return (
            found if any(found[part].any() for part in parts(found)) else mapped(np.logical_not, is_held_out)
        )

    def training_data(self, data: Dataset, fold: int) -> Dataset:
        """Give the rows to train on. Runs end at each held-out block, so that no signal reaches across."""
        return data.subset(self.is_training(fold), NO_ROWS if data.times is None else self._edges(fold)[1:])

    def _edges(self, fold: int) -> Indexes:
        return rows_where(partial(changes, self.is_held_out(fold)), parts(self.fold_of))[:]

    def _copied(self, part: slice) -> Indexes:
        """A plant that stands still repeats its readings without copying anything."""
        assert self.rows.copies is not None
        return np.where(changes(self.rows.copies.sets, part), self.rows.copies.sets[part], -1)


def split(data: Dataset, n_folds: int = N_FOLDS, seed: int = 0) -> Folds:
    """Hold out whole runs and episodes where rows follow one another, or else rows with all their copies."""
    if n_folds < 3 or data.n_rows < MIN_ROWS_PER_FOLD * n_folds:
        raise InputError(
            f"{data.n_rows:,} rows cannot be split into {n_folds} folds.\n"
            f"  Use 3 folds or more, with at least {MIN_ROWS_PER_FOLD} rows in each."
        )
    rows, labels = row_order(data, seed), data.known_labels()
    if rows.method == "shuffled":
        n_units = rows.copies.n_distinct if rows.copies else data.n_rows
        return Folds(rows, joined(_shuffled(rows, labels, n_folds)), min(n_folds, n_units), 0)
    sizes = data.class_sizes()
    starts = _units(labels, rows.breaks, data.schema.normal_index(sizes), n_folds)
    if len(starts) < 2:
        raise InputError("all the rows are copies of one, so none can be held out.")
    folds = _dealt(starts, labels, sizes, n_folds).astype(np.min_scalar_type(n_folds))
    return Folds(
        rows if data.times is None else rows._replace(copies=copies_of(data)),
        joined(folds[numbered(starts, part)] for part in data.parts_for()),
        int(folds.max()) + 1,
        min(label_memory(labels), data.n_rows // n_folds // 4),
    )


def _shuffled(rows: RowOrder, labels: Series, n_folds: int) -> Iterator[Array]:
    """Deal each class evenly, a block of rows at a time. A copy goes where an earlier block put its like."""
    dealt = np.full(len(rows.copies.sizes) + 1 if rows.copies else 0, -1)
    for first in range(0, len(labels), series.PROBED_ROWS):
        block = slice(first, min(first + series.PROBED_ROWS, len(labels)))
        order, starts = rows.shuffled(block)
        folds = np.empty(len(starts), dtype=np.intp)
        folds[np.argsort(labels[block][order[starts]], kind="stable")] = np.arange(len(starts)) % n_folds
        if rows.copies:
            sets = rows.copies.sets[block][order[starts]]
            folds = np.where(dealt[sets] < 0, folds, dealt[sets])
            dealt[sets], dealt[-1] = folds, -1
        fold_of = np.empty(len(order), dtype=np.min_scalar_type(n_folds))
        fold_of[order] = np.repeat(folds, np.diff(starts, append=len(order)))
        yield fold_of


def _units(labels: Series, breaks: Indexes, normal: int, n_folds: int) -> Indexes:
    """Give the first row of each stretch that must be held out whole: a run, or a block of a long one."""
    n_rows, lengths = len(labels), np.diff(breaks, append=len(labels))
    edges = []
    for run in np.flatnonzero(lengths > _LONGEST_WHOLE_RUN * n_rows):
        n_blocks = round(lengths[run] / n_rows * n_folds)
        edges += (breaks[run] + np.arange(1, n_blocks) * lengths[run] // n_blocks).tolist()
    units = []
    for found in stretches(labels, breaks) if edges else ():
        for edge in edges:
            for index in np.flatnonzero((found.firsts <= edge) & (edge < found.ends)):
                ends = int(found.firsts[index]), int(found.ends[index])
                nearest = min(ends, key=lambda end: (end in (0, n_rows), abs(end - edge)))
                # Normal running may be cut. A fault may not, or it would be learnt from its other half.
                units.append(edge if found.values[index] == normal else nearest)
    return np.setdiff1d(np.array([*breaks, *units]), [n_rows])


def _dealt(starts: Indexes, labels: Series, sizes: Indexes, n_folds: int) -> Indexes:
    """Deal units to folds. Those with the same rarest class go to all, and neighbours stay together."""
    if len(starts) <= n_folds:
        return np.arange(len(starts))
    lengths, rank = np.diff(starts, append=len(labels)), np.argsort(np.argsort(sizes, kind="stable"))
    (rarest,) = all_reduced(
        (marked(starts, part), [(np.minimum, rank[labels[part]])]) for part in parts(labels)
    )
    folds, loads = np.empty(len(starts), dtype=np.intp), np.zeros(n_folds)
    for stratum in np.unique(rarest):
        units = np.flatnonzero(rarest == stratum)
        for part, fold in zip(np.array_split(units, n_folds), np.argsort(loads, kind="stable"), strict=True):
            folds[part] = fold
            loads[fold] += lengths[part].sum()
    return folds

"""Split rows into folds, so that held-out rows are news to the model."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np

from hider_c.assess.answers import Indexes, labels_of, run_starts
from hider_c.data.table import Table
from hider_c.errors import InputError

Method = Literal["time blocks", "file blocks", "shuffled"]

N_FOLDS = 5
MIN_ROWS_PER_FOLD = 2


@dataclass(frozen=True, eq=False)
class Folds:
    """Contiguous stretches of ``order``.

    Attributes
    ----------
    order
        Every row once: by time, as in the file, or shuffled.
    edges
        Fold ``k`` is ``order[edges[k]:edges[k + 1]]``.
    gap
        How many rows on each side of a held-out fold are kept out of training too.
    """

    method: Method
    order: Indexes
    edges: Indexes
    gap: int

    def __len__(self) -> int:
        return len(self.edges) - 1

    def held_out(self, fold: int) -> Indexes:
        return self.order[self.edges[fold] : self.edges[fold + 1]]

    def training(self, held_out: Collection[int]) -> Indexes:
        kept = np.ones(len(self.order), dtype=bool)
        for fold in held_out:
            kept[max(self.edges[fold] - self.gap, 0) : self.edges[fold + 1] + self.gap] = False
        return self.order[kept]


def split(table: Table, n_folds: int = N_FOLDS, seed: int = 0) -> Folds:
    """Make blocks where rows follow one another, and otherwise shuffled folds with even class shares."""
    if n_folds < 3 or table.n_rows < MIN_ROWS_PER_FOLD * n_folds:
        raise InputError(
            f"{table.n_rows:,} rows cannot be split into {n_folds} folds.\n"
            f"  Use 3 folds or more, with at least {MIN_ROWS_PER_FOLD} rows in each."
        )
    labels = labels_of(table)
    method, order = row_order(table, seed)
    if method == "shuffled":
        fold_of = np.empty(table.n_rows, dtype=np.intp)
        fold_of[np.argsort(labels[order], kind="stable")] = np.arange(table.n_rows) % n_folds
        edges = np.r_[0, np.cumsum(np.bincount(fold_of))]
        return Folds(method, order[np.argsort(fold_of, kind="stable")], edges, 0)
    edges = np.arange(n_folds + 1) * table.n_rows // n_folds
    return Folds(method, order, edges, min(label_memory(labels[order]), table.n_rows // n_folds // 4))


def row_order(table: Table, seed: int = 0) -> tuple[Method, Indexes]:
    """Put rows beside those that they depend on, or shuffle them if they depend on none."""
    if table.times is not None:
        return "time blocks", np.argsort(table.times, kind="stable")
    labels = labels_of(table)
    # A log with its times cut off still holds each state for a while, and comes back to it later.
    # A file that is sorted by class does not come back.
    if len(run_starts(labels)) > 2 * len(np.unique(labels)) and label_memory(labels, 0.7):
        return "file blocks", np.arange(table.n_rows)
    return "shuffled", np.random.default_rng(seed).permutation(table.n_rows)


def label_memory(labels: Indexes, likeness: float = 0.1) -> int:
    """Give about the lag up to which labels are more alike than this, where 1 is equal, and 0 is chance."""
    unlike_by_chance = 1 - np.square(np.bincount(labels) / len(labels)).sum()
    lag = 1
    while lag < len(labels) and np.mean(labels[lag:] != labels[:-lag]) < (1 - likeness) * unlike_by_chance:
        lag = max(lag + 1, lag * 3 // 2)
    return lag - 1

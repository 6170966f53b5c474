"""Lay examples out in an EES."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hider_c._core.ees import Ees
from hider_c.learn.examples import Examples
from hider_c.learn.workers import Workers
from hider_c.table.table import Values

Domains = list[Values | int]

# The rows of a word share their mean weight. Whole weights up to 32 keep a level each, and so stay
# exact; others are within 1/16 of their level.
_LEVEL_BITS = 4


class Layout(NamedTuple):
    """The row in each slot or -1, and for each word of 64 slots its class and its rows' weight."""

    rows: NDArray[np.intp]
    labels: NDArray[np.int32]
    weights: NDArray[np.float64]


def lay_out(examples: Examples) -> Layout:
    """Group the rows by class and weight, and pad each group to whole words."""
    # The top bits of a positive float are a coarse logarithm that is the same on every machine.
    levels = examples.weights.view(np.int64) >> (52 - _LEVEL_BITS)
    levels -= levels.min()
    keys = examples.labels * (levels.max() + 1) + levels
    # NumPy sorts narrow integers in linear time.
    order = np.argsort(keys.astype(np.min_scalar_type(keys.max())), kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    sizes = np.diff(starts, append=len(order))
    n_words = (sizes + 63) // 64

    rows = np.full(64 * n_words.sum(), -1, dtype=np.intp)
    rows[np.arange(len(order)) + np.repeat(64 * (np.cumsum(n_words) - n_words) - starts, sizes)] = order
    labels = np.repeat(examples.labels[order[starts]], n_words)
    weights = np.repeat(np.add.reduceat(examples.weights[order], starts) / sizes, n_words)
    return Layout(rows, labels, weights)


def build_index(examples: Examples, domains: Domains, workers: Workers, **settings: int) -> Ees:
    rows, labels, weights = lay_out(examples)
    ees = Ees(examples.values, domains, rows, labels, weights, examples.n_classes, **settings)
    workers.split(lambda part: ees.index_words(part.start, part.stop), ees.n_words, 4 * examples.values.size)
    return ees

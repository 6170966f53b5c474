"""Bounded samples of any number of rows, in which rare classes are whole."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hider_c.learn.autocorrelation import Floats
from hider_c.table.dataset import Dataset, class_sizes
from hider_c.table.series import Series, parts
from hider_c.table.stretches import NO_ROWS
from hider_c.table.table import Indexes

# Past this many rows a learner sees a weighted sample.
MAX_EXAMPLES = 2**20
_BUCKET_BITS = 16

Chances = Callable[[NDArray[np.uint64], NDArray[np.int32]], Floats]
"""Gives the chance that rows with these hashes and labels are drawn."""


def fair_quota(sizes: NDArray[Any], total: int) -> int:
    """Return how many rows to take from each class, at most, to take about ``total`` in all."""
    ordered = np.sort(sizes)
    taken_before = np.cumsum(ordered) - ordered
    return int(((total - taken_before) // np.arange(len(ordered), 0, -1)).max())


def evenly_in_time(labels: Series, n_classes: int, n_rows: int) -> tuple[Indexes, Floats]:
    """Take about this many rows, class by class. Return also what a row of each class stands for."""
    sizes = class_sizes(labels, n_classes)
    quota = max(fair_quota(sizes, n_rows), 1)
    # An irregular step, so that a cycle in the process is not always met at the same point.
    steps = np.arange(min(quota, int(sizes.max())), dtype=np.float64)
    steps += steps * 0.618 % 1
    ranks = [np.arange(size) if size <= quota else (steps * (size / quota)).astype(np.intp) for size in sizes]
    taken, n_passed = [[NO_ROWS] for _ in sizes], np.zeros_like(sizes)
    for part in parts(labels):
        own = labels[part]
        counts = np.bincount(own + 1, minlength=n_classes + 1)
        by_class = np.argsort(own.astype(np.int16), kind="stable")
        for label, start in enumerate(counts.cumsum()[:-1]):
            first, end = ranks[label].searchsorted([n_passed[label], n_passed[label] + counts[label + 1]])
            taken[label].append(part.start + by_class[start + ranks[label][first:end] - n_passed[label]])
        n_passed += counts[1:]
    return np.concatenate([rows for own in taken for rows in own]), np.maximum(sizes / quota, 1)


def chances_by_hash(data: Dataset, hashes: Series) -> Chances:
    """Choose rows by what they hold, so that their order changes nothing and all copies go together.

    A row with very many copies, such as a plant at a standstill, must not be left to luck. It shows as a
    crowded bucket of hashes, and is that much likelier.
    """
    shift, loads = np.uint64(64 - _BUCKET_BITS), np.zeros(2**_BUCKET_BITS)
    for part in parts(hashes):
        weights = None if data.weights is None else data.weights[part]
        loads += np.bincount((hashes[part] >> shift).view(np.int64), weights, len(loads))
    # As float32, since the last digits of a sum of weights depend on their order.
    loads = loads.astype(np.float32)
    crowding = np.maximum(loads / (2 * max(np.median(loads), 1)), 1).astype(np.float64)
    sizes = data.class_sizes()
    rates = fair_quota(sizes, MAX_EXAMPLES) / np.maximum(sizes, 1)
    return lambda own, labels: np.minimum(rates[labels] * crowding[(own >> shift).view(np.int64)], 1)


def draws_of(hashes: NDArray[np.uint64]) -> Floats:
    """Give a number from 0 up to 1 that has nothing to do with the order of the hashes."""
    return hashes.astype(np.uint32) / 2**32

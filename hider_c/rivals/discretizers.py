"""The discretizers that USD is compared with.

Each takes one attribute's values, with the rows' classes and weights, and skips missing values. It returns
the value under each cut and the value over it, as ``usd_gaps`` does.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from scipy.special import chdtri

from hider_c.rivals._kernels import intervals
from hider_c.table.table import Indexes, Values

Labels = NDArray[np.int32]
Gaps = tuple[Values, Values]

# Past this many counts, one for each class at each distinct value, neighbouring values share theirs.
_MOST_COUNTS = 2**23


def equal_width(values: Values, labels: Labels, weights: NDArray[Any], n_bins: int = 10) -> Gaps:
    known = values[np.isfinite(values)].astype(np.float64)
    edges = np.linspace(known.min(), known.max(), n_bins + 1)[1:-1] if len(known) else known
    cuts = np.unique(edges.astype(np.float32))
    return (cuts[cuts > known.min(initial=np.inf)],) * 2


def equal_frequency(values: Values, labels: Labels, weights: NDArray[Any], n_bins: int = 10) -> Gaps:
    def starts(counts: NDArray[np.float64]) -> Indexes:
        # A cut cannot part equal values, so it takes the nearer end of their run.
        middles = counts.sum(axis=1).cumsum() - counts.sum(axis=1) / 2
        found = np.unique(middles.searchsorted(np.arange(1, n_bins) * counts.sum() / n_bins))
        return found[(found > 0) & (found < len(counts))]

    return _gaps(values, np.zeros_like(labels), weights, starts)


def chi_merge(values: Values, labels: Labels, weights: NDArray[Any], confidence: float = 0.95) -> Gaps:
    limits = _limits(labels, confidence, 2)
    return _gaps(values, labels, weights, lambda counts: intervals.merge_runs(counts, limits, False, 1))


def stat_disc(
    values: Values,
    labels: Labels,
    weights: NDArray[Any],
    confidence: float = 0.95,
    max_run: int = 3,
    min_intervals: int = 1,
) -> Gaps:
    limits = _limits(labels, confidence, max_run)
    merge = partial(intervals.merge_runs, limits=limits, by_phi=True, min_intervals=min_intervals)
    return _gaps(values, labels, weights, merge)


def fayyad_irani(values: Values, labels: Labels, weights: NDArray[Any]) -> Gaps:
    return _gaps(values, labels, weights, intervals.split_by_entropy)


def one_r(values: Values, labels: Labels, weights: NDArray[Any], min_rows: int = 6) -> Gaps:
    return _gaps(values, labels, weights, partial(intervals.fill_buckets, min_rows=min_rows))


def class_borders(values: Values, labels: Labels, weights: NDArray[Any]) -> Gaps:
    """Cut wherever the class changes, which is everywhere but between two pure values of one class."""

    def starts(counts: NDArray[np.float64]) -> Indexes:
        return np.flatnonzero(np.count_nonzero(counts[1:] + counts[:-1], axis=1) > 1) + 1

    return _gaps(values, labels, weights, starts)


def every_gap(values: Values, labels: Labels, weights: NDArray[Any]) -> Gaps:
    distinct = np.unique(values[np.isfinite(values)])
    return distinct[:-1], distinct[1:]


def chi_square_limit(confidence: float, degrees: Any) -> Any:
    # SciPy is slow to import, and most rivals never need it.
    return chdtri(np.maximum(degrees, 1), 1 - confidence)


def _limits(labels: Labels, confidence: float, max_run: int) -> Any:
    return chi_square_limit(confidence, np.arange(1, max_run) * (np.count_nonzero(np.bincount(labels)) - 1))


def _gaps(
    values: Values, labels: Labels, weights: NDArray[Any], starts_of: Callable[[NDArray[np.float64]], Indexes]
) -> Gaps:
    is_known, n_classes = np.isfinite(values), int(labels.max()) + 1
    distinct, ranks = np.unique(values[is_known], return_inverse=True)
    if len(distinct) < 2:
        return distinct[:0], distinct[:0]
    step = len(distinct) * n_classes // _MOST_COUNTS + 1
    cells = ranks // step * n_classes + labels[is_known]
    counts = np.bincount(cells, weights[is_known], len(distinct[::step]) * n_classes)
    starts = step * starts_of(counts.reshape(-1, n_classes).astype(np.float64, copy=False))
    return distinct[starts - 1], distinct[starts]

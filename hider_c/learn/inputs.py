"""What a model records of its inputs: their categories, their markers and their range of normal running."""

import hashlib
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from hider_c._core import rows as kernels
from hider_c.learn.workers import Workers
from hider_c.table import ranges
from hider_c.table.schema import FLOAT32_MAX, LARGEST_READING, Column, NumericColumn, normal_class
from hider_c.table.table import Indexes, Table, Values, recode


@dataclass(frozen=True)
class Survey:
    """A table as a model describes it, and its distinct rows.

    Attributes
    ----------
    table
        Its values have no markers, and only the categories that occur.
    valid, extremes : ndarray of shape (n_columns, 2)
        The range outside which a value has failed, and the lowest and highest value within it.
    rows, weights
        One row for each set of copies, in the order of their hashes, and the weight of those copies.
    is_open
        Whether each row of the table is left to the learner, if pinned rules answer some.
    """

    table: Table
    valid: Values
    extremes: Values
    rows: NDArray[np.intp]
    weights: NDArray[np.float64]
    fingerprint: str
    is_open: NDArray[np.bool_] | None = None

    def gather(self, columns: list[int], rows: NDArray[np.intp], workers: Workers) -> Values:
        """Copy some rows of some columns, with NaN for each failed reading."""
        arrays, valid = [self.table.values[index] for index in columns], self.valid[columns]
        values = np.empty((len(columns), len(rows)), dtype=np.float32)
        workers.split(
            lambda part: kernels.gather(arrays, self.table.n_rows, valid, rows[part], values[:, part]),
            len(rows),
            values.size,
        )
        return values


def survey(table: Table, workers: Workers) -> Survey:
    """All is taken from the distinct rows and their weights, so the order of the rows changes nothing."""
    seen = [_seen_only(*pair) for pair in zip(table.schema.columns, table.values, strict=True)]
    columns, arrays = [column for column, _ in seen], [values for _, values in seen]
    numeric = [index for index, column in enumerate(columns) if isinstance(column, NumericColumn)]
    found = _distinct(table, columns, arrays, workers)
    sample = found.gather(numeric, found.rows[: ranges.SAMPLE_ROWS], workers)
    every = ranges.spread_of(sample)
    is_far = ranges.far_markers(sample, every)
    usual, extremes = np.array(ranges.USUAL_MARKERS, dtype=np.float32), found.extremes[numeric]
    may_occur = (is_far & (usual >= extremes[:, :1]) & (usual <= extremes[:, 1:])).any(axis=1)
    is_vast = abs(extremes).max(axis=1, initial=0, where=np.isfinite(extremes)) > LARGEST_READING / 1000
    has_markers = False
    markers: dict[int, tuple[float, ...]] = {}
    for index, far, occurs, vast in zip(numeric, is_far, np.ravel(may_occur), is_vast, strict=True):
        column = columns[index]
        assert isinstance(column, NumericColumn)
        # Within a range that the user gave, no reading is a marker unless the user says so too.
        own = () if column.valid_range else tuple(compress(ranges.USUAL_MARKERS, far.tolist()))
        markers[index] = tuple(dict.fromkeys((*own, *column.markers)))
        if occurs and (is_marker := np.isin(arrays[index], np.array(own, dtype=np.float32))).any():
            arrays[index], has_markers = np.where(is_marker, np.float32(np.nan), arrays[index]), True
        if vast and not column.valid_range:
            columns[index] = structs.replace(column, valid_range=(-FLOAT32_MAX, FLOAT32_MAX))
    if has_markers or is_vast.any():
        found = _distinct(table, columns, arrays, workers)
        every = ranges.spread_of(found.gather(numeric, found.rows[: ranges.SAMPLE_ROWS], workers))

    assert table.labels is not None
    schema, labels = table.schema, table.labels.take(found.rows)
    normal = schema.normal
    if normal not in schema.classes:
        normal = normal_class(schema.classes, np.bincount(labels, found.weights, len(schema.classes)))
    is_normal = labels == schema.classes.index(normal)
    normal_ranges: list[Any] = [None] * len(numeric)
    if is_normal.any():
        normal_rows = _even_sample(found.rows, found.weights * is_normal)
        normal_ranges = ranges.normal_ranges(
            ranges.spread_of(found.gather(numeric, normal_rows, workers)), every
        )
    seen_ranges = ranges.training_ranges(every, found.extremes[numeric])
    for index, normal_range, seen_range in zip(numeric, normal_ranges, seen_ranges, strict=True):
        columns[index] = structs.replace(
            columns[index], markers=markers[index], normal_range=normal_range, training_range=seen_range
        )
    schema = structs.replace(schema, columns=tuple(columns), normal=normal)
    return replace(found, table=replace(found.table, schema=schema))


def row_hashes(
    arrays: list[Values], valid: Values, labels: NDArray[np.int32], workers: Workers
) -> tuple[Values, NDArray[np.uint64]]:
    """Return each column's lowest and highest valid value, and each row's hash."""
    hashes = np.empty(len(labels), dtype=np.uint64)
    parts = workers.split(
        lambda part: kernels.survey([array[part] for array in arrays], valid, labels[part], hashes[part]),
        len(labels),
        len(labels) * len(arrays),
    )
    return np.column_stack([np.min(parts, axis=0)[:, 0], np.max(parts, axis=0)[:, 1]]), hashes


def valid_ranges(columns: list[Column]) -> Values:
    ends = [
        column.good_range if isinstance(column, NumericColumn) else (0, FLOAT32_MAX) for column in columns
    ]
    return np.array(ends, dtype=np.float32).reshape(-1, 2)


def _distinct(table: Table, columns: list[Column], arrays: list[Values], workers: Workers) -> Survey:
    assert table.labels is not None
    valid, weights = valid_ranges(columns), table.weights
    extremes, hashes = row_hashes(arrays, valid, table.labels, workers)
    # With weights, their order among copies is fixed too, as a float sum depends on it.
    order = _roughly_sorted(hashes) if weights is None else np.lexsort((weights, hashes))
    hashes = hashes.take(order)
    if (hashes[1:] < hashes[:-1]).any():
        exact = np.argsort(hashes, kind="stable")
        order, hashes = order.take(exact), hashes.take(exact)
    starts = np.flatnonzero(np.concatenate([[True], hashes[1:] != hashes[:-1]]))
    if weights is None:
        totals = np.diff(starts, append=len(order)).astype(np.float64)
    else:
        totals = np.add.reduceat(weights[order], starts)
    digest = hashlib.sha256(hashes.take(starts).astype("<u8", copy=False).data)
    digest.update(totals.astype("<f8", copy=False).data)
    table = replace(table, schema=structs.replace(table.schema, columns=tuple(columns)), values=tuple(arrays))
    return Survey(table, valid, extremes, order.take(starts), totals, digest.hexdigest())


def _roughly_sorted(hashes: NDArray[np.uint64]) -> Indexes:
    """Order by the high bits, with each index in the low ones. A sort is far quicker than argsort."""
    low_bits = np.uint64(2 ** len(hashes).bit_length() - 1)
    keys = hashes & ~low_bits
    keys |= np.arange(len(hashes), dtype=np.uint64)
    keys.sort()
    keys &= low_bits
    return keys.view(np.int64).astype(np.intp, copy=False)


def _even_sample(rows: NDArray[np.intp], weights: NDArray[np.float64]) -> NDArray[np.intp]:
    """Draw rows by their weight. A plant that stands still has one distinct row, which is no glitch."""
    reached = weights.cumsum()
    n_drawn = min(ranges.SAMPLE_ROWS, max(np.count_nonzero(weights), round(reached[-1])))
    drawn: Indexes = np.searchsorted(reached, (np.arange(n_drawn) + 0.5) * (reached[-1] / n_drawn))
    return rows[drawn]


def _seen_only(column: Column, values: Values) -> tuple[Column, Values]:
    if isinstance(column, NumericColumn):
        return column, values
    counts = np.bincount(np.fmax(values + 1, 0).astype(np.intp), minlength=len(column.categories) + 1)
    seen = tuple(sorted(column.categories[code] for code in np.flatnonzero(counts[1:])))
    if seen == column.categories:
        return column, values
    return structs.replace(column, categories=seen), recode(values, column.categories, seen)

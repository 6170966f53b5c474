"""What a model records of its inputs: their categories, their markers and their range of normal running."""

import hashlib
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from hider_c._core import rows as kernels
from hider_c.learn import sampling
from hider_c.learn.autocorrelation import Floats
from hider_c.learn.workers import Workers
from hider_c.table import ranges
from hider_c.table.dataset import Dataset, class_sizes
from hider_c.table.schema import FLOAT32_MAX, LARGEST_READING, Column, NumericColumn
from hider_c.table.series import Series, in_memory, joined, mapped, parts
from hider_c.table.stretches import stretch_starts
from hider_c.table.table import Indexes, Values, category_codes, recode


@dataclass(frozen=True)
class Survey:
    """A dataset as a model describes it, and its distinct rows.

    Attributes
    ----------
    data
        Its values have no markers, and only the categories that occur.
    valid, extremes : ndarray of shape (n_columns, 2)
        The range outside which a value has failed, and the lowest and highest value within it.
    rows, labels, weights
        One row for each set of copies, in the order of their hashes, and the weight of those copies.
        Of a long dataset they are a sample, and their weights make up for the rest.
    probes
        A few of those rows, which show where the readings lie.
    is_open
        Whether each row of the table is left to the learner, if pinned rules answer some.
    """

    data: Dataset
    valid: Values
    extremes: Values
    rows: Indexes
    labels: NDArray[np.int32]
    weights: NDArray[np.float64]
    probes: Indexes
    fingerprint: str
    is_open: Series | None = None

    def gather(self, columns: list[int], rows: NDArray[np.intp], workers: Workers) -> Values:
        """Copy some rows of some columns, with NaN for each failed reading."""
        arrays, valid = [self.data.values[index] for index in columns], self.valid[columns]
        values = np.empty((len(columns), len(rows)), dtype=np.float32)
        if in_memory(*arrays):
            n_rows, whole = self.data.n_rows, [array[:] for array in arrays]
            workers.split(
                lambda part: kernels.gather(whole, n_rows, valid, rows[part], values[:, part]),
                len(rows),
                values.size,
            )
            return values
        in_order = np.sort(rows)
        places = in_order.searchsorted(rows)
        for index, array in enumerate(arrays):
            own = slice(index, index + 1)
            kernels.gather([array[in_order]], len(rows), valid[own], places, values[own])
        return values


def survey(data: Dataset, workers: Workers) -> Survey:
    """All is taken from the distinct rows and their weights, so the order of the rows changes nothing."""
    seen = [_seen_only(*pair) for pair in zip(data.schema.columns, data.values, strict=True)]
    columns, arrays = [column for column, _ in seen], [values for _, values in seen]
    numeric = [index for index, column in enumerate(columns) if isinstance(column, NumericColumn)]
    found = _distinct(data, columns, arrays, workers)
    sample = found.gather(numeric, found.probes, workers)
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
        if occurs:
            arrays[index], has_markers = (
                mapped(partial(ranges.unmarked, np.array(own, np.float32)), arrays[index]),
                True,
            )
        if vast and not column.valid_range:
            columns[index] = structs.replace(column, valid_range=(-FLOAT32_MAX, FLOAT32_MAX))
    if has_markers or is_vast.any():
        found = _distinct(data, columns, arrays, workers)
        every = ranges.spread_of(found.gather(numeric, found.probes, workers))

    schema, labels = data.schema, found.labels
    normal = schema.normal_index(np.bincount(labels, found.weights, len(schema.classes)))
    is_normal = labels == normal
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
    schema = structs.replace(schema, columns=tuple(columns), normal=schema.classes[normal])
    return replace(found, data=replace(found.data, schema=schema))


def row_hashes(
    data: Dataset, arrays: list[Series], valid: Values, labels: Series | None, workers: Workers
) -> tuple[Values, Series]:
    """Return each column's lowest and highest valid value, and each row's hash."""
    extremes: list[Values] = []

    def hashed(rows: slice) -> NDArray[np.uint64]:
        own, hashes = [array[rows] for array in arrays], np.empty(rows.stop - rows.start, dtype=np.uint64)
        own_labels = np.zeros(len(hashes), dtype=np.int32) if labels is None else labels[rows]
        extremes.extend(
            workers.split(
                lambda part: kernels.survey(
                    [array[part] for array in own], valid, own_labels[part], hashes[part]
                ),
                len(hashes),
                len(hashes) * len(own),
            )
        )
        return hashes

    hashes = joined(map(hashed, data.parts))
    return np.column_stack([np.min(extremes, axis=0)[:, 0], np.max(extremes, axis=0)[:, 1]]), hashes


def valid_ranges(columns: list[Column]) -> Values:
    ends = [
        column.good_range if isinstance(column, NumericColumn) else (0, FLOAT32_MAX) for column in columns
    ]
    return np.array(ends, dtype=np.float32).reshape(-1, 2)


def _distinct(data: Dataset, columns: list[Column], arrays: list[Series], workers: Workers) -> Survey:
    valid, labels, digest = valid_ranges(columns), data.known_labels(), hashlib.sha256()
    extremes, all_hashes = row_hashes(data, arrays, valid, labels, workers)
    if data.n_rows <= sampling.MAX_EXAMPLES:
        rows, hashes, totals = _merged(all_hashes[:], data.weights)
        probes, own_labels = rows, labels[rows]
    else:
        chances_of, drawn, checksum = sampling.chances_by_hash(data, all_hashes), [], 0
        for part in parts(all_hashes):
            own, own_labels = all_hashes[part], labels[part]
            checksum += int(own.sum())
            kept = np.flatnonzero(sampling.draws_of(own) < chances_of(own, own_labels))
            firsts, *merged = _merged(own[kept], None if data.weights is None else data.weights[part][kept])
            drawn.append((part.start + kept[firsts], own_labels[kept[firsts]], *merged))
        rows, own_labels, hashes, totals = map(np.concatenate, zip(*drawn, strict=True))
        if len(drawn) > 1:
            firsts, hashes, totals = _merged(hashes, totals)
            rows, own_labels = rows[firsts], own_labels[firsts]
        chances = chances_of(hashes, own_labels)
        totals, probes = totals / chances, rows[sampling.draws_of(hashes) < chances.min()]
        digest.update((checksum % 2**64).to_bytes(8, "little"))
    digest.update(hashes.astype("<u8", copy=False).data)
    digest.update(totals.astype("<f8", copy=False).data)
    data = replace(data, schema=structs.replace(data.schema, columns=tuple(columns)), values=tuple(arrays))
    return Survey(
        data, valid, extremes, rows, own_labels, totals, probes[: ranges.SAMPLE_ROWS], digest.hexdigest()
    )


def _merged(hashes: NDArray[np.uint64], weights: Floats | None) -> tuple[Indexes, NDArray[np.uint64], Floats]:
    """Give the index of one row with each hash, the hashes in order, and the weight of all rows with each."""
    # With weights, their order among copies is fixed too, as a float sum depends on it.
    order = _roughly_sorted(hashes) if weights is None else np.lexsort((weights, hashes))
    hashes = hashes.take(order)
    if (hashes[1:] < hashes[:-1]).any():
        exact = np.argsort(hashes, kind="stable")
        order, hashes = order.take(exact), hashes.take(exact)
    starts = stretch_starts(hashes)
    if weights is None:
        totals = np.diff(starts, append=len(order)).astype(np.float64)
    else:
        totals = np.add.reduceat(weights[order], starts)
    return order.take(starts), hashes.take(starts), totals


def _roughly_sorted(hashes: NDArray[np.uint64]) -> Indexes:
    """Order by the high bits, with each index in the low ones. A sort is far quicker than argsort."""
    low_bits = np.uint64(2 ** len(hashes).bit_length() - 1)
    keys = hashes & ~low_bits
    keys |= np.arange(len(hashes), dtype=np.uint64)
    keys.sort()
    keys &= low_bits
    order: Indexes = keys.view(np.int64).astype(np.intp, copy=False)
    return order


def _even_sample(rows: NDArray[np.intp], weights: NDArray[np.float64]) -> NDArray[np.intp]:
    """Draw rows by their weight. A plant that stands still has one distinct row, which is no glitch."""
    reached = weights.cumsum()
    n_drawn = min(ranges.SAMPLE_ROWS, max(int(np.count_nonzero(weights)), round(reached[-1])))
    drawn: Indexes = np.searchsorted(reached, (np.arange(n_drawn) + 0.5) * (reached[-1] / n_drawn))
    return rows[drawn]


def _seen_only(column: Column, values: Series) -> tuple[Column, Series]:
    if isinstance(column, NumericColumn):
        return column, values
    counts = class_sizes(mapped(category_codes, values), len(column.categories))
    seen = tuple(sorted(column.categories[code] for code in np.flatnonzero(counts)))
    if seen == column.categories:
        return column, values
    recoded = partial(recode, names=column.categories, categories=seen)
    return structs.replace(column, categories=seen), mapped(recoded, values)

"""The training rows as learners see them: numbers only, without duplicates, in an order of their own."""

import hashlib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from hider_c import limits
from hider_c._core import rows as kernels
from hider_c.data.schema import FLOAT32_MAX, CategoricalColumn, Column, NumericColumn, Schema, as_float32
from hider_c.data.table import Table, Values, recode
from hider_c.errors import InputError, quoted, suggestion
from hider_c.learn.options import ClassWeight
from hider_c.learn.workers import Workers

# Past this many distinct rows a learner sees a weighted sample, which keeps rare classes whole.
MAX_EXAMPLES = 2**20


@dataclass(frozen=True)
class Examples:
    """Distinct rows in the order of their hashes, which is a shuffle that ignores the file's order.

    Attributes
    ----------
    values : ndarray of shape (n_attributes, n_rows)
        Numbers and category codes, with NaN for a missing value.
    n_categories
        For each attribute, its number of categories, or 0 for a number.
    weights
        How many rows each one stands for, times the weight of its class.
    """

    values: Values
    n_categories: tuple[int, ...]
    labels: NDArray[np.int32]
    weights: NDArray[np.float64]
    n_classes: int

    def __len__(self) -> int:
        return len(self.labels)

    def class_totals(self) -> NDArray[np.float64]:
        return np.bincount(self.labels, self.weights, self.n_classes).astype(np.float64)


@dataclass(frozen=True)
class Prepared:
    """Examples, and what a model must record about the table that they came from."""

    examples: Examples
    schema: Schema
    attributes: tuple[Column, ...]
    class_weights: tuple[float, ...] | None
    fingerprint: str


def weighted_rows(table: Table) -> Table:
    """Return the rows that count in training."""
    if table.labels is None:
        raise InputError("the table has no target to learn. Name one when you read it.")
    if table.weights is not None:
        if not (
            np.isfinite(table.weights).all() and (table.weights >= 0).all() and table.weights.sum() < 1e15
        ):
            raise InputError("sample weights must be finite, not negative, and less than 1e15 in all.")
        if not table.weights.all():
            table = table.take(np.flatnonzero(table.weights))
    if table.weights is not None and (table.weights % 1).any():
        # Whole weights count rows. Others only compare them, so their scale must not matter.
        weights = table.weights / table.weights.max()
        table = replace(table, weights=np.maximum(weights / np.sort(weights).mean(), 1e-30))
    if table.n_rows == 0:
        raise InputError("there is no row to learn from, or every sample weight is zero.")
    return table


def prepare(table: Table, class_weight: ClassWeight, workers: Workers) -> Prepared:
    """Merge equal rows, and take each input's categories or range from the rows. All weights are above 0."""
    labels = table.labels
    assert labels is not None
    n_classes = len(table.schema.classes)
    if n_classes > limits.MAX_CLASSES:
        raise InputError(f"the target has {n_classes:,} classes, and the limit is {limits.MAX_CLASSES:,}.")
    seen = [_seen_only(*pair) for pair in zip(table.schema.columns, table.values, strict=True)]
    arrays = [values for _, values in seen]
    valid = np.array([_valid_range(column) for column, _ in seen], dtype=np.float32).reshape(-1, 2)

    extremes, hashes = _survey(arrays, valid, labels, workers)
    lowest, highest = extremes.T.tolist()
    columns = tuple(
        _with_range(column, *ends) for (column, _), *ends in zip(seen, lowest, highest, strict=True)
    )
    rows, weights, fingerprint = _distinct_rows(hashes, table.weights)
    del hashes

    row_labels = labels[rows]
    class_weights = weights_of_classes(
        class_weight, table.schema, np.bincount(row_labels, weights, n_classes)
    )
    if class_weights is not None:
        total = weights.sum()
        weights *= class_weights[row_labels] / (class_weights.max() or 1)
        if not weights.any():
            raise InputError("class_weight gives every row a weight of zero.")
        weights *= total / weights.sum()
    if len(rows) > MAX_EXAMPLES or not weights.all():
        kept, weights = _sample(row_labels, weights)
        rows = rows[kept]

    varying = [index for index in range(len(columns)) if lowest[index] < highest[index]]
    arrays, valid = [arrays[index] for index in varying], valid[varying]
    values = np.empty((len(varying), len(rows)), dtype=np.float32)
    workers.split(
        lambda part: kernels.gather(arrays, table.n_rows, valid, rows[part], values[:, part]),
        len(rows),
        values.size,
    )
    attributes = tuple(columns[index] for index in varying)
    n_categories = tuple(
        len(each.categories) if isinstance(each, CategoricalColumn) else 0 for each in attributes
    )
    return Prepared(
        Examples(values, n_categories, labels[rows], weights, n_classes),
        structs.replace(table.schema, columns=columns),
        attributes,
        None if class_weights is None else tuple(class_weights.tolist()),
        fingerprint,
    )


def fair_quota(sizes: NDArray[Any], total: int) -> int:
    """Return how many rows to take from each class, at most, to take about ``total`` in all."""
    ordered = np.sort(sizes)
    taken_before = np.cumsum(ordered) - ordered
    return int(((total - taken_before) // np.arange(len(ordered), 0, -1)).max())


def _seen_only(column: Column, values: Values) -> tuple[Column, Values]:
    if isinstance(column, NumericColumn):
        return column, values
    counts = np.bincount(np.fmax(values + 1, 0).astype(np.intp), minlength=len(column.categories) + 1)
    seen = tuple(sorted(column.categories[code] for code in np.flatnonzero(counts[1:])))
    if seen == column.categories:
        return column, values
    return structs.replace(column, categories=seen), recode(values, column.categories, seen)


def _valid_range(column: Column) -> tuple[float, float]:
    given = column.valid_range if isinstance(column, NumericColumn) else None
    low, high = given or (-FLOAT32_MAX, FLOAT32_MAX)
    return max(low, -FLOAT32_MAX), min(high, FLOAT32_MAX)


def _with_range(column: Column, lowest: float, highest: float) -> Column:
    """Give a number the user's valid range, or else its training range widened by its span each way."""
    if isinstance(column, CategoricalColumn):
        return column
    if column.valid_range is None and lowest <= highest:
        lowest, highest = as_float32(lowest), as_float32(highest)
        column = structs.replace(column, valid_range=(2 * lowest - highest, 2 * highest - lowest))
    return structs.replace(column, valid_range=_valid_range(column))


def _survey(
    arrays: list[Values], valid: Values, labels: NDArray[np.int32], workers: Workers
) -> tuple[Values, NDArray[np.uint64]]:
    """Return each column's lowest and highest valid value, and each row's hash."""
    hashes = np.empty(len(labels), dtype=np.uint64)
    parts = workers.split(
        lambda part: kernels.survey([each[part] for each in arrays], valid, labels[part], hashes[part]),
        len(labels),
        len(labels) * len(arrays),
    )
    return np.column_stack([np.min(parts, axis=0)[:, 0], np.max(parts, axis=0)[:, 1]]), hashes


def _distinct_rows(
    hashes: NDArray[np.uint64], weights: NDArray[np.float64] | None
) -> tuple[NDArray[np.intp], NDArray[np.float64], str]:
    """Return one row for each hash, the weight of its copies, and a digest of both."""
    # With weights, their order among copies is fixed too, as a float sum depends on it.
    order = np.argsort(hashes) if weights is None else np.lexsort((weights, hashes))
    hashes[:] = hashes[order]
    starts = np.flatnonzero(np.concatenate([[True], hashes[1:] != hashes[:-1]]))
    if weights is None:
        totals = np.diff(starts, append=len(order)).astype(np.float64)
    else:
        totals = np.add.reduceat(weights[order], starts)
    digest = hashlib.sha256(hashes[starts].astype("<u8", copy=False).data)
    digest.update(totals.astype("<f8", copy=False).data)
    return order[starts], totals, digest.hexdigest()


def weights_of_classes(
    class_weight: ClassWeight, schema: Schema, totals: NDArray[Any]
) -> NDArray[np.float64] | None:
    if class_weight is None:
        return None
    if isinstance(class_weight, str):
        balanced: NDArray[np.float64] = (
            totals.sum() / np.count_nonzero(totals) / np.where(totals, totals, np.inf)
        )
        return balanced
    weights = np.ones(len(schema.classes))
    # The command line can only spell a class, so its text names it too.
    positions = {name: index for index, label in enumerate(schema.classes) for name in (str(label), label)}
    for label, weight in class_weight.items():
        if label in positions:
            weights[positions[label]] = weight
        elif not all(each in class_weight for each in schema.classes):
            raise InputError(
                f"class_weight: there is no class {quoted(label)}. {suggestion(label, schema.classes)}"
            )
    return weights


def _sample(
    labels: NDArray[np.int32], weights: NDArray[np.float64]
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Choose rows in proportion to their weight within each class, and weigh them for those left out."""
    sizes = np.bincount(labels)
    quota = fair_quota(sizes, MAX_EXAMPLES)
    # A chosen row stands for at least this weight. It is 0 in a class that is kept whole.
    steps = np.where(sizes > quota, np.bincount(labels, weights) / quota, 0)
    draws = np.random.default_rng(0).random(len(labels), dtype=np.float32)
    draws *= steps.astype(np.float32)[labels]
    kept = np.flatnonzero(draws < weights)
    return kept, np.maximum(weights[kept], steps[labels[kept]])

"""The training rows as learners see them: numbers only, without duplicates, in an order of their own."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hider_c import limits
from hider_c.errors import InputError, quoted, suggestion
from hider_c.learn.draft import Draft
from hider_c.learn.options import ClassWeight, Options
from hider_c.learn.sampling import fair_quota
from hider_c.learn.survey import Survey
from hider_c.learn.workers import Workers
from hider_c.table.dataset import Dataset, as_dataset
from hider_c.table.schema import CategoricalColumn, Column, Schema
from hider_c.table.table import Indexes, Table, Values

_TIED_BITS = 7


class Pair(NamedTuple):
    """An attribute that is one less a multiple of another. Its signal is scaled by ``2 ** shift``."""

    one: int
    other: int
    coefficient: float
    shift: int


class Guidance(NamedTuple):
    """What steers the default preset, beyond the rows.

    Attributes
    ----------
    extra_bits
        For each attribute, what it costs to name beyond a plain input.
    row_worth
        For each class, how much more evidence its rows are than the others'. Its rules are that much cheaper.
    side_costs : ndarray of shape (n_classes, n_attributes, 2)
        The rows that a lower and an upper bound cost on top, or a named member and a named outsider.
    least_weights
        For each class, the least that one of its rules may answer.
    last_class
        The class that should have only the default rule.
    start
        Rules that cost less while they stay as they are.
    pairs, paired
        What the last attributes are made of, and all the attributes that read two inputs.
    """

    extra_bits: NDArray[np.float64] | None = None
    row_worth: NDArray[np.float64] | None = None
    side_costs: NDArray[np.float64] | None = None
    least_weights: NDArray[np.float64] | None = None
    last_class: int | None = None
    start: Draft | None = None
    pairs: tuple[Pair, ...] = ()
    paired: tuple[int, ...] = ()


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
    n_blurred
        How many of the rows, at the end, are not real but disturbed copies.
    """

    values: Values
    n_categories: tuple[int, ...]
    labels: NDArray[np.int32]
    weights: NDArray[np.float64]
    n_classes: int
    guidance: Guidance = field(default_factory=Guidance)
    n_blurred: int = 0

    def __len__(self) -> int:
        return len(self.labels)

    def class_totals(self) -> NDArray[np.float64]:
        return np.bincount(self.labels, self.weights, self.n_classes).astype(np.float64)

    def fair_sample(self, n_rows: int) -> tuple[Indexes, Indexes]:
        """Take about this many real rows, alike from each class in turn. Return also how many of each."""
        labels = self.labels[: len(self) - self.n_blurred]
        sizes = np.bincount(labels, minlength=self.n_classes)
        taken = np.minimum(sizes, max(32, fair_quota(sizes, n_rows)))
        starts = np.repeat(sizes.cumsum() - sizes - (taken.cumsum() - taken), taken)
        return np.argsort(labels.astype(np.uint16), kind="stable")[starts + np.arange(len(starts))], taken


@dataclass(frozen=True)
class Prepared:
    """Examples, and what a model must record about the table that they came from.

    ``class_sizes`` are the rows that the examples stand for. ``given_signals`` are the user's own.
    """

    examples: Examples
    schema: Schema
    attributes: tuple[Column, ...]
    class_weights: tuple[float, ...] | None
    class_sizes: NDArray[Any]
    given_signals: frozenset[str] = frozenset()


def weighted_rows(given: Table | Dataset) -> Dataset:
    """Return the rows that count in training."""
    if given.labels is None:
        raise InputError("the table has no target to learn. Name one when you read it.")
    data = as_dataset(given)
    if data.weights is not None:
        if not (np.isfinite(data.weights).all() and (data.weights >= 0).all() and data.weights.sum() < 1e15):
            raise InputError("sample weights must be finite, not negative, and less than 1e15 in all.")
        if not data.weights.all():
            data = data.subset(data.weights > 0)
    if data.n_rows == 0:
        raise InputError("there is no row to learn from, or every sample weight is zero.")
    if (n_classes := len(data.schema.classes)) > limits.MAX_CLASSES:
        raise InputError(f"the target has {n_classes:,} classes, and the limit is {limits.MAX_CLASSES:,}.")
    if data.weights is None:
        return data
    # Weights have no scale. Whole multiples of the least count copies of rows. Others only compare them.
    weights = np.maximum(data.weights / data.weights.max(), 1e-30)
    copies = weights / weights.min()
    if copies.max() < 1e9 and np.allclose(copies, np.rint(copies), rtol=1e-12, atol=0):
        return replace(data, weights=np.rint(copies) if copies.max() > 1.5 else None)
    return replace(data, weights=weights / np.sort(weights).mean())


def prepare(
    found: Survey, options: Options, workers: Workers, row_worth: NDArray[np.float64] | None = None
) -> Prepared:
    """Give the learner the distinct rows, and the inputs that vary."""
    schema, rows, labels = found.data.schema, found.rows, found.labels
    sizes = np.bincount(labels, found.weights, len(schema.classes))
    weights, class_weights = class_weighted(found.weights, labels, options.class_weight, schema)
    if not (is_kept := weights > 0).all():
        rows, labels, weights = rows[is_kept], labels[is_kept], weights[is_kept]
    varying = np.flatnonzero(found.extremes[:, 0] < found.extremes[:, 1]).tolist()
    attributes = tuple(schema.columns[index] for index in varying)
    values = found.gather(varying, rows, workers)
    examples = Examples(
        values,
        n_categories_of(attributes),
        labels,
        weights,
        len(schema.classes),
        Guidance(row_worth=row_worth),
    )
    return Prepared(examples, schema, attributes, class_weights, sizes)


def class_weighted(
    weights: NDArray[np.float64], labels: NDArray[np.int32], class_weight: ClassWeight, schema: Schema
) -> tuple[NDArray[np.float64], tuple[float, ...] | None]:
    """Return the rows' weights times those of their classes, with the same total, and the classes' own."""
    class_weights = weights_of_classes(
        class_weight, schema, np.bincount(labels, weights, len(schema.classes))
    )
    if class_weights is None:
        return weights, None
    weighted = weights * (class_weights[labels] / (class_weights.max() or 1))
    if not weighted.any():
        raise InputError("class_weight gives every row a weight of zero.")
    return weighted * (weights.sum() / weighted.sum()), tuple(class_weights.tolist())


def pair_values(values: Values, pairs: Sequence[Pair]) -> Values:
    """Append a row for each pair. It is rounded, or float32 would part rows that tie in decimals."""
    extended = np.empty((len(values) + len(pairs), values.shape[1]), dtype=np.float32)
    extended[: len(values)] = values
    with np.errstate(over="ignore", invalid="ignore"):
        for row, (one, other, coefficient, shift) in zip(extended[len(values) :], pairs, strict=True):
            np.multiply(values[other], coefficient, out=row)
            np.subtract(values[one], row, out=row)
            row *= 2.0 ** (shift - _TIED_BITS)
            np.rint(row, out=row)
            row.clip(-(2**21), 2**21, out=row)
            row *= 2.0 ** (_TIED_BITS - shift)
    return extended


def n_categories_of(attributes: tuple[Column, ...]) -> tuple[int, ...]:
    return tuple(
        len(column.categories) if isinstance(column, CategoricalColumn) else 0 for column in attributes
    )


def balanced_weights(totals: NDArray[Any]) -> NDArray[np.float64]:
    weights: NDArray[np.float64] = totals.sum() / np.count_nonzero(totals) / np.where(totals, totals, np.inf)
    return weights


def weights_of_classes(
    class_weight: ClassWeight, schema: Schema, totals: NDArray[Any]
) -> NDArray[np.float64] | None:
    if class_weight is None:
        return None
    if isinstance(class_weight, str):
        return balanced_weights(totals)
    weights = np.ones(len(schema.classes))
    # The command line can only spell a class, so its text names it too.
    positions = {name: index for index, label in enumerate(schema.classes) for name in (str(label), label)}
    for label, weight in class_weight.items():
        if (index := positions.get(label, positions.get(str(label)))) is not None:
            weights[index] = weight
        elif not all(label in class_weight for label in schema.classes):
            raise InputError(
                f"class_weight: there is no class {quoted(label)}. {suggestion(label, schema.classes)}"
            )
    return weights

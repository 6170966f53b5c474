"""USD and the discretizers that it is compared with, as scikit-learn transformers."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from hider_c.errors import InputError
from hider_c.estimators.base import TableEstimator
from hider_c.learn.cuts import midpoints
from hider_c.learn.registry import DISCRETIZERS, load
from hider_c.learn.workers import Workers
from hider_c.table.frames import select_inputs
from hider_c.table.schema import NumericColumn
from hider_c.table.table import Table, Values

_RANGES = {
    "n_bins": (Integral, 2, 65_000),
    "confidence": (Real, 0, 1),
    "max_run": (Integral, 2, 100),
    "min_intervals": (Integral, 1, 10**9),
    "min_rows": (Integral, 1, 10**9),
}


@dataclass(kw_only=True, repr=False, eq=False)
class _Discretizer(OneToOneFeatureMixin, TransformerMixin, TableEstimator):  # type: ignore[misc]
    _method: ClassVar[str]
    _reads_classes: ClassVar[bool] = True

    categorical: Sequence[str | int] | None = None
    n_jobs: int | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self._reads_classes
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        settings = {name: value for name, value in self.get_params().items() if name in _RANGES}
        for name, value in settings.items():
            kind, least, most = _RANGES[name]
            if not (isinstance(value, kind) and least <= float(value) <= most):
                number = "a whole number" if kind is Integral else "a number"
                raise InputError(f"bad option: {name} must be {number} from {least} to {most:,}.")
        if not self._reads_classes:
            y = np.zeros(X.n_rows if isinstance(X, Table) else _n_rows(X), dtype=int)
        table, _ = self._training_table(X, y)
        gaps_of = load(DISCRETIZERS[self._method])
        labels, repeats = table.labels, np.ones(table.n_rows, dtype=np.int32)
        assert labels is not None

        def cuts_of(index: int) -> Values | None:
            if isinstance(table.schema.columns[index], NumericColumn):
                return midpoints(*gaps_of(table.values[index], labels, repeats, **settings))
            return None

        with Workers(self.n_jobs) as workers:
            self.cuts_ = workers.map(
                cuts_of, range(self.n_features_in_), 20 * table.n_rows * self.n_features_in_
            )
        self._schema = table.schema
        return self

    def transform(self, X: Any) -> NDArray[np.float64]:
        X = self._later_data(X, "cuts_")
        columns, n_rows = select_inputs(X, self._schema, self._schema)
        codes = np.empty((n_rows, len(columns)), order="F")

        def encode(index: int) -> None:
            with np.errstate(over="ignore"):
                values, cuts = columns[index].astype(np.float32), self.cuts_[index]
            codes[:, index] = values if cuts is None else np.searchsorted(cuts, values, side="right")
            codes[np.isnan(values), index] = np.nan

        with Workers(self.n_jobs) as workers:
            workers.map(encode, range(len(columns)), 10 * codes.size)
        return codes


def _n_rows(X: Any) -> int:
    shape = X.shape if hasattr(X, "shape") else np.asarray(X, dtype=object).shape
    return int(shape[0]) if shape else 0


class USDDiscretizer(_Discretizer):
    """Replace each number by the index of its USD interval, and each category by its code.

    A value on a cut goes to the upper interval. Missing values and unseen categories become NaN.
    The other discretizers differ only in their cuts.

    Parameters
    ----------
    categorical : list of names or positions, optional
        Columns of numbers that are codes.
    n_jobs : int, optional
        Threads; all cores by default.

    Attributes
    ----------
    cuts_ : list of ndarray or None
        For each column, its inner cuts as float32, or None if it holds categories.
    """

    _method = "usd"


@dataclass(repr=False, eq=False)
class EqualWidthDiscretizer(_Discretizer):
    """Cut each range into ``n_bins`` equal parts. It needs no ``y``."""

    _method, _reads_classes = "equal-width", False

    n_bins: int = 10


@dataclass(repr=False, eq=False)
class EqualFrequencyDiscretizer(_Discretizer):
    """Make ``n_bins`` intervals of about as many rows, without parting equal values. It needs no ``y``."""

    _method, _reads_classes = "equal-frequency", False

    n_bins: int = 10


@dataclass(repr=False, eq=False)
class ChiMergeDiscretizer(_Discretizer):
    """Merge the most alike neighbours until chi-square tells all apart with this ``confidence``."""

    _method = "chimerge"

    confidence: float = 0.95


@dataclass(repr=False, eq=False)
class StatDiscDiscretizer(_Discretizer):
    """Merge runs of up to ``max_run`` neighbours by Phi. ``min_intervals`` stops it at an earlier level."""

    _method = "statdisc"

    confidence: float = 0.95
    max_run: int = 3
    min_intervals: int = 1


class FayyadIraniDiscretizer(_Discretizer):
    """Cut by least class entropy, for as long as a cut pays for its description."""

    _method = "fayyad-irani"


@dataclass(repr=False, eq=False)
class OneRDiscretizer(_Discretizer):
    """Holte's intervals. In all but the last, some class has ``min_rows`` rows."""

    _method = "1r"

    min_rows: int = 6

"""USD as a scikit-learn transformer."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from hider_c.estimators.base import TableEstimator
from hider_c.learn.cuts import midpoints, usd_gaps
from hider_c.learn.workers import Workers
from hider_c.table.frames import select_inputs
from hider_c.table.schema import NumericColumn
from hider_c.table.table import Values


class USDDiscretizer(OneToOneFeatureMixin, TransformerMixin, TableEstimator):  # type: ignore[misc]
    """Replace each number by the index of its USD interval, and each category by its code.

    A value on a cut goes to the upper interval. Missing values and unseen categories become NaN.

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

    def __init__(self, *, categorical: Sequence[str | int] | None = None, n_jobs: int | None = None) -> None:
        self.categorical = categorical
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        table, _ = self._training_table(X, y)
        labels, repeats = table.labels, np.ones(table.n_rows, dtype=np.int32)
        assert labels is not None

        def cuts_of(index: int) -> Values | None:
            if isinstance(table.schema.columns[index], NumericColumn):
                return midpoints(*usd_gaps(table.values[index], labels, repeats))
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

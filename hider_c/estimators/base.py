"""What every estimator does with scikit-learn's ``X``, ``y`` and ``sample_weight``."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from msgspec import structs
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.validation import check_is_fitted

from hider_c.errors import InputError
from hider_c.table.frames import is_frame, table_from
from hider_c.table.table import Table


class TableEstimator(BaseEstimator):  # type: ignore[misc]
    """An estimator that learns from labelled numbers and categories, with missing values."""

    categorical: Sequence[str | int] | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags

    def _training_table(self, X: Any, y: Any, sample_weight: Any = None) -> tuple[Table, NDArray[Any]]:
        """Return the table to learn from and its classes, and record the columns."""
        table = X if isinstance(X, Table) else table_from(_as_data(X), list(_or_empty(self.categorical)))
        if y is None and table.labels is not None:
            classes = np.asarray(pd.Index(table.schema.classes))
        elif y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        else:
            classes, labels = _encoded(y, table.n_rows)
            name = getattr(y, "name", None)
            target = name if isinstance(name, str) and name else "class"
            plain = tuple(
                label.item() if isinstance(label, np.generic) else label for label in classes.tolist()
            )
            table = replace(
                table, labels=labels, schema=structs.replace(table.schema, target=target, classes=plain)
            )
        if sample_weight is not None:
            given = np.asarray(sample_weight)
            if given.shape not in ((), (table.n_rows,)):
                raise InputError(f"sample_weight has shape {given.shape}, but X has {table.n_rows} rows.")
            weights = np.asarray(pd.to_numeric(given.ravel(), errors="coerce"), dtype=np.float64)
            table = replace(table, weights=np.broadcast_to(weights, table.n_rows))
        self.n_features_in_ = len(table.schema.columns)
        if isinstance(X, Table) or (is_frame(X) and all(isinstance(name, str) for name in X.columns)):
            self.feature_names_in_ = np.array(list(table.schema.positions), dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return table, classes

    def _later_data(self, X: Any, learned: str) -> Any:
        """Check data that comes after fitting. Frames are matched by name, so only arrays have a width."""
        if learned not in vars(self):
            check_is_fitted(self, learned)
        if isinstance(X, Table) or is_frame(X):
            return X
        X = _as_data(X)
        if X.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {X.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return X


def _or_empty(columns: Sequence[str | int] | None) -> Sequence[str | int]:
    return () if columns is None else [columns] if isinstance(columns, str | int) else columns


def _as_data(X: Any) -> Any:
    # scikit-learn's check takes longer than a prediction, so a plain array of floats goes round it.
    if is_frame(X) or (isinstance(X, np.ndarray) and X.dtype.kind == "f" and X.ndim == 2 and X.size):
        return X
    if np.ma.isMaskedArray(X) and X.ndim == 2:
        return X
    return check_array(X, dtype=object if isinstance(X, list | tuple) else None, ensure_all_finite=False)


def _encoded(y: Any, n_rows: int) -> tuple[NDArray[Any], NDArray[np.int32]]:
    """Return the sorted classes, and each row's index into them."""
    if isinstance(y, list | tuple):
        # NumPy would turn a NaN among texts into the class "nan".
        y = np.array(y, dtype=object)
    # Hashing finds the few distinct labels many times faster than the sort in numpy.unique.
    codes, distinct = pd.factorize(y if isinstance(y, pd.Series) else column_or_1d(y, warn=True))
    if len(codes) != n_rows:
        raise InputError(f"X has {n_rows} rows but y has {len(codes)}: inconsistent numbers of samples.")
    if codes.min(initial=0) < 0:
        raise InputError(
            f"y contains NaN or None, first in row {codes.argmin()}. Leave out rows with no label."
        )
    classes = np.asarray(distinct)
    if classes.dtype.kind == "O":
        classes = np.asarray(pd.Index(classes.tolist(), tupleize_cols=False))
    is_whole = classes.dtype.kind in "iub" or (
        classes.dtype.kind == "f" and all(map(float.is_integer, classes.tolist()))
    )
    if not is_whole and not all(isinstance(label, str) for label in classes):
        kind = "continuous" if classes.dtype.kind == "f" else "unknown"
        raise InputError(
            f"Unknown label type: {kind}. The target must hold classes: all text, or all whole numbers."
        )
    order = np.argsort(classes)
    return classes[order], np.argsort(order).astype(np.int32)[codes]

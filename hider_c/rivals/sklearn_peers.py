"""Three of scikit-learn's classifiers, as rivals for ``hider compare``.

Each trains on one table and gives a class index for each row of another.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from hider_c.learn.shuffling import shuffle
from hider_c.table.schema import CategoricalColumn
from hider_c.table.table import Indexes, Table

# The time that these take grows with the square of the rows, so they learn from an even sample.
_MOST_ROWS_FOR_NEIGHBOURS, _MOST_ROWS_FOR_SVM = 50_000, 10_000
# Python sees Ctrl-C only between calls.
_ROWS_A_CALL = 2_000


def naive_bayes(training: Table, test: Table, seed: int, n_jobs: int | None) -> Indexes:
    """A normal curve for each number and a frequency table for each category."""
    X, X_test, y = _matrix(training), _matrix(test), training.known_labels()
    numbers, categories = _kinds(training)
    classes, sizes = np.unique(y, return_counts=True)
    scores = np.tile(np.log(sizes), (test.n_rows, 1))
    flat = np.full(len(classes), 1 / len(classes))
    if numbers := [index for index in numbers if len(np.unique(X[~np.isnan(X[:, index]), index])) > 1]:
        model = make_pipeline(_scaler(), GaussianNB(priors=flat)).fit(X[:, numbers], y)
        scores += model.predict_log_proba(X_test[:, numbers])
    if categories:
        codes, test_codes = (np.nan_to_num(matrix[:, categories] + 1) for matrix in (X, X_test))
        n_codes = np.maximum(codes.max(axis=0), test_codes.max(axis=0)).astype(int) + 1
        model = CategoricalNB(class_prior=flat, min_categories=n_codes).fit(codes, y)
        scores += model.predict_log_proba(test_codes)
    guess: Indexes = classes[scores.argmax(axis=1)]
    return guess


def nearest_neighbours(training: Table, test: Table, seed: int, n_jobs: int | None) -> Indexes:
    model = KNeighborsClassifier(min(5, training.n_rows))
    return _by_distance(model, training, test, _MOST_ROWS_FOR_NEIGHBOURS)


def svm(training: Table, test: Table, seed: int, n_jobs: int | None) -> Indexes:
    return _by_distance(SVC(), training, test, _MOST_ROWS_FOR_SVM)


def _by_distance(classifier: Any, training: Table, test: Table, most_rows: int) -> Indexes:
    if training.n_rows > most_rows:
        training = training.take(shuffle(training.n_rows)[:most_rows])
    y = training.known_labels()
    if (y == y[0]).all():
        return np.full(test.n_rows, y[0])
    numbers, categories = _kinds(training)
    one_hot = OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=100, sparse_output=False)
    columns = make_column_transformer((_scaler(), numbers), (one_hot, categories))
    predict: Callable[[Any], Indexes] = make_pipeline(columns, classifier).fit(_matrix(training), y).predict
    X = _matrix(test)
    return np.concatenate([predict(X[row : row + _ROWS_A_CALL]) for row in range(0, len(X), _ROWS_A_CALL)])


def _scaler() -> Any:
    return make_pipeline(SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler())


def _matrix(table: Table) -> NDArray[np.float64]:
    X = np.column_stack(table.values).astype(np.float64)
    X[np.isinf(X)] = np.nan
    return X


def _kinds(table: Table) -> tuple[list[int], list[int]]:
    is_category = np.array([isinstance(column, CategoricalColumn) for column in table.schema.columns])
    return np.flatnonzero(~is_category).tolist(), np.flatnonzero(is_category).tolist()

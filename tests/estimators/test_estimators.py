import pickle
from datetime import date

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from dask.distributed import Client
from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import hider_c
from hider_c import HiderClassifier, InputError, USDDiscretizer

pytestmark = pytest.mark.filterwarnings("ignore:No rule gives")

QUICK = {"population": 30, "generations": 30}


@parametrize_with_checks(
    [
        HiderClassifier(),
        HiderClassifier("paper", **QUICK),
        hider_c.CogitoClassifier(**QUICK),
        hider_c.C45Classifier(),
        hider_c.ID3Classifier(),
        hider_c.C45RulesClassifier(),
        USDDiscretizer(),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def plant():
    random = np.random.default_rng(0)
    columns = {
        "flow": random.integers(0, 100, 1500).tolist(),
        "mode": random.choice(["run", "start", "None"], 1500).tolist(),
        "pump on": (random.random(1500) < 0.7).tolist(),
    }
    states = [
        "low" if flow < 30 and mode == "run" else "ok" if on else "off"
        for flow, mode, on in zip(*columns.values(), strict=True)
    ]
    columns["flow"][0] = columns["mode"][1] = None
    return columns, states


@pytest.mark.parametrize(
    "make",
    [
        lambda columns: pd.DataFrame(columns).astype({"mode": "category"}),
        lambda columns: pd.DataFrame(columns, dtype=object),
        lambda columns: pd.DataFrame(columns).convert_dtypes(),
        lambda columns: pd.DataFrame(columns).convert_dtypes(dtype_backend="pyarrow"),
        pl.DataFrame,
        lambda columns: pl.DataFrame(columns).cast({"mode": pl.Categorical}),
        lambda columns: pl.DataFrame(columns).cast({"mode": pl.Enum(["start", "run", "None", "stop"])}),
    ],
)
def test_every_kind_of_frame_gives_the_same_model(plant, make):
    columns, states = plant
    expected = HiderClassifier().fit(pd.DataFrame(columns), states)
    fitted = pickle.loads(pickle.dumps(HiderClassifier().fit(make(columns), states)))
    assert fitted.rules_ == expected.rules_
    assert fitted.feature_names_in_.tolist() == list(columns)
    assert fitted.predict(make(dict(reversed(columns.items()))))[2:].tolist() == states[2:]


def test_a_list_of_rows_keeps_its_numbers(plant):
    rows = list(map(list, zip(*plant[0].values(), strict=True)))
    assert HiderClassifier().fit(rows, plant[1]).predict(
        [[29.0, "run", True], [30, "run", True]]
    ).tolist() == ["low", "ok"]


def test_status_text_never_turns_numbers_into_categories():
    X = pd.DataFrame({"flow": ["1.5", "2.5", "I/O Timeout", "4"] * 10})
    rules = HiderClassifier().fit(X, [0, 0, 1, 1] * 10).rules_
    assert rules.decide(X[:4]).failed_input.tolist() == [None, None, "flow", None]
    with pytest.raises(InputError, match=r'"flow".*"oops"'):
        HiderClassifier().fit(pd.DataFrame({"flow": [1.5, 2.5, "oops", 4]}), [0, 0, 1, 1])


def test_integer_codes_as_categories():
    X = pd.DataFrame({"step": np.arange(300) % 6})
    rules = HiderClassifier(categorical=["step"]).fit(X, X["step"] == 3).rules_
    assert rules.decide(pd.DataFrame({"step": [3.0, 4, 7]})).label.tolist() == [True, False, None]


@pytest.mark.parametrize("classes", [("b", "a"), (7, -1), (True, False), (2.0, 1.0)])
def test_labels_come_back_as_given(classes):
    X = np.arange(40.0)[:, None]
    y = [classes[index // 20] for index in range(40)]
    fitted = HiderClassifier().fit(X, y)
    for answers in fitted.predict(X), fitted.rules_.predict(X), fitted.rules_.decide(X).label:
        assert list(map(repr, answers.tolist())) == list(map(repr, y))


def test_a_class_with_no_rule_is_reported():
    with pytest.warns(UserWarning, match='No rule gives the class "rare"'):
        HiderClassifier().fit(np.zeros((50, 1)), ["rare"] + ["usual"] * 49)


def unaligned(X):
    records = np.zeros(len(X), dtype=[("pad", "u1"), ("values", "f8", X.shape[1])])
    records["values"] = X
    return records["values"]


def read_only(X):
    return np.frombuffer(X.tobytes()).reshape(X.shape)


@pytest.mark.parametrize(
    "recast",
    [
        *(
            lambda X, kind=kind: X.astype(kind)
            for kind in ("f2", "f4", ">f4", ">f8", "g", "i1", "u8", object)
        ),
        np.asfortranarray,
        lambda X: np.repeat(X[::-1], 2, axis=1).astype("f4")[::-1, ::2],
        lambda X: np.ma.masked_array(X, mask=False),
        unaligned,
        read_only,
    ],
)
def test_any_type_order_and_strides(recast):
    X = np.random.default_rng(0).integers(0, 50, (700, 3)).astype(float)
    y = (X[:, 0] > 20) & (X[:, 2] < 33)
    fitted = HiderClassifier().fit(recast(X), y)
    assert fitted.rules_ == HiderClassifier().fit(X, y).rules_
    assert (fitted.predict(recast(X)) == y).all()
    assert (USDDiscretizer().fit_transform(recast(X), y) == USDDiscretizer().fit_transform(X, y)).all()


@pytest.fixture
def small():
    X = pd.DataFrame({"x0": np.arange(60.0) % 7, "x1": np.arange(60.0), "on": np.arange(60) % 3 > 0})
    return X, (X["x1"] > 20) & X["on"]


def test_names_that_look_like_positions_are_still_names(small):
    X = small[0][["x0", "x1"]]
    fitted = HiderClassifier().fit(X, X["x1"] > 20)
    assert fitted.score(X[["x1"]].assign(other=0), X["x1"] > 20) == 1


def test_booleans_may_come_back_as_numbers(small):
    X, y = small
    assert HiderClassifier().fit(X, y).rules_.decide(X.to_numpy(float)).label.tolist() == y.tolist()


def test_decimals_are_numbers(small):
    X, y = small
    exact = X.astype({"x1": pd.ArrowDtype(pa.decimal128(6, 2))})
    assert HiderClassifier().fit(exact, y).rules_ == HiderClassifier().fit(X, y).rules_


def test_the_scale_of_weights_does_not_change_the_shares(small):
    expected = HiderClassifier().fit(*small).predict_proba(small[0])
    scaled = HiderClassifier(class_weight={False: 0.001, True: 0.001}).fit(*small, sample_weight=1e-5)
    assert scaled.predict_proba(small[0]) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("fit", "message"),
    [
        (lambda X, y: HiderClassifier(categorical=[False, False, True]).fit(X, y), "not a mask"),
        (lambda X, y: HiderClassifier(n_jobs="all").fit(X, y), "n_jobs"),
        (lambda X, y: HiderClassifier(max_conditions=10**30).fit(X, y), "max_conditions"),
        (lambda X, y: HiderClassifier().fit(X, y, sample_weight="a"), "weights"),
        (lambda X, y: HiderClassifier().fit(X, ["a", np.nan] * 30), "row 1"),
        (lambda X, y: HiderClassifier().fit(X, pd.Series(["a", 1] * 30)), "label type"),
        (
            lambda X, y: HiderClassifier().fit(
                X, np.datetime64("2025-01-01") + y.to_numpy(int).astype("m8[D]")
            ),
            "label type",
        ),
        (lambda X, y: HiderClassifier().fit(X.assign(day=date(2025, 1, 1)), y), '"day" holds times'),
        (lambda X, y: HiderClassifier().fit(pl.from_pandas(X).lazy(), y), "Collect"),
    ],
)
@pytest.mark.filterwarnings("ignore:Determining the column names")
def test_odd_input_is_named(small, fit, message):
    with pytest.raises(InputError, match=message):
        fit(*small)


def test_a_masked_value_is_missing():
    X = np.arange(40.0)[:, None]
    rules = HiderClassifier().fit(X, X[:, 0] > 20).rules_
    assert rules.decide(np.ma.masked_greater(X[[0, 30]], 20)).label.tolist() == [False, None]


def test_discretizer():
    X = pd.DataFrame({"x": [1, 2, 3, 4], "colour": ["red", "blue", "red", None]})
    fitted = USDDiscretizer().set_output(transform="pandas").fit(X, list("AABC"))
    assert fitted.cuts_[0].tolist() == [2.5, 3.5]
    later = pd.DataFrame({"colour": ["red", "pink", "blue", "red"], "x": [-9, 2.5, np.nan, 1e300]})
    expected = pd.DataFrame({"x": [0, 1, np.nan, 2], "colour": [1, np.nan, 0, 1]})
    pd.testing.assert_frame_equal(fitted.transform(later), expected)


def search():
    grid = {"hiderclassifier__max_conditions": [1, 6]}
    return GridSearchCV(make_pipeline(USDDiscretizer(), HiderClassifier()), grid, cv=3, n_jobs=-1)


def test_a_search_over_a_pipeline_gives_the_same_on_a_dask_cluster():
    X, y = load_wine(return_X_y=True)
    here = search().set_params(n_jobs=1).fit(X, y)
    assert here.best_params_ == {"hiderclassifier__max_conditions": 6}
    cluster = Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, joblib.parallel_config(backend="dask"):
        there = search().fit(X, y)
        assert sum(cluster.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 0
    assert there.cv_results_["mean_test_score"].tolist() == here.cv_results_["mean_test_score"].tolist()

import multiprocessing
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from indexed import random_examples
from msgspec import structs

from hider_c import InputError
from hider_c.learn import covering, search
from hider_c.learn.index import build_index
from hider_c.learn.options import Options
from hider_c.learn.training import classes_without_rule, train
from hider_c.table.frames import table_from
from hider_c.table.schema import NumericColumn

LEARNERS = {
    "default": Options(),
    "limited": Options(max_conditions=4),
    "paper": Options(preset="paper", generations=15, population=30, fpe=0.3),
    "cogito": Options(learner="cogito", generations=15, population=30, fpe=0.3),
    "c45": Options(learner="c45"),
    "id3": Options(learner="id3"),
    "c45-rules": Options(learner="c45-rules"),
}
each_learner = pytest.mark.parametrize("options", LEARNERS.values(), ids=LEARNERS)


def labelled(X, y, categorical=(), weights=None):
    table = table_from(np.asarray(X), categorical)
    schema = structs.replace(table.schema, classes=tuple(range(max(y) + 1)))
    return replace(table, schema=schema, labels=np.int32(y), weights=weights)


def mixed(n_rows):
    examples, _ = random_examples(0, n_rows)
    return labelled(examples.values[:6].T, examples.labels, categorical=[4, 5])


@each_learner
@pytest.mark.parametrize("n_rows", [300, 5000])
def test_same_bytes_whatever_the_threads_instructions_and_row_order(options, n_rows, monkeypatch):
    table = mixed(n_rows)
    expected = train(table, options, n_jobs=1).to_json()
    for module in covering, search:
        monkeypatch.setattr(module, "build_index", partial(build_index, instructions=0))
    monkeypatch.setattr("hider_c.learn.workers._CELLS_WORTH_A_THREAD", 100)
    shuffled = table.take(np.random.default_rng(0).permutation(n_rows))
    assert train(shuffled, options, n_jobs=2).to_json() == expected


@each_learner
def test_a_whole_weight_is_that_many_rows(options):
    table, repeats = mixed(400), np.random.default_rng(0).integers(0, 4, 400)
    weighted = train(replace(table, weights=repeats.astype(float)), options)
    assert weighted.rules == train(table.take(np.repeat(np.arange(400), repeats)), options).rules


def test_the_scale_of_fractional_weights_does_not_matter():
    table, weights = mixed(2000), np.random.default_rng(0).random(2000)
    small, large = (train(replace(table, weights=weights * scale), Options()) for scale in (2**-20, 2**10))
    assert [rule.conditions for rule in small.rules] == [rule.conditions for rule in large.rules] != [()]


@pytest.mark.parametrize("name", ["default", "paper", "c45"])
@pytest.mark.parametrize("class_weight", ["balanced", {1: 20}, {"1": 20}])
def test_class_weights_win_a_class_its_rule(name, class_weight):
    random = np.random.default_rng(0)
    x = random.integers(0, 10, 3000)
    table = labelled(x[:, None], (x > 7) & (random.random(3000) < 0.3))
    assert classes_without_rule(train(table, LEARNERS[name])) == [1]
    rules = train(table, structs.replace(LEARNERS[name], class_weight=class_weight, fpe=0.05))
    assert (
        rules.predict([[0], [9]]).tolist()
        == rules.predict_proba([[0], [9]]).argmax(axis=1).tolist()
        == [0, 1]
    )


def test_valid_ranges():
    X = np.column_stack([[*range(10, 21), np.inf, np.nan]] * 2)
    X[-1, 1] = -9999
    table = labelled(X, X[:, 0] > 15)
    schema = structs.replace(table.schema, columns=(NumericColumn("x0"), NumericColumn("x1", "", (0, 50))))
    columns = train(replace(table, schema=schema), Options()).schema.columns
    assert [each.valid_range for each in columns] == [None, (0, 50)]
    assert [each.training_range for each in columns] == [(10, 20), (10, 20)]


def test_a_category_outside_the_training_rows_is_unseen():
    codes = np.arange(90) % 3
    table = labelled(codes[:, None], codes == 0, categorical=[0])
    assert train(table.take(np.flatnonzero(codes < 2)), Options()).decide(table).label[:3].tolist() == [
        1,
        0,
        None,
    ]


ODD_COLUMNS = [
    [np.nan] * 4,
    [7] * 4,
    [-3.4e38, 3.4e38, 1e300, -np.inf],
    [0, 1e-45, -1e-45, -0.0],
    [1, np.nextafter(np.float32(1), 2), np.nan, 1],
]


@each_learner
@pytest.mark.parametrize("column", ODD_COLUMNS)
@pytest.mark.parametrize("labels", [[0, 1, 1, 0], [0, 0, 0, 0]])
@pytest.mark.parametrize("n_rows", [1, 200])
def test_odd_columns(options, column, labels, n_rows):
    table = labelled(np.resize(column, (n_rows, 1)), np.resize(labels, n_rows))
    with np.errstate(all="raise"):
        rules = train(table, options)
    assert np.mean(rules.predict(table) == table.labels) >= 0.5


@pytest.mark.parametrize("weights", [[0, 0], [1, -1], [1, np.nan], [1, np.inf]])
def test_bad_weights(weights):
    with pytest.raises(InputError, match="weight"):
        train(labelled([[0], [1]], [0, 1], weights=np.float64(weights)), Options())


@pytest.mark.parametrize(
    "settings",
    [
        {"preset": "best"},
        {"max_rules": 0},
        {"effort": np.nan},
        {"class_weight": {0: -1}},
        {"learner": "c45", "max_rules": 3},
    ],
)
def test_a_bad_option_is_named(settings):
    with pytest.raises(InputError, match=list(settings)[-1]):
        Options.checked(**settings)


@each_learner
def test_an_error_in_the_progress_call_stops_the_fit(options, monkeypatch):
    def interrupt(done):
        assert 0 <= done <= 1
        raise KeyboardInterrupt

    monkeypatch.setattr("hider_c.learn.trees._CELLS_PER_CALL", 100)
    with pytest.raises(KeyboardInterrupt):
        train(mixed(3000), options, progress=interrupt)


def fit_large(_=None):
    return train(mixed(20_000), Options(), n_jobs=2).to_json()


def test_fits_in_several_threads_at_once():
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(fit_large, range(4))) == {fit_large()}


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_fits_after_a_fork():
    expected = fit_large()
    child = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(fit_large() != expected))
    child.start()
    child.join(120)
    child.kill()
    assert child.exitcode == 0

"""What holds for each of the learners that are compared only on request, and for each coding."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import hider_c
from hider_c import HiderClassifier, InputError, cli
from hider_c.assess.compare import USUAL_LEARNERS, guesses
from hider_c.learn.options import Options
from hider_c.learn.registry import LEARNERS, RULE_LEARNERS
from hider_c.learn.training import train
from hider_c.model.rule_list import from_json

LISTS = ["1r", "aq", "cn2", "gabil", "gil", "gassist"]
CODINGS = ["binary", "real", "indexed"]
NAMES = [*LISTS, *CODINGS, "sia", "oc1", "cogito-oblique"]
each_learner = pytest.mark.parametrize("name", NAMES)


def table_of(X, y):
    return HiderClassifier()._training_table(X, y)[0]


def answers(name, training, test, seed=0, n_jobs=1, progress=lambda _: None):
    if name not in (*RULE_LEARNERS, *CODINGS):
        return guesses(name, training, test, seed, n_jobs, progress)[0]
    settings = (
        {"learner": "cogito", "coding": name, "generations": 60} if name in CODINGS else {"learner": name}
    )
    rules = train(training, Options(seed=seed, **settings), n_jobs=n_jobs, progress=progress)
    rules = from_json(rules.to_json())
    return rules.rule_classes[rules.guess_rules(test)]


def plant(seed, n_rows=300):
    """Five classes, which a number and a category settle. A twentieth of each column is missing."""
    random = np.random.default_rng(seed)
    level, mode = random.random(n_rows) * 4, random.choice(["run", "start", "stop"], n_rows)
    y = np.where(mode == "stop", 4, level.astype(int))
    X = pd.DataFrame({"level": level, "mode": mode, "idle": random.random(n_rows)})
    return table_of(X.mask(random.random(X.shape) < 0.05), y)


@each_learner
def test_learns_numbers_categories_and_missing_values(name):
    test = plant(1)
    assert np.mean(answers(name, plant(0, 600), test) == test.labels) > (0.55 if name == "1r" else 0.8)


@each_learner
def test_takes_many_classes_and_categories(name):
    codes = np.arange(1200) % 60
    table = table_of(pd.DataFrame({"tag": [f"t{code}" for code in codes]}), codes % 12)
    assert np.mean(answers(name, table, table) == table.labels) > 4 / 12


@each_learner
def test_a_seed_keeps_its_model_whatever_the_threads_and_row_order(name, monkeypatch):
    X = pd.DataFrame(4 * np.random.default_rng(0).random((1000, 8)))
    categories = X[[0, 1, 2, 3]].astype(int).astype("category").add_prefix("category ")
    test = table_of(X.add_prefix("number ").join(categories), X.sum(axis=1) > 16)
    table = test.take(np.arange(120))
    expected = answers(name, table, test)
    monkeypatch.setattr("hider_c.learn.workers._CELLS_WORTH_A_THREAD", 100)
    assert (answers(name, table.take(np.arange(120)[::-1]), test, n_jobs=2) == expected).all()
    if name not in ("1r", "cn2"):
        assert any((answers(name, table, test, seed) != expected).any() for seed in range(1, 6))


@each_learner
def test_weights_decide_between_rows_that_disagree(name):
    x = np.repeat(np.arange(40), 2)
    table = table_of(x[:, None], np.arange(80) % 2)
    table = replace(table, weights=np.where(table.labels == (x >= 20), 200.0, 1.0))
    assert np.mean(answers(name, table, table) == (x >= 20)) >= 0.9


@each_learner
def test_stops_when_interrupted(name):
    def interrupt(done):
        assert 0 <= done <= 1
        shares.append(done)
        if len(shares) == 3:
            raise KeyboardInterrupt

    shares, table = [], plant(0)
    with pytest.raises(KeyboardInterrupt):
        answers(name, table, table, progress=interrupt)


@each_learner
@pytest.mark.parametrize(
    "column",
    [
        [np.nan] * 4,
        [-3.4e38, 3.4e38, 1e300, -np.inf],
        [0, 1e-45, -1e-45, -0.0],
        [1, np.nextafter(np.float32(1), 2), np.nan, 1],
        [0, 0, 1, 1],
    ],
)
@pytest.mark.parametrize("n_rows", [1, 2, 200])
def test_odd_columns(name, column, n_rows):
    table = table_of(np.resize(column, (n_rows, 1)).astype(float), np.resize([0, 1, 1, 0], n_rows))
    with np.errstate(all="raise"):
        assert np.mean(answers(name, table, table) == table.labels) >= 0.5


@pytest.mark.parametrize(
    "flags", [*(f"--learner {name}" for name in LISTS), "--learner cogito --coding real"]
)
def test_a_list_is_exported_and_reported_like_any_other(flags, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flow = np.arange(100) * 37 % 100
    pd.DataFrame({"flow": flow, "state": np.where(flow < 30, "low", "ok")}).to_csv("log.csv", index=False)
    for command in (
        f"train log.csv --target state --no-validate {flags}",
        "export model.json --to python --name plant -o out",
        "verify model.json out --data log.csv",
        "report model.json log.csv -o sheet.html",
    ):
        assert cli.run(command.split()) == 0
    assert hider_c.load("model.json").predict(pd.DataFrame({"flow": [5, 70]})).tolist() == ["low", "ok"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cuts": "1r"}, "--cuts only has a meaning for --preset paper"),
        ({"preset": "paper", "coding": "real"}, "--coding only has a meaning for --learner cogito"),
        ({"preset": "paper", "cuts": "kmeans"}, "--cuts"),
        ({"learner": "oc1"}, "learner must be one of"),
    ],
)
def test_a_setting_without_effect_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        Options.of_flags(**settings)


def test_all_runs_every_learner():
    comparison = hider_c.compare(plant(0, 80), learners="all", folds=3, sizes=[], time_limit=None)
    sizes = {each.learner: each.n_rules for each in comparison.learners}
    assert list(sizes) == [*LEARNERS, "majority"]
    assert min(sizes[name] for name in ("sia", "oc1", "cogito-oblique")) > 1
    assert not set(NAMES) & set(USUAL_LEARNERS)


def test_the_time_limit_stops_a_learner_within_a_fold(monkeypatch):
    ticks = iter(range(10**6))
    monkeypatch.setattr("time.perf_counter", ticks.__next__)
    assert list(hider_c.compare(plant(0), learners="oc1", time_limit=50).refusals) == ["oc1"]
    assert next(ticks) < 20


def test_hider_imports_no_rival():
    script = """
import sys, hider_c, hider_c.cli.commands.compare
for model in hider_c.HiderClassifier(), hider_c.HiderClassifier("paper"), hider_c.USDDiscretizer():
    model.fit([[0], [1]] * 20, [0, 1] * 20)
sys.exit("hider_c.rivals" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0

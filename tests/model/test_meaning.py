import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from random_models import model_of, probing_rows, random_model

from hider_c import InputError
from hider_c.model.rules import Condition
from hider_c.table.schema import CategoricalColumn, NumericColumn


@pytest.fixture
def plant():
    columns = [
        NumericColumn("bed", "°C", (0, 900)),
        NumericColumn("unused", "", (0, 1)),
        CategoricalColumn("mode", ("run", "start", "stop")),
        NumericColumn("acid", "%", (90, 100)),
    ]
    rules = [
        (
            [Condition("bed", at_least=630.1), Condition("mode", one_of=("run", "start"), or_missing=True)],
            "hot",
        ),
        ([Condition("acid", at_least=93, below=98.2)], "leak"),
        ([], "normal"),
    ]
    return model_of(columns, rules, ("hot", "leak", "normal"))


def walk(rules, row):
    """Answer one row by the manual's words: (rule, failed input, guessed rule)."""

    def has_failed(name):
        column = rules.schema.column(name)
        if isinstance(column, CategoricalColumn):
            return np.isnan(row[name])
        return not np.float32(column.valid_range[0]) <= row[name] <= np.float32(column.valid_range[1])

    def holds(condition):
        value = row[condition.column]
        if np.isnan(value):
            return condition.or_missing
        if condition.one_of is not None:
            return rules.schema.column(condition.column).categories[int(value)] in condition.one_of
        return (condition.at_least is None or value >= np.float32(condition.at_least)) and (
            condition.below is None or value < np.float32(condition.below)
        )

    numbered = list(enumerate((rule.conditions for rule in rules.rules), start=1))
    number, tests = next(
        pair for pair in numbered if all(has_failed(each.column) or holds(each) for each in pair[1])
    )
    failed = next((each.column for each in tests if has_failed(each.column)), None)
    return number, failed, next(number for number, tests in numbered if all(map(holds, tests)))


@pytest.mark.parametrize("seed", range(8))
def test_agrees_with_walking_each_row(seed):
    rules = random_model(seed, n_rules=3 + 9 * seed)
    table = probing_rows(rules, seed, n_rows=700)
    rows = (dict(zip(table.schema.positions, row, strict=True)) for row in zip(*table.values, strict=True))
    numbers, failed, guessed = map(list, zip(*(walk(rules, row) for row in rows), strict=True))
    decided, guesses = rules.decide(table), rules.decide(table, guess=True)
    assert (decided.rule.tolist(), decided.failed_input.tolist()) == (numbers, failed)
    assert (guesses.rule.tolist(), guesses.failed_input.tolist()) == (guessed, failed)
    labels = [rules.rules[number - 1].label for number in guessed]
    assert guesses.label.tolist() == rules.predict(table).tolist() == labels
    assert decided.label.tolist() == [
        None if name else label for name, label in zip(failed, labels, strict=True)
    ]


@pytest.mark.parametrize(
    ("bed", "mode", "acid", "decision", "guess"),
    [
        (700, "run", np.nan, ("hot", 1, None), "hot"),
        (630.1 - 1e-9, "run", 99, ("hot", 1, None), "hot"),
        (630.09, "run", 98.2, ("normal", 3, None), "normal"),
        (np.nan, "stop", 95, ("leak", 2, None), "leak"),
        (np.nan, "run", 99, (None, 1, "bed"), "normal"),
        (1e300, "run", 99, (None, 1, "bed"), "hot"),
        (700, "purge", 99, (None, 1, "mode"), "hot"),
        (700, None, 99, (None, 1, "mode"), "hot"),
        (400, "run", -9999, (None, 2, "acid"), "normal"),
    ],
)
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_dead_sensor_never_reads_as_healthy(plant, frame, bed, mode, acid, decision, guess):
    for rows in frame({"acid": [acid], "note": ["x"], "mode": [mode], "bed": [bed]}), [[bed, 0, mode, acid]]:
        assert tuple(each[0] for each in plant.decide(rows)) == decision
        assert plant.predict(rows)[0] == guess


def test_prints_with_names_units_and_counts(plant):
    target = plant.schema.target
    assert str(plant).splitlines() == [
        "1. if bed >= 630.1 °C and (mode != stop or missing)",
        f"     then {target} = hot  [right on 9 of 11]",
        "2. else if 93 % <= acid < 98.2 %",
        f"     then {target} = leak  [right on 9 of 11]",
        f"3. else {target} = normal  [right on 9 of 11]",
    ]
    assert (plant.n_rules, plant.n_conditions) == (3, 5)
    assert plant.to_frame().loc[2].tolist() == ["93 % <= acid < 98.2 %", "leak", 11, 9]


def test_names_stay_text():
    name = "<b>\x1b[31m"
    rules = model_of(
        [NumericColumn(name, "", (0, 9))], [([Condition(name, 1)], "a\n"), ([], "b")], ("a\n", "b")
    )
    assert "\x1b" not in str(rules)
    assert len(str(rules).splitlines()) == 3
    assert "&lt;b&gt;" in rules._repr_html_()


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (pd.DataFrame({"Bed": [1], "mode": ["run"], "acid": [1]}), 'Did you mean "Bed"'),
        (pd.DataFrame([[1, 2]], columns=["bed", "bed"]), "two columns"),
        (np.zeros((2, 3)), "3 features"),
        (np.zeros(4), "2 dimensions"),
    ],
)
def test_rows_that_do_not_fit(plant, rows, message):
    with pytest.raises(InputError, match=message):
        plant.decide(rows)


def test_no_rows(plant):
    assert plant.decide(np.empty((0, 4))).label.shape == plant.predict(np.empty((0, 4))).shape == (0,)


def test_pickles_after_use(plant):
    plant.predict([[1, 1, "run", 1]])
    assert pickle.loads(pickle.dumps(plant)) == plant

import numpy as np
from plant_logs import log_of
from random_models import model_of, random_model

from hider_c.assess.diff import Transition, row_changes, rule_changes, schema_changes
from hider_c.model.rules import Condition
from hider_c.table.schema import CategoricalColumn, NumericColumn

COLUMNS = [NumericColumn(f"x{index}", "", (0, 9)) for index in range(4)]
A, B, C, D = (([Condition(f"x{index}", at_least=5)], "abcd"[index]) for index in range(4))


def listed(*rules, default="n", columns=COLUMNS):
    return model_of(columns, [*rules, ([], default)], "abcdn")


def summary(old, new):
    return [(each.kind, each.old, each.new, *each.details) for each in rule_changes(old, new)]


def test_a_model_equals_itself():
    for seed in range(10):
        assert not rule_changes(random_model(seed), random_model(seed))
        assert not schema_changes(random_model(seed), random_model(seed))


def test_a_threshold_a_condition_and_the_default():
    edited = [Condition("x1", at_least=5.5), Condition("x3", below=2)], "b"
    assert summary(listed(A, B), listed(A, edited, default="d")) == [
        ("changed", 2, 2, "x1 >= 5  ->  x1 >= 5.5", "added: x3 < 2"),
        ("changed", 3, 3, "class: n -> d"),
    ]


def test_a_new_rule_does_not_make_the_later_ones_move():
    assert summary(listed(A, B, C), listed(D, A, C)) == [("added", None, 1), ("removed", 2, None)]


def test_only_the_rule_that_moved_is_named():
    assert summary(listed(A, B, C, D), listed(D, A, B, C)) == [
        ("moved", 4, 1, "its place in the order changed")
    ]


def test_the_side_for_missing_values_is_a_change():
    edited = [Condition("x0", at_least=5, or_missing=True)], "a"
    assert summary(listed(A), listed(edited)) == [("changed", 1, 1, "x0 >= 5  ->  (x0 >= 5 or missing)")]


def test_changes_outside_the_rules():
    def model(high, *modes):
        columns = [NumericColumn("x0", "", (0, high)), CategoricalColumn("mode", modes), COLUMNS[1]]
        return listed(A, ([Condition("mode", one_of=("run",))], "c"), *[B] * (high > 9), columns=columns)

    assert schema_changes(model(9, "run", "stop"), model(12, "stop", "run", "idle")) == [
        "input added: x1",
        "x0: valid range 0 to 9 -> 0 to 12",
        "mode: category added: idle",
        "mode: category order changed",
    ]


def test_rows_that_change_class():
    table = log_of([[6, 0, 0, 0, 0], [6, 6, 7, np.nan, 0]], list("nnnnn"))
    changes = row_changes(listed(A), table, listed(A, B), table)
    assert changes.rows.tolist() == [1, 2, 3]
    assert changes.transitions() == [Transition("n", "b", 2), Transition("n", None, 1)]

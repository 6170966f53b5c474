"""Seeded random rule lists, and rows that probe them."""

import numpy as np

from hider_c.model.rule_list import RuleList
from hider_c.model.rules import Condition, Rule, Training
from hider_c.table.schema import FLOAT32_MAX, CategoricalColumn, NumericColumn, Schema, as_float32
from hider_c.table.table import Table

LABEL_SETS = [
    ("normal", "hot bed", "weak acid"),
    ("<=50K", ">50K"),
    (False, True),
    (-1, 1, 7, 300),
    (0.5, 2.0, 1e30),
]
# Zero, denormals and the ends of float32, and a decimal that a double rounds to the wrong float32.
AWKWARD_NUMBERS = [0.0, 1e-45, -1e-45, 1e-40, -1.1754944e-38, 7.038531e-26, 16777216.0, 3e38, -3e38]


def model_of(columns, rules, classes):
    """Build a model from (conditions, label) pairs, with made-up counts."""
    counted = [
        Rule(tuple(conditions), label, tuple(9 if each == label else 1 for each in classes))
        for conditions, label in rules
    ]
    schema = Schema(tuple(columns), "state", tuple(classes))
    return RuleList(schema, tuple(counted), Training("0.1.0", 100, "0" * 64, {}))


def random_model(seed, *, n_numbers=5, n_categoricals=3, n_rules=10, max_tests=4, classes=None):
    """Draw a list of ``n_rules`` rules and a default. Rules overlap, and some may hide others."""
    rng = np.random.default_rng(seed)
    classes = classes or LABEL_SETS[seed % len(LABEL_SETS)]
    drawn = [_number(rng, f"T-{index}.PV") for index in range(n_numbers)]
    drawn += [(_categorical(rng, f"mode {index}"), None) for index in range(n_categoricals)]
    drawn = [drawn[index] for index in rng.permutation(len(drawn))]
    rules = []
    for _ in range(n_rules):
        n_tests = min(rng.integers(min(2, max_tests), max_tests + 1), len(drawn))
        conditions = [_condition(rng, *drawn[at]) for at in rng.choice(len(drawn), n_tests, replace=False)]
        rules.append((conditions, classes[rng.integers(len(classes))]))
    return model_of([column for column, _ in drawn], [*rules, ([], classes[0])], classes)


def random_tree(seed, n_leaves, n_numbers=20):
    """Draw the leaves of a decision tree as a list: many long rules that share their thresholds."""
    rng = np.random.default_rng(seed)
    columns = [NumericColumn(f"x{index}", "", (-1.0, 2.0)) for index in range(n_numbers)]
    leaves = [{}]
    while len(leaves) < n_leaves:
        leaf, name = leaves.pop(0), columns[rng.integers(n_numbers)].name
        low, high = leaf.get(name, (None, None))
        start, end = low or 0.0, high or 1.0
        cut = round(start + (end - start) * rng.uniform(0.3, 0.7), 6)
        leaves += [leaf | {name: (low, cut)}, leaf | {name: (cut, high)}]
    rules = [
        ([Condition(name, *bounds) for name, bounds in leaf.items()], "abc"[rng.integers(3)])
        for leaf in leaves[:-1]
    ]
    return model_of(columns, [*rules, ([], "a")], "abc")


def probing_rows(rules, seed, n_rows=2000):
    """Draw rows from each threshold and range end, one float32 step either side, and failed readings."""
    rng = np.random.default_rng(seed)
    values = []
    for column in rules.inputs.columns:
        if isinstance(column, CategoricalColumn):
            good, failed = np.arange(len(column.categories)), [np.nan]
        else:
            tests = [each for rule in rules.rules for each in rule.conditions if each.column == column.name]
            bounds = [bound for each in tests for bound in (each.at_least, each.below) if bound is not None]
            marks = np.array([*bounds, *column.valid_range, 0.0, -0.0], dtype=np.float32)
            with np.errstate(over="ignore", under="ignore"):
                near = np.concatenate([np.nextafter(marks, -np.inf), marks, np.nextafter(marks, np.inf)])
            low, high = np.float32(column.valid_range)
            valid = (near >= low) & (near <= high)
            good, failed = near[valid], [np.nan, -np.nan, np.inf, -np.inf, *near[~valid]]
        fails = rng.random(n_rows) < 0.5 / len(rules.inputs.columns)
        values.append(
            np.where(fails, rng.choice(failed, n_rows), rng.choice(good, n_rows)).astype(np.float32)
        )
    return Table(rules.inputs, tuple(values), n_rows)


def _number(rng, name):
    """Return a column, and the thresholds that its conditions choose from."""
    if rng.random() < 0.25:
        return NumericColumn(name, "", (-FLOAT32_MAX, FLOAT32_MAX)), np.array(AWKWARD_NUMBERS)
    scale = 10.0 ** rng.integers(-6, 9)
    marks = np.unique([as_float32(round(each, 2) * scale) for each in rng.normal(rng.normal(0, 5), 5, 12)])
    # The range may be narrower than the thresholds, as a user's own range can be.
    inset = rng.integers(2)
    return NumericColumn(name, "°C", (float(marks[inset]), float(marks[-1 - inset]))), marks


def _categorical(rng, name):
    size = rng.choice([2, 3, 5, 14])
    if rng.random() < 0.4:
        return CategoricalColumn(name, tuple(map(str, rng.choice(20, size, replace=False) - 3)))
    return CategoricalColumn(name, tuple(f"step {index}" for index in range(size)))


def _condition(rng, column, marks):
    or_missing = bool(rng.integers(2))
    if marks is None:
        members = rng.choice(column.categories, rng.integers(1, len(column.categories)), replace=False)
        return Condition(column.name, one_of=tuple(members.tolist()), or_missing=or_missing)
    low, high = sorted(rng.choice(marks, 2, replace=False).tolist())
    bounds = [(low, high), (high, None), (None, low)][rng.integers(3)]
    return Condition(column.name, *bounds, or_missing=or_missing)

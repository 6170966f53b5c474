"""The review sheet: one HTML page, with no script and nothing to fetch."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hider_c import __version__
from hider_c.assess import text
from hider_c.assess.answers import Answers, answer, cross_count, is_training_data
from hider_c.assess.figures import evaluate, normal_of, share
from hider_c.assess.sensors import dead_sensors
from hider_c.errors import counted, printable
from hider_c.learn.options import Options
from hider_c.model.rule_list import RuleList
from hider_c.model.rules import AlarmFilter
from hider_c.model.text import condition_text, counts_text
from hider_c.rendering import render
from hider_c.report import charts
from hider_c.table.frames import select_inputs
from hider_c.table.schema import CategoricalColumn, Column, NumericColumn
from hider_c.table.table import Table, Values

_MOST_CHARTED_CLASSES = text.MOST_CLASSES_IN_A_MATRIX
_MOST_CHARTED_CATEGORIES = 8
# Okabe and Ito's colours, which colour-blind readers can tell apart, and then four more.
_COLOURS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#7b52ab",
    "#8c6d31",
    "#a3a500",
    "#a01a4f",
    "#1d3557",
)
_NORMAL_COLOUR = "#8a94a0"


@dataclass(frozen=True)
class _RuleLine:
    """``n_answered`` and ``n_right`` leave out the rows that stopped at this rule undecided."""

    conditions: list[str]
    class_index: int
    n_answered: int
    n_right: int
    n_undecided: int
    in_training: str


@dataclass(frozen=True)
class _Input:
    """A number has a ``distribution``, and a category the ``shares`` of each class's rows."""

    name: str
    unit: str
    valid: str
    rule_numbers: list[int]
    failed: float
    distribution: charts.Distribution | None
    shares: dict[str, list[float | None]]


def report_html(
    rules: RuleList,
    table: Table,
    *,
    model_name: str = "model",
    data_name: str = "data",
    delays: AlarmFilter | None = None,
) -> str:
    """Review a model on a labelled table that was read with ``schema=rules.inputs``."""
    answers, figures = answer(rules, table), evaluate(rules, table, delays)
    normal = normal_of(answers, table, rules)
    counts = np.array([each.n_rows for each in figures.classes])
    counts[rules.rule_classes] += 1
    by_size = [
        normal,
        *(int(each) for each in np.argsort(-counts, kind="stable") if each != normal and counts[each]),
    ]
    charted = sorted(by_size[:_MOST_CHARTED_CLASSES], key=lambda each: (each != normal, each))
    colours = [_COLOURS[(each - (each > normal)) % len(_COLOURS)] for each in range(len(counts))]
    colours[normal] = _NORMAL_COLOUR
    values, _ = select_inputs(table, rules.schema, rules.inputs)
    return render(
        "report/page.html.jinja",
        text=text,
        counted=counted,
        version=__version__,
        rules=rules,
        table=table,
        figures=figures,
        target=printable(rules.schema.target),
        model_name=printable(model_name),
        data_name=printable(data_name),
        model_sha256=rules.sha256,
        data_sha256=printable(rules.training.data_sha256),
        baseline=printable(figures.baseline.label),
        origin=_origin(rules),
        is_training_data=is_training_data(rules, table),
        classes=[printable(each) for each in answers.classes],
        colours=colours,
        normal=normal,
        charted=charted,
        n_uncharted=len(by_size) - len(charted),
        rule_lines=_rule_lines(rules, table, answers),
        timeline=charts.timeline(answers, table.times, charted),
        inputs=[
            _input(rules, column, each, answers, charted)
            for column, each in zip(rules.inputs.columns, values, strict=True)
        ],
        dead_sensors=dead_sensors(rules, table, normal),
    )


def _rule_lines(rules: RuleList, table: Table, answers: Answers) -> list[_RuleLine]:
    outcomes = np.where(answers.decided, answers.guess == answers.truth, 2)
    counts = cross_count(rules.match(table).rule, rules.n_rules, outcomes, 3).tolist()
    return [
        _RuleLine(
            [condition_text(each, rules.schema) for each in rule.conditions],
            int(class_index),
            n_wrong + n_right,
            n_right,
            n_undecided,
            counts_text(rule, rules.schema),
        )
        for rule, class_index, (n_wrong, n_right, n_undecided) in zip(
            rules.rules, rules.rule_classes, counts, strict=True
        )
    ]


def _input(
    rules: RuleList, column: Column, values: Values, answers: Answers, classes: Sequence[int]
) -> _Input:
    tests = {
        number: condition
        for number, rule in enumerate(rules.rules, start=1)
        for condition in rule.conditions
        if condition.column == column.name
    }
    distribution, shares, unit = None, {}, ""
    if isinstance(column, NumericColumn):
        good, unit = column.is_good(values), printable(column.unit)
        bounds = {
            bound for each in tests.values() for bound in (each.at_least, each.below) if bound is not None
        }
        distribution = charts.distribution(values[good], answers.truth[good], classes, list(bounds))
    else:
        good = ~np.isnan(values)
        named = {name for each in tests.values() for name in each.shorter_side(rules.schema)[1]}
        shares = _category_shares(column, values[good], answers.take(np.flatnonzero(good)), classes, named)
    name, failed = printable(column.name), float(1 - good.mean())
    return _Input(name, unit, text.valid_text(column), list(tests), failed, distribution, shares)


def _category_shares(
    column: CategoricalColumn, codes: Values, answers: Answers, classes: Sequence[int], named: set[str]
) -> dict[str, list[float | None]]:
    """Show the categories that rules name, and then the commonest."""
    counts = np.array(
        [
            np.bincount(codes[answers.truth == each].astype(np.intp), minlength=len(column.categories))
            for each in classes
        ]
    )
    totals, sizes = counts.sum(axis=0), counts.sum(axis=1)
    order = sorted(range(len(totals)), key=lambda code: (column.categories[code] not in named, -totals[code]))
    shown = {printable(column.categories[code]): counts[:, code] for code in order[:_MOST_CHARTED_CATEGORIES]}
    if rest := order[_MOST_CHARTED_CATEGORIES:]:
        shown[f"({len(rest):,} others)"] = counts[:, rest].sum(axis=1)
    return {name: list(map(share, each, sizes)) for name, each in shown.items()}


def _origin(rules: RuleList) -> dict[str, str]:
    training, defaults = rules.training, Options()
    settings = [
        f"{name} = {value}"
        for name, value in training.options.items()
        if name in ("learner", "preset", "seed") or value != getattr(defaults, name, None)
    ]
    weights = zip(rules.schema.classes, training.class_weights or (), strict=False)
    origin = {
        "Trained by": f"hider-c {training.hider_version}",
        "Settings": ", ".join(settings) + "; the others at their defaults",
        "Class weights": ", ".join(f"{label} = {weight:.3g}" for label, weight in weights) or "equal",
        "Training data": f"{counted(training.n_rows, 'row')}, "
        f"{counted(len(rules.schema.columns), 'input')}, "
        f"of which the rules read {len(rules.inputs.columns)}",
    }
    return {name: printable(value) for name, value in origin.items()}

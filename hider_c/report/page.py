"""The review sheet: one HTML page, with no script and nothing to fetch."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import astuple
from numpy.typing import NDArray

from hider_c import __version__
from hider_c.assess import text
from hider_c.assess.alarms import Watch
from hider_c.assess.answers import Answers, answer, cross_count
from hider_c.assess.drift import drift_of
from hider_c.assess.figures import USUAL_FILTER, evaluate, normal_of
from hider_c.assess.sensors import dead_sensors
from hider_c.errors import counted, listed, printable
from hider_c.learn.options import Options
from hider_c.model.monitor import Monitor
from hider_c.model.rule_list import RuleList
from hider_c.model.rules import AlarmFilter
from hider_c.model.text import condition_text, counts_text
from hider_c.rendering import render
from hider_c.report.close_ups import close_ups
from hider_c.report.readings import fading_text, readings_of
from hider_c.report.timeline import Axis
from hider_c.table.table import Table

_MOST_CHARTED_CLASSES = text.MOST_CLASSES_IN_A_MATRIX
_MOST_TRACED_INPUTS = 12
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
    is_pinned: bool
    remarks: list[str]


def report_html(
    rules: RuleList,
    table: Table,
    *,
    model_name: str = "model",
    data_name: str = "data",
    delays: AlarmFilter | None = None,
) -> str:
    """Review a model on a table that was read with ``schema=rules.inputs``. It may have no labels."""
    delays = delays or rules.alarm_filter or USUAL_FILTER
    figures = None if table.labels is None else evaluate(rules, table, delays)
    answers, watch = answer(rules, table), Watch.of(table, rules.schema.clock)
    normal, readings, axis = normal_of(answers, table, rules), readings_of(rules, table), Axis(table, watch)
    counts = np.bincount(answers.truth, minlength=len(answers.classes))
    counts[rules.rule_classes] += 1
    by_size = [
        normal,
        *(int(each) for each in np.argsort(-counts, kind="stable") if each != normal and counts[each]),
    ]
    charted = sorted(by_size[:_MOST_CHARTED_CLASSES], key=lambda each: (each != normal, each))
    colours = [_COLOURS[(each - (each > normal)) % len(_COLOURS)] for each in range(len(counts))]
    colours[normal] = _NORMAL_COLOUR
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
        baseline=figures and printable(figures.baseline.label),
        origin=_origin(rules),
        is_training_data=figures and figures.is_training_data,
        classes=[printable(each) for each in answers.classes],
        colours=colours,
        normal=normal,
        charted=charted,
        n_uncharted=len(by_size) - len(charted),
        rule_lines=_rule_lines(rules, table, answers),
        answers=answers,
        readings=readings,
        axis=axis,
        lanes=axis.lanes(answers, charted),
        traces=[
            reading.trace(axis)
            for index, reading in enumerate(readings)
            if watch and (reading.is_signal or index < _MOST_TRACED_INPUTS)
        ],
        drift=figures.drift if figures else drift_of(rules, table),
        close_ups=figures
        and watch
        and close_ups(rules, table, watch, answers, readings, normal=normal, delays=delays),
        dead_sensors=dead_sensors(rules, table, normal),
    )


def _rule_lines(rules: RuleList, table: Table, answers: Answers) -> list[_RuleLine]:
    outcomes = np.where(answers.decided, answers.guess == answers.truth, 2)
    rule_of = Monitor(rules, None, guess=False).match(table).rule
    counts = cross_count(rule_of, rules.n_rules, outcomes, 3).tolist()
    disagreements = text.disagreements(rules)
    return [
        _RuleLine(
            [condition_text(each, rules.schema) for each in rule.conditions],
            int(rules.rule_classes[index]),
            n_wrong + n_right,
            n_right,
            n_undecided,
            "-" if rules.is_edited else counts_text(rule, rules.schema),
            rule.is_pinned,
            [
                *([f"In training, {disagreements[index + 1]}"] if index + 1 in disagreements else []),
                *([_disagreement(answers, rule_of == index, table)] if rule.is_pinned and n_wrong else []),
                *filter(None, (fading_text(each, rules.schema) for each in rule.conditions)),
            ],
        )
        for index, (rule, (n_wrong, n_right, n_undecided)) in enumerate(zip(rules.rules, counts, strict=True))
    ]


def _disagreement(answers: Answers, is_own: NDArray[np.bool_], table: Table) -> str:
    rows = np.flatnonzero(is_own & answers.decided & (answers.guess != answers.truth))
    counts = np.bincount(answers.truth[rows])
    labels = [f"{counts[each]:,} {answers.classes[each]}" for each in np.argsort(-counts) if counts[each]]
    starts = rows[np.diff(rows, prepend=-2) > 1]
    places = [text.place(table, row) for row in starts[:4]]
    return (
        f"These data disagree on {counted(len(rows), 'row')} ({listed(labels, 3)}), "
        f"from {', '.join(places)}{f' and {len(starts) - 4:,} more places' * (len(starts) > 4)}."
    )


def _origin(rules: RuleList) -> dict[str, str]:
    training, defaults = rules.training, Options()
    settings = [
        f"{name} = {value}"
        for name, value in training.options.items()
        if name in ("learner", "preset", "seed") or value != getattr(defaults, name, None)
    ]
    weights = zip(rules.schema.classes, training.class_weights or (), strict=False)
    origin = {
        "Trained by": f"hider-c {training.hider_version}" + ", and then edited by hand" * rules.is_edited,
        "Settings": ", ".join(settings) + "; the others at their defaults",
        "Class weights": ", ".join(f"{label} = {weight:.3g}" for label, weight in weights) or "equal",
        "Alarm filter": text.filter_text(*astuple(rules.alarm_filter))
        if rules.alarm_filter
        else "set at export",
        "Training data": f"{counted(training.n_rows, 'row')}, "
        f"{counted(len(rules.schema.columns), 'input')}, "
        f"of which the rules read {len(rules.inputs.columns)}",
    }
    return {name: printable(value) for name, value in origin.items()}

"""The review sheet: one HTML page, with no script and nothing to fetch."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import astuple

from hider_c import __version__
from hider_c.assess import text
from hider_c.assess.answers import UNDECIDED, Answers, answer, cross_count, matches
from hider_c.assess.drift import drift_of
from hider_c.assess.figures import evaluate, judged_filter, normal_of
from hider_c.assess.sensors import dead_sensors
from hider_c.assess.watch import Watch
from hider_c.errors import counted, listed, printable
from hider_c.learn.options import Options
from hider_c.learn.sampling import evenly_in_time
from hider_c.model.rule_list import RuleList
from hider_c.model.rules import AlarmFilter
from hider_c.model.text import condition_text, counts_text
from hider_c.rendering import render
from hider_c.report.close_ups import close_ups
from hider_c.report.readings import fading_text, readings_of
from hider_c.report.timeline import Axis
from hider_c.table.dataset import Dataset
from hider_c.table.series import Series, changes, joined, rows_where

_MOST_CHARTED_CLASSES = text.MOST_CLASSES_IN_A_MATRIX
_MOST_TRACED_INPUTS = 12
_ROWS_FOR_AN_AXIS = 200_000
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
    data: Dataset,
    *,
    model_name: str = "model",
    data_name: str = "data",
    delays: AlarmFilter | None = None,
) -> str:
    """Review a model on rows that were read with ``schema=rules.inputs``. They may have no labels."""
    delays = delays or judged_filter(None, None, rules)
    answers, watch = answer(rules, data), Watch.of(data, rules.schema.clock)
    figures = None if data.labels is None else evaluate(rules, data, answers, watch, delays)
    normal, readings, axis = normal_of(answers, data, rules), readings_of(rules, data), Axis(data, watch)
    counts = answers.confusion.sum(axis=1)
    counts[rules.rule_classes] += 1
    by_size = [
        normal,
        *(int(index) for index in np.argsort(-counts, kind="stable") if index != normal and counts[index]),
    ]
    charted = sorted(by_size[:_MOST_CHARTED_CLASSES], key=lambda index: (index != normal, index))
    colours = [_COLOURS[(index - (index > normal)) % len(_COLOURS)] for index in range(len(counts))]
    colours[normal] = _NORMAL_COLOUR
    return render(
        "report/page.html.jinja",
        text=text,
        counted=counted,
        version=__version__,
        rules=rules,
        data=data,
        figures=figures,
        target=printable(rules.schema.target),
        model_name=printable(model_name),
        data_name=printable(data_name),
        model_sha256=rules.sha256,
        data_sha256=printable(rules.training.data_sha256),
        baseline=figures and printable(figures.baseline.label),
        origin=_origin(rules),
        is_training_data=figures and figures.is_training_data,
        classes=[printable(label) for label in answers.classes],
        colours=colours,
        normal=normal,
        charted=charted,
        n_uncharted=len(by_size) - len(charted),
        rule_lines=_rule_lines(rules, data, answers),
        answers=answers,
        readings=readings,
        sample=evenly_in_time(answers.truth, len(answers.classes), _ROWS_FOR_AN_AXIS)[0],
        axis=axis,
        lanes=axis.lanes(answers, charted),
        traces=[
            reading.trace(axis)
            for index, reading in enumerate(readings)
            if watch and (reading.is_signal or index < _MOST_TRACED_INPUTS)
        ],
        drift=figures.drift if figures else drift_of(rules, data, answers),
        close_ups=figures
        and watch
        and close_ups(rules, data, watch, answers, readings, normal=normal, delays=delays),
        dead_sensors=dead_sensors(rules, data, answers, normal),
    )


def _rule_lines(rules: RuleList, data: Dataset, answers: Answers) -> list[_RuleLine]:
    # An undecided row counts for the rule at which it stopped, which may not be that of its guess.
    rule_of = joined(found.rule for _, found in matches(rules, data, None, guess=False))
    outcomes = joined(
        np.where(answers.decision[part] == UNDECIDED, 2, ~answers.is_wrong(part)) for part in answers.parts
    )
    counts = cross_count(rule_of, rules.n_rules, outcomes, 3).tolist()
    disagreements = text.disagreements(rules)
    return [
        _RuleLine(
            [condition_text(test, rules.schema) for test in rule.conditions],
            int(rules.rule_classes[index]),
            n_wrong + n_right,
            n_right,
            n_undecided,
            "-" if rules.is_edited else counts_text(rule, rules.schema),
            rule.is_pinned,
            [
                *([f"In training, {disagreements[index + 1]}"] if index + 1 in disagreements else []),
                *([_disagreement(answers, rule_of, index, data)] if rule.is_pinned and n_wrong else []),
                *filter(None, (fading_text(test, rules.schema) for test in rule.conditions)),
            ],
        )
        for index, (rule, (n_wrong, n_right, n_undecided)) in enumerate(zip(rules.rules, counts, strict=True))
    ]


def _disagreement(answers: Answers, rule_of: Series, rule: int, data: Dataset) -> str:
    disagrees = joined((rule_of[part] == rule) & answers.is_wrong(part) for part in answers.parts)
    counts = cross_count(disagrees, 2, answers.truth, len(answers.classes))[1]
    labels = [f"{counts[index]:,} {answers.classes[index]}" for index in np.argsort(-counts) if counts[index]]
    starts = rows_where(lambda part: disagrees[part] & changes(disagrees, part), answers.parts)
    places = [text.place(data, row) for row in starts[:4]]
    return (
        f"These data disagree on {counted(counts.sum(), 'row')} ({listed(labels, 3)}), "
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

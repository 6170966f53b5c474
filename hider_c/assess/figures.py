"""The figures that say how good a set of answers is."""

from dataclasses import dataclass

import numpy as np

from hider_c.assess import text
from hider_c.assess.alarms import Alarms, Watch
from hider_c.assess.answers import (
    Answers,
    answer,
    balanced_error,
    class_indexes,
    class_names,
    cross_count,
    decide,
    is_training_data,
)
from hider_c.assess.drift import Drift, Unlabelled, drift_of
from hider_c.learn.memory import Floats
from hider_c.learn.ordering import RowOrder, row_order
from hider_c.learn.skill import has_skill
from hider_c.model.rule_list import RuleList
from hider_c.model.rules import AlarmFilter
from hider_c.table.schema import category_text
from hider_c.table.table import Table

USUAL_FILTER = AlarmFilter(3, 3)


@dataclass(frozen=True)
class ClassFigures:
    """An undecided row counts against recall. A share is None where there is nothing to divide by."""

    label: str
    n_rows: int
    recall: float | None
    precision: float | None
    undecided: float | None


@dataclass(frozen=True)
class Baseline:
    """What always answering the commonest class scores."""

    label: str
    error: float
    balanced_error: float


@dataclass(frozen=True)
class Figures:
    """Every share is from 0 to 1.

    Attributes
    ----------
    error, error_with_guesses
        The share of decided rows that are wrong, and of all rows when undecided ones are guessed.
    balanced_error
        One less the mean recall of the classes that occur.
    confusion
        A row for each true class, a column for each answer, and a last column for undecided.
    alarms
        Without the alarm filter and then with it. Empty if the rows have no times.
    """

    n_rows: int
    error: float | None
    error_with_guesses: float
    balanced_error: float
    undecided: float
    baseline: Baseline
    has_skill: bool
    classes: tuple[ClassFigures, ...]
    confusion: list[list[int]]
    alarms: tuple[Alarms, ...]

    def __str__(self) -> str:
        return text.figures_text(self)


@dataclass(frozen=True)
class Evaluation(Figures):
    """Figures on some data, and whether the model was trained on it."""

    is_training_data: bool
    drift: Drift
    description: str
    notices: tuple[str, ...]

    def __str__(self) -> str:
        warning = [text.TRAINING_DATA_WARNING] * self.is_training_data
        tables = text.figures_text(self), text.aligned(text.confusion_rows(self))
        return "\n\n".join([self.description, *warning, *tables, *[str(self.drift)] * bool(self.drift)])


def evaluate(rules: RuleList, table: Table, delays: AlarmFilter | None = None) -> Evaluation:
    """Score a model on a labelled table."""
    answers = answer(rules, table)
    class_weights = np.ones(len(answers.classes))
    class_weights[class_indexes(rules.schema.classes, answers.classes)] = rules.training.class_weights or 1
    figures = summarise(
        answers, table, row_order(table), rules, class_weights, delays or rules.alarm_filter or USUAL_FILTER
    )
    return Evaluation(
        **vars(figures),
        is_training_data=is_training_data(rules, table),
        drift=drift_of(rules, table),
        description=text.description(table),
        notices=table.notices,
    )


def evaluate_unlabelled(rules: RuleList, table: Table, delays: AlarmFilter | None) -> Unlabelled:
    classes = class_names(rules.schema.classes)
    shares = np.bincount(decide(rules, table, classes, delays) + 1, minlength=len(classes) + 1) / table.n_rows
    answers = dict(zip(classes, shares[1:].tolist(), strict=True))
    return Unlabelled(
        table.n_rows,
        answers,
        float(shares[0]),
        drift_of(rules, table),
        text.description(table),
        table.notices,
    )


def normal_of(answers: Answers, table: Table, rules: RuleList) -> int:
    """Give the index of the normal class: the one that the table was read with, or else the model's."""
    for label in (table.schema.normal, rules.schema.normal):
        if label is not None and category_text(label) in answers.classes:
            return answers.classes.index(category_text(label))
    return int(np.bincount(answers.truth).argmax())


def summarise(
    answers: Answers,
    table: Table,
    rows: RowOrder,
    rules: RuleList,
    class_weights: Floats,
    delays: AlarmFilter,
) -> Figures:
    """Score the answers for the rows of ``table``. Class weights count only in the test of skill."""
    n_classes = len(answers.classes)
    confusion = cross_count(answers.truth, n_classes, answers.decision, n_classes + 1)
    sizes, answered, right = confusion.sum(axis=1), confusion.sum(axis=0), confusion.diagonal()
    classes = tuple(
        ClassFigures(
            label,
            int(sizes[index]),
            share(right[index], sizes[index]),
            share(right[index], answered[index]),
            share(confusion[index, -1], sizes[index]),
        )
        for index, label in enumerate(answers.classes)
    )
    majority, n_decided = int(sizes.argmax()), answered[:-1].sum()
    watch, normal = Watch.of(table, rules.schema.clock), normal_of(answers, table, rules)
    alarms = (
        [watch.count(answers, normal, own) for own in dict.fromkeys([AlarmFilter(1, 1), delays])]
        if watch
        else []
    )
    ordered = answers.take(rows.order)
    return Figures(
        n_rows=table.n_rows,
        error=share(n_decided - right.sum(), n_decided),
        error_with_guesses=float(np.mean(answers.guess != answers.truth)),
        balanced_error=balanced_error(answers.truth, answers.decision),
        undecided=float(answered[-1] / table.n_rows),
        baseline=Baseline(
            answers.classes[majority],
            float((table.n_rows - sizes[majority]) / table.n_rows),
            float(1 - 1 / np.count_nonzero(sizes)),
        ),
        has_skill=has_skill(ordered.truth, ordered.guess, class_weights, rows.runs),
        classes=classes,
        confusion=confusion.tolist(),
        alarms=tuple(alarms),
    )


def share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None

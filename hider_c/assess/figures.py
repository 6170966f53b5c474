"""The figures that say how good a set of answers is."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hider_c.assess.alarms import Alarms, count_alarms
from hider_c.assess.answers import Answers, answer, balanced_error, class_indexes, cross_count
from hider_c.assess.folds import row_order
from hider_c.assess.skill import Floats, has_skill
from hider_c.data.table import Table
from hider_c.errors import InputError, quoted, suggestion
from hider_c.model.rule_list import RuleList

DEBOUNCE = 3


@dataclass(frozen=True)
class AlarmOptions:
    normal: str | None = None
    """The class that raises no alarm. The default is the commonest one."""
    debounce: int = DEBOUNCE
    """How many samples in a row must agree, for the alarm figures with debounce."""

    def check(self, classes: Sequence[str]) -> None:
        if self.normal is not None and self.normal not in classes:
            raise InputError(
                f"--normal: there is no class {quoted(self.normal)}. {suggestion(self.normal, classes)}"
            )
        if not 1 <= self.debounce <= 1_000_000:
            raise InputError(f"--debounce: give 1 to 1,000,000 samples, not {self.debounce}.")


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
        Without debounce and then with it. Empty if the rows have no times.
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


def evaluate(rules: RuleList, table: Table, alarm_options: AlarmOptions | None = None) -> Figures:
    """Score a model on a labelled table."""
    answers = answer(rules, table)
    class_weights = np.ones(len(answers.classes))
    class_weights[class_indexes(rules.schema.classes, answers.classes)] = rules.training.class_weights or 1
    return summarise(answers, table, class_weights, alarm_options or AlarmOptions())


def summarise(answers: Answers, table: Table, class_weights: Floats, alarm_options: AlarmOptions) -> Figures:
    """Score the answers for the rows of ``table``. Class weights count only in the test of skill."""
    alarm_options.check(answers.classes)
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
    alarms = []
    if table.times is not None:
        normal = majority if alarm_options.normal is None else answers.classes.index(alarm_options.normal)
        for debounce in sorted({1, alarm_options.debounce}):
            alarms.append(count_alarms(answers, table.times, normal, debounce))
    ordered = answers.take(row_order(table)[1])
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
        has_skill=has_skill(ordered.truth, ordered.guess, class_weights),
        classes=classes,
        confusion=confusion.tolist(),
        alarms=tuple(each for each in alarms if each),
    )


def share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None

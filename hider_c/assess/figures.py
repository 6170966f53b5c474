"""The figures that say how good a set of answers is."""

from dataclasses import dataclass

import numpy as np

from hider_c.assess import text
from hider_c.assess.alarms import Alarms, count_alarms
from hider_c.assess.answers import (
    Answers,
    answer,
    balanced_error,
    class_indexes,
    class_names,
    decisions,
    is_training_data,
    matches,
)
from hider_c.assess.drift import Drift, Unlabelled, drift_of
from hider_c.assess.watch import NO_FILTER, Watch
from hider_c.learn.autocorrelation import Floats
from hider_c.learn.ordering import RowOrder, row_order
from hider_c.learn.skill import has_skill
from hider_c.model.rule_list import RuleList
from hider_c.model.rules import AlarmFilter, chosen_filter
from hider_c.table.dataset import Dataset, class_sizes
from hider_c.table.schema import category_text
from hider_c.table.series import joined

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


def judged_filter(debounce: int | None, off_delay: int | None, rules: RuleList | None) -> AlarmFilter:
    """Give the alarm filter that the figures are for: the user's, or else the model's, or else the usual."""
    usual = (rules and rules.alarm_filter) or USUAL_FILTER
    return chosen_filter(debounce, off_delay, usual) or usual


def evaluate(
    rules: RuleList, data: Dataset, answers: Answers, watch: Watch | None, delays: AlarmFilter
) -> Evaluation:
    """Score a model's answers for labelled rows."""
    class_weights = np.ones(len(answers.classes))
    class_weights[class_indexes(rules.schema.classes, answers.classes)] = rules.training.class_weights or 1
    normal = normal_of(answers, data, rules)
    return Evaluation(
        **vars(summarise(answers, row_order(data), class_weights, watch, normal, delays)),
        is_training_data=is_training_data(rules, answers),
        drift=drift_of(rules, data, answers),
        description=text.description(data, "the model's"),
        notices=data.notices,
    )


def evaluate_unlabelled(rules: RuleList, data: Dataset, delays: AlarmFilter | None) -> Unlabelled:
    answers = answer(rules, data, classes := class_names(rules.schema.classes))
    shown = answers.decision
    if delays is not None:
        shown = joined(
            decisions(rules, found, classes) for _, found in matches(rules, data, delays, guess=False)
        )
    sizes = class_sizes(shown, len(classes))
    return Unlabelled(
        data.n_rows,
        dict(zip(classes, (sizes / data.n_rows).tolist(), strict=True)),
        float((data.n_rows - sizes.sum()) / data.n_rows),
        drift_of(rules, data, answers),
        text.description(data, "the model's"),
        data.notices,
    )


def normal_of(answers: Answers, data: Dataset, rules: RuleList) -> int:
    """Give the index of the normal class: the one that the rows were read with, or else the model's."""
    for label in (data.schema.normal, rules.schema.normal):
        if label is not None and category_text(label) in answers.classes:
            return answers.classes.index(category_text(label))
    return int(answers.confusion.sum(axis=1).argmax())


def summarise(
    answers: Answers,
    rows: RowOrder,
    class_weights: Floats,
    watch: Watch | None,
    normal: int,
    delays: AlarmFilter,
) -> Figures:
    """Score the answers. Class weights count only in the test of skill."""
    confusion, n_rows = answers.confusion, len(answers.truth)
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
    alarms = (
        [count_alarms(watch, answers, normal, own) for own in dict.fromkeys([NO_FILTER, delays])]
        if watch
        else []
    )
    design_effect = rows.design_effect(answers.truth, answers.guess, rows.run_starts)
    return Figures(
        n_rows=n_rows,
        error=share(n_decided - right.sum(), n_decided),
        error_with_guesses=float((n_rows - answers.guess_confusion.trace()) / n_rows),
        balanced_error=balanced_error(confusion),
        undecided=float(answered[-1] / n_rows),
        baseline=Baseline(
            answers.classes[majority],
            float((n_rows - sizes[majority]) / n_rows),
            float(1 - 1 / np.count_nonzero(sizes)),
        ),
        has_skill=has_skill(answers.guess_confusion, class_weights, design_effect),
        classes=classes,
        confusion=confusion.tolist(),
        alarms=tuple(alarms),
    )


def share(part: float | np.integer, whole: float | np.integer) -> float | None:
    return float(part / whole) if whole else None

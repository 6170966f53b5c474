"""What a model answered for labelled rows, beside the truth."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hider_c.model.monitor import Monitor
from hider_c.model.rule_list import RuleList
from hider_c.model.rules import AlarmFilter
from hider_c.table.schema import Label, category_text
from hider_c.table.table import Indexes, Table

UNDECIDED = -1


@dataclass(frozen=True, eq=False)
class Answers:
    """One entry a row. ``truth`` and ``guess`` are indexes into ``classes``."""

    classes: tuple[str, ...]
    truth: Indexes
    guess: Indexes
    decided: NDArray[np.bool_]

    @property
    def decision(self) -> Indexes:
        """The class that an export gives, or ``UNDECIDED``."""
        return np.where(self.decided, self.guess, UNDECIDED)

    def take(self, rows: Indexes) -> "Answers":
        return Answers(self.classes, self.truth[rows], self.guess[rows], self.decided[rows])


def answer(rules: RuleList, table: Table, classes: tuple[str, ...] | None = None) -> Answers:
    """Run a model without its alarm filter. Classes that it lacks come after its own.

    Where the table has no labels, the guesses stand in for them.
    """
    classes = classes or class_names(rules.schema.classes, table.schema.classes)
    rule, failed_input = Monitor(rules, None, guess=True).match(table)
    guess = _rule_classes(rules, classes)[rule]
    truth = guess if table.labels is None else class_indexes(table.schema.classes, classes)[table.labels]
    return Answers(classes, truth, guess, failed_input < 0)


def decide(
    rules: RuleList, table: Table, classes: Sequence[str], delays: AlarmFilter | None = None
) -> Indexes:
    """Give each row's index into ``classes``, or ``UNDECIDED``."""
    rule, failed_input = Monitor(rules, None if table.times is None else delays, guess=False).match(table)
    return np.where((failed_input < 0) & (rule >= 0), _rule_classes(rules, classes)[rule], UNDECIDED)


def is_training_data(rules: RuleList, table: Table) -> bool:
    """Tell whether each rule answers the same rows of each class as it did in training."""
    if table.n_rows != rules.training.n_rows or table.labels is None:
        return False
    answers = answer(rules, table)
    counts = cross_count(rules.guess_rules(table), rules.n_rules, answers.truth, len(answers.classes))
    return np.array_equal(counts, [rule.counts for rule in rules.rules])


def balanced_error(truth: Indexes, given: Indexes) -> float:
    """Give one less the mean recall of the classes that occur."""
    sizes = np.bincount(truth)
    return float(np.mean(np.bincount(truth, truth != given)[sizes > 0] / sizes[sizes > 0]))


def class_names(*groups: Sequence[Label]) -> tuple[str, ...]:
    """Name classes as a data file does, where the label 1 and the label "1" are the same."""
    return tuple(dict.fromkeys(category_text(label) for group in groups for label in group))


def class_indexes(labels: Sequence[Label], classes: Sequence[str]) -> Indexes:
    positions = {name: index for index, name in enumerate(classes)}
    return np.array([positions[category_text(label)] for label in labels], dtype=np.intp)


def cross_count(
    first: NDArray[np.integer], n_first: int, second: NDArray[np.integer], n_second: int
) -> NDArray[np.intp]:
    """Count the rows with each pair of values. An index of -1 is counted in the last place."""
    pairs = first.astype(np.intp) % n_first * n_second + second % n_second
    return np.bincount(pairs, minlength=n_first * n_second).reshape(n_first, n_second)


def _rule_classes(rules: RuleList, classes: Sequence[str]) -> Indexes:
    return class_indexes([rule.label for rule in rules.rules], classes)

"""What a model answered for labelled rows, beside the truth."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hider_c.model.matching import Matches
from hider_c.model.monitor import Monitor, along
from hider_c.model.rule_list import RuleList
from hider_c.model.rules import AlarmFilter
from hider_c.table.dataset import Dataset
from hider_c.table.schema import Label, category_text
from hider_c.table.series import Series, Writer, mapped, parts
from hider_c.table.table import Indexes

UNDECIDED = -1


@dataclass(frozen=True, eq=False)
class Answers:
    """One entry a row, each an index into ``classes``. A ``decision`` may be ``UNDECIDED``.

    Where one model gave them all, ``rule`` is the index of the rule behind each guess.
    """

    classes: tuple[str, ...]
    truth: Series
    guess: Series
    decision: Series
    rule: Series | None = None

    @property
    def parts(self) -> list[slice]:
        return parts(self.truth, self.guess, self.decision)

    def is_wrong(self, part: slice) -> NDArray[np.bool_]:
        decision = self.decision[part]
        wrong: NDArray[np.bool_] = (decision != UNDECIDED) & (decision != self.truth[part])
        return wrong

    @cached_property
    def confusion(self) -> Indexes:
        """A row for each true class, a column for each decision, and a last column for undecided."""
        return cross_count(self.truth, len(self.classes), self.decision, len(self.classes) + 1)

    @cached_property
    def guess_confusion(self) -> Indexes:
        return cross_count(self.truth, len(self.classes), self.guess, len(self.classes))


def answer(rules: RuleList, data: Dataset, classes: tuple[str, ...] | None = None) -> Answers:
    """Run a model without its alarm filter. Classes that it lacks come after its own.

    Where the rows have no labels, the guesses stand in for them.
    """
    classes = classes or class_names(rules.schema.classes, data.schema.classes)
    rule, decision = Writer(), Writer()
    for _, found in matches(rules, data, None, guess=True):
        rule.add(found.rule.astype(np.min_scalar_type(-1 - rules.n_rules)))
        decision.add(decisions(rules, found, classes).astype(np.min_scalar_type(-1 - len(classes))))
    guess = mapped(_rule_classes(rules, classes).take, rule.series)
    truth = (
        guess
        if data.labels is None
        else mapped(class_indexes(data.schema.classes, classes).take, data.labels)
    )
    return Answers(classes, truth, guess, decision.series, rule.series)


def matches(
    rules: RuleList, data: Dataset, delays: AlarmFilter | None, *, guess: bool
) -> Iterator[tuple[slice, Matches]]:
    """Give each part with what the step function makes of it. Only rows with times are filtered."""
    monitor = Monitor(rules, None if data.times is None else delays, guess=guess)
    return ((part, Matches(*found)) for part, found in along(rules, data, monitor.step))


def decisions(rules: RuleList, found: Matches, classes: Sequence[str]) -> NDArray[np.int32]:
    """Give each row's index into ``classes``, or ``UNDECIDED``."""
    decided = np.append(_rule_classes(rules, classes), np.int32(UNDECIDED)).take(found.rule)
    decided[found.failed_input >= 0] = UNDECIDED
    return decided


def is_training_data(rules: RuleList, answers: Answers) -> bool:
    """Tell whether each rule answers the same rows of each class as it did in training."""
    if len(answers.truth) != rules.training.n_rows or answers.rule is None:
        return False
    counts = cross_count(answers.rule, rules.n_rules, answers.truth, len(answers.classes))
    return np.array_equal(counts, [rule.counts for rule in rules.rules])


def balanced_error(confusion: Indexes) -> float:
    """Give one less the mean recall of the classes that occur."""
    sizes = confusion.sum(axis=1)
    missed, occurs = sizes - confusion.diagonal(), sizes > 0
    shares = missed[occurs] / sizes[occurs]
    return float(shares.mean())


def class_names(*groups: Sequence[Label]) -> tuple[str, ...]:
    """Name classes as a data file does, where the label 1 and the label "1" are the same."""
    return tuple(dict.fromkeys(category_text(label) for group in groups for label in group))


def class_indexes(labels: Sequence[Label], classes: Sequence[str]) -> NDArray[np.int32]:
    positions = {name: index for index, name in enumerate(classes)}
    return np.array([positions[category_text(label)] for label in labels], dtype=np.int32)


def cross_count(first: Series, n_first: int, second: Series, n_second: int) -> Indexes:
    """Count the rows with each pair of values. An index of -1 is counted in the last place."""
    counts = np.zeros((n_first + 1) * (n_second + 1), dtype=np.intp)
    for part in parts(first, second):
        pairs = np.multiply(first[part], n_second + 1, dtype=np.intp)
        pairs += second[part]
        counts += np.bincount(pairs + (n_second + 2), minlength=len(counts))
    table = counts.reshape(n_first + 1, -1)
    table[-1] += table[0]
    table[:, -1] += table[:, 0]
    return table[1:, 1:]


def _rule_classes(rules: RuleList, classes: Sequence[str]) -> NDArray[np.int32]:
    return class_indexes([rule.label for rule in rules.rules], classes)

"""Count the rows that each rule answers, and drop the rules that no engineer would sign."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from hider_c.learn.options import Options
from hider_c.learn.workers import Workers
from hider_c.model.matching import Arrays
from hider_c.model.monitor import Monitor, along
from hider_c.model.rule_list import RuleList
from hider_c.model.rules import Condition, inputs_of
from hider_c.table.dataset import Dataset, class_sizes
from hider_c.table.schema import NumericColumn, Schema
from hider_c.table.stretches import Stretches, stretches
from hider_c.table.table import Indexes

# An interval is a sliver if it spans less than this share of its input, unless this many rows bear it out.
# For a rare class, half of its rows will do, down to the fewest.
_SLIVER_SHARE, _ROWS_FOR_A_SLIVER, _FEWEST_ROWS = 0.02, 30, 8
_MANY_EPISODES = 4


class _Answered(NamedTuple):
    """For each rule: its rows by class, and the number, the first and the last of its right ones."""

    counts: NDArray[Any]
    n_right: Indexes
    first_right: Indexes
    last_right: Indexes


def counted(rules: RuleList, data: Dataset, workers: Workers) -> RuleList:
    """Count the rows, all of them, by the rule that answers each and its class."""
    return rules.with_counts(_listed(_answered(rules, data, workers, finds_right=False).counts))


def guesses(rules: RuleList, data: Dataset, workers: Workers) -> Iterator[tuple[slice, NDArray[np.int32]]]:
    """Give each part of the rows with the rule that ``predict`` uses for each."""
    monitor = Monitor(rules, None, guess=True)

    def guess(arrays: Arrays, n_rows: int, elapsed_ms: NDArray[np.uint32] | None) -> list[NDArray[np.int32]]:
        arrays, answers = (
            [*arrays, *monitor.signals(arrays, monitor.ticks(elapsed_ms), in_time=True)],
            np.empty(n_rows, np.int32),
        )

        def match(part: slice) -> None:
            answers[part] = rules.matching.guess([array[part] for array in arrays], part.stop - part.start)

        workers.split(match, n_rows, n_rows * rules.n_rules)
        return [answers]

    return ((part, rule) for part, (rule,) in along(rules, data, guess, in_time=rules.inputs.needs_times))


def pruned(rules: RuleList, data: Dataset, options: Options, workers: Workers) -> RuleList:
    """Return the list with its counts. Thin rules go one at a time, as their rows go on to later ones."""
    breaks = (
        data.breaks(data.schema.clock) if data.schema.clock is not None and data.times is not None else None
    )
    while True:
        answered = _answered(rules, data, workers, finds_right=breaks is not None)
        counts = answered.counts
        is_weak = np.zeros(rules.n_rules, dtype=bool)
        n_right = counts[np.arange(rules.n_rules), rules.rule_classes]
        class_sizes = counts.sum(axis=0)[rules.rule_classes]
        for index in np.flatnonzero(n_right < np.clip(class_sizes / 2, _FEWEST_ROWS, _ROWS_FOR_A_SLIVER)):
            is_weak[index] = any(_is_sliver(test, rules.schema) for test in rules.rules[index].conditions)
        if breaks is not None:
            is_weak |= _rests_on_one_episode(rules, answered, stretches(data.known_labels(), breaks))
        is_thin = counts.sum(axis=1) < (options.min_rows or 0)
        # The default rule cannot go, so the rule before it gives up its rows.
        is_thin[-2:-1] |= is_thin[-1]
        dropped = [
            index for index in np.flatnonzero((is_weak | is_thin)[:-1]) if not rules.rules[index].is_pinned
        ]
        if not dropped:
            return rules.with_counts(_listed(counts))
        kept = list(rules.rules)
        gone = kept.pop(dropped[0])
        for index in reversed([index for index in dropped[1:] if is_weak[index]]):
            del kept[index - 1]
        if dropped[0] == len(kept) - 1 and is_thin[-1] and counts[-2].sum() >= counts[-1].sum():
            kept[-1] = structs.replace(kept[-1], label=gone.label)
        schema = structs.replace(rules.schema, signals=inputs_of(tuple(kept), rules.schema).signals)
        rules = replace(rules, schema=schema, rules=tuple(kept))


def _answered(rules: RuleList, data: Dataset, workers: Workers, *, finds_right: bool) -> _Answered:
    n_classes = len(rules.schema.classes)
    counts: NDArray[Any] = np.zeros(
        rules.n_rules * n_classes, dtype=np.intp if data.weights is None else np.float64
    )
    n_right, first, last = np.zeros((3, rules.n_rules), dtype=np.intp) + np.array([[0], [data.n_rows], [-1]])
    for part, answers in guesses(rules, data, workers):
        labels, cells = data.known_labels()[part], np.multiply(answers, n_classes, dtype=np.intp)
        cells += labels
        counts += np.bincount(cells, None if data.weights is None else data.weights[part], len(counts))
        if finds_right:
            right = np.flatnonzero(rules.rule_classes[answers] == labels)
            n_right += np.bincount(own := answers[right], minlength=rules.n_rules)
            np.minimum.at(first, own, part.start + right)
            np.maximum.at(last, own, part.start + right)
    return _Answered(counts.reshape(-1, n_classes), n_right, first, last)


def _listed(counts: NDArray[Any]) -> list[list[Any]]:
    rows: list[list[Any]] = counts.tolist()
    if counts.dtype.kind == "f":
        # Twelve digits, as the last few of a float sum depend on the order of the rows.
        rows = [[float(f"{count:.12g}") for count in row] for row in rows]
        rows = [[count if count % 1 else int(count) for count in row] for row in rows]
    return rows


def _is_sliver(test: Condition, schema: Schema) -> bool:
    if test.at_least is None or test.below is None:
        return False
    column = schema.column(test.column)
    assert isinstance(column, NumericColumn)
    # A signal has no range of its own, but it is measured from 0.
    low, high = column.training_range or (0, abs(test.below))
    return test.below - test.at_least < _SLIVER_SHARE * (high - low)


def _rests_on_one_episode(
    rules: RuleList, answered: _Answered, episodes: Iterable[Stretches]
) -> NDArray[np.bool_]:
    """Find the rules that are right in under half of one episode alone, when their class has many."""
    rests, n_episodes = answered.n_right == 0, np.zeros(len(rules.schema.classes), dtype=np.intp)
    for found in (found for found in episodes if len(found.firsts)):
        n_episodes += class_sizes(found.values, len(n_episodes))
        own = np.maximum(found.firsts.searchsorted(answered.first_right, "right") - 1, 0)
        is_within = (found.firsts[own] <= answered.first_right) & (answered.last_right < found.ends[own])
        rests |= is_within & (2 * answered.n_right < found.lengths[own])
    return np.where(n_episodes[rules.rule_classes] >= _MANY_EPISODES, rests, False)

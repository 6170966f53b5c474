"""Count the rows that each rule answers, and drop the rules that no engineer would sign."""

from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from hider_c.learn.memory import run_starts
from hider_c.learn.options import Options
from hider_c.learn.workers import Workers
from hider_c.model.rule_list import RuleList
from hider_c.model.rules import Condition, inputs_of
from hider_c.table.schema import NumericColumn, Schema
from hider_c.table.table import Indexes, Table
from hider_c.table.timeline import timeline_of

# An interval is a sliver if it spans less than this share of its input, unless this many rows bear it out.
# For a rare class, half of its rows will do, down to the fewest.
_SLIVER_SHARE, _ROWS_FOR_A_SLIVER, _FEWEST_ROWS = 0.02, 30, 8
_MANY_EPISODES = 4


def counted(rules: RuleList, table: Table, workers: Workers) -> RuleList:
    """Count the table's own rows, all of them, by the rule that answers each and its class."""
    return rules.with_counts(_listed(_counts(rules, _answers(rules, table, workers), table)))


def pruned(rules: RuleList, table: Table, options: Options, workers: Workers) -> RuleList:
    """Return the list with its counts. Thin rules go one at a time, as their rows go on to later ones."""
    episodes = _episodes(table) if table.schema.clock is not None and table.times is not None else None
    while True:
        answers = _answers(rules, table, workers)
        counts = _counts(rules, answers, table)
        is_weak = np.zeros(rules.n_rules, dtype=bool)
        n_right = counts[np.arange(rules.n_rules), rules.rule_classes]
        class_sizes = counts.sum(axis=0)[rules.rule_classes]
        for index in np.flatnonzero(n_right < np.clip(class_sizes / 2, _FEWEST_ROWS, _ROWS_FOR_A_SLIVER)):
            is_weak[index] = any(_is_sliver(test, rules.schema) for test in rules.rules[index].conditions)
        if episodes is not None:
            is_weak |= _rests_on_one_episode(rules, answers, table.known_labels(), episodes)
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


def _answers(rules: RuleList, table: Table, workers: Workers) -> NDArray[np.int32]:
    if rules.inputs.needs_times:
        return rules.guess_rules(table)
    arrays, answers = [table[name] for name in rules.inputs.positions], np.empty(table.n_rows, dtype=np.int32)

    def match(part: slice) -> None:
        answers[part] = rules.matching.guess([array[part] for array in arrays], part.stop - part.start)

    workers.split(match, table.n_rows, table.n_rows * rules.n_rules)
    return answers


def _counts(rules: RuleList, answers: NDArray[np.int32], table: Table) -> NDArray[Any]:
    n_classes = len(rules.schema.classes)
    cells = np.multiply(answers, n_classes, dtype=np.intp)
    cells += table.labels
    return np.bincount(cells, table.weights, rules.n_rules * n_classes).reshape(-1, n_classes)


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


def _episodes(table: Table) -> Indexes:
    timeline = timeline_of(table, table.schema.clock)
    starts = run_starts(table.known_labels()[timeline.order], timeline.starts)
    return timeline.restored(np.repeat(np.arange(len(starts)), np.diff(starts, append=table.n_rows)))


def _rests_on_one_episode(
    rules: RuleList, answers: NDArray[np.int32], labels: Indexes, episodes: Indexes
) -> NDArray[np.bool_]:
    """Find the rules that are right in under half of one episode alone, when their class has many."""
    is_right = rules.rule_classes[answers] == labels
    lengths = np.bincount(episodes)
    pairs, n_rows = np.unique(
        answers[is_right] * np.int64(len(lengths)) + episodes[is_right], return_counts=True
    )
    rule, episode = np.divmod(pairs, len(lengths))
    class_of = np.empty(len(lengths), dtype=np.intp)
    class_of[episodes] = labels
    has_many = (
        np.bincount(class_of, minlength=len(rules.schema.classes))[rules.rule_classes] >= _MANY_EPISODES
    )
    # An episode that it gets for the most part counts twice.
    support = np.bincount(rule, 1 + (2 * n_rows >= lengths[episode]), rules.n_rules)
    rests: NDArray[np.bool_] = has_many & (support < 2)
    return rests

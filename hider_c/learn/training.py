"""From a table to a rule list, whichever learner is asked for."""

from typing import Any

import numpy as np
from msgspec import structs

from hider_c import __version__
from hider_c.learn.draft import Draft, DraftRule, Progress, Test
from hider_c.learn.examples import Prepared, prepare, weighted_rows
from hider_c.learn.inputs import survey
from hider_c.learn.logs import prepare_log
from hider_c.learn.options import Options
from hider_c.learn.workers import Workers
from hider_c.model.rule_list import RuleList
from hider_c.model.rules import Condition, Rule, Training, inputs_of
from hider_c.table.schema import CategoricalColumn, Label
from hider_c.table.table import Table


def train(
    table: Table, options: Options, *, n_jobs: int | None = None, progress: Progress | None = None
) -> RuleList:
    """Learn a rule list. ``progress`` is called now and then with the share that is done."""
    table = weighted_rows(table)
    # The caller may have told NumPy to raise on a harmless underflow.
    with Workers(n_jobs) as workers, np.errstate(under="ignore"):
        found = survey(table, workers)
        is_log = table.schema.clock is not None and table.times is not None
        prepared = (prepare_log if is_log or options.derive else prepare)(found, options, workers)
        rules = _named(_learn(prepared, options, workers, progress or (lambda _: None)), prepared)
        schema = structs.replace(prepared.schema, signals=inputs_of(rules, prepared.schema).signals)
        training = Training(
            __version__, table.n_rows, found.fingerprint, options.recorded(), prepared.class_weights
        )
        return counted(RuleList(schema, rules, training), found.table, workers)


def counted(rules: RuleList, table: Table, workers: Workers) -> RuleList:
    """Count the table's own rows, all of them, by the rule that answers each and its class."""
    labels, n_classes = table.labels, len(rules.schema.classes)
    assert labels is not None
    if rules.inputs.signals:
        cells = rules.guess_rules(table).astype(np.intp) * n_classes + labels
    else:
        arrays, cells = (
            [table[name] for name in rules.inputs.positions],
            np.empty(table.n_rows, dtype=np.intp),
        )

        def match(part: slice) -> None:
            cells[part] = rules.matching.guess([array[part] for array in arrays], part.stop - part.start)
            cells[part] *= n_classes
            cells[part] += labels[part]

        workers.split(match, table.n_rows, table.n_rows * rules.n_rules)
    counts: list[list[Any]] = (
        np.bincount(cells, table.weights, rules.n_rules * n_classes).reshape(-1, n_classes).tolist()
    )
    if table.weights is not None:
        # Twelve digits, as the last few of a float sum depend on the order of the rows.
        counts = [[float(f"{count:.12g}") for count in row] for row in counts]
        counts = [[count if count % 1 else int(count) for count in row] for row in counts]
    return rules.with_counts(counts)


def classes_without_rule(rules: RuleList) -> list[Label]:
    """Return the classes that had training rows, but that the list never answers."""
    totals = np.sum([rule.counts for rule in rules.rules], axis=0)
    totals[rules.rule_classes] = 0
    return [rules.schema.classes[index] for index in np.flatnonzero(totals)]


def _learn(prepared: Prepared, options: Options, workers: Workers, progress: Progress) -> Draft:
    examples = prepared.examples
    totals = examples.class_totals()
    has_no_room = options.max_rules == 1 or options.max_conditions == 0
    if has_no_room or not examples.n_categories or np.count_nonzero(totals) == 1:
        return [DraftRule(int(totals.argmax()), [])]
    draft: Draft = options.registered.load()(examples, options, workers, progress)
    return draft


def _named(draft: Draft, prepared: Prepared) -> tuple[Rule, ...]:
    def condition(test: Test) -> Condition:
        index, at_least, below, codes, or_missing = test
        column = prepared.attributes[index]
        if isinstance(column, CategoricalColumn):
            return Condition(
                column.name, None, None, tuple(column.categories[code] for code in codes or ()), or_missing
            )
        return Condition(column.name, at_least, below, None, or_missing)

    return tuple(Rule(tuple(map(condition, tests)), prepared.schema.classes[label]) for label, tests in draft)

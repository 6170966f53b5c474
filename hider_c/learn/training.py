"""From a table to a rule list, whichever learner is asked for."""

from typing import Any

import numpy as np
from msgspec import structs

from hider_c import __version__
from hider_c.data.frames import select_inputs
from hider_c.data.schema import CategoricalColumn, Label
from hider_c.data.table import Table
from hider_c.learn.c45 import learn_c45, learn_id3
from hider_c.learn.c45_rules import learn_c45_rules
from hider_c.learn.covering import learn_by_covering
from hider_c.learn.draft import Draft, DraftRule, Progress, Test
from hider_c.learn.examples import Examples, Prepared, prepare, weighted_rows
from hider_c.learn.hider import learn_hider
from hider_c.learn.options import Options
from hider_c.learn.workers import Workers
from hider_c.model.rule_list import RuleList, build_matcher
from hider_c.model.rules import Condition, Rule, Training, inputs_of


def train(
    table: Table, options: Options, *, n_jobs: int | None = None, progress: Progress | None = None
) -> RuleList:
    """Learn a rule list. ``progress`` is called now and then with the share that is done."""
    table = weighted_rows(table)
    # The caller may have told NumPy to raise on a harmless underflow.
    with Workers(n_jobs) as workers, np.errstate(under="ignore"):
        prepared = prepare(table, options.class_weight, workers)
        draft = _learn(prepared.examples, options, workers, progress or (lambda _: None))
        rules = _counted(_named(draft, prepared), table, prepared, workers)
    settings = {name: value for name, value in structs.asdict(options).items() if name != "class_weight"}
    training = Training(__version__, table.n_rows, prepared.fingerprint, settings, prepared.class_weights)
    return RuleList(prepared.schema, rules, training)


def classes_without_rule(rules: RuleList) -> list[Label]:
    """Return the classes that had training rows, but that the list never answers."""
    totals = np.sum([rule.counts for rule in rules.rules], axis=0)
    totals[rules.rule_classes] = 0
    return [rules.schema.classes[index] for index in np.flatnonzero(totals)]


def _learn(examples: Examples, options: Options, workers: Workers, progress: Progress) -> Draft:
    totals = examples.class_totals()
    has_no_room = options.max_rules == 1 or options.max_conditions == 0
    if has_no_room or not examples.n_categories or np.count_nonzero(totals) == 1:
        return [DraftRule(int(totals.argmax()), [])]
    if options.learner == "id3":
        return learn_id3(examples, progress)
    if options.learner == "c45":
        return learn_c45(examples, progress)
    if options.learner == "c45-rules":
        return learn_c45_rules(examples, progress)
    if options.learner == "hider" and options.preset == "default":
        return learn_hider(examples, options, workers, progress)
    return learn_by_covering(examples, options, workers, progress)


def _named(draft: Draft, prepared: Prepared) -> tuple[Rule, ...]:
    def condition(test: Test) -> Condition:
        index, at_least, below, codes, or_missing = test
        column = prepared.attributes[index]
        if isinstance(column, CategoricalColumn):
            return Condition(
                column.name, None, None, tuple(column.categories[each] for each in codes or ()), or_missing
            )
        return Condition(column.name, at_least, below, None, or_missing)

    return tuple(
        Rule(tuple(map(condition, tests)), prepared.schema.classes[label], ()) for label, tests in draft
    )


def _counted(rules: tuple[Rule, ...], table: Table, prepared: Prepared, workers: Workers) -> tuple[Rule, ...]:
    """Count the table's own rows, all of them, by the rule that answers each and its class."""
    labels, n_classes = table.labels, len(prepared.schema.classes)
    assert labels is not None
    inputs = inputs_of(rules, prepared.schema)
    matcher = build_matcher(rules, inputs)
    arrays, _ = select_inputs(table, prepared.schema, inputs)
    cells = np.empty(table.n_rows, dtype=np.intp)

    def match(part: slice) -> None:
        cells[part] = matcher.guess([each[part] for each in arrays], part.stop - part.start)
        cells[part] *= n_classes
        cells[part] += labels[part]

    workers.split(match, table.n_rows, table.n_rows * len(rules))
    counts: list[list[Any]] = (
        np.bincount(cells, table.weights, len(rules) * n_classes).reshape(-1, n_classes).tolist()
    )
    if table.weights is not None:
        # Twelve digits, as the last few of a float sum depend on the order of the rows.
        counts = [[float(f"{each:.12g}") for each in row] for row in counts]
        counts = [[each if each % 1 else int(each) for each in row] for row in counts]
    return tuple(
        Rule(rule.conditions, rule.label, tuple(row)) for rule, row in zip(rules, counts, strict=True)
    )

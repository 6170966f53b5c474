"""From a table to a rule list, whichever learner is asked for."""

import numpy as np
from msgspec import structs

from hider_c import __version__
from hider_c.learn.autocorrelation import Floats
from hider_c.learn.draft import Draft, DraftRule, Progress, Test, within
from hider_c.learn.examples import Prepared, prepare, weighted_rows
from hider_c.learn.guidance import guided
from hider_c.learn.knowledge import beneath, earlier_rules, pinned_list, with_earlier_ranges
from hider_c.learn.logs import prepare_log
from hider_c.learn.options import Options
from hider_c.learn.pairs import with_pairs
from hider_c.learn.pruning import counted, pruned
from hider_c.learn.survey import Survey, survey
from hider_c.learn.workers import Workers
from hider_c.model.rule_list import RuleList
from hider_c.model.rules import Condition, Rule, Training, inputs_of
from hider_c.table.dataset import Dataset
from hider_c.table.schema import CategoricalColumn, Label, Schema, as_float32
from hider_c.table.table import Table

# For the progress bar: following the signals of this many rows takes about as long as the search.
_ROWS_WORTH_A_SEARCH = 2_000_000


def train(
    given: Table | Dataset,
    options: Options,
    *,
    row_worth: Floats | None = None,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> RuleList:
    """Learn a rule list. ``progress`` is called now and then with the share that is done.

    ``row_worth`` is as in ``Guidance``. Where rules may read signals, it is worked out from the log instead.
    """
    data = weighted_rows(given)
    # The caller may have told NumPy to raise on a harmless underflow.
    with Workers(n_jobs) as workers, np.errstate(under="ignore"):
        found = survey(data, workers)
        training = Training(__version__, data.n_rows, found.fingerprint, options.recorded())
        pinned = options.pinned and pinned_list(options.pinned, found.data.schema, options)
        left, room = beneath(pinned, found, options, workers) if pinned else (found, options)
        rules, schema, class_weights = _learnt(left, room, row_worth, workers, progress or _ignore)
        if pinned:
            rules, schema = (*pinned.rules[:-1], *rules), _with_pinned(schema, pinned.schema)
            class_weights = (
                class_weights and (*class_weights, *[1.0] * len(schema.classes))[: len(schema.classes)]
            )
        schema = structs.replace(schema, signals=inputs_of(rules, schema).signals)
        if options.start:
            schema = with_earlier_ranges(schema, options.start.inputs, found.data)
        listed = RuleList(schema, rules, structs.replace(training, class_weights=class_weights))
        if options.is_default_preset:
            return pruned(listed, found.data, options, workers)
        return counted(listed, found.data, workers)


def classes_without_rule(rules: RuleList) -> list[Label]:
    """Return the classes that had training rows, but that the list never answers."""
    totals = np.sum([rule.counts for rule in rules.rules], axis=0)
    totals[rules.rule_classes] = 0
    return [rules.schema.classes[index] for index in np.flatnonzero(totals)]


def _ignore(_: float) -> None:
    pass


def _learnt(
    found: Survey, options: Options, row_worth: Floats | None, workers: Workers, progress: Progress
) -> tuple[tuple[Rule, ...], Schema, tuple[float, ...] | None]:
    """Give the learner's rules, their schema, and the weights of the classes."""
    data, schema = found.data, found.data.schema
    if found.is_open is not None and not len(found.rows):
        assert schema.normal is not None
        return (Rule((), schema.normal),), schema, None
    start, signals = earlier_rules(options, schema) if options.start else (None, [])
    if (schema.clock is not None and data.times is not None) or options.derive or signals:
        share = data.n_rows / (data.n_rows + _ROWS_WORTH_A_SEARCH)
        prepared = prepare_log(found, options, workers, signals, within(progress, 0, share))
        progress = within(progress, share, 1)
    else:
        prepared = prepare(found, options, workers, row_worth)
    if options.is_default_preset:
        prepared = guided(with_pairs(prepared) if options.pairs == "auto" else prepared, options, start)
    rules = _named(_learn(prepared, options, workers, progress), prepared)
    # The search sorts a rule's tests, and has no side for missing values where there are none.
    if start:
        attributes = zip(prepared.attributes, prepared.examples.values, strict=True)
        sided = {own.name for own, values in attributes if options.max_conditions or np.isnan(values).any()}
        as_before = {_outline(rule, sided): rule for rule in start}
        rules = tuple(as_before.get(_outline(rule, sided), rule) for rule in rules)
    return rules, prepared.schema, prepared.class_weights


def _outline(rule: Rule, sided: set[str]) -> object:
    """The side for missing values counts only for the ``sided`` inputs."""

    def rounded(bound: float | None) -> float | None:
        return bound and as_float32(bound)

    tests = (
        (
            test.column,
            rounded(test.at_least),
            rounded(test.below),
            test.one_of,
            test.or_missing and test.column in sided,
        )
        for test in rule.conditions
    )
    return rule.label, frozenset(tests)


def _with_pinned(schema: Schema, pinned: Schema) -> Schema:
    pairs = zip(schema.columns, pinned.columns, strict=True)
    columns = tuple(theirs if isinstance(own, CategoricalColumn) else own for own, theirs in pairs)
    signals = (*pinned.signals, *(own for own in schema.signals if own.name not in pinned.signal_names))
    return structs.replace(schema, columns=columns, classes=pinned.classes, signals=signals)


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

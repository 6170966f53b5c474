"""Rules from the user or from an earlier model, fitted to the rows at hand."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np
from msgspec import structs

from hider_c import __version__
from hider_c.errors import InputError, quoted
from hider_c.learn.examples import balanced_weights
from hider_c.learn.guidance import barred_sides, directions
from hider_c.learn.options import Options
from hider_c.learn.pruning import guesses
from hider_c.learn.survey import Survey
from hider_c.learn.workers import Workers
from hider_c.model.parsing import parse_rules
from hider_c.model.rule_list import RuleList
from hider_c.model.rules import Condition, Rule, Training
from hider_c.model.text import condition_text
from hider_c.signals.definition import parse_signal, shift_for
from hider_c.table.dataset import Dataset
from hider_c.table.schema import CategoricalColumn, Label, NumericColumn, Schema, Signal, category_text
from hider_c.table.series import count_where, joined

_STRAY_SHARE = 0.002
_UNTRAINED = Training(__version__, 0, "", {})


def known_rules(text: str, data: Dataset) -> RuleList:
    """Read a user's rules against the table's inputs. Any else of theirs is left to the learner."""
    normal = data.schema.classes[data.schema.normal_index(data.class_sizes())]
    rules, schema = parse_rules(text, structs.replace(data.schema, normal=normal))
    pinned = (structs.replace(rule, is_pinned=True) for rule in rules if rule.conditions)
    return RuleList(schema, (*pinned, Rule((), normal)), _UNTRAINED)


def pinned_list(known: RuleList, schema: Schema, options: Options) -> RuleList:
    """Give the pinned rules and then the normal class, in a schema with their classes and categories."""
    rules = [rule for rule in known.rules if rule.is_pinned]
    labels = _labels(schema)
    added = dict.fromkeys(rule.label for rule in rules if category_text(rule.label) not in labels)
    columns = list(schema.columns)
    for test in (test for rule in rules for test in rule.conditions if test.one_of is not None):
        index = schema.positions.get(test.column)
        if index is not None and isinstance(column := columns[index], CategoricalColumn):
            theirs = known.schema.column(test.column)
            assert isinstance(theirs, CategoricalColumn)
            for name in sorted(set(column.categories) - set(theirs.categories)):
                raise InputError(
                    f"a pinned rule reads {quoted(column.name)}, which has the new category {quoted(name)}.\n"
                    "  Give the rules again with --rules, to say whether they cover it."
                )
            names = dict.fromkeys((*column.categories, *theirs.categories))
            columns[index] = structs.replace(column, categories=tuple(names))
    schema = structs.replace(schema, columns=tuple(columns), classes=(*schema.classes, *added))
    signals, pinned, wanted = dict[Signal, None](), [], directions(schema, options)
    for number, rule in enumerate(rules, start=1):
        if (fitted := _fitted(rule, known.schema, schema, signals)) is None:
            raise InputError(
                f"pinned rule {number} reads an input that these data lack. Add it, or give --rules."
            )
        pinned.append(fitted)
    schema = structs.replace(schema, signals=tuple(_reaching(signal, pinned) for signal in signals))
    for label, test in ((rule.label, test) for rule in pinned for test in rule.conditions):
        is_barred = barred_sides(test.column, schema, wanted)[:: -1 if label == schema.normal else 1]
        if (is_barred & [test.at_least is not None, test.below is not None]).any():
            raise InputError(
                f"the pinned test {quoted(condition_text(test, schema))} goes against --high or --low. "
                "Leave out one of them."
            )
    assert schema.normal is not None
    return RuleList(schema, (*pinned, Rule((), schema.normal)), _UNTRAINED)


def beneath(pinned: RuleList, found: Survey, options: Options, workers: Workers) -> tuple[Survey, Options]:
    """Leave to the learner the rows that no pinned rule answers, and the room that is left in the list."""
    most_rules = options.max_rules and options.max_rules - pinned.n_rules + 1
    most_conditions = None if options.max_conditions is None else options.max_conditions - pinned.n_conditions
    if (most_rules is not None and most_rules < 1) or (most_conditions or 0) < 0:
        raise InputError("the pinned rules alone are past --max-rules or --max-conditions. Raise the limit.")
    if options.class_weight == "balanced":
        # A class whose rows are all answered already would otherwise get no weight.
        data = found.data
        sizes = (
            data.class_sizes()
            if data.weights is None
            else np.bincount(data.known_labels()[:], data.weights, len(data.schema.classes))
        )
        weights = balanced_weights(sizes).tolist()
        options = structs.replace(options, class_weight=dict(zip(data.schema.classes, weights, strict=True)))
    is_open = joined(rule == pinned.n_rules - 1 for _, rule in guesses(pinned, found.data, workers))
    kept = is_open[found.rows]
    return (
        replace(
            found,
            rows=found.rows[kept],
            labels=found.labels[kept],
            weights=found.weights[kept],
            is_open=is_open,
        ),
        structs.replace(options, max_rules=most_rules, max_conditions=most_conditions),
    )


def earlier_rules(options: Options, schema: Schema) -> tuple[tuple[Rule, ...], list[Signal]]:
    """Give the learnt rules that can still be, and the signals that they read."""
    earlier, kept, signals = options.start, [], dict[Signal, None]()
    derived = {parse_signal(text, schema) for text in options.derive}
    for rule in (rule for rule in earlier.rules if not rule.is_pinned):
        own = dict[Signal, None]()
        # A span may be too short for the new period.
        with suppress(InputError):
            fitted = _fitted(rule, earlier.schema, schema, own)
            ways = {options.signals if signal.span else options.pairs for signal in own.keys() - derived}
            if fitted is not None and "none" not in ways:
                kept.append(fitted)
                signals |= own
    return tuple(kept), list(signals)


def with_earlier_ranges(schema: Schema, earlier: Schema, data: Dataset) -> Schema:
    """Keep each range of normal running, and each time to freeze, that the new rows do not outgrow."""
    labels, normal, columns = (
        data.known_labels(),
        data.schema.classes.index(schema.normal),
        list(schema.columns),
    )
    n_normal = data.class_sizes()[normal]

    def n_strays(column: NumericColumn) -> int:
        values, (low, high) = data[column.name], column.usual_range
        return count_where(
            lambda part: (labels[part] == normal) & ((values[part] < low) | (values[part] > high)),
            data.parts_for(values),
        )

    for was in earlier.columns:
        now = schema.column(was.name) if was.name in schema.positions else None
        if isinstance(was, NumericColumn) and isinstance(now, NumericColumn) and was.normal_range:
            if n_strays(was) <= n_strays(now) + _STRAY_SHARE * n_normal:
                now = structs.replace(now, normal_range=was.normal_range)
            if was.max_still and now.max_still and now.max_still <= 2 * was.max_still:
                now = structs.replace(now, max_still=was.max_still)
            columns[schema.positions[was.name]] = now
    return structs.replace(schema, columns=tuple(columns))


def _fitted(rule: Rule, old: Schema, new: Schema, signals: dict[Signal, None]) -> Rule | None:
    conditions, labels = [], _labels(new)
    for test in rule.conditions:
        signal = old.signal_names.get(test.column)
        if not _has_inputs(signal.inputs if signal else [test.column], old, new):
            return None
        if signal is not None:
            if signal.span and new.clock is None:
                return None
            signals[signal := parse_signal(signal.name, new)] = None
            test = structs.replace(test, column=signal.name)
        elif isinstance(column := new.column(test.column), CategoricalColumn):
            negated, names = test.shorter_side(old)
            members = tuple(name for name in column.categories if (name in names) != negated)
            if not 0 < len(members) < len(column.categories):
                return None
            test = Condition(test.column, one_of=members, or_missing=test.or_missing)
        conditions.append(test)
    label = labels.get(category_text(rule.label))
    return None if label is None else Rule(tuple(conditions), label, (), rule.is_pinned)


def _reaching(signal: Signal, rules: list[Rule]) -> Signal:
    """Scale a signal for its thresholds too. A user's limit may lie far beyond all that training saw."""
    tests = (test for rule in rules for test in rule.conditions if test.column == signal.name)
    bounds = (bound for test in tests for bound in (test.at_least, test.below) if bound)
    return structs.replace(signal, shift=min([signal.shift, *map(shift_for, bounds)]))


def _has_inputs(names: Iterable[str], old: Schema, new: Schema) -> bool:
    return all(name in new.positions and type(new.column(name)) is type(old.column(name)) for name in names)


def _labels(schema: Schema) -> dict[str, Label]:
    return {category_text(label): label for label in schema.classes}

"""Check that rules fit their schema. A message names the field as the model file does."""

import math
from collections import Counter
from collections.abc import Iterable, Sized

from msgspec.structs import astuple, replace

from hider_c import limits
from hider_c.errors import InputError, quoted, suggestion
from hider_c.model.rules import AlarmFilter, Condition, Rule, Training
from hider_c.signals.definition import signal_text
from hider_c.table.durations import milliseconds
from hider_c.table.ranges import USUAL_MARKERS
from hider_c.table.schema import CategoricalColumn, Column, NumericColumn, Range, Schema, Signal, as_float32

_USUAL_MARKERS = frozenset(USUAL_MARKERS)


def checked_schema(schema: Schema) -> Schema:
    """Return the schema with its ranges rounded to float32."""
    _at_most(limits.MAX_COLUMNS, schema.columns, "schema.columns")
    _at_most(limits.MAX_CLASSES, schema.classes, "schema.classes")
    _distinct((column.name for column in schema.columns), "schema.columns")
    _distinct(schema.classes, "schema.classes")
    _distinct(map(str, schema.classes), "schema.classes")
    columns = (
        _checked_column(column, f"schema.columns[{index}]") for index, column in enumerate(schema.columns)
    )
    if schema.normal is not None and schema.normal not in schema.classes:
        raise _fault("schema.normal", f"{ascii(schema.normal)[:80]} is not one of schema.classes.")
    if (clock := schema.clock) is not None and not (
        0
        < 2 * clock.period_ms
        <= clock.max_gap_ms
        <= min(limits.MAX_GAP_MS, limits.MAX_PERIODS_HELD * clock.period_ms)
    ):
        raise _fault(
            "schema.clock",
            f"max_gap_ms must be from 2 to {limits.MAX_PERIODS_HELD:,} periods, and at most 2**30.",
        )
    dialect = schema.dialect
    for length in (dialect.period, dialect.max_age, schema.labelling.ahead, *dict(dialect.holds).values()):
        if (
            length is not None
            and not milliseconds(length, "field schema.dialect or labelling: the time")
            and length == dialect.period
        ):
            raise _fault("schema.dialect.period", "it must be 1ms or more.")
    _distinct([*schema.positions, *(signal.name for signal in schema.signals)], "schema.signals")
    for index, signal in enumerate(schema.signals):
        _check_signal(signal, schema, f"schema.signals[{index}]")
    normal = None if schema.normal is None else schema.classes[schema.classes.index(schema.normal)]
    return replace(schema, columns=tuple(columns), normal=normal)


def checked_rules(rules: tuple[Rule, ...], schema: Schema) -> tuple[Rule, ...]:
    """Return the rules with thresholds rounded to float32 and categories in the schema's order."""
    if not rules or rules[-1].conditions:
        raise _fault("rules", "the last rule must be the default rule, with no conditions.")
    classes = {label: label for label in schema.classes}
    categories = {
        column.name: {name: code for code, name in enumerate(column.categories)}
        for column in schema.columns
        if isinstance(column, CategoricalColumn)
    }
    checked = []
    for index, rule in enumerate(rules):
        field = f"rules[{index}]"
        if not rule.conditions and index < len(rules) - 1:
            raise _fault(f"{field}.conditions", "only the last rule may have no conditions.")
        if rule.label not in classes:
            raise _fault(f"{field}.label", f"{ascii(rule.label)[:80]} is not one of schema.classes.")
        # A rule or a class that was added by hand has no counts.
        counts = rule.counts + (0,) * (len(classes) - len(rule.counts))
        _one_per_class(counts, schema, f"{field}.counts")
        _distinct((test.column for test in rule.conditions), f"{field}.conditions")
        conditions = tuple(
            _checked_condition(test, schema, categories.get(test.column), f"{field}.conditions[{position}]")
            for position, test in enumerate(rule.conditions)
        )
        checked.append(Rule(conditions, classes[rule.label], counts, rule.is_pinned))
    return tuple(checked)


def check_training(training: Training, schema: Schema) -> None:
    if not 0 <= training.n_rows < 2**53:
        raise _fault("training.n_rows", "it must be a count of rows.")
    if training.class_weights is not None:
        _one_per_class(training.class_weights, schema, "training.class_weights")


def check_filter(alarm_filter: AlarmFilter | None) -> None:
    if alarm_filter and not all(0 < delay <= limits.MAX_DEBOUNCE for delay in astuple(alarm_filter)):
        raise _fault("alarm_filter", f"each delay must be from 1 to {limits.MAX_DEBOUNCE:,} samples.")


def _check_signal(signal: Signal, schema: Schema, field: str) -> None:
    for name in signal.inputs:
        if name not in schema.positions or isinstance(schema.column(name), CategoricalColumn):
            raise _fault(field, f"there is no input {quoted(name)} that holds numbers.")
    if signal.kind == "difference":
        if signal.span or signal.other is None:
            raise _fault(field, "a difference has another input, and no span.")
    elif schema.clock is None or not 2 <= signal.span <= limits.MAX_SPAN:
        raise _fault(
            field, f"a signal in time needs schema.clock, and a span of 2 to {limits.MAX_SPAN:,} periods."
        )
    if (
        abs(signal.shift) > limits.MAX_SHIFT
        or not 1 / limits.MAX_COEFFICIENT <= abs(signal.coefficient) <= limits.MAX_COEFFICIENT
    ):
        raise _fault(field, "the shift or the coefficient is out of range.")
    if signal.name != (text := signal_text(signal, schema.clock)):
        raise _fault(
            f"{field}.name",
            f"the other fields make this signal {quoted(text)}. Name it so, here and in the rules.",
        )


def _checked_column(column: Column, field: str) -> Column:
    if isinstance(column, CategoricalColumn):
        _at_most(limits.MAX_CATEGORIES, column.categories, f"{field}.categories")
        _distinct(column.categories, f"{field}.categories")
        return column
    if column.max_still is not None and not 0 < column.max_still <= limits.MAX_STILL:
        raise _fault(f"{field}.max_still", f"give 1 to {limits.MAX_STILL:,} periods.")
    return NumericColumn(
        column.name,
        column.unit,
        _checked_range(column.valid_range, f"{field}.valid_range"),
        _checked_markers(column.markers, f"{field}.markers") if column.markers else (),
        _checked_range(column.normal_range, f"{field}.normal_range"),
        _checked_range(column.training_range, f"{field}.training_range"),
        column.max_still,
    )


def _checked_markers(markers: tuple[float, ...], field: str) -> tuple[float, ...]:
    _at_most(limits.MAX_CATEGORIES, markers, field)
    return markers if set(markers) <= _USUAL_MARKERS else tuple(_finite(marker, field) for marker in markers)


def _checked_range(ends: Range | None, field: str) -> Range | None:
    if ends is not None and not ends[0] <= ends[1]:
        raise _fault(field, "give the lowest and then the highest reading.")
    return ends and (_finite(ends[0], field), _finite(ends[1], field))


def _checked_condition(
    condition: Condition, schema: Schema, codes: dict[str, int] | None, field: str
) -> Condition:
    name, low, high, members = condition.column, condition.at_least, condition.below, condition.one_of
    if name not in schema.positions and name not in schema.signal_names:
        known = [*schema.positions, *schema.signal_names]
        raise _fault(f"{field}.column", f"there is no input {quoted(name)}. {suggestion(name, known)}")
    if codes is None:
        if members is not None or (low is None and high is None):
            raise _fault(field, f"{quoted(name)} holds numbers, so test it with at_least, below or both.")
        low = None if low is None else _finite(low, f"{field}.at_least")
        high = None if high is None else _finite(high, f"{field}.below")
        if low is not None and high is not None and low >= high:
            raise _fault(field, "at_least must be less than below.")
        return Condition(name, low, high, None, condition.or_missing)
    if members is None or low is not None or high is not None:
        raise _fault(field, f"{quoted(name)} holds categories, so test it with one_of alone.")
    for member in members:
        if member not in codes:
            raise _fault(
                f"{field}.one_of", f"there is no category {quoted(member)}. {suggestion(member, codes)}"
            )
    if not 0 < len(set(members)) < len(codes):
        raise _fault(f"{field}.one_of", "name at least one category, and not all of them.")
    return replace(condition, one_of=tuple(sorted(set(members), key=codes.__getitem__)))


def _finite(number: float, field: str) -> float:
    rounded = as_float32(number)
    if not math.isfinite(rounded):
        raise _fault(field, f"{number} does not fit a float32.")
    return rounded


def _one_per_class(amounts: tuple[float, ...], schema: Schema, field: str) -> None:
    if len(amounts) != len(schema.classes) or min(amounts) < 0 or max(amounts) > 1e100:
        raise _fault(field, f"give {len(schema.classes)} numbers from 0 to 1e100, one for each class.")


def _at_most(limit: int, items: Sized, field: str) -> None:
    if len(items) > limit:
        raise _fault(field, f"there are {len(items):,} entries, and the limit is {limit:,}.")


def _distinct(items: Iterable[object], field: str) -> None:
    listed = list(items)
    if len(set(listed)) < len(listed):
        raise _fault(field, f"{quoted(Counter(listed).most_common(1)[0][0])} appears more than once.")


def _fault(field: str, problem: str) -> InputError:
    return InputError(f"field {field}: {problem}")

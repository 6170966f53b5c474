"""Check that rules fit their schema. A message names the field as the model file does."""

import math
from collections import Counter
from collections.abc import Iterable, Sized

from msgspec.structs import replace

from hider_c import limits
from hider_c.data.schema import CategoricalColumn, Column, Schema, as_float32
from hider_c.errors import InputError, quoted, suggestion
from hider_c.model.rules import Condition, Rule, Training


def checked_schema(schema: Schema) -> Schema:
    """Return the schema with its ranges rounded to float32."""
    _at_most(limits.MAX_COLUMNS, schema.columns, "schema.columns")
    _at_most(limits.MAX_CLASSES, schema.classes, "schema.classes")
    _distinct((column.name for column in schema.columns), "schema.columns")
    _distinct(schema.classes, "schema.classes")
    _distinct(map(str, schema.classes), "schema.classes")
    columns = (_checked_column(each, f"schema.columns[{index}]") for index, each in enumerate(schema.columns))
    return replace(schema, columns=tuple(columns))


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
        _one_per_class(rule.counts, schema, f"{field}.counts")
        _distinct((each.column for each in rule.conditions), f"{field}.conditions")
        conditions = tuple(
            _checked_condition(each, schema, categories.get(each.column), f"{field}.conditions[{position}]")
            for position, each in enumerate(rule.conditions)
        )
        checked.append(Rule(conditions, classes[rule.label], rule.counts))
    return tuple(checked)


def check_training(training: Training, schema: Schema) -> None:
    if training.class_weights is not None:
        _one_per_class(training.class_weights, schema, "training.class_weights")


def _checked_column(column: Column, field: str) -> Column:
    if isinstance(column, CategoricalColumn):
        _at_most(limits.MAX_CATEGORIES, column.categories, f"{field}.categories")
        _distinct(column.categories, f"{field}.categories")
        return column
    field = f"{field}.valid_range"
    if column.valid_range is None or column.valid_range[0] > column.valid_range[1]:
        raise _fault(field, "give the lowest and then the highest valid reading.")
    low, high = column.valid_range
    return replace(column, valid_range=(_finite(low, field), _finite(high, field)))


def _checked_condition(
    condition: Condition, schema: Schema, codes: dict[str, int] | None, field: str
) -> Condition:
    name, low, high, members = condition.column, condition.at_least, condition.below, condition.one_of
    if name not in schema.positions:
        raise _fault(
            f"{field}.column", f"there is no input {quoted(name)}. {suggestion(name, schema.positions)}"
        )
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

"""Conditions and rules. These records are also the fields of the model file."""

from msgspec import Struct

from hider_c.data.schema import CategoricalColumn, Label, Record, Schema


class Condition(Record, frozen=True):
    """A test on one input: ``at_least <= x < below`` for a number, ``x in one_of`` for a category.

    ``or_missing`` is the side that a guess takes for a missing value or an unseen category.
    """

    column: str
    at_least: float | None = None
    below: float | None = None
    one_of: tuple[str, ...] | None = None
    or_missing: bool = False

    def shorter_side(self, schema: Schema) -> tuple[bool, tuple[str, ...]]:
        """Return whether to negate a category test, and the fewest categories that then state it."""
        column = schema.column(self.column)
        assert isinstance(column, CategoricalColumn)
        assert self.one_of is not None
        if 2 * len(self.one_of) <= len(column.categories):
            return False, self.one_of
        members = set(self.one_of)
        return True, tuple(name for name in column.categories if name not in members)

    def n_comparisons(self, schema: Schema) -> int:
        if self.one_of is not None:
            return len(self.shorter_side(schema)[1]) + self.or_missing
        return (self.at_least is not None) + (self.below is not None) + self.or_missing


class Rule(Struct, frozen=True, forbid_unknown_fields=True):
    """If every condition holds, the class is ``label``. The default rule has no condition.

    ``counts`` holds, for each class of the schema, the training rows that this rule answered. With
    sample weights it holds their total weight.
    """

    conditions: tuple[Condition, ...]
    label: Label
    counts: tuple[int | float, ...]


def inputs_of(rules: tuple[Rule, ...], schema: Schema) -> Schema:
    """Return the schema with only the inputs that some rule reads."""
    return schema.only(each.column for rule in rules for each in rule.conditions)


class Training(Record, frozen=True):
    """Where a model came from. ``class_weights`` is in the order of the schema's classes."""

    hider_version: str
    n_rows: int
    data_sha256: str
    options: dict[str, str | bool | int | float | None]
    class_weights: tuple[float, ...] | None = None

"""What the columns of a table are called and what they hold."""

from collections.abc import Iterable
from ctypes import c_float
from functools import cached_property, lru_cache

import numpy as np
from msgspec import Struct, structs

Label = str | bool | int | float

BOOLEANS = ("False", "True")
FLOAT32_MAX = float(np.finfo(np.float32).max)


class Record(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """An immutable part of the model file. A misspelt field is an error, never a silent default."""


class NumericColumn(Record, frozen=True, tag_field="type", tag="number"):
    """An input that holds numbers. ``valid_range`` includes both ends, and a model always has one."""

    name: str
    unit: str = ""
    valid_range: tuple[float, float] | None = None


class CategoricalColumn(Record, frozen=True, tag_field="type", tag="category"):
    """An input that holds one of a set of names."""

    name: str
    categories: tuple[str, ...]

    def spelling_of(self, name: str) -> str:
        """Read 0 and 1 as False and True, if those are the two categories."""
        return {"0": "False", "1": "True"}.get(name, name) if self.categories == BOOLEANS else name


Column = NumericColumn | CategoricalColumn


class Schema(Record, frozen=True, dict=True):
    """The inputs, the target with its classes, and the time column if there is one.

    ``missing``, ``good_quality`` and ``max_age`` are the reading options given in training, which later
    files need too.
    """

    columns: tuple[Column, ...]
    target: str
    classes: tuple[Label, ...]
    time: str | None = None
    missing: tuple[str, ...] = ()
    good_quality: tuple[str, ...] = ()
    max_age: str | None = None

    @cached_property
    def positions(self) -> dict[str, int]:
        """The index of each input, by name."""
        return {column.name: index for index, column in enumerate(self.columns)}

    def column(self, name: str) -> Column:
        return self.columns[self.positions[name]]

    def only(self, names: Iterable[str]) -> "Schema":
        """Keep the named inputs, in their present order."""
        kept = set(names)
        return structs.replace(self, columns=tuple(each for each in self.columns if each.name in kept))


@lru_cache(maxsize=4096)
def as_float32(number: float) -> float:
    """Round to float32, and return the shortest decimal that names the result."""
    exact = c_float(number).value
    short = float(str(np.float32(exact)))
    # Read as a double and then narrowed, a shortest decimal can land on the neighbouring float32.
    return (short if c_float(short).value == exact else exact) + 0.0


def number_text(number: float) -> str:
    return repr(number).removesuffix(".0")


def category_text(value: object) -> str:
    """Name a category. The codes 3 and 3.0 are the same one, whatever type their column was given."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)

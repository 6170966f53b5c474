"""Every setting of the readers, declared once."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from hider_c.errors import InputError, quoted

DateOrder = Literal["dmy", "mdy", "ymd"]

DEFAULT_MAX_AGE = "10min"
SECONDS = {"ms": 0.001, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a data file. What is left unset is found from the file."""

    time: str | None = None
    """The time column. Join separate date and time columns with "+", or give "none"."""
    ignore: Sequence[str] = ()
    """A column to leave out of the inputs."""
    keep: Sequence[str] = ()
    """A column to keep as an input although it looks like a counter, an id or a time, with its
    categories or classes spelt as they are."""
    categorical: Sequence[str] = ()
    """A column whose numbers are codes for categories."""
    valid_ranges: Mapping[str, tuple[float, float]] | None = None
    """A column's lowest and highest valid reading. A reading outside them is a failed input."""
    missing: Sequence[str] = ()
    """A word or number that marks a failed reading, besides the usual status text."""
    encoding: str | None = None
    """The encoding of a text file, such as utf-8 or cp1252."""
    separator: str | None = None
    """The character between cells, or "tab" or "space"."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark."""
    date_order: DateOrder | None = None
    """The order of day, month and year in dates such as 01/02/03."""
    header_line: int | None = None
    """The line that names the columns, counted from 1. Give 0 if none does."""
    sheet: str | None = None
    """The sheet of a workbook."""
    layout: Literal["wide", "long"] | None = None
    """Whether each tag has a column (wide) or each reading has a row (long)."""
    max_age: str | None = None
    """How long a reading in a long export is held, such as 90s or 2h. The default is 10min."""
    good_quality: Sequence[str] = ()
    """A quality code that marks a good reading in a long export, in place of the usual ones."""

    def __post_init__(self) -> None:
        for name in ("ignore", "keep", "categorical", "missing", "good_quality"):
            given = getattr(self, name)
            several = [given] if isinstance(given, str | int | float) else given
            object.__setattr__(self, name, tuple(map(str, () if several is None else several)))
        choices = {"decimal": (".", ","), "date_order": get_args(DateOrder), "layout": ("wide", "long")}
        for name, allowed in choices.items():
            if getattr(self, name) not in (None, *allowed):
                raise InputError(f"{name} must be {' or '.join(map(quoted, allowed))}.")
        if self.separator is not None and not re.fullmatch(r"tab|\\t|space|[\t !#-/:-@^|~]", self.separator):
            raise InputError('the separator must be "tab", "space" or one punctuation mark, such as ";".')
        if self.header_line is not None and self.header_line < 0:
            raise InputError("the header line is counted from 1. Give 0 if no line names the columns.")
        if self.max_age is not None:
            seconds(self.max_age)


def seconds(age: str) -> float:
    """Read a length of time such as ``90s`` or ``1.5 h``."""
    match = re.fullmatch(r"(\d{1,7}(?:\.\d+)?) ?([a-z]+)", str(age).lower())
    if not match or match[2] not in SECONDS:
        raise InputError(
            f"the maximum age {quoted(age)} needs a number and a unit, as in 90s, 15min, 2h or 1d."
        )
    return float(match[1]) * SECONDS[match[2]]

"""Every setting of the readers, declared once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

DateOrder = Literal["dmy", "mdy", "ymd"]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a data file. What is left unset is found from the file."""

    time: str | None = None
    """The time column. Join separate date and time columns with "+", or give "none"."""
    ignore: Sequence[str] = ()
    """A column to leave out of the inputs."""
    keep: Sequence[str] = ()
    """A column to keep as an input although it looks like a counter, an id or a time."""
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
    """How long a reading in a long export is held, such as 90s, 15min or 2h."""

"""Every setting of the readers, declared once."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal, get_args

from hider_c import limits
from hider_c.errors import InputError, quoted, suggestion
from hider_c.table.durations import milliseconds
from hider_c.table.schema import DateOrder


def _option(metavar: str, text: str, default: Any = None) -> Any:
    return field(default=default, metadata={"metavar": metavar, "help": text})


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read data. What is left unset is found from the file, or else is as the model remembers it."""

    events: Any = _option("FILE", "A list of faults, each with a start, an end and perhaps a class.")
    label_from: Literal["file", "folder"] | None = _option("file|folder", "Name each row's class after this.")
    ahead: str | None = _option("TIME", "Give the rows this long before a fault its class, as in 30min.")
    normal: str | None = _option(
        "CLASS", "The class that raises no alarm. The default is one called normal or ok, or the commonest."
    )
    time: str | None = _option(
        "COL", 'The time column. Join a date and a time column with "+", or give none.'
    )
    time_format: str | None = _option("FORMAT", 'How times are written, as in "%d/%m/%Y %H:%M".')
    date_order: DateOrder | None = _option("dmy|mdy|ymd", "The order in dates such as 01/02/03.")
    period: str | None = _option("TIME", "The time from one row to the next, as in 1s.")
    run: str | None = _option("COL", "The column that names each row's run, batch or unit, or none.")
    ignore: Sequence[str] = _option("COL", "A column to leave out of the inputs.", ())
    keep: Sequence[str] = _option(
        "COL", "Keep as an input, spelt as it is, what looks like a counter, an id, a time or a quality.", ()
    )
    categorical: Sequence[str] = _option("COL", "A column whose numbers are codes for categories.", ())
    valid_ranges: Mapping[str, tuple[float, float]] | None = _option(
        "COL=LOW:HIGH", "A column's lowest and highest valid reading. Any other is a failed input."
    )
    missing: Sequence[str] = _option("TEXT", "A word or number that marks a failed reading.", ())
    quality: Sequence[str] = _option("COL", "A column that says whether readings are good, or none.", ())
    good_quality: Sequence[str] = _option("CODE", "The quality of a good reading, if not a usual one.", ())
    layout: Literal["wide", "long"] | None = _option(
        "wide|long", "A column for each tag, or a row a reading."
    )
    tag: str | None = _option("COL", "The column that names the tag, in a long export.")
    value: str | None = _option("COL", "The column that holds the reading, in a long export.")
    max_age: str | None = _option("TIME", "How long a long export's readings are held, as in 90s or 2h.")
    encoding: str | None = _option("NAME", "The encoding of a text file, such as utf-8 or cp1252.")
    separator: str | None = _option("CHAR", 'The character between cells, or "tab" or "space".')
    decimal: Literal[".", ","] | None = _option(".|,", "The decimal mark.")
    header_line: int | None = _option("N", "The line that names the columns, from 1. Give 0 if none does.")
    sheet: str | None = _option("NAME", "The sheet of a workbook.")

    def __post_init__(self) -> None:
        for name in ("ignore", "keep", "categorical", "missing", "quality", "good_quality"):
            given = getattr(self, name)
            several = [given] if isinstance(given, str | int | float) else given
            object.__setattr__(self, name, tuple(map(str, () if several is None else several)))
        choices = {
            "decimal": (".", ","),
            "date_order": get_args(DateOrder),
            "layout": ("wide", "long"),
            "label_from": ("file", "folder"),
        }
        for name, allowed in choices.items():
            if getattr(self, name) not in (None, *allowed):
                raise InputError(f"{name} must be {' or '.join(map(quoted, allowed))}.")
        if self.separator is not None and not re.fullmatch(r"tab|\\t|space|[\t !#-/:-@^|~]", self.separator):
            raise InputError('the separator must be "tab", "space" or one punctuation mark, such as ";".')
        if self.header_line is not None and self.header_line < 0:
            raise InputError("the header line is counted from 1. Give 0 if no line names the columns.")
        for flag, length in ("--max-age", self.max_age), ("--ahead", self.ahead):
            if length is not None:
                milliseconds(length, flag)
        if (
            self.period is not None
            and not 0 < milliseconds(self.period, "--period") <= limits.MAX_GAP_MS // 2
        ):
            raise InputError("--period must be from 1ms to 6d.")

    @classmethod
    def checked(cls, **options: Any) -> ReadOptions:
        """Take each flag as a keyword, and name one that is unknown."""
        if "valid_range" in options:
            options["valid_ranges"] = options.pop("valid_range")
        for name in options.keys() - OPTION_NAMES:
            raise InputError(f"there is no option {quoted(name)}. {suggestion(name, OPTION_NAMES)}")
        return cls(**options)


OPTION_NAMES = tuple(option.name for option in fields(ReadOptions))

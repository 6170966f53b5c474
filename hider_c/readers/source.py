"""What every format's reader hands on: named columns of cells that have no type yet."""

from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field

from hider_c import limits
from hider_c.errors import InputError
from hider_c.table.cells import Kind, Piece
from hider_c.table.schema import DateOrder


@dataclass
class Source:
    """An open data file.

    Attributes
    ----------
    sample
        For each column, the text of its first cells.
    pieces
        Reads the rows, once, for the columns with these indexes.
    in_utc, date_order
        What the format declares of its times: the columns that have a zone, and the order in written dates.
    midnight_is_a_date
        Whether the format has no way to tell 00:00 from a date alone.
    decimal
        The decimal mark, or None while the file has not shown it.
    points_in_doubt
        Whether, until then, 1.234 could be over a thousand. 1,234 always could.
    """

    names: list[str]
    sample: list[list[str]]
    pieces: Callable[[Mapping[int, Kind]], Generator[Piece]]
    units: dict[int, str] = field(default_factory=dict)
    has_header: bool = True
    declared_categorical: set[int] = field(default_factory=set)
    declared_unused: set[int] = field(default_factory=set)
    in_utc: set[int] = field(default_factory=set)
    date_order: DateOrder | None = None
    midnight_is_a_date: bool = False
    decimal: str | None = None
    points_in_doubt: bool = False
    line_word: str = "line"
    notices: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        check_width(len(self.names))


def check_width(n_columns: int) -> None:
    if n_columns > limits.MAX_COLUMNS:
        raise InputError(
            f"there are {n_columns:,} columns, and the limit is {limits.MAX_COLUMNS:,}. Export fewer."
        )


def check_size(n_rows: int, n_columns: int) -> None:
    if n_rows * n_columns > limits.MAX_CELLS:
        raise InputError(
            f"{n_rows:,} rows of {n_columns:,} columns are past the limit of {limits.MAX_CELLS:,} cells.\n"
            "  Export a shorter period or fewer columns."
        )


def check_cell_length(length: int, place: str) -> None:
    if length > limits.MAX_CELL_LENGTH:
        raise InputError(
            f"{place}: a cell has {length:,} characters, and the limit is {limits.MAX_CELL_LENGTH:,}. "
            "Shorten it."
        )

"""What every format's reader hands on: named columns of cells that have no type yet."""

from __future__ import annotations

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hider_c import limits
from hider_c.data import words
from hider_c.errors import InputError, quoted, suggestion

# How a column is best fetched. Any cell may still come as text, and one of a "number" column as a number.
Kind = Literal["number", "text", "time"]

_NO_TEXTS: NDArray[Any] = np.empty(0, dtype=object)
_NO_CODES: NDArray[np.int32] = np.empty(0, dtype=np.int32)


class Cells(NamedTuple):
    """Some rows of one column. A cell is a number, a text or empty.

    Attributes
    ----------
    lines
        Where each row stands in the file.
    numbers
        NaN where the cell is not a number, or None if no cell is.
    codes
        Indexes into ``texts``, -1 where the cell is not text, or None if no cell is.
    texts
        Each is used by some cell. A column of times may hold them as UTF-8 bytes, with repeats.
    """

    lines: NDArray[Any]
    numbers: NDArray[Any] | None = None
    codes: NDArray[Any] | None = None
    texts: NDArray[Any] = _NO_TEXTS

    @classmethod
    def of_texts(cls, lines: NDArray[Any], texts: Any) -> Cells:
        return cls(lines, None, *_factorized(texts))

    def filled_numbers(self) -> NDArray[Any]:
        return np.full(len(self.lines), np.nan, dtype=np.float32) if self.numbers is None else self.numbers

    def spread(self, per_text: NDArray[Any], elsewhere: object) -> NDArray[Any]:
        """Give each row the entry for its text."""
        lookup = np.concatenate([per_text, np.array([elsewhere], dtype=per_text.dtype)])
        return lookup.repeat(len(self.lines)) if self.codes is None else lookup.take(self.codes)

    def counts(self) -> NDArray[np.intp]:
        """How many cells hold each text."""
        return np.bincount(
            _NO_CODES if self.codes is None else self.codes + 1, minlength=len(self.texts) + 1
        )[1:]

    def take(self, rows: NDArray[Any]) -> Cells:
        """Return these rows, with an empty cell for each -1."""
        present = rows >= 0
        numbers = None if self.numbers is None else np.where(present, self.numbers[rows], np.nan)
        if self.codes is None:
            # Only text can be at fault, so the lines are not worth their memory.
            return Cells(np.broadcast_to(0, len(rows)), numbers)
        taken = Cells(self.lines[rows], numbers, np.where(present, self.codes[rows], -1), self.texts)
        used = taken.counts() > 0
        return taken._replace(codes=taken.spread(used.cumsum(dtype=np.int32) - 1, -1), texts=self.texts[used])

    def line_of(self, code: int) -> int:
        return int(self.lines[np.argmax(self.codes == code)])


Piece = dict[int, Cells]


class Collector:
    """Joins the pieces of one column as they come, so that its numbers are not all held twice."""

    def __init__(self, number_type: type[np.floating[Any]]) -> None:
        self._numbers = np.empty(0, dtype=number_type)
        self._n_rows = self._n_numbers = 0
        self._with_text: list[tuple[int, Cells]] = []

    def add(self, cells: Cells) -> None:
        if cells.numbers is not None:
            self._extend(self._n_rows + len(cells.lines))
            with np.errstate(over="ignore"):
                self._numbers[self._n_rows : self._n_numbers] = cells.numbers
        if cells.codes is not None:
            self._with_text.append((self._n_rows, cells._replace(numbers=None)))
        self._n_rows += len(cells.lines)

    def joined(self, lines: NDArray[Any]) -> Cells:
        numbers = None
        if self._n_numbers:
            self._extend(self._n_rows)
            numbers = self._numbers[: self._n_rows]
        if not self._with_text:
            return Cells(lines, numbers)
        texts = np.concatenate([part.texts for _, part in self._with_text])
        if texts.dtype != object:
            return Cells(lines, numbers, np.arange(len(texts), dtype=np.int32), texts)
        renumbered, texts = _factorized(texts)
        codes = np.full(len(lines), -1, dtype=np.int32)
        for start, part in self._with_text:
            codes[start : start + len(part.lines)] = part.spread(renumbered[: len(part.texts)], -1)
            renumbered = renumbered[len(part.texts) :]
        return Cells(lines, numbers, codes, texts)

    def _extend(self, n_numbers: int) -> None:
        if n_numbers > len(self._numbers):
            # Spare room costs no memory until it is written to.
            larger = np.empty(max(2 * n_numbers, min(64 * n_numbers, 2**21)), dtype=self._numbers.dtype)
            larger[: self._n_numbers] = self._numbers[: self._n_numbers]
            self._numbers = larger
        self._numbers[self._n_numbers : self._n_rows] = np.nan
        self._n_numbers = n_numbers


@dataclass
class Source:
    """An open data file.

    Attributes
    ----------
    sample
        For each column, the text of its first cells.
    pieces
        Reads the rows, once, for the columns with these indexes.
    decimal
        The decimal mark, or None while the file has not shown it.
    points_in_doubt
        Whether, until then, 1.234 could be over a thousand. 1,234 always could.
    """

    names: list[str]
    sample: list[list[str]]
    pieces: Callable[[Mapping[int, Kind]], Generator[Piece]]
    units: dict[int, str] = field(default_factory=dict)
    declared_categorical: set[int] = field(default_factory=set)
    declared_unused: set[int] = field(default_factory=set)
    decimal: str | None = None
    points_in_doubt: bool = False
    line_word: str = "line"
    notices: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        check_width(len(self.names))


class Names:
    """Finds columns by name, forgiving case, spaces, hyphens and underscores where that leaves one match."""

    def __init__(self, names: Sequence[str], noun: str = "column") -> None:
        self.names, self.noun = names, noun

    def matches(self, name: str) -> list[int]:
        return self._exact.get(words.clean(name)) or self._loose.get(words.name_key(name), [])

    def find(self, name: str, purpose: str) -> int:
        found = self.matches(name)
        if not found:
            raise InputError(
                f"there is no {self.noun} {quoted(name)} {purpose}. {suggestion(name, self.names)}"
                + self._header_hint()
            )
        if len(found) > 1:
            raise InputError(
                f"{self.noun}s {found[0] + 1} and {found[1] + 1} are both called {quoted(name)}. "
                "Rename one of them."
            )
        return found[0]

    def _header_hint(self) -> str:
        if self.noun != "column" or not any(map(words.is_number, self.names)):
            return ""
        return "\n  If no line names the columns, add --header-line 0, and they are called x0, x1 and so on."

    @cached_property
    def _exact(self) -> dict[str, list[int]]:
        return self._grouped(str)

    @cached_property
    def _loose(self) -> dict[str, list[int]]:
        return self._grouped(words.name_key)

    def _grouped(self, key: Callable[[str], str]) -> dict[str, list[int]]:
        groups: dict[str, list[int]] = {}
        for index, name in enumerate(self.names):
            groups.setdefault(key(name), []).append(index)
        return groups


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


def _factorized(texts: Any) -> tuple[NDArray[np.int32], NDArray[np.object_]]:
    codes, distinct = pd.factorize(texts)
    return codes.astype(np.int32), np.array(list(map(str, distinct.tolist())), dtype=object)

"""Columns of cells that have no type yet."""

from collections.abc import Sequence
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd

from hider_c._core.cells import split
from hider_c.table.encoder import read_number, spelling

# How a column is best fetched. Any cell may still come as text, and one of a "number" column as a number.
Kind = Literal["number", "text", "time"]

_SAMPLE_ROWS, _SAMPLE_RUN = 2**18, 64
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
        Each is used by some cell. A column of times may hold them as UTF-8 bytes or datetimes, with repeats.
    """

    lines: NDArray[Any]
    numbers: NDArray[Any] | None = None
    codes: NDArray[Any] | None = None
    texts: NDArray[Any] = _NO_TEXTS

    @classmethod
    def of_texts(cls, lines: NDArray[Any], texts: Any) -> Cells:
        return cls(lines, None, *_factorized(texts))

    @classmethod
    def of_values(cls, lines: NDArray[Any], values: Any, kind: Kind, decimal: str | None = None) -> Cells:
        """Take the cells of a frame's column as a file would have given them."""
        if kind != "text" and isinstance(values, np.ndarray) and values.dtype.kind in "fiub":
            return cls(lines, values if values.dtype.kind == "f" else values.astype(np.float64))
        if kind != "text" and values.dtype.kind == "m":
            return cls(lines, np.asarray(values) / np.timedelta64(1, "s"))
        if kind == "time" and values.dtype.kind == "M":
            # With a zone, this gives UTC.
            return cls(lines, None, np.arange(len(lines), dtype=np.int32), np.asarray(values, dtype="M8[us]"))
        if values.dtype.kind in "mM":
            values = pd.Index(values).total_seconds() if values.dtype.kind == "m" else pd.Index(values)
        codes, distinct = pd.factorize(values)
        distinct = distinct if isinstance(distinct, np.ndarray) else distinct.tolist()
        texts = [cell if isinstance(cell, str) else spelling(cell) for cell in distinct]
        if kind != "number" and len(set(texts)) == len(texts):
            return cls(lines, None, codes.astype(np.int32), np.array(list(map(str, texts)), dtype=object))
        if kind != "number":
            renumbered, different = _factorized(np.array(texts, dtype=object))
            return cls(lines, None, np.append(renumbered, np.int32(-1))[codes], different)
        numbers = _plain_numbers(texts, decimal)
        for index, cell in enumerate(distinct):
            if not isinstance(cell, str) and isinstance(cell, Real):
                numbers[index] = read_number(cell)
        is_text = np.isnan(numbers)
        text_codes = np.append(np.where(is_text, is_text.cumsum() - 1, -1), -1).astype(np.int32)
        return cls(
            lines,
            None if is_text.all() else np.append(numbers, np.nan).take(codes),
            text_codes[codes] if is_text.any() else None,
            np.array(texts, dtype=object)[is_text],
        )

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
        codes = np.where(present, self.codes[rows], -1)
        return Cells(self.lines[rows], numbers, codes, self.texts).without_unused_texts()

    def without_unused_texts(self) -> Cells:
        used = self.counts() > 0
        return self._replace(codes=self.spread(used.cumsum(dtype=np.int32) - 1, -1), texts=self.texts[used])

    def blanked(self, good: NDArray[np.bool_]) -> Cells:
        return (
            self
            if good.all()
            else self.take(np.where(good, np.arange(len(good)), -1))._replace(lines=self.lines)
        )

    def line_of(self, code: int) -> int:
        return int(self.lines[np.argmax(self.codes == code)])


Piece = dict[int, Cells]


class Collector:
    """Joins the pieces of one column as they come, so that its numbers are not all held twice."""

    def __init__(self, number_type: type[np.floating[Any]]) -> None:
        self._numbers = np.empty(0, dtype=number_type)
        self._n_numbers = 0
        self._with_text: list[tuple[int, Cells]] = []

    def add(self, cells: Cells, start: int) -> None:
        """Take the cells from row ``start`` on. Rows that were passed over are empty."""
        if cells.numbers is not None:
            self._extend(start, start + len(cells.lines))
            with np.errstate(over="ignore"):
                self._numbers[start : self._n_numbers] = cells.numbers
        if cells.codes is not None and len(cells.texts):
            self._with_text.append((start, cells._replace(numbers=None)))

    def n_changes(self) -> int:
        return sum(
            int(np.count_nonzero(np.diff(part.codes)))
            for _, part in self._with_text
            if part.codes is not None
        )

    def joined(self, lines: NDArray[Any]) -> Cells:
        numbers = None
        if self._n_numbers:
            self._extend(len(lines), len(lines))
            numbers = self._numbers[: len(lines)]
        if not self._with_text:
            return Cells(lines, numbers)
        texts = np.concatenate([part.texts for _, part in self._with_text])
        renumbered, texts = _factorized(texts)
        codes = np.full(len(lines), -1, dtype=np.int32)
        for start, part in self._with_text:
            codes[start : start + len(part.lines)] = part.spread(renumbered[: len(part.texts)], -1)
            renumbered = renumbered[len(part.texts) :]
        return Cells(lines, numbers, codes, texts)

    def _extend(self, start: int, n_numbers: int) -> None:
        if n_numbers > len(self._numbers):
            # Spare room costs no memory until it is written to. From 4 MiB on, that is in huge pages.
            larger = np.empty(max(2 * n_numbers, min(64 * n_numbers, 10**6)), dtype=self._numbers.dtype)
            larger[: self._n_numbers] = self._numbers[: self._n_numbers]
            self._numbers = larger
        self._numbers[self._n_numbers : start] = np.nan
        self._n_numbers = n_numbers


def whole(pieces: Sequence[Cells]) -> Cells:
    """Join the pieces of a column."""
    if len(pieces) == 1:
        return pieces[0]
    collector, lines = Collector(np.float64), list[NDArray[Any]]()
    for cells in pieces:
        collector.add(cells, sum(map(len, lines)))
        lines.append(cells.lines)
    return collector.joined(np.concatenate(lines))


def sampled(pieces: Sequence[Cells]) -> Cells:
    """Take enough cells to tell a column's type by: short runs from all over it."""
    if len(pieces) == 1:
        return pieces[0]
    samples = []
    for cells in pieces:
        is_filled = ~np.isnan(cells.filled_numbers()) | cells.spread(cells.texts != "", False)
        # Each piece starts at its first filled cell, so that a column that is seldom filled shows too.
        stride = max(len(is_filled) * len(pieces) // _SAMPLE_ROWS, 1) * _SAMPLE_RUN
        rows = np.add.outer(np.arange(is_filled.argmax(), len(is_filled), stride), np.arange(_SAMPLE_RUN))
        samples.append(cells.take(rows[rows < len(is_filled)]))
    return whole(samples)


def _plain_numbers(texts: list[str], decimal: str | None) -> NDArray[np.float64]:
    """Read texts with the kernel that reads files. It leaves NaN for all that needs a closer look."""
    text = "\n".join([*texts, ""]).encode(errors="replace")
    cells = split(text, 0x1F, 1, len(text), False)
    if cells is None or len(cells) != len(texts):
        return np.full(len(texts), np.nan)
    numbers: NDArray[np.float64] = cells.numbers([0], ord(decimal or "."))[0][0]
    return numbers


def _factorized(texts: Any) -> tuple[NDArray[np.int32], NDArray[np.object_]]:
    codes, distinct = pd.factorize(texts)
    return codes.astype(np.int32), np.array(list(map(str, distinct.tolist())), dtype=object)

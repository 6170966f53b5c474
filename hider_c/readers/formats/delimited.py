"""CSV and its kin."""

import csv
import re
from collections.abc import Callable, Collection, Generator, Iterator
from contextlib import suppress
from itertools import chain, dropwhile, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hider_c import limits
from hider_c._core.cells import Split, split
from hider_c.errors import InputError
from hider_c.readers import times
from hider_c.readers.formats.blocks import Block, ahead
from hider_c.readers.formats.layout import (
    Layout,
    Row,
    find_layout,
    first_rows,
    header_scores,
    is_blank,
    share_of_values,
    share_that_fit,
)
from hider_c.readers.formats.streams import lines_of
from hider_c.readers.options import ReadOptions
from hider_c.readers.source import Source
from hider_c.table import words

_SEPARATORS = ",;\t| "
_LINE_END = re.compile(rb"\r\n?|\n")
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


class _Lines:
    """The lines of one block, and of the next if a quoted cell runs on into it."""

    def __init__(self, block: bytes, later: Iterator[bytes], number: int = 0) -> None:
        self._block, self._later = lines_of([block]), later
        self.number = number

    def rows(self, separator: str) -> Generator[Row, None, int]:
        while line := next(self._block, ""):
            self.number += 1
            if line == "\n":
                yield self.number, [""]
                continue
            start = self.number
            line = line.strip().replace("\t", " ") + "\n" if separator == " " else line
            if line.count(separator) > 50 * limits.MAX_COLUMNS:
                raise InputError(
                    f"line {start}: there are more than {limits.MAX_COLUMNS:,} columns, the limit."
                )
            if '"' in line:
                yield start, self._split_quoted(line, separator)
            elif line != "\n":
                yield start, line.split() if separator == " " else line[:-1].split(separator)
        return self.number

    def _split_quoted(self, line: str, separator: str) -> list[str]:
        start = self.number
        try:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            if not cells[-1].endswith("\n"):
                return cells
            # Strict, or a quote that is never closed would swallow the rows after it.
            lines = chain([line], iter(self._next_line, ""))
            return next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
        except csv.Error as error:
            raise InputError(
                f"line {start}: a quote is not closed within {limits.MAX_CELL_LENGTH:,} characters, "
                'the limit for a cell.\n  Close it. Inside quotes, write a quote twice: "6"" pipe".'
            ) from error

    def _next_line(self) -> str:
        self.number += 1
        if not (line := next(self._block, "")):
            self._block = lines_of([next(self._later, b"")])
            line = next(self._block, "")
        return line


class Form(NamedTuple):
    """How a file is written. ``heading`` is its rows from the header down to the first of the data."""

    separator: str
    layout: Layout
    decimal: str | None
    points_in_doubt: bool
    heading: list[Row]


def read_delimited(
    head: bytes,
    later: Iterator[bytes],
    options: ReadOptions,
    wanted: Collection[str],
    keeps_rows: bool,
    forms: list[Form],
) -> Source:
    """``forms`` are those of earlier files. Finding one takes longer than reading a day's rows."""
    form = next((form for form in forms[-8:] if _has_form(head, form)), None)
    if form is None:
        forms.append(form := _form_of(head, options, wanted))
    layout = form.layout.for_another_file(keeps_rows)
    texts, separator = chain([after_lines(head, layout.first_line - 1)], later), form.separator
    blocks = blocks_of(
        texts,
        separator,
        layout,
        lambda *where: _Lines(*where).rows(separator),
        lambda text: None if separator == " " else text,
    )
    return layout.source(blocks, form.decimal, points_in_doubt=form.points_in_doubt)


def _form_of(head: bytes, options: ReadOptions, wanted: Collection[str]) -> Form:
    def sample(separator: str) -> Iterator[Row]:
        return _Lines(head, iter(())).rows(separator)

    separator = _SEPARATOR_NAMES.get(options.separator or "", options.separator) or max(
        (mark for mark in _SEPARATORS if mark == "," or mark.encode() in head),
        key=lambda mark: _fit(sample(mark), wanted, options.header_line),
    )
    rows = first_rows(sample(separator), options.header_line)
    layout = find_layout(rows, wanted, options.header_line, "line")
    decimal = options.decimal or words.decimal_mark(layout.sample)
    # Where commas are the decimal mark, spreadsheets separate cells with semicolons or tabs.
    in_doubt = separator == ";" or (separator != "," and any(map(_looks_grouped, layout.sample)))
    heading = [row for row in rows if row[0] < layout.first_line]
    heading = list(dropwhile(lambda row: row[1] != layout.header, heading))
    return Form(separator, layout, decimal, in_doubt, heading)


def _has_form(head: bytes, form: Form) -> bool:
    """Whether a file has the same heading in the same lines, and then times and numbers written alike."""
    if not form.heading or len(form.layout.rows) < 3 or (form.decimal is None and form.points_in_doubt):
        return False
    rows = _until_fault(_Lines(head, iter(())).rows(form.separator))
    rows = dropwhile(lambda row: row[0] < form.heading[0][0], rows)
    if list(islice(rows, len(form.heading))) != form.heading:
        return False
    first = [cells for _, cells in islice(rows, 3)]
    if not first or not share_of_values([(0, first[0])]):
        return False
    if list(map(times.shape_of, first[0])) != list(map(times.shape_of, form.layout.rows[0][1])):
        return False
    mark = words.decimal_mark(zip(*first, strict=False)) if form.separator != "," or b'"' in head else None
    return mark in (None, form.decimal)


def _fit(rows: Iterator[Row], wanted: Collection[str], header_line: int | None) -> tuple[float, ...]:
    """Score a separator by the rows that it gives."""
    first = []
    with suppress(InputError):
        first = first_rows(_until_fault(rows), header_line)
    if not first:
        return ()
    scores = header_scores(first, wanted) if header_line is None else header_scores(first[:1], wanted)
    position = scores.index(max(scores))
    return (
        scores[position][0],
        len(first[position][1]) > 1,
        round(share_that_fit(first[position:]), 1),
        share_of_values(first),
    )


def _until_fault(rows: Iterator[Row]) -> Iterator[Row]:
    with suppress(InputError):
        yield from rows


def _looks_grouped(texts: list[str]) -> bool:
    """Whether a column holds the likes of both 950 and 1.200."""
    return all(any(re.fullmatch(shape, text) for text in texts) for shape in (r"\d{3}", r"\d\.\d{3}"))


def after_lines(text: bytes, n_lines: int) -> bytes:
    return text[max((line.end() for line in islice(_LINE_END.finditer(text), n_lines)), default=0) :]


def blocks_of(
    texts: Iterator[bytes],
    separator: str,
    layout: Layout,
    rows_of: Callable[[bytes, Iterator[bytes], int], Generator[Row, None, int]],
    plain: Callable[[bytes], bytes | None],
) -> Iterator[Block]:
    """Pass regular text on as it is, and split the rest in Python. The texts begin at the first line of data.

    ``rows_of`` gets a text, those after it and the lines before it, and returns the number of its last line.
    ``plain`` gives a text as it would be in a CSV file, or None if it cannot.
    """
    n_lines, width = layout.first_line - 1, len(layout.header)

    def with_cells(text: bytes) -> tuple[bytes, Split | None]:
        cells = (regular := plain(text)) and split(
            regular, ord(separator), width, limits.MAX_CELL_LENGTH, True
        )
        is_regular = (
            regular and cells and not _holds_more_than_data(regular, cells.line_starts(), separator, layout)
        )
        return text, cells if is_regular and cells else None

    def counted_rows(text: bytes) -> Iterator[Row]:
        nonlocal n_lines
        n_lines = yield from rows_of(text, (block for block, _ in blocks), n_lines)

    # Each column of each block takes some time, so a wide table needs larger ones.
    larger = (b"".join([text, *islice(texts, min(width // 500, 15))]) for text in texts)
    blocks = ahead(with_cells, larger)
    for text, cells in blocks:
        if not cells or layout.holds_notes:
            yield from layout.blocks(counted_rows(text))
        else:
            yield Block(cells, np.arange(n_lines + 1, n_lines + 1 + len(cells)))
            n_lines += len(cells)


def _holds_more_than_data(text: bytes, starts: NDArray[np.int32], separator: str, layout: Layout) -> bool:
    """Whether some line is empty or repeats the header, or the last is a note."""

    def cells_at(start: int) -> list[str]:
        line = text[start : text.index(b"\n", start)].decode().removesuffix("\r")
        return next(csv.reader([line], delimiter=separator), None) or [""]

    data = np.frombuffer(text, dtype=np.uint8)
    is_filler = np.zeros(256, dtype=bool)
    is_filler[list(f' \t\r\n"{separator}'.encode())] = True
    empty, headed = starts, starts + (data[starts] == ord('"'))
    for offset in range(min(len(layout.header), 12)):
        empty = empty[is_filler[data[empty + offset]]]
    for offset, byte in enumerate(
        separator.join(layout.header[:2]).encode()[: max(len(layout.header[0]), 2)]
    ):
        headed = headed[data.take(headed + offset, mode="clip") == byte]
    suspects = [*empty, *starts[np.searchsorted(starts, headed, side="right") - 1]]
    if any(is_blank(cells := cells_at(start)) or cells == layout.header for start in suspects):
        return True
    return layout.is_note(cells_at(starts[-1]))

"""Find the table among the titles, units, notes and totals that surround it."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, islice, pairwise
from statistics import median

from hider_c import limits
from hider_c.errors import InputError, quoted
from hider_c.readers import times
from hider_c.readers.formats import streams
from hider_c.readers.formats.blocks import UNIT_SEPARATOR, Block, parsed
from hider_c.readers.long import MARKER, names_long_columns
from hider_c.readers.source import Source, check_cell_length, check_width
from hider_c.table import encoder, words

# A row's line number and its cells.
Row = tuple[int, list[str]]

_SAMPLE_ROWS, _SAMPLE_CELLS = 1000, 5000
_MOST_TITLE_ROWS, _MOST_UNIT_ROWS, _MOST_NOTE_ROWS = 100, 12, 20
_LONGEST_UNIT = 10
_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|average|avg|mean|min(imum)?|max(imum)?|count):?")
# Loggers leave out a row's last cells if they are a remark, or tags in brackets that have no reading yet.
_MAY_BE_CUT_OFF = re.compile(r"(?i)\s*|\[\w+\]\S.*|(comment|remark|note)s?")


@dataclass
class Layout:
    """The columns of a table, and its first data rows. It keeps later rows to that shape.

    The data begin at ``first_line``. With ``keeps_rows``, a row of empty cells is data too.
    """

    header: list[str]
    rows: list[Row]
    units: dict[int, str] = field(default_factory=dict)
    line_word: str = "line"
    notices: list[str] = field(default_factory=list)
    first_line: int = 1
    keeps_rows: bool = False
    has_header: bool = True
    _notes: list[Row] = field(default_factory=list)

    @cached_property
    def sample(self) -> list[list[str]]:
        """The text of each column's first cells, without the empty ones."""
        end = len(self.rows)
        while end > 1 and self.is_note(self.rows[end - 1][1]):
            end -= 1
        return _columns([cells for _, cells in self.rows[:end] if cells != self.header], len(self.header))

    def for_another_file(self, keeps_rows: bool) -> Layout:
        """Copy all that has been worked out from the first rows, but nothing that reading adds."""
        layout = copy(self)
        layout.units, layout.notices, layout._notes = dict(self.units), list(self.notices), []
        layout.keeps_rows = keeps_rows
        return layout

    def source(
        self, blocks: Iterable[Block], decimal: str | None, *, points_in_doubt: bool = False
    ) -> Source:
        mark = decimal or (None if points_in_doubt else ".")
        return Source(
            list(map(encoder.clean, self.header)),
            self.sample,
            lambda kinds: parsed(self._ended(blocks), kinds, mark),
            self.units,
            has_header=self.has_header,
            decimal=decimal,
            points_in_doubt=points_in_doubt,
            line_word=self.line_word,
            notices=self.notices,
        )

    def blocks(self, rows: Iterable[Row]) -> Iterator[Block]:
        """Check the rows' widths, and leave out empty rows, comments and repeats of the header."""
        texts: list[str] = []
        lines: list[int] = []
        size, width = 0, len(self.header)
        for line, cells in self._data(rows):
            if len(cells) != width:
                cells = self._fitted(line, cells)
            text = UNIT_SEPARATOR.join(cells)
            if len(text) > limits.MAX_CELL_LENGTH:
                check_cell_length(max(map(len, cells)), f"{self.line_word} {line}")
            if text.count(UNIT_SEPARATOR) >= width or "\n" in text or "\r" in text or "\0" in text:
                text = UNIT_SEPARATOR.join(map(encoder.clean, cells))
            texts.append(text)
            lines.append(line)
            if (size := size + len(text)) > streams.BLOCK_BYTES:
                yield Block.of_rows(texts, lines, width)
                texts, lines, size = [], [], 0
        if texts:
            yield Block.of_rows(texts, lines, width)

    def is_note(self, cells: list[str]) -> bool:
        """Whether a row would be a total or a remark if no data came after it."""
        first = cells[0] or next(filter(None, cells), "")
        if first[:1].isdigit() or first in self._first_cells:
            return False
        if _TOTAL.fullmatch(first.strip().lower()):
            return self._starts_with_values or sum(map(bool, cells)) < min(self._fills)
        alone = len(self.header) > 1 and not "".join(cells[1:]).strip()
        return alone and (len(cells) == 1 or self._starts_with_values) and not _is_reading(first)

    @property
    def holds_notes(self) -> bool:
        return bool(self._notes)

    def _data(self, rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            cells = row[1]
            if is_blank(cells) or cells == self.header:
                if self.keeps_rows and len(cells) >= len(self.header) and not "".join(cells).strip():
                    yield row
                continue
            if self.is_note(cells) and len(self._notes) < _MOST_NOTE_ROWS:
                if not cells[0].startswith(("#", "//", "```")):
                    self._notes.append(row)
                continue
            if self._notes:
                yield from self._notes
                self._notes.clear()
            yield row

    def _ended(self, blocks: Iterable[Block]) -> Iterator[Block]:
        yield from blocks
        for line, cells in self._notes:
            first = next(filter(None, cells))
            self.notices.append(
                f"Left out {self.line_word} {line}, {quoted(first)}: it is a total or a note."
            )

    def _fitted(self, line: int, cells: list[str]) -> list[str]:
        width = len(self.header)
        if _fits(self.header, cells):
            return cells[:width] + [""] * (width - len(cells))
        raise InputError(
            f"{self.line_word} {line}: there are {len(cells):,} cells, but {width:,} columns.\n"
            "  Mend or delete that row. A cell that holds the separator needs quotes around it."
        )

    @cached_property
    def _body(self) -> list[list[str]]:
        return [
            cells for _, cells in self.rows[: max(len(self.rows) - _MOST_NOTE_ROWS, len(self.rows) // 2, 1)]
        ]

    @cached_property
    def _first_cells(self) -> set[str]:
        return {cells[0] for cells in self._body if len(cells) > 1 and cells[0]}

    @cached_property
    def _fills(self) -> list[int]:
        return [sum(map(bool, cells)) for cells in self._body] or [0]

    @cached_property
    def _starts_with_values(self) -> bool:
        return _mostly_values([next(filter(None, cells)) for cells in self._body])


def is_blank(cells: Sequence[str]) -> bool:
    if cells and cells[0][:1].isalnum():
        return False
    # Ctrl-Z ends some files from old loggers.
    text = "".join(cells).strip(" \t\xa0\0\x1a")
    return not text.strip() or text.startswith(MARKER)


def first_rows(rows: Iterator[Row], header_line: int | None = None) -> list[Row]:
    """Take enough rows to show the header and what the columns hold."""
    taken, n_cells = [], 0
    for line, cells in rows:
        if line >= (header_line or 0) and not is_blank(cells):
            check_width(len(cells))
            check_cell_length(max(map(len, cells)), f"line {line}")
            taken.append((line, cells))
            n_cells += len(cells)
            enough = (
                n_cells > _SAMPLE_CELLS and len(taken) > 12 + (n_cells < 8 * _SAMPLE_CELLS) * _MOST_TITLE_ROWS
            )
            if enough or len(taken) >= _SAMPLE_ROWS:
                break
    return taken


def header_scores(rows: list[Row], wanted: Collection[str]) -> list[tuple[int, int]]:
    """Score each early row as the header: by the wanted names in it, and then by all its names."""
    keys = {words.name_key(name) for name in wanted}
    filled = [[cell for cell in cells if cell.strip()] for _, cells in rows[:_MOST_TITLE_ROWS]]
    fullest = filled.index(max(filled, key=len))
    scores = []
    for position, cells in enumerate(filled):
        # Numbers may name columns, but not below the first row that is full.
        if position > fullest and any(map(_is_value, cells)):
            scores.append((0, 0))
            continue
        names = set(map(words.name_key, cells))
        n_wanted = len(names & keys) + 2 * names_long_columns(cells)
        scores.append((n_wanted, len(names) - sum(map(_is_value, set(cells))) * (not n_wanted)))
    return scores


def find_layout(rows: list[Row], wanted: Collection[str], header_line: int | None, line_word: str) -> Layout:
    if not rows:
        raise InputError(
            f"there is nothing at {line_word} {header_line}." if header_line else "the file is empty."
        )
    if header_line == 0:
        return _without_header(rows, line_word, [])
    scores = [(0, 0)] if header_line else header_scores(rows, wanted)
    position = scores.index(max(scores))
    (line, header), below = rows[position], rows[position + 1 :]
    if not header_line and _has_dates_throughout(rows[: position + 2]):
        return _without_header(
            rows, line_word, [f"No {line_word} names the columns. They are x0, x1 and so on."]
        )
    notices = (
        [f"The columns are named in {line_word} {line}; what is above it is left out."] if position else []
    )
    if _has_row_names(header, below):
        header = ["", *header]
    n_described = _count_descriptions([cells for _, cells in below], len(header))
    described, first_line = below[:n_described], (below[n_described - 1][0] if n_described else line) + 1
    layout = Layout(header, below[n_described:], {}, line_word, notices, first_line)
    # A heading over several columns leaves their names equal or empty, and the next row tells them apart.
    names = [
        name for name, sample in zip(header, layout.sample, strict=True) if sample and not _is_time(sample)
    ]
    if described and len(described[0][1]) >= len(header) and len(set(names) - {""}) < len(names):
        spread = list(accumulate(header, lambda left, name: name or left, initial=""))[1:]
        joined = [
            name if own.strip() in ("", name) else f"{name} {own}"
            for name, own in zip(spread, described[0][1], strict=False)
        ]
        if len(set(joined)) == len(joined):
            layout.header, described = joined, described[1:]
    given = {
        line: {index: unit for index, cell in enumerate(cells) if (unit := _unit(cell))}
        for line, cells in described
    }
    n_units = {line: sum(words.is_unit(unit) for unit in units.values()) for line, units in given.items()}
    short = [
        line
        for line, units in given.items()
        if n_units[line] or median([*map(len, units.values())] or [0]) <= _LONGEST_UNIT
    ]
    units_line = max(short, key=n_units.__getitem__, default=None)
    layout.units = given.get(units_line or 0, {})
    notices += [
        f"Took {line_word} {line} as the columns' {'units' if line == units_line else 'descriptions'}."
        for line in given
    ]
    return layout


def _without_header(rows: list[Row], line_word: str, notices: list[str]) -> Layout:
    names = [f"x{index}" for index in range(len(rows[0][1]))]
    return Layout(names, rows, {}, line_word, notices, rows[0][0], has_header=False)


def _has_dates_throughout(rows: list[Row]) -> bool:
    """Whether some column has a date in each of these rows, so that none of them is a heading."""
    columns = zip(*(cells for _, cells in rows), strict=False)
    return any(all(shape and shape.has_date for shape in map(times.shape_of, cells)) for cells in columns)


def _fits(header: list[str], cells: list[str]) -> bool:
    # A short row may have lost any cell, so it is padded only where that is the custom.
    return is_blank(cells[len(header) :]) and all(map(_MAY_BE_CUT_OFF.fullmatch, header[len(cells) :]))


def share_that_fit(rows: list[Row]) -> float:
    """Give the share of the rows that can be read under the first."""
    header = rows[0][1]
    if _has_row_names(header, rows[1:]):
        return 1.0
    return sum(_fits(header, cells) for _, cells in rows) / len(rows)


def _has_row_names(header: list[str], rows: list[Row]) -> bool:
    """R writes no heading over its first column, which numbers or names the rows."""
    if (
        len(rows) < 3
        or any(len(cells) != len(header) + 1 for _, cells in rows)
        or is_blank([cells[-1] for _, cells in rows])
    ):
        return False
    names = [cells[0].strip() for _, cells in rows]
    if all(map(words.is_whole, names)):
        return all(int(one) < int(other) for one, other in pairwise(names))
    return len(set(names)) == len(names) and not any(map(words.is_number, names))


def _is_time(sample: list[str]) -> bool:
    return times.shape_of(sample[0]) is not None


def share_of_values(rows: list[Row]) -> float:
    cells = [cell for _, row in rows[-5:] for cell in row[:50] if cell.strip()]
    # A date with its time counts twice, or cutting it at the space would seem to find more values.
    sizes = [len(cell.split()) for cell in cells if _is_value(cell)]
    return sum(sizes) / max(sum(sizes) + len(cells) - len(sizes), 1)


def _count_descriptions(rows: list[list[str]], width: int) -> int:
    """Count the rows under the header that hold words where the data holds numbers and times."""
    n_wordy = next((index for index, cells in enumerate(rows) if any(map(_is_value, cells))), 0)
    if not 0 < n_wordy <= _MOST_UNIT_ROWS:
        return 0
    columns = _columns(rows[n_wordy:], width)
    holds_values = [_mostly_values(column) for column in columns]
    for count, cells in enumerate(rows[:n_wordy]):
        above = [(index, cell) for index, cell in enumerate(cells[:width]) if cell.strip()]
        is_data = any(
            not holds_values[index] and cell in columns[index] and cell != "-" for index, cell in above
        )
        over_values = [cell.strip() for index, cell in above if holds_values[index]]
        if is_data or all(cell != "-" and words.is_status(cell) for cell in over_values):
            return count
    return n_wordy


def _unit(cell: str) -> str:
    unit = encoder.clean(cell)
    unit = unit[1:-1].strip() if re.fullmatch(r"\[.*\]|\([^()]*\)", unit) else unit
    return "" if unit == "-" else unit


def _columns(rows: list[list[str]], width: int) -> list[list[str]]:
    return [
        [cells[index] for cells in rows if index < len(cells) and cells[index].strip()]
        for index in range(width)
    ]


def _is_value(cell: str) -> bool:
    return words.is_number(cell) or times.shape_of(cell) is not None


def _is_reading(cell: str) -> bool:
    return _is_value(cell) or words.is_status(cell)


def _mostly_values(cells: Iterable[str]) -> bool:
    first = list(islice((cell for cell in cells if not words.is_status(cell)), 9))
    return 2 * sum(map(_is_value, first)) > len(first)

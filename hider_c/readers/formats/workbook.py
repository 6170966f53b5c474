"""Excel and OpenDocument workbooks."""

from collections.abc import Collection, Iterator
from datetime import timedelta
from itertools import islice
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
    load_workbook,
)

from hider_c.errors import InputError, printable, quoted
from hider_c.readers.formats import streams
from hider_c.readers.formats.layout import Row, find_layout, first_rows, header_scores
from hider_c.readers.options import ReadOptions
from hider_c.readers.source import Source
from hider_c.table import words
from hider_c.table.names import Names


def read_workbook(
    stream: streams.Stream, options: ReadOptions, wanted: Collection[str], keeps_rows: bool
) -> Source:
    sheets = _sheets(stream, options.sheet)
    fits = [_fit(sheet, wanted) for sheet in sheets] if len(sheets) > 1 else [(0, 0)]
    sheet = sheets[fits.index(max(fits))]
    # Only numbers that were typed as text have a decimal mark. The others are written to match.
    first = islice(sheet.iter_rows(), 1 + 20_000 // sheet.width)
    typed = (
        [cell for cell in column if cell and isinstance(cell, str)] for column in zip(*first, strict=True)
    )
    decimal = options.decimal or words.decimal_mark(
        [cell for cell in texts if words.is_number(cell)] for texts in typed
    )
    layout = find_layout(
        first_rows(_rows(sheet, decimal or "."), options.header_line), wanted, options.header_line, "row"
    )
    layout.keeps_rows = keeps_rows
    rows = (row for row in _rows(sheet, decimal or ".") if row[0] >= layout.first_line)
    if len(sheets) > 1:
        layout.notices.insert(0, f"Read the sheet {quoted(sheet.name)}. To read another, add --sheet NAME.")
    source = layout.source(layout.blocks(rows), decimal or words.decimal_mark(layout.sample))
    source.midnight_is_a_date = True
    return source


def _sheets(stream: streams.Stream, name: str | None) -> list[CalamineSheet]:
    is_ods = b"opendocument" in stream.peek(100)[:100]
    try:
        workbook = load_workbook(streams.seekable(stream))
        found = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        if name is not None:
            found = [found[Names([sheet.name for sheet in found], "sheet").find(name, "to read")]]
        shown = [sheet for sheet in found if sheet.visible == SheetVisibleEnum.Visible] or found
        sheets = [workbook.get_sheet_by_name(sheet.name, load_merged_cells=not is_ods) for sheet in shown]
    except PasswordError as error:
        raise InputError("this workbook has a password. Save a copy without one.") from error
    except CalamineError as error:
        raise InputError(
            f"cannot read this workbook: {printable(str(error)[:200])}.\n  Save the table again."
        ) from error
    if not (sheets := [sheet for sheet in sheets if sheet.height]):
        raise InputError("the workbook is empty." if name is None else f"the sheet {quoted(name)} is empty.")
    return sheets


def _fit(sheet: CalamineSheet, wanted: Collection[str]) -> tuple[int, int]:
    """Prefer the sheet with the wanted columns, and then the largest."""
    rows = first_rows(islice(_rows(sheet, "."), 200))
    return max(header_scores(rows, wanted))[0] if rows else 0, sheet.height * sheet.width


def _rows(sheet: CalamineSheet, decimal: str) -> Iterator[Row]:
    def text(cell: object) -> str:
        cell = cell.total_seconds() if isinstance(cell, timedelta) else cell
        if type(cell) is float:
            return repr(cell).removesuffix(".0").replace(".", decimal)
        return cell.value if isinstance(cell, CellError) else str(cell)

    # A merged cell's value stands in its first row only. Across, it is a title or a heading, and is left so.
    left = (sheet.start or (0, 0))[1]
    merged = sorted(sheet.merged_cell_ranges or (), reverse=True)
    held: dict[int, tuple[int, object]] = {}
    rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for row, cells in enumerate(rows):
        while merged and merged[-1][0][0] <= row:
            (_, column), (last_row, _) = merged.pop()
            if 0 <= column - left < len(cells):
                held[column - left] = last_row, cells[column - left]
        for column, (last_row, value) in held.items():
            cells[column] = value if row <= last_row else cells[column]
        yield row + 1, list(map(text, cells))

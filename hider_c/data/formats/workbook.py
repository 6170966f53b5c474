"""Excel and OpenDocument workbooks."""

from collections.abc import Collection, Iterator
from itertools import chain, islice
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CellError,
    PasswordError,
    SheetTypeEnum,
    load_workbook,
)

from hider_c.data import words
from hider_c.data.formats import streams
from hider_c.data.formats.layout import Row, find_layout, first_rows, header_scores
from hider_c.data.options import ReadOptions
from hider_c.data.source import Names, Source
from hider_c.errors import InputError, printable, quoted


def read_workbook(stream: streams.Stream, options: ReadOptions, wanted: Collection[str]) -> Source:
    sheets = _sheets(stream, options.sheet)
    fits = [_fit(sheet, wanted) for sheet in sheets] if len(sheets) > 1 else [(0, 0)]
    sheet = sheets[fits.index(max(fits))]
    # Only numbers that were typed as text have a decimal mark. The others are written to match.
    first = islice(sheet.iter_rows(), 1 + 20_000 // sheet.width)
    typed = (
        [cell for cell in column if cell and isinstance(cell, str)] for column in zip(*first, strict=True)
    )
    decimal = options.decimal or words.decimal_mark(
        [cell for cell in each if words.is_number(cell)] for each in typed
    )
    rows = _rows(sheet, decimal or ".")
    layout = find_layout(first_rows(rows, options.header_line), wanted, options.header_line, "row")
    if len(sheets) > 1:
        layout.notices.insert(0, f"Read the sheet {quoted(sheet.name)}. To read another, add --sheet NAME.")
    return layout.source(
        layout.blocks(chain(layout.rows, rows)), decimal or words.decimal_mark(layout.sample)
    )


def _sheets(stream: streams.Stream, name: str | None) -> list[CalamineSheet]:
    try:
        workbook = load_workbook(streams.seekable(stream))
        names = [each.name for each in workbook.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        if name is not None:
            names = [names[Names(names, "sheet").find(name, "to read")]]
        sheets = [workbook.get_sheet_by_name(each, load_merged_cells=False) for each in names]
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
        if type(cell) is float:
            return repr(cell).removesuffix(".0").replace(".", decimal)
        return cell.value if isinstance(cell, CellError) else str(cell)

    rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for number, cells in enumerate(rows, start=1):
        if cells.count("") < len(cells):
            yield number, list(map(text, cells))

"""Type the columns of a grid as inputs: all that can be, or those that a model reads."""

from collections.abc import Collection, Iterable, Iterator

import numpy as np
from msgspec import structs

from hider_c.errors import InputError, listed, quoted
from hider_c.readers import roles
from hider_c.readers.grids import Files
from hider_c.readers.options import ReadOptions
from hider_c.readers.stack import Grid
from hider_c.table import words
from hider_c.table.cells import Cells, sampled
from hider_c.table.names import Names
from hider_c.table.schema import FLOAT32_MAX, Column, NumericColumn, Schema, as_float32
from hider_c.table.series import Series, count_where, parts


class Inputs:
    """An option may name the ``optional`` columns although the files lack them.

    With ``keeps_cells``, ``cells`` has the raw cells of the model's inputs in the last grid.
    """

    def __init__(
        self,
        files: Files,
        options: ReadOptions,
        notices: list[str],
        optional: Collection[str],
        *,
        keeps_cells: bool,
    ) -> None:
        self._files, self._options, self._notices, self._optional = files, options, notices, optional
        self._keeps_cells, self._is_first_grid = keeps_cells, True
        self.cells: tuple[Cells, ...] | None = None

    def found(self, grid: Grid, labels: Series | None) -> list[tuple[Column, Series]]:
        """Read every column that can be an input, and find its type."""
        files, options, encoding = self._files, self._options, self._files.encoding
        every_name = Names([*files.headings, *files.unnamed], files.noun)
        for purpose, given in (
            ("ignore", options.ignore),
            ("keep", options.keep),
            ("read as categories", options.categorical),
        ):
            for name in every_name.split(name for name in given if name not in self._optional):
                if not every_name.matches(name):
                    every_name.find(name, f"to {purpose}")
        names = Names(list(grid.columns))
        ignored, kept, coded = (
            {index for name in every_name.split(given) for index in names.matches(name)}
            for given in (options.ignore, options.keep, options.categorical)
        )
        ranges = {
            names.find(name, "to give a valid range"): ends
            for name, ends in (options.valid_ranges or {}).items()
        }
        typed, empty = [], []
        for index, name in enumerate(names.names):
            if index in ignored:
                files.left_out[name] = "ignored"
                continue
            cells = sampled(pieces := grid.pieces(name))
            encoding.settle_decimal([cells])
            unit = grid.units.get(name, "")
            is_categorical = index in coded or name in files.declared_categorical
            holds_numbers = not is_categorical and encoding.holds_numbers(cells, unit)
            if index not in kept | coded and roles.is_id(
                "#" if name in files.unnamed else name, cells, holds_numbers
            ):
                files.left_out[name] = "an id"
                continue
            if holds_numbers:
                encoding.note_marks(name, pieces, unit)
                readings = pieces if labels is None else _without_remarks(pieces, labels, unit)
                column, values = encoding.new_numbers(name, readings, unit)
            else:
                column, values = encoding.new_categories(name, pieces, as_spelt=index in kept)
            if index in ranges:
                column = self._with_range(column, values, *ranges[index])
            if np.isnan(values[:1]) and all(np.isnan(values[part]).all() for part in parts(values)):
                if name in files.unnamed:
                    continue
                empty.append(quoted(name))
            typed.append((column, values))
        self._notices += [f"No row has a reading for: {listed(empty)}."] * bool(empty)
        return typed

    def of_model(self, grid: Grid, model: Schema) -> list[tuple[Column, Series]]:
        names, encoding = Names(list(grid.columns), self._files.noun), self._files.encoding
        typed, raw, renamed = [], list[Cells](), []
        for column in model.columns:
            if not names.matches(column.name) and not self._is_first_grid:
                grid.columns[column.name] = lambda: [Cells(grid.lines[:])]
                names = Names([*names.names, column.name])
            name = names.names[names.find(column.name, "for the model to read")]
            if name not in grid.columns:
                raise InputError(
                    f"column {quoted(name)} cannot serve twice, and the model reads {quoted(column.name)}. "
                    "Give each input a column of its own."
                )
            pieces = grid.pieces(name)
            raw += pieces if self._keeps_cells else []
            if isinstance(column, NumericColumn) and encoding.decimal is None:
                encoding.settle_decimal([sampled(pieces)])
            typed.append(encoding.input(column, pieces))
            renamed += [f"{quoted(name)} as {quoted(column.name)}"] * (name != column.name)
            unit = grid.units.get(name)
            if isinstance(column, NumericColumn) and unit and column.unit not in ("", unit):
                self._notices.append(
                    f"Column {quoted(column.name)} is in {quoted(unit)} here, "
                    f"but was in {quoted(column.unit)} in training."
                )
        self._notices += [f"Read {listed(renamed)}."] * bool(renamed)
        self._is_first_grid, self.cells = False, tuple(raw) if self._keeps_cells else None
        return typed

    def _with_range(self, column: Column, values: Series, low: float, high: float) -> Column:
        if not isinstance(column, NumericColumn):
            raise InputError(
                f"column {quoted(column.name)} is not an input that holds numbers, so it has no valid range."
            )
        if not low <= high:
            raise InputError(
                f"column {quoted(column.name)}: give the lowest valid reading and then the highest."
            )
        low, high = (as_float32(min(max(end, -FLOAT32_MAX), FLOAT32_MAX)) for end in (low, high))
        if outside := count_where(lambda part: (values[part] < low) | (values[part] > high), parts(values)):
            self._notices.append(
                f"Column {quoted(column.name)} has readings outside its valid range: {outside:,}."
            )
        return structs.replace(column, valid_range=(low, high))


def _without_remarks(pieces: Iterable[Cells], labels: Series, unit: str) -> Iterator[Cells]:
    """Blank the words that stand among numbers only in rows that have no label."""
    stop = 0
    for cells in pieces:
        start, stop = stop, stop + len(cells.lines)
        if len(cells.texts) and not (is_labelled := labels[start:stop] >= 0).all():
            is_reading = np.array([words.is_number(text, unit) for text in cells.texts], dtype=bool)
            cells = cells.blanked(is_labelled | cells.spread(is_reading, True))
        yield cells

"""Read a data file into a table."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from hider_c.data import roles, time_column, words
from hider_c.data.columns import Typist, listed
from hider_c.data.formats import open_source
from hider_c.data.grids import Grid, Long, Wide, arranged
from hider_c.data.options import ReadOptions
from hider_c.data.schema import (
    FLOAT32_MAX,
    CategoricalColumn,
    Column,
    NumericColumn,
    Schema,
    as_float32,
    category_text,
)
from hider_c.data.source import Cells, Kind
from hider_c.data.table import Table, Values
from hider_c.errors import InputError, printable, quoted
from hider_c.files import StrPath


def read_table(
    path: StrPath, target: str | None = None, *, schema: Schema | None = None, **options: Any
) -> Table:
    """Read delimited text, a workbook, Parquet, ARFF, KEEL or C4.5 data.

    Parameters
    ----------
    target
        The column of labels. Rows without a label are left out.
    schema
        A model's ``inputs``. Only those columns are read, typed as in training.
    **options
        The fields of ``ReadOptions``.
    """
    with _opened(path, target, schema, ReadOptions(**options)) as reader:
        return reader.new_table() if schema is None else reader.model_table(schema)


def read_pieces(path: StrPath, *, schema: Schema, **options: Any) -> Iterator[Table]:
    """Read a model's inputs a few megabytes at a time. The last piece has the notices."""
    with _opened(path, None, schema, ReadOptions(**options)) as reader:
        yield from reader.model_pieces(schema)


@contextmanager
def _opened(
    path: StrPath, target: str | None, schema: Schema | None, options: ReadOptions
) -> Iterator["_Reader"]:
    inputs = None
    if schema is not None:
        inputs = list(schema.positions)
        options = replace(
            options,
            missing=(*schema.missing, *options.missing),
            good_quality=options.good_quality or schema.good_quality,
            max_age=options.max_age or schema.max_age,
        )
    try:
        with open_source(
            Path(path), options, [*([] if target is None else [target]), *(inputs or ())]
        ) as source:
            typist = Typist(source, options.missing, lenient=schema is not None)
            export = arranged(source, typist, options, target, inputs, schema.time if schema else None)
            yield _Reader(export, typist, options, target)
    except InputError as error:
        joint = ", " if str(error).startswith(("line ", "row ", 'column "')) else ": "
        raise InputError(f"{printable(path)}{joint}{error}") from error
    except OSError as error:
        raise InputError(
            f"{printable(error.filename or path)}: cannot read this file: {error.strerror or error}."
        ) from error
    except MemoryError as error:
        raise InputError(
            f"{printable(path)}: the table does not fit in memory. Export a shorter period."
        ) from error


class _Reader:
    """Chooses the columns of an open file, and builds tables from them."""

    def __init__(self, export: Wide | Long, typist: Typist, options: ReadOptions, target: str | None) -> None:
        self._export, self._typist, self._options = export, typist, options
        self._names, self._notices = export.names.names, typist.notices
        self._target = None if target is None else export.names.find(target, "to take labels from")
        if self._target in export.time:
            raise InputError(f"column {quoted(target)} cannot be both the target and the time. Name another.")

    def new_table(self) -> Table:
        """Read every column that can be an input, and find its type."""
        export, options = self._export, self._options
        kept, coded = (
            self._find(options.keep, "to keep"),
            self._find(options.categorical, "to read as categories"),
        )
        categorical = coded | export.declared_categorical
        candidates = self._candidates(kept | coded)
        units = {
            index: export.units.get(index) or words.shared_unit(export.sample[index]) for index in candidates
        }
        kinds: dict[int, Kind] = {
            index: "text"
            if index in categorical or not self._starts_with_numbers(index, units[index])
            else "number"
            for index in candidates
        }
        grid = export.whole(kinds | self._target_kind())
        labels, classes, rows = self._labels(grid, None, as_spelt=self._target in kept)
        typed: dict[int, tuple[Column, Values]] = {}
        ids, empty = [], []
        for index in candidates:
            name, cells = self._names[index], grid.cells(index)
            holds_numbers = index not in categorical and self._typist.holds_numbers(cells, units[index])
            if index not in kept | coded and roles.is_id(
                "#" if index in export.unnamed else name, cells, holds_numbers
            ):
                ids.append(quoted(name))
                continue
            cells = cells if rows is None else cells.take(rows)
            if holds_numbers:
                typed[index] = (
                    NumericColumn(name, units[index]),
                    self._typist.readings(name, cells, units[index]),
                )
            else:
                typed[index] = self._categorical(name, cells, None, as_spelt=index in kept)
            if np.isnan(typed[index][1][0]) and np.isnan(typed[index][1]).all():
                if index in export.unnamed:
                    del typed[index]
                else:
                    empty.append(quoted(name))
        self._note("Left out as row counters or ids: {}. To use one as an input, add --keep NAME.", ids)
        self._note("No row has a reading for: {}.", empty)
        self._add_ranges(typed)
        if self._target is not None:
            if not typed:
                raise InputError(" ".join(["no column is left to be an input.", *self._notices]))
            roles.check_classes(
                self._names[self._target], classes, len(labels), is_categorical=self._target in coded
            )
        for index in typed:
            export.names.find(self._names[index], "to read")
        schema = Schema(
            (),
            "" if self._target is None else self._names[self._target],
            classes,
            missing=tuple(sorted(set(options.missing))),
            good_quality=tuple(sorted(set(options.good_quality))),
            max_age=options.max_age,
        )
        return self._finished(self._table(schema, typed, grid), labels, rows, self._times(grid))

    def model_table(self, schema: Schema) -> Table:
        inputs = self._inputs(schema)
        grid = self._export.whole(_kinds(inputs) | self._target_kind())
        labels, classes, rows = self._labels(grid, list(map(category_text, schema.classes)), as_spelt=False)
        try:
            times = self._times(grid)
        except InputError as error:
            if self._options.time or self._options.date_order:
                raise
            times = None
            self._notices.append(f"The times are not used: {words.clean(str(error))}")
        table = self._table(
            structs.replace(schema, classes=classes or schema.classes), self._typed(inputs, grid, rows), grid
        )
        return self._finished(table, labels, rows, times)

    def model_pieces(self, schema: Schema) -> Iterator[Table]:
        inputs, table = self._inputs(schema), None
        for grid in self._export.pieces(_kinds(inputs)):
            if table is not None:
                yield table
            table = self._table(schema, self._typed(inputs, grid, None), grid)
            table = replace(table, time_texts=grid.time_texts() if self._export.time_name else None)
        assert table is not None
        yield self._finished(table, None, None, None)

    def _find(self, names: Collection[str], purpose: str) -> set[int]:
        finder = self._export.names
        # A comma lists several columns, unless one has it in its name.
        names = [part for name in names for part in ([name] if finder.matches(name) else name.split(","))]
        return {index for name in names for index in finder.matches(name) or [finder.find(name, purpose)]}

    def _candidates(self, kept: set[int]) -> list[int]:
        export = self._export
        unused = {
            self._target,
            *export.time,
            *export.declared_unused - kept,
            *self._find(self._options.ignore, "to ignore"),
        }
        rest = [index for index in range(len(self._names)) if index not in unused]
        timed = {
            index
            for index in rest
            if index not in kept and time_column.is_time(self._names[index], export.sample[index])
        }
        self._note(
            "The time is in {}, which is not an input.", [quoted(export.time_name)] if export.time else []
        )
        self._note(
            "Left out as dates or times: {}. To use one as an input, add --keep NAME.",
            [quoted(self._names[index]) for index in sorted(timed)],
        )
        return [index for index in rest if index not in timed]

    def _starts_with_numbers(self, index: int, unit: str) -> bool:
        texts = self._export.sample[index]
        if texts and all(map(words.is_number, texts[:12])):
            return True
        return self._typist.holds_numbers(
            Cells.of_texts(np.arange(len(texts)), np.array(texts, dtype=object)), unit
        )

    def _target_kind(self) -> dict[int, Kind]:
        return {} if self._target is None else {self._target: "text"}

    def _labels(
        self, grid: Grid, known: list[str] | None, *, as_spelt: bool
    ) -> tuple[Any, tuple[str, ...], NDArray[np.intp] | None]:
        """Return the labels, the classes, and the labelled rows unless that is all of them."""
        if self._target is None:
            return None, (), None
        name = self._names[self._target]
        labels, classes = self._typist.categories(
            name, grid.cells(self._target), known, as_spelt=as_spelt, by_value=True
        )
        if not classes:
            raise InputError(
                f"column {quoted(name)}: no row has a label. Fill in the labels, or name another column."
            )
        if known is None and len(set(map(str.casefold, classes))) < len(classes):
            self._notices.append(f"Some labels in {quoted(name)} differ only in case, and are kept apart.")
        if labels.min() >= 0:
            return labels, classes, None
        rows = np.flatnonzero(labels >= 0)
        self._notices.append(
            f"Left out the rows without a label: {len(labels) - len(rows):,} of {len(labels):,}."
        )
        return labels[rows], classes, rows

    def _inputs(self, schema: Schema) -> dict[int, Column]:
        inputs: dict[int, Column] = {}
        for column in schema.columns:
            index = self._export.names.find(column.name, "for the model to read")
            if index in inputs or index == self._target or index in self._export.time:
                raise InputError(
                    f"column {quoted(self._names[index])} cannot serve twice, and the model reads "
                    f"{quoted(column.name)}. Give each input a column of its own."
                )
            inputs[index] = column
            unit = self._export.units.get(index)
            if isinstance(column, NumericColumn) and unit and column.unit not in ("", unit):
                self._notices.append(
                    f"Column {quoted(column.name)} is in {quoted(unit)} here, but was in "
                    f"{quoted(column.unit)} in training."
                )
        renamed = [
            f"{quoted(self._names[index])} as {quoted(each.name)}"
            for index, each in inputs.items()
            if self._names[index] != each.name
        ]
        self._note("Read {}.", renamed)
        return inputs

    def _typed(
        self, inputs: dict[int, Column], grid: Grid, rows: NDArray[np.intp] | None
    ) -> dict[int, tuple[Column, Values]]:
        typed: dict[int, tuple[Column, Values]] = {}
        for index, column in inputs.items():
            cells = grid.cells(index) if rows is None else grid.cells(index).take(rows)
            if isinstance(column, NumericColumn):
                typed[index] = column, self._typist.readings(column.name, cells, column.unit)
            else:
                typed[index] = self._categorical(column.name, cells, column.categories, as_spelt=False)
        return typed

    def _categorical(
        self, name: str, cells: Cells, known: Collection[str] | None, *, as_spelt: bool
    ) -> tuple[Column, Values]:
        codes, categories = self._typist.categories(name, cells, known, as_spelt=as_spelt)
        return CategoricalColumn(name, categories), np.where(codes < 0, np.nan, codes.astype(np.float32))

    def _add_ranges(self, typed: dict[int, tuple[Column, Values]]) -> None:
        for name, (low, high) in (self._options.valid_ranges or {}).items():
            index = self._export.names.find(name, "to give a valid range")
            column, values = typed.get(index, (None, None))
            if not isinstance(column, NumericColumn) or values is None:
                raise InputError(
                    f"column {quoted(name)} is not an input that holds numbers, so it has no valid range."
                )
            if not low <= high:
                raise InputError(
                    f"column {quoted(name)}: give the lowest valid reading and then the highest."
                )
            low, high = (as_float32(min(max(end, -FLOAT32_MAX), FLOAT32_MAX)) for end in (low, high))
            typed[index] = structs.replace(column, valid_range=(low, high)), values
            if outside := np.count_nonzero((values < low) | (values > high)):
                self._notices.append(
                    f"Column {quoted(name)} has readings outside its valid range: {outside:,}."
                )

    def _times(self, grid: Grid) -> NDArray[np.datetime64] | None:
        times = grid.times().view("datetime64[us]") if self._export.time_name else None
        return None if times is None or np.isnat(times).all() else times

    def _table(self, schema: Schema, typed: dict[int, tuple[Column, Values]], grid: Grid) -> Table:
        schema = structs.replace(
            schema, columns=tuple(column for column, _ in typed.values()), time=self._export.time_name
        )
        return Table(schema, tuple(values for _, values in typed.values()), grid.n_rows)

    def _finished(
        self, table: Table, labels: Any, rows: NDArray[np.intp] | None, times: NDArray[np.datetime64] | None
    ) -> Table:
        if rows is not None:
            table, times = replace(table, n_rows=len(rows)), None if times is None else times[rows]
        late = self._export.late_notices() if isinstance(self._export, Long) else []
        return replace(table, labels=labels, times=times, notices=(*self._typist.all_notices(), *late))

    def _note(self, message: str, items: list[str]) -> None:
        if items:
            self._notices.append(message.format(listed(items)))


def _kinds(inputs: dict[int, Column]) -> dict[int, Kind]:
    return {index: "number" if isinstance(each, NumericColumn) else "text" for index, each in inputs.items()}

"""Read files, folders, patterns or a frame into a table."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from hider_c.errors import InputError, listed, quoted
from hider_c.readers import labels, paths, roles, runs
from hider_c.readers.grids import Files, matching, named_errors
from hider_c.readers.options import ReadOptions
from hider_c.readers.stack import RUN, Grid, file_of
from hider_c.table import words
from hider_c.table.cells import Cells
from hider_c.table.durations import milliseconds
from hider_c.table.frames import is_frame
from hider_c.table.names import Names
from hider_c.table.schema import FLOAT32_MAX, Column, Dialect, NumericColumn, Schema, as_float32
from hider_c.table.table import Table, Values
from hider_c.table.timeline import NO_TIME, clock_of, timeline_of

_PIECE_CELLS = 2**22
_LEFT_OUT = {
    "a time": "dates or times",
    "an id": "row counters or ids",
    "a total": "clocks or running totals, which only ever rise",
}


def read_table(
    data: Any, target: str | None = None, *, schema: Schema | None = None, **options: Any
) -> Table:
    """Read delimited text, workbooks, Parquet, ARFF, KEEL or C4.5 data, or a data frame.

    Parameters
    ----------
    data
        A file, a folder or a pattern, a list of those, or a frame.
    target
        The column of labels, or a limit such as ``"H2S > 75"``. Rows without a label are left out.
    schema
        A model's ``inputs``. Only those columns are read, typed as in training.
    **options
        The fields of ``ReadOptions``.
    """
    (table,) = Reader(data, target, schema, ReadOptions.checked(**options)).tables()
    return table


def read_pieces(data: Any, *, schema: Schema, **options: Any) -> Iterator[Table]:
    """Read a model's inputs a few megabytes at a time. The last piece has the notices."""
    return Reader(data, None, schema, ReadOptions.checked(**options)).tables(_PIECE_CELLS)


class Reader:
    """Types the columns of the files, labels their rows and tells their runs apart."""

    def __init__(
        self,
        data: Any,
        target: str | None,
        model: Schema | None,
        options: ReadOptions,
        *,
        keeps_cells: bool = False,
        optional: Collection[str] = (),
    ) -> None:
        """An option may name the ``optional`` columns although the files lack them."""
        self._optional = optional
        self._model, self._options, self._keeps_cells = model, options, keeps_cells
        self._sources: list[Any]
        self._sources, self._notices = ([data], []) if is_frame(data) else paths.expand(data, options.events)
        if options.events is not None and not is_frame(options.events):
            self._options = options = replace(options, events=Path(options.events))
        self._labeller = labels.Labeller(target, model, options, self._sources)
        asks_for_times = any(
            (options.time, options.time_format, options.date_order, options.events, options.ahead)
        )
        needs_times = model is None or asks_for_times or model.needs_times
        self._files = Files(self._sources, self._labeller.columns, model, options, needs_times=needs_times)
        self._last: tuple[object, np.datetime64] | None = None
        self._n_tables = 0

    def tables(self, most_cells: float = np.inf) -> Iterator[Table]:
        keeps_rows = self._model is not None and not self._labeller.has_labels
        table = None
        with named_errors(*self._sources):
            for grid in self._files.grids(most_cells, keeps_rows=keeps_rows):
                if table is not None:
                    yield table
                table = self._table(grid, keeps_rows)
            if table is None:
                raise InputError("the files have column names, but no rows. Export the data again.")
            notices = dict.fromkeys(chain(self._notices, self._files.notices(), table.notices))
        yield replace(table, notices=tuple(notices))

    def _table(self, grid: Grid, keeps_rows: bool) -> Table:
        files, model, options = self._files, self._model, self._options
        run = grid.cells(RUN) if RUN in grid.columns else None
        groups = None if run is None else run.spread(np.arange(len(run.texts)), len(run.texts))
        file = file_of(grid.lines).astype(np.int32)
        recordings = np.zeros_like(file) if grid.is_joined else file
        table = Table(model or Schema((), "", ()), (), len(file), paths=tuple(map(str, self._paths())))
        period = options.period or (model.dialect.period if model else None)
        is_timed = grid.times is not None and bool((grid.times != NO_TIME).any())
        if not is_timed and period is not None:
            table = runs.find_runs(table, recordings, groups, merges=False)
            previous = self._last[1] if self._last and self._carries_on(run, file) else None
            grid.times = runs.counted_times(table, milliseconds(period, "--period"), previous)
        elif not is_timed:
            grid.times = None
        table = self._labeller.labelled(table, grid, run, files, self._notices)
        typed, cells = self._model_inputs(grid, model) if model else (self._new_inputs(grid, table), [])
        table = replace(
            table,
            schema=structs.replace(
                table.schema,
                columns=tuple(column for column, _ in typed),
                time=files.time_name if is_timed else None,
            ),
            values=tuple(values for _, values in typed),
            times=None if grid.times is None else grid.times.view("datetime64[us]"),
            files=file if len(self._sources) > 1 else None,
            cells=tuple(cells) if self._keeps_cells else None,
        )
        del typed
        if is_timed or period is None:
            table = runs.find_runs(table, recordings, groups, merges=not keeps_rows)
        if options.run is None and is_timed and (model is None or model.needs_times):
            runs.check_one_unit(table)
        if keeps_rows:
            return self._piece(table, grid, run, file if not is_timed else np.zeros_like(file))
        if table.files is not None and (np.diff(order := timeline_of(table).order) < 0).any():
            table = table.take(order)
        table = table if model else self._described(table, is_timed)
        return self._labeller.finished(table, self._notices)

    def _paths(self) -> list[Path]:
        return [source for source in self._sources if isinstance(source, Path)]

    def _piece(self, table: Table, grid: Grid, run: Cells | None, file: NDArray[Any]) -> Table:
        """Add what predictions need: the times as they are spelt, and how the piece follows the last."""
        table = replace(table, time_texts=grid.time_texts() if self._files.time_name else None)
        if self._files.time_name:
            table = replace(table, schema=structs.replace(table.schema, time=self._files.time_name))
        if table.times is not None:
            previous = self._last[1] if self._last and self._carries_on(run, file) else None
            self._last = _run_at(run, file, -1), table.times[timeline_of(table).order[-1]]
            table = replace(table, previous_time=None if previous is None or np.isnat(previous) else previous)
        return table

    def _carries_on(self, run: Cells | None, file: NDArray[Any]) -> bool:
        return self._last is not None and self._last[0] == _run_at(run, file, 0)

    def _new_inputs(self, grid: Grid, table: Table) -> list[tuple[Column, Values]]:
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
            cells = grid.cells(name)
            encoding.settle_decimal([cells])
            unit = grid.units.get(name, "")
            is_categorical = index in coded or name in files.declared_categorical
            holds_numbers = not is_categorical and encoding.holds_numbers(cells, unit)
            if index not in kept | coded and roles.is_id(
                "#" if name in files.unnamed else name, cells, holds_numbers
            ):
                files.left_out[name] = "an id"
                continue
            if holds_numbers and table.labels is not None and len(cells.texts):
                cells = _without_remarks(cells, table.labels >= 0, unit)
            column, values = encoding.new_input(
                name, cells, unit, holds_numbers=holds_numbers, as_spelt=index in kept
            )
            if index in ranges:
                column = self._with_range(column, values, *ranges[index])
            if np.isnan(values[0]) and np.isnan(values).all():
                if name in files.unnamed:
                    continue
                empty.append(quoted(name))
            typed.append((column, values))
        self._notices += [f"No row has a reading for: {listed(empty)}."] * bool(empty)
        return typed

    def _described(self, table: Table, is_timed: bool) -> Table:
        """Leave out what only counts time, and record all that a model must remember of these files."""
        files, options = self._files, self._options
        names = Names(list(table.schema.positions))
        spared = matching(names, [*options.keep, *options.categorical])
        reasons = dict.fromkeys(roles.totals(table), "a total") | dict.fromkeys(
            roles.run_names(table), "an id"
        )
        idle = {name: reason for name, reason in reasons.items() if names.exact[name][0] not in spared}
        files.left_out |= idle
        table = table.only(table.schema.positions.keys() - idle) if idle else table
        notices = [f"The time is in {quoted(files.time_name)}, which is not an input."] * is_timed
        for reason, kinds in _LEFT_OUT.items():
            if found := [quoted(name) for name, own in files.left_out.items() if own == reason]:
                notices.append(
                    f"Left out as {kinds}: {listed(found)}. To use one as an input, add --keep NAME."
                )
        for reason in ("declared unused", "not of a long export", "named like the target"):
            if found := [quoted(name) for name, own in files.left_out.items() if own == reason]:
                notices.append(f"Left out, as {reason}: {listed(found)}.")
        self._notices[:0] = notices
        if not table.values and self._labeller.has_labels:
            raise InputError(" ".join(["no column is left to be an input.", *self._notices]))
        decimal = options.decimal or files.encoding.needed_mark
        dialect = Dialect(
            missing=files.missing,
            decimal=decimal or ("," if files.encoding.decimal == "," else None),
            date_order=files.date_order,
            time_format=options.time_format,
            period=None if is_timed else options.period,
            run=files.run_name or options.run,
            tag=options.tag,
            value=options.value,
            quality=tuple(files.qualities.names) or tuple(options.quality),
            good_quality=tuple(sorted(set(options.good_quality))),
            max_age=options.max_age,
            holds=tuple(files.pivot.holds.items()) if files.pivot and not options.max_age else (),
        )
        clock = clock_of(table, milliseconds(options.period, "--period") if options.period else None)
        schema = structs.replace(table.schema, dialect=dialect, clock=clock)
        return replace(table, schema=schema, left_out=files.left_out)

    def _model_inputs(self, grid: Grid, model: Schema) -> tuple[list[tuple[Column, Values]], list[Cells]]:
        names, encoding = Names(list(grid.columns), self._files.noun), self._files.encoding
        typed, raw, renamed = [], [], []
        for column in model.columns:
            if not names.matches(column.name) and self._n_tables:
                grid.columns[column.name] = lambda: Cells(grid.lines)
                names = Names([*names.names, column.name])
            name = names.names[names.find(column.name, "for the model to read")]
            if name not in grid.columns:
                raise InputError(
                    f"column {quoted(name)} cannot serve twice, and the model reads {quoted(column.name)}. "
                    "Give each input a column of its own."
                )
            raw.append(grid.cells(name))
            encoding.settle_decimal(raw[-1:] * isinstance(column, NumericColumn))
            typed.append(encoding.input(column, raw[-1]))
            renamed += [f"{quoted(name)} as {quoted(column.name)}"] * (name != column.name)
            unit = grid.units.get(name)
            if isinstance(column, NumericColumn) and unit and column.unit not in ("", unit):
                self._notices.append(
                    f"Column {quoted(column.name)} is in {quoted(unit)} here, "
                    f"but was in {quoted(column.unit)} in training."
                )
        self._notices += [f"Read {listed(renamed)}."] * bool(renamed)
        self._n_tables += 1
        return typed, raw

    def _with_range(self, column: Column, values: Values, low: float, high: float) -> Column:
        if not isinstance(column, NumericColumn):
            raise InputError(
                f"column {quoted(column.name)} is not an input that holds numbers, so it has no valid range."
            )
        if not low <= high:
            raise InputError(
                f"column {quoted(column.name)}: give the lowest valid reading and then the highest."
            )
        low, high = (as_float32(min(max(end, -FLOAT32_MAX), FLOAT32_MAX)) for end in (low, high))
        if outside := np.count_nonzero((values < low) | (values > high)):
            self._notices.append(
                f"Column {quoted(column.name)} has readings outside its valid range: {outside:,}."
            )
        return structs.replace(column, valid_range=(low, high))


def _run_at(run: Cells | None, file: NDArray[Any], row: int) -> object:
    return file[row], None if run is None or run.codes is None or run.codes[row] < 0 else run.texts[
        run.codes[row]
    ]


def _without_remarks(cells: Cells, is_labelled: NDArray[np.bool_], unit: str) -> Cells:
    """Blank the words that stand among numbers only in rows that have no label."""
    if is_labelled.all():
        return cells
    is_reading = np.array([words.is_number(text, unit) for text in cells.texts], dtype=bool)
    return cells.blanked(is_labelled | cells.spread(is_reading, True))

"""Read files, folders, patterns or a frame into a table or a dataset."""

import os
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import structs

from hider_c.errors import InputError, listed, quoted
from hider_c.readers import dates, labels, paths, roles, runs
from hider_c.readers.grids import Files, matching, named_errors
from hider_c.readers.inputs import Inputs
from hider_c.readers.options import ReadOptions
from hider_c.readers.stack import RUN, Grid, Groups, file_of
from hider_c.table.dataset import Dataset
from hider_c.table.durations import milliseconds
from hider_c.table.frames import is_frame
from hider_c.table.names import Names
from hider_c.table.schema import Dialect, Schema
from hider_c.table.series import count_where, mapped, parts
from hider_c.table.table import Table
from hider_c.table.timeline import NO_TIME, instants_of, timeline_of

# Files with more cells than this are worked on from disk.
HELD_CELLS = 2**25
_PIECE_CELLS = 2**22
_NO_ROWS = "the files have column names, but no rows. Export the data again."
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
        self._model, self._options = model, options
        self._sources: list[Any]
        self._sources, self._notices = ([data], []) if is_frame(data) else paths.expand(data, options.events)
        if options.events is not None and not is_frame(options.events):
            if not isinstance(options.events, str | os.PathLike):
                raise InputError(
                    "events takes a path, or a data frame with a Start, an End and perhaps a Class."
                )
            self._options = options = replace(options, events=Path(options.events))
        self._labeller = labels.Labeller(target, model, options, self._sources)
        asks_for_times = options.events is not None or any(
            (options.time, options.time_format, options.date_order, options.ahead)
        )
        needs_times = model is None or asks_for_times or model.needs_times
        self._files = Files(self._sources, self._labeller.columns, model, options, needs_times=needs_times)
        self._last: tuple[object, np.datetime64] | None = None
        self._inputs = Inputs(self._files, options, self._notices, optional, keeps_cells=keeps_cells)
        self._keeps_rows = model is not None and not self._labeller.has_labels

    def dataset(self, progress: Callable[[int], None] = lambda _: None) -> Dataset:
        """Read any number of rows. ``progress`` gets their count so far."""
        with named_errors(*self._sources):
            most_cells = np.inf if is_frame(self._sources[0]) else HELD_CELLS
            if (grid := self._files.shelved_grid(most_cells, progress, keeps_rows=self._keeps_rows)) is None:
                raise InputError(_NO_ROWS)
            data = self._dataset(grid, _groups(grid))
            return replace(data, notices=self._all_notices(data.notices))

    def tables(self, most_cells: float = np.inf) -> Iterator[Table]:
        table = None
        with named_errors(*self._sources):
            for grid in self._files.grids(most_cells, keeps_rows=self._keeps_rows):
                if table is not None:
                    yield table
                table = self._table(grid)
            if table is None:
                raise InputError(_NO_ROWS)
        yield replace(table, notices=self._all_notices(table.notices))

    def _all_notices(self, last: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(chain(self._notices, self._files.notices(), last)))

    def _dataset(self, grid: Grid, groups: Groups | None) -> Dataset:
        files, model, options, n_rows = self._files, self._model, self._options, len(grid.lines)
        is_one_file = grid.is_joined or len(self._sources) == 1
        origins = runs.Origins(
            np.broadcast_to(np.int8(0), n_rows) if is_one_file else mapped(file_of, grid.lines),
            groups and groups.codes,
        )
        paths = tuple(str(source) for source in self._sources if isinstance(source, Path))
        data = Dataset(model or Schema((), "", ()), (), n_rows, paths=paths)
        is_dated = None if grid.times is None else mapped(lambda times: times != NO_TIME, grid.times)
        n_dated = 0 if is_dated is None else count_where(is_dated.__getitem__, parts(is_dated))
        if not n_dated:
            grid.times = None
            if period := options.period or (model.dialect.period if model else None):
                period_ms, previous = (
                    milliseconds(period, "--period"),
                    self._previous_time(grid, groups, False),
                )
                first = 0 if previous is None else int(instants_of(previous)) + 1000 * period_ms
                grid.times = runs.counted_times(grid.lines, origins, period_ms, first)
        data = self._labeller.labelled(data, grid, groups, files, self._notices)
        typed = self._inputs.of_model(grid, model) if model else self._inputs.found(grid, data.labels)
        data = replace(
            data,
            schema=structs.replace(
                data.schema,
                columns=tuple(column for column, _ in typed),
                time=files.time_name if n_dated else None,
            ),
            values=tuple(values for _, values in typed),
            times=dates.without_gaps(grid.times)
            if grid.times is not None and 0 < n_dated < n_rows
            else grid.times,
        )
        del typed
        if n_dated:
            data = runs.runs_in_time(data, origins._replace(is_dated=is_dated), merges=not self._keeps_rows)
        else:
            data = runs.runs_without_times(data, origins)
        if options.run is None and n_dated >= 0.8 * n_rows and (model is None or model.needs_times):
            roles.check_one_unit(data)
        if self._keeps_rows:
            return data
        return self._labeller.finished(data if model else self._described(data), self._notices)

    def _table(self, grid: Grid) -> Table:
        """One file keeps its order, and so do rows to be answered. Others are sorted by run and time."""
        data = self._dataset(grid, groups := _groups(grid))
        whole, has_files = data.whole, len(self._sources) > 1
        rows = slice(None) if whole.rows is None else whole.rows[:]
        table = replace(
            whole.table(),
            times=None if grid.times is None else grid.times[rows].view("datetime64[us]"),
            files=file_of(grid.lines[rows]).astype(np.int32) if has_files else None,
        )
        if whole.rows is not None and (self._keeps_rows or not has_files):
            table = table.take(np.argsort(whole.rows[:]))
        if self._keeps_rows:
            return self._piece(replace(table, cells=self._inputs.cells), grid, groups)
        if data.recording is None or table.labels is None:
            return table
        labelled = np.flatnonzero(table.labels >= 0)
        return replace(table.take(labelled), recording=(table, labelled))

    def _piece(self, table: Table, grid: Grid, groups: Groups | None) -> Table:
        """Add what predictions need: the times as they are spelt, and how the piece follows the last."""
        is_timed = table.schema.time is not None
        if time_name := self._files.time_name:
            table = replace(
                table, schema=structs.replace(table.schema, time=time_name), time_texts=grid.time_texts()
            )
        if table.times is not None:
            previous = self._previous_time(grid, groups, is_timed)
            self._last = _run_at(grid, groups, is_timed, -1), table.times[timeline_of(table).order[-1]]
            table = replace(table, previous_time=None if previous is None or np.isnat(previous) else previous)
        return table

    def _previous_time(self, grid: Grid, groups: Groups | None, is_timed: bool) -> np.datetime64 | None:
        """Give the last time of the piece before, if this one carries on its run."""
        return self._last[1] if self._last and self._last[0] == _run_at(grid, groups, is_timed, 0) else None

    def _described(self, data: Dataset) -> Dataset:
        """Leave out what only counts time, and record all that a model must remember of these files."""
        files, options, is_timed = self._files, self._options, data.schema.time is not None
        names = Names(list(data.schema.positions))
        spared = matching(names, [*options.keep, *options.categorical])
        reasons = dict.fromkeys(roles.totals(data), "a total") | dict.fromkeys(roles.run_names(data), "an id")
        idle = {name: reason for name, reason in reasons.items() if names.exact[name][0] not in spared}
        files.left_out |= idle
        data = data.only(data.schema.positions.keys() - idle) if idle else data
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
        if not data.values and self._labeller.has_labels:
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
        clock = data.own_clock(milliseconds(options.period, "--period") if options.period else None)
        schema = structs.replace(data.schema, dialect=dialect, clock=clock)
        return replace(data, schema=schema, left_out=files.left_out)


def _groups(grid: Grid) -> Groups | None:
    return Groups.of(grid.pieces(RUN)) if RUN in grid.columns else None


def _run_at(grid: Grid, groups: Groups | None, is_timed: bool, row: int) -> object:
    """Times tell whether a run goes on into the next file. Without them it does not."""
    return is_timed or file_of(grid.lines[:][row]), groups and [*groups.names, None][groups.codes[:][row]]

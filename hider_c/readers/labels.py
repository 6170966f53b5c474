"""Where the rows' classes come from: a column, a limit, a list of events or the files' names."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import structs

from hider_c.errors import InputError, NoLabelsError, quoted
from hider_c.readers import roles
from hider_c.readers.events import event_labels, read_events
from hider_c.readers.grids import Files, matching, named_errors
from hider_c.readers.options import ReadOptions
from hider_c.readers.stack import Grid, file_of
from hider_c.table.cells import Cells
from hider_c.table.names import Names
from hider_c.table.ranges import without_markers
from hider_c.table.schema import Label, Labelling, NumericColumn, Schema, category_text, normal_class
from hider_c.table.table import Table
from hider_c.table.target import NORMAL, find_class, labels_ahead, limit_of


class Labeller:
    """Labels the rows in the one way that was asked for, if any was."""

    def __init__(
        self, target: str | None, model: Schema | None, options: ReadOptions, sources: Sequence[Any]
    ) -> None:
        self._target, self._model, self._options, self._sources = target, model, options, sources
        n_ways = sum(way is not None for way in (target, options.events, options.label_from))
        if n_ways > 1:
            raise InputError("give only one of --target, --events and --label-from.")
        self.has_labels = bool(n_ways)
        self._limit = None if target is None else limit_of(target)

    @property
    def columns(self) -> list[str]:
        """The names that the column of labels may have. One may be called "Flow > 5", so that comes first."""
        return [] if self._target is None else [self._target, *([self._limit.column] if self._limit else [])]

    def labelled(
        self, table: Table, grid: Grid, run: Cells | None, files: Files, notices: list[str]
    ) -> Table:
        """Add the labels, with -1 where a row has none, and take their column out of the grid."""
        if not self.has_labels:
            return table
        options, encoding, names = self._options, files.encoding, Names(list(grid.columns), files.noun)
        labelling = Labelling(None, options.events is not None, options.label_from, options.ahead)
        if self._target is not None:
            limit = None if names.matches(self._target) else self._limit
            name = names.names[
                names.find(limit.column if limit else self._target, "to take labels from", NoLabelsError)
            ]
            cells = grid.cells(name)
            if limit:
                encoding.settle_decimal([cells])
                column = NumericColumn(name, grid.units.get(name, ""))
                codes = limit.labels(without_markers(encoding.input(column, cells)[1]))
                cells = Cells(cells.lines, None, codes, np.array(limit.classes, dtype=object)).take(
                    np.arange(len(codes))
                )
                labelling = structs.replace(labelling, limit=self._target)
        elif options.label_from is not None:
            name, cells = "class", self._of_paths(grid)
        else:
            name, cells = self._of_events(grid, run, files, notices)
        known = tuple(map(category_text, self._model.classes)) if self._model else None
        as_spelt = bool(matching(Names([name]), options.keep))
        labels, classes = encoding.labels(name, cells, known, as_spelt=as_spelt)
        if not classes:
            raise NoLabelsError(
                f"column {quoted(name)}: no row has a label. Fill in the labels, or name another column."
            )
        if known is None:
            if len(set(map(str.casefold, classes))) < len(classes):
                notices.append(f"Some labels in {quoted(name)} differ only in case, and are kept apart.")
            is_coded = bool(matching(Names([name]), options.categorical))
            roles.check_classes(name, classes, int(np.count_nonzero(labels >= 0)), is_categorical=is_coded)
        target = self._model.target if self._model else name
        return replace(
            table,
            labels=labels,
            schema=structs.replace(table.schema, target=target, classes=classes, labelling=labelling),
        )

    def finished(self, table: Table, notices: list[str]) -> Table:
        """Settle the normal class, warn ahead of faults, and set aside the rows without a label."""
        if table.labels is None:
            return table
        schema, is_labelled = table.schema, table.labels >= 0
        normal: Label | None = self._model.normal if self._model else None
        if self._options.normal is not None:
            normal = find_class(
                self._options.normal, (*(self._model.classes if self._model else ()), *schema.classes)
            )
        elif normal is None:
            normal = normal_class(
                schema.classes, np.bincount(table.labels[is_labelled], minlength=len(schema.classes))
            )
        table = replace(table, schema=structs.replace(schema, normal=normal))
        ahead = self._options.ahead or (self._model.labelling.ahead if self._model else None)
        if ahead is not None and category_text(normal) in schema.classes:
            table = replace(
                table, labels=labels_ahead(table, schema.classes.index(category_text(normal)), ahead)
            )
        if is_labelled.all():
            return table
        rows = np.flatnonzero(is_labelled)
        notices.append(
            f"Left out the rows without a label: {table.n_rows - len(rows):,} of {table.n_rows:,}."
        )
        return replace(table.take(rows), recording=None if table.times is None else (table, rows))

    def _of_paths(self, grid: Grid) -> Cells:
        if not isinstance(self._sources[0], Path):
            raise InputError("label_from needs files, and a frame has no name.")
        if self._options.label_from == "folder":
            names = [path.absolute().parent.name for path in self._sources]
        else:
            names = [re.sub(r"\.\w{1,7}(\.(gz|bz2|xz|zip))?$", "", path.name) for path in self._sources]
        return Cells.of_texts(grid.lines, np.array(names, dtype=object)[file_of(grid.lines)])

    def _of_events(
        self, grid: Grid, run: Cells | None, files: Files, notices: list[str]
    ) -> tuple[str, Cells]:
        if grid.times is None:
            raise InputError(
                "--events needs the time of each row. Name its column with --time, or add --period."
            )
        given = self._options.events
        events = read_events(given, self._options, files.date_order, files.run_name)
        with named_errors(given):
            cells = event_labels(events, grid.times, run, notices)
            if self._model is None and cells.texts.tolist() == [NORMAL]:
                first, last = np.sort(grid.times.view("datetime64[us]").astype("datetime64[s]"))[[0, -1]]
                raise InputError(
                    f"every event lies outside the log, which runs from {first} to {last}.\n"
                    "  Check the dates, and the order of day and month: --date-order."
                )
        if events.has_offset != files.has_offset:
            notices.append(
                "Of the log and the events, only one gives a time zone. The other is taken to be in UTC."
            )
        name = events.heading or "class"
        # A column of that name holds the answer, and a rule on it would learn nothing.
        for own in (
            []
            if self._model
            else [list(grid.columns)[index] for index in Names(list(grid.columns)).matches(name)]
        ):
            del grid.columns[own]
            files.left_out[own] = "named like the target"
        return name, cells

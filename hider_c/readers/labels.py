"""Where the rows' classes come from: a column, a limit, a list of events or the files' names."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import structs

from hider_c.errors import InputError, NoLabelsError, quoted
from hider_c.readers import roles
from hider_c.readers.events import event_labels, read_events, time_range
from hider_c.readers.grids import Files, matching, named_errors
from hider_c.readers.options import ReadOptions
from hider_c.readers.paths import PACKED_SUFFIXES
from hider_c.readers.stack import Grid, Groups, file_of
from hider_c.table.cells import Cells, sampled
from hider_c.table.dataset import Dataset, class_sizes
from hider_c.table.names import Names
from hider_c.table.ranges import without_markers
from hider_c.table.schema import Label, Labelling, NumericColumn, Schema, category_text
from hider_c.table.series import Series, mapped, parts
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
        self, data: Dataset, grid: Grid, groups: Groups | None, files: Files, notices: list[str]
    ) -> Dataset:
        """Add the labels, with -1 where a row has none, and take their column out of the grid."""
        if not self.has_labels:
            return data
        options, encoding, names = self._options, files.encoding, Names(list(grid.columns), files.noun)
        labelling = Labelling(None, options.events is not None, options.label_from, options.ahead)
        if self._target is not None:
            limit = None if names.matches(self._target) else self._limit
            name = names.names[
                names.find(limit.column if limit else self._target, "to take labels from", NoLabelsError)
            ]
            pieces = grid.pieces(name)
            if limit:
                encoding.settle_decimal([sampled(pieces)])
                readings = encoding.input(NumericColumn(name, grid.units.get(name, "")), pieces)[1]
                pieces = _Coded(mapped(limit.labels, without_markers(readings)), limit.classes)
                labelling = structs.replace(labelling, limit=self._target)
        elif options.label_from is not None:
            name, pieces = "class", self._of_paths(grid)
        else:
            name, pieces = self._of_events(grid, groups, files, notices)
        known = tuple(map(category_text, self._model.classes)) if self._model else None
        as_spelt = bool(matching(Names([name]), options.keep))
        labels, classes = encoding.labels(name, pieces, known, as_spelt=as_spelt)
        if not classes:
            raise NoLabelsError(
                f"column {quoted(name)}: no row has a label. Fill in the labels, or name another column."
            )
        if known is None:
            if len(set(map(str.casefold, classes))) < len(classes):
                notices.append(f"Some labels in {quoted(name)} differ only in case, and are kept apart.")
            is_coded = bool(matching(Names([name]), options.categorical))
            roles.check_classes(
                name, classes, int(class_sizes(labels, len(classes)).sum()), is_categorical=is_coded
            )
        target = self._model.target if self._model else name
        return replace(
            data,
            labels=labels,
            schema=structs.replace(data.schema, target=target, classes=classes, labelling=labelling),
        )

    def finished(self, data: Dataset, notices: list[str]) -> Dataset:
        """Settle the normal class, warn ahead of faults, and set aside the rows without a label."""
        if data.labels is None:
            return data
        schema = data.schema
        normal: Label | None = self._model.normal if self._model else None
        if self._options.normal is not None:
            normal = find_class(
                self._options.normal, (*(self._model.classes if self._model else ()), *schema.classes)
            )
        elif normal is None:
            normal = schema.classes[schema.normal_index(data.class_sizes())]
        data = replace(data, schema=structs.replace(schema, normal=normal))
        ahead = self._options.ahead or (self._model.labelling.ahead if self._model else None)
        if ahead is not None and category_text(normal) in schema.classes:
            data = replace(
                data, labels=labels_ahead(data, schema.classes.index(category_text(normal)), ahead)
            )
        labelled = data.labelled()
        if n_left_out := data.n_rows - labelled.n_rows:
            notices.append(f"Left out the rows without a label: {n_left_out:,} of {data.n_rows:,}.")
        return labelled

    def _of_paths(self, grid: Grid) -> Sequence[Cells]:
        if not isinstance(self._sources[0], Path):
            raise InputError("label_from needs files, and a frame has no name.")
        if self._options.label_from == "folder":
            names = [path.absolute().parent.name for path in self._sources]
        else:
            names = [
                re.sub(rf"\.\w{{1,7}}(\.({PACKED_SUFFIXES}))?$", "", path.name) for path in self._sources
            ]
        return _Coded(mapped(file_of, grid.lines), names)

    def _of_events(
        self, grid: Grid, groups: Groups | None, files: Files, notices: list[str]
    ) -> tuple[str, Sequence[Cells]]:
        if grid.times is None:
            raise InputError(
                "--events needs the time of each row. Name its column with --time, or add --period."
            )
        given = self._options.events
        events = read_events(given, self._options, files.date_order, files.run_name, notices)
        with named_errors(given):
            pieces = _Coded(*event_labels(events, grid.times, groups, notices))
            if self._model is None and {text for cells in pieces for text in cells.texts} == {NORMAL}:
                if (events.names == NORMAL).all():
                    raise InputError(f"every event has the class {NORMAL}. List the faults.")
                first, last = np.array(time_range(grid.times), "M8[us]").astype("M8[s]")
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
        return name, pieces


class _Coded(Sequence[Cells]):
    """The cells of a column that would hold these names, given each row's index into them, or -1."""

    def __init__(self, codes: Series, names: Iterable[str]) -> None:
        self._codes, self._parts = codes, parts(codes)
        self._names, self._renumbered = np.unique(np.array(list(names), dtype=object), return_inverse=True)

    def __len__(self) -> int:
        return len(self._parts)

    def __getitem__(self, index: Any) -> Any:
        codes = np.append(self._renumbered, -1).astype(np.int32)[self._codes[self._parts[index]]]
        return Cells(np.broadcast_to(0, len(codes)), None, codes, self._names).without_unused_texts()

"""Cells that wait on disk until the last row has been read, since only then is a column's type known."""

import pickle
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from hider_c.readers.stack import Grid, Stack
from hider_c.readers.time_column import Stamps
from hider_c.table.cells import Cells
from hider_c.table.scratch import ScratchFile
from hider_c.table.series import Writer


class Shelf:
    """Takes one stack after another, and gives them as one grid."""

    def __init__(self) -> None:
        self._lines, self._clocks = Writer(), Writer()
        self._parts: list[slice] = []
        self._columns: dict[str, _Column] = {}
        self._dates = _Column(self._lines, self._parts)
        self._has_offset = self._is_time_of_day = self._has_times = True

    def __bool__(self) -> bool:
        return bool(self._parts)

    def add(self, stack: Stack) -> None:
        grid, stamps = stack.finished()
        start = self._parts[-1].stop if self._parts else 0
        self._parts.append(slice(start, start + len(grid.lines)))
        self._lines.add(grid.lines[:])
        for name in list(grid.columns):
            if name not in self._columns:
                self._columns[name] = _Column(self._lines, self._parts)
            self._columns[name].add(grid.cells(name))
        self._has_times &= stamps is not None
        if stamps is not None:
            self._dates.add(stamps.dates[0])
            self._clocks.add(stamps.clocks[:])
            self._has_offset &= stamps.has_offset
            self._is_time_of_day &= stamps.is_time_of_day

    def finished(self, units: dict[str, str]) -> tuple[Grid, Stamps | None]:
        grid = Grid(self._lines.series, {}, None, units, lambda: np.empty(0, dtype=object))
        grid.columns = {name: column.itself for name, column in self._columns.items()}
        self._columns = {}
        if not self._has_times:
            return grid, None
        return grid, Stamps(self._dates, self._clocks.series, self._has_offset, self._is_time_of_day)


class _Column(Sequence[Cells]):
    """Has a piece for each part of the rows. One that was never added is empty."""

    def __init__(self, lines: Writer, parts: list[slice]) -> None:
        self._lines, self._parts = lines, parts
        self._offsets: dict[int, int] = {}

    @cached_property
    def _file(self) -> ScratchFile:
        return ScratchFile()

    def add(self, cells: Cells) -> None:
        """Take the cells of the last part."""
        codes = None if cells.codes is None else cells.codes.astype(np.min_scalar_type(-2 - len(cells.texts)))
        with self._file.opened("ab") as stream:
            self._offsets[len(self._parts) - 1] = stream.tell()
            pickle.dump((cells.numbers, codes, cells.texts), stream, pickle.HIGHEST_PROTOCOL)

    def itself(self) -> Sequence[Cells]:
        return self

    def __len__(self) -> int:
        return len(self._parts)

    def __getitem__(self, index: Any) -> Any:
        part = self._parts[index]
        # Only text can be at fault, so other cells need no lines.
        cells = Cells(np.broadcast_to(0, part.stop - part.start))
        if index in self._offsets:
            with self._file.opened("rb") as stream:
                stream.seek(self._offsets[index])
                cells = Cells(cells.lines, *pickle.load(stream))
        return cells if cells.codes is None else cells._replace(lines=self._lines.series[part])

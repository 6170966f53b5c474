"""Pieces of many files, stacked by column name."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hider_c.readers import time_column, times
from hider_c.readers.source import check_size
from hider_c.readers.time_column import Stamps
from hider_c.table import series, words
from hider_c.table.cells import Cells, Collector, whole
from hider_c.table.series import Series
from hider_c.table.timeline import NO_TIME

# No file can have a column of this name.
RUN = "\0run"

_LINE_BITS = 40
_LARGEST_EXACT_COUNT = 2**24


def file_of(lines: Any) -> Any:
    """A stacked row's line holds its file's index in its high bits."""
    return lines >> _LINE_BITS


def line_of(line: int) -> int:
    return line % (1 << _LINE_BITS)


class Groups(NamedTuple):
    """Each row's value of ``--run``, as an index into the names. An empty cell's is just past them."""

    codes: Series
    names: list[str]

    @classmethod
    def of(cls, pieces: Sequence[Cells]) -> Groups:
        names = dict.fromkeys(text for cells in pieces for text in cells.texts)
        codes = {name: code for code, name in enumerate(names)}
        spread = (
            cells.spread(np.fromiter(map(codes.get, cells.texts), np.int32), len(codes)) for cells in pieces
        )
        return cls(series.joined(spread), list(names))


@dataclass
class Grid:
    """Rows with a column for each tag, whose cells have no type yet.

    Attributes
    ----------
    columns
        Each is worked out when it is asked for, in one piece or more, and can be asked for once.
    has_offset
        Whether the times are free of any change of the clocks.
    is_joined
        Whether all the files are known to be one recording.
    """

    lines: Series
    columns: dict[str, Callable[[], Sequence[Cells]]]
    times: Series | None
    units: dict[str, str]
    time_texts: Callable[[], NDArray[np.object_]]
    has_offset: bool = False
    is_joined: bool = False

    def pieces(self, name: str) -> Sequence[Cells]:
        return self.columns.pop(name)()

    def cells(self, name: str) -> Cells:
        return whole(self.pieces(name))


@dataclass
class Stack:
    """Takes pieces as they come. A column that a piece lacks is empty there."""

    n_rows: int = 0
    units: dict[str, str] = field(default_factory=dict)
    _lines: list[NDArray[np.int64]] = field(default_factory=list)
    _columns: dict[str, Collector] = field(default_factory=dict)
    _spellings: dict[str, str] = field(default_factory=dict)
    _stamps: list[Stamps] = field(default_factory=list)
    _dates: Collector = field(default_factory=lambda: Collector(np.float32))
    _time_cells: list[list[Cells]] = field(default_factory=list)

    @property
    def n_cells(self) -> int:
        return self.n_rows * (len(self._columns) + 4)

    def name_for(self, name: str, beside: Iterable[str]) -> str:
        """Give a column the name that an earlier file had for it, unless this file has that one too."""
        earlier = self._spellings.setdefault(words.name_key(name), name)
        return name if earlier in beside else earlier

    def add(
        self,
        lines: NDArray[Any],
        file: int,
        piece: Mapping[str, Cells],
        stamps: Stamps | None,
        time_cells: list[Cells],
    ) -> None:
        self._lines.append(lines.astype(np.int64) + (file << _LINE_BITS))
        for name, cells in piece.items():
            if name not in self._columns:
                # Ids, codes and totals past float32's whole numbers need every digit.
                is_large = (abs(cells.filled_numbers()[:100]) >= _LARGEST_EXACT_COUNT).any()
                self._columns[name] = Collector(np.float64 if is_large else np.float32)
            self._columns[name].add(cells, self.n_rows)
        if stamps is not None:
            self._dates.add(stamps.dates[0], self.n_rows)
            self._stamps.append(stamps._replace(dates=()))
        self._time_cells += [time_cells] * bool(time_cells)
        self.n_rows += len(lines)
        check_size(self.n_rows, len(self._columns))

    def is_in_order(self) -> bool:
        """Whether the rows so far seem to come in the order of time, one run after another."""
        if RUN in self._columns and 5 * self._columns[RUN].n_changes() > self.n_rows:
            return False
        clocks = (part.clocks[:] for part in self._stamps)
        steps = np.concatenate([np.diff(own[own != NO_TIME]) for own in clocks] or [np.empty(0)])
        return bool(4 * np.count_nonzero(steps < 0) <= np.count_nonzero(steps > 0))

    def may_end_in_repeated_hour(self) -> bool:
        return any(
            clock // times.HOUR % 24 in times.HOURS_OF_CHANGE
            for part in self._stamps[-1:]
            for clock in part.clocks[:][-1:]
        )

    def emptied(self) -> Stack:
        return Stack(units=self.units, _spellings=self._spellings)

    @classmethod
    def of_grids(cls, grids: Sequence[Grid]) -> Grid:
        stack = cls()
        for grid in grids:
            assert grid.times is not None
            piece = {stack.name_for(name, ()): grid.cells(name) for name in list(grid.columns)}
            stack.add(lines := grid.lines[:], 0, piece, Stamps([Cells(lines)], grid.times), [])
            stack.units |= grid.units
        joined, stamps = stack.finished()
        joined.times = None if stamps is None else stamps.clocks
        joined.time_texts = lambda: np.concatenate([grid.time_texts() for grid in grids])
        return joined

    def finished(self) -> tuple[Grid, Stamps | None]:
        """Give the rows, and their times with the dates still to be read."""
        lines, columns, stamps = np.concatenate(self._lines), self._columns, None
        if self._stamps:
            stamps = Stamps(
                [self._dates.joined(lines)],
                np.concatenate([part.clocks[:] for part in self._stamps]),
                all(part.has_offset for part in self._stamps),
                all(part.is_time_of_day for part in self._stamps),
            )
        time_cells, self._lines, self._stamps = self._time_cells, [], []
        return Grid(
            lines,
            {name: partial(lambda name: [columns.pop(name).joined(lines)], name) for name in columns},
            None,
            self.units,
            lambda: np.concatenate(list(map(time_column.texts, time_cells))),
        ), stamps

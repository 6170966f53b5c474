"""Columns of any length. One is an array, or else lies on disk and is read a piece at a time.

Code that loops over ``parts`` serves both, since arrays make a single part. Its result must not depend on
where the parts end.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hider_c.table.scratch import ScratchFile
from hider_c.table.table import Indexes

Array = NDArray[Any]

PIECE_ROWS = 2**19
_PIECE_CELLS = 2**23
# A figure that only steers a choice is taken from at most this many rows, evenly spread.
PROBED_ROWS = 2**22


class Lazy(ABC):
    """A column that gives an array for a slice or for indexes."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def _between(self, start: int, stop: int) -> Array: ...

    @abstractmethod
    def _at(self, rows: Indexes) -> Array: ...

    def __getitem__(self, rows: slice | Indexes) -> Array:
        if not isinstance(rows, slice):
            return self._at(rows) if len(rows) else self._between(0, 0)
        start, stop, step = rows.indices(len(self))
        return self._between(start, max(start, stop)) if step == 1 else self[np.arange(start, stop, step)]


Series = Array | Lazy


class _Stored(Lazy):
    def __init__(self, first: Array) -> None:
        self._file, self._dtype, self._n_rows = ScratchFile(), first.dtype, 0
        self.append(first)

    def append(self, piece: Array) -> None:
        with self._file.opened("ab") as stream:
            stream.write(np.ascontiguousarray(piece, self._dtype).data)
        self._n_rows += len(piece)

    def __len__(self) -> int:
        return self._n_rows

    def _between(self, start: int, stop: int) -> Array:
        with self._file.opened("rb") as stream:
            return np.fromfile(stream, self._dtype, stop - start, offset=start * self._dtype.itemsize)

    def _at(self, rows: Indexes) -> Array:
        if (rows[1:] < rows[:-1]).any():
            order, values = np.argsort(rows), np.empty(len(rows), self._dtype)
            values[order] = self._at(rows[order])
            return values
        # Mapped pages count as memory, so each part has a map of its own.
        pieces = np.split(rows, rows.searchsorted(np.arange(rows[0] + PIECE_ROWS, rows[-1] + 1, PIECE_ROWS)))
        with self._file.opened("rb") as stream:
            return np.concatenate(
                [np.memmap(stream, self._dtype, "r").take(own) for own in pieces if len(own)]
            )


class _Picked(Lazy):
    def __init__(self, source: Series, rows: Series) -> None:
        self._source, self._rows = source, rows

    def __len__(self) -> int:
        return len(self._rows)

    def _between(self, start: int, stop: int) -> Array:
        if start < stop:
            first, last = entry(self._rows, start), entry(self._rows, stop - 1)
            if last - first == stop - 1 - start:
                return self._source[first : last + 1]
        return self._source[self._rows[start:stop]]

    def _at(self, rows: Indexes) -> Array:
        return self._source[self._rows[rows]]


class _Mapped(Lazy):
    def __init__(self, function: Callable[[Array], Array], source: Series) -> None:
        self._function, self._source = function, source

    def __len__(self) -> int:
        return len(self._source)

    def _between(self, start: int, stop: int) -> Array:
        return self._function(self._source[start:stop])

    def _at(self, rows: Indexes) -> Array:
        return self._function(self._source[rows])


class _Counted(Lazy):
    def __init__(self, n_rows: int) -> None:
        self._n_rows = n_rows

    def __len__(self) -> int:
        return self._n_rows

    def _between(self, start: int, stop: int) -> Array:
        return np.arange(start, stop)

    def _at(self, rows: Indexes) -> Array:
        return rows


class Writer:
    """Joins pieces to a column. A single piece stays in memory, and more go to disk."""

    def __init__(self) -> None:
        self._series: Array | _Stored | None = None

    def add(self, piece: Array) -> None:
        if self._series is None:
            self._series = piece
            return
        if isinstance(self._series, np.ndarray):
            self._series = _Stored(self._series)
        self._series.append(piece)

    @property
    def series(self) -> Series:
        assert self._series is not None
        return self._series


def joined(pieces: Iterable[Array]) -> Series:
    writer = Writer()
    for piece in pieces:
        writer.add(piece)
    return writer.series


def row_numbers(given: list[slice]) -> Series:
    return np.arange(given[0].stop) if len(given) == 1 else _Counted(given[-1].stop)


def picked(source: Series, rows: Series) -> Series:
    """Give some rows of a column. They must come in its order."""
    return source[rows] if in_memory(source, rows) else _Picked(source, rows)  # type: ignore[index]


def mapped(function: Callable[[Array], Array], source: Series) -> Series:
    """Apply a function that treats each row alone."""
    return function(source) if isinstance(source, np.ndarray) else _Mapped(function, source)


def in_memory(*columns: Series | None) -> bool:
    return not any(isinstance(column, Lazy) for column in columns)


def entry(series: Series, row: int) -> Any:
    return series[row : row + 1][0]


def parts(first: Series, *others: Series | None) -> list[slice]:
    """Cut the rows so that a part of all these columns fits in memory. There is always one."""
    n_rows = len(first)
    if not n_rows or in_memory(first, *others):
        return [slice(0, n_rows)]
    step = min(PIECE_ROWS, _PIECE_CELLS // (1 + len(others)))
    return [slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]


def parts_within(given: list[slice], first: int, end: int) -> list[slice]:
    return [
        slice(max(part.start, first), min(part.stop, end))
        for part in given
        if first < part.stop and part.start < end
    ]


def parts_from(given: list[slice], may_start: Callable[[slice], Array]) -> list[slice]:
    """Move each border back to a row at which a part may start."""
    borders = {0, given[-1].stop}
    for part in given[:-1]:
        borders.update((part.start + np.flatnonzero(may_start(part))[-1:]).tolist())
    return [slice(*ends) for ends in pairwise(sorted(borders))]


def with_previous(series: Series, part: slice) -> Array:
    """Give a part after the row that comes before it. The first row comes after itself."""
    return series[part.start - 1 : part.stop] if part.start else np.concatenate([series[:1], series[part]])


def changes(series: Series, part: slice) -> NDArray[np.bool_]:
    """Say whether each row differs from the one before. The first row does."""
    values = with_previous(series, part)
    differs: NDArray[np.bool_] = values[1:] != values[:-1]
    differs[: not part.start] = True
    return differs


def rows_where(holds: Callable[[slice], Array], given: Iterable[slice]) -> Series:
    return joined(part.start + np.flatnonzero(holds(part)) for part in given)


def count_where(holds: Callable[[slice], Array], given: Iterable[slice]) -> int:
    return sum(n_true(holds(part)) for part in given)


def n_true(flags: Array) -> int:
    return int(np.count_nonzero(flags))


def probed(n_rows: int) -> slice:
    """Give every row, or every so many of a long column."""
    return slice(0, n_rows, max(n_rows - 1, 0) // PROBED_ROWS + 1)

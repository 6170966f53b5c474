"""Sum up rows that come in pieces: by stretches of neighbours, and by value."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hider_c.table.series import Array, Series, changes, parts
from hider_c.table.table import Indexes

NO_ROWS: Indexes = np.empty(0, dtype=np.intp)

Reducible = tuple[NDArray[np.bool_], Sequence[tuple[np.ufunc, Array]]]
"""A piece of rows: in which of them a stretch starts, and columns, each with the ufunc that sums it up."""


class Stretches(NamedTuple):
    """Neighbouring rows with one value: the first of each, the row after its last, and that value."""

    firsts: Indexes
    ends: Indexes
    values: Array

    @property
    def lengths(self) -> Indexes:
        return self.ends - self.firsts


def stretch_starts(values: Array) -> Indexes:
    """Give the index at which each stretch of equal values begins."""
    return np.flatnonzero(changes(values, slice(0, len(values))))


def stretches(series: Series, breaks: Indexes = NO_ROWS) -> Iterator[Stretches]:
    """Give whole stretches, some at a time. One begins at each of the ``breaks`` too."""
    firsts, values = NO_ROWS, series[:0]
    for part in parts(series):
        starts = np.flatnonzero(changes(series, part) | marked(breaks, part))
        firsts, values = np.r_[firsts[-1:], part.start + starts], np.r_[values[-1:], series[part][starts]]
        ends = np.r_[firsts[1:], part.stop] if part.stop == len(series) else firsts[1:]
        yield Stretches(firsts[: len(ends)], ends[: len(firsts)], values[: len(ends)])


def reduced(pieces: Iterable[Reducible]) -> Iterator[list[Array]]:
    """Give an entry in each column for each whole stretch, some stretches at a time."""
    last: list[Array] = []
    for is_start, columns in pieces:
        starts = np.r_[0, 1 + np.flatnonzero(is_start[1:])]
        found = [ufunc.reduceat(column, starts) for ufunc, column in columns]
        for index, before in enumerate(last):
            own, ufunc = found[index], columns[index][0]
            found[index] = np.r_[before, own] if is_start[0] else np.r_[ufunc(before, own[:1]), own[1:]]
        last = [own[-1:] for own in found]
        yield [own[:-1] for own in found]
    yield last


def all_reduced(pieces: Iterable[Reducible]) -> list[Array]:
    """The same, for stretches that are few enough to hold at once."""
    return list(map(np.concatenate, zip(*reduced(pieces), strict=True)))


def marked(rows: Indexes, part: slice) -> NDArray[np.bool_]:
    """Say whether each row of a part is among these sorted ones."""
    is_marked = np.zeros(part.stop - part.start, dtype=bool)
    is_marked[rows[slice(*rows.searchsorted([part.start, part.stop]))] - part.start] = True
    return is_marked


def numbered(starts: Indexes, part: slice) -> Indexes:
    """Give each row of a part the index of the last of these sorted starts that it has reached."""
    first, end = starts.searchsorted([part.start, part.stop - 1], "right")
    return np.repeat(np.arange(first - 1, end), np.diff(np.r_[part.start, starts[first:end], part.stop]))


class Tally(NamedTuple):
    """Values in rising order, and how often each occurs."""

    values: Array = NO_ROWS
    counts: Indexes = NO_ROWS

    @classmethod
    def of(cls, pieces: Iterable[Array]) -> Tally:
        tally = cls()
        for piece in pieces:
            tally = tally.plus(piece)
        return tally

    @property
    def total(self) -> int:
        return int(self.counts.sum())

    def plus(self, piece: Array) -> Tally:
        values, counts = np.unique(piece, return_counts=True)
        if not len(self.values):
            return Tally(values, counts)
        values, places = np.unique(np.r_[self.values, values], return_inverse=True)
        return Tally(values, np.bincount(places, np.r_[self.counts, counts]).astype(np.intp))

    def quantile(self, share: float) -> Any:
        """Give the lower of the two nearest values."""
        return self._ranked(int(share * (self.total - 1)))

    def median(self) -> float:
        """Of no values, that is 0."""
        middle = [(self.total - 1) // 2, self.total // 2]
        return float(np.mean(self._ranked(middle))) if self.total else 0.0

    def _ranked(self, ranks: Any) -> Any:
        return self.values[self.counts.cumsum().searchsorted(ranks, "right")]

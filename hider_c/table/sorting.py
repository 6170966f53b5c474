"""A stable sort for columns that need not fit in memory."""

from collections.abc import Iterator, Sequence

import numpy as np

from hider_c.table.series import Array, Series, joined, with_previous
from hider_c.table.table import Indexes

_PROBES_A_PART = 64


class Sorting:
    """Sorts each part, and then merges all the rows between two splitters. The first key counts most.

    This is sample sort. It moves each row twice, however far that has to go.
    """

    def __init__(self, keys: Sequence[Series], parts: list[slice]) -> None:
        self._parts = parts
        probes = np.linspace(0, parts[-1].stop - 1, _PROBES_A_PART * len(parts)).astype(np.intp)
        splitters = probes[_order([key[probes] for key in keys])][_PROBES_A_PART::_PROBES_A_PART]
        # Row numbers break ties, so that equal keys can be parted too.
        at_splitters = [*(key[splitters] for key in keys), splitters]
        cuts = []

        def within(part: slice) -> Indexes:
            own = [*(key[part] for key in keys), np.arange(part.start, part.stop)]
            order = _order(list(map(np.append, at_splitters, own, strict=True))) - len(splitters)
            cuts.append(np.r_[0, np.flatnonzero(order < 0) - np.arange(len(splitters)), len(own[0])])
            return order[order >= 0]

        self._within = joined(map(within, parts))
        self._cuts = np.array(cuts).T + [part.start for part in parts]
        self._across = joined(map(_order, zip(*map(self._between_splitters, keys), strict=True)))

    def sorted(self, column: Series) -> Series:
        ends = np.diff(self._cuts, axis=0).sum(axis=1).cumsum()
        pieces = zip(self._between_splitters(column), ends, strict=True)
        return joined(
            piece if len(self._parts) == 1 else piece[self._across[end - len(piece) : end]]
            for piece, end in pieces
        )

    def _between_splitters(self, column: Series) -> Iterator[Array]:
        partly = joined(column[part][self._within[part]] for part in self._parts)
        for starts, stops in zip(self._cuts, self._cuts[1:], strict=False):
            some = [partly[start:stop] for start, stop in zip(starts, stops, strict=True) if start < stop]
            yield some[0] if len(some) == 1 else np.concatenate([partly[:0], *some])


def is_sorted(keys: Sequence[Series], parts: list[slice]) -> bool:
    for part in parts:
        is_tied: Array = np.ones(1, dtype=bool)
        for key in keys:
            values = with_previous(key, part)
            if (is_tied & (values[1:] < values[:-1])).any():
                return False
            is_tied = is_tied & (values[1:] == values[:-1])
    return True


def _order(keys: Sequence[Array]) -> Indexes:
    return np.lexsort(keys[::-1])

"""Find the rows that are copies of others, wherever they lie."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hider_c.learn.autocorrelation import Floats
from hider_c.learn.survey import row_hashes, valid_ranges
from hider_c.learn.workers import Workers
from hider_c.table.dataset import Dataset, class_sizes
from hider_c.table.series import Array, Series, Writer, joined, parts
from hider_c.table.table import Indexes

_PROBED_ROWS = 20_000


class Copies(NamedTuple):
    """``sets`` has each row's index into ``sizes``, or -1 if the row has no copy."""

    sets: Series
    sizes: Indexes
    n_distinct: int

    def median_size(self) -> float:
        """Give the copies of the usual distinct row, itself included."""
        n_single = self.n_distinct - len(self.sizes)
        return 1.0 if n_single > len(self.sizes) else float(np.median(np.r_[np.ones(n_single), self.sizes]))

    def mean_sizes(self, labels: Series, n_classes: int) -> Floats:
        """Give the rows that each class has for a distinct one, as a whole number."""
        shares, n_distinct = 1 / np.append(self.sizes, 1), np.zeros(n_classes)
        for part in parts(labels, self.sets):
            n_distinct += np.bincount(labels[part], shares[self.sets[part]], n_classes)
        means: Floats = np.rint(class_sizes(labels, n_classes) / np.where(n_distinct, n_distinct, 1))
        return np.maximum(means, 1)


def copies_of(data: Dataset) -> Copies | None:
    """Group the rows by their inputs, if some are equal and the inputs are too fine for that to be chance."""
    with Workers(1) as workers:
        valid = valid_ranges(list(data.schema.columns))
        hashes = row_hashes(data, list(data.values), valid, None, workers)[1]
    found = [(own[counts > 1], counts[counts > 1], len(own)) for own, counts in _counted(hashes)]
    repeated, sizes = (np.concatenate([own[index] for own in found]) for index in (0, 1))
    n_distinct = sum(own[2] for own in found)
    if not len(repeated) or n_distinct < 20 or sum(map(_bits, data.values)) <= np.log2(20 * n_distinct):
        return None

    def sets(part: slice) -> Indexes:
        places = repeated.searchsorted(own := hashes[part])
        return np.where(repeated.take(places, mode="clip") == own, places, -1)

    return Copies(joined(map(sets, parts(hashes))), sizes, n_distinct)


def _counted(hashes: Series) -> Iterator[tuple[NDArray[np.uint64], Indexes]]:
    """Give the distinct hashes in order, with their counts, a range of hashes at a time."""
    all_parts, writer, cuts = parts(hashes), Writer(), []
    edges = np.arange(1, len(all_parts), dtype=np.uint64) * np.uint64((2**64 - 1) // len(all_parts))
    for part in all_parts:
        writer.add(ordered := np.sort(hashes[part]))
        cuts.append(part.start + np.r_[0, ordered.searchsorted(edges), len(ordered)])
    for index in range(len(all_parts)):
        yield np.unique(
            np.concatenate([writer.series[own[index] : own[index + 1]] for own in cuts]), return_counts=True
        )


def _bits(values: Series) -> float:
    levels: Array = np.unique(values[:: len(values) // _PROBED_ROWS + 1]).astype(np.float64)
    levels = levels[np.isfinite(levels)]
    # Readings that were rounded lie on a grid, and any others could have fallen anywhere between.
    return float(np.log2(max(len(levels), 1) if len(levels) < 20 else np.ptp(levels) / np.diff(levels).min()))

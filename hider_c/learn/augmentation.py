"""Copies of a log's rows as they might be another day: with the sensors drifted, or the fault gone on longer.

With few episodes, a slowly drifting input can tell them apart by when they happened, and a change can tell a
fault by its onset. Rules that rest on either get these copies wrong.
"""

from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from hider_c.learn.shuffling import hashes, shuffle
from hider_c.table.table import Indexes, Values

# One row in this many has a copy.
_STEP = 2
_N_STRETCHES, _DRIFT_QUANTILE, _BLUR = 40, 0.8, 0.35
_BELL = np.array([NormalDist().inv_cdf((rank + 0.5) / 256) for rank in range(256)], dtype=np.float32)


class Copier:
    """``rows`` are places in a timeline of ``n_rows``, class by class and then in time."""

    def __init__(self, rows: Indexes, labels: NDArray[np.int32], n_rows: int, normal: int) -> None:
        self.copied = shuffle(len(rows) // _STEP) * _STEP + _STEP // 2
        is_new = np.diff(labels, prepend=-1) | np.diff(rows * _N_STRETCHES // n_rows, prepend=-1)
        self._stretches = np.flatnonzero(is_new)
        self._is_same_class = np.diff(labels[self._stretches]) == 0
        is_normal = labels[self.copied] == normal
        self._faded = np.flatnonzero(~is_normal & is_normal.any())[::4]
        self._steady = np.resize(np.flatnonzero(is_normal), len(self._faded))

    def copies(self, values: Values, fades: NDArray[np.bool_], seed: int) -> Values:
        """Take an input and its signals. In some copies of a fault, any that ``fades`` looks normal."""
        copies = values.take(self.copied, axis=1)
        for own in np.flatnonzero(fades):
            copies[own, self._faded] = copies[own, self._steady]
        is_known = ~np.isnan(values)
        with np.errstate(invalid="ignore", over="ignore", divide="ignore"):
            known = values if is_known.all() else np.where(is_known, values, 0)
            sums = np.add.reduceat(known, self._stretches, axis=1, dtype=np.float64)
            means = sums / np.add.reduceat(is_known[0], self._stretches, dtype=np.intp)
            steps = np.nan_to_num(abs(np.diff(means)))[:, self._is_same_class]
            if steps.size:
                # An input and its signals move together, or a rule could see through it by reading several.
                shifts = _BELL[hashes(len(self.copied), 1 + seed) >> np.uint64(56)]
                copies += (_BLUR * np.quantile(steps, _DRIFT_QUANTILE, axis=1, keepdims=True)).astype(
                    np.float32
                ) * shifts
        return copies

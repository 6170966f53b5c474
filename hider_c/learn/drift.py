"""Keep rules off inputs that only drift.

With few episodes, a slowly drifting input can tell them apart by when they happened. Two things count against
it. It seldom differs between classes that are close in time, and its margin is thin beside its own drift.
"""

from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from hider_c.table.table import Indexes, Values

_CONTRAST_BLOCKS, _DOUBT_BITS = 32, 10
_DRIFT_BLOCKS, _DRIFT_QUANTILE, _BLUR, _BLURRED_SHARE = 16, 0.8, 0.35, 0.25
SALT, SHARED = 0, 1
_NORMAL = np.array([NormalDist().inv_cdf((rank + 0.5) / 256) for rank in range(256)], dtype=np.float32)


class Sample:
    """Rows of a log, class by class and then in time. ``rows`` are their places in its timeline."""

    def __init__(self, rows: Indexes, labels: NDArray[np.int32], run_starts: NDArray[np.bool_]) -> None:
        self.labels = labels
        n_rows = len(run_starts)
        blocks = np.unique(
            rows * _CONTRAST_BLOCKS // n_rows + _CONTRAST_BLOCKS * run_starts.cumsum()[rows],
            return_inverse=True,
        )[1]
        self._cells = np.flatnonzero(np.diff(labels, prepend=-1) | np.diff(blocks, prepend=-1))
        self._sizes = np.diff(self._cells, append=len(rows))
        self._blocks, self._classes = (
            blocks[self._cells],
            np.unique(labels[self._cells], return_inverse=True)[1],
        )
        self._stretches = np.flatnonzero(
            np.diff(labels, prepend=-1) | np.diff(rows * _DRIFT_BLOCKS // n_rows, prepend=-1)
        )
        self._probe = shuffle(len(rows))[:255]
        self._blurred = np.flatnonzero(hashes(len(rows), 1 + SALT) < _BLURRED_SHARE * 2.0**64)

    def contrasts(self, values: Values) -> NDArray[np.float64]:
        """Measure how each attribute differs by class: within blocks of time, and for any one class."""
        probe = np.sort(values[:, self._probe], axis=1)
        n_known = np.maximum(probe.shape[1] - np.isnan(probe).sum(axis=1), 1)
        low, high = (
            probe[np.arange(len(probe)), (share * (n_known - 1)).astype(np.intp)][:, None]
            for share in (0.01, 0.99)
        )
        scaled = np.fmin(np.fmax(values, low), high)
        scaled -= low
        scaled /= np.where(high > low, high - low, 1)
        sums = np.nan_to_num(np.add.reduceat(scaled, self._cells, axis=1, dtype=np.float64))
        means = sums.sum(axis=1) / values.shape[1]
        spread = np.sqrt(
            np.maximum(
                np.nan_to_num(np.square(scaled, out=scaled).mean(axis=1, dtype=np.float64)) - means**2, 1e-12
            )
        )
        sizes, blocks, classes = self._sizes, self._blocks, self._classes
        block_sizes, class_sizes = np.bincount(blocks, sizes), np.bincount(classes, sizes)
        mixing = np.bincount(classes, sizes * (1 - sizes / block_sizes[blocks]))
        found = np.zeros((2, len(values)))
        for index, own in enumerate(sums):
            local = np.bincount(classes, own - sizes * (np.bincount(blocks, own) / block_sizes)[blocks])
            found[0, index] = np.sqrt((local**2 / np.maximum(mixing, 1)).sum()) if mixing.sum() > 1 else 0
            found[1, index] = (
                abs(np.bincount(classes, own) / class_sizes - means[index]) * (1 - 1 / np.sqrt(class_sizes))
            ).max()
        found /= spread
        return found

    def blur(self, values: Values, seed: int) -> None:
        """Shift some rows by a part of what each attribute drifts, within a class, between stretches."""
        is_known = ~np.isnan(values)
        with np.errstate(invalid="ignore", over="ignore"):
            sums = np.add.reduceat(
                values if is_known.all() else np.where(is_known, values, 0),
                self._stretches,
                axis=1,
                dtype=np.float64,
            )
            steps = np.nan_to_num(
                abs(np.diff(sums / np.add.reduceat(is_known[0], self._stretches, dtype=np.intp)))
            )
        steps = steps[:, np.diff(self.labels[self._stretches]) == 0]
        if steps.size:
            # An input and its signals move together, or a rule could see through the blur by reading several.
            shifts = _NORMAL[
                hashes(len(self._blurred) * (1 if SHARED else len(values)), 2 + seed + 1000 * SALT)
                >> np.uint64(56)
            ].reshape(-1, len(self._blurred))
            values[:, self._blurred] += (
                _BLUR * np.quantile(steps, _DRIFT_QUANTILE, axis=1, keepdims=True)
            ).astype(np.float32) * shifts


def doubt_bits(local_contrasts: NDArray[np.float64]) -> NDArray[np.float64]:
    """Charge an attribute more, the less it differs between classes that are close in time."""
    best = local_contrasts.max(initial=0)
    return _DOUBT_BITS * (1 - local_contrasts / best) if best else np.zeros(len(local_contrasts))


def shuffle(n_rows: int, seed: int = 0) -> Indexes:
    return np.argsort(hashes(n_rows, seed))


def hashes(count: int, seed: int) -> NDArray[np.uint64]:
    """SplitMix64, since NumPy's own streams may change from one release to the next."""
    state: NDArray[np.uint64] = (
        np.arange(1, count + 1, dtype=np.uint64) + np.uint64(seed * (2**32 + 1) % 2**64)
    ) * np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    state ^= state >> np.uint64(31)
    return state

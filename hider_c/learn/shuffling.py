"""Random numbers that are the same in every release, which NumPy's own streams need not be."""

import numpy as np
from numpy.typing import NDArray

from hider_c._core.rows import random_words
from hider_c.table.table import Indexes


def shuffle(n_rows: int, seed: int = 0) -> Indexes:
    return np.argsort(hashes(n_rows, seed))


def shares(count: int, seed: int) -> NDArray[np.float32]:
    """Draw evenly from 0 up to 1. Each hash gives two."""
    halves = hashes((count + 1) // 2, seed).astype("<u8", copy=False).view("<u4")[:count]
    drawn: NDArray[np.float32] = (halves >> 8).astype(np.float32) * np.float32(2**-24)
    return drawn


def hashes(count: int, seed: int) -> NDArray[np.uint64]:
    return random_words(count, seed * (2**32 + 1) * 0x9E3779B97F4A7C15 % 2**64)

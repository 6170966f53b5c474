"""How many errors a bit of a rule has to save."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hider_c.learn.index import Domains

# However cheap errors are to name, a bit must save this share of the rows. It keeps the lists of large,
# clean tables from filling with rules that matter to no one.
_LEAST_SHARE_PER_BIT = 3e-6


def bits_per_test(domains: Domains) -> NDArray[np.float64]:
    """Return the bits that it takes to name a test on each attribute: its side, attribute and value."""
    # Neighbouring cuts make nearly the same test, so only half of a cut's bits count.
    values = [
        math.log2(max(1, each - 1)) if isinstance(each, int) else math.log2(max(1, len(each) - 2)) / 2
        for each in domains
    ]
    return np.array([1 + math.log2(len(domains)) + each for each in values])


def errors_per_bit(class_totals: NDArray[Any], error: float, scale: float) -> NDArray[np.float64]:
    """Return, for a rule of each class, the rows that each of its bits must put right.

    An error takes the log of the odds against it to write down. So where the list is wrong on a large
    share of the rows (``error``), errors are cheap and tests are dear.
    """
    n_rows, n_classes = class_totals.sum(), np.count_nonzero(class_totals)
    # One standard error of hope, or on a tiny table an empty list would set prices that keep it empty.
    error = min(error, 1)
    error = max(error / 2, error - math.sqrt(error * (1 - error) / n_rows))
    # A good list errs on rows of any class, which makes each error dearer to name. At chance, odds are even.
    skill = max(0, 1 - error / (1 - class_totals.max() / n_rows + 1e-12))
    odds = (n_classes - 1) ** (1 + 0.65 * skill) * (1 - min(error, 0.999)) / max(error, 0.5 / n_rows)
    # At even odds no rule could ever pay, so they count as no closer to even than chance can explain.
    bits = max(math.log2(odds), min(1, 12 / math.sqrt(n_rows)))
    # A missed row of a rare class is more of a surprise, and so its rules come cheaper.
    commonness = np.clip(class_totals * n_classes / n_rows, 1e-12, 1)
    prices: NDArray[np.float64] = np.maximum(
        scale / (bits - np.log2(commonness) / 2), _LEAST_SHARE_PER_BIT * n_rows * commonness
    )
    return prices

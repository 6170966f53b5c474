"""How many errors a bit of a rule has to save."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hider_c.learn.index import Domains

# However cheap errors are to name, a bit must save this share of the rows. It keeps the lists of large,
# clean tables from filling with rules that matter to no one.
_LEAST_SHARE_PER_BIT = 3e-6


def bits_per_test(domains: Domains, extra_bits: NDArray[np.float64] | None = None) -> NDArray[np.float64]:
    """Return the bits that it takes to name a test on each attribute: its side, attribute and value."""
    # Neighbouring cuts make nearly the same test, so only half of a cut's bits count.
    values = [
        math.log2(max(1, domain - 1)) if isinstance(domain, int) else math.log2(max(1, len(domain) - 2)) / 2
        for domain in domains
    ]
    bits = np.array([1 + math.log2(len(domains)) + value for value in values])
    return bits if extra_bits is None else bits + extra_bits


class BitPrices:
    """The rows that each bit of a rule must put right, for a table with these class totals."""

    def __init__(self, class_totals: NDArray[Any], row_worth: NDArray[np.float64] | None = None) -> None:
        self._row_worth = 1 if row_worth is None else row_worth
        self._n_rows, self._n_classes = float(class_totals.sum()), int(np.count_nonzero(class_totals))
        self._chance_error = 1 - float(class_totals.max()) / self._n_rows + 1e-12
        # A missed row of a rare class is more of a surprise, and so its rules come cheaper.
        commonness = np.clip(class_totals * self._n_classes / self._n_rows, 1e-12, 1)
        self._surprise = -np.log2(commonness) / 2
        self._least = _LEAST_SHARE_PER_BIT * self._n_rows * commonness

    def rows_per_bit(self, error: float, scale: float) -> NDArray[np.float64]:
        """Return the price for each class, when the list is wrong on the share ``error`` of the rows.

        An error takes the log of the odds against it to write down. So the more errors there are, the
        cheaper each one is, and the dearer a test.
        """
        # One standard error of hope, or on a small table an empty list would set prices that keep it empty.
        error = min(error, 0.999)
        error = max(error / 2, error - math.sqrt(error * (1 - error) / self._n_rows), 0.5 / self._n_rows)
        # A good list errs on rows of any class, which makes each error dearer to name.
        skill = max(0, 1 - error / self._chance_error)
        odds = (self._n_classes - 1) ** (1 + 0.65 * skill) * max(1 - error, 1e-3) / error
        # At even odds no rule could ever pay, so they count as no closer to even than chance can explain.
        bits = max(math.log2(odds), min(3, 12 / math.sqrt(self._n_rows)))
        prices: NDArray[np.float64] = (
            np.maximum(scale / (bits + self._surprise), self._least) / self._row_worth
        )
        return prices

"""How far rows depend on their neighbours, and so how many independent observations they are worth."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hider_c.table.series import Series, probed
from hider_c.table.table import Indexes

Floats = NDArray[np.float64]

_MOST_PAIRS = 50_000


def autocorrelation(
    classes: NDArray[Any], runs: NDArray[Any] | None = None
) -> tuple[Indexes, Floats, Floats]:
    """Give lags, and Cohen's kappa of the rows with those that much later in their run, until it falls to 0.

    The third array has the share of rows that have such a partner.
    """
    chance = np.square(np.bincount(classes) / len(classes)).sum()
    lags, kappas, shares = [0], [1.0], [1.0]
    while kappas[-1] > 0 and chance < 1 and (lag := max(lags[-1] + 1, lags[-1] * 5 // 4)) < len(classes):
        # An odd step, and one that follows the lag, so that no cycle in the rows is always met alike.
        step = (len(classes) // _MOST_PAIRS) | 1 if lag > 64 else 1
        agrees = classes[lag::step] == classes[:-lag:step]
        paired = agrees if runs is None else agrees[runs[lag::step] == runs[:-lag:step]]
        lags.append(lag)
        kappas.append(max(np.count_nonzero(paired) / max(len(paired), 1) - chance, 0) / (1 - chance))
        shares.append(len(paired) / len(agrees))
    return np.array(lags), np.array(kappas), np.array(shares)


def design_effect(one: NDArray[Any], other: NDArray[Any], runs: NDArray[Any] | None = None) -> float:
    """Give the rows that are worth one observation of how two series agree, by Bartlett's formula."""
    lags, kappas, shares = autocorrelation(one, runs)
    others = kappas if other is one else np.interp(lags, *autocorrelation(other, runs)[:2], right=0)
    return max(1.0, 2 * float(np.trapezoid(kappas * others * shares, lags)))


def label_memory(labels: Series, likeness: float = 0.1) -> int:
    """Give about the lag up to which labels are more alike than this, where 1 is equal and 0 is chance."""
    lags, kappas, _ = autocorrelation(labels[rows := probed(len(labels))])
    return int(
        rows.step
        * ((lags[np.argmax(kappas <= likeness)] if (kappas <= likeness).any() else lags[-1] + 1) - 1)
    )

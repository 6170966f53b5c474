"""How far rows depend on their neighbours, and so how many independent observations they are worth."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hider_c.table.table import Indexes

_MOST_PAIRS = 50_000


def run_starts(values: NDArray[Any], breaks: NDArray[np.bool_] | None = None) -> Indexes:
    """Give the index at which each run of equal values begins. One begins at each of the ``breaks`` too."""
    is_start = np.r_[True, values[1:] != values[:-1]][: len(values)]
    return np.flatnonzero(is_start if breaks is None else is_start | breaks)


def autocorrelation(
    classes: NDArray[Any], runs: NDArray[Any] | None = None
) -> tuple[Indexes, NDArray[np.float64]]:
    """Give lags, and Cohen's kappa of the rows with those that much later, until it first falls to 0.

    Rows of different runs are taken to be independent.
    """
    chance = np.square(np.bincount(classes) / len(classes)).sum()
    lags, kappas = [0], [1.0]
    while kappas[-1] > 0 and chance < 1 and (lag := max(lags[-1] + 1, lags[-1] * 5 // 4)) < len(classes):
        # An odd step, and one that follows the lag, so that no cycle in the rows is always met alike.
        step = (len(classes) // _MOST_PAIRS) | 1 if lag > 64 else 1
        is_paired = True if runs is None else runs[lag::step] == runs[:-lag:step]
        agreement = ((classes[lag::step] == classes[:-lag:step]) - chance) * is_paired
        lags.append(lag)
        kappas.append(max(float(np.mean(agreement)) / (1 - chance), 0))
    return np.array(lags), np.array(kappas)


def design_effect(one: NDArray[Any], other: NDArray[Any], runs: NDArray[Any] | None = None) -> float:
    """Give the rows that are worth one observation of how two series agree, by Bartlett's formula."""
    lags, kappas = autocorrelation(one, runs)
    others = kappas if other is one else np.interp(lags, *autocorrelation(other, runs), right=0)
    return max(1.0, 2 * float(np.trapezoid(kappas * others, lags)))


def label_memory(labels: NDArray[Any], likeness: float = 0.1) -> int:
    """Give about the lag up to which labels are more alike than this, where 1 is equal and 0 is chance."""
    lags, kappas = autocorrelation(labels)
    return int(lags[np.argmax(kappas <= likeness)] if (kappas <= likeness).any() else lags[-1] + 1) - 1

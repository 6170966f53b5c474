"""Tell skill from luck, on rows whose neighbours are alike."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hider_c.learn.memory import Floats, design_effect
from hider_c.table.table import Indexes

# Half the chi-squared of one degree of freedom that luck passes, in one direction, once in 500.
_LEAST_EVIDENCE = 4.14


def has_skill(
    truth: Indexes, guess: Indexes, class_weights: Floats, runs: NDArray[Any] | None = None
) -> bool:
    """Tell whether guesses beat the best constant answer by more than luck. Rows lie beside their like."""
    constant = np.argmax(np.bincount(truth, minlength=len(class_weights)) * class_weights)
    gain = (class_weights[truth] * ((truth == guess).astype(float) - (truth == constant))).sum()
    return bool(gain > 0) and evidence(truth, guess, runs) > _LEAST_EVIDENCE


def evidence(truth: Indexes, guess: Indexes, runs: NDArray[Any] | None = None) -> float:
    """Give the log likelihood ratio, in the effective sample, of guesses that know something against chance.

    If they do, some share of the rows has the class that was guessed. The rest have any, by its frequency.
    """
    shares = np.bincount(truth) / len(truth)
    n_right = np.bincount(truth[truth == guess], minlength=len(shares))[shares > 0]
    known = np.linspace(0, 1 - 1e-9, 400)[:, None]
    ratios = np.log(1 - known + known / shares[shares > 0]) * n_right
    ratio = (ratios.sum(axis=1) + np.log(1 - known[:, 0]) * (len(truth) - n_right.sum())).max()
    return float(ratio / design_effect(truth, guess, runs))

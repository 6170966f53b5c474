"""Tell skill from luck, on rows whose neighbours are alike."""

import numpy as np
from numpy.typing import NDArray

from hider_c.assess.answers import Indexes
from hider_c.assess.folds import label_memory

Floats = NDArray[np.float64]

_N_SHIFTS = 500
_LUCKY_SHARE = 0.01
_MOST_ROWS_SHIFTED = 4_000


def has_skill(truth: Indexes, guess: Indexes, class_weights: Floats) -> bool:
    """Tell whether guesses beat the best constant answer by more than luck does. Rows are in time order.

    One of two tests must pass. The first suits rare faults, which touch few stretches of time. The
    second suits a modest gain that is spread over all of them.
    """
    constant = np.argmax(np.bincount(truth, minlength=len(class_weights)) * class_weights)
    gains = class_weights[truth] * ((truth == guess).astype(float) - (truth == constant))
    if gains.sum() <= 0:
        return False
    is_strong = bool(2 * gains.sum() >= class_weights[truth[truth != constant]].sum())
    return _beats_shifts(truth, guess, int(constant), class_weights, is_strong) or bool(
        gains.sum() > 3.5 * standard_error(stretch_sums(gains, truth))
    )


def stretch_sums(amounts: Floats, truth: Indexes) -> Floats:
    """Add up amounts over stretches of time that are long enough to be nearly independent."""
    n_stretches = min(int(np.clip(len(truth) // (2 * label_memory(truth) + 1), 5, 20)), len(truth))
    return np.add.reduceat(amounts, np.arange(n_stretches) * len(amounts) // n_stretches)


def standard_error(sums: Floats) -> float:
    """Estimate the standard error of the total from how its stretches differ."""
    return float(np.std(sums, ddof=1) * np.sqrt(len(sums))) if len(sums) > 1 else np.inf


def _beats_shifts(truth: Indexes, guess: Indexes, constant: int, weights: Floats, is_strong: bool) -> bool:
    """Slide the labels round in time, which keeps their runs and breaks their tie to the inputs.

    Guesses that halve the errors are strong. A slight shift that fits them better is then a sensor's
    lag, and one that fits them equally is a cycle in the labels. Neither is luck.
    """
    rows = np.flatnonzero(guess != constant)
    rows = rows[:: len(rows) // _MOST_ROWS_SHIFTED + 1]
    n_shifts = min(_N_SHIFTS, len(truth))
    shifts = np.arange(n_shifts) * len(truth) // n_shifts
    shifted = truth.take(rows + shifts[:, None], mode="wrap")
    gains = (weights[shifted] * ((shifted == guess[rows]).astype(float) - (shifted == constant))).sum(axis=1)
    rivals = gains >= gains[0]
    if is_strong:
        slight = min(label_memory(truth, 0.8), len(truth) // 10)
        rivals = (gains > gains[0]) & (np.minimum(shifts, len(truth) - shifts) > slight)
    return bool(np.mean(rivals[1:]) <= _LUCKY_SHARE)

"""Tell skill from luck, on rows whose neighbours are alike."""

import numpy as np

from hider_c.learn.autocorrelation import Floats
from hider_c.table.table import Indexes

# Half the chi-squared of one degree of freedom that luck passes, in one direction, once in 500.
_LEAST_EVIDENCE = 4.14


def has_skill(confusion: Indexes, class_weights: Floats, rows_an_observation: float) -> bool:
    """Tell whether guesses beat the best constant answer by more than luck.

    ``confusion`` has a row for each true class, and a column for each guess.
    """
    sizes, n_right = confusion.sum(axis=1), confusion.diagonal()
    beats_constant = (class_weights * n_right).sum() > (class_weights * sizes).max()
    return bool(beats_constant) and _evidence(sizes, n_right) / rows_an_observation > _LEAST_EVIDENCE


def _evidence(sizes: Indexes, n_right: Indexes) -> float:
    """Give the log likelihood ratio of guesses that know something against chance, were the rows independent.

    If they do, some share of the rows has the class that was guessed. The rest have any, by its frequency.
    """
    shares, known = sizes[sizes > 0] / sizes.sum(), np.linspace(0, 1 - 1e-9, 400)[:, None]
    ratios = np.log(1 - known + known / shares) * n_right[sizes > 0]
    return float((ratios.sum(axis=1) + np.log(1 - known[:, 0]) * (sizes.sum() - n_right.sum())).max())

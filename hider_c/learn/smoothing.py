"""Extra rows for a small table, labelled by a random forest.

A few hundred rows leave many short lists tied, and a forest generalises better than any of them. Fitting
its answers around the real rows picks the list that is most like it.
"""

from dataclasses import replace

import numpy as np

from hider_c.learn.examples import Examples, pair_values
from hider_c.learn.forest import Forest
from hider_c.learn.shuffling import shares
from hider_c.learn.workers import Workers

_N_EXTRA_ROWS = 6_000
EXTRA_WEIGHT = 0.7
_JITTER, _SWAPPED_SHARE = 0.4, 0.3


def smoothed(examples: Examples, forest: Forest, seed: int, workers: Workers) -> Examples:
    """Append real rows, each moved by a part of the difference between two others of its class.

    That keeps the ties between inputs, which a pair may read. A category may come from one of the two.
    """
    sources, pairs = np.arange(_N_EXTRA_ROWS) % len(examples), examples.guidance.pairs
    inputs = examples.values[: len(examples.values) - len(pairs)]
    labels, sizes = examples.labels[sources], np.bincount(examples.labels)
    is_category = np.array(examples.n_categories[: len(inputs)], dtype=bool)
    draws = shares((2 + is_category.sum()) * len(sources), seed).reshape(-1, len(sources))
    kin = (np.cumsum(sizes) - sizes)[labels] + (draws[:2] * sizes[labels]).astype(np.intp)
    values, one, other = (
        inputs.take(rows, axis=1) for rows in (sources, *np.argsort(examples.labels, kind="stable")[kin])
    )
    codes = np.where(draws[2:] < _SWAPPED_SHARE, one[is_category], values[is_category])
    with np.errstate(over="ignore"):
        moved = values + (one - other) * np.float32(_JITTER)
    np.copyto(values, moved, where=np.isfinite(moved))
    values[is_category] = codes
    values, weights = pair_values(values, pairs), examples.weights[sources]
    return replace(
        examples,
        values=np.hstack([examples.values, values]),
        labels=np.concatenate(
            [examples.labels, forest.votes(values, workers).argmax(axis=1)], dtype=np.int32
        ),
        weights=np.r_[
            (1 - EXTRA_WEIGHT) * examples.weights,
            weights * (EXTRA_WEIGHT * examples.weights.sum() / weights.sum()),
        ],
    )

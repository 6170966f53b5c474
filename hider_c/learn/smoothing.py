"""Extra rows for a small table, labelled by a random forest.

A few hundred rows leave many short lists tied, and a forest generalises better than any of them. Fitting
its answers around the real rows picks the list that is most like it.
"""

from dataclasses import replace

import numpy as np

from hider_c.learn.examples import Examples
from hider_c.learn.forest import Forest
from hider_c.learn.workers import Workers

_N_EXTRA_ROWS = 6_000
_SWAPPED_SHARE = 0.3
EXTRA_WEIGHT = 0.7
# A row gets its full weight when its class leads by this share of the votes.
_CLEAR_LEAD = 0.25


def smoothed(examples: Examples, forest: Forest, seed: int, workers: Workers) -> Examples:
    """Append rows that are each a real row with some values from another row of its class."""
    random = np.random.default_rng(seed)
    sources = np.arange(_N_EXTRA_ROWS) % len(examples)
    labels, sizes = examples.labels[sources], np.bincount(examples.labels)
    by_class = np.argsort(examples.labels, kind="stable")
    donors = by_class[(np.cumsum(sizes) - sizes)[labels] + random.integers(sizes[labels])]
    values = examples.values.take(sources, axis=1)
    swapped = random.integers(256, size=values.shape, dtype=np.uint8) < 256 * _SWAPPED_SHARE
    np.copyto(values, examples.values.take(donors, axis=1), where=swapped)

    votes = forest.votes(values, workers)
    second, first = np.sort(votes)[:, -2:].T
    # In quarters, since the index wants few distinct weights.
    certainty = np.ceil(4 * np.minimum(1, (first - second) / (_CLEAR_LEAD * len(forest.trees)))) / 4
    weights = examples.weights[sources]
    weights *= EXTRA_WEIGHT * examples.weights.sum() / weights.sum() * certainty
    kept = np.flatnonzero(weights)
    return replace(
        examples,
        values=np.hstack([examples.values, values.take(kept, axis=1)]),
        labels=np.concatenate([examples.labels, votes.argmax(axis=1)[kept]], dtype=np.int32),
        weights=np.concatenate([(1 - EXTRA_WEIGHT) * examples.weights, weights[kept]]),
    )

"""The random forest: a teacher for small tables, and a baseline for rule lists."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hider_c.learn.draft import Progress
from hider_c.learn.examples import Examples
from hider_c.learn.options import Options
from hider_c.learn.registry import Predictor
from hider_c.learn.shuffling import hashes, shares
from hider_c.learn.trees import RankedExamples, Tree
from hider_c.learn.workers import Workers
from hider_c.table.table import Values

_BASELINE_TREES = 100
# Each tree draws this many rows for each one there is. Under 1, the forest's borders are smoother.
_SAMPLE_SHARE = 0.65


class Forest(NamedTuple):
    trees: list[Tree]
    # The error on each row of the trees that were grown without it.
    unseen_error: float

    def votes(self, values: Values, workers: Workers) -> Values:
        """Return each row's class shares, summed over the trees."""
        votes = np.zeros((values.shape[1], self.trees[0].counts.shape[1]), dtype=np.float32)

        def vote(part: slice) -> None:
            own = np.ascontiguousarray(values[:, part])
            for tree in self.trees:
                tree.vote(own, votes[part])

        workers.split(vote, len(votes), 8 * len(votes) * len(self.trees))
        return votes


def grow_forest(
    examples: Examples, n_trees: int, seed: int, workers: Workers, progress: Progress | None = None
) -> Forest:
    ranked, n_rows = RankedExamples(examples), len(examples)
    n_tried, total = round(math.sqrt(len(examples.values))), examples.weights.sum()
    n_draws, reached = (
        math.ceil(_SAMPLE_SHARE * np.clip(total, n_rows, 4 * n_rows)),
        examples.weights.cumsum(),
    )
    seeds = hashes(n_trees, seed).tolist()

    def grow(index: int) -> tuple[Tree, NDArray[np.bool_]]:
        drawn = reached.searchsorted(np.sort(shares(n_draws, seeds[index])) * reached[-1], "right")
        draws = np.bincount(drawn, minlength=n_rows).astype(np.float64)
        if progress:
            progress(index / n_trees)
        return ranked.grow(draws, n_tried=n_tried, seed=seeds[index]), draws == 0

    grown = workers.map(grow, range(n_trees), 8 * n_trees * n_rows * n_tried)
    votes = np.zeros((n_rows, examples.n_classes), dtype=np.float32)
    for tree, unseen in grown:
        own = np.zeros_like(votes)
        tree.vote(examples.values, own)
        votes += own * unseen[:, None]
    # A row with many copies is in every tree's sample, and would be in any other sample too.
    wrong = (votes.argmax(axis=1) != examples.labels) & votes.any(axis=1)
    return Forest([tree for tree, _ in grown], examples.weights[wrong].sum() / total)


def learn_forest(examples: Examples, options: Options, workers: Workers, progress: Progress) -> Predictor:
    forest = grow_forest(examples, _BASELINE_TREES, options.seed, workers, progress)
    return Predictor(lambda values: forest.votes(values, workers).argmax(axis=1), None)

"""Trees from the core's grower, with their cuts turned back into values."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hider_c._core.tree import Grower
from hider_c._core.votes import add_votes
from hider_c.learn.cuts import midpoints
from hider_c.learn.draft import Progress
from hider_c.learn.examples import Examples
from hider_c.table.table import Values

# Cells to read between two looks at Ctrl-C.
_CELLS_PER_CALL = 5_000_000
_NO_VALUE = np.array([np.nan], dtype=np.float32)


@dataclass(frozen=True)
class Tree:
    """Nodes, parents first, with each one's weight by class.

    ``below`` and ``above`` are the training values on each side of a number's cut, and NaN elsewhere.
    """

    nodes: NDArray[Any]
    counts: NDArray[np.float64]
    below: Values
    above: Values

    def vote(self, values: Values, votes: Values) -> None:
        """Add the class shares of each row's leaf to ``votes``."""
        add_votes(self.nodes, self._thresholds, self._shares, values, votes)

    @cached_property
    def _thresholds(self) -> Values:
        return midpoints(self.below, self.above)

    @cached_property
    def _shares(self) -> Values:
        return np.asarray(self.counts / self.counts.sum(axis=1, keepdims=True), dtype=np.float32)


class RankedExamples:
    """Examples with each number replaced by its rank, ready to grow any number of trees."""

    def __init__(self, examples: Examples) -> None:
        self._examples = examples
        self._is_category = np.array(examples.n_categories, dtype=bool).view(np.uint8)
        self._codes = np.empty(examples.values.shape, dtype=np.int32)
        distinct = []
        for values, codes, is_category in zip(examples.values, self._codes, self._is_category, strict=True):
            if is_category:
                distinct.append(_NO_VALUE)
                codes[:] = np.fmax(values, -1)
            else:
                ordered, ranks = np.unique(values, return_inverse=True)
                distinct.append(ordered)
                codes[:] = np.where(np.isnan(values), -1, ranks)
        # A leaf's attribute is -1, which finds the last entry.
        self._distinct = np.concatenate([*distinct, _NO_VALUE])
        self._offsets = np.cumsum([0, *map(len, distinct)])

    def grow(self, weights: NDArray[np.float64], progress: Progress | None = None, **settings: Any) -> Tree:
        examples = self._examples
        grower = Grower(
            self._codes, self._is_category, examples.labels, weights, examples.n_classes, **settings
        )
        while n_waiting := grower.grow(_CELLS_PER_CALL):
            if progress:
                progress(max(0, 1 - n_waiting / len(examples)))
        nodes, counts = grower.result()
        offsets = self._offsets[nodes["attribute"]]
        return Tree(
            nodes, counts, self._distinct[offsets + nodes["below"]], self._distinct[offsets + nodes["above"]]
        )

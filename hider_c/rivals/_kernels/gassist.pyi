from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from hider_c._core.ees import Ees
from hider_c.rivals._kernels.rule_sets import RuleSets

GRIDS: tuple[int, ...]
SHARES: NDArray[np.float64]

def excluded_nodes(gene: int) -> int: ...

@final
class Gassist(RuleSets):
    length_weight: float
    n_niches: int
    def __new__(
        cls,
        ees: Ees,
        seed: int,
        population: int,
        max_rules: int,
        segments: list[Ees],
        defaults: list[int],
        n_generations: int,
    ) -> Self: ...

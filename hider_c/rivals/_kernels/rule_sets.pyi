import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from hider_c._core.evolve import Evolution

@disjoint_base
class RuleSets(Evolution):
    generation: int
    def evolve(self) -> None: ...
    def best(self) -> tuple[NDArray[np.uint64], list[int], int, float]: ...

from typing import Self, final

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from hider_c._core.natural import Natural

@disjoint_base
class Evolution: ...

@final
class Covering(Evolution):
    n_remaining: float
    def __new__(
        cls,
        coding: Natural,
        seed: int,
        *,
        population: int,
        copy_share: float,
        mutation: float,
        extreme_mutation: float,
        penalty: float,
        error_coefficient: float,
        by_tournament: bool,
    ) -> Self: ...
    def populate(self, max_comparisons: int, restricted: float = 1.0) -> None: ...
    def evolve(self, generations: int) -> NDArray[np.uint64]: ...
    def score(self, genome: NDArray[np.uint64], repeats: int = 1) -> tuple[float, NDArray[np.uint64]]: ...
    def remove(self, genome: NDArray[np.uint64]) -> tuple[float, int]: ...
    def default_class(self) -> int: ...

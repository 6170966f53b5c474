from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from hider_c._core.ees import Ees

type _Test = tuple[int, float | None, float | None, list[int] | None, bool]

@disjoint_base
class Natural:
    ees: Ees
    genome_size: int
    def __new__(cls, ees: Ees) -> Self: ...
    def genome(self, label: int, tests: Iterable[_Test] = ()) -> NDArray[np.uint64]: ...
    def describe(self, genome: NDArray[np.uint64]) -> tuple[int, list[_Test]]: ...
    def matches(self, genome: NDArray[np.uint64]) -> NDArray[np.uint64]: ...
    def mutant(
        self, genome: NDArray[np.uint64], index: int, seed: int, extreme: bool = False
    ) -> NDArray[np.uint64]: ...
    def children(
        self, one: NDArray[np.uint64], other: NDArray[np.uint64], seed: int
    ) -> NDArray[np.uint64]: ...

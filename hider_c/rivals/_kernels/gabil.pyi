from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from hider_c._core.ees import Ees
from hider_c.rivals._kernels.rule_sets import RuleSets

@final
class Gabil(RuleSets):
    def __new__(cls, ees: Ees, seed: int, population: int, max_rules: int) -> Self: ...
    def show(self, rows: NDArray[np.uint64]) -> bool: ...
    def is_consistent(self) -> bool: ...

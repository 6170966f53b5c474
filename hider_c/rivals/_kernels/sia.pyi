from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from hider_c._core.evolve import Evolution
from hider_c._core.natural import Natural

@final
class Sia(Evolution):
    def __new__(cls, coding: Natural, seed: int) -> Self: ...
    def next_rule(self) -> tuple[NDArray[np.uint64], float, int] | None: ...

from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from hider_c._core.pricing import Pricing

@final
class Finder:
    def __new__(cls, pricing: Pricing) -> Self: ...
    def climbed(
        self, genome: NDArray[np.uint64], right: NDArray[np.uint64]
    ) -> tuple[float, NDArray[np.uint64]]: ...

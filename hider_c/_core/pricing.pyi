from collections.abc import Sequence
from typing import Any, Self, final

import numpy as np
from numpy.typing import NDArray

from hider_c._core.natural import Natural

@final
class Pricing:
    barred: int
    least_weight: Any
    paid: Any
    side_costs: Any
    per_bit: Any
    per_comparison: float
    per_rule: float
    paid_share: float
    def __new__(cls, coding: Natural, test_bits: NDArray[np.float64], pairs: Sequence[int] = ...) -> Self: ...

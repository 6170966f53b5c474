from typing import Self

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from hider_c._core.ees import Ees
from hider_c._core.natural import Natural

@disjoint_base
class Hybrid(Natural):
    def __new__(cls, ees: Ees, scans_rows: bool = False) -> Self: ...
    def recoded(self, natural: Natural, genome: NDArray[np.uint64]) -> NDArray[np.uint64]: ...

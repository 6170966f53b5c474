from typing import final

import numpy as np
from numpy.typing import NDArray

from hider_c.rivals._kernels.grids import GridCoding

@final
class ObliqueCoding(GridCoding):
    def moved(self, genome: NDArray[np.uint64], index: int, low: int, high: int) -> NDArray[np.uint64]: ...

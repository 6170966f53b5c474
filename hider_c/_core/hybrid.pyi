import numpy as np
from numpy.typing import NDArray

from hider_c._core.natural import Natural

class Hybrid(Natural):
    def recoded(self, natural: Natural, genome: NDArray[np.uint64]) -> NDArray[np.uint64]: ...

from typing import Self

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from hider_c._core.ees import Ees
from hider_c.rivals._kernels.hybrid import HybridCoding

MAX_BITS: int

@disjoint_base
class GridCoding(HybridCoding):
    def __new__(cls, ees: Ees, tops: NDArray[np.intp], *, scans_rows: bool = False) -> Self: ...

class IndexedCoding(GridCoding): ...
class RealCoding(GridCoding): ...
class BinaryCoding(GridCoding): ...

from typing import Self, final

import numpy as np
from numpy.typing import NDArray

NODE: np.dtype[np.void]

@final
class Grower:
    def __new__(
        cls,
        codes: NDArray[np.int32],
        is_category: NDArray[np.uint8],
        labels: NDArray[np.int32],
        weights: NDArray[np.float64],
        n_classes: int,
        *,
        by_ratio: bool = False,
        min_weight: float = 0,
        n_tried: int = 0,
        seed: int = 0,
    ) -> Self: ...
    def grow(self, n_cells: int) -> int: ...
    def result(self) -> tuple[NDArray[np.void], NDArray[np.float64]]: ...

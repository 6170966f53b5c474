from typing import Self, final

import numpy as np
from numpy.typing import NDArray

@final
class Ees:
    n_attributes: int
    n_bytes: int
    n_classes: int
    n_words: int
    unit: float
    def __new__(
        cls,
        values: NDArray[np.float32],
        domains: list[NDArray[np.float32] | int],
        rows: NDArray[np.intp],
        labels: NDArray[np.int32],
        weights: NDArray[np.float64],
        n_classes: int,
        max_bytes: int = ...,
        instructions: int = ...,
    ) -> Self: ...
    def index_words(self, first_word: int, end_word: int) -> None: ...
    def pack(self, chosen: NDArray[np.bool_]) -> NDArray[np.uint64]: ...
    def unpack(self, words: NDArray[np.uint64]) -> NDArray[np.intp]: ...

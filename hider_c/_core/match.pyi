from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

@disjoint_base
class Matcher:
    def __new__(
        cls, inputs: list[Any], rules: list[Any], signals: Sequence[tuple[Any, ...]] = ...
    ) -> Self: ...
    def decide(
        self, arrays: Sequence[NDArray[Any]], n_rows: int
    ) -> tuple[NDArray[np.int32], NDArray[np.int32]]: ...
    def guess(self, arrays: Sequence[NDArray[Any]], n_rows: int) -> NDArray[np.int32]: ...

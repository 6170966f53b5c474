from collections.abc import Iterable
from typing import Never, final

import numpy as np
from numpy.typing import NDArray

def split(text: bytes, separator: int, width: int, longest: int, has_quotes: bool) -> Split | None: ...

@final
class Split:
    def __init__(self, *args: Never, **kwargs: Never) -> None: ...  # Only split() makes these.
    def line_starts(self) -> NDArray[np.int32]: ...
    def numbers(
        self, columns: Iterable[int], decimal: int
    ) -> tuple[NDArray[np.float64], NDArray[np.intp]]: ...
    def texts(
        self, column: int, numbers: NDArray[np.float64] | None = None
    ) -> tuple[NDArray[np.int32], list[str]]: ...
    def padded(self, column: int, longest: int) -> NDArray[np.bytes_]: ...
    def __len__(self) -> int: ...

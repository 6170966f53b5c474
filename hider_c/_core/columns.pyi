from collections.abc import Sequence
from typing import Any, Self

from numpy.typing import NDArray
from typing_extensions import disjoint_base

@disjoint_base
class Columns:
    n_columns: int
    n_rows: int
    def __new__(cls, arrays: Sequence[NDArray[Any]], n_rows: int) -> Self: ...

from collections.abc import Callable
from typing import Self, final

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from hider_c._core.ees import Ees

@disjoint_base
class Beam: ...

@final
class Star(Beam):
    def __new__(cls, ees: Ees, width: int, label: int, seed: int) -> Self: ...
    def next_rule(self) -> tuple[NDArray[np.uint64], float, float, float] | None: ...

@final
class Cn2(Beam):
    def __new__(cls, ees: Ees, width: int, threshold: float) -> Self: ...
    def next_rule(self, progress: Callable[[float], None]) -> tuple[int, NDArray[np.uint64]]: ...

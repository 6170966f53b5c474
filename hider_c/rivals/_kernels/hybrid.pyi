from typing import Self

from typing_extensions import disjoint_base

from hider_c._core.ees import Ees
from hider_c._core.hybrid import Hybrid

@disjoint_base
class HybridCoding(Hybrid):
    def __new__(cls, ees: Ees, *, scans_rows: bool = False) -> Self: ...

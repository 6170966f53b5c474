from typing import Self, final

from hider_c._core.ees import Ees

@final
class Stakes:
    def __new__(cls, ees: Ees) -> Self: ...

from typing import Self, final

from hider_c._core.ees import Ees

@final
class Payoffs:
    def __new__(cls, ees: Ees) -> Self: ...

from typing import Self, final

from hider_c._core.pricing import Pricing
from hider_c._core.stakes import Stakes

@final
class Narrower:
    def __new__(cls, pricing: Pricing, stakes: Stakes) -> Self: ...

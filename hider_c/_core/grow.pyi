from typing import Self, final

from hider_c._core.payoffs import Payoffs
from hider_c._core.pricing import Pricing

@final
class Narrower:
    def __new__(cls, pricing: Pricing, payoffs: Payoffs) -> Self: ...

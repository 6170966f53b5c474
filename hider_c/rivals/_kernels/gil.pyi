from typing import Self, final

from hider_c._core.ees import Ees
from hider_c.rivals._kernels.rule_sets import RuleSets

@final
class Gil(RuleSets):
    pace: float
    def __new__(
        cls, ees: Ees, seed: int, population: int, max_rules: int, label: int, n_generations: int
    ) -> Self: ...

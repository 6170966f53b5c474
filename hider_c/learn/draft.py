"""A rule list in numbers, as a learner hands it over before names and counts are added."""

from collections.abc import Callable
from typing import NamedTuple

# An attribute's index, its two bounds or its category codes, and whether missing values pass.
Test = tuple[int, float | None, float | None, list[int] | None, bool]
Progress = Callable[[float], None]


class DraftRule(NamedTuple):
    label: int
    tests: list[Test]


# The last rule has no tests.
Draft = list[DraftRule]

"""A rule list in numbers, as a learner hands it over before names and counts are added."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

# An attribute's index, its two bounds or its category codes, and whether missing values pass.
Test = tuple[int, float | None, float | None, list[int] | None, bool]
Progress = Callable[[float], None]


class DraftRule(NamedTuple):
    label: int
    tests: list[Test]


# The last rule has no tests.
Draft = list[DraftRule]


def within(progress: Progress, start: float, end: float) -> Progress:
    """Give the progress of a stage that takes the whole from one share to another."""
    return partial(_note, progress, start, end)


def _note(progress: Progress, start: float, end: float, share: float) -> None:
    progress(start + (end - start) * share)


def merged(path: Iterable[Test]) -> list[Test]:
    """Join the tests on a path down a tree into one for each attribute. Later bounds are the tighter."""
    tests: dict[int, Test] = {}
    for test in path:
        if (earlier := tests.get(test[0])) is not None:
            at_least, below = (earlier[side] if test[side] is None else test[side] for side in (1, 2))
            test = (test[0], at_least, below, *test[3:])  # type: ignore[assignment]
        tests[test[0]] = test
    return list(tests.values())

"""The geometry of the review sheet's charts. The templates draw it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hider_c.assess.answers import Answers, cross_count
from hider_c.learn.memory import run_starts
from hider_c.table.schema import number_text
from hider_c.table.table import Indexes, Values

# Lengths across a chart are shares of this.
WIDTH = 1000

_N_BINS = 80
_N_SLICES = 500
_CLOCK_STEPS = {
    "s": (1, 5, 15, 30),
    "m": (1, 5, 15, 30),
    "h": (1, 3, 6, 12),
    "D": (1, 2, 7, 14),
    "M": (1, 3, 6),
    "Y": (1, 2, 5, 10, 50, 1000),
}


class Tick(NamedTuple):
    x: float
    text: str
    level: int = 0


class Strip(NamedTuple):
    """Where something holds: ``most`` for half of the rows or more, and ``some`` for fewer. SVG paths."""

    most: str
    some: str


@dataclass(frozen=True)
class Distribution:
    """``outlines`` has an SVG path for each class, each scaled to a height of 100."""

    outlines: list[str]
    ticks: list[Tick]
    thresholds: list[Tick]


@dataclass(frozen=True)
class Timeline:
    """``lanes`` holds the truth and the answers for each class."""

    lanes: list[tuple[Strip, Strip]]
    wrong: Strip
    undecided: Strip
    covered: str
    ticks: list[Tick]


def distribution(
    values: Values, truth: Indexes, classes: Sequence[int], thresholds: Sequence[float]
) -> Distribution:
    """Draw each class's readings, which are all finite. Far outliers pile up at the ends of the axis."""
    groups = [values[truth == each].astype(np.float64) for each in classes]
    ends = [end for group in groups if len(group) for end in np.quantile(group, (0.005, 0.995))]
    low, high = min([*ends, *thresholds]), max([*ends, *thresholds])
    margin = 0.04 * ((high - low) or abs(high) or 1)
    low, high = low - margin, high + margin
    edges = _bin_edges(np.concatenate(groups), low, high)

    def across(value: Any) -> Any:
        return np.round(np.clip((value - low) / (high - low), 0, 1) * WIDTH, 1)

    outlines = []
    for group in groups:
        counts = np.histogram(np.clip(group, edges[0], edges[-1]), edges)[0]
        # A bin that holds anything stays visible, because the tails are where thresholds lie.
        heights = np.where(counts, np.maximum(100 * counts // max(counts.max(), 1), 5), 0)
        starts = run_starts(heights)
        steps = "".join(
            f"H{x:g}V{100 - y}" for x, y in zip(across(edges[starts]), heights[starts], strict=True)
        )
        outlines.append(f"M0 100{steps}H{across(edges[-1]):g}V100Z")
    ticks = [Tick(across(each), f"{each + 0.0:.7g}") for each in _round_numbers(low, high)]
    return Distribution(
        outlines, ticks, _staggered([Tick(across(t), number_text(t)) for t in sorted(thresholds)])
    )


def timeline(answers: Answers, times: NDArray[np.datetime64] | None, classes: Sequence[int]) -> Timeline:
    """Lay rows out by time, or by their place in the file if there are not two different times."""
    places = np.arange(1.0, len(answers.truth) + 1)
    if times is not None and not np.isnat(times).all() and np.nanmin(times) < np.nanmax(times):
        answers, times = answers.take(np.flatnonzero(~np.isnat(times))), times[~np.isnat(times)]
        places = (times - times.min()) / np.timedelta64(1, "s")
        marks = _clock_marks(times.min(), times.max())
    else:
        whole = [each for each in _round_numbers(1, max(len(places), 2)) if each % 1 == 0]
        marks = [(each, f"row {each:,.0f}") for each in whole]
    # With fewer slices than samples, an even log leaves none of them empty.
    n_distinct = len(np.unique(places))
    n_slices = min(_N_SLICES, n_distinct)
    first, span = places.min(), np.ptp(places) * n_distinct / max(n_distinct - 1, 1) or 1
    slices = np.minimum((places - first) / span * n_slices + 1e-6, n_slices - 1).astype(np.intp)
    sizes = np.bincount(slices, minlength=n_slices)

    def strip(counts: NDArray[Any]) -> Strip:
        return Strip(_bars((counts > 0) & (2 * counts >= sizes)), _bars((counts > 0) & (2 * counts < sizes)))

    decision, n_classes = answers.decision, len(answers.classes)
    true = cross_count(answers.truth, n_classes, slices, n_slices)
    given = cross_count(decision, n_classes + 1, slices, n_slices)
    return Timeline(
        lanes=[(strip(true[each]), strip(given[each])) for each in classes],
        wrong=strip(np.bincount(slices, answers.decided & (decision != answers.truth), n_slices)),
        undecided=strip(given[-1]),
        covered=_bars(sizes > 0),
        ticks=[Tick(round((place - first) / span * WIDTH, 1), text) for place, text in marks],
    )


def _bin_edges(values: NDArray[np.float64], low: float, high: float) -> NDArray[np.float64]:
    """Make bins a whole number of the instrument's steps wide, or rounded readings would draw a comb."""
    width = (high - low) / np.clip(2 * np.sqrt(len(values)), 20, _N_BINS)
    distinct = np.unique(values[(values >= low) & (values <= high)][:50_000])
    if len(distinct) > 1 and (step := float(np.quantile(np.diff(distinct), 0.25))) > width / 10:
        width = step * np.ceil(width / step) if step < 2 * width else width
        low = distinct[0] - min(step, width) / 2 - np.ceil((distinct[0] - low) / width) * width
    return np.arange(low, high + width, width, dtype=np.float64)


def _bars(mask: NDArray[np.bool_]) -> str:
    ends = np.flatnonzero(np.diff(mask, prepend=False, append=False)) * WIDTH / len(mask)
    return "".join(f"M{left:.1f} 0H{right:.1f}V1H{left:.1f}Z" for left, right in ends.reshape(-1, 2))


def _round_numbers(low: float, high: float) -> list[float]:
    power = 10 ** np.floor(np.log10((high - low) / 6))
    step = next(power * each for each in (1, 2, 5, 10) if (high - low) / (power * each) <= 6.5)
    return [float(each * step) for each in np.arange(np.ceil(low / step), np.floor(high / step) + 1)]


def _staggered(ticks: list[Tick]) -> list[Tick]:
    """Put each label on the lowest of three levels that has room, and drop its text if none has."""
    taken_to, placed = [-np.inf] * 3, []
    for x, text, _ in ticks:
        half_width = 13 * len(text) + 10
        level = next((index for index, end in enumerate(taken_to) if x - half_width > end), None)
        if level is not None:
            taken_to[level] = x + half_width
        placed.append(Tick(x, "" if level is None else text, level or 0))
    return placed


def _clock_marks(first: np.datetime64, last: np.datetime64) -> list[tuple[float, str]]:
    """Give up to nine round times, as seconds from the first, with their labels."""
    for unit, steps in _CLOCK_STEPS.items():
        start, end = (int(each.astype(f"datetime64[{unit}]").astype(np.int64)) for each in (first, last))
        if step := next((each for each in steps if end - start < 9 * each), None):
            break
    marks = np.arange(start, end + 1).astype(f"datetime64[{unit}]")
    marks = marks[(marks.astype(np.int64) % (step or 1) == 0) & (marks >= first)]
    shown = {
        "s": slice(11, 19),
        "m": slice(11, 16),
        "h": slice(5, 16),
        "D": slice(10),
        "M": slice(7),
        "Y": slice(4),
    }
    return [
        (float((each - first) / np.timedelta64(1, "s")), str(each)[shown[unit]].replace("T", " "))
        for each in marks.astype("datetime64[s]")
    ]

"""The geometry of the review sheet's histograms. The templates draw it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hider_c.assess.answers import Answers, cross_count
from hider_c.model.text import bound_text
from hider_c.table.series import Series, mapped
from hider_c.table.stretches import stretch_starts
from hider_c.table.table import Indexes, Values

# Lengths across a chart are shares of this.
WIDTH = 1000

_N_BINS = 80


class Tick(NamedTuple):
    x: float
    text: str
    level: int = 0


@dataclass(frozen=True)
class Distribution:
    """``outlines`` has an SVG path for each class, each scaled to a height of 100."""

    outlines: list[str]
    ticks: list[Tick]
    thresholds: list[Tick]


def distribution(
    values: Series, answers: Answers, sample: Indexes, classes: Sequence[int], thresholds: Sequence[float]
) -> Distribution:
    """Draw each class's good readings. The rows of ``sample`` set the axis. Outliers pile up at its ends."""
    sampled, sampled_truth = values[sample].astype(np.float64), answers.truth[sample]
    groups = [sampled[(sampled_truth == index) & ~np.isnan(sampled)] for index in classes]
    ends = [end for group in groups if len(group) for end in np.quantile(group, (0.005, 0.995))]
    low, high = min([*ends, *thresholds], default=0), max([*ends, *thresholds], default=0)
    margin = 0.04 * ((high - low) or abs(high) or 1)
    low, high = low - margin, high + margin
    edges = _bin_edges(np.concatenate(groups), low, high)

    def across(value: Any) -> Any:
        return np.round(np.clip((value - low) / (high - low), 0, 1) * WIDTH, 1)

    def bin_of(readings: Values) -> Indexes:
        bins = ((readings.astype(np.float64) - edges[0]) / (edges[1] - edges[0])).clip(0, len(edges) - 2)
        return np.asarray(np.fmax(bins, -1), dtype=np.intp)

    outlines = []
    for counts in counts_by_class(answers, classes, mapped(bin_of, values), len(edges) - 1):
        # A bin that holds anything stays visible, because the tails are where thresholds lie.
        heights = np.where(counts, np.maximum(100 * counts // max(counts.max(), 1), 5), 0)
        starts = stretch_starts(heights)
        steps = "".join(
            f"H{x:g}V{100 - y}" for x, y in zip(across(edges[starts]), heights[starts], strict=True)
        )
        outlines.append(f"M0 100{steps}H{across(edges[-1]):g}V100Z")
    ticks = [Tick(across(number), f"{number + 0.0:.7g}") for number in round_numbers(low, high)]
    return Distribution(
        outlines, ticks, _staggered([Tick(across(t), bound_text(t)) for t in sorted(thresholds)])
    )


def counts_by_class(answers: Answers, classes: Sequence[int], codes: Series, n_codes: int) -> Indexes:
    """Count each code in the rows of each of these true classes. A failed reading is -1, and is left out."""
    places = np.full(len(answers.classes), -1)
    places[list(classes)] = np.arange(len(classes))
    return cross_count(mapped(places.take, answers.truth), len(classes) + 1, codes, n_codes + 1)[:-1, :-1]


def _bin_edges(values: NDArray[np.float64], low: float, high: float) -> NDArray[np.float64]:
    """Make bins a whole number of the instrument's steps wide, or rounded readings would draw a comb."""
    width = (high - low) / np.clip(2 * np.sqrt(len(values)), 20, _N_BINS)
    distinct = np.unique(values[(values >= low) & (values <= high)][:50_000])
    if len(distinct) > 1 and (step := float(np.quantile(np.diff(distinct), 0.25))) > width / 10:
        width = step * np.ceil(width / step) if step < 2 * width else width
        low = distinct[0] - min(step, width) / 2 - np.ceil((distinct[0] - low) / width) * width
    return np.arange(low, high + width, width, dtype=np.float64)


def round_numbers(low: float, high: float) -> list[float]:
    power = 10 ** np.floor(np.log10((high - low) / 6))
    step = next(power * factor for factor in (1, 2, 5, 10) if (high - low) / (power * factor) <= 6.5)
    return [float(multiple * step) for multiple in np.arange(np.ceil(low / step), np.floor(high / step) + 1)]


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

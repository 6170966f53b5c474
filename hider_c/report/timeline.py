"""The geometry of the charts that run along a log. Holes are closed up, and runs follow one another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hider_c.assess.answers import Answers, cross_count
from hider_c.assess.watch import Watch
from hider_c.model.text import bound_text
from hider_c.report.charts import WIDTH, Tick, round_numbers
from hider_c.table.dataset import Dataset
from hider_c.table.durations import MILLISECONDS
from hider_c.table.schema import number_text
from hider_c.table.series import Array, Series, changes, count_where, entry, parts_within
from hider_c.table.stretches import NO_ROWS, all_reduced, marked, numbered
from hider_c.table.table import Indexes

_MOST_BREAKS = 60
_CLOCK_STEPS = {
    "s": (1, 5, 15, 30),
    "m": (1, 5, 15, 30),
    "h": (1, 3, 6, 12),
    "D": (1, 2, 7, 14),
    "M": (1, 3, 6),
    "Y": (1, 2, 5, 10, 50, 1000),
}
# The part of an ISO time that tells marks of each unit apart.
_SHOWN = {"s": (11, 19), "m": (11, 16), "h": (5, 16), "D": (0, 10), "M": (0, 7), "Y": (0, 4)}


class Strip(NamedTuple):
    """Where something holds: ``most`` for half of the rows or more, and ``some`` for fewer. SVG paths."""

    most: str
    some: str


@dataclass(frozen=True)
class Trace:
    """``band`` is an SVG path round the readings, 100 high. A threshold's ``x`` is its depth from the top."""

    name: str
    band: str
    low: str
    high: str
    thresholds: list[Tick]


@dataclass(frozen=True)
class Lanes:
    """``classes`` holds the truth and the answers for each."""

    classes: list[tuple[Strip, Strip]]
    wrong: Strip
    undecided: Strip


class Axis:
    """Some rows of a dataset, cut into slices that are each about a pixel wide."""

    def __init__(
        self,
        data: Dataset,
        watch: Watch | None,
        rows: slice | None = None,
        n_slices: int = 500,
        n_ticks: int = 8,
    ) -> None:
        first, end = (rows.start, rows.stop) if rows else (0, data.n_rows)
        self._parts = parts_within(data.parts_for(), first, end)
        origin = entry(watch.reached_ms, first) if watch else first
        span = int((entry(watch.reached_ms, end) if watch else end) - origin) or 1

        def shares_of(own: slice | Indexes) -> Any:
            return ((watch.reached_ms[own] if watch else np.r_[own]) - origin) / span

        def rows_at(shares: Array) -> Any:
            return first + np.sum([shares_of(part).searchsorted(shares) for part in self._parts], axis=0)

        # With no more slices than samples, an even log leaves none of them empty.
        n_times = end - first
        if watch:
            later = parts_within(self._parts, first + 1, end)
            n_times = 1 + count_where(partial(changes, watch.reached_ms), later)
        self._n_slices = min(n_slices, n_times)
        self._starts = rows_at((np.arange(self._n_slices) - 1e-6) / self._n_slices)
        self._sizes = np.diff(self._starts, append=end)
        self.covered = _bars(self._sizes > 0)
        starts = watch.breaks[(first < watch.breaks) & (watch.breaks < end)] if watch else NO_ROWS
        self.n_breaks = len(starts)
        self.breaks = "".join(
            f"M{x:.1f} 0V1" for x in WIDTH * shares_of(starts[: None if len(starts) <= _MOST_BREAKS else 0])
        )
        if watch is None or data.times is None:
            numbers = [number for number in round_numbers(1, max(span, 2)) if number % 1 == 0]
            self.ticks = [
                Tick(round((number - 1) / span * WIDTH, 1), f"row {number:,.0f}") for number in numbers
            ]
            return
        if self.n_breaks:
            # Time does not run evenly, so each mark says when its own row was.
            at = np.unique(rows_at((np.arange(n_ticks - 2) + 0.5) / (n_ticks - 2)))
            at, length = (
                at[at < end],
                19 if span < MILLISECONDS["h"] else 16 if span < 30 * MILLISECONDS["d"] else 10,
            )
            texts = (str(time)[:length].replace("T", " ") for time in data.times[at].view("datetime64[us]"))
            marks = list(zip(shares_of(at), texts, strict=True))
        else:
            start, last = data.times[np.array([first, end - 1])].view("datetime64[us]")
            marks = [(1000 * after / span, text) for after, text in _clock_marks(start, last, n_ticks)]
        self.ticks = [Tick(round(float(share) * WIDTH, 1), text) for share, text in marks]

    def strip(self, holds: Callable[[slice], NDArray[np.bool_]]) -> Strip:
        """``holds`` answers for a part of the rows."""
        return self._strip(self._counts(holds, 2)[1])

    def lanes(self, answers: Answers, classes: Sequence[int]) -> Lanes:
        true = self._counts(answers.truth.__getitem__, len(answers.classes))
        given = self._counts(answers.decision.__getitem__, len(answers.classes) + 1)
        return Lanes(
            [(self._strip(true[index]), self._strip(given[index])) for index in classes],
            self.strip(answers.is_wrong),
            self._strip(given[-1]),
        )

    def trace(
        self, name: str, values: Series, thresholds: Sequence[float], names: Sequence[str] = ()
    ) -> Trace:
        """Draw the least and the greatest value in each slice, so that no spike is lost. NaN leaves a gap."""
        filled: Indexes = np.flatnonzero(self._sizes)
        pieces = ((marked(self._starts, part), values[part]) for part in self._parts)
        extremes = all_reduced((is_start, [(np.fmin, own), (np.fmax, own)]) for is_start, own in pieces)
        lows, highs = np.array(extremes, dtype=np.float64)
        is_known = ~np.isnan(lows)
        ends = [*thresholds, *lows[is_known], *highs[is_known]] or [0]
        low, high = min(ends), max(ends)

        def depth(value: Any) -> Any:
            return np.round(50 + 96 * ((low + high) / 2 - value) / ((high - low) or 1))

        across, band = np.round((filled + 0.5) * WIDTH / self._n_slices), ""
        for first, end in np.flatnonzero(np.diff(is_known, prepend=False, append=False)).reshape(-1, 2):
            xs = np.r_[across[first:end], across[first:end][::-1]]
            ys = depth(np.r_[highs[first:end], lows[first:end][::-1]])
            band += (
                "M" + " ".join(f"{x:g} {y:g}" for x, y in zip(xs.tolist(), ys.tolist(), strict=True)) + "Z"
            )
        digits = 3 + int(np.clip(np.log10(max(abs(low), abs(high), 1e-30) / ((high - low) or 1e30)), 0, 4))
        labels = (
            names[int(end)] if names else number_text(float(f"{end:.{digits}g}")) for end in (low, high)
        )
        return Trace(
            name,
            band,
            next(labels),
            next(labels),
            [Tick(depth(threshold), bound_text(threshold)) for threshold in thresholds],
        )

    def _counts(self, values_of: Callable[[slice], Array], n_values: int) -> Indexes:
        """Count the rows with each value in each slice."""
        counts = np.zeros((n_values, self._n_slices), dtype=np.intp)
        for part in self._parts:
            counts += cross_count(values_of(part), n_values, numbered(self._starts, part), self._n_slices)
        return counts

    def _strip(self, counts: NDArray[Any]) -> Strip:
        quarters = np.ceil(8 * counts / np.maximum(self._sizes, 1))
        some = "".join(
            _bars((quarters == count) & (2 * counts < self._sizes), 1 - count / 4) for count in range(1, 5)
        )
        return Strip(_bars((counts > 0) & (2 * counts >= self._sizes)), some)


def _bars(mask: NDArray[np.bool_], top: float = 0) -> str:
    ends = np.flatnonzero(np.diff(mask, prepend=False, append=False)) * WIDTH / len(mask)
    return "".join(f"M{left:.1f} {top:g}H{right:.1f}V1H{left:.1f}Z" for left, right in ends.reshape(-1, 2))


def _clock_marks(first: np.datetime64, last: np.datetime64, most: int) -> list[tuple[float, str]]:
    """Give round times, as seconds from the first, with their labels."""
    for unit, steps in _CLOCK_STEPS.items():
        start, end = (
            int(end_time.astype(f"datetime64[{unit}]").astype(np.int64)) for end_time in (first, last)
        )
        if step := next((size for size in steps if end - start <= most * size), None):
            break
    marks = np.arange(start, end + 1).astype(f"datetime64[{unit}]")
    marks = marks[(marks.astype(np.int64) % (step or 1) == 0) & (marks >= first)]
    return [
        (float((mark - first) / np.timedelta64(1, "s")), str(mark)[slice(*_SHOWN[unit])].replace("T", " "))
        for mark in marks.astype("datetime64[s]")
    ]

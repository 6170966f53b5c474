"""The geometry of the charts that run along a log. Holes are closed up, and runs follow one another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hider_c.assess.alarms import Watch
from hider_c.assess.answers import Answers, cross_count
from hider_c.model.text import bound_text
from hider_c.report.charts import WIDTH, Tick, round_numbers
from hider_c.table.schema import number_text
from hider_c.table.table import Indexes, Table, Values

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
    """Some rows of a table in the order of time, cut into slices that are each about a pixel wide."""

    def __init__(
        self,
        table: Table,
        watch: Watch | None,
        part: slice = slice(None),
        n_slices: int = 500,
        n_ticks: int = 8,
    ) -> None:
        self.rows = (watch.order if watch else np.arange(table.n_rows))[part]
        places = watch.seconds[part] if watch else self.rows
        span = places[-1] - places[0] + (watch.durations[part][-1] if watch else 1)
        shares = (places - places[0]) / (span or 1)
        # With no more slices than samples, an even log leaves none of them empty.
        self._n_slices = min(n_slices, 1 + int(np.count_nonzero(np.diff(places))))
        self._slices = np.minimum(shares * self._n_slices + 1e-6, self._n_slices - 1).astype(np.intp)
        self._sizes = np.bincount(self._slices, minlength=self._n_slices)
        self.covered = _bars(self._sizes > 0)
        starts = np.flatnonzero(watch.starts[part][1:]) + 1 if watch else np.empty(0, dtype=np.intp)
        self.n_breaks = len(starts)
        self.breaks = "".join(
            f"M{x:.1f} 0V1" for x in WIDTH * shares[starts[: None if len(starts) <= _MOST_BREAKS else 0]]
        )
        if watch is None or table.times is None:
            numbers = [each for each in round_numbers(1, max(len(places), 2)) if each % 1 == 0]
            self.ticks = [Tick(round((each - 1) / span * WIDTH, 1), f"row {each:,.0f}") for each in numbers]
            return
        times = table.times[self.rows]
        shares, times = shares[~np.isnat(times)], times[~np.isnat(times)]
        if self.n_breaks or not len(times):
            # Time does not run evenly, so each mark says when its own row was.
            at = np.unique(np.searchsorted(shares, (np.arange(n_ticks - 2) + 0.5) / (n_ticks - 2)))
            end = 19 if span < 3600 else 16 if span < 30 * 86_400 else 10
            marks = [(shares[row], str(times[row])[:end].replace("T", " ")) for row in at[at < len(times)]]
        else:
            marks = [
                (shares[0] + after / (span or 1), text)
                for after, text in _clock_marks(times[0], times[-1], n_ticks)
            ]
        self.ticks = [Tick(round(float(share) * WIDTH, 1), text) for share, text in marks]

    def strip(self, holds: NDArray[np.bool_]) -> Strip:
        """``holds`` has an entry for each of ``rows``."""
        return self._strip(np.bincount(self._slices, holds, self._n_slices))

    def lanes(self, answers: Answers, classes: Sequence[int]) -> Lanes:
        answers, n_classes = answers.take(self.rows), len(answers.classes)
        true = cross_count(answers.truth, n_classes, self._slices, self._n_slices)
        given = cross_count(answers.decision, n_classes + 1, self._slices, self._n_slices)
        return Lanes(
            [(self._strip(true[each]), self._strip(given[each])) for each in classes],
            self.strip(answers.decided & (answers.guess != answers.truth)),
            self._strip(given[-1]),
        )

    def trace(
        self, name: str, values: Values, thresholds: Sequence[float], names: Sequence[str] = ()
    ) -> Trace:
        """Draw the least and the greatest value in each slice, so that no spike is lost. NaN leaves a gap."""
        filled: Indexes = np.flatnonzero(self._sizes)
        starts, values = self._sizes.cumsum()[filled] - self._sizes[filled], values[self.rows]
        lows, highs = (each.reduceat(values, starts).astype(np.float64) for each in (np.fmin, np.fmax))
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
            [Tick(depth(each), bound_text(each)) for each in thresholds],
        )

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
        start, end = (int(each.astype(f"datetime64[{unit}]").astype(np.int64)) for each in (first, last))
        if step := next((each for each in steps if end - start <= most * each), None):
            break
    marks = np.arange(start, end + 1).astype(f"datetime64[{unit}]")
    marks = marks[(marks.astype(np.int64) % (step or 1) == 0) & (marks >= first)]
    return [
        (float((each - first) / np.timedelta64(1, "s")), str(each)[slice(*_SHOWN[unit])].replace("T", " "))
        for each in marks.astype("datetime64[s]")
    ]

"""Work out signals along a log, whole or in pieces."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hider_c._core import signals as kernels
from hider_c.signals.definition import Source, source_of
from hider_c.table.columns import narrowed
from hider_c.table.schema import Clock, Column, NumericColumn, Signal
from hider_c.table.table import Indexes, Values

Ticks = NDArray[np.int32]
"""For each row in the order of time, how many periods end with it, or -1 where a run starts."""

Readings = Callable[[str], Values]
"""Gives an input's readings in the order of time, with NaN for each that failed."""


class Tracker:
    """The state of a model's clock, signals and sensors. Each call carries on where the last one ended.

    ``warm_ups`` has the samples that some signals need before they have a value.
    """

    def __init__(self, clock: Clock | None, warm_ups: Mapping[Signal, int] | None = None) -> None:
        self._clock, self._wait, self._warm_ups = clock, 0, warm_ups or {}
        self.states: dict[Signal, NDArray[np.int32]] = {}
        self._still: dict[str, tuple[float, int]] = {}

    def ticks(self, elapsed_ms: NDArray[np.uint32]) -> Ticks:
        assert self._clock is not None
        ticks, self._wait = kernels.count_ticks(
            elapsed_ms, self._clock.period_ms, self._clock.max_gap_ms, self._wait
        )
        return ticks

    def values(
        self, signals: Iterable[Signal], readings: Readings, ticks: Ticks | None, rows: Indexes | None = None
    ) -> Iterator[Values]:
        """Give each signal, with NaN where it has failed, at all rows or at these sorted ones.

        Only differences need no ticks.
        """
        for (source, is_in_time), group in groupby(
            signals, lambda signal: (source_of(signal), signal.span > 0)
        ):
            own, whole = list(group), whole_readings(source, readings)
            found = [whole if rows is None else whole[rows]] * len(own)
            if is_in_time:
                assert ticks is not None
                states = np.array([self.states.get(signal, (0, 0, 0, 0)) for signal in own], dtype=np.int32)
                kinds, spans = (
                    [kernels.KINDS.index(signal.kind) for signal in own],
                    [signal.span for signal in own],
                )
                warm_ups = [self._warm_ups.get(signal, 0) for signal in own]
                found = list(kernels.follow(whole, ticks, kinds, spans, states, rows, warm_ups))
                self.states.update(zip(own, states, strict=True))
            yield from (kernels.to_float(values, source.shift) for values in found)

    def stillness(self, name: str, readings: Values, ticks: Ticks) -> NDArray[np.int32]:
        """Count the periods for which each reading has stood still."""
        counts, last = kernels.count_still(readings, ticks, *self._still.get(name, (np.nan, 0)))
        if len(counts):
            self._still[name] = last, int(counts[-1])
        return counts


def good_readings(column: Column, values: NDArray[Any]) -> Values:
    values = narrowed(values)
    if isinstance(column, NumericColumn) and not (is_good := column.is_good(values)).all():
        return np.where(is_good, values, np.float32(np.nan))
    return values


def whole_readings(source: Source, readings: Readings) -> NDArray[np.int32]:
    whole = kernels.to_whole(readings(source.input), source.shift)
    if source.other is not None:
        kernels.subtract(
            whole, kernels.to_whole(readings(source.other), source.other_shift), source.multiplier
        )
    return whole

"""Work out signals along every row of a log, and keep their values at the rows of a sample."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hider_c import limits
from hider_c.learn.draft import Progress
from hider_c.learn.workers import Workers, spread
from hider_c.signals.values import Tracker, good_readings
from hider_c.table.dataset import Dataset
from hider_c.table.schema import Column, NumericColumn, Schema, Signal
from hider_c.table.series import Series, joined, mapped, n_true, parts_within
from hider_c.table.table import Indexes, Values

# Runs are handed out in batches of about this many rows.
_ROWS_A_JOB = 2**23


class Followed(NamedTuple):
    """``values`` has a row for the input, and one for each of its signals.

    The rest describe its good readings in normal running: their number, how many of them had not moved, and
    the most periods that one had stood still.
    """

    values: Values
    n_samples: int = 0
    n_still: int = 0
    longest_still: int = 0

    @classmethod
    def joined(cls, found: Sequence[Followed]) -> Followed:
        values, n_samples, n_still, longest = zip(*found, strict=True)
        return cls(
            np.hstack(values) if len(found) > 1 else values[0], sum(n_samples), sum(n_still), max(longest)
        )

    @property
    def max_still(self) -> int | None:
        """The periods after which the sensor is frozen, if normally it moved on nearly every sample."""
        longest = max(30, 4 * self.longest_still)
        moves = self.n_samples >= 30 and self.n_still <= 0.1 * self.n_samples
        return longest if moves and longest <= limits.MAX_STILL else None


class Follower:
    """Signals start afresh with each run, so the runs of each input can go to different workers."""

    def __init__(self, log: Dataset, schema: Schema, breaks: Indexes, rows: Indexes) -> None:
        self._schema, self._inputs = schema, dict(zip(schema.positions, log.inputs(schema), strict=True))
        self._rows, self._ticks = np.sort(rows), None
        self._places = self._rows.searchsorted(rows)
        self._is_normal = mapped(partial(np.equal, schema.classes.index(schema.normal)), log.known_labels())
        parts = log.parts_for(*log.values[:1])
        if schema.clock is not None and log.times is not None:
            self._ticks = joined(map(Tracker(schema.clock).ticks, map(log.elapsed_ms, parts)))
        starts = breaks[np.unique(breaks // _ROWS_A_JOB, return_index=True)[1]]
        self._batches = [parts_within(parts, *ends) for ends in pairwise([*starts.tolist(), log.n_rows])]
        self._is_long = len(parts) > 1

    @property
    def has_ticks(self) -> bool:
        return self._ticks is not None

    def follow(
        self,
        columns: Sequence[Column],
        signals: dict[str, list[Signal]],
        workers: Workers,
        progress: Progress,
    ) -> list[Followed]:
        """Give each input's values at the rows, in the order in which those were given."""
        jobs: list[Callable[[], Followed]] = []
        for index, column in enumerate(columns):
            own = signals.get(column.name, [])
            schema = self._schema.only([column.name, *(name for signal in own for name in signal.inputs)])
            inputs = {name: self._inputs[name] for name in schema.positions}
            note = partial(progress, index / len(columns))
            jobs += [
                partial(
                    _followed,
                    column,
                    own,
                    schema,
                    inputs,
                    self._ticks,
                    self._is_normal,
                    self._rows,
                    parts,
                    note,
                )
                for parts in self._batches
            ]
        if self._is_long:
            found = spread(jobs, workers.count)
        else:
            found = workers.map(lambda job: job(), jobs, 50 * len(self._is_normal))
        by_input = (
            found[start : start + len(self._batches)] for start in range(0, len(found), len(self._batches))
        )
        return [
            own._replace(values=own.values.take(self._places, axis=1))
            for own in map(Followed.joined, by_input)
        ]


def _followed(
    column: Column,
    signals: list[Signal],
    schema: Schema,
    inputs: dict[str, Series],
    ticks: Series | None,
    is_normal: Series,
    rows: Indexes,
    parts: list[slice],
    note: Callable[[], None],
) -> Followed:
    tracker = Tracker(schema.clock)

    def within(part: slice) -> Followed:
        note()
        readings = cache(lambda name: good_readings(schema.column(name), inputs[name][part]))
        taken = rows[slice(*rows.searchsorted([part.start, part.stop]))] - part.start
        own_ticks = None if ticks is None else ticks[part]
        values = np.array(
            [readings(column.name)[taken], *tracker.values(signals, readings, own_ticks, taken)]
        )
        if own_ticks is None or not isinstance(column, NumericColumn):
            return Followed(values)
        is_counted = is_normal[part] & (own_ticks > 0) & ~np.isnan(readings(column.name))
        still = tracker.stillness(column.name, readings(column.name), own_ticks) * is_counted
        return Followed(values, n_true(is_counted), n_true(still), int(still.max()))

    return Followed.joined(list(map(within, parts)))

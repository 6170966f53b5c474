"""Put a log's rows in order, tell its runs apart, and count once a row that two exports share."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hider_c.table.dataset import Dataset
from hider_c.table.schema import Schema
from hider_c.table.series import (
    Array,
    Series,
    changes,
    count_where,
    joined,
    n_true,
    parts_from,
    rows_where,
    with_previous,
)
from hider_c.table.sorting import Sorting, is_sorted
from hider_c.table.stretches import Tally, all_reduced, marked, numbered
from hider_c.table.table import Indexes
from hider_c.table.timeline import clock_for

# Fewer rows than this at the times of other rows are late or sent twice, and are no run of their own.
_FEWEST_CLASHES = 3
_PERIODS_BETWEEN_RUNS = 20


class Origins(NamedTuple):
    """For each row: its file, its value of ``--run``, whether it has a time of its own, and its stretch.

    A stretch is the rows of one file and group up to a step back in time.
    """

    files: Series
    groups: Series | None = None
    is_dated: Series | None = None
    stretches: Series | None = None

    def starts(self, part: slice) -> NDArray[np.bool_]:
        """Say whether each row is of another file or group than the one before."""
        return changes(self.files, part) | self.group_starts(part)

    def group_starts(self, part: slice) -> NDArray[np.bool_]:
        return changes(np.broadcast_to(0, part.stop) if self.groups is None else self.groups, part)


def runs_without_times(data: Dataset, origins: Origins) -> Dataset:
    """Make a run of each file and group."""
    data, origins = _sorted(data, origins, origins.files, origins.groups)
    return replace(data, run_starts=rows_where(origins.starts, data.parts)[:])


def counted_times(lines: Series, origins: Origins, period_ms: int, first: int) -> Series:
    """Give the rows of each run a time every period, with a hole before the next run."""
    data = runs_without_times(Dataset(Schema((), "", ()), (lines,), len(lines)), origins)
    times = joined(
        first
        + (np.arange(part.start, part.stop) + _PERIODS_BETWEEN_RUNS * numbered(data.run_starts, part))
        * (1000 * period_ms)
        for part in data.parts
    )
    return times if data.rows is None else Sorting([data.rows], data.parts).sorted(times)


def runs_in_time(data: Dataset, origins: Origins, *, merges: bool) -> Dataset:
    """Stretches whose times clash, with different readings, are different runs.

    All others are one recording, in whatever order they come. With ``merges``, repeated rows go.
    """
    takes_turns = 5 * count_where(origins.group_starts, data.parts) < data.n_rows
    data, origins = _sorted(data, origins, origins.groups)
    direction = _direction(data, origins)
    starts = rows_where(lambda part: origins.starts(part) | (direction * _steps(data, part) < 0), data.parts)[
        :
    ]
    if origins.groups is None and len(starts) == 1:
        return _sorted(data, origins, data.times)[0]
    spans, groups = _spans(data, starts), None if origins.groups is None else origins.groups[starts]
    forward = _forward_steps(data, direction, origins.starts)
    origins = origins._replace(
        stretches=joined(numbered(starts, part).astype(np.int32) for part in data.parts)
    )
    data, origins = _sorted(data, origins, origins.groups, data.times)
    if not direction:
        forward = _forward_steps(data, 1, origins.group_starts)
    clock = clock_for(Tally(forward.values // 1000, forward.counts))
    usual, gap = forward.quantile(0.25) if forward.total else 1, 1000 * clock.max_gap_ms if clock else np.inf

    meetings = _Meetings(data, origins, usual)
    recordings = _recordings(spans, groups, meetings.clashing(), gap)
    if merges and len(meetings.overlapping):
        data, origins = _merged(data, origins, joined(map(meetings.repeats, data.parts)))
    assert origins.stretches is not None
    recording = joined(recordings[origins.stretches[part]] for part in data.parts)
    data, origins = _sorted(data, Origins(origins.files, recording), recording)

    def is_break(part: slice) -> NDArray[np.bool_]:
        apart = _steps(data, part)
        found = origins.group_starts(part) | (changes(origins.files, part) & (apart > gap))
        if groups is not None and takes_turns and data.rows is not None:
            # Another group's rows came between, and this one's clock did not run on beside them.
            found |= (abs(np.diff(with_previous(data.rows, part))) > 1) & (apart > 1.5 * usual)
        return found

    return replace(data, run_starts=rows_where(is_break, data.parts)[:])


def _sorted(data: Dataset, origins: Origins, *given: Series | None) -> tuple[Dataset, Origins]:
    keys = [key for key in given if key is not None]
    if is_sorted(keys, data.parts):
        return data, origins
    sort = Sorting(keys, data.parts).sorted
    return data.moved(sort), _moved(origins, sort)


def _moved(origins: Origins, move: Callable[[Series], Series]) -> Origins:
    return Origins._make(None if column is None else move(column) for column in origins)


def _steps(data: Dataset, part: slice) -> Array:
    assert data.times is not None
    return np.diff(with_previous(data.times, part))


def _direction(data: Dataset, origins: Origins) -> int:
    """Give 1 if time runs down the files, -1 if it runs up, and 0 if the rows are shuffled."""
    n_back = n_forward = 0
    for part in data.parts:
        steps = _steps(data, part)[~origins.starts(part)]
        n_back, n_forward = n_back + n_true(steps < 0), n_forward + n_true(steps > 0)
    return 0 if 4 * min(n_back, n_forward) > max(n_back, n_forward) else -1 if n_back > n_forward else 1


def _forward_steps(data: Dataset, direction: int, starts: Callable[[slice], Array]) -> Tally:
    inside = (direction * _steps(data, part)[~starts(part)] for part in data.parts)
    return Tally.of(steps[steps > 0] for steps in inside)


def _spans(data: Dataset, starts: Indexes) -> list[Array]:
    """Give the first and the last time of each stretch."""
    assert data.times is not None
    times = data.times
    return all_reduced(
        (marked(starts, part), [(np.minimum, times[part]), (np.maximum, times[part])]) for part in data.parts
    )


def _recordings(spans: list[Array], groups: Array | None, clashing: Indexes, gap: float) -> Array:
    """Number each stretch's recording."""
    first, last = spans
    overlaps = np.r_[False, (first[1:] <= last[:-1]) & (last[1:] >= first[:-1])]
    # A file carries on the one before, unless that has just started a clock of its own beside another's.
    carries_on = (first[1:] > last[:-1]) & (first[1:] - last[:-1] <= gap) & ~overlaps[:-1]
    is_new = np.isin(np.arange(1, len(first)), clashing) & ~carries_on
    return np.cumsum(
        np.r_[False, is_new if groups is None else is_new | (np.diff(groups) != 0)], dtype=np.int32
    )


class _Meetings:
    """Rows of two stretches that lie at about one time. A pair of stretches is packed in one number."""

    def __init__(self, data: Dataset, origins: Origins, usual_step: float) -> None:
        self._data, self._origins, self._usual_step = data, origins, usual_step
        self._all, copies = Tally(), Tally()
        for part in data.parts:
            rows, pairs, is_at_once = self._within(part)
            self._all = self._all.plus(pairs)
            copies = copies.plus(pairs[is_at_once][_agree(data, part, rows[is_at_once])])
        # Two units may read alike now and then, but two exports of one unit do so nearly always.
        self.overlapping = copies.values[
            2 * copies.counts > self._all.counts[self._all.values.searchsorted(copies.values)]
        ]

    def clashing(self) -> Indexes:
        early, late = np.divmod(self._all.values, 2**32)
        # Where two exports overlap, a row of the second may also lie just before the next of the first.
        differs = ~np.isin(self._all.values, self.overlapping) & ~np.isin(
            late * 2**32 + early, self.overlapping
        )
        is_clash = differs & (np.bincount(late, self._all.counts * differs)[late] >= _FEWEST_CLASHES)
        return np.concatenate([early[is_clash], late[is_clash]])

    def repeats(self, part: slice) -> NDArray[np.bool_]:
        rows, pairs, is_at_once = self._within(part)
        return marked(part.start + rows[is_at_once & np.isin(pairs, self.overlapping)], part)

    def _within(self, part: slice) -> tuple[Indexes, Array, Array]:
        """Give the rows that meet the one before, their pairs, and whether the two times are equal."""
        assert self._origins.stretches is not None
        assert self._origins.is_dated is not None
        apart, stretches = _steps(self._data, part), with_previous(self._origins.stretches, part)
        is_dated = with_previous(self._origins.is_dated, part)
        is_near = (apart < 0.6 * self._usual_step) & (stretches[1:] != stretches[:-1])
        rows = np.flatnonzero(is_near & ~self._origins.group_starts(part) & is_dated[1:] & is_dated[:-1])
        return rows, stretches[rows] * np.int64(2**32) + stretches[rows + 1], apart[rows] == 0


def _agree(data: Dataset, part: slice, rows: Indexes) -> NDArray[np.bool_]:
    """Whether each of these rows reads as the one before it does, wherever both have a reading."""
    agree = np.ones(len(rows), dtype=bool)
    if not len(rows):
        return agree
    for column in data.values:
        values = with_previous(column, part)
        agree &= ~((values[rows] < values[rows + 1]) | (values[rows] > values[rows + 1]))
    if data.labels is not None:
        labels = with_previous(data.labels, part)
        agree &= (labels[rows] == labels[rows + 1]) | (np.minimum(labels[rows], labels[rows + 1]) < 0)
    return agree


def _merged(data: Dataset, origins: Origins, is_repeat: Series) -> tuple[Dataset, Origins]:
    """Drop the repeats, once the rows that they repeat have taken from them whatever they lack."""
    parts = parts_from(data.parts, lambda part: ~is_repeat[part])

    def merged(column: Series, part: slice) -> Array:
        values, repeats = column[part], np.flatnonzero(is_repeat[part])
        kept, owners = np.delete(values, repeats), repeats - np.arange(1, len(repeats) + 1)
        is_missing = (lambda labels: labels < 0) if column is data.labels else np.isnan
        lacks = is_missing(kept[owners]) & ~is_missing(values[repeats])
        kept[owners[lacks]] = values[repeats[lacks]]
        return kept

    def move(column: Series) -> Series:
        return joined(merged(column, part) for part in parts)

    once = data.moved(move)
    n_repeats = data.n_rows - once.n_rows
    notice = f"{n_repeats:,} rows are in more than one file, or twice in one. Each is counted once."
    return replace(once, notices=(*data.notices, notice)), _moved(origins, move)

"""Tell a log's runs apart, and count once a row that two exports share."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hider_c.errors import InputError, quoted
from hider_c.table.table import Table
from hider_c.table.timeline import NO_TIME, Instants, clock_for, filled, instants_of, timeline_of

# Fewer rows than this at the times of other rows are late or sent twice, and are no run of their own.
_FEWEST_CLASHES = 3


def find_runs(table: Table, files: NDArray[Any], groups: NDArray[Any] | None, *, merges: bool) -> Table:
    """Number the runs. ``groups`` has each row's value of ``--run``. With ``merges``, repeated rows go.

    A stretch is the rows of one file and group up to a step back in time. Stretches whose times clash, with
    different readings, are different runs. All others are one recording, in whatever order they come.
    """
    if table.times is None:
        keys = files if groups is None else files * (groups.max() + 1) + groups
        return replace(
            table, runs=np.unique(keys, return_inverse=True)[1].astype(np.int32) if keys.any() else None
        )
    rows = np.arange(table.n_rows) if groups is None else np.argsort(groups, kind="stable")
    times, files = filled(instants_of(table.times))[rows], files[rows]
    group = np.zeros(len(rows), dtype=np.int32) if groups is None else groups[rows]
    is_inside, steps = (np.diff(files) == 0) & (np.diff(group) == 0), np.diff(times)
    n_back, n_forward = (np.count_nonzero(is_inside & test) for test in (steps < 0, steps > 0))
    steps = -steps if n_back > n_forward else steps
    if 4 * min(n_back, n_forward) > max(n_back, n_forward):
        # The rows are shuffled, so a step back says nothing.
        steps = np.abs(np.diff(np.sort(times)))
    forward = steps[is_inside & (steps > 0)]
    clock = clock_for(forward // 1000)
    usual, gap = (
        np.quantile(forward, 0.25) if len(forward) else 1,
        1000 * clock.max_gap_ms if clock else np.inf,
    )
    is_first = np.r_[True, ~is_inside | (steps < 0)]
    if groups is None and not is_first[1:].any():
        return table

    stretch, by_time = is_first.cumsum() - 1, np.lexsort((times, group))
    apart = np.diff(times[by_time])
    is_near = (apart < 0.6 * usual) & (np.diff(group[by_time]) == 0) & (np.diff(stretch[by_time]) != 0)
    is_dated = instants_of(table.times)[rows[by_time]] != NO_TIME
    at = np.flatnonzero(is_near & is_dated[1:] & is_dated[:-1])
    early, late = by_time[at], by_time[at + 1]
    is_copy = (apart[at] == 0) & _agree(table, rows[early], rows[late])
    # Two units may read alike now and then, but two exports of one unit do so nearly always.
    pair = np.unique(stretch[early] * len(rows) + stretch[late], return_inverse=True)[1]
    n_rows = np.bincount(pair)
    is_overlap = (2 * np.bincount(pair, is_copy) > n_rows)[pair]
    is_clash = ~is_overlap & (
        np.bincount(stretch[late[~is_overlap]], minlength=len(rows))[stretch[late]] >= _FEWEST_CLASHES
    )

    starts = np.flatnonzero(is_first)
    first, last = np.minimum.reduceat(times, starts), np.maximum.reduceat(times, starts)
    clashes = np.isin(np.arange(len(starts)), stretch[np.r_[early[is_clash], late[is_clash]]])
    overlaps = np.r_[False, (first[1:] <= last[:-1]) & (last[1:] >= first[:-1])]
    # A file carries on the one before, unless that has just started a clock of its own beside another's.
    carries_on = (first[1:] > last[:-1]) & (first[1:] - last[:-1] <= gap) & ~overlaps[:-1]
    is_new = np.r_[True, (np.diff(group[starts]) != 0) | (clashes[1:] & ~carries_on)]
    recording = (is_new.cumsum() - 1)[stretch]

    order = np.lexsort((times, recording))
    apart = np.diff(times[order])
    is_break = (np.diff(recording[order]) != 0) | ((np.diff(files[order]) != 0) & (apart > gap))
    if groups is not None:
        # Another group's rows came between, and this one's clock did not run on beside them.
        is_break |= (abs(np.diff(rows[order])) > 1) & (apart > 1.5 * usual) & _takes_turns(groups)
    runs = np.empty(len(rows), dtype=np.int32)
    runs[rows[order]] = np.r_[0, is_break.cumsum()]
    table = replace(table, runs=runs if runs.any() else None)
    is_repeat = is_overlap & (times[late] == times[early])
    return (
        _merged(table, rows[early[is_repeat]], rows[late[is_repeat]]) if merges and is_repeat.any() else table
    )


def check_one_unit(table: Table) -> None:
    """Refuse rows of several units, or of many short runs, that share their times and are not told apart."""
    timeline = timeline_of(table)
    is_repeat = timeline.elapsed_ms == 0
    if (
        table.times is None
        or np.isnat(table.times).mean() > 0.2
        or is_repeat.mean() < 0.3
        or is_repeat.sum() < 10
    ):
        return
    rows, moments = timeline.order[:20_000], (~is_repeat[:20_000]).cumsum()
    n_units = round(len(rows) / moments[-1])
    nearness, unit = [], None
    for column, values in zip(table.schema.columns, table.values, strict=True):
        codes, readings = np.unique(values[rows], return_inverse=True)[1], values[rows].astype(np.float64)
        is_name = not (readings % 1 > 0).any() and codes.max() < 2 * n_units
        if (
            is_name
            and moments[-1] > n_units
            and len(np.unique(moments * (codes.max() + 1) + codes)) == len(rows)
        ):
            unit = unit or column.name
        if n_units > 1 and (beside := np.nansum(abs(np.diff(readings)))) > 0:
            nearness.append(np.nansum(abs(readings[n_units:] - readings[:-n_units])) / beside)
    # Coarse stamps repeat too, but there a row is most like the one beside it.
    if unit is not None or (moments[-1] > 10 and min(nearness, default=1) < 0.5):
        hint = "COL" if unit is None else quoted(unit)
        raise InputError(
            f"column {quoted(table.schema.time)}: about {n_units} rows share each time, "
            "as several units or runs would.\n"
            f"  Name the column that tells them apart: --run {hint}. If they are one recording: --run none"
        )


def counted_times(table: Table, period_ms: int, previous: np.datetime64 | None) -> Instants:
    """Give the rows of each run a time every period, with a hole before the next run."""
    runs = np.zeros(table.n_rows, dtype=np.int64) if table.runs is None else table.runs.astype(np.int64)
    order, instants = np.argsort(runs, kind="stable"), np.empty(table.n_rows, dtype=np.int64)
    instants[order] = (np.arange(table.n_rows) + 20 * runs[order]) * period_ms * 1000
    return instants if previous is None else instants + instants_of(previous) + period_ms * 1000


def _takes_turns(groups: NDArray[Any]) -> bool:
    return bool(5 * np.count_nonzero(np.diff(groups)) < len(groups))


def _agree(table: Table, one: NDArray[np.intp], other: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Whether each pair of rows reads the same wherever both have a reading."""
    agree = np.ones(len(one), dtype=bool)
    for values in table.values:
        agree &= ~((values[one] < values[other]) | (values[one] > values[other]))
    if table.labels is not None:
        agree &= (table.labels[one] == table.labels[other]) | (
            np.minimum(table.labels[one], table.labels[other]) < 0
        )
    return agree


def _merged(table: Table, kept: NDArray[np.intp], repeats: NDArray[np.intp]) -> Table:
    """Drop the repeats, once the rows that they repeat have taken from them whatever they lack."""
    first = np.arange(table.n_rows)
    first[repeats] = kept
    while (first[first] != first).any():
        first = first[first]
    for values in table.values:
        lacks = np.isnan(values[first[repeats]]) & ~np.isnan(values[repeats])
        values[first[repeats][lacks]] = values[repeats[lacks]]
    if table.labels is not None:
        lacks = (table.labels[first[repeats]] < 0) & (table.labels[repeats] >= 0)
        table.labels[first[repeats][lacks]] = table.labels[repeats[lacks]]
    notice = f"{len(repeats):,} rows are in more than one file, or twice in one. Each is counted once."
    merged = table.take(np.flatnonzero(first == np.arange(table.n_rows)))
    return replace(merged, notices=(*table.notices, notice))

"""Settle the order of day and month from all of a log's dates, and give each row its time."""

from collections.abc import Callable, Iterator
from itertools import accumulate

import numpy as np

from hider_c.errors import InputError, quoted
from hider_c.readers import times
from hider_c.readers.time_column import ADVICE, Stamps
from hider_c.readers.times import DAY, HOUR
from hider_c.table.cells import Cells, whole
from hider_c.table.schema import DateOrder
from hider_c.table.series import Array, Series, changes, joined, mapped, parts, parts_from
from hider_c.table.stretches import stretch_starts
from hider_c.table.timeline import NO_TIME, Instants, filled


def settled_order(
    stamps: Stamps,
    given: DateOrder | None,
    remembered: DateOrder | None,
    place: Callable[[int], str],
    notices: list[str],
) -> tuple[DateOrder, bool]:
    """Return the order to read the dates in, and whether they, or the user, have settled it."""
    dates, clocks = _landmarks(stamps)
    readings = times.readings(dates.texts.tolist(), given)
    for code in np.flatnonzero(next(iter(readings.values())) == NO_TIME)[:1]:
        how = f"in the order {given}" if given else "like the others"
        raise InputError(
            f"{place(dates.line_of(int(code)))}: {quoted(dates.texts[code])} is not a date {how}.\n{ADVICE}"
        )
    if remembered in readings or len(readings) == 1:
        best = remembered if remembered is not None and remembered in readings else next(iter(readings))
        return best, bool(given) or any(map(times.depends_on_order, dates.texts[:400]))
    gaps = {
        order: np.diff(np.unique((dates.spread(days, 0) + clocks)[clocks != NO_TIME])).max(initial=0)
        for order, days in readings.items()
    }
    best, second = sorted(gaps, key=gaps.__getitem__)[:2]
    example = quoted(dates.texts[0])
    # Within one day the order changes nothing. A log that runs through midnight does not leap a month there,
    # and a daily one does not leap a year.
    if gaps[best] >= DAY // 2 and DAY <= gaps[second] < 100 * gaps[best]:
        # Few put the month first and then a point.
        if "dmy" in readings and "." in dates.texts[0]:
            return "dmy", True
        raise InputError(
            f"{place(dates.line_of(0))}: dates such as {example} can be read in more than one order, "
            "and the rows' order in time depends on it.\n"
            f"  Add {' or '.join(f'--date-order {order}' for order in readings)}."
        )
    notices.append(
        f"Read dates such as {example} in the order {best}. If that is wrong, add --date-order {second}."
    )
    return best, len(dates.texts) > 1


def dated(stamps: Stamps, order: DateOrder) -> Iterator[Instants]:
    """Give the times of each piece."""
    for dates, clocks in _pieces(stamps):
        days = times.readings(dates.texts.tolist(), order)[order]
        yield np.where(clocks == NO_TIME, NO_TIME, dates.spread(days, 0) + clocks)


def through_clock_changes(instants: Series) -> Series:
    """Unfold each hour that repeats. Return the same column if none does."""
    hours = mapped(lambda own: own // HOUR, instants)

    def may_start(part: slice) -> Array:
        return changes(hours, part) | ~np.isin(hours[part] % 24, times.HOURS_OF_CHANGE)

    whole_hours = parts_from(parts(instants), may_start)
    if all(times.unfolded(own := instants[part]) is own for part in whole_hours):
        return instants
    return joined(times.unfolded(instants[part]) for part in whole_hours)


def without_gaps(instants: Series) -> Series:
    """Give each row without a time that of the row before it, and the first rows the first that is known."""
    known = (own[own != NO_TIME] for own in map(instants.__getitem__, parts(instants)))
    first = next((own[:1] for own in known if len(own)), np.zeros(1, dtype=np.int64))
    pieces = accumulate(
        parts(instants), lambda before, part: filled(instants[part], before[-1]), initial=first
    )
    next(pieces)
    return joined(pieces)


def _pieces(stamps: Stamps) -> Iterator[tuple[Cells, Instants]]:
    start = 0
    for dates in stamps.dates:
        yield dates, stamps.clocks[start : (start := start + len(dates.lines))]


def _landmarks(stamps: Stamps) -> tuple[Cells, Instants]:
    """Keep the first row of each hour of each written date."""
    dates, clocks = [], []
    for own, own_clocks in _pieces(stamps):
        rows = np.empty(0, dtype=np.intp)
        if len(own.texts):
            keys = own.spread(np.arange(len(own.texts)), -1) * 2**40 + own_clocks // HOUR
            rows = stretch_starts(keys)
            rows = np.sort(rows[np.unique(keys[rows], return_index=True)[1]])
        dates.append(own.take(rows))
        clocks.append(own_clocks[rows])
    return whole(dates), np.concatenate(clocks)

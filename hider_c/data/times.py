"""Read dates and times, however they are spelt.

Texts are grouped by shape, which is the text with every digit as 0. One regular expression finds the
fields of a shape, and numpy then reads them from all its texts at once.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hider_c.data.options import DateOrder

# Times are counted in microseconds from 1970, and the smallest count is numpy's NaT.
Instants = NDArray[np.int64]
NO_TIME = np.iinfo(np.int64).min
SECOND = 10**6
HOUR = 3600 * SECOND
DAY = 24 * HOUR

LONGEST_TIME = 48

_SHAPE = re.compile(
    rb"""\s*
    (?P<date>
        (?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?[ ])?
        (?: (?P<first>0000|00?)(?P<mark>[-/.])[ ]?(?P<second>00?)(?P=mark)[ ]?(?P<third>0000|00?)\.?
          | (?P<before>0000|00?)?[-/. ]*(?P<month>[a-z\x80-\xff]{3,10})[-/. ]*
            (?:(?P<day>00?),?[ ])?(?P<after>0000|00?)
          | (?P<compact>0{8})(?=[t _]0|0{6})
        )
    )?
    (?P<clock>
        (?(date)(?:[t_]|,?[ ]+(?:-[ ])?|(?<=0{8})))
        (?P<hours>00?)(?::|\.(?=00\.)|(?<=0{8}[t _]00)|(?<=0{10}))(?P<minutes>00)
        (?:[:.]?(?P<seconds>00)(?:[.,:](?P<fraction>0{1,9}))?)?
        [ ]?(?P<half>[ap]\.?m\.?)?
        [ ]?(?:z|utc|[a-z]{1,3}[tz])?
        [ ]?(?:(?P<sign>[-+])(?P<zone_hours>00?):?(?P<zone_minutes>00)?)?
    )?\s*""",
    re.VERBOSE,
)
_DIGITS_AS_ZERO = bytes.maketrans(b"123456789", b"0" * 9)
_MONTH_NAMES = "jan ene,feb,mar mrz mä,apr abr,may mai,jun,jul,aug ago,sep,oct okt,nov,dec dez dic"
_MONTHS = {
    name.encode(): number for number, names in enumerate(_MONTH_NAMES.split(","), 1) for name in names.split()
}

# A date is kept as its three numbers in the order written, after a digit for what is known of that order.
_YEAR_FIRST, _WITH_POINTS, _WITH_OTHER_MARK = 1, 2, 3
_NO_DATE, _UNREADABLE = 0, -1
_ORDERS: dict[DateOrder, tuple[int, int, int]] = {"dmy": (2, 1, 0), "mdy": (2, 0, 1), "ymd": (0, 1, 2)}
_ROWS_AT_ONCE = 2**15


class Shape(NamedTuple):
    has_date: bool
    has_clock: bool


def shape_of(text: str) -> Shape | None:
    """Say whether a text holds a date, a time of day or both, or return None if it is neither."""
    match = _match(text.encode().translate(_DIGITS_AS_ZERO)) if 3 < len(text) <= LONGEST_TIME else None
    return match and Shape(bool(match["date"]), bool(match["clock"]))


def readings(texts: NDArray[Any], order: DateOrder | None) -> dict[DateOrder, Instants]:
    """Read the texts in each order of day, month and year that makes sense of most of them.

    Orders that give the same times are given once. A time of day alone falls on the first day of 1970.
    """
    dates, clocks = np.full(len(texts), _UNREADABLE, dtype=np.int64), np.zeros(len(texts), dtype=np.int64)
    for start in range(0, len(texts), _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        _read_fields(texts[part], dates[part], clocks[part])
    codes, distinct = pd.factorize(dates)
    written = distinct.tolist()
    days = {each: [_day(packed, each) for packed in written] for each in ([order] if order else _ORDERS)}
    fewest_faults = min(each.count(NO_TIME) for each in days.values())
    days = {each: found for each, found in days.items() if found.count(NO_TIME) == fewest_faults}
    # Nobody puts the month first and then a point.
    if "dmy" in days and any(packed // 10**12 == _WITH_POINTS for packed in written):
        days.pop("mdy", None)
    # A short year comes first only on good evidence, such as that the other orders span more years.
    if (
        "ymd" in days
        and len(days) > 1
        and _span(days["ymd"]) >= min(_span(days[each]) for each in days if each != "ymd")
    ):
        del days["ymd"]
    results: dict[DateOrder, Instants] = {}
    for each, found in days.items():
        if all(found != days[other] for other in results):
            starts = np.array(found, dtype=np.int64)[codes]
            results[each] = np.where(starts == NO_TIME, NO_TIME, starts + clocks)
    return results


def unfolded(instants: Instants, series: NDArray[Any] | None = None) -> Instants:
    """Keep the rows in order through the hour that repeats when clocks go back.

    Its two passes are pressed into its two halves, so every other time stays as it was written.
    In a long export, ``series`` gives each row's tag.
    """
    rows = np.flatnonzero(instants != NO_TIME)
    steps = np.diff(instants[rows])
    if np.count_nonzero(steps < 0) > np.count_nonzero(steps > 0):
        rows, steps = rows[::-1], -steps[::-1]
    if not (steps < 0).any():
        return instants
    if series is not None and np.count_nonzero(steps < 0) >= series.max():
        rows = rows[np.argsort(series[rows], kind="stable")]
        steps = np.diff(instants[rows]) * (np.diff(series[rows]) == 0)
    backs = np.flatnonzero(steps < 0)
    hours = instants[rows] // HOUR
    folds = backs[(steps[backs] < -HOUR // 4) & (hours[backs] == hours[backs + 1]) & (hours[backs] % 24 <= 3)]
    if not len(folds) or len(backs) > 2 * len(folds):
        return instants
    run_starts = np.diff(hours, prepend=hours[0]) != 0
    if series is not None:
        run_starts[backs + 1] = False
    run_starts[folds + 1] = True
    runs = run_starts.cumsum()
    pressed = np.isin(hours, hours[folds])
    second_pass = np.isin(runs[pressed], runs[folds + 1])
    result = instants.copy()
    result[rows[pressed]] = hours[pressed] * HOUR + (instants[rows[pressed]] % HOUR + second_pass * HOUR) // 2
    return result


@lru_cache(maxsize=1024)
def _match(shape: bytes) -> re.Match[bytes] | None:
    match = _SHAPE.fullmatch(shape.lower())
    if not match or not (match["date"] or match["clock"]):
        return None
    if match["month"]:
        is_whole = match["month"][:3] in _MONTHS and bool(match["before"]) != bool(match["day"])
    elif match["first"]:
        is_whole = len(match["third"]) != 1 if len(match["first"]) < 4 else len(match["third"]) < 4
    else:
        is_whole = bool(match["compact"]) or b":" in shape
    return match if is_whole else None


def _read_fields(texts: NDArray[Any], dates: Instants, clocks: Instants) -> None:
    if texts.dtype == object:
        texts = np.array([text.encode()[:LONGEST_TIME] for text in texts], dtype=bytes)
    shapes = np.frombuffer(texts.tobytes().translate(_DIGITS_AS_ZERO), dtype=texts.dtype)
    characters = texts.view(np.uint8).reshape(len(texts), -1)
    groups: Sequence[Any] = [slice(None)]
    if shapes.tobytes() != shapes[:1].tobytes() * len(shapes):
        codes = pd.factorize(shapes.astype(object))[0]
        groups = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
    for rows in groups:
        if match := _match(bytes(shapes[rows][0])):
            dates[rows], clocks[rows] = _fields(match, characters[rows])


def _fields(match: re.Match[bytes], characters: NDArray[np.uint8]) -> tuple[Instants, Instants]:
    def digits(start: int, end: int) -> Instants:
        value = np.zeros(len(characters), dtype=np.int64)
        for position in range(start, end):
            value *= 10
            value += characters[:, position] & 15
        return value

    def field(name: str) -> Instants:
        return digits(*match.span(name))

    parts: list[Any] = [_NO_DATE, 0, 0, 0]
    if match["compact"]:
        at = match.start("compact")
        parts = [_YEAR_FIRST, digits(at, at + 4), digits(at + 4, at + 6), digits(at + 6, at + 8)]
    elif match["month"]:
        year, day = (
            ("before", "after")
            if match["before"] == b"0000"
            else ("after", "day" if match["day"] else "before")
        )
        parts = [_YEAR_FIRST, field(year), _MONTHS[match["month"][:3]], field(day)]
    elif match["first"]:
        style = (
            _YEAR_FIRST
            if len(match["first"]) == 4
            else _WITH_POINTS
            if match["mark"] == b"."
            else _WITH_OTHER_MARK
        )
        parts = [style, field("first"), field("second"), field("third")]
    hours, minutes, seconds = field("hours"), field("minutes"), field("seconds")
    is_valid = (hours <= (12 if match["half"] else 24)) & (minutes < 60) & (seconds <= 60)
    if match["half"]:
        hours = hours % 12 + 12 * match["half"].startswith(b"p")
    minutes += hours * 60
    if match["sign"]:
        minutes -= (field("zone_hours") * 60 + field("zone_minutes")) * (-1 if match["sign"] == b"-" else 1)
    clocks = (minutes * 60 + seconds) * SECOND
    if match["fraction"]:
        clocks += field("fraction") * SECOND // 10 ** len(match["fraction"])
    packed = ((parts[0] * 10**4 + parts[1]) * 10**4 + parts[2]) * 10**4 + parts[3]
    return np.where(is_valid, packed, _UNREADABLE), clocks


def _day(packed: int, order: DateOrder) -> int:
    """Return the instant at which a written date begins."""
    if packed == _NO_DATE:
        return 0
    style, *numbers = (packed // 10**power % 10**4 for power in (12, 8, 4, 0))
    year, month, day = (numbers[position] for position in _ORDERS["ymd" if style == _YEAR_FIRST else order])
    year += 2000 if year < 69 else 1900 if year < 100 else 0
    with suppress(ValueError):
        return (date(year, month, day) - date(1970, 1, 1)).days * DAY
    return int(NO_TIME)


def _span(days: list[int]) -> int:
    known = [day for day in days if day != NO_TIME] or [0]
    return max(known) - min(known)

"""Read dates and times, however they are spelt.

A log has few different dates, and ``strptime`` reads each of them once. Its times of day are many but have
few shapes, a shape being the text with every digit as 0, so numpy reads all of one shape at a time.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hider_c.errors import InputError, quoted
from hider_c.table.schema import DateOrder
from hider_c.table.timeline import NO_TIME, Instants

SECOND = 10**6
HOUR = 3600 * SECOND
DAY = 24 * HOUR
LONGEST_TIME = 48
# The hours of the night that may come twice.
HOURS_OF_CHANGE = (1, 2, 3)

_CLOCK = re.compile(
    rb"""(?: (?<![0.])(?=00?:00) | (?<=0[ t_])(?=00?\.00\.00(?!0))
           | (?<=^0{8}[ t_])(?=0000) | (?<=^0{8})(?=0{6}$)
           | (?:(?<=[-/.]00[ t])|(?<=[-/.]0000[ t]))(?=00?(?:[ ]?[ap]m)?$) )
    (?P<hours>00?)(?:[:.]?(?P<minutes>00)(?:[:.]?(?P<seconds>00)(?:[.,:](?P<fraction>0{1,9}))?)?)?
    (?:[ ]?(?P<half>[ap])\.?m\b\.?)?
    (?P<zone>[ ]?(?:z|utc|gmt))?(?:[ ]?[a-z]{1,3}[tz](?=$|[ ]?[-+]|[ ]0000$))?
    (?:[ ]?(?P<sign>[-+])(?P<zone_hours>00?):?(?P<zone_minutes>00)?)?(?=$|[ ,])""",
    re.VERBOSE,
)
_DIGITS_AS_ZERO = bytes.maketrans(b"123456789", b"0" * 9)
_NUMERIC_DATE = re.compile(r"(\d+)([-/.]) ?(\d+)\2 ?(\d+)\.?|(\d+)年(\d+)月(\d+)日|(\d{4})(\d\d)(\d\d)")
_WORDY_DATE = re.compile(
    r"(?:(\d+)(?:st|nd|rd|th)?)?[-/. ]*([^\W\d]{3,10})[-/., ]*(?:(\d+)\w{,2}[-/, ]+)?(\d+)"
)
_WEEKDAY = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?")
_MONTH_NAMES = "jan ene,feb,mar mrz mär,apr abr,may mai,jun,jul,aug ago,sep,oct okt,nov,dec dez dic"
_MONTHS = {
    name: str(month) for month, names in enumerate(_MONTH_NAMES.split(","), 1) for name in names.split()
}
_ROWS_AT_ONCE = 2**15


class Shape(NamedTuple):
    has_date: bool
    has_clock: bool


class Written(NamedTuple):
    """Times taken apart: an index into ``dates`` or -1, and the rest in microseconds or ``NO_TIME``."""

    codes: NDArray[np.int32]
    dates: list[str]
    clocks: Instants
    has_offset: bool


def shape_of(text: str) -> Shape | None:
    """Say whether a text holds a date, a time of day or both, or return None if it is neither."""
    return _shape(text.strip().encode().translate(_DIGITS_AS_ZERO)) if 3 < len(text) <= LONGEST_TIME else None


def taken_apart(texts: NDArray[Any]) -> Written:
    """Part each text into its date, which waits for the order of day and month, and its time of day."""
    if texts.dtype == object:
        texts = np.array([text.encode()[:LONGEST_TIME] for text in texts], dtype=bytes)
    codes, clocks = np.full(len(texts), -1, dtype=np.int32), np.full(len(texts), NO_TIME)
    dates: dict[str, int] = {}
    has_offset = False
    for rows, alike in _by_shape(texts):
        shape = bytes(alike[0]).translate(_DIGITS_AS_ZERO)
        if not (kind := _shape(shape)):
            continue
        characters, clocks[rows] = alike.view(np.uint8).reshape(len(alike), -1), 0
        if match := _CLOCK.search(shape.lower()):
            clocks[rows], has_offset = (
                _clocks(match, characters),
                has_offset or bool(match["zone"] or match["sign"]),
            )
            characters = characters.copy()
            characters[:, slice(*match.span())] = ord(" ")
        if kind.has_date:
            written = characters.view(alike.dtype).ravel()
            starts = np.flatnonzero(np.r_[True, written[1:] != written[:-1]])
            found = [dates.setdefault(text, len(dates)) for text in map(_trimmed, written[starts].tolist())]
            codes[rows] = np.repeat(found, np.diff(starts, append=len(written)))
    return Written(codes, list(dates), clocks, has_offset)


def with_format(texts: Sequence[str], time_format: str) -> Instants:
    try:
        times = pd.to_datetime(pd.Index(list(texts)), format=time_format, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise InputError(f"--time-format, or the model's, {quoted(time_format)}: {quoted(error)}.") from error
    return times.tz_localize(None).to_numpy("datetime64[us]").view(np.int64)


def readings(dates: Sequence[str], order: DateOrder | None) -> dict[DateOrder, Instants]:
    """Give the start of each date, in each order that makes sense of most of them. Equal ones come once."""
    orders: Sequence[DateOrder] = [order] if order else get_args(DateOrder)
    days = {tried: np.array([_day(text, tried) for text in dates], dtype=np.int64) for tried in orders}
    fewest_faults = min(np.count_nonzero(found == NO_TIME) for found in days.values())
    days = {
        tried: found for tried, found in days.items() if np.count_nonzero(found == NO_TIME) == fewest_faults
    }
    spans = {
        tried: np.ptp(np.r_[found[found != NO_TIME], found.max(initial=0)]) for tried, found in days.items()
    }
    # A short year comes first only on good evidence, such as that the other orders span more years.
    if "ymd" in days and any(span <= spans["ymd"] for tried, span in spans.items() if tried != "ymd"):
        del days["ymd"]
    distinct = {found.tobytes(): tried for tried, found in reversed(days.items())}
    return {tried: found for tried, found in days.items() if tried in distinct.values()}


def depends_on_order(date: str) -> bool:
    return len({_day(date, order) for order in get_args(DateOrder)}) > 1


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
    backs, hours = np.flatnonzero(steps < 0), instants[rows] // HOUR
    if len(backs) > 2 + np.count_nonzero(steps > 0) / 2:
        # The rows are shuffled, so a step back says nothing.
        return instants
    # With the hour put back, the steps before, across and after a change of the clocks are like any other.
    usual = 3 * np.quantile(steps[steps > 0], 0.9) if (steps > 0).any() else 0
    around = np.maximum(
        steps[backs] + HOUR, steps[np.clip([backs - 1, backs + 1], 0, len(steps) - 1)].max(axis=0)
    )
    is_fold = (
        (around <= usual) & (hours[backs] == hours[backs + 1]) & np.isin(hours[backs] % 24, HOURS_OF_CHANGE)
    )
    folds = backs[is_fold & (steps[backs] < -HOUR // 4)]
    # An hour that comes a third time belongs to runs that restart their clock.
    if not 0 < len(folds) <= len(set(hours[folds])) * (1 if series is None else series.max() + 1):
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


@lru_cache(maxsize=4096)
def _shape(shape: bytes) -> Shape | None:
    match = _CLOCK.search(shape.lower())
    date = _trimmed(shape[: match.start()] + b" " + shape[match.end() :] if match else shape)
    if date.isdigit() and not match:
        return None
    if date and _day(date.replace("0", "1"), "dmy") == NO_TIME:
        return None
    return Shape(bool(date), bool(match)) if date or match else None


def _by_shape(texts: NDArray[np.bytes_]) -> Iterator[tuple[Any, NDArray[np.bytes_]]]:
    for start in range(0, len(texts), _ROWS_AT_ONCE):
        part = np.strings.strip(texts[start : start + _ROWS_AT_ONCE])
        shapes = part.tobytes().translate(_DIGITS_AS_ZERO)
        if shapes == shapes[: part.itemsize] * len(part):
            yield slice(start, start + len(part)), part
        else:
            codes = pd.factorize(np.frombuffer(shapes, dtype=part.dtype).astype(object))[0]
            for rows in np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1]):
                yield start + rows, part[rows]


def _clocks(match: re.Match[bytes], characters: NDArray[np.uint8]) -> Instants:
    def field(name: str) -> Instants:
        value = np.zeros(len(characters), dtype=np.int64)
        for position in range(*match.span(name)):
            value = 10 * value + (characters[:, position] & 15)
        return value

    hours, minutes, seconds = field("hours"), field("minutes"), field("seconds")
    is_valid = (hours <= (12 if match["half"] else 24)) & (minutes < 60) & (seconds <= 60)
    if match["half"]:
        hours = hours % 12 + 12 * (match["half"] == b"p")
    minutes += hours * 60
    if match["sign"]:
        minutes -= (field("zone_hours") * 60 + field("zone_minutes")) * (-1 if match["sign"] == b"-" else 1)
    clocks = (minutes * 60 + seconds) * SECOND
    if match["fraction"]:
        clocks += field("fraction") * SECOND // 10 ** len(match["fraction"])
    return np.where(is_valid, clocks, NO_TIME)


@lru_cache(maxsize=2**14)
def _trimmed(date: bytes) -> str:
    text = _WEEKDAY.sub("", date.decode(errors="replace").lower())
    return " ".join(re.sub(r"(?<=\d)t ", " ", text).split()).strip(" ,_:-")


@lru_cache(maxsize=2**16)
def _day(date: str, order: DateOrder) -> int:
    """Return the instant at which a written date begins."""
    if match := _NUMERIC_DATE.fullmatch(date):
        numbers = [number for number in match.groups() if number and number.isdigit()]
    elif (
        (match := _WORDY_DATE.fullmatch(date))
        and match[2][:3] in _MONTHS
        and bool(match[1]) != bool(match[3])
    ):
        numbers, order = [match[1] or match[3], _MONTHS[match[2][:3]], match[4]], "dmy"
    else:
        return int(NO_TIME)
    order = "ymd" if len(numbers[0]) == 4 else order
    pattern = " ".join(
        "%Y" if len(text) == 4 else f"%{part}" for part, text in zip(order, numbers, strict=True)
    )
    with suppress(ValueError, re.error):
        if pattern.lower().count("y") == 1:
            day = datetime.strptime(" ".join(numbers), pattern)
            return (day - datetime(1970, 1, 1)) // timedelta(microseconds=1)
    return int(NO_TIME)

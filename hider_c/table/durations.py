"""Lengths of time as people write them, such as 90s or 1h, and as whole milliseconds."""

import re

from hider_c.errors import InputError, quoted

MILLISECONDS = {"d": 86_400_000, "h": 3_600_000, "min": 60_000, "s": 1000, "ms": 1}
_UNITS = {
    **dict.fromkeys(("day", "days"), "d"),
    **dict.fromkeys(("hr", "hrs", "hour", "hours"), "h"),
    **dict.fromkeys(("m", "mins", "minute", "minutes"), "min"),
    **dict.fromkeys(("sec", "secs", "second", "seconds"), "s"),
    **dict.fromkeys(("msec", "millis", "milliseconds"), "ms"),
}


def unit_length(word: str) -> int | None:
    return MILLISECONDS.get(_UNITS.get(word, word))


def milliseconds(text: object, what: str) -> int:
    match = re.fullmatch(r"(\d{1,12}(?:\.\d{1,9})?) ?([a-z]+)", str(text).strip().lower())
    if not match or not (length := unit_length(match[2])):
        raise InputError(f"{what} {quoted(text)} needs a number and a unit, as in 90s, 15min, 2h or 1d.")
    if float(match[1]) * length > 36_500 * MILLISECONDS["d"]:
        raise InputError(f"{what} {quoted(text)} is past the limit of 100 years.")
    return round(float(match[1]) * length)


def duration_text(length: int) -> str:
    """Write milliseconds in the largest unit that leaves a whole number."""
    return next(f"{length // size}{unit}" for unit, size in MILLISECONDS.items() if length % size == 0)

"""Long exports, which have a row for each reading, and their pivot to a column for each tag."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hider_c.data import words
from hider_c.data.columns import listed
from hider_c.data.source import Cells, Piece, Source
from hider_c.data.times import NO_TIME, SECOND, Instants
from hider_c.errors import InputError, quoted

# For each role, the names that it goes by, the surest first.
_TAG = (r"(ip)?(tag|var|variable|point|item|signal|sensor|channel)(name|path|id)?", r"name|path|pen")
_VALUE = (r"(iptrend|var|tag|v)?value", r"val|reading|wert|valor")
_QUALITY = (r"opcquality", r"(iptrend)?qstatus|validity|(data)?quality(code)?", r"status|valid|good")
_UNIT = (r"(eng|engineering)?units?|uom",)

# WinCC puts rows such as $RT_OFF$ and $RT_COUNT$ among the readings.
MARKER = "$RT_"

_GOOD_WORD = re.compile(r"good.*|ok|true|valid|")
_OPC_GOOD = range(192, 220)
_PERCENT_GOOD = 100


class Roles(NamedTuple):
    """The index of each column of a long export."""

    tag: int
    value: int
    quality: int | None
    unit: int | None


def names_long_columns(names: Sequence[str]) -> bool:
    return len(names) <= 30 and _find(names, _TAG) is not None and _find(names, _VALUE) is not None


def find_roles(source: Source, time: Sequence[int], others: Collection[int]) -> Roles:
    """Find the columns by name, or else take them in the order tag, value, quality."""
    taken = {*time, *others}
    names = ["" if index in taken else name for index, name in enumerate(source.names)]
    tag, value, quality, unit = (_find(names, patterns) for patterns in (_TAG, _VALUE, _QUALITY, _UNIT))
    rest = (
        index
        for index, cells in enumerate(source.sample)
        if cells and index not in {*taken, tag, value, quality, unit}
    )
    if tag is None or value is None:
        tag, value, quality = (next(rest, None) if each is None else each for each in (tag, value, quality))
    if tag is None or value is None or not time:
        raise InputError(
            "a long export needs a tag, a time and a value in each row.\n"
            "  Name the time column with --time, or add --layout wide if each tag has a column."
        )
    return Roles(tag, value, quality, unit)


def tags_of(cells: Cells) -> tuple[NDArray[Any], list[str]]:
    """Return each row's index into the tags, or -1 for a marker, and the tags."""
    names = [words.clean(text) for text in cells.texts]
    tags = [name for name in dict.fromkeys(names) if name and not name.startswith(MARKER)]
    positions = {tag: index for index, tag in enumerate(tags)}
    return cells.spread(np.array([positions.get(name, -1) for name in names], dtype=np.int32), -1), tags


def alike_tags(tags: Sequence[str]) -> list[str]:
    """Case and spaces may be all that tells two tags apart, so these are reported and not merged."""
    keys = list(map(words.category_key, tags))
    counts = Counter(keys)
    return [quoted(tag) for key, tag in sorted(zip(keys, tags, strict=True)) if counts[key] > 1]


def good_rows(name: str, cells: Cells, given: Collection[str]) -> NDArray[np.bool_]:
    key = words.name_key(name)
    codes = {_PERCENT_GOOD, *_OPC_GOOD, *([1] if "valid" in key or key == "good" else [])}
    good_texts = {words.fold(words.spelling(each, ",")) for each in given}

    def is_good(text: str) -> bool:
        text = words.fold(words.spelling(text, ","))
        return text in good_texts if given else bool(_GOOD_WORD.fullmatch(text)) or text in map(str, codes)

    good = cells.spread(np.array(list(map(is_good, cells.texts)), dtype=bool), is_good(""))
    if len(cells.texts) and not good.any() and not all(map(words.is_status, cells.texts)):
        raise InputError(
            f"column {quoted(name)}: no reading has a quality that is known to be good.\n"
            f"  Name the good one, as in: --good-quality {quoted(cells.texts[cells.counts().argmax()])}"
        )
    return good


def quality_notice(name: str, cells: Cells, good: NDArray[np.bool_]) -> str:
    bad = cells.take(np.flatnonzero(~good))
    found = [
        f"{quoted(text)} ({count:,})"
        for count, text in sorted(zip(bad.counts(), bad.texts, strict=True))[::-1]
    ]
    return (
        f"{len(bad.lines):,} readings count as missing for their {quoted(name)}: {listed(found)}. "
        "If a code means good, add --good-quality CODE."
    )


class Pivot:
    """Gives each tag's value at each time when any tag was read. It never looks ahead.

    A good reading is held for the maximum age. A bad one ends the hold, or a dead sensor would go on
    reading as healthy.
    """

    def __init__(
        self, instants: Instants, series: NDArray[Any], good: NDArray[np.bool_], max_age: float
    ) -> None:
        self._instants, self._good, self._max_age = instants, good, round(max_age * SECOND)
        by_time = np.argsort(instants, kind="stable")
        by_time = by_time[instants[by_time] != NO_TIME]
        self.first_rows = by_time[
            np.flatnonzero(np.diff(instants[by_time], prepend=instants[by_time[:1]] - 1))
        ]
        self.times = instants[self.first_rows]
        # A stable sort of 16-bit keys is a radix sort, and the limit on columns keeps the tags within them.
        by_tag = by_time[np.argsort(series[by_time].astype(np.uint16), kind="stable")]
        self._rows = np.split(by_tag, np.bincount(series[by_time], minlength=series.max() + 1).cumsum()[:-1])

    def held(self, tag: int, span: slice) -> tuple[NDArray[np.intp], int]:
        """Return the row that gives the tag's value at each time, or -1, and how many values were too old."""
        rows, now = self._rows[tag], self.times[span]
        if not len(rows):
            return np.full(len(now), -1), 0
        latest = np.searchsorted(self._instants[rows], now, side="right") - 1
        held = rows[latest]
        usable = (latest >= 0) & self._good[held]
        too_old = usable & (now - self._instants[held] > self._max_age)
        return np.where(usable & ~too_old, held, -1), int(np.count_nonzero(too_old))


def units_of(whole: Piece, roles: Roles, series: NDArray[Any]) -> dict[int, str]:
    if roles.unit is None:
        return {}
    tags, firsts = np.unique(series, return_index=True)
    cells = whole[roles.unit].take(firsts)
    return dict(zip(tags.tolist(), map(words.clean, cells.spread(cells.texts, "")), strict=True))


def _find(names: Sequence[str], patterns: Sequence[str]) -> int | None:
    keys = list(map(words.name_key, names))
    return next(
        (index for each in patterns for index, key in enumerate(keys) if re.fullmatch(each, key)), None
    )

"""Long exports, which have a row for each reading, and their pivot to a column for each tag."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hider_c.errors import InputError, listed, quoted
from hider_c.readers import times
from hider_c.readers.options import ReadOptions
from hider_c.readers.source import Source, check_width
from hider_c.readers.stack import RUN, Grid, file_of
from hider_c.table import encoder, words
from hider_c.table.cells import Cells
from hider_c.table.durations import duration_text, milliseconds
from hider_c.table.names import Names
from hider_c.table.schema import Dialect
from hider_c.table.timeline import NO_TIME, Instants

# For each role, the names that it goes by, the surest first.
_TAG = (
    r"(ip)?(tag|var|variable|point|item|signal|sensor|channel|entity)(name|path|id|index)?",
    r"name|path|pen|field",
)
_VALUE = (r"(iptrend|var|tag|v)?value", r"val|reading|wert|valor")
_UNIT = (r"(eng|engineering)?units?(ofmeasure(ment)?)?|uom",)

# WinCC puts rows such as $RT_OFF$ and $RT_COUNT$ among the readings.
MARKER = "$RT_"
# No file can have columns of these names.
TAG, VALUE, UNIT = "\0tag", "\0value", "\0unit"

_SHORTEST_HOLD = 600 * times.SECOND


class Roles(NamedTuple):
    """The index of each column of a long export."""

    tag: int
    value: int
    unit: int | None


def names_long_columns(names: Sequence[str]) -> bool:
    return len(names) <= 30 and _find(names, _TAG) is not None and _find(names, _VALUE) is not None


def find_roles(
    source: Source,
    time: Sequence[int],
    free: Collection[int],
    given: Sequence[str | None],
    wanted: Collection[str],
) -> Roles | None:
    """Find the columns as they are ``given``, by name, or by a ``wanted`` tag among their cells."""
    finder = Names(source.names)
    names = [name if index in free else "" for index, name in enumerate(source.names)]
    tag, value = (name if name is None else finder.find(name, "to take readings from") for name in given)
    keys = set(map(words.name_key, wanted))
    holders = (index for index in free if not keys.isdisjoint(map(words.name_key, set(source.sample[index]))))
    if tag is None and (tag := _find(names, _TAG)) is None and len(free) <= 30:
        tag = next(holders, None)
    if value is None and (value := _find(names, _VALUE)) is None and tag is not None and wanted:
        value = next((index for index in free if index > tag), None)
    return None if tag is None or value is None or not time else Roles(tag, value, _find(names, _UNIT))


def roles_in_order(source: Source, time: Sequence[int], free: Collection[int]) -> tuple[Roles, list[int]]:
    """Take columns with unknown headings as tag, value and quality."""
    filled = [index for index in free if source.sample[index]]
    if len(filled) < 2 or not time:
        raise InputError(
            "a long export needs a tag, a time and a value in each row.\n"
            "  Name their columns with --tag, --time and --value, "
            "or add --layout wide if each tag has a column."
        )
    return Roles(filled[0], filled[1], None), filled[2:3]


def is_long(source: Source, roles: Roles, time: Sequence[int], has_label: bool) -> bool:
    """Tell a long export from a wide one that merely has columns such as Name and Value."""
    stamps = list(zip(*(source.sample[index] for index in time), strict=False))
    if len(set(stamps)) <= 0.6 * len(stamps):
        return True
    has_readings = any(
        len(set(sample)) > 8 and all(map(words.is_number, sample[:8])) and "time" not in name.lower()
        for index, (name, sample) in enumerate(zip(source.names, source.sample, strict=True))
        if index not in (*time, *roles) and sample != source.sample[roles.value]
    )
    is_sure = (
        _find([source.names[roles.tag]], _TAG[:1]) is not None and len(set(source.sample[roles.tag])) == 1
    )
    return not has_readings and (is_sure or not has_label)


class Pivot:
    """Gives each tag's value at each time when any tag was read. It never looks ahead.

    A reading is held for a while. One that was blanked for its quality ends the hold, or a dead sensor would
    go on reading as healthy. ``holds`` has each tag's longest hold, as it was given or else found.
    """

    def __init__(self, grid: Grid, options: ReadOptions, remembered: Dialect, notices: list[str]) -> None:
        assert grid.times is not None
        self._max_age, self.holds = options.max_age or remembered.max_age, dict(remembered.holds)
        self._too_old: Counter[str] = Counter()
        series, tags = _tags_of(grid.cells(TAG))
        check_width(len(tags))
        if not tags:
            raise InputError("no row names a tag. If each tag has a column, add --layout wide.")
        lines, instants = grid.lines[:], grid.times[:]
        instants = instants if grid.has_offset else times.unfolded(instants, series.clip(0))
        rows = np.flatnonzero((series >= 0) & (instants != NO_TIME))
        if not len(rows):
            raise InputError("no reading has a time. Name the time column with --time.")
        values, run = grid.cells(VALUE), grid.cells(RUN) if RUN in grid.columns else None
        self._runs = (
            np.zeros(len(series), np.int64) if run is None else run.spread(np.arange(len(run.texts)), -1)
        )
        by_time, by_tag = self._sort(instants, series, rows)
        is_one_run = (options.run or remembered.run or "").lower() == "none"
        if is_parted := not is_one_run and self._has_clashes(series, by_tag, values):
            self._runs = pd.factorize(file_of(lines) * (self._runs.max() + 2) + self._runs)[0]
            by_time, by_tag = self._sort(instants, series, rows)
            if self._has_clashes(series, by_tag, values):
                raise InputError(
                    "many tags have two different readings at one time, as two units or runs would.\n"
                    "  Name the column that tells them apart with --run. "
                    "To take the last of each, add: --run none"
                )
        self._firsts = firsts = by_time[np.flatnonzero(np.diff(self._keys[by_time], prepend=-1))]
        own_rows = np.split(by_tag, np.bincount(series[rows], minlength=len(tags)).cumsum()[:-1])
        columns = {
            tag: partial(self._held, tag, own, values) for tag, own in zip(tags, own_rows, strict=True)
        }
        if UNIT in grid.columns:
            units = grid.cells(UNIT).take(np.array([own[0] if len(own) else -1 for own in own_rows]))
            grid.units = dict(zip(tags, map(encoder.clean, units.spread(units.texts, "")), strict=True))
        columns |= {name: partial(Cells.take, grid.cells(name), firsts) for name in list(grid.columns)}
        if run is not None:
            columns[RUN] = partial(run.take, firsts)
        notices.append(
            f"This is a long export: {len(rows):,} readings of {len(tags):,} tags at {len(firsts):,} times."
        )
        if alike := _alike_tags(tags):
            notices.append(
                f"These tags differ only in spelling, and are kept apart: {listed(alike)}. "
                "If they are one tag, give it one spelling."
            )
        # Tags that lie in several files make one recording, whose rows belong to no one of them.
        self.grid = Grid(
            lines[firsts],
            {name: partial(lambda cells: [cells()], cells) for name, cells in columns.items()},
            instants[firsts],
            grid.units,
            lambda: grid.time_texts()[firsts],
            has_offset=True,
            is_joined=not is_parted,
        )

    def notices(self) -> list[str]:
        stale = [
            f"{quoted(tag)} ({count:,} past {self.holds[tag]})" for tag, count in (+self._too_old).items()
        ]
        advice = "If a tag is logged only when it changes, add a longer --max-age."
        return [f"Values that are too old count as missing: {listed(stale)}. {advice}"] * bool(stale)

    def _sort(self, instants: Instants, series: NDArray[Any], rows: NDArray[np.intp]) -> tuple[Any, Any]:
        """Rank the rows by run and time. Return them in that order, and by tag and then in that order."""
        by_time = rows[np.argsort(instants[rows], kind="stable")]
        if self._runs.any():
            by_time = by_time[np.argsort(self._runs[by_time], kind="stable")]
        is_new = (np.diff(instants[by_time], prepend=0) != 0) | (np.diff(self._runs[by_time], prepend=0) != 0)
        self._instants, self._keys = instants, np.zeros(len(series), dtype=np.int64)
        self._keys[by_time] = is_new.cumsum()
        # A stable sort of 16-bit keys is a radix sort, and the limit on columns keeps the tags within them.
        return by_time, by_time[np.argsort(series[by_time].astype(np.uint16), kind="stable")]

    def _has_clashes(self, series: NDArray[Any], by_tag: NDArray[np.intp], values: Cells) -> bool:
        """Whether many readings have a twin of the same tag and time, but of another value."""
        at = np.flatnonzero((np.diff(self._keys[by_tag]) == 0) & (np.diff(series[by_tag]) == 0))
        one, other = by_tag[at], by_tag[at + 1]
        differ = abs(values.filled_numbers()[one] - values.filled_numbers()[other]) > 0
        return bool(len(at) > 2 and 4 * np.count_nonzero(differ) > max(len(at), len(by_tag) / 4))

    def _held(self, tag: str, own: NDArray[np.intp], values: Cells) -> Cells:
        firsts = self._firsts
        if not len(own):
            return Cells(firsts)
        spacing = np.diff(self._instants[own])[np.diff(self._runs[own]) == 0]
        self.holds[tag] = self._max_age or self.holds.get(tag) or duration_text(_hold(spacing) // 1000)
        latest = np.searchsorted(self._keys[own], self._keys[firsts], side="right") - 1
        held = own[latest]
        usable = (latest >= 0) & (self._runs[held] == self._runs[firsts])
        age = self._instants[firsts] - self._instants[held]
        too_old = usable & (age > 1000 * milliseconds(self.holds[tag], "the longest hold"))
        self._too_old[tag] += int(np.count_nonzero(too_old))
        return values.take(np.where(usable & ~too_old, held, -1))


def _hold(spacing: Instants) -> int:
    """Hold a reading for the longest spacing that is usual for its tag, which an outage is not."""
    spacing = np.sort(spacing[spacing > 0])
    if not len(spacing):
        return _SHORTEST_HOLD
    most_of_the_time = spacing[np.searchsorted(spacing.cumsum(), 0.95 * spacing.sum())]
    recurring = min(most_of_the_time, spacing[-min(3, len(spacing))])
    return max(_SHORTEST_HOLD, int(np.ceil(1.5 * recurring / (60 * times.SECOND))) * 60 * times.SECOND)


def _tags_of(cells: Cells) -> tuple[NDArray[Any], list[str]]:
    """Return each row's index into the tags, or -1 for a marker, and the tags."""
    names = [encoder.clean(text) for text in cells.texts]
    tags = [name for name in dict.fromkeys(names) if name and not name.startswith(MARKER)]
    positions = {tag: index for index, tag in enumerate(tags)}
    return cells.spread(np.array([positions.get(name, -1) for name in names], dtype=np.int32), -1), tags


def _alike_tags(tags: Sequence[str]) -> list[str]:
    """Case and spaces may be all that tells two tags apart, so these are reported and not merged."""
    keys = list(map(encoder.category_key, tags))
    counts = Counter(keys)
    return [quoted(tag) for key, tag in sorted(zip(keys, tags, strict=True)) if counts[key] > 1]


def _find(names: Sequence[str], patterns: Sequence[str]) -> int | None:
    keys = list(map(words.name_key, names))
    return next(
        (index for pattern in patterns for index, key in enumerate(keys) if re.fullmatch(pattern, key)), None
    )

"""Find the columns that say when a row was recorded, and read them."""

import re
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hider_c.errors import InputError, quoted
from hider_c.readers import times
from hider_c.readers.source import Source
from hider_c.readers.times import DAY, SECOND, Shape
from hider_c.table import words
from hider_c.table.cells import Cells, Kind
from hider_c.table.columns import ColumnEncoder
from hider_c.table.durations import unit_length
from hider_c.table.names import Names
from hider_c.table.schema import Dialect, number_text
from hider_c.table.series import Series
from hider_c.table.timeline import NO_TIME, Instants

_NAME = re.compile(
    r"(unix|epoch|elapsed|local|utc|sample|log|t)?(?P<word>time-?stamp|stamp|date(and|[&/])?time|date|datum|fecha"
    r"|(up)?time|zeit(stempel)?|epoch|elapsed|millis|seconds|xvalue)(utc)?[(\[/]?(?P<unit>[a-z]{0,7})[)\]]?"
)
# These are sensors as often as they are times, so only evenly spaced times from 0 or from 1970 will do.
_SHORT_NAME = re.compile(r"(?:t|[tT][sS])(?: ?[(\[/_]?(?P<unit>m?s|min|h)[)\]]?)?")
_MILLISECONDS_NAME = re.compile(r"ms|msec|milli(tm|s|secs?|seconds?)")
_LIKE_A_TIME = re.compile(r"\d:\d\d|\d\d?\W+\w+\W+(19|20)\d\d|(19|20)\d\d\W+\w+\W+\d")
_DAYS_FROM_1900 = 25_569
ADVICE = '  Mend it, or give its form as in --time-format "%d/%m/%Y %H:%M". A log also takes --time none.'


class Stamps(NamedTuple):
    """Times whose dates are still text, in pieces. ``clocks`` has the rest, or all if no date is written."""

    dates: Sequence[Cells]
    clocks: Series
    has_offset: bool = False
    is_time_of_day: bool = False


def is_time(name: str, sample: Sequence[str]) -> bool:
    return _shape(name, sample) is not None or _is_unreadable_time(name, sample)


def find(source: Source, given: str | None, remembered: str | None, inputs: Collection[int]) -> list[int]:
    """Return the time column, or a date's and a time of day's, and then any with the milliseconds."""
    names = Names(source.names)
    if given is not None and given.lower() == "none" and not names.matches(given):
        return []
    free = [index for index in range(len(source.names)) if index not in inputs]
    known = [names.matches(part)[:1] for part in _parts(remembered or "", names)]
    if given is not None:
        found = [names.find(part, "to take times from") for part in _parts(given, names)]
    elif remembered is not None and all(match and match[0] not in inputs for match in known):
        found = [match[0] for match in known]
    else:
        found = _likeliest_columns(source, free)
    for index in free if found and len(found) < 3 else ():
        is_part = _MILLISECONDS_NAME.fullmatch(words.name_key(source.names[index])) and index not in found
        if is_part and all(text.strip().isdigit() and int(text) < 1000 for text in source.sample[index]):
            return [*found, index]
    return found


class TimeReader:
    """Reads the pieces of one file's time columns. The first rows settle what a number means."""

    def __init__(
        self, source: Source, columns: Sequence[int], time_format: str | None, other_format: str | None
    ) -> None:
        """``other_format`` was given for another file, and is used only if it suits this one."""
        self._source, self._columns = source, list(columns)
        first = [
            " ".join(
                source.sample[index][0]
                for index in columns
                if source.sample[index] and not self.is_fraction(index)
            )
        ]
        if not time_format and other_format and times.with_format(first, other_format)[0] != NO_TIME:
            time_format = other_format
        self._format = time_format
        self.kinds: dict[int, Kind] = {
            index: "number" if _is_counted(source.sample[index]) and not time_format else "time"
            for index in columns
        }

    def is_fraction(self, index: int) -> bool:
        """Whether the column holds only the milliseconds of the time before it."""
        return index != self._columns[0] and bool(
            _MILLISECONDS_NAME.fullmatch(words.name_key(self._source.names[index]))
        )

    def read(self, piece: dict[int, Cells]) -> Stamps:
        first, *others = self._columns
        extra = list(filter(self.is_fraction, others))
        if self._format and piece[first].texts.dtype.kind != "M":
            spelt = texts([piece[index] for index in self._columns if index not in extra])
            cells, others = Cells.of_texts(piece[first].lines, spelt), extra
            instants = times.with_format(cells.texts.tolist(), self._format)
            stamps = Stamps([Cells(cells.lines)], self._spread(first, cells, instants), "%z" in self._format)
        else:
            stamps = self._stamps(first, piece[first])
        for index in others:
            clocks = stamps.clocks[:]
            if index in extra:
                fraction = np.nan_to_num(self._numbers(index, piece[index])).clip(0, 999).astype(np.int64)
                start, rest = clocks - clocks % SECOND, 1000 * fraction
            else:
                clock = self._stamps(index, piece[index])
                stamps = stamps._replace(has_offset=clock.has_offset)
                start, rest = clocks - clocks % DAY, clock.clocks[:]
                rest = rest if clock.is_time_of_day else np.where(rest == NO_TIME, NO_TIME, rest % DAY)
            is_known = (clocks != NO_TIME) & (rest != NO_TIME)
            stamps = stamps._replace(clocks=np.where(is_known, start + rest, NO_TIME))
        return stamps

    def _stamps(self, index: int, cells: Cells) -> Stamps:
        if cells.texts.dtype.kind == "M":
            return Stamps([Cells(cells.lines)], cells.texts.view(np.int64), index in self._source.in_utc)
        if cells.numbers is not None or self.kinds[index] == "number":
            return Stamps([Cells(cells.lines)], self._counted(index, self._numbers(index, cells)))
        written = times.taken_apart(cells.texts)
        # Among dated times, one without a date could lie on any day.
        clocks = np.where(written.codes < 0, NO_TIME, written.clocks) if written.dates else written.clocks
        dates = Cells(
            cells.lines, None, cells.spread(written.codes, -1), np.array(written.dates, dtype=object)
        )
        return Stamps([dates], self._spread(index, cells, clocks), written.has_offset, not written.dates)

    def _spread(self, index: int, cells: Cells, instants: Instants) -> Instants:
        """Give each row its text's time. A text that has none must be a blank."""
        unread = np.flatnonzero(instants == NO_TIME)
        for code in np.sort(unread[np.unique(cells.texts[unread], return_index=True)[1]]):
            if not words.is_status(text := _text(cells.texts[code])):
                raise InputError(
                    f"{self._source.line_word} {cells.line_of(int(code))}, "
                    f"column {quoted(self._source.names[index])}: "
                    f"{quoted(text)} is not a date or a time that can be read like the others.\n{ADVICE}"
                )
        return cells.spread(instants, NO_TIME)

    def _numbers(self, index: int, cells: Cells) -> NDArray[Any]:
        source = self._source
        if cells.texts.dtype != object:
            cells = cells._replace(texts=np.array(list(map(_text, cells.texts)), dtype=object))
        encoding = ColumnEncoder(Dialect(), lenient=True, decimal=source.decimal or ".")
        numbers = encoding.numbers(source.names[index], cells)
        if cells.codes is not None:
            self._spread(index, cells, np.where(list(map(words.is_number, cells.texts)), 0, NO_TIME))
        return numbers

    def _counted(self, index: int, numbers: NDArray[Any]) -> Instants:
        """Read spreadsheet day numbers, Unix times, dates such as 20260131, or else time since some start."""
        instants, known = np.full(len(numbers), NO_TIME), np.isfinite(numbers)
        if not known.any():
            return instants
        name, numbers = self._source.names[index], numbers[known].astype(np.float64)
        unit = _unit(name) or unit_length(self._source.units.get(index, "").lower())
        first = _sample_numbers(self._source.sample[index])
        origin, scale = _calendar_scale(first if len(first) else numbers, name) or (0, 1000 * (unit or 1000))
        if not scale:
            written = (numbers * (1e6 if numbers[0] < 1e8 else 1)).clip(0, 1e15).astype(np.int64)
            instants[known] = times.with_format(written.astype(str).tolist(), "%Y%m%d%H%M%S")
        else:
            # Day numbers are written with too few digits to hold microseconds.
            step = 1000 if origin else 1
            instants[known] = (
                np.rint(np.clip(numbers - origin, -2e17 / scale, 2e17 / scale) * (scale / step)) * step
            )
        return instants


def texts(columns: Sequence[Cells]) -> NDArray[np.object_]:
    """Spell each row's time as the file does."""
    parts = []
    for cells in columns:
        if cells.texts.dtype.kind == "M":
            unit: Any = "us" if (cells.texts[~np.isnat(cells.texts)].view(np.int64) % SECOND).any() else "s"
            iso = np.datetime_as_string(cells.texts, unit).tolist()
            spelt = ["" if text == "NaT" else text.replace("T", " ") for text in iso]
        else:
            spelt = cells.texts.tolist()
        part = cells.spread(np.fromiter(map(str.strip, map(_text, spelt)), dtype=object), "")
        if cells.numbers is not None:
            present = ~np.isnan(cells.numbers)
            part[present] = list(map(number_text, cells.numbers[present].tolist()))
        parts.append(part)
    if len(parts) == 1:
        return parts[0]
    return np.array([" ".join(row).strip() for row in zip(*parts, strict=True)], dtype=object)


def _likeliest_columns(source: Source, free: Sequence[int]) -> list[int]:
    names, sample = source.names, source.sample
    shapes = {index: shape for index in free if (shape := _shape(names[index], sample[index]))}
    # Written times come before counted ones, and then those that are called times before the others.
    ranked = sorted(shapes, key=lambda index: (_is_counted(sample[index]), not _named(names[index])))
    dates = [index for index in ranked if shapes[index].has_date]
    if dates and _shows_clock(sample[dates[0]], shapes[dates[0]]):
        return dates[:1]
    # A time that cannot be read is taken all the same, so that it gets its error and is not dropped as an id.
    clocks = [index for index in ranked if not shapes[index].has_date]
    unread = [
        index for index in free if index not in shapes and _is_unreadable_time(names[index], sample[index])
    ]
    if dates:
        return [dates[0], *clocks, *unread][:2]
    return [*(index for index in clocks if _named(names[index]) or index == 0), *unread][:1]


def _text(text: str | bytes) -> str:
    return text if isinstance(text, str) else text.decode(errors="replace")


def _parts(name: str, names: Names) -> list[str]:
    return [name] if names.matches(name) else name.split("+", 2)


def _named(name: str) -> re.Match[str] | None:
    match = _NAME.fullmatch(words.name_key(name))
    return match if match and (not match["unit"] or unit_length(match["unit"])) else None


def _unit(name: str) -> int | None:
    match = _named(name) or _SHORT_NAME.fullmatch(name)
    return unit_length(match["unit"] or match.groupdict().get("word") or "") if match else None


def _is_counted(sample: Sequence[str]) -> bool:
    first = [text for text in sample[:5] if not words.is_status(text)]
    return 2 * sum(map(words.is_number, first)) > len(first)


def _sample_numbers(sample: Sequence[str]) -> NDArray[np.float64]:
    return np.array([number.point or number.comma or 0 for text in sample if (number := words.number(text))])


def _shape(name: str, sample: Sequence[str]) -> Shape | None:
    is_long_number = bool(sample) and len(sample[0]) >= 10 and sample[0].isdigit()
    if (_named(name) or _SHORT_NAME.fullmatch(name) or is_long_number) and _is_counted(sample):
        numbers = _sample_numbers(sample)
        scale, steps = _calendar_scale(numbers, name), np.diff(numbers)
        # A time that rises and falls, such as a time to cure, is a measurement. One that starts again is not.
        rises = (steps > 0).any() and len(numbers) > 2 and 5 * np.sum(steps < 0) <= np.sum(steps > 0)
        if not _named(name):
            is_even = (
                len(steps) > 0 and np.mean(abs(steps - np.median(steps)) <= 0.1 * np.median(steps)) > 0.8
            )
            is_unix = scale is not None and not scale[0] and (is_even or not is_long_number or len(name) <= 2)
            return Shape(True, True) if rises and (is_unix or (is_even and numbers[0] == 0)) else None
        if scale is not None or rises:
            return Shape(True, scale is None or bool((numbers % 1).any()) or numbers[0] > 1e8)
    if not any(map(times.shape_of, sample[:10])):
        return None
    shapes = [times.shape_of(text) for text in sample[:50] if not words.is_status(text)]
    found = [shape for shape in shapes if shape]
    if 2 * len(found) <= len(shapes):
        return None
    return Shape(any(shape.has_date for shape in found), any(shape.has_clock for shape in found))


def _is_unreadable_time(name: str, sample: Sequence[str]) -> bool:
    first = sample[:20]
    if not first or _is_counted(first) or len(first[0]) > times.LONGEST_TIME or len(set(first)) < 2:
        return False
    pattern = r"\d" if _named(name) and 2 * len(set(first)) > len(first) else _LIKE_A_TIME
    return 2 * sum(bool(re.search(pattern, text[: times.LONGEST_TIME])) for text in first) > len(first)


def _shows_clock(sample: Sequence[str], shape: Shape) -> bool:
    """Spreadsheets and databases often write a plain date with midnight after it."""
    midnight = r"[ T](00?:00(:00)?(\.0+)?|12:00(:00)? AM)$"
    return shape.has_clock and not all(re.search(midnight, text) for text in sample)


def _calendar_scale(numbers: NDArray[Any], name: str) -> tuple[float, float] | None:
    """If the numbers are dates, return what they count from 1970 and how many microseconds each is."""
    low, high, named = numbers.min(), numbers.max(), _named(name)
    for per_second in (1, 1e3, 1e6, 1e9):
        if 3e8 * per_second < low <= high < 4e9 * per_second and (per_second > 1 or _unit(name) != 1):
            return 0, SECOND / per_second
    if any(1900 * size < low <= high < 2101 * size for size in (1e4, 1e10)) and not (numbers % 1).any():
        return None if _unit(name) else (0, 0)
    is_elapsed = (
        named is not None and named["word"] in ("time", "zeit", "elapsed") and not (numbers % 1).any()
    )
    return (
        (_DAYS_FROM_1900, DAY) if 30_000 < low <= high < 70_000 and not (_unit(name) or is_elapsed) else None
    )

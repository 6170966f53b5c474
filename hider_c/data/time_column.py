"""Find the columns that say when a row was recorded, and read them."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hider_c.data import times, words
from hider_c.data.columns import Typist
from hider_c.data.options import SECONDS, DateOrder
from hider_c.data.source import Cells, Kind, Names, Source
from hider_c.data.times import DAY, NO_TIME, SECOND, Instants, Shape
from hider_c.errors import InputError, quoted

_NAME = re.compile(
    r"(?:unix|epoch|elapsed|local|utc)?(?P<word>timestamp|datetime|date|datum|fecha|time|zeit|ts|epoch|elapsed)"
    r"(?:utc)?[(\[/]?(?P<unit>ms|s|sec|min|h|d)?[)\]]?"
)
_DAYS_FROM_1900 = 25_569


def is_time(name: str, sample: Sequence[str]) -> bool:
    return _shape(name, sample) is not None


def find(source: Source, given: str | None, remembered: str | None, inputs: Collection[int]) -> list[int]:
    """Return the time column, or the date column and the time-of-day column, or nothing."""
    names = Names(source.names)
    if given is not None:
        if given.lower() == "none" and not names.matches(given):
            return []
        return [names.find(each, "to take times from") for each in _parts(given, names)]
    if remembered is not None:
        found = [names.matches(each)[:1] for each in _parts(remembered, names)]
        if all(found) and not any(each[0] in inputs for each in found):
            return [each[0] for each in found]
    shapes = {
        index: shape
        for index, name in enumerate(source.names)
        if index not in inputs and (shape := _shape(name, source.sample[index]))
    }
    # Written times come before counted ones, and then those that are called times before the others.
    ranked = sorted(
        shapes, key=lambda index: (_is_counted(source.sample[index]), not _named(source.names[index]))
    )
    dated = [index for index in ranked if shapes[index].has_date]
    clocks = [index for index in ranked if not shapes[index].has_date]
    if dated and clocks and not _shows_clock(source.sample[dated[0]], shapes[dated[0]]):
        return [dated[0], clocks[0]]
    return dated[:1] or [index for index in clocks if _named(source.names[index]) or index == 0][:1]


def kind(sample: Sequence[str]) -> Kind:
    return "number" if _is_counted(sample) else "time"


def read(
    columns: Sequence[tuple[str, Cells]],
    typist: Typist,
    order: DateOrder | None,
    series: NDArray[Any] | None = None,
) -> Instants:
    """Read the time column, or add up a date column and a time-of-day column."""
    (name, cells), *later = columns
    readings = _readings(name, cells, typist, order)
    for clock_name, clock_cells in later:
        clocks = next(iter(_readings(clock_name, clock_cells, typist, order).values()))
        for each, days in readings.items():
            readings[each] = np.where(
                (days == NO_TIME) | (clocks == NO_TIME), NO_TIME, days - days % DAY + clocks % DAY
            )
    instants = _likeliest(readings, name, cells, typist)
    known = instants != NO_TIME
    if not known.all():
        typist.notices.append(f"{np.count_nonzero(~known):,} rows have no time.")
    if cells.numbers is None and known.any() and instants.max() <= DAY and instants[known].min() >= 0:
        # Times of day alone: a long step back is midnight.
        instants[known] += DAY * (np.diff(instants[known], prepend=0) < -DAY // 2).cumsum()
    result = times.unfolded(instants, series)
    if result is not instants:
        typist.notices.append("An hour repeats where the clocks go back. Its rows are kept in their order.")
    return result


def texts(columns: Sequence[Cells]) -> NDArray[np.object_]:
    """Spell each row's time as the file does."""
    parts = []
    for cells in columns:
        spelt = cells.texts if cells.texts.dtype == object else map(_text, cells.texts.tolist())
        part = cells.spread(np.fromiter(map(str.strip, spelt), dtype=object), "")
        if cells.numbers is not None:
            present = ~np.isnan(cells.numbers)
            part[present] = [repr(number).removesuffix(".0") for number in cells.numbers[present].tolist()]
        parts.append(part)
    return (
        parts[0]
        if len(parts) == 1
        else np.array([" ".join(each).strip() for each in zip(*parts, strict=True)], dtype=object)
    )


def _text(text: str | bytes) -> str:
    return text if isinstance(text, str) else text.decode(errors="replace")


def _parts(name: str, names: Names) -> list[str]:
    return [name] if names.matches(name) else name.split("+", 1)


def _named(name: str) -> re.Match[str] | None:
    return _NAME.fullmatch(words.name_key(name))


def _is_counted(sample: Sequence[str]) -> bool:
    first = [text for text in sample[:5] if not words.is_status(text)]
    return 2 * sum(words.is_number(text) for text in first) > len(first)


def _shape(name: str, sample: Sequence[str]) -> Shape | None:
    if (named := _named(name)) and _is_counted(sample):
        numbers = np.array([each.point or each.comma or 0 for text in sample if (each := words.number(text))])
        is_calendar = _calendar_scale(numbers, named) is not None
        # A time that rises and falls, such as a time to cure, is a measurement.
        if is_calendar or (
            len(numbers) > 2 and (numbers[1:] >= numbers[:-1]).all() and numbers[-1] > numbers[0]
        ):
            return Shape(
                has_date=True, has_clock=not is_calendar or bool((numbers % 1).any()) or numbers[0] > 1e8
            )
    if not any(map(times.shape_of, sample[:10])):
        return None
    shapes = [times.shape_of(text) for text in sample[:50] if not words.is_status(text)]
    found = [shape for shape in shapes if shape]
    if 2 * len(found) <= len(shapes):
        return None
    return Shape(any(each.has_date for each in found), any(each.has_clock for each in found))


def _shows_clock(sample: Sequence[str], shape: Shape) -> bool:
    """Spreadsheets and databases often write a plain date with midnight after it."""
    return shape.has_clock and not all(
        re.search(r"[ T](00?:00(:00)?(\.0+)?|12:00(:00)? AM)$", text) for text in sample
    )


def _calendar_scale(numbers: NDArray[Any], named: re.Match[str] | None) -> tuple[float, float] | None:
    """If the numbers are dates, return what they count from 1970 and how many microseconds each is."""
    low, high = numbers.min(), numbers.max()
    for per_second in (1, 1e3, 1e6, 1e9):
        if 3e8 * per_second < low <= high < 4e9 * per_second:
            return 0, SECOND / per_second
    if any(1900 * size < low <= high < 2101 * size for size in (1e4, 1e10)) and not (numbers % 1).any():
        return 0, 0
    is_serial = 30_000 < low <= high < 70_000 and not (named and named["unit"])
    is_serial = is_serial and (
        not named or named["word"] not in ("time", "zeit", "elapsed") or (numbers % 1).any()
    )
    return (_DAYS_FROM_1900, DAY) if is_serial else None


def _readings(name: str, cells: Cells, typist: Typist, order: DateOrder | None) -> dict[DateOrder, Instants]:
    if cells.numbers is not None or _is_counted([_text(each) for each in cells.texts[:5]]):
        if cells.texts.dtype != object:
            cells = cells._replace(texts=np.array(list(map(_text, cells.texts)), dtype=object))
        return {"ymd": _counted(name, typist.numbers(name, cells))}
    readings = times.readings(cells.texts, order)
    unread = np.flatnonzero(next(iter(readings.values())) == NO_TIME)
    for code in np.sort(unread[np.unique(cells.texts[unread], return_index=True)[1]]):
        if not typist.is_missing_reading(text := _text(cells.texts[code])):
            raise InputError(
                f"{typist.place(name, cells, code)}: {quoted(text)} is not a date or a time"
                f"{f' in the order {order}' if order else ' like the others'}.\n"
                "  Mend it, or add --time none if the order of the rows does not matter."
            )
    return {each: cells.spread(instants, NO_TIME) for each, instants in readings.items()}


def _counted(name: str, numbers: NDArray[Any]) -> Instants:
    """Read spreadsheet day numbers, Unix times, dates such as 20260131, or else time since some start."""
    instants = np.full(len(numbers), NO_TIME)
    known = np.isfinite(numbers)
    if known.any():
        numbers, named = numbers[known].astype(np.float64), _named(name)
        unit = named["unit"] if named else None
        origin, scale = _calendar_scale(numbers, named) or (0, SECONDS[unit or "s"] * SECOND)
        if not scale:
            written = (numbers * (1e6 if numbers[0] < 1e8 else 1)).astype(np.int64).astype("S14")
            instants[known] = times.readings(written, "ymd")["ymd"]
        else:
            # Day numbers are written with too few digits to hold microseconds.
            step = 1000 if origin else 1
            instants[known] = (
                np.rint(np.clip(numbers - origin, -2e17 / scale, 2e17 / scale) * (scale / step)) * step
            )
    return instants


def _likeliest(readings: dict[DateOrder, Instants], name: str, cells: Cells, typist: Typist) -> Instants:
    if len(readings) == 1:
        return next(iter(readings.values()))
    gaps = {
        order: np.diff(np.unique(each[each != NO_TIME])).max(initial=0) for order, each in readings.items()
    }
    best, second = sorted(gaps, key=gaps.__getitem__)[:2]
    example = quoted(_text(cells.texts[0]))
    # Within one day the order changes nothing. A log that runs through midnight does not leap a month there,
    # and a daily one does not leap a year.
    if gaps[best] >= DAY // 2 and DAY <= gaps[second] < 100 * gaps[best]:
        raise InputError(
            f"{typist.place(name, cells, 0)}: dates such as {example} can be read in more than one order, "
            "and the rows' order in time depends on it.\n"
            f"  Add {' or '.join(f'--date-order {each}' for each in readings)}."
        )
    typist.notices.append(
        f"Read dates such as {example} in the order {best}. If that is wrong, add --date-order {second}."
    )
    return readings[best]

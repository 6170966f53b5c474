"""Tell which columns cannot be inputs, and whether the target holds classes."""

import re
from collections.abc import Sequence

import numpy as np

from hider_c import limits
from hider_c.errors import InputError, quoted
from hider_c.table import words
from hider_c.table.cells import Cells
from hider_c.table.dataset import Dataset
from hider_c.table.schema import CategoricalColumn, NumericColumn
from hider_c.table.series import PROBED_ROWS, Array, Series, changes, count_where, entry, n_true, parts
from hider_c.table.stretches import NO_ROWS, marked, numbered
from hider_c.table.table import Indexes

_ID_NAME = re.compile(
    r"(?i:(.*[^a-z])?(id|uid|uuid|guid|udi|serial)|#|n[or]\.?|index|idx|key|unnamed.*|__index_level_.*"
    r"|(row|line|record|rec|sample|seq|sequence|serial|scan|case|obs)[ _]?(n[or]\.?|nbr|num|number|#|index)?)"
    r"|.*[a-z](Id|ID)"
)
_TOTAL_NAME = re.compile(
    r"(?i)totali[sz]er|cumul|counter|odometer|run.?(time|hours)|hour.?meter|uptime|ticks"
)
# With fewer rows, a column can be all different, or count up, by chance.
_ENOUGH_ROWS = 20
_MOST_GRADES = 20


def is_id(name: str, cells: Cells, holds_numbers: bool) -> bool:
    """Whether a column counts or names the rows. A sorted or all-different measurement does neither."""
    is_named = bool(_ID_NAME.fullmatch(name[:100]))
    if not holds_numbers:
        n_present = cells.counts()[cells.texts != ""].sum()
        is_enough = n_present >= (3 if is_named else max(_ENOUGH_ROWS, len(cells.lines) / 2))
        return bool(is_enough and len(cells.texts) > 0.9 * n_present)
    numbers = cells.filled_numbers()
    if cells.codes is not None:
        found = [number and (number.point or number.comma) for number in map(words.number, cells.texts)]
        numbers = np.fmax(numbers, cells.spread(np.array(found, dtype=np.float64), np.nan))
    if not is_named and (numbers[1:50] <= numbers[:49][: len(numbers) - 1]).any():
        return False
    numbers = numbers[np.isfinite(numbers)]
    if len(numbers) < 3 or (numbers % 1).any():
        return False
    steps = np.diff(numbers.astype(np.float64))
    if is_named:
        n_distinct = len(np.unique(numbers))
        return bool(n_distinct > 0.9 * len(numbers) or (n_distinct > _ENOUGH_ROWS and (steps >= 0).all()))
    # A short run from some other start, such as 400 to 450 degrees, is more likely a sweep.
    is_enough = len(numbers) >= _ENOUGH_ROWS * (1 if numbers[0] in (0, 1) else 10)
    return bool(is_enough and (steps > 0).all() and (steps == 1).mean() >= 0.8)


def run_names(data: Dataset) -> list[str]:
    """Name the categories that only say which run a row is of. No later run could have one of them."""

    def follows_runs(values: Series) -> bool:
        return not any(
            (changes(values, part) & ~marked(data.run_starts, part)).any() for part in parts(values)
        )

    return [
        column.name
        for column, values in zip(data.schema.columns, data.values, strict=True)
        if isinstance(column, CategoricalColumn)
        and len(column.categories) == len(data.run_starts) > 2
        and follows_runs(values)
    ]


def totals(data: Dataset) -> list[str]:
    """Name the inputs that only count or accumulate. A rule on one would learn when a fault came, not why."""
    found = []
    for column, values in zip(data.schema.columns, data.values, strict=True):
        if not isinstance(column, NumericColumn) or (rise := _rise(values, data.run_starts)) is None:
            continue
        (steps, has_wrapped), first = rise, entry(values, 0)
        usual = np.median(steps)
        is_even = np.mean(abs(steps - usual) <= 0.3 * usual) > 0.9 and usual > 0
        if data.times is not None:
            is_total = len(steps) >= 5 * _ENOUGH_ROWS or (is_even and first in (0, 1))
        else:
            # Without times, the table may merely be sorted by this column.
            is_total = bool(_TOTAL_NAME.search(column.name)) or (is_even and (has_wrapped or first > 1e6))
        found += [column.name] * bool(is_total)
    return found


def _rise(values: Series, run_starts: Indexes) -> tuple[Array, bool] | None:
    """If a column only rises, give its first steps and whether it has wrapped round."""
    first = values[:200]
    if n_true((first[1:] < first[:-1]) & ~marked(run_starts, slice(1, len(first)))) > 1:
        return None
    readings, runs, first_steps = np.empty(0), NO_ROWS, np.empty(0)
    n_rises, n_falls, least_fall, highest = 0, 0, np.inf, -np.inf
    for part in parts(values):
        is_known = np.isfinite(own := values[part])
        readings, runs = (
            np.r_[readings[-1:], own[is_known]],
            np.r_[runs[-1:], numbered(run_starts, part)[is_known]],
        )
        steps = np.diff(readings)[np.diff(runs) == 0]
        if len(first_steps) < PROBED_ROWS:
            first_steps = np.r_[first_steps, steps][:PROBED_ROWS]
        n_rises, n_falls = n_rises + n_true(steps > 0), n_falls + n_true(steps < 0)
        least_fall = min(least_fall, -steps.max(where=steps < 0, initial=-np.inf))
        # A counter may wrap round now and then, and falls nearly all the way when it does.
        if least_fall < 0.9 * (highest := readings.max(initial=highest)):
            return None
    return (first_steps, n_falls > 0) if n_rises >= _ENOUGH_ROWS and n_falls <= 1 + n_rises / 20_000 else None


def check_one_unit(data: Dataset) -> None:
    """Refuse rows of several units, or of many short runs, that share their times and are not told apart."""
    if count_where(lambda part: data.elapsed_ms(part) == 0, data.parts_for()) < max(0.3 * data.n_rows, 10):
        return
    first = slice(0, min(data.n_rows, 20_000))
    moments = (data.elapsed_ms(first) != 0).cumsum()
    n_units = round(first.stop / moments[-1])
    nearness, unit = [], None
    for column, values in zip(data.schema.columns, data.values, strict=True):
        codes, readings = np.unique(values[first], return_inverse=True)[1], values[first].astype(np.float64)
        is_name = not (readings % 1 > 0).any() and codes.max() < 2 * n_units
        if (
            is_name
            and moments[-1] > n_units
            and len(np.unique(moments * (codes.max() + 1) + codes)) == first.stop
        ):
            unit = unit or column.name
        if n_units > 1 and (beside := np.nansum(abs(np.diff(readings)))) > 0:
            nearness.append(np.nansum(abs(readings[n_units:] - readings[:-n_units])) / beside)
    # Coarse stamps repeat too, but there a row is most like the one beside it.
    if unit is not None or (moments[-1] > 10 and min(nearness, default=1) < 0.5):
        hint = "COL" if unit is None else quoted(unit)
        raise InputError(
            f"column {quoted(data.schema.time)}: about {n_units} rows share each time, "
            "as several units or runs would.\n"
            f"  Name the column that tells them apart: --run {hint}. If they are one recording: --run none"
        )


def check_classes(name: str, classes: Sequence[str], n_rows: int, *, is_categorical: bool) -> None:
    place = f"column {quoted(name)}"
    numbers = [] if is_categorical else [found for text in classes[:2000] if (found := words.number(text))]
    if 2 * len(numbers) > len(classes[:2000]):
        has_fractions = any((number.point or number.comma or 0) % 1 for number in numbers)
        most = (
            min(_MOST_GRADES, max(n_rows / 2, 3))
            if has_fractions
            else max(_MOST_GRADES, min(n_rows / 4, limits.MAX_CLASSES))
        )
        if len(classes) > most:
            raise InputError(
                f"{place}: the target is continuous, with {len(classes):,} different numbers in "
                f"{n_rows:,} rows, but rules give classes.\n"
                f"  Give a limit, as in --target {quoted(name + ' > 75')}, or a column that names ranges.\n"
                f"  If the numbers are codes for classes, add: --categorical {quoted(name)}"
            )
    if len(classes) > limits.MAX_CLASSES:
        raise InputError(
            f"{place}: there are {len(classes):,} classes, and the limit is {limits.MAX_CLASSES:,}.\n"
            "  Is this the right target? If so, merge the rare classes."
        )
    if len(classes) == 1:
        raise InputError(
            f"{place}: every row has the class {quoted(classes[0])}, so there is nothing to tell apart.\n"
            "  Export a period that has at least two classes."
        )

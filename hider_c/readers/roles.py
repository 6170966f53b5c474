"""Tell which columns cannot be inputs, and whether the target holds classes."""

import re
from collections.abc import Sequence

import numpy as np

from hider_c import limits
from hider_c.errors import InputError, quoted
from hider_c.table import words
from hider_c.table.cells import Cells
from hider_c.table.schema import CategoricalColumn, NumericColumn
from hider_c.table.table import Table
from hider_c.table.timeline import timeline_of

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
        found = [each and (each.point or each.comma) for each in map(words.number, cells.texts)]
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


def run_names(table: Table) -> list[str]:
    """Name the categories that only say which run a row is of. No later run could have one of them."""
    names = {
        column.name: len(column.categories)
        for column in table.schema.columns
        if isinstance(column, CategoricalColumn)
    }
    if table.runs is None or not names:
        return []
    _, firsts, runs = np.unique(table.runs, return_index=True, return_inverse=True)
    return [
        name
        for name, n_categories in names.items()
        if n_categories == len(firsts) > 2 and np.array_equal(table[name], table[name][firsts][runs])
    ]


def totals(table: Table) -> list[str]:
    """Name the inputs that only count or accumulate. A rule on one would learn when a fault came, not why."""
    timeline, found = timeline_of(table), []
    within = ~timeline.starts[1:]
    for column, values in zip(table.schema.columns, table.values, strict=True):
        first = values[timeline.order[:200]]
        if (
            not isinstance(column, NumericColumn)
            or np.count_nonzero((first[1:] < first[:-1]) & within[:199]) > 1
        ):
            continue
        readings = values[timeline.order]
        is_known = np.isfinite(readings)
        steps = np.diff(readings[is_known].astype(np.float64))[
            np.diff(timeline.starts.cumsum()[is_known]) == 0
        ]
        # A counter may wrap round now and then, and falls nearly all the way when it does.
        n_rises, falls = np.count_nonzero(steps > 0), steps[steps < 0]
        if n_rises < _ENOUGH_ROWS or (
            len(falls)
            and (-falls.max() < 0.9 * readings[is_known].max() or len(falls) > 1 + n_rises / 20_000)
        ):
            continue
        is_even = (
            np.mean(abs(steps - np.median(steps)) <= 0.3 * np.median(steps)) > 0.9 and np.median(steps) > 0
        )
        if table.times is not None:
            is_total = len(steps) >= 5 * _ENOUGH_ROWS or (is_even and readings[0] in (0, 1))
        else:
            # Without times, the table may merely be sorted by this column.
            is_total = bool(_TOTAL_NAME.search(column.name)) or (
                is_even and (len(falls) > 0 or readings[0] > 1e6)
            )
        found += [column.name] * bool(is_total)
    return found


def check_classes(name: str, classes: Sequence[str], n_rows: int, *, is_categorical: bool) -> None:
    place = f"column {quoted(name)}"
    numbers = [] if is_categorical else [each for text in classes[:2000] if (each := words.number(text))]
    if 2 * len(numbers) > len(classes[:2000]):
        has_fractions = any((each.point or each.comma or 0) % 1 for each in numbers)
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

"""Labels that no column spells out: a limit on a value, and early warning."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hider_c.errors import InputError, quoted, suggestion
from hider_c.table.dataset import Dataset
from hider_c.table.durations import milliseconds
from hider_c.table.encoder import Categories, read_number
from hider_c.table.schema import Label, category_text
from hider_c.table.series import Series, joined
from hider_c.table.stretches import numbered, stretches
from hider_c.table.timeline import whole_milliseconds

NORMAL = "normal"

_LIMIT = re.compile(r"(.*?\S)\s*(<=|>=|[<>≤≥])\s*(\S.*)", re.DOTALL)
_TESTS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}


class Limit(NamedTuple):
    """A target such as ``H2S > 75``. Rows past it are high or low, and the others normal."""

    column: str
    sign: str
    value: float

    @property
    def classes(self) -> tuple[str, str]:
        return "high" if ">" in self.sign else "low", NORMAL

    def labels(self, readings: NDArray[np.float32]) -> NDArray[np.int32]:
        """Give each row's index into ``classes``, or -1 where the reading has failed."""
        with np.errstate(over="ignore"):
            is_past = _TESTS[self.sign](readings, np.float32(self.value))
        return np.where(np.isfinite(readings), ~is_past, -1).astype(np.int32)


def limit_of(text: str) -> Limit | None:
    """Read a target as a limit, if it has the form of one."""
    if not (match := _LIMIT.fullmatch(text.strip()[:1000])):
        return None
    # A unit may follow the number.
    value = read_number(re.sub(r"(?<=\d) ?[^\d\s.,]\S*$(?<!\d)", "", match[3]))
    return (
        None
        if value is None
        else Limit(match[1].strip("\"'"), {"≤": "<=", "≥": ">="}.get(match[2], match[2]), value)
    )


def labels_ahead(data: Dataset, normal: int, ahead: str) -> Series:
    """Give the normal rows that lie up to ``ahead`` before a fault, in the same run, that fault's class."""
    if data.times is None:
        raise InputError("--ahead needs the time of each row. Name its column with --time, or add --period.")
    labels, times, breaks = data.known_labels(), data.times, data.breaks(data.own_clock())
    starts = np.concatenate(
        [found.firsts[(found.values != normal) & (found.values >= 0)] for found in stretches(labels, breaks)]
    )
    if not len(starts):
        return labels
    faults, runs = labels[starts], breaks.searchsorted(starts, "right") - 1
    earliest = whole_milliseconds(times[starts]) - milliseconds(ahead, "--ahead")

    def warned(part: slice) -> NDArray[Any]:
        own, coming = labels[part], numbered(starts, part) + 1
        is_near = (own == normal) & (coming < len(starts))
        is_near &= runs.take(coming, mode="clip") == numbered(breaks, part)
        is_near &= earliest.take(coming, mode="clip") <= whole_milliseconds(times[part])
        return np.where(is_near, faults.take(coming, mode="clip"), own)

    return joined(map(warned, data.parts_for()))


def find_class(name: object, classes: Sequence[Label]) -> Label:
    """Find the class that ``--normal`` names, as a cell with that text would."""
    by_text = {category_text(label): label for label in reversed(classes)}
    if (found := Categories(tuple(by_text)).read(name)) is None:
        raise InputError(f"--normal: there is no class {quoted(name)}. {suggestion(name, classes)}")
    return by_text[found]

"""Labels that no column spells out: a limit on a value, and early warning."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hider_c.errors import InputError, quoted, suggestion
from hider_c.table.durations import milliseconds
from hider_c.table.encoder import Categories, read_number
from hider_c.table.schema import Label, category_text
from hider_c.table.table import Table
from hider_c.table.timeline import clock_of, timeline_of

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


def labels_ahead(table: Table, normal: int, ahead: str) -> NDArray[Any]:
    """Give the normal rows that lie up to ``ahead`` before a fault, in the same run, that fault's class."""
    if table.times is None or table.labels is None:
        raise InputError("--ahead needs the time of each row. Name its column with --time, or add --period.")
    timeline = timeline_of(table, clock_of(table))
    labels, rows = table.labels[timeline.order], np.arange(table.n_rows)
    now = np.where(timeline.starts, 0, timeline.elapsed_ms).cumsum(dtype=np.int64)
    runs, is_fault = timeline.starts.cumsum(), (labels != normal) & (labels >= 0)
    coming = np.minimum.accumulate(np.where(is_fault, rows, rows[-1])[::-1])[::-1]
    is_near = (
        is_fault[coming] & (runs[coming] == runs) & (now[coming] - now <= milliseconds(ahead, "--ahead"))
    )
    return timeline.restored(np.where(is_near & (labels == normal), labels[coming], labels))


def find_class(name: object, classes: Sequence[Label]) -> Label:
    """Find the class that ``--normal`` names, as a cell with that text would."""
    by_text = {category_text(label): label for label in reversed(classes)}
    if (found := Categories(tuple(by_text)).read(name)) is None:
        raise InputError(f"--normal: there is no class {quoted(name)}. {suggestion(name, classes)}")
    return by_text[found]

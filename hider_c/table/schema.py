"""What the columns of a table are called and what they hold."""

from collections.abc import Iterable
from ctypes import c_float
from functools import cached_property, lru_cache
from typing import Any, Literal

import numpy as np
from msgspec import Struct, structs
from numpy.typing import NDArray

Label = str | bool | int | float
Range = tuple[float, float]
SignalKind = Literal["difference", "average", "change", "swing", "jitter"]
DateOrder = Literal["dmy", "mdy", "ymd"]

FLOAT32_MAX = float(np.finfo(np.float32).max)
# The last float32 under 1e30. Loggers write 1e30, 9.9e37 and the like for a reading that has failed.
LARGEST_READING = 9.9999994e29

_NORMAL_NAMES = ("normal", "ok", "good", "healthy")


class Record(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """An immutable part of the model file. A misspelt field is an error, never a silent default."""


class NumericColumn(Record, frozen=True, tag_field="type", tag="number"):
    """An input that holds numbers. Each range includes both its ends.

    Attributes
    ----------
    valid_range, markers
        A reading has failed if it is outside the range, which is the user's, or is one of the markers.
    normal_range
        The range of normal running. A reading outside it is no ground for the normal class.
    training_range
        Where the training readings lay, but for glitches. It changes no answer.
    max_still
        A reading that has stood still for more periods than this is frozen, and so not normal.
    """

    name: str
    unit: str = ""
    valid_range: Range | None = None
    markers: tuple[float, ...] = ()
    normal_range: Range | None = None
    training_range: Range | None = None
    max_still: int | None = None

    @property
    def good_range(self) -> Range:
        return self.valid_range or (-LARGEST_READING, LARGEST_READING)

    @property
    def usual_range(self) -> Range:
        """The readings that are both good and normal. If there are none, its ends are crossed."""
        good, normal = self.good_range, self.normal_range or self.good_range
        return max(good[0], normal[0]), min(good[1], normal[1])

    def n_marked(self, values: NDArray[np.float32]) -> int:
        """Count the finite readings that have failed."""
        low, high = self.training_range or (0, 0)
        if np.fmin.reduce(values) >= np.float32(low) and np.fmax.reduce(values) <= np.float32(high):
            return 0
        return int(np.count_nonzero(np.isfinite(values) & ~self.is_good(values)))

    def is_good(self, values: NDArray[np.float32]) -> NDArray[np.bool_]:
        low, high = np.array(self.good_range, dtype=np.float32)
        good: NDArray[np.bool_] = (values >= low) & (values <= high)
        lowest, highest = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
        for marker in map(np.float32, self.markers):
            if lowest <= marker <= highest:
                good &= values != marker
        return good


class CategoricalColumn(Record, frozen=True, tag_field="type", tag="category"):
    """An input that holds one of a set of names."""

    name: str
    categories: tuple[str, ...]


Column = NumericColumn | CategoricalColumn


class Signal(Record, frozen=True):
    """An input that the model works out from ``input``, less ``coefficient * other`` if there is another.

    ``span`` is in periods, and is 0 for a plain difference. Readings become whole numbers by ``2 ** shift``.
    """

    name: str
    kind: SignalKind
    input: str
    shift: int
    span: int = 0
    other: str | None = None
    coefficient: float = 1.0

    @property
    def inputs(self) -> tuple[str, ...]:
        return (self.input,) if self.other is None else (self.input, self.other)


class Dialect(Record, frozen=True):
    """How the plant writes its files. Each field is the reading option of that name, as training had it.

    ``holds`` has the longest hold of each tag of a long export, where no ``max_age`` was given.
    """

    missing: tuple[str, ...] = ()
    decimal: Literal[".", ","] | None = None
    date_order: DateOrder | None = None
    time_format: str | None = None
    period: str | None = None
    run: str | None = None
    tag: str | None = None
    value: str | None = None
    quality: tuple[str, ...] = ()
    good_quality: tuple[str, ...] = ()
    max_age: str | None = None
    holds: tuple[tuple[str, str], ...] = ()


class Labelling(Record, frozen=True):
    """Where training took its labels from, if not a column. ``limit`` is a target such as ``H2S > 75``."""

    limit: str | None = None
    from_events: bool = False
    label_from: Literal["file", "folder"] | None = None
    ahead: str | None = None


class Clock(Record, frozen=True):
    """A log's usual step, and the longest time between two samples that is no hole."""

    period_ms: int
    max_gap_ms: int


class Schema(Record, frozen=True, dict=True):
    """The inputs, the target with its classes, and all else that decides what a later file means."""

    columns: tuple[Column, ...]
    target: str
    classes: tuple[Label, ...]
    time: str | None = None
    normal: Label | None = None
    dialect: Dialect = Dialect()
    labelling: Labelling = Labelling()
    clock: Clock | None = None
    signals: tuple[Signal, ...] = ()

    @cached_property
    def positions(self) -> dict[str, int]:
        """The index of each input, by name."""
        return {column.name: index for index, column in enumerate(self.columns)}

    @cached_property
    def signal_names(self) -> dict[str, Signal]:
        return {signal.name: signal for signal in self.signals}

    @cached_property
    def sources(self) -> dict[str, None]:
        """The inputs that signals are worked out from."""
        return {name: None for signal in self.signals for name in signal.inputs}

    @property
    def needs_times(self) -> bool:
        """Whether a signal follows the rows in time."""
        return any(signal.span for signal in self.signals)

    def normal_index(self, sizes: NDArray[Any]) -> int:
        """Find the normal class. If none is set, go by the names, or else take the commonest."""
        if self.normal in self.classes:
            return self.classes.index(self.normal)
        return max(range(len(sizes)), key=lambda index: (is_called_normal(self.classes[index]), sizes[index]))

    def column(self, name: str) -> Column:
        """Describe an input, or a signal as the input that it is to the rules."""
        if name in self.positions:
            return self.columns[self.positions[name]]
        return NumericColumn(name, getattr(self.column(self.signal_names[name].input), "unit", ""))

    def only(self, names: Iterable[str]) -> Schema:
        """Keep the named inputs and signals, and the inputs of those signals, in their present order."""
        kept = set(names)
        signals = tuple(signal for signal in self.signals if signal.name in kept)
        kept.update(name for signal in signals for name in signal.inputs)
        columns = tuple(column for column in self.columns if column.name in kept)
        return structs.replace(self, columns=columns, signals=signals)


def is_called_normal(label: Label) -> bool:
    return str(label).strip().lower() in _NORMAL_NAMES


@lru_cache(maxsize=4096)
def as_float32(number: float) -> float:
    """Round to float32, and return the shortest decimal that names the result."""
    exact = c_float(number).value
    short = float(str(np.float32(exact)))
    # Read as a double and then narrowed, a shortest decimal can land on the neighbouring float32.
    return (short if c_float(short).value == exact else exact) + 0.0


def number_text(number: float) -> str:
    return repr(number).removesuffix(".0")


def category_text(value: object) -> str:
    """Name a category. The codes 3 and 3.0 are the same one, whatever type their column was given."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)

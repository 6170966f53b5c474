"""Conditions and rules. These records are also the fields of the model file."""

import numpy as np

from hider_c import limits
from hider_c.errors import InputError, quoted
from hider_c.table.schema import CategoricalColumn, Label, Record, Schema, Signal, as_float32

WARM_UP_SAMPLES = 16


class Condition(Record, frozen=True):
    """A test on an input or a signal: ``at_least <= x < below`` for a number, ``x in one_of`` for a category.

    ``or_missing`` is the side that a guess takes for a missing value or an unseen category.
    """

    column: str
    at_least: float | None = None
    below: float | None = None
    one_of: tuple[str, ...] | None = None
    or_missing: bool = False

    def shorter_side(self, schema: Schema) -> tuple[bool, tuple[str, ...]]:
        """Return whether to negate a category test, and the fewest categories that then state it."""
        column = schema.column(self.column)
        assert isinstance(column, CategoricalColumn)
        assert self.one_of is not None
        if 2 * len(self.one_of) <= len(column.categories):
            return False, self.one_of
        members = set(self.one_of)
        return True, tuple(name for name in column.categories if name not in members)

    def n_comparisons(self, schema: Schema) -> int:
        if self.one_of is not None:
            return len(self.shorter_side(schema)[1]) + self.or_missing
        signal = schema.signal_names.get(self.column)
        n_bounds = (self.at_least is not None) + (self.below is not None)
        return n_bounds + self.or_missing + (signal is not None and signal.other is not None)


def just_over(number: float) -> float:
    """Give the next float32, with which ``x > number`` becomes ``x >= next``."""
    with np.errstate(over="ignore", under="ignore"):
        return as_float32(float(np.nextafter(np.float32(number), np.float32(np.inf))))


def round_number_under(bound: float) -> float | None:
    """Give the float32 just under a bound, if that is the round one of the two. Then ``>`` says it better."""
    under = -just_over(-bound) + 0.0
    return under if under == 0 or len(repr(under)) + 3 < len(repr(bound)) else None


class Rule(Record, frozen=True):
    """If every condition holds, the class is ``label``. The default rule has no condition.

    ``counts`` holds, for each class of the schema, the training rows that this rule answered. With
    sample weights it holds their total weight. A rule that ``is_pinned`` came from the user.
    """

    conditions: tuple[Condition, ...]
    label: Label
    counts: tuple[int | float, ...] = ()
    is_pinned: bool = False


class AlarmFilter(Record, frozen=True):
    """How many samples it takes to leave the class that is shown for a fault, and for the normal class."""

    debounce: int
    off_delay: int


def chosen_filter(
    debounce: int | None, off_delay: int | None, usual: AlarmFilter | None
) -> AlarmFilter | None:
    """Check a user's delays. A debounce alone serves as the off-delay too."""
    for name, delay in ("debounce", debounce), ("off_delay", off_delay):
        if delay is not None and delay not in range(1, limits.MAX_DEBOUNCE + 1):
            raise InputError(
                f"{name} must be a whole number from 1 to {limits.MAX_DEBOUNCE:,}, not {quoted(delay)}."
            )
    if debounce is not None:
        return AlarmFilter(int(debounce), int(off_delay or debounce))
    return usual if off_delay is None else AlarmFilter(usual.debounce if usual else 1, int(off_delay))


def inputs_of(rules: tuple[Rule, ...], schema: Schema) -> Schema:
    """Return the schema with only the inputs and signals that some rule reads."""
    return schema.only(test.column for rule in rules for test in rule.conditions)


def warm_ups_of(rules: tuple[Rule, ...], schema: Schema) -> dict[Signal, int]:
    """A change, swing or jitter starts at 0. Where that would speak for a fault, it must warm up first."""
    return {
        signal: WARM_UP_SAMPLES
        for rule in rules
        for test in rule.conditions
        if (signal := schema.signal_names.get(test.column)) and signal.kind not in ("difference", "average")
        if ((test.at_least or 0) <= 0 and (test.below is None or test.below > 0))
        != (rule.label == schema.normal)
    }


class Validated(Record, frozen=True):
    """How the way of training did on held-out rows. The error counts undecided rows as guessed.

    ``untested`` is the share of the rows whose class could not be held out and learnt too.
    """

    method: str
    n_folds: int
    has_skill: bool
    error: float
    balanced_error: float
    baseline_error: float
    n_episodes: int | None = None
    n_detected: int | None = None
    false_alarms_per_day: float | None = None
    debounce: int | None = None
    off_delay: int | None = None
    untested: float = 0.0
    budget_per_day: float | None = None
    meets_budget: bool | None = None
    days: float | None = None
    n_detected_unfiltered: int | None = None
    false_alarms_per_day_unfiltered: float | None = None


class Training(Record, frozen=True):
    """Where a model came from. ``class_weights`` is in the order of the schema's classes.

    ``rules_sha256`` is a digest of all that decides an answer, as training left it. An edit shows against it.
    """

    hider_version: str
    n_rows: int
    data_sha256: str
    options: dict[str, str | bool | int | float | tuple[str, ...] | None]
    class_weights: tuple[float, ...] | None = None
    validation: Validated | None = None
    rules_sha256: str | None = None
    version_1_sha256: str | None = None

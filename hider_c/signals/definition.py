"""Make signals, and read and write their text."""

import math
import re
from fractions import Fraction
from typing import NamedTuple, get_args

from msgspec import structs

from hider_c import limits
from hider_c.errors import InputError, quoted, suggestion
from hider_c.table.durations import duration_text, milliseconds
from hider_c.table.names import Names
from hider_c.table.schema import Clock, NumericColumn, Schema, Signal, SignalKind, number_text

# The largest training reading becomes a whole number of this many bits. That is finer than a float32, and
# leaves room for readings eight times as large.
_READING_BITS = 25
_CALL = re.compile(r"(\w+)\s*\((.*),([^,]*)\)", re.DOTALL)
_MINUS = re.compile(r"[-+\u2212\u2013]")
_COEFFICIENT = re.compile(r"\s*(\d+\.?\d*(?:e[-+]?\d+)?|\.\d+)\s*[*\u00d7](.*)", re.DOTALL)
_FORMS = 'Write it as in "average(Flow, 16min)" or "Outlet - 0.8*Inlet".'


class Source(NamedTuple):
    """A signal follows ``input * 2**shift``, less any ``other * 2**other_shift * multiplier / 2**30``."""

    input: str
    shift: int
    other: str | None
    other_shift: int
    multiplier: int


def source_of(signal: Signal) -> Source:
    if signal.other is None:
        return Source(signal.input, signal.shift, None, 0, 0)
    # With a ratio from a half to one, the other input keeps its precision and no product overflows.
    power = math.ceil(math.log2(abs(signal.coefficient)))
    # Rounded up, so that a product which should be a whole number is not cut to the one below.
    size = math.ceil(Fraction(str(abs(signal.coefficient))) * Fraction(2) ** (30 - power))
    return Source(
        signal.input,
        signal.shift,
        signal.other,
        signal.shift + power,
        size if signal.coefficient > 0 else -size,
    )


def new_signal(
    kind: SignalKind, name: str, span: int, schema: Schema, other: str | None = None, coefficient: float = 1.0
) -> Signal:
    """Make a signal, with a scale that suits the readings that training saw."""

    def size_of(name: str) -> float:
        column = schema.column(name)
        assert isinstance(column, NumericColumn)
        return max(map(abs, (*(column.training_range or column.valid_range or ()), 0)))

    size = max(size_of(name), 0 if other is None else 2 * abs(coefficient) * size_of(other)) or 1
    signal = Signal("", kind, name, shift_for(size), span, other, float(coefficient))
    return structs.replace(signal, name=signal_text(signal, schema.clock))


def shift_for(size: float) -> int:
    return min(max(_READING_BITS - math.frexp(size)[1], -limits.MAX_SHIFT), limits.MAX_SHIFT)


def signal_text(signal: Signal, clock: Clock | None) -> str:
    text = signal.input
    if signal.other is not None:
        factor = "" if abs(signal.coefficient) == 1 else f"{number_text(float(abs(signal.coefficient)))}*"
        text += f" {'-' if signal.coefficient > 0 else '+'} {factor}{signal.other}"
    if signal.kind == "difference" or clock is None:
        return text
    return f"{signal.kind}({text}, {duration_text(signal.span * clock.period_ms)})"


def parse_signal(text: str, schema: Schema) -> Signal:
    """Read a signal as it is printed. A span becomes the nearest whole number of periods."""
    try:
        if len(text) > limits.MAX_SIGNAL_TEXT:
            raise InputError(f"it is past the limit of {limits.MAX_SIGNAL_TEXT:,} characters.")
        names = Names([column.name for column in schema.columns], "input")
        call = _CALL.fullmatch(text.strip())
        if call is None or call[1].lower() not in get_args(SignalKind)[1:]:
            if call is not None and not _MINUS.search(text):
                raise InputError(f"there is no such kind. {suggestion(call[1], get_args(SignalKind)[1:])}")
            name, other, coefficient = _operands(text, names, schema)
            if other is None:
                raise InputError(f"this is an input already. {_FORMS}")
            return new_signal("difference", name, 0, schema, other, coefficient)
        if schema.clock is None:
            raise InputError("it needs the time of each row. Name its column with --time, or add --period.")
        span = round(milliseconds(call[3], "the span") / schema.clock.period_ms)
        if not 2 <= span <= limits.MAX_SPAN:
            period = duration_text(schema.clock.period_ms)
            raise InputError(
                f"the span must be from 2 to {limits.MAX_SPAN:,} periods, and the period is {period}."
            )
        name, other, coefficient = _operands(call[2], names, schema)
        kind = next(kind for kind in get_args(SignalKind) if kind == call[1].lower())
        return new_signal(kind, name, span, schema, other, coefficient)
    except InputError as error:
        raise InputError(f"the signal {quoted(text)}: {error}") from error


def _operands(text: str, names: Names, schema: Schema) -> tuple[str, str | None, float]:
    """Tags have dashes in their names, so try each dash as the minus until both sides are inputs."""

    def number(name: str) -> str:
        column = schema.columns[names.find(name, "to read")]
        if not isinstance(column, NumericColumn):
            raise InputError(f"{quoted(column.name)} holds categories, and a signal needs numbers.")
        return column.name

    def known(name: str) -> str | None:
        return next((form for form in (name, name.strip().strip("\"'")) if names.matches(form)), None)

    if whole := known(text):
        return number(whole), None, 1
    unknown = text
    for sign in _MINUS.finditer(text):
        left, right = text[: sign.start()], text[sign.end() :]
        scaled = None if known(right) else _COEFFICIENT.fullmatch(right)
        coefficient, right = (float(scaled[1]), scaled[2]) if scaled else (1.0, right)
        if (first := known(left)) and (second := known(right)):
            if not 1 / limits.MAX_COEFFICIENT <= coefficient <= limits.MAX_COEFFICIENT:
                raise InputError(
                    f"the coefficient must be from {1 / limits.MAX_COEFFICIENT:g} "
                    f"to {limits.MAX_COEFFICIENT:g}."
                )
            return number(first), number(second), -coefficient if sign[0] == "+" else coefficient
        unknown = right if first else left if known(right) else unknown
    raise InputError(
        f"there is no input {quoted(unknown.strip())}. {suggestion(unknown.strip(), names.names)}\n  {_FORMS}"
    )

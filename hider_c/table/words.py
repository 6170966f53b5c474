"""What the texts of a column show about it: failed readings, a unit, a decimal mark."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from hider_c.table.encoder import both_numbers, clean, fold

# A spreadsheet or a historian had no value to give. These are missing in any column, the target too.
_BLANKS = re.compile(
    r"|\?|nan|null|<null>|<na>|\\n|#(n/a|nv|ref!|value!|div/0!|num!|name\?|null!|wert!|bezug!|#+)|\[-\d+\].*"
    r"|i/o timeout|bad input|no data|scan off|arc off-?line|calc failed|pt created|intf shut"
    r"|no good data.*|no sample|no result|bad total|bad output|bad quality"
)
# These speak of an instrument or its link. That may be the fault to learn, but it is no state of an input.
_FAILURES = re.compile(
    r"(over|under) ?range|comms? ?(fail(ure|ed)?|error|lost)|configure|out of serv(ice)?|not connect(ed)?"
    r"|unit down|-nan(\(ind\))?|-?1\.#(ind|qnan)\d*"
    r"|(bad|uncertain)[_ ]?(not?_?(connected|communication|data|found)|comm|config|out_?of|waiting|timeout"
    r"|(device|sensor)_?fail|last_?(known|usable)|stale|disabled|nodeid)\w*"
)
# These may well name a state, so they are missing only among numbers.
_STATES_OR_FAILURES = re.compile(
    r"[-\u2013\u2014*]+|\.|na|n/a|n\.a\.?|none|nil|missing|bad(_\w+)?|error|err|invalid|failed|uncertain"
    r"|shutdown|timeout|unavailable|unknown"
)
_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,30}(?:\.([0-9]{1,30}))?")
_GROUPED = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")
# 2A may be the name of a line, so a unit of letters needs a space or decimals before it.
_WITH_UNIT = re.compile(
    r"[-+\u2212]?(?:[\d.,]*\d(?: ?([%°].*)| ([^\d\s]\S*))|\d+[.,]\d+([^\W\d]\S*)|([$€£¥]) ?-?[\d.,]+)"
)
_UNIT = re.compile(r"(?i).*[°%/³²].*|deg.{0,3}|[km]?(bar[ag]?|pa|psi[ag]?|w|v|a|g|m|s|hz)|k|c|ppm|rpm|ph")
_ENOUGH_PROOFS = 50


class Number(NamedTuple):
    """What a text is worth if the decimal mark is a point, and if it is a comma. None where it cannot be."""

    point: float | None
    comma: float | None

    @property
    def mark(self) -> str | None:
        """The decimal mark that this spelling proves."""
        return "." if self.comma is None else "," if self.point is None else None

    @property
    def is_ambiguous(self) -> bool:
        return self.mark is None and self.point != self.comma


@lru_cache(maxsize=2**16)
def name_key(name: str) -> str:
    return re.sub(r"[ _]|(?<=\w)-(?=\w)", "", fold(unicodedata.normalize("NFKC", name)))


def is_blank(text: str) -> bool:
    """Whether the text stands for no value at all."""
    return bool(_BLANKS.fullmatch(fold(text)))


@lru_cache(maxsize=2**12)
def is_failure(text: str) -> bool:
    """Whether the text is a failed reading in any input."""
    return is_blank(text) or bool(_FAILURES.fullmatch(fold(text)))


@lru_cache(maxsize=2**12)
def is_status(text: str) -> bool:
    """Whether the text is a failed reading when it stands among numbers."""
    if text[:1].isdigit() and "#" not in text:
        return False
    return is_failure(text) or bool(_STATES_OR_FAILURES.fullmatch(fold(text)))


def number(text: str, unit: str = "") -> Number | None:
    """Read a number both ways, with ``unit`` beside it or not."""
    if plain := _PLAIN_NUMBER.fullmatch(text):
        is_grouped = not plain[1] or _GROUPED.fullmatch(text)
        return Number(float(text), float(text.replace(".", "")) if is_grouped else None)
    if text[:1].isalpha() and not unit and text[:3].lower() != "inf" and text.isascii():
        return None
    found = Number(*both_numbers(text, unit))
    return None if found == (None, None) else found


def is_number(text: str, unit: str = "") -> bool:
    return bool(_PLAIN_NUMBER.fullmatch(text) or number(text, unit))


def is_whole(text: str) -> bool:
    return bool(re.fullmatch(r"-?[0-9]{1,18}", text))


def is_unit(text: str) -> bool:
    return bool(_UNIT.fullmatch(text)) and " " not in text


def shared_unit(texts: Sequence[str]) -> str:
    """Return the unit that is typed beside the first numbers of a column, if nearly all have it."""
    if all(map(_PLAIN_NUMBER.fullmatch, texts[:3])):
        return ""
    present = {clean(text) for text in texts[:20] if not is_status(text)}
    # The E+01 of 5.8E+01 is no unit.
    matches = (_WITH_UNIT.fullmatch(text[:80]) for text in present if not is_number(text))
    units = [match[match.lastindex or 0] for match in matches if match]
    unit = sorted(units)[len(units) // 2] if units else ""
    return unit if units.count(unit) > 0.7 * len(present) else ""


def decimal_mark(columns: Iterable[Sequence[str]]) -> str | None:
    """Return the decimal mark that most cells prove, counting only columns that are mostly numbers."""
    marks: list[str] = []
    for texts in columns:
        unit = shared_unit(texts)
        first = [text for text in texts[:10] if not is_status(text)]
        if 2 * sum(is_number(text, unit) for text in first) >= len(first):
            numbers = (number(text, unit) for text in texts if "." in text or "," in text)
            marks += islice(
                (number.mark for number in numbers if number and number.mark), _ENOUGH_PROOFS // 5
            )
        if abs(marks.count(".") - marks.count(",")) >= _ENOUGH_PROOFS:
            break
    return None if marks.count(".") == marks.count(",") else max(".,", key=marks.count)

"""What the text in a cell means: a name, a number or a failed reading."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from hider_c.data.schema import category_text

# These never name a state, so they are missing in any column.
_FAILURES = re.compile(
    r"|\?|nan|null|<null>|\\n|#(n/a|nv|ref!|value!|div/0!|num!|name\?|null!|wert!|bezug!|#+)|\[-\d+\].*"
    r"|i/o timeout|bad input|no data|scan off|arc off-?line|calc failed|pt created|intf shut"
    r"|no good data.*|no sample|no result|bad total|bad output|bad quality|bad_\w+"
)
# These may well name a state, so they are missing only among numbers.
_STATES_OR_FAILURES = re.compile(
    r"[-\u2013\u2014*]+|\.|na|n/a|n\.a\.?|none|nil|missing|bad|error|err|invalid|failed|uncertain"
    r"|(over|under) ?range|shutdown|comm fail|configure|out of serv(ice)?|not connect(ed)?|unit down|timeout"
    r"|-nan(\(ind\))?|-?1\.#(ind|qnan)\d*"
)
_NUMBER = re.compile(
    r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|[1-9]\d{0,2}(?:[, ']\d{3})+(?:\.\d*)?|inf(?:inity)?)",
    re.ASCII | re.IGNORECASE,
)
_PLAIN_NUMBER = re.compile(r"-?[0-9]+(?:\.([0-9]+))?")
_NEGATIVE = re.compile(r"\(([\d., ]+)\)|([\d., ]+)-")
# 2A may be the name of a line, so a unit of letters needs a space or decimals before it.
_WITH_UNIT = re.compile(
    r"[-+\u2212]?(?:[\d.,]*\d(?: ?([%°].*)| ([^\d\s]\S*))|\d+[.,]\d+([^\W\d]\S*)|([$€£¥]) ?-?[\d.,]+)"
)
_DECIMAL_CODE = re.compile(r"[+-]?\d{1,15}(?:[.,]\d{1,15}(?:[eE][+-]?\d\d?)?|[eE][+-]\d\d?)", re.ASCII)
_OTHER_MARK = str.maketrans(".,", ",.")
_LOOKALIKES = str.maketrans("\u2212\u2013\u2018\u2019", "--''")
_LONGEST_NUMBER = 400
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


def clean(text: str) -> str:
    """Drop stray spaces and padding, and give each accent one form."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\0", "").replace("\ufeff", "").split())


def fold(text: str) -> str:
    """Drop what people do not see as a difference: case, width and the style of dashes."""
    return clean(
        text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_LOOKALIKES)
    ).casefold()


def name_key(name: str) -> str:
    return re.sub(r"[ _]|(?<=\w)-(?=\w)", "", fold(name))


def is_failure(text: str) -> bool:
    return bool(_FAILURES.fullmatch(fold(text)))


def is_status(text: str) -> bool:
    """Whether the text is a failed reading when it stands among numbers."""
    if text[:1].isdigit() and "#" not in text:
        return False
    return is_failure(text) or bool(_STATES_OR_FAILURES.fullmatch(fold(text)))


def number(text: str, unit: str = "") -> Number | None:
    """Read a number as people and spreadsheets write it, with ``unit`` beside it or not."""
    if len(text) > _LONGEST_NUMBER:
        return None
    if (plain := _PLAIN_NUMBER.fullmatch(text)) and len(plain[1] or "") != 3:
        return Number(float(text), None if plain[1] else float(text))
    if unit:
        text = clean(text)
        text = text.replace(unit, "", 1) if unit in "$€£¥" else text.removesuffix(unit)
    if (found := _both_ways(text)) is None:
        text = fold(text)
        if negative := _NEGATIVE.fullmatch(text):
            text = "-" + (negative[1] or negative[2]).strip()
        found = _both_ways(text)
    return found


def is_number(text: str, unit: str = "") -> bool:
    return len(text) <= _LONGEST_NUMBER and bool(_PLAIN_NUMBER.fullmatch(text) or number(text, unit))


def is_whole(text: str) -> bool:
    return bool(re.fullmatch(r"-?[0-9]{1,18}", text))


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
            marks += islice((each.mark for each in numbers if each and each.mark), _ENOUGH_PROOFS // 5)
        if abs(marks.count(".") - marks.count(",")) >= _ENOUGH_PROOFS:
            break
    return None if marks.count(".") == marks.count(",") else max(".,", key=marks.count)


def spelling(text: str, decimal: str | None) -> str:
    """Spell a category as every format would: 1.0 is 1, and TRUE is True."""
    text = clean(text)
    if text.startswith("\u2212") and is_number(text):
        text = "-" + text[1:]
    if _DECIMAL_CODE.fullmatch(text) and ("," not in text or decimal == ","):
        return category_text(float(text.replace(",", ".")))
    return text.capitalize() if text.lower() in ("true", "false") else text


def category_key(name: str) -> str:
    """Names with one key are one category. The case of a single letter is its meaning, so it counts."""
    if len(name) == 1:
        return unicodedata.normalize("NFKC", name)
    key = fold(name).replace(" ", "").removesuffix(".") or name
    return key.lstrip("0") or "0" if key.isdigit() else key


def _both_ways(text: str) -> Number | None:
    point = _with_point(text)
    comma = _with_point(text.translate(_OTHER_MARK)) if "." in text or "," in text else point
    return None if point is None and comma is None else Number(point, comma)


def _with_point(text: str) -> float | None:
    return float(text.replace(",", "").replace(" ", "").replace("'", "")) if _NUMBER.fullmatch(text) else None

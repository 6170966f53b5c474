"""What a raw cell means, whether it comes from a file, a frame, an array or a caller of exported code.

The Python export holds a copy of everything under this docstring. So it imports nothing from hider-c, and
keeps to what MicroPython has: no regular expressions, and only the plainest methods of ``str``.
"""

try:
    from unicodedata import normalize
except ImportError:
    # MicroPython has no Unicode tables. A category with a split accent is then unknown, which is safe.
    def normalize(form, text):  # type: ignore
        return text


_LOOKALIKES = {"\u2212": "-", "\u2013": "-", "\u2018": "'", "\u2019": "'", "\xa0": " ", "\u202f": " "}
_TRUTHS = {"true": "1", "false": "0"}
_LONGEST_NUMBER = 400


def clean(text: str) -> str:
    """Drop stray spaces and padding, and give each accent one form."""
    return " ".join(normalize("NFC", text).replace("\0", "").replace("\ufeff", "").split())


def fold(text: str) -> str:
    """Drop what people do not see as a difference: case, width and the style of dashes."""
    if text and max(text) > "~":
        text = "".join(
            chr(ord(char) - 0xFEE0) if "\uff01" <= char <= "\uff5e" else _LOOKALIKES.get(char, char)
            for char in text
        )
    return clean(text).upper().lower()


def read_number(cell: object, unit: str = "", decimal: "str | None" = None) -> "float | None":
    """Return a cell's number, or None. ``decimal`` settles a text such as 1,234, which has two."""
    if not isinstance(cell, str):
        try:
            return float(cell)  # type: ignore[arg-type]
        except (TypeError, ValueError, OverflowError):
            return None
    point, comma = both_numbers(cell, unit)
    if point is None and comma is None:
        return {"true": 1.0, "false": 0.0}.get(fold(cell))
    if point is None or comma is None or point == comma:
        return comma if point is None else point
    if decimal is None and "," in fold(cell):
        return None
    return comma if decimal == "," else point


def both_numbers(text: str, unit: str = "") -> "tuple[float | None, float | None]":
    """Return what a text is worth if the decimal mark is a point, and if it is a comma."""
    if len(text) > _LONGEST_NUMBER:
        return None, None
    if unit:
        text = clean(text)
        if unit in "$€£¥":
            text = text.replace(unit, "", 1)
        elif text.endswith(unit):
            text = text[: -len(unit)]
    text = fold(text)
    # Accountants write a minus as brackets, or behind the number.
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1].strip()
    elif text.endswith("-"):
        text = "-" + text[:-1].strip()
    return _with_mark(text, ".", ","), _with_mark(text, ",", ".")


def spelling(cell: object, decimal: "str | None" = None) -> str:
    """Spell a category as every format would: 1.0 is 1, TRUE is True, and nothing is ""."""
    if cell is None or ("float" in type(cell).__name__ and cell != cell):
        return ""
    text = clean(str(cell))
    folded = fold(text)
    if folded in _TRUTHS:
        return "True" if folded == "true" else "False"
    number = _with_mark(folded, "," if decimal == "," and "," in folded else ".", " ")
    if number is None or " " in folded or "'" in folded or abs(number) > 1e300:
        return text
    if not any(mark in folded[:-1] for mark in (".", ",", "e+", "e-")):
        # Leading zeros and the likes of 1E5 may be part of a name.
        return folded if folded.startswith("-") else text
    return str(int(number)) if number % 1 == 0 else str(number)


def category_key(name: str) -> str:
    """Names with one key are one category. The case of a single letter is its meaning, so it counts."""
    if len(name) == 1 and not name.isdigit():
        return name
    key = fold(name).replace(" ", "")
    key = (key[:-1] if key.endswith(".") else key) or name
    return key.lstrip("0") or "0" if key.isdigit() else _TRUTHS.get(key, key)


class Categories:
    """The categories of one input. A spelling that would suit two of them is neither."""

    def __init__(self, names: "tuple[str, ...]", decimal: "str | None" = None) -> None:
        self._decimal = decimal
        self._exact = {clean(name): name for name in names}
        self._exact.update({name: name for name in names})
        self._by_key: dict[str, str | None] = {}
        for name in names:
            key = category_key(spelling(name, decimal))
            self._by_key[key] = None if key in self._by_key else name

    def read(self, cell: object) -> "str | None":
        """Return a cell's category, or None."""
        if isinstance(cell, str):
            found = self._exact.get(cell, self._exact.get(clean(cell)))
            if found is not None:
                return found
        name = spelling(cell, self._decimal)
        return self._exact.get(name, self._by_key.get(category_key(name))) if name else None


def _with_mark(text: str, decimal: str, thousands: str) -> "float | None":
    sign = text[:1] if text[:1] in "+-" else ""
    text = text[len(sign) :]
    if text in ("inf", "infinity"):
        return float(sign + "inf")
    halves = text.split("e")
    parts = halves[0].split(decimal)
    groups = parts[0].replace(" ", thousands).replace("'", thousands).split(thousands)
    if len(halves) > 2 or len(parts) > 2 or not _is_digits("".join(groups + parts[1:])):
        return None
    if len(groups) > 1 and not (
        len(halves) == 1
        and 0 < len(groups[0]) <= 3
        and groups[0][0] != "0"
        and all(len(group) == 3 for group in groups[1:])
    ):
        return None
    exponent = halves[1] if len(halves) > 1 else "0"
    if not _is_digits(exponent[1:] if exponent[:1] in "+-" else exponent):
        return None
    return float(sign + "0" + "".join(groups) + "." + "".join(parts[1:]) + "e" + exponent)


def _is_digits(text: str) -> bool:
    return bool(text) and not text.strip("0123456789")

"""Make identifiers and comments from users' text, which must never become code."""

import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterable
from keyword import iskeyword

from hider_c.errors import InputError, printable, quoted

# C99 promises to tell external names apart by 31 characters, and all others by 63.
_LONGEST_NAME = 29
LONGEST_IDENTIFIER = 63
_LONGEST_COMMENT = 200

# An export with one of these names would hide a header, a module or a variable that a program needs.
_HIDING_NAMES = """
    assert complex ctype endian errno fcntl features fenv float inttypes iso646 limits locale malloc math
    memory pthread sched setjmp signal stdalign stdarg stdatomic stdbit stdbool stddef stdint stdio stdlib
    stdnoreturn string strings tgmath threads time uchar unistd wchar wctype alloca machine micropython
    in ok
"""

# Signs that tell labels such as "<=50K" and ">50K", or "-1" and "1", apart.
_SIGNS = {"<=": "le", ">=": "ge", "<": "lt", ">": "gt", "=": "eq", "+": "plus", "-": "minus", "%": "pct"}
_SIGN = re.compile(r"[<>]=?|[=+%]|(?<!\w)-(?=\d)|-$")

# Where two characters would open or close a comment in C or Structured Text, start a trigraph, or end CDATA.
_COMMENT_MARK = re.compile(
    r"(?<=[/(])(?=\*)|(?<=\*)(?=[/)])|(?<=/)(?=/)|(?<=\?)(?=\?)|(?<=\]\])(?=>)|(?<=\])$"
)


def check_name(name: str, *, is_module: bool) -> None:
    """Refuse a name for an export that some target could not use."""
    if not re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9])*", name) or len(name) > _LONGEST_NAME:
        raise InputError(
            f"the name {quoted(name)} cannot be used in code.\n  Start with a letter, and use at most "
            f"{_LONGEST_NAME} letters, digits and single underscores, as in acid_plant."
        )
    is_taken = name.lower() in _HIDING_NAMES.split() or (
        is_module and name.lower() in sys.stdlib_module_names
    )
    if iskeyword(name) or is_taken or name.lower().endswith("_selftest"):
        raise InputError(
            f'the name "{name}" would hide a header, a module or a name that the code needs. Choose another.'
        )


def words(text: object) -> str:
    """Spell text in lower-case ASCII letters and digits, with single underscores between the words."""
    signed = _SIGN.sub(lambda sign: f" {_SIGNS[sign[0]]} ", str(text))
    spelt = (
        char if char.isascii() else f" u{ord(char):04x} " if char.isalnum() else " "
        for char in unicodedata.normalize("NFKD", signed.casefold())
        if not unicodedata.combining(char)
    )
    return "_".join(re.findall("[a-z0-9]+", "".join(spelt).lower())) or "unnamed"


class Namespace:
    """Hands out identifiers, each of them once."""

    def __init__(self, longest: int, reserved: Iterable[str] = ()) -> None:
        self._longest = longest
        self._taken = set(reserved)
        self._clashes: Counter[str] = Counter()

    def claim(self, wanted: str) -> str:
        identifier = stem = wanted[: self._longest].rstrip("_")
        while identifier in self._taken:
            self._clashes[stem] += 1
            suffix = f"_{self._clashes[stem] + 1}"
            identifier = stem[: self._longest - len(suffix)].rstrip("_") + suffix
        self._taken.add(identifier)
        return identifier


def comment(text: object) -> str:
    """Return text that stays on one line and inside a comment, in every target."""
    whole = str(text)
    shown = printable(whole[:_LONGEST_COMMENT]) + ("..." if len(whole) > _LONGEST_COMMENT else "")
    return _COMMENT_MARK.sub(" ", shown)

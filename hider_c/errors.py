"""The one error that users cause, and safe ways to quote their text in it."""

from collections.abc import Iterable, Sequence
lazy from difflib import get_close_matches

_LONGEST_QUOTE = 80


class InputError(ValueError):
    """Bad data, a bad model file or a bad option. The message says where, what and what to do."""

    names_its_file = False


class NoLabelsError(InputError):
    """The data lack the labels that were looked for."""


def printable(text: object) -> str:
    """Write control characters as escapes, so that a name cannot steer a terminal or break a line."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(text))


def quoted(text: object) -> str:
    """Quote a user's name or value for a message."""
    whole = str(text)
    return f'"{printable(whole[:_LONGEST_QUOTE])}{"..." if len(whole) > _LONGEST_QUOTE else ""}"'


def suggestion(name: object, known: Iterable[object]) -> str:
    """Return a sentence that offers the nearest known name, or else the first few."""
    names = {str(known_name).casefold(): known_name for known_name in known}
    if nearest := get_close_matches(str(name).casefold()[:_LONGEST_QUOTE], names, n=1):
        return f"Did you mean {quoted(names[nearest[0]])}?"
    shown = [quoted(known_name) for known_name in list(names.values())[:8]]
    return f"The names are: {', '.join(shown)}{', ...' if len(names) > len(shown) else '.'}"


def listed(items: Sequence[str], most: int = 5) -> str:
    more = len(items) - most
    return ", ".join(map(printable, items[:most])) + (f" and {more:,} more" if more > 0 else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"

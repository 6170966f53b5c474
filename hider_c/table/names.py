"""Find columns by the names that people type."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from hider_c.errors import InputError, quoted, suggestion
from hider_c.table import words
from hider_c.table.encoder import clean


class Names:
    """Finds columns by name, forgiving case, spaces, hyphens and underscores where that leaves one match."""

    def __init__(self, names: Sequence[str], noun: str = "column") -> None:
        self.names, self.noun = names, noun

    def matches(self, name: str) -> list[int]:
        return self.exact.get(clean(name)) or self._loose.get(words.name_key(name), [])

    def split(self, given: Iterable[str]) -> list[str]:
        """A comma lists several columns, unless one has it in its name."""
        return [part for name in given for part in ([name] if self.matches(name) else name.split(","))]

    def find(self, name: str, purpose: str, absent: type[InputError] = InputError) -> int:
        found = self.matches(name)
        if not found:
            raise absent(
                f"there is no {self.noun} {quoted(name)} {purpose}. {suggestion(name, self.names)}"
                + self._header_hint()
            )
        if len(found) > 1:
            raise InputError(
                f"{self.noun}s {found[0] + 1} and {found[1] + 1} are both called {quoted(name)}. "
                "Rename one of them."
            )
        return found[0]

    def _header_hint(self) -> str:
        if self.noun != "column" or not any(map(words.is_number, self.names)):
            return ""
        return "\n  If no line names the columns, add --header-line 0, and they are called x0, x1 and so on."

    @cached_property
    def exact(self) -> dict[str, list[int]]:
        return self._grouped(str)

    @cached_property
    def _loose(self) -> dict[str, list[int]]:
        return self._grouped(words.name_key)

    def _grouped(self, key: Callable[[str], str]) -> dict[str, list[int]]:
        groups: dict[str, list[int]] = {}
        for index, name in enumerate(self.names):
            groups.setdefault(key(name), []).append(index)
        return groups

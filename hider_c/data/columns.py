"""Type cells as numbers or categories. Every format comes through here, so all give the same table."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hider_c import limits
from hider_c.data import words
from hider_c.data.schema import category_text
from hider_c.data.source import Cells, Source
from hider_c.data.table import Values
from hider_c.errors import InputError, printable, quoted

_MOST_LISTED = 5
_MOST_COUNTED_WORDS = 20


class Typist:
    """Reads the columns of one file, and keeps count of what it could not use.

    In training, a word among numbers is an error. With ``lenient``, which is for a model's inputs, it is
    a failed reading, so that the answer is undecided and the other rows still get theirs.
    """

    def __init__(self, source: Source, missing: Iterable[str], *, lenient: bool) -> None:
        self._source, self._lenient = source, lenient
        self._decimal = source.decimal
        self._missing = {words.fold(each) for each in missing}
        numbers = (words.number(each) for each in self._missing)
        self._missing_numbers = narrowed(
            np.array([each.comma if each.point is None else each.point for each in numbers if each])
        )
        self._tallies: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
        self.notices = source.notices

    def place(self, name: str, cells: Cells, code: int) -> str:
        return f"{self._source.line_word} {cells.line_of(code)}, column {quoted(name)}"

    def is_missing_reading(self, text: str) -> bool:
        return words.is_status(text) or words.fold(text) in self._missing

    def settle_decimal(self, columns: Iterable[Cells]) -> None:
        """Look for the decimal mark in these cells, if the first rows did not show it."""
        if self._decimal is None:
            self._decimal = words.decimal_mark(
                each.texts.tolist() for each in columns if each.texts.dtype == object
            )

    def holds_numbers(self, cells: Cells, unit: str) -> bool:
        """Whether these are readings, perhaps with stray words among them, and not names."""
        is_number = np.array([words.is_number(text, unit) for text in cells.texts], dtype=bool)
        is_word = ~is_number
        is_word[is_word] = [not self.is_missing_reading(text) for text in cells.texts[is_word]]
        if not is_word.any() and (is_number.any() or all(map(self._is_missing_name, cells.texts))):
            return True
        numbers = np.empty(0) if cells.numbers is None else cells.numbers[~np.isnan(cells.numbers)]
        counts = cells.counts()
        n_numbers = len(numbers) + counts[is_number].sum()
        if not n_numbers or 20 * counts[is_word].sum() <= n_numbers:
            return bool(n_numbers)
        return bool(len(np.unique(numbers)) + is_number.sum() >= is_word.sum())

    def numbers(self, name: str, cells: Cells, unit: str = "") -> NDArray[Any]:
        """Return the readings, with NaN for each that failed."""
        numbers = cells.filled_numbers()
        if cells.codes is not None:
            in_texts = self._numbers_in_texts(name, cells, unit)
            if not np.isnan(in_texts).all():
                numbers = np.fmax(cells.spread(in_texts, np.nan), numbers)
        for marker in self._missing_numbers:
            marked = narrowed(numbers) == marker
            self._count("missing readings", name, category_text(marker), np.count_nonzero(marked))
            numbers = np.where(marked, np.nan, numbers)
        return numbers

    def readings(self, name: str, cells: Cells, unit: str) -> Values:
        values = narrowed(self.numbers(name, cells, unit))
        self._count(
            "readings that are infinite or too large, and count as failed",
            name,
            "",
            np.count_nonzero(np.isinf(values)),
        )
        return values

    def categories(
        self,
        name: str,
        cells: Cells,
        known: Collection[str] | None = None,
        *,
        as_spelt: bool = False,
        by_value: bool = False,
    ) -> tuple[NDArray[np.int32], tuple[str, ...]]:
        """Return each cell's index into the sorted names, or -1, and those names.

        Spellings of one name are merged: into the ``known`` one if there is one, or else the commonest.
        With ``by_value``, whole numbers are sorted as numbers.
        """
        cells = _as_texts(cells)
        if known is None and len(cells.texts) > 2 * limits.MAX_CATEGORIES:
            raise _too_many_categories(name, len(cells.texts))
        texts = list(map(words.clean, cells.texts))
        counts: Counter[str] = Counter()
        for text, count in zip(texts, cells.counts().tolist(), strict=True):
            counts[text] += count
        names = self._names(name, counts, known, as_spelt)
        categories = tuple(sorted(set(names.values())))
        if by_value and all(map(words.is_whole, categories)):
            categories = tuple(sorted(categories, key=int))
        if known is None and len(categories) > limits.MAX_CATEGORIES:
            raise _too_many_categories(name, len(categories))
        positions = {category: index for index, category in enumerate(categories)}
        lookup = [positions[names[text]] if text in names else -1 for text in texts]
        return cells.spread(np.array(lookup, dtype=np.int32), -1), categories

    def all_notices(self) -> tuple[str, ...]:
        notices = list(self.notices)
        for what, columns in self._tallies.items():
            ranked = sorted(columns.items(), key=lambda item: -item[1].total())
            for name, counts in ranked[:_MOST_LISTED]:
                found = [f"{quoted(text)} ({count:,})" for text, count in counts.most_common() if text]
                notices.append(f"Column {quoted(name)} has {what}: {listed(found) or f'{counts.total():,}'}.")
            if rest := ranked[_MOST_LISTED:]:
                total = sum(counts.total() for _, counts in rest)
                notices.append(f"Other columns, {len(rest):,} of them, have {what}: {total:,} in all.")
        return tuple(notices)

    def _is_missing_name(self, text: str) -> bool:
        return words.is_failure(text) or words.fold(text) in self._missing

    def _count(self, what: str, name: str, text: str, count: Any) -> None:
        if count:
            counts = self._tallies[what][name]
            counts[text if text in counts or len(counts) < _MOST_COUNTED_WORDS else "..."] += int(count)

    def _numbers_in_texts(self, name: str, cells: Cells, unit: str) -> NDArray[np.float64]:
        found = [words.number(text, unit) for text in cells.texts]
        proved = {each.mark for each in found if each}
        values: list[float | None] = []
        for code, (text, number, count) in enumerate(zip(cells.texts, found, cells.counts(), strict=True)):
            if number is not None:
                mark = number.mark or (
                    "." if not number.is_ambiguous else self._mark_of(name, cells, code, proved)
                )
                values.append(number.point if mark == "." else number.comma)
                continue
            values.append(None)
            if self.is_missing_reading(text):
                self._count("missing readings", name, words.clean(text), count * bool(words.clean(text)))
            elif self._lenient:
                self._count("cells that are not numbers, and count as failed", name, words.clean(text), count)
            else:
                word, place = quoted(words.clean(text)), self.place(name, cells, code)
                raise InputError(
                    f"{place}: {word} is not a number, but others in this column are.\n"
                    f"  If it marks a failed reading, add: --missing {word}\n"
                    f"  If the column holds categories, add: --categorical {quoted(name)}"
                )
        return np.array(values, dtype=np.float64)

    def _mark_of(self, name: str, cells: Cells, code: int, proved: set[str | None]) -> str:
        """Choose the decimal mark for a text such as 1,234."""
        written = "," if "," in words.fold(cells.texts[code]) else "."
        if written in proved:
            return written
        if self._decimal is not None:
            return self._decimal
        if proved - {None}:
            return next(mark for mark in proved if mark)
        if written == "." and not self._source.points_in_doubt:
            return written
        other = "." if written == "," else ","
        raise InputError(
            f'{self.place(name, cells, code)}: in {quoted(cells.texts[code])}, the "{written}" could mark '
            f"decimals or thousands.\n"
            f'  For decimals, add --decimal "{written}". For thousands, add --decimal "{other}".'
        )

    def _names(
        self, name: str, counts: Counter[str], known: Collection[str] | None, as_spelt: bool
    ) -> dict[str, str]:
        """Give the category of each text that is not a missing value."""
        exact = {words.clean(each): each for each in known or ()}
        keys = Counter(self._key(each) for each in exact)
        by_key = {key: each for text, each in exact.items() if keys[key := self._key(text)] == 1}
        names: dict[str, str] = {}
        first_texts: dict[str, str] = {}
        for text in sorted(counts, key=lambda text: (-counts[text], len(text), text)):
            if text in exact:
                names[text] = exact[text]
            elif self._is_missing_name(text) or self._is_missing_name(words.spelling(text, self._decimal)):
                self._count("missing readings", name, text, counts[text] * bool(text))
            elif as_spelt:
                names[text] = text
            else:
                names[text] = by_key.setdefault(key := self._key(text), words.spelling(text, self._decimal))
                if known is not None and keys[key] != 1:
                    self._count("names that were not seen in training", name, text, counts[text])
                elif known is None and first_texts.setdefault(key, text) != text:
                    self._count(
                        "other spellings of its names, which are merged unless you add --keep",
                        name,
                        text,
                        counts[text],
                    )
        return names

    def _key(self, text: str) -> str:
        return words.category_key(words.spelling(text, self._decimal))


def narrowed(numbers: NDArray[Any]) -> Values:
    with np.errstate(over="ignore"):
        return numbers.astype(np.float32, copy=False)


def listed(items: Sequence[str]) -> str:
    more = len(items) - _MOST_LISTED
    return ", ".join(map(printable, items[:_MOST_LISTED])) + (f" and {more:,} more" if more > 0 else "")


def _as_texts(cells: Cells) -> Cells:
    if cells.numbers is None:
        return cells
    present = ~np.isnan(cells.numbers)
    distinct, found = np.unique(cells.numbers[present], return_inverse=True)
    codes = cells.spread(np.arange(len(cells.texts)), -1)
    codes[present] = found + len(cells.texts)
    return Cells(
        cells.lines, None, codes, np.array([*cells.texts, *map(category_text, distinct)], dtype=object)
    )


def _too_many_categories(name: str, count: int) -> InputError:
    return InputError(
        f"column {quoted(name)}: there are {count:,} categories, and the limit is "
        f"{limits.MAX_CATEGORIES:,}.\n  If it is an id or a remark, add: --ignore {quoted(name)}"
    )

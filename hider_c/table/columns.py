"""Type whole columns as numbers or categories. Files, frames and arrays all come through here."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hider_c import limits
from hider_c.errors import InputError, listed, quoted
from hider_c.table import encoder, words
from hider_c.table.cells import Cells
from hider_c.table.schema import (
    FLOAT32_MAX,
    CategoricalColumn,
    Column,
    Dialect,
    NumericColumn,
    as_float32,
    category_text,
    number_text,
)
from hider_c.table.series import Series, joined, mapped
from hider_c.table.table import Values

_MOST_LISTED = 5
_MOST_COUNTED_WORDS = 20


class ColumnEncoder:
    """Puts the columns of one table to the encoder, and keeps count of what it could not use.

    In training, a word among numbers is an error. With ``lenient``, which is for a model's inputs, it is
    a failed reading, so that the answer is undecided and the other rows still get theirs.

    Attributes
    ----------
    decimal
        The decimal mark that was given or that these cells have shown. The dialect's counts only without it.
    points_in_doubt
        Whether, until there is a mark, 1.234 could be over a thousand. 1,234 always could.
    needed_mark
        The decimal mark that was taken for a text with a comma. A model must remember it.
    """

    def __init__(
        self,
        dialect: Dialect,
        *,
        lenient: bool,
        decimal: str | None = None,
        points_in_doubt: bool = False,
        line_name: Callable[[int], str] = "row {}".format,
    ) -> None:
        self._dialect, self._lenient, self._line_name = dialect, lenient, line_name
        self.decimal, self.points_in_doubt = decimal, points_in_doubt
        self.needed_mark: Any = None
        self._proved_marks: dict[str, set[str | None]] = defaultdict(set)
        self._missing = {encoder.fold(text) for text in dialect.missing}
        self._markers = markers_of(dialect)
        self._tallies: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))

    def place(self, name: str, cells: Cells, code: int) -> str:
        return f"{self._line_name(cells.line_of(code))}, column {quoted(name)}"

    def is_missing_reading(self, text: str) -> bool:
        return words.is_status(text) or encoder.fold(text) in self._missing

    def settle_decimal(self, columns: Iterable[Cells]) -> None:
        """Look for the decimal mark in these cells, if the first rows did not show it."""
        if self.decimal is None:
            self.decimal = words.decimal_mark(
                cells.texts.tolist() for cells in columns if cells.texts.dtype == object
            )

    def note_marks(self, name: str, pieces: Sequence[Cells], unit: str) -> None:
        """Take note of the decimal marks that a column proves, so that one piece can speak for the others."""
        for cells in pieces if len(pieces) > 1 else ():
            found = (words.number(text, unit) for text in cells.texts)
            self._proved_marks[name] |= {number.mark for number in found if number}

    def starts_with_numbers(self, sample: Sequence[str], unit: str) -> bool:
        """Whether a column whose first cells are these is best fetched as numbers."""
        if sample and all(map(words.is_number, sample[:12])):
            return True
        codes = {text: code for code, text in enumerate(dict.fromkeys(sample))}
        found = np.array([codes[text] for text in sample], dtype=np.int32)
        return self.holds_numbers(Cells(found, None, found, np.array(list(codes), dtype=object)), unit)

    def holds_numbers(self, cells: Cells, unit: str) -> bool:
        """Whether these are readings, perhaps with stray words among them, and not names."""
        is_number = np.array([words.is_number(text, unit) for text in cells.texts], dtype=bool)
        is_word = ~is_number
        is_word[is_word] = [not self.is_missing_reading(text) for text in cells.texts[is_word]]
        if not is_word.any() and (is_number.any() or all(map(self._has_failed, cells.texts))):
            return True
        if cells.numbers is None and not is_number.any():
            return False
        numbers = np.empty(0) if cells.numbers is None else cells.numbers[~np.isnan(cells.numbers)]
        counts = cells.counts()
        n_numbers = len(numbers) + counts[is_number].sum()
        if not n_numbers or 20 * counts[is_word].sum() <= n_numbers:
            return bool(n_numbers)
        return bool(len(np.unique(numbers)) + is_number.sum() >= is_word.sum())

    def new_numbers(self, name: str, pieces: Iterable[Cells], unit: str) -> tuple[Column, Series]:
        """Describe a column of the training data, and give its values."""
        column = NumericColumn(name, unit, markers=self._markers)
        return column, joined(self._readings(column, cells) for cells in pieces)

    def new_categories(
        self, name: str, pieces: Sequence[Cells], *, as_spelt: bool = False
    ) -> tuple[Column, Series]:
        return _coded(name, *self._categories(name, pieces, None, as_spelt=as_spelt))

    def input(self, column: Column, pieces: Sequence[Cells]) -> tuple[Column, Series]:
        """Give the values of a model's input. Categories that the model lacks are added as spelt."""
        if isinstance(column, CategoricalColumn):
            return _coded(column.name, *self._categories(column.name, pieces, column.categories))
        self.note_marks(column.name, pieces, column.unit)
        return column, joined(self._readings(column, cells) for cells in pieces)

    def _readings(self, column: NumericColumn, cells: Cells) -> Values:
        values = narrowed(self.numbers(column.name, cells, column.unit))
        for marker in self._markers:
            if n_marked := np.count_nonzero(marked := values == np.float32(marker)):
                self._count("missing readings", column.name, number_text(marker), n_marked)
                values = np.where(marked, np.float32(np.nan), values)
        if (exact := cells.numbers) is not None and exact.dtype != np.float32 and _loses_digits(exact[:1000]):
            what = "more digits than a float32 holds, so rules cannot tell its readings apart. Rows"
            self._count(what, column.name, "", len(values))
        n_infinite = np.count_nonzero(np.isinf(values))
        self._count(
            "readings that are infinite or too large, and count as failed", column.name, "", n_infinite
        )
        return values

    def numbers(self, name: str, cells: Cells, unit: str = "") -> NDArray[Any]:
        """Return the number in each cell, or NaN."""
        numbers = cells.filled_numbers()
        if cells.codes is not None:
            in_texts = self._numbers_in_texts(name, cells, unit)
            if not np.isnan(in_texts).all():
                numbers = np.fmax(cells.spread(in_texts, np.nan), numbers)
        return numbers

    def labels(
        self, name: str, pieces: Sequence[Cells], known: tuple[str, ...] | None, *, as_spelt: bool
    ) -> tuple[Series, tuple[str, ...]]:
        """Return each cell's index into the classes, or -1, and those. A reading's marker is no blank."""
        return self._categories(name, pieces, known, as_spelt=as_spelt, are_labels=True)

    def _categories(
        self,
        name: str,
        pieces: Sequence[Cells],
        known: tuple[str, ...] | None,
        *,
        as_spelt: bool = False,
        are_labels: bool = False,
    ) -> tuple[Series, tuple[str, ...]]:
        counts: Counter[str] = Counter()
        for cells in map(_as_texts, pieces):
            counts.update(dict(zip(cells.texts.tolist(), cells.counts().tolist(), strict=True)))
            if known is None and len(counts) > 2 * limits.MAX_CATEGORIES:
                raise _too_many_categories(name, len(counts))
        names = self._names(name, counts, known, as_spelt, are_labels)
        categories = tuple(sorted(set(names.values())))
        if are_labels and all(map(words.is_whole, categories)):
            categories = tuple(sorted(categories, key=int))
        if known is None and len(categories) > limits.MAX_CATEGORIES:
            raise _too_many_categories(name, len(categories))
        positions = {category: index for index, category in enumerate(categories)}

        def codes(cells: Cells) -> NDArray[np.int32]:
            lookup = [positions[names[text]] if text in names else -1 for text in cells.texts]
            return cells.spread(np.array(lookup, dtype=np.int32), -1)

        return joined(map(codes, map(_as_texts, pieces))), categories

    def notices(self) -> list[str]:
        notices = []
        for what, columns in self._tallies.items():
            ranked = sorted(columns.items(), key=lambda item: -item[1].total())
            for name, counts in ranked[:_MOST_LISTED]:
                found = [f"{quoted(text)} ({count:,})" for text, count in counts.most_common() if text]
                notices.append(f"Column {quoted(name)} has {what}: {listed(found) or f'{counts.total():,}'}.")
            if rest := ranked[_MOST_LISTED:]:
                total = sum(counts.total() for _, counts in rest)
                notices.append(f"Other columns, {len(rest):,} of them, have {what}: {total:,} in all.")
        return notices

    def _has_failed(self, text: str) -> bool:
        spelt = encoder.spelling(text, self.decimal)
        return words.is_failure(text) or not self._missing.isdisjoint(map(encoder.fold, (text, spelt)))

    def _count(self, what: str, name: str, text: str, count: Any) -> None:
        if count:
            counts = self._tallies[what][name]
            counts[text if text in counts or len(counts) < _MOST_COUNTED_WORDS else "..."] += int(count)

    def _numbers_in_texts(self, name: str, cells: Cells, unit: str) -> NDArray[np.float64]:
        found = [words.number(text, unit) for text in cells.texts]
        proved = self._proved_marks[name]
        proved |= {number.mark for number in found if number}
        values: list[float | None] = []
        for code, (text, number, count) in enumerate(zip(cells.texts, found, cells.counts(), strict=True)):
            mark = self._mark_of(name, cells, code, proved) if number and number.is_ambiguous else None
            values.append(encoder.read_number(text, unit, mark))
            if number and "," in text:
                self.needed_mark = mark or number.mark
            if values[-1] is not None:
                continue
            if self.is_missing_reading(text):
                self._count("missing readings", name, encoder.clean(text), count * bool(encoder.clean(text)))
            elif self._lenient:
                self._count(
                    "cells that are not numbers, and count as failed", name, encoder.clean(text), count
                )
            else:
                word, place = quoted(encoder.clean(text)), self.place(name, cells, code)
                if unit and (other := words.shared_unit([text])):
                    raise InputError(
                        f"{place}: {word} is in the unit {quoted(other)}, but others are in {quoted(unit)}.\n"
                        "  Export the column in one unit."
                    )
                raise InputError(
                    f"{place}: {word} is not a number, but others in this column are.\n"
                    f"  If it marks a failed reading, add: --missing {word}\n"
                    f"  If the column holds categories, add: --categorical {quoted(name)}"
                )
        return np.array(values, dtype=np.float64)

    def _mark_of(self, name: str, cells: Cells, code: int, proved: set[str | None]) -> str:
        """Choose the decimal mark for a text such as 1,234."""
        written = "," if "," in encoder.fold(cells.texts[code]) else "."
        if written in proved:
            return written
        if self.decimal is not None:
            return self.decimal
        if proved - {None}:
            return next(mark for mark in proved if mark)
        if written == "." and not self.points_in_doubt:
            return written
        if self._dialect.decimal is not None:
            return self._dialect.decimal
        other = "." if written == "," else ","
        raise InputError(
            f'{self.place(name, cells, code)}: in {quoted(cells.texts[code])}, the "{written}" could mark '
            f"decimals or thousands.\n"
            f'  For decimals, add --decimal "{written}". For thousands, add --decimal "{other}".'
        )

    def _names(
        self,
        name: str,
        counts: dict[str, int],
        known: tuple[str, ...] | None,
        as_spelt: bool,
        are_labels: bool,
    ) -> dict[str, str]:
        """Give the category of each text that is not missing: the known one, or its commonest spelling."""
        decimal = self.decimal or self._dialect.decimal
        names: dict[str, str] = {}
        tidied: Counter[str] = Counter()
        for text, count in counts.items():
            if known is not None and (category := known_categories(known, decimal).read(text)) is not None:
                names[text] = category
            elif words.is_blank(text) if are_labels else self._has_failed(text):
                self._count("missing readings", name, encoder.clean(text), count * bool(text.strip()))
            else:
                tidied[encoder.clean(text)] += count
        merged: dict[str, str] = {}
        first_texts: dict[str, str] = {}
        for text in sorted(tidied, key=lambda text: (-tidied[text], len(text), text)):
            key = text if as_spelt else encoder.category_key(encoder.spelling(text, decimal))
            first = first_texts.setdefault(key, text)
            merged[text] = text if as_spelt else encoder.spelling(first, decimal)
            if known is not None:
                self._count("names that were not seen in training", name, text, tidied[text])
            elif first != text:
                what = "other spellings of its names, which are merged unless you add --keep"
                self._count(what, name, text, tidied[text])
        rest = ((text, encoder.clean(text)) for text in counts if text not in names)
        return names | {text: merged[tidy] for text, tidy in rest if tidy in merged}


known_categories = lru_cache(maxsize=1024)(encoder.Categories)


def markers_of(dialect: Dialect) -> tuple[float, ...]:
    """Give the numbers among the user's words for a failed reading."""
    numbers = (
        words.number(text) and encoder.read_number(text, "", dialect.decimal or ".")
        for text in dialect.missing
    )
    markers = {as_float32(number) for number in numbers if number is not None}
    return tuple(sorted(filter(np.isfinite, markers)))


def narrowed(numbers: NDArray[Any]) -> Values:
    with np.errstate(over="ignore"):
        return numbers.astype(np.float32, copy=False)


def _loses_digits(numbers: NDArray[Any]) -> bool:
    """Whether readings vary by so little of their size that float32 has few steps for them."""
    numbers = numbers[abs(numbers) < FLOAT32_MAX]
    return bool(len(numbers) and 0 < np.ptp(numbers) < 16 * np.spacing(np.float32(abs(numbers).max())))


def _coded(name: str, codes: Series, categories: tuple[str, ...]) -> tuple[Column, Series]:
    return CategoricalColumn(name, categories), mapped(_as_values, codes)


def _as_values(codes: NDArray[np.int32]) -> Values:
    return np.where(codes < 0, np.nan, codes.astype(np.float32))


def _as_texts(cells: Cells) -> Cells:
    if cells.numbers is None:
        return cells
    present = ~np.isnan(cells.numbers)
    distinct, found = np.unique(cells.numbers[present], return_inverse=True)
    codes = cells.spread(np.arange(len(cells.texts)), -1)
    codes[present] = found + len(cells.texts)
    spelt = Cells.of_texts(cells.lines, np.array([*cells.texts, *map(category_text, distinct)], dtype=object))
    assert spelt.codes is not None
    return spelt._replace(codes=np.append(spelt.codes, np.int32(-1)).take(codes))


def _too_many_categories(name: str, count: int) -> InputError:
    return InputError(
        f"column {quoted(name)}: there are {count:,} categories, and the limit is "
        f"{limits.MAX_CATEGORIES:,}.\n  If it is an id or a remark, add: --ignore {quoted(name)}"
    )

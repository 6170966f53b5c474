"""Columns that say whether readings are good. A reading that is not known to be good is blanked."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from hider_c.errors import InputError, listed, quoted
from hider_c.readers.options import ReadOptions
from hider_c.readers.source import Source
from hider_c.table import encoder, words
from hider_c.table.cells import Cells
from hider_c.table.names import Names
from hider_c.table.schema import Dialect

# The surest names first. The last may as well head a state of the process.
_NAMES = (
    r"opc(ua)?(quality|status)(code)?",
    r"(iptrend)?qstatus|validity|(data)?qual(ity)?(code|flag)?|statuscode",
)
_NAME = re.compile(
    rf"(?P<owner>.*?)[./:(\[]?(?:(?P<sure>{'|'.join(_NAMES)})|status|sts|valid|good|q|flag)[)\]]?[.\d]*"
)
_GOOD_WORD = re.compile(r"good.*|ok|true|valid")
_QUALITY_WORD = re.compile(r"good.*|bad.*|uncertain.*|19[2-9]|2[01]\d")
_GOOD_CODES = {"100", *map(str, range(192, 220))}


class Qualities:
    """Finds the quality columns of each file, judges their cells, and keeps count for the notices."""

    def __init__(self, options: ReadOptions, remembered: Dialect) -> None:
        self._options, self._remembered = options, remembered
        self._good: Counter[str] = Counter()
        self._bad: dict[str, Counter[str]] = defaultdict(Counter)
        self.names: dict[str, None] = {}

    def of_long(self, source: Source, free: Collection[int]) -> list[int]:
        """Choose the one quality column of a long export."""
        if self._options.quality:
            return self._given(source)

        def rank(index: int) -> tuple[object, ...]:
            name, sample = source.names[index], source.sample[index]
            is_given = [_key(text) in map(_key, self._options.good_quality) for text in sample or [""]]
            sureness = [not re.fullmatch(pattern, words.name_key(name)) for pattern in _NAMES]
            return np.mean(is_given) < 0.5, name not in self._remembered.quality, sureness, index

        found = [
            index
            for index in free
            if _NAME.fullmatch(words.name_key(source.names[index]))
            or source.names[index] in self._remembered.quality
            or (source.sample[index] and _holds_qualities(source.sample[index]))
        ]
        return sorted(found, key=rank)[:1]

    def of_wide(self, source: Source, free: Collection[int], is_log: bool) -> dict[int, list[int]]:
        """Give each quality column the columns that it speaks for: by name, to its left, or else all."""
        names, owners = Names(source.names), {}
        given = self._given(source)
        for index in given if self._options.quality else free:
            name, sample = source.names[index], source.sample[index]
            match = _NAME.fullmatch(words.name_key(name))
            owner = names.matches(match["owner"])[:1] if match and match["owner"] else []
            if index in given or name in self._remembered.quality:
                owners[index] = owner
            elif match and (owner or (is_log and not match["owner"] and index > 0)):
                # Some loggers leave a status empty for a good reading, and write a letter for a bad one.
                is_flag = is_log and len(sample) < len(source.sample[(owner or [index - 1])[0]]) / 2
                is_flag = is_flag and all(
                    len(text.strip()) == 1 and text.strip().isalpha() for text in sample
                )
                is_code = len(set(sample)) <= 8 and "." not in "".join(sample)
                if (owner and match["sure"] and is_code) or is_flag or (sample and _holds_qualities(sample)):
                    owners[index] = owner
        nameless = [index for index, owner in owners.items() if not owner]
        for index in nameless:
            is_alone = len(nameless) == 1 and not source.names[index][-1:].isdigit()
            owners[index] = list(range(len(source.names))) if is_alone else [index - 1]
        return owners

    def good_rows(self, name: str, cells: Cells) -> NDArray[np.bool_]:
        self.names[name] = None
        keys = [_key(text) for text in cells.texts]
        codes = {*_GOOD_CODES, *(["1"] if re.search("valid|good", name.lower()) else [])}
        is_good = [not key or key in codes or bool(_GOOD_WORD.fullmatch(key)) for key in keys]
        given = self._options.good_quality
        # Codes that were given for one column mean nothing in another. A model of version 1 names no column.
        if not given and (name in self._remembered.quality or not (self._remembered.quality or any(is_good))):
            given = self._remembered.good_quality
            if any(is_good) and given and not any(_QUALITY_WORD.fullmatch(_key(code)) for code in given):
                raise _not_understood(
                    name, f"training took {quoted(given[0])} as good, but this has", keys[is_good.index(True)]
                )
        if given:
            is_good = [key in map(_key, given) for key in keys]
        good = cells.spread(np.array(is_good, dtype=bool), not given or "" in given)
        self._good[name] += int(np.count_nonzero(good))
        for text, count, passes in zip(cells.texts, cells.counts().tolist(), is_good, strict=True):
            self._bad[name][text] += 0 if passes else count
        return good

    def check_understood(self) -> None:
        """Refuse a column with nothing good in it, and codes that are unknown."""
        for name, counts in self._bad.items():
            if not self._good[name] and not all(
                _QUALITY_WORD.fullmatch(_key(text)) or words.is_status(text) for text in counts
            ):
                problem = "no reading has a quality that is known to be good, not even"
                raise _not_understood(name, problem, counts.most_common()[0][0])

    def notices(self) -> list[str]:
        notices = [f"Took as the readings' quality: {listed(list(map(quoted, self.names)))}."] * bool(
            self.names
        )
        for name, counts in self._bad.items():
            if found := [f"{quoted(text)} ({count:,})" for text, count in (+counts).most_common()]:
                notices.append(
                    f"{counts.total():,} readings count as missing for their {quoted(name)}: "
                    f"{listed(found)}. "
                    "If a code means good, add --good-quality CODE."
                )
        return notices[:6]

    def _given(self, source: Source) -> list[int]:
        names = Names(source.names)
        given = [name for name in self._options.quality if name.lower() != "none" or names.matches(name)]
        return [names.find(name, "to take qualities from") for name in given]


def _key(text: str) -> str:
    return encoder.fold(encoder.spelling(text, ","))


def _holds_qualities(sample: Sequence[str]) -> bool:
    keys = set(map(_key, sample))
    return any(key.startswith("good") or key == "192" for key in keys) and all(
        _QUALITY_WORD.fullmatch(key) or words.is_status(key) or key in map(str, range(0, 96, 4))
        for key in keys
    )


def _not_understood(name: str, problem: str, code: str) -> InputError:
    return InputError(
        f"column {quoted(name)}: {problem} {quoted(code)}.\n"
        f"  Name the good one, as in: --good-quality {quoted(code)}. "
        "If this is no quality, add: --quality none"
    )

"""Parse blocks of regular rows with pandas, several at a time."""

import csv
import io
import os
from collections import deque
from collections.abc import Generator, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hider_c import limits
from hider_c.data.source import Cells, Kind, Piece
from hider_c.data.times import LONGEST_TIME

# Rows that were split in Python are joined again with this, so they need no quotes.
UNIT_SEPARATOR = "\x1f"

Bits = NDArray[np.uint64]

_NEWLINE, _RETURN, _QUOTE = b'\n\r"'
_MOST_THREADS = 8
_SLICE_BYTES = 2**19
_SHORT_TEXT = "S16"
_MOST_WORDS = 200
# Older parsers count leading zeros among the 17 digits that they read.
_DROPS_DIGITS = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)


class Block(NamedTuple):
    """Lines that each hold one row, with every cell present."""

    text: bytes
    separator: str
    lines: NDArray[Any]


def regular_starts(text: bytes, separator: str, width: int) -> NDArray[np.intp] | None:
    """Return where each line starts if the text is fit to be a ``Block``, or else None.

    pandas pads short rows and takes any quote on trust, so this looks at the bytes first.
    """
    if b"\0" in text or not text.endswith(b"\n"):
        return None
    data = np.frombuffer(text, dtype=np.uint8)
    separators, ends = _bits(data, ord(separator)), _positions(_bits(data, _NEWLINE))
    if b"\r" in text and np.bitwise_count(_bits(data, _RETURN)).sum() != (data[ends - 1] == _RETURN).sum():
        return None
    if b'"' in text:
        quotes = _positions(quote_bits := _bits(data, _QUOTE))
        is_edge = np.zeros(256, dtype=bool)
        is_edge[[ord(separator), _NEWLINE, _RETURN, _QUOTE]] = True
        are_paired = not (np.searchsorted(quotes, ends) % 2).any()
        if not (
            are_paired and is_edge[data[quotes[::2] - 1]].all() and is_edge[data[quotes[1::2] + 1]].all()
        ):
            return None
        separators &= ~_between(quote_bits)
    after_end = np.bitwise_count(separators[ends >> 6] >> (ends & 63).astype(np.uint64))
    before_end = np.bitwise_count(separators).cumsum(dtype=np.int32)[ends >> 6] - after_end
    if (np.diff(before_end, prepend=0) != width - 1).any():
        return None
    starts = np.append(0, ends[:-1] + 1)
    if (ends - starts).max() > limits.MAX_CELL_LENGTH:
        widest_gap = np.diff(np.flatnonzero(separators), prepend=-1, append=len(separators)).max()
        if 64 * (widest_gap + 1) > limits.MAX_CELL_LENGTH:
            return None
    return starts


def parsed(
    blocks: Iterable[Block], width: int, kinds: Mapping[int, Kind], decimal: str | None
) -> Generator[Piece]:
    """Parse the blocks, in order. Without a decimal mark, only whole numbers come as numbers."""
    parser = _Parser(width, kinds, decimal)
    n_threads = min(os.cpu_count() or 1, _MOST_THREADS)
    with ThreadPoolExecutor(n_threads) as pool:
        running: deque[Future[Piece]] = deque()
        for block in blocks:
            running.append(pool.submit(parser.parse, block))
            if len(running) > 2 * n_threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


class _Parser:
    """One word makes pandas give a whole column as strings, which is many times slower.

    So the words that are met among numbers are passed to it as missing values, and are then fetched
    from the bytes, because whether they really are missing values is not for this module to say.
    """

    def __init__(self, width: int, kinds: Mapping[int, Kind], decimal: str | None) -> None:
        self._width, self._kinds, self._decimal = width, kinds, decimal
        self._words: frozenset[str] = frozenset()
        self._long_texts: frozenset[int] = frozenset()

    def parse(self, block: Block) -> Piece:
        words, long_texts = self._words, self._long_texts
        columns = self._read(block, self._kinds, words, long_texts)
        wordy = {
            index: kind
            for index, kind in self._kinds.items()
            if kind == "number" and columns[index].dtype.kind not in "fiu"
        }
        if wordy and len(words) < _MOST_WORDS:
            found = set().union(*(_words_in(columns[index]) for index in wordy))
            if found and len(found) < _MOST_WORDS:
                self._words = words = words | found
                columns |= self._read(block, wordy, words, long_texts)
        short = {
            index: _short_texts(columns[index])
            for index, kind in self._kinds.items()
            if kind == "text" and index not in long_texts
        }
        if cut := {index for index, found in short.items() if found is None}:
            self._long_texts = long_texts = long_texts | cut
            columns |= self._read(block, dict.fromkeys(cut, "text"), words, long_texts)
        bounds = _cell_bounds(block) if words else None
        piece = {}
        for index, kind in self._kinds.items():
            column = columns[index]
            if kind == "time":
                texts = np.asarray(column, dtype=f"S{LONGEST_TIME}")
                texts = texts.astype(f"S{max(np.strings.str_len(texts).max(), 1)}")
                piece[index] = Cells(block.lines, None, np.arange(len(texts), dtype=np.int32), texts)
            elif coded := short.get(index):
                piece[index] = Cells(block.lines, None, *coded)
            elif column.dtype.kind in "fiu":
                piece[index] = Cells(block.lines, np.asarray(column, dtype=np.float64))
            else:
                piece[index] = Cells.of_texts(block.lines, column)
            if kind == "number" and bounds is not None:
                piece[index] = self._with_words(piece[index], block, bounds[index:])
        return piece

    def _read(
        self, block: Block, kinds: Mapping[int, Kind], words: frozenset[str], long_texts: frozenset[int]
    ) -> dict[int, Any]:
        types: dict[Kind, Any] = {"text": _SHORT_TEXT, "time": f"S{LONGEST_TIME}"}
        missing: Any = ["", *words]
        if words:
            missing = {index: missing if kind == "number" else [""] for index, kind in kinds.items()}
        exact: Any = {"float_precision": "round_trip"} if _DROPS_DIGITS and b"0" * 8 in block.text else {}
        quoting: Any = csv.QUOTE_NONE if block.separator == UNIT_SEPARATOR else csv.QUOTE_MINIMAL
        frame = pd.read_csv(
            io.BytesIO(block.text),
            sep=block.separator,
            quoting=quoting,
            decimal=self._decimal or "\x01",
            names=list(range(self._width)),
            usecols=None if len(kinds) == self._width else list(kinds),
            dtype={
                index: object if index in long_texts else types[kind]
                for index, kind in kinds.items()
                if kind in types
            },
            na_values=missing,
            keep_default_na=False,
            index_col=False,
            skip_blank_lines=False,
            low_memory=False,
            **exact,
        )
        return {index: series.to_numpy() for index, series in frame.items()}

    def _with_words(self, cells: Cells, block: Block, bounds: NDArray[np.intp]) -> Cells:
        rows = np.flatnonzero(np.isnan(cells.filled_numbers()) if cells.codes is None else cells.codes < 0)
        starts, ends = bounds[rows * self._width] + 1, bounds[rows * self._width + 1]
        filled = ends > starts
        if not filled.any():
            return cells
        spans = zip(starts[filled].tolist(), ends[filled].tolist(), strict=True)
        found, distinct = pd.factorize(
            np.array([block.text[start:end] for start, end in spans], dtype=object)
        )
        texts = [text.decode() for text in distinct]
        if block.separator != UNIT_SEPARATOR:
            texts = ["".join(next(csv.reader([text], delimiter=block.separator))) for text in texts]
        codes = cells.spread(np.arange(len(cells.texts), dtype=np.int32), -1)
        codes[rows[filled]] = found + len(cells.texts)
        return cells._replace(codes=codes, texts=np.append(cells.texts, np.array(texts, dtype=object)))


def _short_texts(column: NDArray[Any]) -> tuple[NDArray[np.int32], NDArray[np.object_]] | None:
    """Code texts as pairs of integers, which needs no string for each cell. None if one was cut short."""
    column = np.ascontiguousarray(column, dtype=_SHORT_TEXT)
    starts, ends = column.view("<u8").reshape(-1, 2).T
    codes, distinct = pd.factorize(starts)
    if longest := int(ends.max()):
        if longest >> 56:
            return None
        codes, distinct = pd.factorize(pd.factorize(ends)[0] * len(distinct) + codes)
    rows = np.empty(len(distinct), dtype=np.intp)
    rows[codes] = np.arange(len(codes))
    return codes.astype(np.int32), np.array([text.decode() for text in column[rows].tolist()], dtype=object)


def _words_in(column: NDArray[Any]) -> set[str]:
    is_word = ~np.strings.isdigit(np.strings.lstrip(column.astype("U4"), " -+(.,").astype("U1"))
    return {each for each in set(column[is_word]) if isinstance(each, str)}


def _cell_bounds(block: Block) -> NDArray[np.intp]:
    """Cell ``i``, counted row by row, lies between bounds ``i`` and ``i + 1``."""
    data = np.frombuffer(block.text, dtype=np.uint8)
    bounds = _bits(data, ord(block.separator)) | _bits(data, _NEWLINE)
    if block.separator != UNIT_SEPARATOR and b'"' in block.text:
        bounds &= ~_between(_bits(data, _QUOTE))
    return np.append(-1, np.flatnonzero(np.unpackbits(bounds.view(np.uint8), bitorder="little").view(bool)))


def _bits(data: NDArray[np.uint8], byte: int) -> Bits:
    """Mark where a byte occurs, 64 places to a word. Slices keep the work within the processor's cache."""
    packed = np.zeros(-(-len(data) // 64) * 8, dtype=np.uint8)
    for start in range(0, len(data), _SLICE_BYTES):
        part = np.packbits(data[start : start + _SLICE_BYTES] == byte, bitorder="little")
        packed[start // 8 :][: len(part)] = part
    return packed.view("<u8")


def _positions(bits: Bits) -> NDArray[np.intp]:
    packed = bits.view(np.uint8)
    marked = np.flatnonzero(packed != 0)
    found = np.flatnonzero(np.unpackbits(packed[marked], bitorder="little").view(bool))
    positions: NDArray[np.intp] = marked[found >> 3] * 8 + (found & 7)
    return positions


def _between(bits: Bits) -> Bits:
    """Mark the places from each odd mark up to the next."""
    odd = bits.copy()
    for shift in (1, 2, 4, 8, 16, 32):
        odd ^= odd << shift
    odd[1:] ^= -np.bitwise_xor.accumulate(odd >> 63)[:-1]
    return odd

"""Parse blocks of regular rows, several at a time."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hider_c._core.cells import Split, split
from hider_c.readers.times import LONGEST_TIME
from hider_c.table.cells import Cells, Kind, Piece

# Rows that were split in Python are joined again with this, so they need no quotes.
UNIT_SEPARATOR = "\x1f"

_MOST_THREADS = 8


class Block(NamedTuple):
    """Rows with every cell present, and where each stands in the file."""

    cells: Split
    lines: NDArray[Any]

    @classmethod
    def of_rows(cls, rows: list[str], lines: list[int], width: int) -> Block:
        text = "\n".join([*rows, ""]).encode()
        cells = split(text, ord(UNIT_SEPARATOR), width, len(text), False)
        assert cells is not None
        return cls(cells, np.array(lines))


def parsed(blocks: Iterable[Block], kinds: Mapping[int, Kind], decimal: str | None) -> Generator[Piece]:
    """Parse the blocks, in order. Without a decimal mark, only whole numbers come as numbers."""
    return ahead(lambda block: _piece(block, kinds, decimal), blocks)


def ahead[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> Generator[Result]:
    """Like ``map``, but other threads work on the next few items meanwhile."""
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2:
        yield from map(function, first)
        return
    n_threads, items = min(os.cpu_count() or 1, _MOST_THREADS), chain(first, items)
    del first
    with ThreadPoolExecutor(n_threads) as pool:
        running: deque[Future[Result]] = deque()
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) > n_threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def _piece(block: Block, kinds: Mapping[int, Kind], decimal: str | None) -> Piece:
    """What is not a plain number is handed on as text, since its meaning is not for this module to say."""
    cells, lines = block
    numeric = [index for index, kind in kinds.items() if kind == "number"]
    found = zip(numeric, *cells.numbers(numeric, ord(decimal) if decimal else -1), strict=True)
    piece = {
        index: _with_texts(block, index, numbers) if n_texts else Cells(lines, numbers)
        for index, numbers, n_texts in found
    }
    for index, kind in kinds.items():
        if kind == "time":
            texts = cells.padded(index, LONGEST_TIME)
            piece[index] = Cells(lines, None, np.arange(len(texts), dtype=np.int32), texts)
        elif kind == "text":
            piece[index] = _with_texts(block, index, None)
    return piece


def _with_texts(block: Block, index: int, numbers: NDArray[np.float64] | None) -> Cells:
    codes, texts = block.cells.texts(index, numbers)
    if numbers is not None and np.isnan(numbers).all():
        numbers = None
    return Cells(block.lines, numbers, codes, np.array(texts, dtype=object))

"""Results go to standard output, and notices and progress to standard error. No user's text steers either."""

import io
import os
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO

from hider_c.errors import printable

_BAR_WIDTH = 24


def prepare() -> None:
    """Write what the terminal's encoding lacks as escapes."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def say(*paragraphs: str | None) -> None:
    """Print results, with an empty line between paragraphs."""
    print(_safe("\n\n".join(each for each in paragraphs if each)))


def say_json(content: object) -> None:
    import json

    import msgspec

    print(json.dumps(msgspec.to_builtins(content), indent=2))


def write_data(text: str) -> None:
    """Write a file's content. Where it is redirected it is UTF-8, as it would be with -o."""
    if sys.stdout.isatty():
        sys.stdout.write(text)
    else:
        sys.stdout.buffer.write(text.encode())


def tell(message: str) -> None:
    try:
        print(_safe(message), file=sys.stderr, flush=True)
    except OSError:
        # Nobody is reading the notices, which is no reason to drop the work.
        discard(sys.stderr)


def notify(notices: Iterable[str]) -> None:
    for notice in notices:
        tell(f"note: {notice}")


def discard(stream: TextIO) -> None:
    """Send a broken stream to nowhere, or Python reports it again as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def table(rows: Sequence[Sequence[str]], n_text_columns: int = 1) -> str:
    """Line up cells: text to the left, and then numbers to the right."""
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]

    def padded(index: int, cell: str) -> str:
        padding = " " * (widths[index] - _width(cell))
        return cell + padding if index < n_text_columns else padding + cell

    return "\n".join("  " + "   ".join(padded(*each) for each in enumerate(row)).rstrip() for row in rows)


@contextmanager
def progress() -> Iterator[Callable[[str, float | None], None]]:
    """Give a function that shows a stage and its share done, on one line that is wiped at the end."""
    shown = ""

    def draw(line: str) -> None:
        nonlocal shown
        if line != shown and sys.stderr.isatty():
            # A line that wraps cannot be written over.
            room = (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1
            sys.stderr.write(f"\r{line.ljust(len(shown))[:room]}\r")
            sys.stderr.flush()
            shown = line

    def show(stage: str, share: float | None) -> None:
        bar = "" if share is None else f"[{'#' * int(share * _BAR_WIDTH):<{_BAR_WIDTH}}] {share:4.0%}  "
        draw(bar + printable(stage))

    try:
        yield show
    finally:
        draw("")


def _safe(text: str) -> str:
    return "\n".join(line if line.isprintable() else printable(line) for line in text.split("\n"))


def _width(text: str) -> int:
    return sum(
        0 if unicodedata.combining(char) else 1 + (unicodedata.east_asian_width(char) in "WF")
        for char in text
    )

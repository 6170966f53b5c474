"""Results go to standard output, and notices and progress to standard error. No user's text steers either."""

import io
import math
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TextIO
lazy import json

lazy import msgspec

from hider_c.errors import printable

_BAR_WIDTH = 24


def prepare() -> None:
    """Write what the terminal's encoding lacks as escapes."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def say(*paragraphs: str | None) -> None:
    """Print results, with an empty line between paragraphs."""
    print(_safe("\n\n".join(paragraph for paragraph in paragraphs if paragraph)))


def say_json(content: object) -> None:
    print(json.dumps(msgspec.to_builtins(content), indent=2))


def say_result(result: object, *, as_json: bool) -> None:
    if as_json:
        say_json(result)
    else:
        say(str(result))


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


@contextmanager
def progress(first_stage: str = "") -> Iterator[Callable[[str, float], None]]:
    """Give a function that shows a stage and its share done, or NaN, on one line that is wiped at the end."""
    shown = ""

    def draw(line: str) -> None:
        nonlocal shown
        if line != shown and sys.stderr.isatty():
            # A line that wraps cannot be written over.
            room = (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1
            sys.stderr.write(f"\r{line.ljust(len(shown))[:room]}\r")
            sys.stderr.flush()
            shown = line

    def show(stage: str, share: float) -> None:
        bar = "" if math.isnan(share) else f"[{'#' * int(share * _BAR_WIDTH):<{_BAR_WIDTH}}] {share:4.0%}  "
        draw(bar + printable(stage))

    try:
        draw(first_stage)
        yield show
    finally:
        draw("")


def _safe(text: str) -> str:
    return "\n".join(line if line.isprintable() else printable(line) for line in text.split("\n"))

"""Temporary files, for what does not fit in memory."""

import gc
import os
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO
lazy from tempfile import mkstemp

from hider_c.errors import InputError, printable

_IN_USE: weakref.WeakSet[ScratchFile] = weakref.WeakSet()


class ScratchFile:
    """A file that only its owner can read, and that goes when this object does.

    A pickle holds its path, so a worker reads the same file and leaves it alone.
    """

    def __init__(self) -> None:
        with _explained():
            handle, name = mkstemp(prefix="hider-")
        os.close(handle)
        self._path = Path(name)
        weakref.finalize(self, self._path.unlink, missing_ok=True)
        _IN_USE.add(self)

    @contextmanager
    def opened(self, mode: str) -> Iterator[BinaryIO]:
        """No handle stays open, as a table may have more columns than a process may have files."""
        with _explained(), self._path.open(mode) as stream:
            yield stream  # type: ignore[misc]


@contextmanager
def tidied() -> Iterator[None]:
    """Remove at once the files that only a cycle of references still holds."""
    try:
        yield
    finally:
        if _IN_USE:
            gc.collect()


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        named = InputError(
            f"a long log is kept in temporary files, and one cannot be used: {printable(error)}.\n"
            "  Set TMPDIR to a folder with room. On a cluster, every worker must see that folder."
        )
        named.names_its_file = True
        raise named from error

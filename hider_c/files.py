"""Output files that are written whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from hider_c.errors import InputError, printable

StrPath = str | os.PathLike[str]


@contextmanager
def replacing(path: StrPath) -> Iterator[BinaryIO]:
    """Open a file that takes the place of ``path`` only when the block ends without an error."""
    try:
        is_stream = os.fspath(path).startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/"))
        if is_stream or (Path(path).exists() and not Path(path).is_file()):
            # A device or a pipe must be written to, and never replaced or emptied: a log may be behind it.
            with Path(path).open("ab") as stream:
                yield stream
            return
        target = Path(path).resolve()
        draft = target.with_name(f".{os.urandom(6).hex()}.part")
        try:
            with draft.open("xb") as stream:
                with suppress(FileNotFoundError):
                    draft.chmod(target.stat().st_mode)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"{printable(path)}: cannot write this file: {error.strerror}.\n  Choose another output path."
        ) from error

"""Output files that are written whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO
lazy from tempfile import TemporaryFile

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
        target = Path(os.path.realpath(path))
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


def check_output(output: StrPath, *inputs: object) -> None:
    """Refuse a bad output path before the work, not after it. No path among ``inputs`` may be lost."""
    path, output = Path(output), os.fspath(output)
    try:
        problem = _problem(path, [Path(given) for given in inputs if isinstance(given, str | os.PathLike)])
        if output.endswith(("/", os.sep)):
            problem = "this names a folder, not a file"
        elif output == "-":
            problem = "this command writes a file, and not to standard output"
    except (OSError, RuntimeError) as error:
        problem = f"cannot write this file: {getattr(error, 'strerror', error)}"
    if problem:
        raise InputError(f"{printable(output)}: {problem}.\n  Choose another output path with -o.")


def _problem(path: Path, inputs: list[Path]) -> str | None:
    with suppress(FileNotFoundError):
        # exists() and its kin hide errors such as a name that is too long.
        path.stat()
    if path.is_dir():
        return "this is a folder, not a file"
    if path.exists() and not path.is_file():
        return None
    if path.exists():
        # A C4.5 table is two files, and the user names only one of them.
        pairs = [
            given.with_suffix(suffix) for given in inputs for suffix in (".names", ".data") if given.suffix
        ]
        if any(given.exists() and path.samefile(given) for given in inputs + pairs):
            return "this is also an input of the command, and would be lost"
        if not os.access(path, os.W_OK):
            return "cannot write this file: it is read-only"
    folder = path.resolve().parent
    if not folder.exists():
        return "cannot write this file: its folder does not exist"
    TemporaryFile(dir=folder).close()
    return None

"""Refuse a bad output path before the work, not after it."""

import os
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

from hider_c.errors import InputError, printable


def check_output(output: str, *inputs: str) -> None:
    path = Path(output)
    try:
        problem = _problem(path, [Path(each) for each in inputs])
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
        # From Python 3.14, exists() and its kin hide errors such as a name that is too long.
        path.stat()
    if path.is_dir():
        return "this is a folder, not a file"
    if path.exists() and not path.is_file():
        return None
    if path.exists():
        # A C4.5 table is two files, and the user names only one of them.
        pairs = [each.with_suffix(suffix) for each in inputs for suffix in (".names", ".data") if each.suffix]
        if any(each.exists() and path.samefile(each) for each in inputs + pairs):
            return "this is also an input of the command, and would be lost"
        if not os.access(path, os.W_OK):
            return "cannot write this file: it is read-only"
    folder = path.resolve().parent
    if not folder.exists():
        return "cannot write this file: its folder does not exist"
    TemporaryFile(dir=folder).close()
    return None

"""From files, folders and patterns to a list of files. Windows leaves patterns to the program."""

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path

from hider_c import limits
from hider_c.errors import InputError, listed, printable
from hider_c.files import StrPath

PACKED_SUFFIXES = "gz|bz2|xz|zst|zip"
_TABLE_SUFFIXES = re.compile(
    rf"\.(csv|tsv|tab|txt|dat|data|log|lvm|xls[xmb]?|ods|parquet|pq|arff|{PACKED_SUFFIXES})"
)


def expand(data: StrPath | Iterable[StrPath], spared: object = None) -> tuple[list[Path], list[str]]:
    """Return each file once, and notices. A folder or a pattern never takes in the file ``spared``."""
    found: dict[Path, Path] = {}
    passed_over: list[str] = []
    spared_path = os.path.realpath(spared) if isinstance(spared, str | os.PathLike) else None
    for given in [data] if isinstance(data, str | os.PathLike) else data:
        if not isinstance(given, str | os.PathLike):
            raise InputError("the data must be a path, a list of paths, a data frame or a Table.")
        if not os.fspath(given):
            raise InputError("the path of the data is empty. For the current folder, give a dot.")
        path = Path(given)
        files = [path]
        is_pattern = bool(re.search(r"[*?[]", str(given))) and not os.path.lexists(path)
        if is_pattern or os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises on a name that is too long.
            matches = map(Path, glob.iglob(str(given), recursive=True)) if is_pattern else files  # noqa: PTH207
            files = [file for match in matches for file in _within(match, passed_over)]
            files = sorted((file for file in files if os.path.realpath(file) != spared_path), key=_natural)
            if not files:
                raise InputError(f"{printable(given)}: there is no data file here. Check the path.")
        for file in files:
            found.setdefault(Path(os.path.realpath(file)), file)
        if len(found) > limits.MAX_FILES:
            raise InputError(
                f"there are over {limits.MAX_FILES:,} files, the limit. Join some, or name fewer."
            )
    if not found:
        raise InputError("no data file is named.")
    return list(found.values()), [f"Not read, as no tables: {listed(passed_over)}."] * bool(passed_over)


def _within(path: Path, passed_over: list[str]) -> Iterable[Path]:
    if not path.is_dir():
        yield path
    for folder, folders, names in os.walk(path):
        folders[:] = [name for name in folders if not name.startswith((".", "__"))]
        # Office keeps a lock file beside each open workbook.
        for file in (Path(folder, name) for name in sorted(names) if not name.startswith((".", "~$"))):
            if _TABLE_SUFFIXES.fullmatch(file.suffix.lower()) and file.stem.lower() not in (
                "readme",
                "license",
            ):
                yield file
            else:
                passed_over.append(file.name)


def _natural(path: Path) -> list[str]:
    """Put 2.csv before 10.csv."""
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), part) for part in path.parts]

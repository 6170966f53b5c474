"""From a path to blocks of whole lines in UTF-8."""

import bz2
import codecs
import gzip
import io
import locale
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from compression import zstd
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np
lazy import chardet

from hider_c import limits
from hider_c.errors import InputError, printable, quoted

BLOCK_BYTES = 4 * 2**20

Stream = io.BufferedReader

_OPENERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": zstd.open,
}
_ZIP, _OLD_WORKBOOK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_FILLED_CELL = re.compile(rb'c r="([A-Z]{1,3})(\d{1,9})"[^>/]*+>')
# zipfile raises RuntimeError for a password and for an unknown method.
_DAMAGE = (
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
    lzma.LZMAError,
    zipfile.BadZipFile,
    zlib.error,
    zstd.ZstdError,
)
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")


class _Expanding(io.RawIOBase):
    """Unpacks a file, and stops one that grows out of all proportion."""

    def __init__(self, content: Any, packed: Stream) -> None:
        self._content, self._packed, self._size = content, packed, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count: int = self._content.readinto(buffer)
        except _DAMAGE as error:
            raise damaged(error) from error
        self._size += count
        if self._packed.seekable():
            check_expansion(self._size, self._packed.tell())
        return count


def unpacked(path: Path, stack: ExitStack) -> Stream:
    """Open a file, or the one file that it holds compressed."""
    stream = stack.enter_context(path.open("rb"))
    start = stream.peek(8)
    opener = next((opener for magic, opener in _OPENERS.items() if start.startswith(magic)), None)
    if start.startswith(_ZIP):
        try:
            archive = stack.enter_context(zipfile.ZipFile(stream))
            members = [member for member in archive.infolist() if not member.is_dir()]
            members = [member for member in members if not member.filename.startswith("__MACOSX/")]
            if {"[Content_Types].xml", "mimetype"}.intersection(archive.namelist()):
                check_expansion(sum(member.file_size for member in members), path.stat().st_size)
                _check_sheets(archive)
                stream.seek(0)
                return stream
            if len(members) != 1:
                raise InputError(
                    f"this archive holds {len(members):,} files. Unpack it, and name one of them."
                )
            content = archive.open(members[0])
        except InputError:
            raise
        except _DAMAGE as error:
            raise damaged(error) from error
    elif opener:
        content = opener(stream)
    else:
        return stream
    return io.BufferedReader(_Expanding(stack.enter_context(content), stream))


def is_workbook(stream: Stream) -> bool:
    return stream.peek(4).startswith((_ZIP, _OLD_WORKBOOK))


def seekable(stream: Stream) -> Any:
    return stream if stream.seekable() else io.BytesIO(stream.read())


def damaged(error: BaseException) -> InputError:
    return InputError(
        f"this file is damaged or cut off: {printable(str(error)[:200])}.\n  Export or copy it again."
    )


def check_expansion(size: int, packed_size: int) -> None:
    if size > max(limits.FREE_EXPANDED_BYTES, limits.MAX_EXPANSION * packed_size):
        raise InputError(
            f"this file unpacks to more than {limits.MAX_EXPANSION} times its size, which is the limit.\n"
            "  If it really is data, save it as plain CSV."
        )


def text_blocks(stream: Stream, encoding: str | None, notices: list[str]) -> Iterator[bytes]:
    """Give the text in blocks that end where a line does."""
    rest = b""
    for chunk in _as_utf8(stream, encoding, notices):
        # A final carriage return may be half of a Windows line end.
        end = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1
        if len(rest) + (chunk.find(b"\n") if end else len(chunk)) > limits.MAX_LINE_BYTES:
            raise InputError(
                f"a line is longer than the limit of {limits.MAX_LINE_BYTES // 2**20} MiB. Is this a table?"
            )
        # A short chunk is the last, and must stay with a last line that has no line end.
        if end and len(chunk) * 8 >= BLOCK_BYTES:
            yield b"".join((rest, memoryview(chunk)[:end]))
            rest = chunk[end:]
        else:
            rest += chunk
    if rest:
        yield rest if rest.endswith(b"\n") else rest + b"\n"


def lines_of(blocks: Iterable[bytes]) -> Iterator[str]:
    """Give each line, with its line end."""
    for block in blocks:
        yield from io.TextIOWrapper(io.BytesIO(block), encoding="utf-8")


def _check_sheets(archive: zipfile.ZipFile) -> None:
    """The workbook reader makes room for every cell up to the farthest, and cannot recover if that fails."""
    for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
        n_rows = n_columns = n_filled = 0
        with archive.open(name) as sheet:
            while chunk := sheet.read(BLOCK_BYTES):
                if cells := _FILLED_CELL.findall(chunk):
                    letters = max({column for column, _ in cells}, key=lambda column: (len(column), column))
                    column = sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1]))
                    n_rows, n_columns = max(n_rows, int(cells[-1][1])), max(n_columns, column)
                    n_filled += len(cells)
        if n_rows * n_columns > max(limits.FREE_SHEET_CELLS, limits.MAX_EXPANSION * n_filled):
            raise InputError(
                f"a sheet spans {n_rows:,} rows and {n_columns:,} columns but is nearly empty, and the limit "
                f"for that is {limits.FREE_SHEET_CELLS:,} cells.\n  Delete the stray cells outside the table."
            )


def _as_utf8(stream: Stream, encoding: str | None, notices: list[str]) -> Iterator[bytes]:
    decoder = None
    if encoding is not None:
        with suppress(LookupError, ValueError):
            # Unlike a plain look-up, this refuses codecs that are not for text, such as zlib.
            "".encode(encoding)
            decoder = codecs.getincrementaldecoder(encoding)()
        if decoder is None:
            raise InputError(f"there is no encoding {quoted(encoding)}. Try utf-8, cp1252 or utf-16.")
    try:
        while chunk := stream.read(BLOCK_BYTES):
            # Plain ASCII reads alike in every encoding, so the choice waits for a byte that tells.
            if decoder is None and (not chunk.isascii() or b"\0" in chunk[:4]):
                encoding = _encoding_of(chunk)
                if not encoding.lower().startswith("utf"):
                    notices.append(f"Read the text as {encoding}. If names look wrong, add --encoding.")
                decoder = codecs.getincrementaldecoder(encoding)()
            yield chunk if decoder is None else decoder.decode(chunk).replace("\ufeff", "").encode()
        if decoder is not None:
            decoder.decode(b"", final=True)
    except UnicodeError as error:
        raise InputError(
            f"this file is not all {printable(encoding)} text.\n"
            "  Name its encoding, as in --encoding cp1252, or save it again as UTF-8."
        ) from error


def _encoding_of(chunk: bytes) -> str:
    first = 0 if b"\0" in chunk[:4] else int(np.argmax(np.frombuffer(chunk, dtype=np.uint8) > 127))
    sample = chunk[max(first - 1000, 0) :][: 2**16]
    # An export has few accents to go by, so among several code pages a rare one wins by chance.
    code_page = locale.getencoding() if locale.getencoding().startswith("cp") else "cp1252"
    encoding = chardet.detect(sample, include_encodings=[*_UNICODE, code_page], prefer_superset=True)[
        "encoding"
    ]
    if encoding is None:
        raise InputError(
            "this is a binary file, not a table. Give CSV, a workbook, Parquet, ARFF, KEEL or C4.5 data."
        )
    return encoding

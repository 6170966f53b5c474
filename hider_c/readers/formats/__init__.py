"""A reader for each file format. Each gives a ``Source``, and none decides what a column holds."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from hider_c.errors import InputError
from hider_c.readers.formats import declared, delimited, frame, streams
from hider_c.readers.options import ReadOptions
from hider_c.readers.source import Source
lazy from hider_c.readers.formats.parquet import read_parquet
lazy from hider_c.readers.formats.workbook import read_workbook


@contextmanager
def open_source(
    path: Any, options: ReadOptions, wanted: Collection[str], keeps_rows: bool = False, forms: Any = None
) -> Iterator[Source]:
    """Open a frame, or a file by what it holds. The ``wanted`` names help to find the sheet and the header.

    With ``keeps_rows``, a row whose cells are all empty is a row like any other. ``forms`` is a list
    in which to keep what the files of one command have in common.
    """
    if not isinstance(path, Path):
        yield frame.read_frame(path, options.decimal)
        return
    with ExitStack() as stack:
        path, names_file = declared.c45_files(path)
        stream = streams.unpacked(path, stack)
        if streams.is_workbook(stream):
            yield read_workbook(stream, options, wanted, keeps_rows)
            return
        if options.sheet is not None:
            raise InputError("this is not a workbook, so it has no sheets. Leave out --sheet.")
        if stream.peek(4).startswith(b"PAR1"):
            yield read_parquet(stream)
            return
        notices: list[str] = []
        blocks = streams.text_blocks(stream, options.encoding, notices)
        head = next(blocks, b"")
        attributes = []
        if names_file:
            description = streams.text_blocks(streams.unpacked(names_file, stack), options.encoding, [])
            attributes = declared.c45_attributes(next(description, b"").decode())
        if attributes:
            source = declared.read_c45(attributes, chain([head], blocks))
        elif declared.is_arff(head):
            source = declared.read_arff(chain([head], blocks))
        else:
            source = delimited.read_delimited(
                head, blocks, options, wanted, keeps_rows, [] if forms is None else forms
            )
        source.notices.extend(notices)
        yield source

"""Parquet, through pyarrow."""

import json
from collections.abc import Generator, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from hider_c import limits
from hider_c.errors import InputError, listed, quoted
from hider_c.readers.formats import streams
from hider_c.readers.source import Source, check_cell_length, check_width
from hider_c.table import encoder, words
from hider_c.table.cells import Cells, Kind, Piece

try:
    import pyarrow as pa
    import pyarrow.parquet as pq
except ImportError as error:
    raise InputError("reading Parquet needs pyarrow. Run: pip install pyarrow") from error

_PIECE_CELLS = 2**22
# Without a buffer, pyarrow reads a whole row group at once, and that may be the whole file.
_BUFFER_BYTES = 2**16


def read_parquet(stream: streams.Stream) -> Source:
    content = streams.seekable(stream)
    with _reading():
        file = pq.ParquetFile(content)
        check_width(len(file.schema_arrow))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        # Each row costs at least a byte once it is read, however well it packs.
        size = sum(max(group.total_byte_size, group.num_rows) for group in groups)
        streams.check_expansion(size, content.seek(0, 2))
        fields = [field for field in file.schema_arrow if _is_plain(field.type)]
        others = [quoted(field.name) for field in file.schema_arrow if not _is_plain(field.type)]
        # Only dictionaries of text come back as dictionaries, so pandas notes its other categories.
        noted = (file.schema_arrow.pandas_metadata or {}).get("columns", [])
        coded = {column.get("field_name") for column in noted if column.get("pandas_type") == "categorical"}
        names = [field.name for field in fields]
        if len(set(names)) < len(names):
            raise InputError("two columns have the same name. Rename one of them.")
        # As dictionaries, a long text that is repeated is held once.
        file = pq.ParquetFile(
            content,
            metadata=file.metadata,
            read_dictionary=names,
            buffer_size=_BUFFER_BYTES,
            pre_buffer=False,
        )
        first = next(file.iter_batches(max(5000 // max(len(names), 1), 12), columns=names), None)
        sample = [[] if first is None else _sample(first.column(name)) for name in names]

    def pieces(kinds: Mapping[int, Kind]) -> Generator[Piece]:
        start = 1
        with _reading():
            for batch in file.iter_batches(
                _PIECE_CELLS // max(len(kinds), 8), columns=[names[index] for index in kinds]
            ):
                lines = np.arange(start, start := start + batch.num_rows)
                yield {
                    index: _cells(batch.column(names[index]), kind, lines) for index, kind in kinds.items()
                }

    typed = (cells for cells, field in zip(sample, fields, strict=True) if not _holds_numbers(field.type))
    return Source(
        list(map(encoder.clean, names)),
        sample,
        pieces,
        declared_categorical={
            index
            for index, field in enumerate(fields)
            if pa.types.is_dictionary(field.type) or field.name in coded
        },
        in_utc={index for index, field in enumerate(fields) if getattr(field.type, "tz", None)},
        decimal=words.decimal_mark(typed),
        line_word="row",
        notices=[f"Left out, as lists, records or raw bytes: {listed(others)}."] if others else [],
    )


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError, json.JSONDecodeError) as error:
        raise streams.damaged(error) from error


def _is_plain(kind: Any) -> bool:
    return not (
        pa.types.is_nested(kind)
        or pa.types.is_fixed_size_binary(kind)
        or isinstance(kind, pa.BaseExtensionType)
    )


def _holds_numbers(kind: Any) -> bool:
    return bool(
        pa.types.is_duration(kind)
        or pa.types.is_floating(kind)
        or pa.types.is_integer(kind)
        or pa.types.is_decimal(kind)
    )


def _sample(array: Any) -> list[str]:
    cells = _cells(array, "text", np.arange(1, len(array) + 1))
    return [text for text in cells.spread(cells.texts, "") if text]


def _cells(array: Any, kind: Kind, lines: Any) -> Cells:
    if pa.types.is_timestamp(array.type) or pa.types.is_duration(array.type):
        # A timestamp with a zone is stored in UTC, and one without as the clock on the wall read.
        return Cells.of_values(lines, array.to_numpy(zero_copy_only=False), kind)
    if kind == "number" and _holds_numbers(array.type):
        # By way of text, a decimal rounds as it would from CSV.
        exact = array.cast(pa.string()) if pa.types.is_decimal(array.type) else array
        numbers = exact if pa.types.is_float32(array.type) else exact.cast(pa.float64(), safe=False)
        return Cells(lines, numbers.to_numpy(zero_copy_only=False))
    if not pa.types.is_dictionary(array.type):
        array = array.cast(pa.string()).dictionary_encode()
    texts = array.dictionary.cast(pa.string()).fill_null("").to_numpy(zero_copy_only=False)
    codes = array.indices.cast(pa.int32()).fill_null(-1).to_numpy()
    cells = Cells(lines, None, codes, texts).without_unused_texts()
    if max(map(len, cells.texts), default=0) > limits.MAX_CELL_LENGTH:
        longest = int(np.argmax(list(map(len, cells.texts))))
        check_cell_length(len(cells.texts[longest]), f"row {cells.line_of(longest)}")
    return cells

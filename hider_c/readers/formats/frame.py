"""A data frame, read as a file with the same cells would be."""

from collections.abc import Generator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from hider_c.readers.source import Source
from hider_c.table import encoder, words
from hider_c.table.cells import Cells, Kind, Piece
from hider_c.table.frames import columns_of, sample_of


def read_frame(frame: Any, decimal: str | None) -> Source:
    """An index of times, or one with a name, counts as a column."""
    if isinstance(frame, pd.DataFrame):
        if isinstance(frame.index, pd.DatetimeIndex | pd.TimedeltaIndex) and frame.index.name is None:
            frame = frame.rename_axis("time")
        levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
        frame = frame.reset_index(levels) if levels else frame
    source = columns_of(frame)
    columns = [source.fetch(index) for index in range(source.shape[1])]
    sample = list(map(sample_of, columns))
    decimal = decimal or words.decimal_mark(
        texts for texts, values in zip(sample, columns, strict=True) if values.dtype.kind == "O"
    )

    def pieces(kinds: Mapping[int, Kind]) -> Generator[Piece]:
        lines = np.arange(1, source.shape[0] + 1)
        if len(lines):
            yield {
                index: Cells.of_values(lines, columns[index], kind, decimal) for index, kind in kinds.items()
            }

    types = getattr(frame, "dtypes", [""] * len(columns))
    return Source(
        list(map(encoder.clean, source.names or ())),
        sample,
        pieces,
        declared_categorical={
            index for index, kind in enumerate(types) if str(kind).lower().startswith(("categor", "enum"))
        },
        in_utc={index for index, values in enumerate(columns) if getattr(values.dtype, "tz", None)},
        decimal=decimal,
        line_word="row",
    )

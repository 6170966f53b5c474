"""Read a data file into a table."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from hider_c.data.frames import factorize, select_inputs, table_from
from hider_c.data.options import ReadOptions
from hider_c.data.schema import Schema
from hider_c.data.table import Table, recode
from hider_c.files import StrPath


def read_table(
    path: StrPath, target: str | None = None, *, schema: Schema | None = None, **options: Any
) -> Table:
    """Read a file, with the fields of ``ReadOptions`` as keywords."""
    import pandas as pd

    settings = ReadOptions(**options)
    frame = pd.read_csv(path, keep_default_na=False, na_values=[""])
    time = settings.time or (schema and schema.time)
    time = time or next((name for name in frame if name.lower() in ("time", "timestamp")), None)
    labels, classes = None, ()
    if target:
        frame = frame[frame[target].notna()]
        codes, names = factorize(frame.pop(target))
        classes = tuple(sorted(set(names)))
        labels = recode(codes, names, classes).astype("int32")
    texts = frame.pop(time).to_numpy(object) if time in frame else None
    if schema:
        columns = schema.columns
        values = tuple(each.astype("float32") for each in select_inputs(frame, schema, schema)[0])
    else:
        table = table_from(frame.drop(columns=list(settings.ignore)), settings.categorical)
        columns, values = table.schema.columns, table.values
    found = replace(Schema(columns, target or "", classes), time=None if texts is None else time)
    times = None if texts is None else pd.to_datetime(texts).to_numpy()
    return Table(found, values, len(frame), labels, times=times, time_texts=texts)


def read_pieces(path: StrPath, *, schema: Schema, **options: Any) -> Iterator[Table]:
    """Read a model's inputs in pieces."""
    yield read_table(path, schema=schema, **options)

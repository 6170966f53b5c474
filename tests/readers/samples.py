"""One small simulated table, and helpers that write and compare files."""

import csv
from types import SimpleNamespace

import numpy as np
from msgspec import structs

from hider_c import read_table
from hider_c.readers.reading import read_pieces
from hider_c.table.schema import Dialect

NAMES = ["Time", "Température", "flow", "mode", "running", "state"]
ROWS = [
    ["2026-01-30 10:00:00", "412.5", "125000.25", "Auto", "True", "normal"],
    ["2026-01-31 10:00:00", "-3.25", "1234", "Arrêt, à chaud", "False", "fault"],
    ["2026-02-01 10:00:00", "0.1", "950", "None", "True", "normal"],
    ["2026-02-02 10:00:00", "", "1300.75", "NA", "False", "fault"],
    ["2026-02-03 22:30:00", "1.234", "7", "Auto", "True", "normal"],
]


def as_csv(rows=(NAMES, *ROWS), lineterminator="\n", **dialect):
    # The csv module refuses a line end with a separator in it, so the ends are added here.
    lines = []
    csv.writer(SimpleNamespace(write=lines.append), **dialect).writerows(rows)
    return "".join(line.removesuffix("\r\n") + lineterminator for line in lines)


CLEAN = as_csv()


def write(folder, content, name="plant.csv"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(folder, content, target="state", **options):
    return read_table(write(folder, content), target, **options)


def predict(folder, content, schema, **options):
    return list(read_pieces(write(folder, content), schema=schema, **options))


def cells(table, name):
    """A column as plain values, with None for a missing one."""
    names = getattr(table.schema.column(name), "categories", None)
    return [
        None if np.isnan(each) else names[int(each)] if names else float(str(each)) for each in table[name]
    ]


def labels(table):
    return [table.schema.classes[each] for each in table.labels]


def times(table):
    return [str(each) for each in table.times.tolist()]


def content(table):
    """All that a model is made from, but for how the file was written."""
    when = None if table.times is None else times(table)
    return (
        structs.replace(table.schema, dialect=Dialect()),
        [each.tobytes() for each in table.values],
        labels(table),
        when,
    )

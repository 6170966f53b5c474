"""Typed columns in memory."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd

from hider_c.errors import InputError
from hider_c.table.schema import CategoricalColumn, Schema
lazy from hider_c.table.cells import Cells

Values = NDArray[np.float32]
Indexes = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Table:
    """Rows of inputs, with their labels, weights and times where those are known.

    Attributes
    ----------
    values
        One float32 array for each column of the schema. A category is its index in the column's
        ``categories``. NaN is a missing value.
    labels
        Indexes into ``schema.classes``.
    times
        When each row was recorded, with NaT where the file does not say. Rows are in the file's order.
    runs
        The number of each row's run, or None if there is only one. Holes in time are not counted here.
    files, paths
        Each row's index into the paths, if there are several.
    time_texts, previous_time
        Of a piece from ``read_pieces``: each row's time as the file spells it, and the last time of the piece
        before, if this one carries on its run.
    recording
        If rows were left out for want of a label, all the rows and the places of these among them. Whatever
        follows the log in time reads those.
    cells
        The raw cells of each input, if they were asked for.
    left_out
        The reason for each column that is not an input, the target, the time or the run.
    notices
        What the reader did that the user should know, one sentence each.
    """

    schema: Schema
    values: tuple[Values, ...]
    n_rows: int
    labels: NDArray[np.int32] | None = None
    weights: NDArray[np.float64] | None = None
    times: NDArray[np.datetime64] | None = None
    runs: NDArray[np.int32] | None = None
    files: NDArray[np.int32] | None = None
    paths: tuple[str, ...] = ()
    time_texts: NDArray[np.object_] | None = None
    previous_time: np.datetime64 | None = None
    recording: tuple[Table, NDArray[Any]] | None = None
    cells: tuple[Cells, ...] | None = None
    left_out: Mapping[str, str] = field(default_factory=dict)
    notices: tuple[str, ...] = ()

    def __len__(self) -> int:
        return self.n_rows

    def __getitem__(self, name: str) -> Values:
        return self.values[self.schema.positions[name]]

    def take(self, rows: NDArray[np.integer[Any]]) -> Table:
        """Return the rows with these indexes, in that order."""
        by_row = {
            name: getattr(self, name)
            for name in ("labels", "weights", "times", "runs", "files", "time_texts")
        }
        return replace(
            self,
            values=tuple(column[rows] for column in self.values),
            n_rows=len(rows),
            recording=self.recording and (self.recording[0], self.recording[1][rows]),
            cells=self.cells and tuple(column.take(rows) for column in self.cells),
            **{name: entries[rows] for name, entries in by_row.items() if entries is not None},
        )

    def only(self, names: Iterable[str]) -> Table:
        """Keep the named inputs, in their present order."""
        schema = self.schema.only(names)
        recording = self.recording and (self.recording[0].only(schema.positions), self.recording[1])
        values = tuple(self[name] for name in schema.positions)
        return replace(self, schema=schema, values=values, recording=recording, cells=None)

    def known_labels(self) -> Indexes:
        if self.labels is None:
            raise InputError("the table has no labels. Name the target when you read it.")
        return self.labels.astype(np.intp)

    def to_frame(self) -> pd.DataFrame:
        """Return the inputs, then the target, as a pandas frame indexed by time."""
        columns: dict[str, Any] = {}
        for column, values in zip(self.schema.columns, self.values, strict=True):
            columns[column.name] = values
            if isinstance(column, CategoricalColumn):
                columns[column.name] = pd.Categorical.from_codes(
                    category_codes(values), pd.Index(column.categories)
                )
        if self.labels is not None:
            columns[self.schema.target] = np.array(self.schema.classes, dtype=object)[self.labels]
        index = None if self.times is None else pd.Index(self.times, name=self.schema.time)
        return pd.DataFrame(columns, index=index)


def category_codes(values: Values) -> Indexes:
    """Give each category's index, or -1 where it is missing."""
    return np.fmax(values, -1).astype(np.intp)


def recode(codes: NDArray[Any], names: Sequence[str | None], categories: Sequence[str]) -> Values:
    """Turn indexes into ``names`` into indexes into ``categories``. Unknown, NaN and -1 become NaN."""
    positions: dict[str | None, int] = {name: index for index, name in enumerate(categories)}
    lookup = np.array([*(positions.get(name, np.nan) for name in names), np.nan], dtype=np.float32)
    recoded: Values = lookup.take(category_codes(codes) if codes.dtype.kind == "f" else codes)
    return recoded

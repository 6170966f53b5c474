"""Typed columns in memory."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from hider_c.data.schema import CategoricalColumn, Schema

if TYPE_CHECKING:
    import pandas as pd

Values = NDArray[np.float32]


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
    time_texts
        Each row's time as the file spells it. ``read_pieces`` gives these in place of ``times``.
    notices
        What the reader did that the user should know, one sentence each.
    """

    schema: Schema
    values: tuple[Values, ...]
    n_rows: int
    labels: NDArray[np.int32] | None = None
    weights: NDArray[np.float64] | None = None
    times: NDArray[np.datetime64] | None = None
    notices: tuple[str, ...] = ()
    time_texts: NDArray[np.object_] | None = None

    def __len__(self) -> int:
        return self.n_rows

    def __getitem__(self, name: str) -> Values:
        return self.values[self.schema.positions[name]]

    def take(self, rows: NDArray[np.integer[Any]]) -> Table:
        """Return the rows with these indexes, in that order."""
        return replace(
            self,
            values=tuple(column[rows] for column in self.values),
            n_rows=len(rows),
            labels=None if self.labels is None else self.labels[rows],
            weights=None if self.weights is None else self.weights[rows],
            times=None if self.times is None else self.times[rows],
            time_texts=None if self.time_texts is None else self.time_texts[rows],
        )

    def to_frame(self) -> pd.DataFrame:
        """Return the inputs, then the target, as a pandas frame indexed by time."""
        import pandas as pd

        columns: dict[str, Any] = {}
        for column, values in zip(self.schema.columns, self.values, strict=True):
            columns[column.name] = values
            if isinstance(column, CategoricalColumn):
                codes = np.nan_to_num(values, nan=-1).astype(np.int32)
                columns[column.name] = pd.Categorical.from_codes(codes, pd.Index(column.categories))
        if self.labels is not None:
            columns[self.schema.target] = np.array(self.schema.classes, dtype=object)[self.labels]
        index = None if self.times is None else pd.Index(self.times, name=self.schema.time)
        return pd.DataFrame(columns, index=index)


def recode(codes: NDArray[Any], names: Sequence[str], categories: Sequence[str]) -> Values:
    """Turn indexes into ``names`` into indexes into ``categories``. Unknown, NaN and -1 become NaN."""
    positions = {name: index for index, name in enumerate(categories)}
    lookup = np.array([*(positions.get(name, np.nan) for name in names), np.nan], dtype=np.float32)
    if codes.dtype.kind == "f":
        codes = np.fmax(codes, -1).astype(np.intp)
    recoded: Values = lookup.take(codes)
    return recoded

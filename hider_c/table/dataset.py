"""Rows as training and the figures see them: in the order of their recording, and of any number."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from hider_c.errors import InputError
from hider_c.table import series
from hider_c.table.frames import as_in_training
from hider_c.table.schema import Clock, Schema
from hider_c.table.series import Array, Series
from hider_c.table.stretches import NO_ROWS, Tally, marked, numbered
from hider_c.table.table import Indexes, Table
from hider_c.table.timeline import RESTART, clock_for, elapsed_between, filled, instants_of, timeline_of

FIRST_ROW: Indexes = np.zeros(1, dtype=np.intp)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Like a ``Table``, but its rows come by run and in the order of time, and its columns may be on disk.

    Attributes
    ----------
    times
        In microseconds. A row that had none has that of the row before it in the file.
    run_starts
        The first row of each run. Holes in time are not counted here.
    rows
        Where each row stood when it was read, or None if none has moved.
    recording
        If rows were left out for want of a label, all the rows, with -1 as the label of those.
    """

    schema: Schema
    values: tuple[Series, ...]
    n_rows: int
    labels: Series | None = None
    weights: NDArray[np.float64] | None = None
    times: Series | None = None
    run_starts: Indexes = field(default_factory=FIRST_ROW.view)
    rows: Series | None = None
    recording: Dataset | None = None
    paths: tuple[str, ...] = ()
    left_out: Mapping[str, str] = field(default_factory=dict)
    notices: tuple[str, ...] = ()

    @classmethod
    def of(cls, table: Table) -> Dataset:
        whole, labels, weights = table, table.labels, table.weights
        if table.recording is not None and table.times is not None:
            whole, places = table.recording
            weights = (
                None if weights is None else np.bincount(places, weights, whole.n_rows).astype(np.float64)
            )
            labels = np.full(whole.n_rows, -1, dtype=np.int32)
            labels[places] = table.known_labels()
        times = None if whole.times is None else filled(instants_of(whole.times))
        data = cls(table.schema, whole.values, whole.n_rows, labels, weights, times)
        data = replace(data, paths=table.paths, left_out=table.left_out, notices=table.notices)
        if whole.times is not None or whole.runs is not None:
            order = timeline_of(whole).order
            if (np.diff(order) < 0).any():
                data = data.moved(lambda column: column[order])
            if whole.runs is not None:
                data = replace(data, run_starts=np.flatnonzero(np.diff(whole.runs[order], prepend=-1)))
        return data if whole is table else data.labelled()

    def __getitem__(self, name: str) -> Series:
        return self.values[self.schema.positions[name]]

    @property
    def parts(self) -> list[slice]:
        return self.parts_for(*self.values)

    @property
    def whole(self) -> Dataset:
        """All the rows, which whatever follows the log in time must read."""
        return self.recording or self

    def parts_for(self, *columns: Series | None) -> list[slice]:
        """Cut the rows for a pass that reads these columns, the labels and the times."""
        return series.parts(np.broadcast_to(0, self.n_rows), self.labels, self.times, *columns)

    def known_labels(self) -> Series:
        if self.labels is None:
            raise InputError("the table has no labels. Name the target when you read it.")
        return self.labels

    def class_sizes(self) -> Indexes:
        return class_sizes(self.known_labels(), len(self.schema.classes))

    def inputs(self, wanted: Schema) -> list[Series]:
        """Give a model's inputs, typed as in its training."""
        conversions = (as_in_training(self.schema, column) for column in wanted.columns)
        return [series.mapped(convert, self.values[index]) for index, convert in conversions]

    def elapsed_ms(self, part: slice) -> NDArray[np.uint32]:
        """Give each row's time since the one before, or ``RESTART``."""
        assert self.times is not None
        return elapsed_between(series.with_previous(self.times, part), marked(self.run_starts, part))

    def breaks(self, clock: Clock | None) -> Indexes:
        """Give the first row of each run, and the first after each hole."""
        if self.times is None or clock is None:
            return self.run_starts
        # Labels may come far less often than readings, as a laboratory's do.
        own = self.recording and self.own_clock()
        gap_ms = max(clock.max_gap_ms, own.max_gap_ms if own else 0)
        return series.rows_where(lambda part: self.elapsed_ms(part) > gap_ms, self.parts_for())[:]

    def own_clock(self, period_ms: int | None = None) -> Clock | None:
        """Take the period and the longest gap from the steps. Rows without two times have neither."""
        elapsed = map(self.elapsed_ms, () if self.times is None else self.parts_for())
        return clock_for(Tally.of(steps[steps != RESTART] for steps in elapsed), period_ms)

    def only(self, names: Iterable[str]) -> Dataset:
        """Keep the named inputs, in their present order."""
        schema = self.schema.only(names)
        recording = self.recording and self.recording.only(schema.positions)
        values = tuple(self[name] for name in schema.positions)
        return replace(self, schema=schema, values=values, recording=recording)

    def moved(self, move: Callable[[Series], Series]) -> Dataset:
        """Pick or sort the rows of each column alike. The runs are left to the caller."""
        rows = series.row_numbers(self.parts) if self.rows is None else self.rows
        labels, times = (None if column is None else move(column) for column in (self.labels, self.times))
        return replace(
            self,
            values=tuple(map(move, self.values)),
            n_rows=len(rows := move(rows)),
            labels=labels,
            weights=None if self.weights is None else move(self.weights)[:],
            times=times,
            rows=rows,
        )

    def subset(self, is_kept: Series, restarts: Indexes = NO_ROWS) -> Dataset:
        """Keep some rows. A run starts at each of the ``restarts``, or at the next row that is kept."""
        if self.recording is not None:
            whole, labels = self.recording, self.recording.known_labels()
            places = series.rows_where(lambda part: labels[part] >= 0, series.parts(labels))
            return whole.subset(self.over_recording(is_kept), places[restarts]).labelled()
        rows, starts = (
            series.rows_where(is_kept.__getitem__, series.parts(is_kept)),
            np.r_[self.run_starts, restarts],
        )
        starts = np.unique(sum(rows[part].searchsorted(starts) for part in series.parts(rows)))
        data = self.moved(lambda column: series.picked(column, rows))
        return replace(data, run_starts=starts[starts < max(len(rows), 1)])

    def labelled(self) -> Dataset:
        """Set aside the rows without a label."""
        is_labelled = series.mapped(_is_label, self.known_labels())
        if all(is_labelled[part].all() for part in series.parts(is_labelled)):
            return self
        return replace(self.subset(is_labelled), recording=None if self.times is None else self)

    def table(self) -> Table:
        """Bring the rows into memory, in this order."""
        everything = slice(0, self.n_rows)
        return Table(
            self.schema,
            tuple(column[:] for column in self.values),
            self.n_rows,
            None if self.labels is None else self.labels[:],
            self.weights,
            None if self.times is None else self.times[:].view("datetime64[us]"),
            numbered(self.run_starts, everything).astype(np.int32) if len(self.run_starts) > 1 else None,
            paths=self.paths,
            left_out=self.left_out,
            notices=self.notices,
        )

    def over_recording(self, column: Series) -> Series:
        """Give each row of the recording its entry, or if it has no label the next entry, or 0."""

        def pieces(labels: Series) -> Iterator[Array]:
            n_before = 0
            for part in series.parts(labels):
                is_labelled = labels[part] >= 0
                following = is_labelled.cumsum() - is_labelled
                own = column[n_before : n_before + following[-1] + 1]
                yield np.append(own, np.zeros(1, own.dtype))[following]
                n_before += series.n_true(is_labelled)

        return column if self.recording is None else series.joined(pieces(self.recording.known_labels()))


def as_dataset(data: Table | Dataset) -> Dataset:
    return data if isinstance(data, Dataset) else Dataset.of(data)


def class_sizes(labels: Series, n_classes: int) -> Indexes:
    """Count the rows of each class. The label -1 is none."""
    sizes = [np.bincount(labels[part] + 1, minlength=n_classes + 1)[1:] for part in series.parts(labels)]
    total: Indexes = np.sum(sizes, axis=0)
    return total


def _is_label(labels: Array) -> Array:
    return labels >= 0

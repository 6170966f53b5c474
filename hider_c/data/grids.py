"""Wide and long files alike, as rows with a column for each tag."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hider_c.data import long, time_column
from hider_c.data.columns import Typist, listed
from hider_c.data.options import DEFAULT_MAX_AGE, ReadOptions, seconds
from hider_c.data.source import Cells, Collector, Kind, Names, Piece, Source, check_size, check_width
from hider_c.data.times import Instants
from hider_c.errors import InputError, quoted

_PIECE_CELLS = 2**22
_LARGEST_EXACT_COUNT = 2**24


class Grid(NamedTuple):
    """Some rows. Each part is worked out when it is asked for."""

    n_rows: int
    cells: Callable[[int], Cells]
    times: Callable[[], Instants]
    time_texts: Callable[[], NDArray[np.object_]]


class Wide:
    """A file that already has a column for each tag."""

    def __init__(self, source: Source, time: list[int], typist: Typist, options: ReadOptions) -> None:
        self._source, self._typist, self._options = source, typist, options
        self.names = Names([name or f"x{index}" for index, name in enumerate(source.names)])
        self.time = time
        self.time_name = "+".join(self.names.names[index] for index in time) or None
        self.units, self.sample = source.units, source.sample
        self.unnamed = {index for index, name in enumerate(source.names) if not name}
        self.declared_categorical, self.declared_unused = source.declared_categorical, source.declared_unused

    def whole(self, kinds: Mapping[int, Kind]) -> Grid:
        return self._grid(self.read_all(kinds))

    def pieces(self, kinds: Mapping[int, Kind]) -> Iterator[Grid]:
        return map(self._grid, self._pieces({**kinds, **dict.fromkeys(self.time, "text")}))

    def read_all(self, kinds: Mapping[int, Kind]) -> Piece:
        times = {index: time_column.kind(self.sample[index]) for index in self.time}
        columns: dict[int, Collector] = {}
        lines, n_rows = [], 0
        for piece in self._pieces({**kinds, **times}):
            lines.append(next(iter(piece.values())).lines)
            check_size(n_rows := n_rows + len(lines[-1]), len(piece))
            for index, cells in piece.items():
                if index not in columns:
                    # Times, and ids or codes past float32's whole numbers, need every digit.
                    is_exact = (
                        index in times or (abs(cells.filled_numbers()[:100]) >= _LARGEST_EXACT_COUNT).any()
                    )
                    columns[index] = Collector(np.float64 if is_exact else np.float32)
                columns[index].add(cells)
        every_line = np.concatenate(lines)
        return {index: columns.pop(index).joined(every_line) for index in list(columns)}

    def read_times(self, piece: Piece, series: NDArray[Any] | None = None) -> Instants:
        columns = [(self.names.names[index], piece[index]) for index in self.time]
        return time_column.read(columns, self._typist, self._options.date_order, series)

    def _pieces(self, kinds: Mapping[int, Kind]) -> Iterator[Piece]:
        # A model with only a default rule reads no column, but still needs the rows counted.
        with closing(self._source.pieces(kinds or {0: "text"})) as pieces:
            if (first := next(pieces, None)) is None:
                raise InputError("there are column names, but no rows. Export the data again.")
            yield first
            yield from pieces

    def _grid(self, piece: Piece) -> Grid:
        self._typist.settle_decimal(piece.values())
        return Grid(
            len(next(iter(piece.values())).lines),
            piece.pop,
            lambda: self.read_times(piece),
            lambda: time_column.texts([piece[index] for index in self.time]),
        )


class Long:
    """A file with a row for each reading. Tags may come in any order, so it is read whole."""

    def __init__(
        self, source: Source, time: list[int], typist: Typist, options: ReadOptions, target: str | None
    ) -> None:
        wide = Wide(source, time, typist, options)
        label = [] if target is None else wide.names.matches(target)[:1]
        roles = long.find_roles(source, time, label)
        kinds: dict[int, Kind] = {index: "text" for index in (*roles, *label) if index is not None}
        whole = wide.read_all(kinds | {roles.value: "number"})
        series, tags = long.tags_of(whole.pop(roles.tag))
        check_width(len(tags))
        if not tags:
            raise InputError("no row names a tag. If each tag has a column, add --layout wide.")
        if series.min() < 0:
            rows = np.flatnonzero(series >= 0)
            series, whole = series[rows], {index: cells.take(rows) for index, cells in whole.items()}
        typist.settle_decimal([whole[roles.value]])
        good = np.ones(len(series), dtype=bool)
        if roles.quality is not None:
            good = long.good_rows(source.names[roles.quality], whole[roles.quality], options.good_quality)
        instants = wide.read_times(whole, series)
        self._max_age = options.max_age or DEFAULT_MAX_AGE
        self._pivot = long.Pivot(instants, series, good, seconds(self._max_age))
        if not len(self._pivot.times):
            raise InputError(
                f"column {quoted(wide.time_name)}: no row has a time. Name the time column with --time."
            )
        self._columns = [(self._pivot, tag, whole[roles.value]) for tag in range(len(tags))]
        for index in label:
            labels = long.Pivot(instants, np.zeros_like(series), np.ones_like(good), 0)
            self._columns.append((labels, 0, whole[index]))
        self._time_cells = [whole[index] for index in time]
        self._notices, self._too_old = source.notices, dict.fromkeys(range(len(self._columns)), 0)
        self._notices.append(
            f"This is a long export: {len(series):,} readings of {len(tags):,} tags at "
            f"{len(self._pivot.times):,} times. A good reading is held for up to {self._max_age}."
        )
        if roles.quality is not None and not good.all():
            self._notices.append(long.quality_notice(source.names[roles.quality], whole[roles.quality], good))
        if alike := long.alike_tags(tags):
            self._notices.append(
                f"These tags differ only in spelling, and are kept apart: {listed(alike)}. "
                "If they are one tag, give it one spelling."
            )
        self.names = Names([*tags, *(source.names[index] for index in label)], "tag")
        self.time_name, self.units = wide.time_name, long.units_of(whole, roles, series)
        self.sample: list[list[str]] = [[] for _ in self._columns]
        self.time: Collection[int] = ()
        self.unnamed = self.declared_categorical = self.declared_unused = set[int]()

    def whole(self, kinds: Mapping[int, Kind]) -> Grid:
        check_size(len(self._pivot.times), len(kinds))
        return self._grid(slice(None))

    def pieces(self, kinds: Mapping[int, Kind]) -> Iterator[Grid]:
        size = _PIECE_CELLS // max(len(kinds), 16)
        return (self._grid(slice(start, start + size)) for start in range(0, len(self._pivot.times), size))

    def late_notices(self) -> list[str]:
        stale = [
            f"{quoted(self.names.names[tag])} ({count:,})" for tag, count in self._too_old.items() if count
        ]
        if not stale:
            return []
        return [
            f"Values older than {self._max_age} count as missing: {listed(stale)}. "
            "If a tag is logged only when it changes, add a longer --max-age."
        ]

    def _grid(self, span: slice) -> Grid:
        def cells(index: int) -> Cells:
            pivot, tag, values = self._columns[index]
            rows, n_too_old = pivot.held(tag, span)
            self._too_old[index] += n_too_old
            return values.take(rows)

        times, rows = self._pivot.times[span], self._pivot.first_rows[span]
        return Grid(
            len(times),
            cells,
            lambda: times,
            lambda: time_column.texts([each.take(rows) for each in self._time_cells]),
        )


def arranged(
    source: Source,
    typist: Typist,
    options: ReadOptions,
    target: str | None,
    inputs: Collection[str] | None,
    time: str | None,
) -> Wide | Long:
    """Find the time column and the file's layout. ``inputs`` and ``time`` are a model's, if there is one."""
    names = Names(source.names)
    spoken_for = [
        *([] if target is None else [target]),
        *([*options.keep, *options.categorical] if inputs is None else inputs),
    ]
    found = time_column.find(
        source, options.time, time, {index for name in spoken_for for index in names.matches(name)}
    )
    is_long = options.layout == "long"
    if options.layout is None and found and long.names_long_columns(source.names):
        if inputs:
            is_long = not all(map(names.matches, inputs))
        else:
            # With the label in a column of its own, only repeated times tell a long file from a wide one.
            stamps = list(zip(*(source.sample[index] for index in found), strict=False))
            is_long = target is None or not names.matches(target) or len(set(stamps)) <= 0.6 * len(stamps)
    return Long(source, found, typist, options, target) if is_long else Wide(source, found, typist, options)

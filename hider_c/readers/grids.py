"""Wide and long files alike, one or many, as rows with a column for each tag."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hider_c.errors import InputError, NoLabelsError, counted, listed, printable, quoted
from hider_c.readers import dates, long, time_column, times
from hider_c.readers.formats import open_source
from hider_c.readers.options import ReadOptions
from hider_c.readers.quality import Qualities
from hider_c.readers.shelf import Shelf
from hider_c.readers.source import Source
from hider_c.readers.stack import RUN, Grid, Stack, file_of, line_of
from hider_c.readers.time_column import Stamps, TimeReader
from hider_c.table import encoder, words
from hider_c.table.cells import Cells, Kind
from hider_c.table.columns import ColumnEncoder
from hider_c.table.names import Names
from hider_c.table.schema import Dialect, NumericColumn, Schema
from hider_c.table.series import count_where, joined, parts
from hider_c.table.timeline import NO_TIME, Instants


class _Plan(NamedTuple):
    """What each column of a file is for. ``qualities`` has the columns that each quality speaks for."""

    time: list[int]
    names: dict[int, str]
    kinds: dict[int, Kind]
    qualities: dict[int, list[int]]
    is_long: bool


class Files:
    """Reads the files of one command, or a frame, and gathers what they show about themselves.

    ``targets`` are the names that the column of labels may have, the first that a file has being the one.
    Without ``needs_times``, times that cannot be read are passed over with a notice.
    """

    def __init__(
        self,
        sources: Sequence[Any],
        targets: Sequence[str],
        model: Schema | None,
        options: ReadOptions,
        *,
        needs_times: bool,
    ) -> None:
        self._sources, self._targets, self._model, self._options = sources, targets, model, options
        self._needs_times, self._has_bad_times = needs_times, False
        self._remembered = model.dialect if model else Dialect()
        self._inputs = list(model.positions) if model else []
        self._wanted = [*targets, *self._inputs]
        self._plans: dict[object, _Plan] = {}
        self._wide, self._long = Stack(), Stack()
        self._n_files_with: Counter[str] = Counter()
        self._notices: dict[str, None] = {}
        self._last_time = 0
        self.qualities = Qualities(options, self._remembered)
        self.pivot: long.Pivot | None = None
        self.noun, self._line_word, self.has_offset = "column", "line", False
        self.headings: dict[str, None] = {}
        self.left_out: dict[str, str] = {}
        self.declared_categorical: set[str] = set()
        self.unnamed: set[str] = set()
        self.time_name: str | None = None
        self.run_name: str | None = None
        self.date_order = options.date_order
        self.missing = tuple(sorted({*self._remembered.missing, *options.missing}))
        self.encoding = self._encoder(None)

    def grids(self, most_cells: float, *, keeps_rows: bool) -> Iterator[Grid]:
        """Give the rows, about ``most_cells`` at a time for as long as they come in the order of time."""
        for _ in self._stacked(keeps_rows):
            # Both passes of the hour in which clocks go back must be in one piece.
            slack = 8 if self._wide.may_end_in_repeated_hour() else 1
            if self._wide.n_cells > slack * most_cells and not self._long.n_rows:
                if self._wide.is_in_order():
                    yield self._grid()
                else:
                    most_cells = np.inf
        if self._wide.n_rows or self._long.n_rows:
            yield self._grid()

    def shelved_grid(
        self, most_cells: float, progress: Callable[[int], None], *, keeps_rows: bool
    ) -> Grid | None:
        """Give all the rows. Those of wide files go to disk if they have more than ``most_cells``."""
        shelf, n_rows = Shelf(), 0
        for n_new in self._stacked(keeps_rows):
            progress(n_rows := n_rows + n_new)
            if self._wide.n_cells > most_cells:
                shelf.add(self._wide)
                self._wide = self._wide.emptied()
        if shelf and self._wide.n_rows:
            shelf.add(self._wide)
        return self._grid(shelf or None) if n_rows else None

    def line_name(self, line: int) -> str:
        where = f" of {printable(self._sources[file_of(line)])}" if len(self._sources) > 1 else ""
        return f"{self._line_word} {line_of(line)}{where}"

    def notices(self) -> list[str]:
        n_files = max(self._n_files_with.values(), default=0)
        lacking = [
            f"{quoted(name)} ({counted(n_files - count, 'file')})"
            for name, count in self._n_files_with.items()
            if count < n_files
        ]
        return [
            *self._notices,
            *[f"Some files lack a column, which is missing in their rows: {listed(lacking)}."]
            * bool(lacking),
            *self.qualities.notices(),
            *self.encoding.notices(),
            *(self.pivot.notices() if self.pivot else ()),
        ]

    def _encoder(self, source: Source | None) -> ColumnEncoder:
        return ColumnEncoder(
            Dialect(self.missing, self._remembered.decimal),
            lenient=self._model is not None,
            decimal=self._options.decimal or (source.decimal if source else None),
            points_in_doubt=source is not None and source.points_in_doubt,
            line_name=self.line_name,
        )

    def _stacked(self, keeps_rows: bool) -> Iterator[int]:
        """Stack the pieces of each file, and pause after each with its number of rows."""
        opened = partial(
            open_source, options=self._options, wanted=self._wanted, keeps_rows=keeps_rows, forms=[]
        )
        for number, given in enumerate(self._sources):
            with named_errors(given), opened(given) as source:
                yield from self._read(source, number, keeps_rows)
                self._notices |= dict.fromkeys(source.notices[: None if len(self._notices) < 8 else 0])
        self.qualities.check_understood()

    def _read(self, source: Source, number: int, keeps_rows: bool) -> Iterator[int]:
        if number == 0:
            self.encoding, self._line_word = self._encoder(source), source.line_word
        self.encoding.points_in_doubt |= source.points_in_doubt
        self.date_order = self.date_order or source.date_order
        key = (*source.names, *source.units.items())
        plan = self._plans[key] = self._plans.get(key) or self._plan(source)
        if bool(plan.time) != (self.time_name is not None):
            raise InputError(
                "some files have a time column and others have none. Name it with --time, or add --time none."
            )
        clock = TimeReader(source, plan.time, self._options.time_format, self._remembered.time_format)
        kinds: dict[int, Kind] = {**plan.kinds, **dict.fromkeys(plan.qualities, "text"), **clock.kinds}
        if not plan.is_long:
            self._n_files_with.update(name for name in plan.names.values() if name != RUN)
        n_rows = 0
        # A model with only a default rule reads no column, but still needs the rows counted.
        with closing(source.pieces(kinds or {0: "text"})) as pieces:
            for piece in pieces:
                lines = next(iter(piece.values())).lines
                for index, owners in plan.qualities.items():
                    good = self.qualities.good_rows(source.names[index], piece[index])
                    for owner in owners:
                        piece[owner] = piece[owner].blanked(good)
                cells = {
                    name: self._respelt(piece[index], kinds[index], source)
                    for index, name in plan.names.items()
                }
                stamps = None
                with self._passing_over_bad_times():
                    stamps = clock.read(piece) if plan.time and not self._has_bad_times else None
                time_cells = [
                    piece[index] for index in plan.time if keeps_rows and not clock.is_fraction(index)
                ]
                (self._long if plan.is_long else self._wide).add(lines, number, cells, stamps, time_cells)
                n_rows += len(lines)
                yield len(lines)
        if not n_rows and len(self._sources) == 1:
            raise InputError("there are column names, but no rows. Export the data again.")

    def _respelt(self, cells: Cells, kind: Kind, source: Source) -> Cells:
        """Settle the likes of 1,234 now, in a file whose decimal mark is not that of the first."""
        if kind != "number" or source.decimal in (None, self.encoding.decimal) or not len(cells.texts):
            return cells
        texts = [
            f"{encoder.read_number(text, '', source.decimal):.17e}"
            if (found := words.number(text)) and found.is_ambiguous
            else text
            for text in cells.texts
        ]
        return cells._replace(texts=np.array(texts, dtype=object))

    def _plan(self, source: Source) -> _Plan:
        options, names = self._options, Names(source.names)
        self.headings |= dict.fromkeys(source.names)
        spoken_for = matching(
            names, [*self._wanted, *(() if self._model else (*options.keep, *options.categorical))]
        )
        run_name = options.run or self._remembered.run
        run = [] if run_name is None else names.matches(run_name)[:1]
        if options.run is not None and not run and options.run.lower() != "none":
            names.find(options.run, "to take runs from")
        self.run_name = source.names[run[0]] if run else self.run_name
        time = time_column.find(
            source,
            options.time,
            self.time_name or (self._model.time if self._model else None),
            {*spoken_for, *run},
        )
        if time and not self._plans:
            self.time_name = "+".join(source.names[index] or f"x{index}" for index in time)
        label = [index for name in self._targets for index in names.matches(name)][:1]
        if set(label) & set(time):
            raise InputError(
                f"column {quoted(self._targets[-1])} cannot be both the target and the time. Name another."
            )
        ignored = matching(names, options.ignore)
        free = [index for index in range(len(source.names)) if index not in {*time, *run, *label, *ignored}]
        plan = self._long_plan(source, time, free, label) or self._wide_plan(
            source, time, free, label, spoken_for
        )
        if run and run[0] in plan.names:
            raise InputError(
                f"column {quoted(self.run_name)} cannot name the runs and be read too. Add --run none."
            )
        for index in run:
            plan.names[index], plan.kinds[index] = RUN, "text"
        self.left_out |= {source.names[index]: "ignored" for index in ignored}
        return plan

    def _long_plan(self, source: Source, time: list[int], free: list[int], label: list[int]) -> _Plan | None:
        options, names = self._options, Names(source.names)
        is_asked = options.layout == "long" or options.tag is not None or options.value is not None
        absent = [name for name in (self._inputs if label else self._wanted) if not names.matches(name)]
        has_inputs = bool(self._inputs) and set(absent).isdisjoint(self._inputs)
        if options.layout == "wide" or (not is_asked and (has_inputs or not time)):
            return None
        given = [
            own or (known if known and names.matches(known) else None)
            for own, known in ((options.tag, self._remembered.tag), (options.value, self._remembered.value))
        ]
        roles, quality = long.find_roles(source, time, free, given, absent), None
        if roles is None and is_asked:
            roles, quality = long.roles_in_order(source, time, free)
        is_sure = is_asked or (absent and len(self._sources) == 1)
        if roles is None or not (is_sure or long.is_long(source, roles, time, bool(label))):
            return None
        rest = [index for index in free if index not in roles]
        quality = self.qualities.of_long(source, rest) or ([] if options.quality else quality or [])
        self.left_out |= {
            source.names[index]: "not of a long export"
            for index in rest
            if index not in quality and source.sample[index]
        }
        read = {
            roles.tag: long.TAG,
            roles.value: long.VALUE,
            **{index: source.names[index] for index in label},
        }
        read |= {} if roles.unit is None else {roles.unit: long.UNIT}
        kinds: dict[int, Kind] = {index: "number" if index == roles.value else "text" for index in read}
        return _Plan(time, read, kinds, {index: [roles.value] for index in quality}, is_long=True)

    def _wide_plan(
        self, source: Source, time: list[int], free: list[int], label: list[int], spoken_for: set[int]
    ) -> _Plan:
        names = Names([name or f"x{index}" for index, name in enumerate(source.names)])
        if len(self._sources) == 1:
            label = [
                names.find(name, "to take labels from", NoLabelsError)
                for name in self._targets[-1:]
                if not label
            ] or label
            for name in self._inputs:
                names.find(name, "for the model to read")
        owners = self.qualities.of_wide(
            source, [index for index in free if index not in spoken_for], bool(time)
        )
        kinds: dict[int, Kind] = dict.fromkeys(label, "text")
        if label and len(self._targets) > 1 and not names.matches(self._targets[0]):
            kinds[label[0]] = "number"
            source.units.setdefault(label[0], words.shared_unit(source.sample[label[0]]))
        read: dict[int, str] = {}
        if self._model:
            for column in self._model.columns:
                for index in names.matches(column.name):
                    kinds[index] = "number" if isinstance(column, NumericColumn) else "text"
        else:
            kept, coded = (
                matching(names, given) for given in (self._options.keep, self._options.categorical)
            )
            for index in free:
                name, sample = names.names[index], source.sample[index]
                if index in owners or (index in source.declared_unused and index not in kept | coded):
                    self.left_out[name] = "a quality" if index in owners else "declared unused"
                elif index not in kept | coded and time_column.is_time(name, sample):
                    self.left_out[name] = "a time"
                elif index not in kinds:
                    is_text = index in coded or index in source.declared_categorical
                    source.units.setdefault(index, words.shared_unit(sample))
                    is_text = is_text or not self.encoding.starts_with_numbers(sample, source.units[index])
                    kinds[index] = "text" if is_text else "number"
        for index in sorted(kinds):
            names.find(names.names[index], "to read")
            read[index] = name = self._wide.name_for(names.names[index], names.exact)
            self.declared_categorical |= {name} if index in source.declared_categorical else set()
            self.unnamed |= set() if source.names[index] else {name}
            if (unit := source.units.get(index)) and _unit_key(unit) != _unit_key(
                self._wide.units.setdefault(name, unit)
            ):
                raise InputError(
                    f"column {quoted(name)} is in {quoted(unit)} here, "
                    f"but in {quoted(self._wide.units[name])} in an "
                    "earlier file.\n  Export it in one unit, or leave it out with --ignore."
                )
        readings = {
            quality: [index for index in own if index in read and index not in label]
            for quality, own in owners.items()
        }
        return _Plan(
            time, read, kinds, {quality: own for quality, own in readings.items() if own}, is_long=False
        )

    def _grid(self, shelf: Shelf | None = None) -> Grid:
        """Hand over all that has been stacked."""
        notices: list[str] = []
        grids = [self._timed(*self._long.finished(), notices)] if self._long.n_rows else []
        if shelf or self._wide.n_rows:
            wide, stamps = shelf.finished(self._wide.units) if shelf else self._wide.finished()
            grids.append(self._timed(wide, stamps, notices))
            if wide.times is not None and not wide.has_offset:
                wide.times, as_written = dates.through_clock_changes(wide.times), wide.times
                repeat = "An hour repeats where the clocks go back. Its rows are kept in their order."
                notices += [repeat] * (wide.times is not as_written)
        if self._long.n_rows:
            self.pivot, self.noun = long.Pivot(grids[0], self._options, self._remembered, notices), "tag"
            grids[0] = self.pivot.grid
            self.headings |= dict.fromkeys(grids[0].columns)
        self._wide, self._long = self._wide.emptied(), Stack()
        self._notices |= dict.fromkeys(notices)
        return grids[0] if len(grids) == 1 else Stack.of_grids(grids)

    def _timed(self, grid: Grid, stamps: Stamps | None, notices: list[str]) -> Grid:
        def place(line: int) -> str:
            return f"{self.line_name(line)}, column {quoted(self.time_name)}"

        with self._passing_over_bad_times():
            if stamps is not None and not self._has_bad_times:
                known = self._remembered.date_order
                order, is_settled = dates.settled_order(stamps, self.date_order, known, place, notices)
                pieces = dates.dated(stamps, order)
                grid.times = instants = joined(
                    map(self._over_midnight, pieces) if stamps.is_time_of_day else pieces
                )
                grid.has_offset = self.has_offset = stamps.has_offset
                self.date_order = order if is_settled else None
                if n_undated := count_where(lambda part: instants[part] == NO_TIME, parts(instants)):
                    notices.append(f"{n_undated:,} rows have no time.")
        return grid

    def _over_midnight(self, instants: Instants) -> Instants:
        """Count the days of times that have no date. A long step back is midnight."""
        if (known := instants != NO_TIME).any():
            steps = np.diff(instants[known], prepend=self._last_time % times.DAY)
            instants[known] += times.DAY * (self._last_time // times.DAY + (steps < -times.DAY // 2).cumsum())
            self._last_time = instants[known][-1]
        return instants

    @contextmanager
    def _passing_over_bad_times(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if self._needs_times or any(plan.is_long for plan in self._plans.values()):
                raise
            self._has_bad_times = True
            self._notices[f"The times are not used: {encoder.clean(str(error))}"] = None


def matching(names: Names, given: Collection[str]) -> set[int]:
    return {index for name in names.split(given) for index in names.matches(name)}


@contextmanager
def named_errors(*sources: Any) -> Iterator[None]:
    """Begin the message of any error with the file that it is about, if that is one file."""
    path = printable(sources[0]) if len(sources) == 1 and isinstance(sources[0], Path) else None
    try:
        yield
    except InputError as error:
        if path is not None and not error.names_its_file:
            joint = ", " if str(error).startswith(("line ", "row ", 'column "')) else ": "
            error.args, error.names_its_file = (f"{path}{joint}{error}",), True
        raise
    except (OSError, MemoryError) as error:
        named = InputError(
            f"{printable(error.filename or path)}: cannot read this file: {error.strerror or error}."
            if isinstance(error, OSError)
            else f"{path or 'the data'}: the table does not fit in memory. Export a shorter period."
        )
        named.names_its_file = True
        raise named from error


def _unit_key(unit: str) -> str:
    return words.name_key(unit).replace("deg", "°")

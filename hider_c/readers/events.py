"""Lists of events, each with a start, an end and perhaps a class, as labels for a log."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hider_c import limits
from hider_c.errors import InputError, counted, listed, quoted
from hider_c.readers import dates, time_column, times
from hider_c.readers.formats import open_source
from hider_c.readers.grids import named_errors
from hider_c.readers.options import ReadOptions
from hider_c.readers.source import Source
from hider_c.readers.stack import Groups, Stack
from hider_c.table import encoder, words
from hider_c.table.cells import Cells, Kind
from hider_c.table.columns import ColumnEncoder
from hider_c.table.names import Names
from hider_c.table.schema import DateOrder, Dialect
from hider_c.table.series import Series, joined, mapped, parts
from hider_c.table.table import Indexes
from hider_c.table.target import NORMAL
from hider_c.table.timeline import NO_TIME, Instants

_START = re.compile(
    r".*(start|begin|onset|raised|anfang|inicio).*|(date|time)?(from|on|von|desde)(date|time)?"
)
_END = re.compile(
    r".*(?<!tr)(end|stop|finish|cleared).*|(date|time)?(to|until|off|bis|hasta|fin)(date|time)?"
)
_CLASS = (
    r"(fault|event|failure|alarm)?(class|label|state|type|kind|category)",
    r"fault|event|failure|alarm|cause|name",
)
_REMARK = re.compile(r".*(comment|note|remark|descr|operator|author|user|by$|duration|id$|no\.?$|number).*|")
_DIGITS_OF_A_TIME = 5
_MANY_EVENTS, _QUIET_FACTOR = 5, 3
_HEADINGS = ("start", "end", "from", "to", "start time", "end time")


class Events(NamedTuple):
    """``lines`` says where each stands. ``runs`` names the run that each is for, if the list says so."""

    starts: Instants
    ends: Instants
    names: NDArray[np.object_]
    lines: NDArray[Any]
    runs: NDArray[np.object_] | None
    heading: str | None
    has_offset: bool


def read_events(
    given: Any, options: ReadOptions, order: DateOrder | None, run: str | None, notices: list[str]
) -> Events:
    """Read a file or a frame. Where its dates leave the order of day and month open, it is the log's."""
    with named_errors(given), open_source(given, ReadOptions(), _HEADINGS) as source:
        spans = _span_columns(source)
        for name in (source.names[index] for span in spans for index in span):
            if sum(map(str.isdigit, name)) >= _DIGITS_OF_A_TIME:
                raise InputError(
                    f"{quoted(name)} stands above the first event, and is neither a heading nor a time like "
                    "those below it. Mend it."
                )
        run_index = Names(source.names).matches(run)[:1] if run else []
        label = _class_column(source, {*spans[0], *spans[1], *run_index}, notices)
        clocks = [time_column.TimeReader(source, span, None, options.time_format) for span in spans]
        kinds: dict[int, Kind] = dict.fromkeys((*label, *run_index), "text")
        # Starts and ends go in one column, so that each is evidence of the order of the other's dates.
        stack, is_end, is_day = Stack(), [], list[bool]()
        with closing(source.pieces(kinds | clocks[0].kinds | clocks[1].kinds)) as pieces:
            for piece in pieces:
                lines = piece[spans[0][0]].lines
                for side, clock in enumerate(clocks):
                    stack.add(lines, 0, {str(index): piece[index] for index in kinds}, clock.read(piece), [])
                    is_end += [bool(side)] * len(lines)
                is_day += _are_dates_alone([piece[index] for index in spans[1]])
                if stack.n_rows > 2 * limits.MAX_EVENTS:
                    raise InputError(f"there are over {limits.MAX_EVENTS:,} events, the limit.")
        if not stack.n_rows:
            raise InputError("this list has no events.")
        grid, stamps = stack.finished()
        assert stamps is not None
        known = options.date_order or order
        (instants,) = dates.dated(
            stamps, dates.settled_order(stamps, None, known, f"{source.line_word} {{}}".format, [])[0]
        )
        at_start, at_end = np.flatnonzero(np.logical_not(is_end)), np.flatnonzero(is_end)
        starts, ends, lines = instants[at_start], instants[at_end], grid.lines[at_start]
        ends = _with_whole_days(source, starts, ends, np.array(is_day) & (ends != NO_TIME), notices)
        for row in np.flatnonzero((starts == NO_TIME) | (ends < starts))[:1]:
            problem = (
                "has no start"
                if starts[row] == NO_TIME
                else "has no end"
                if ends[row] == NO_TIME
                else "ends before it starts"
            )
            raise InputError(f"{source.line_word} {lines[row]}: this event {problem}. Mend it.")
        names = np.full(len(starts), "event", dtype=object)
        for index in label:
            codes, classes = ColumnEncoder(Dialect(), lenient=False).labels(
                "", grid.pieces(str(index)), None, as_spelt=False
            )
            names = np.array([*classes, "event"], dtype=object)[codes[at_start]]
        runs = None
        for index in run_index:
            cells = grid.cells(str(index))
            runs = cells.spread(_run_keys(cells.texts), "")[at_start]
        heading = source.names[label[0]] if label and source.has_header else None
        return Events(starts, ends, names, lines, runs, heading, stamps.has_offset)


def event_labels(
    events: Events, instants: Series, groups: Groups | None, notices: list[str]
) -> tuple[Series, NDArray[np.object_]]:
    """Give each row the class of the event that it lies in, or the normal class. Return the names too."""
    classes, codes = np.unique(np.append(events.names, NORMAL), return_inverse=True)
    event_runs, row_runs = np.zeros(len(events.starts), dtype=np.intp), None
    if events.runs is not None and groups is not None:
        runs = np.unique(np.r_[events.runs, _run_keys([*groups.names, ""])], return_inverse=True)[1]
        event_runs, row_runs = runs[: len(events.runs)], mapped(runs[len(events.runs) :].take, groups.codes)
    by_run = {
        run: own[np.lexsort((events.ends[own], events.starts[own]))] for run, own in _rows_by_run(event_runs)
    }
    longest = {run: _longest_so_far(events, own, codes) for run, own in by_run.items()}
    has_rows = np.zeros(len(events.starts), dtype=bool)

    def labelled(part: slice) -> NDArray[np.int32]:
        moments = instants[part]
        labels: NDArray[np.int32] = np.where(moments == NO_TIME, -1, codes[-1]).astype(np.int32)
        for run, rows in _rows_by_run(np.zeros_like(labels) if row_runs is None else row_runs[part]):
            if (own := by_run.get(run)) is None:
                continue
            ordered = np.sort(moments[rows], kind="stable")
            has_rows[own] |= ordered.searchsorted(events.starts[own]) < ordered.searchsorted(
                events.ends[own], "right"
            )
            last = events.starts[own].searchsorted(moments[rows], "right") - 1
            is_within = (last >= 0) & (moments[rows] <= events.ends[longest[run]][last])
            labels[rows[is_within]] = codes[longest[run]][last[is_within]]
        return labels

    labels = joined(map(labelled, parts(instants)))
    if n_joined := sum(
        np.count_nonzero(events.starts[own[1:]] < events.ends[longest[run][:-1]])
        for run, own in by_run.items()
    ):
        notices.append(f"Events of one class overlap, and are joined: {n_joined:,}.")
    if len(outside := events.lines[~has_rows]):
        notices.append(
            f"{len(outside):,} of {counted(len(has_rows), 'event')} lie outside the log, "
            f"or between its rows, and label nothing: lines {listed(outside.astype(str).tolist())}."
        )
    notices += _quiet_ends(events, instants) if has_rows.any() else ()
    return labels, classes


def _are_dates_alone(columns: Sequence[Cells]) -> list[bool]:
    return [times.shape_of(text) == times.Shape(True, False) for text in time_column.texts(columns)]


def _with_whole_days(
    source: Source, starts: Instants, ends: Instants, is_day: NDArray[np.bool_], notices: list[str]
) -> Instants:
    """An end that is a date alone includes its whole day. Beside times, a workbook's date may be midnight."""
    if source.midnight_is_a_date and not is_day.all():
        if n_doubtful := np.count_nonzero(is_day & (starts < ends)):
            notices.append(
                f"Ends that are a date alone, {n_doubtful:,} of them, are taken as 00:00, which a workbook "
                "stores alike. To include that day, write 23:59."
            )
        is_day = is_day & (starts >= ends)
    return np.where(is_day, ends + times.DAY - 1, ends)


def _quiet_ends(events: Events, instants: Series) -> Iterator[str]:
    """A list that was not brought up to date makes all later faults normal."""
    if len(events.starts) < _MANY_EVENTS:
        return
    first, last = time_range(instants)
    order = np.argsort(events.starts)
    starts, reached = events.starts[order], np.maximum.accumulate(events.ends[order])
    longest = max(int((starts[1:] - reached[:-1]).max()), (last - first) / 20)
    for side, quiet in ("first", starts[0] - first), ("last", last - reached[-1]):
        if quiet > _QUIET_FACTOR * longest:
            yield (
                f"The {side} {quiet / (last - first):.0%} of the log has no event, which is far longer than "
                "any gap between two, and counts as normal. Check that the list covers it."
            )


def time_range(instants: Series) -> tuple[int, int]:
    known = (own[own != NO_TIME] for own in map(instants.__getitem__, parts(instants)))
    ends = [int(end) for own in known if len(own) for end in (own.min(), own.max())]
    return min(ends, default=0), max(ends, default=0)


def _rows_by_run(runs: NDArray[Any]) -> Iterator[tuple[int, Indexes]]:
    order = np.argsort(runs, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(runs[order])) + 1):
        yield int(runs[rows[0]]), rows


def _longest_so_far(events: Events, own: Indexes, codes: NDArray[Any]) -> Indexes:
    """For each of these events, in the order of their starts, give the one up to it that ends last."""
    ends = events.ends[own]
    longest: Indexes = own[np.maximum.accumulate(np.arange(len(own)) * (ends == np.maximum.accumulate(ends)))]
    clashes = (events.starts[own[1:]] < events.ends[longest[:-1]]) & (codes[own[1:]] != codes[longest[:-1]])
    for earlier, event in zip(longest[:-1][clashes], own[1:][clashes], strict=True):
        raise InputError(
            f"the events in lines {events.lines[earlier]} and {events.lines[event]} overlap, "
            f"so a row would be both {quoted(events.names[earlier])} and {quoted(events.names[event])}.\n"
            "  End one where the other starts."
        )
    return longest


def _run_keys(names: Iterable[str]) -> NDArray[np.object_]:
    return np.array([encoder.category_key(encoder.spelling(name)) for name in names], dtype=object)


def _span_columns(source: Source) -> Sequence[list[int]]:
    """Find the start and the end, by name or else by order. Each may be a date and then a time of day."""
    keys = list(map(words.name_key, source.names))
    timed = [
        index
        for index, sample in enumerate(source.sample)
        if time_column.is_time("time", sample) and not words.is_number(sample[0])
    ]
    named = [
        [index for index, key in enumerate(keys) if pattern.fullmatch(key)] for pattern in (_START, _END)
    ]
    spans = [([index for index in own if index in timed] or own)[:2] for own in named]
    is_found = all(spans) and (len(timed) < 2 or not set(timed).isdisjoint([*spans[0], *spans[1]]))
    if not is_found or set(spans[0]) & set(spans[1]):
        spans = (
            [timed[:2], timed[2:]]
            if len(timed) == 4
            else [timed[-2:-1], timed[-1:]]
            if len(timed) in (2, 3)
            else []
        )
    if not spans:
        raise InputError(
            "an event list needs two columns of times, best called Start and End, and may have a Class."
        )

    def has_date(index: int) -> bool:
        return (
            not source.sample[index]
            or (times.shape_of(source.sample[index][0]) or times.Shape(True, True)).has_date
        )

    # One date may serve both, as in Date, From, To.
    day = [index for index in timed if has_date(index) and index not in (*spans[0], *spans[1])][:1]
    spans = [sorted(span, key=lambda index: not has_date(index)) for span in spans]
    return [
        [*day, *span] if not has_date(span[0]) else span[:1] if all(map(has_date, span)) else span
        for span in spans
    ]


def _class_column(source: Source, taken: set[int], notices: list[str]) -> list[int]:
    """Find the class by its name, or else as the first column of words that are no remarks."""
    keys = {index: words.name_key(name) for index, name in enumerate(source.names) if index not in taken}
    named = [index for pattern in _CLASS for index, key in keys.items() if re.fullmatch(pattern, key)]
    wordy = [
        index
        for index, key in keys.items()
        if source.sample[index]
        and not _REMARK.fullmatch(key)
        and not any(map(str.isdigit, (text[:1] for text in source.sample[index])))
    ]
    if (
        source.has_header
        and not named
        and (others := [quoted(source.names[index]) for index in wordy or keys])
    ):
        notices.append(
            f"The events' classes are taken from {others[0]}. To use another column, call it Class."
            if wordy
            else f'Every event has the class "event". To take classes from {listed(others)}, call it Class.'
        )
    return [*named, *wordy][:1]

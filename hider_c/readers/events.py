"""Lists of events, each with a start, an end and perhaps a class, as labels for a log."""

import re
from collections.abc import Sequence
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hider_c import limits
from hider_c.errors import InputError, counted, listed, quoted
from hider_c.readers import time_column, times
from hider_c.readers.formats import open_source
from hider_c.readers.grids import named_errors
from hider_c.readers.options import ReadOptions
from hider_c.readers.source import Source
from hider_c.readers.stack import Stack
from hider_c.table import encoder, words
from hider_c.table.cells import Cells, Kind
from hider_c.table.columns import ColumnEncoder
from hider_c.table.names import Names
from hider_c.table.schema import DateOrder, Dialect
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
_REMARK = re.compile(r".*(comment|note|remark|descr|operator|duration|id$|no\.?$|number).*|")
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


def read_events(given: Any, options: ReadOptions, order: DateOrder | None, run: str | None) -> Events:
    """Read a file or a frame. Where its dates leave the order of day and month open, it is the log's."""
    with named_errors(given), open_source(given, ReadOptions(), _HEADINGS) as source:
        spans = _span_columns(source)
        run_index = Names(source.names).matches(run)[:1] if run else []
        label = _class_column(source, {*spans[0], *spans[1], *run_index})
        clocks = [time_column.TimeReader(source, span, None, options.time_format) for span in spans]
        kinds: dict[int, Kind] = dict.fromkeys((*label, *run_index), "text")
        # Starts and ends go in one column, so that each is evidence of the order of the other's dates.
        stack, is_end = Stack(), []
        with closing(source.pieces(kinds | clocks[0].kinds | clocks[1].kinds)) as pieces:
            for piece in pieces:
                lines = piece[spans[0][0]].lines
                for side, clock in enumerate(clocks):
                    stack.add(lines, 0, {str(index): piece[index] for index in kinds}, clock.read(piece), [])
                    is_end += [bool(side)] * len(lines)
                if stack.n_rows > 2 * limits.MAX_EVENTS:
                    raise InputError(f"there are over {limits.MAX_EVENTS:,} events, the limit.")
        if not stack.n_rows:
            raise InputError("this list has no events.")
        grid, stamps = stack.finished()
        assert stamps is not None
        known = options.date_order or order
        instants = time_column.dated(stamps, None, known, f"{source.line_word} {{}}".format, [])[0]
        at_start, at_end = np.flatnonzero(np.logical_not(is_end)), np.flatnonzero(is_end)
        starts, ends, lines = instants[at_start], instants[at_end], grid.lines[at_start]
        if not any(":" in text for index in spans[1] for text in source.sample[index]) and len(
            stamps.dates.texts
        ):
            # An end that is a date alone includes its whole day.
            ends = np.where((ends != NO_TIME) & (stamps.clocks[at_end] == 0), ends + times.DAY - 1, ends)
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
                "", grid.cells(str(index)), None, as_spelt=False
            )
            names = np.array([*classes, "event"], dtype=object)[codes[at_start]]
        runs = _spelt(grid.cells(str(run_index[0])))[at_start] if run_index else None
        heading = source.names[label[0]] if label else None
        return Events(starts, ends, names, lines, runs, heading, stamps.has_offset)


def event_labels(events: Events, instants: Instants, runs: Cells | None, notices: list[str]) -> Cells:
    """Give each row the class of the event that it lies in, and the others the normal class."""
    classes, codes = np.unique(np.append(events.names, NORMAL), return_inverse=True)
    labels = np.where(instants == NO_TIME, -1, codes[-1]).astype(np.int32)
    n_rows, n_merged = np.zeros(len(events.starts), dtype=np.int64), 0
    is_by_run = events.runs is not None and runs is not None
    event_runs = events.runs if is_by_run and events.runs is not None else np.zeros(len(events.starts))
    row_runs = _spelt(runs) if is_by_run and runs is not None else np.zeros(len(instants))
    for run in dict.fromkeys(event_runs.tolist()):
        rows, own = np.flatnonzero(row_runs == run), np.flatnonzero(event_runs == run)
        rows, own = (
            rows[np.argsort(instants[rows], kind="stable")],
            own[np.lexsort((events.ends[own], events.starts[own]))],
        )
        firsts = np.searchsorted(instants[rows], events.starts[own]).tolist()
        stops = np.searchsorted(instants[rows], events.ends[own], side="right").tolist()
        latest, done = own[0], 0
        for event, first, stop in zip(own.tolist(), firsts, stops, strict=True):
            if event != latest and events.starts[event] < events.ends[latest]:
                if codes[event] != codes[latest]:
                    raise InputError(
                        f"the events in lines {events.lines[latest]} and {events.lines[event]} overlap, "
                        "so a row would "
                        f"be both {quoted(events.names[latest])} and {quoted(events.names[event])}.\n"
                        "  End one where the other starts."
                    )
                n_merged += 1
            labels[rows[max(first, done - 1) : stop]], n_rows[event] = codes[event], stop - first
            latest, done = max(latest, event, key=events.ends.__getitem__), max(done, stop)
    if n_merged:
        notices.append(f"Events of one class overlap, and are joined: {n_merged:,}.")
    if len(outside := events.lines[n_rows == 0]):
        notices.append(
            f"{len(outside):,} of {counted(len(n_rows), 'event')} lie outside the log, "
            "or between its rows, and label "
            f"nothing: lines {listed(outside[:1000].astype(str).tolist())}."
        )
    return Cells(np.arange(len(labels)), None, labels, classes).take(np.arange(len(labels)))


def _spelt(cells: Cells) -> NDArray[np.object_]:
    keys = [encoder.category_key(encoder.spelling(text)) for text in cells.texts]
    return cells.spread(np.array(keys, dtype=object), "")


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


def _class_column(source: Source, taken: set[int]) -> list[int]:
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
    return [*named, *wordy][:1]

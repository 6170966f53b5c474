"""A closer look at each missed episode and at the worst false alarms."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hider_c.assess import text
from hider_c.assess.alarms import Watch
from hider_c.assess.answers import Answers, class_indexes
from hider_c.learn.memory import run_starts
from hider_c.model.rule_list import RuleList
from hider_c.model.rules import AlarmFilter
from hider_c.report.readings import Reading
from hider_c.report.timeline import Axis, Strip, Trace
from hider_c.table.table import Indexes, Table

_MOST_MISSED, _MOST_FALSE_ALARMS, _MOST_TRACES = 100, 6, 8
_FEWEST_ROWS_AROUND = 20


@dataclass(frozen=True)
class CloseUp:
    class_index: int
    when: str
    length: str
    axis: Axis
    marked: Strip
    truth: Strip
    alarm: Strip
    traces: list[Trace]


@dataclass(frozen=True)
class CloseUps:
    missed: list[CloseUp]
    n_missed: int
    false_alarms: list[CloseUp]


def close_ups(
    rules: RuleList,
    table: Table,
    watch: Watch,
    answers: Answers,
    readings: Sequence[Reading],
    *,
    normal: int,
    delays: AlarmFilter,
) -> CloseUps:
    course = watch.course(answers, normal, delays)
    truth, shown, run_edges = course.truth, course.shown, np.r_[np.flatnonzero(watch.starts), table.n_rows]
    rule_classes = class_indexes([rule.label for rule in rules.rules], answers.classes)

    def close_up(first: int, end: int, label: int) -> CloseUp:
        assert table.times is not None
        run, margin = np.searchsorted(run_edges, first, "right"), max(end - first, _FEWEST_ROWS_AROUND)
        part = slice(max(first - margin, run_edges[run - 1]), min(end + margin, run_edges[run]))
        axis, ranks = Axis(table, watch, part, 120, 4), np.arange(part.start, part.stop)
        own = rules.schema.only(
            test.column
            for index in np.flatnonzero(rule_classes == label)
            for test in rules.rules[index].conditions
        )
        by_bearing = sorted(
            readings, key=lambda each: each.column.name not in {*own.positions, *own.signal_names}
        )
        return CloseUp(
            label,
            text.moment(table.times[watch.order[first]]),
            text.duration(float(watch.durations[first:end].sum())),
            axis,
            axis.strip((ranks >= first) & (ranks < end)),
            axis.strip(truth[part] != normal),
            axis.strip(course.in_alarm[part]),
            [reading.trace(axis) for reading in by_bearing[:_MOST_TRACES]],
        )

    def longest(firsts: Indexes, ends: Indexes, most: int) -> list[tuple[int, int]]:
        chosen = np.sort(np.argsort(firsts - ends, kind="stable")[:most])
        return list(zip(firsts[chosen].tolist(), ends[chosen].tolist(), strict=True))

    is_missed, ends = course.is_episode & ~course.is_detected, np.r_[course.starts[1:], table.n_rows]
    missed = longest(course.starts[is_missed], ends[is_missed], _MOST_MISSED)
    is_false = course.is_on & (truth == normal)
    starts = run_starts(is_false, watch.starts)
    # An alarm that only outlasts its fault is no false one, unless it stands until the next.
    stands = course.stands[np.searchsorted(course.starts, starts, "right") - 1]
    is_chosen = is_false[starts] & (course.onsets[starts] | stands)
    false = longest(starts[is_chosen], np.r_[starts[1:], table.n_rows][is_chosen], _MOST_FALSE_ALARMS)
    return CloseUps(
        [close_up(first, end, int(truth[first])) for first, end in missed],
        int(is_missed.sum()),
        [
            close_up(first, end, int(np.bincount(shown[first:end] + 1, minlength=2)[1:].argmax()))
            for first, end in false
        ],
    )

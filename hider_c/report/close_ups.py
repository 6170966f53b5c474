"""A closer look at each missed episode and at the worst false alarms."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hider_c.assess import text
from hider_c.assess.answers import UNDECIDED, Answers, class_indexes
from hider_c.assess.watch import Spells, Watch
from hider_c.model.rule_list import RuleList
from hider_c.model.rules import AlarmFilter
from hider_c.report.readings import Reading
from hider_c.report.timeline import Axis, Strip, Trace
from hider_c.table.dataset import Dataset, class_sizes
from hider_c.table.series import entry, joined, n_true, parts, parts_within
from hider_c.table.stretches import Reducible, numbered, reduced
from hider_c.table.table import Indexes

_MOST_MISSED, _MOST_FALSE_ALARMS, _MOST_TRACES = 100, 6, 8
_FEWEST_ROWS_AROUND = 20
_NO_STRETCHES = np.empty((0, 2), dtype=np.intp)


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
    data: Dataset,
    watch: Watch,
    answers: Answers,
    readings: Sequence[Reading],
    *,
    normal: int,
    delays: AlarmFilter,
) -> CloseUps:
    shown, run_edges = joined(watch.shown(answers, normal, delays)), np.r_[watch.breaks, data.n_rows]
    rule_classes = class_indexes([rule.label for rule in rules.rules], answers.classes)

    def close_up(first: int, end: int, label: int) -> CloseUp:
        run, margin = np.searchsorted(run_edges, first, "right"), max(end - first, _FEWEST_ROWS_AROUND)
        rows = slice(max(first - margin, run_edges[run - 1]), min(end + margin, run_edges[run]))
        axis = Axis(data, watch, rows, 120, 4)
        own = rules.schema.only(
            test.column
            for index in np.flatnonzero(rule_classes == label)
            for test in rules.rules[index].conditions
        )
        by_bearing = sorted(
            readings, key=lambda reading: reading.column.name not in {*own.positions, *own.signal_names}
        )
        return CloseUp(
            label,
            text.place(data, first),
            text.duration((entry(watch.reached_ms, end) - entry(watch.reached_ms, first)) / 1000),
            axis,
            axis.strip(lambda part: numbered(np.array([first, end]), part) == 0),
            axis.strip(lambda part: answers.truth[part] != normal),
            axis.strip(lambda part: ~np.isin(shown[part], (normal, UNDECIDED))),
            [reading.trace(axis) for reading in by_bearing[:_MOST_TRACES]],
        )

    def commonest(first: int, end: int) -> int:
        own = parts_within(parts(shown), first, end)
        return int(np.sum([class_sizes(shown[part], len(answers.classes)) for part in own], axis=0).argmax())

    missed, false, n_missed = _NO_STRETCHES, _NO_STRETCHES, 0
    for course in watch.course(answers, normal, delays):
        is_missed = course.is_episode & ~course.is_detected
        missed = _longest(missed, course.firsts[is_missed], course.ends[is_missed], _MOST_MISSED)
        n_missed += n_true(is_missed)
        # An alarm that only outlasts its fault is no false one, unless it stands until the next.
        stands = course.stands & course.was_on
        false = _longest(false, course.firsts[stands], course.ends[stands], _MOST_FALSE_ALARMS)
    for firsts, ends, is_false in reduced(_false_spells(watch.spells(answers, normal, delays), normal)):
        false = _longest(false, firsts[is_false], ends[is_false], _MOST_FALSE_ALARMS)
    return CloseUps(
        [close_up(first, end, int(entry(answers.truth, first))) for first, end in missed.tolist()],
        int(n_missed),
        [close_up(first, end, commonest(first, end)) for first, end in false.tolist()],
    )


def _false_spells(pieces: Iterable[Spells], normal: int) -> Iterator[Reducible]:
    """Mark each alarm that begins in normal running. It lasts while both do."""
    for spells in pieces:
        is_false = spells.is_on & (spells.truth == normal)
        measures = [
            (np.minimum, spells.firsts),
            (np.maximum, spells.ends),
            (np.logical_or, is_false & spells.is_onset),
        ]
        yield spells.starts_truth | spells.is_onset | ~is_false, measures


def _longest(so_far: Indexes, firsts: Indexes, ends: Indexes, most: int) -> Indexes:
    """Keep the longest stretches, each a first row and an end, in the order of time."""
    found = np.r_[so_far, np.c_[firsts, ends]]
    longest_first = np.lexsort((found[:, 0], found[:, 0] - found[:, 1]))
    return np.sort(found[longest_first[:most]], axis=0)

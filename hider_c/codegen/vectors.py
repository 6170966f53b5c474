"""Test vectors: rows on which any change to a rule, a threshold or a valid range would show."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import islice
from math import inf, nan
from typing import Any

import numpy as np

from hider_c.codegen.witness import Box, Point, Search, nearest, set_bits
from hider_c.model.rule_list import RuleList
from hider_c.model.rules import Condition
from hider_c.table.schema import CategoricalColumn, Column, NumericColumn
from hider_c.table.table import Table, Values

# Showing that earlier rules hide an edge can take very long, so all searches share this many moves.
_MOVES = 300_000
_CATEGORIES_PER_TEST = 8
_ROWS_TRIED = 1000

_Vector = tuple[Point, int, float]
"""A point, and the exact value that one of its inputs takes."""


class _Axis:
    """The cells of one input. ``values`` has each cell's lowest value, and NaN for the failed cell."""

    def __init__(self, column: Column, conditions: list[Condition]) -> None:
        self.values: list[float]
        self.start = 0
        if isinstance(column, CategoricalColumn):
            self.codes = {name: code for code, name in enumerate(column.categories)}
            self.values = [*map(float, self.codes.values()), nan]
            self.extremes = self.values
        else:
            low, self.high = map(_exact, column.good_range)
            usual = [_exact(end) for end in column.usual_range]
            # The ends of normal running part cells too, so that a search can start inside it and stay near.
            cuts = sorted(
                {_exact(bound) for test in conditions for bound in _bounds(test)}
                | {usual[0], _step(usual[1], inf)}
            )
            self.values = [low, *(cut for cut in cuts if low < cut <= self.high), nan]
            self.start = min(
                bisect_left(self.values, usual[0], hi=len(self.values) - 1), len(self.values) - 2
            )
            self.extremes = [nan, -inf, inf, _step(low, -inf), low, self.high, _step(self.high, inf)]
            self.extremes += [-0.0] * (0 in (low, self.high, *cuts))
        self.failed = len(self.values) - 1
        self.good = (1 << self.failed) - 1

    def cells(self, condition: Condition) -> int:
        if condition.one_of is not None:
            return sum(1 << self.codes[name] for name in condition.one_of)
        cells = self.good if condition.below is None else self.under(condition.below)
        return cells if condition.at_least is None else cells & ~self.under(condition.at_least)

    def under(self, threshold: float) -> int:
        return (1 << bisect_left(self.values, _exact(threshold), hi=self.failed)) - 1

    def top(self, cell: int) -> float:
        return self.high if cell + 1 == self.failed else _step(self.values[cell + 1], -inf)


def edge_vectors(rules: RuleList) -> Table:
    """Return rows for every rule, both sides of every threshold, and each way that an input can fail."""
    columns = rules.inputs.columns
    if not columns:
        return Table(rules.inputs, (), 1)
    probe = _Probe(rules)
    points, positions, values = zip(*probe.vectors(), strict=True)
    cells = np.array(points, dtype=np.int32)
    rows = np.empty(cells.shape, dtype=np.float32)
    for position, axis in enumerate(probe.axes):
        rows[:, position] = np.take(axis.values, cells[:, position])
    rows[np.arange(len(rows)), positions] = values
    if not rules.inputs.signals:
        rows = np.concatenate([rows, *_telling_rows(rules, rows)])
    firsts = np.unique(rows.view(f"V{4 * len(columns)}"), return_index=True)[1]
    return Table(rules.inputs, tuple(rows[np.sort(firsts)].T), len(firsts))


def _telling_rows(rules: RuleList, rows: Values) -> Iterator[Values]:
    """Try each marker and each end of a range, in a row where that reading changes the answer."""
    columns = rules.inputs.columns
    usual = np.array([getattr(column, "usual_range", (-inf, inf)) for column in columns], dtype=np.float32)
    clipped = np.clip(rows[:: len(rows) // _ROWS_TRIED + 1], *usual.T)

    def answers(position: int, value: float) -> Any:
        tried = list(clipped.T)
        tried[position] = np.full(len(clipped), value, dtype=np.float32)
        return np.column_stack(rules.matching.decide(tried, len(clipped), {}, guess=False))

    for position, column in enumerate(columns):
        if isinstance(column, NumericColumn):
            low, high = map(_exact, column.usual_range)
            pairs = [(low, _step(low, -inf)), (high, _step(high, inf))] * (column.normal_range is not None)
            for pair in [*pairs, *((_exact(marker), _step(marker, inf)) for marker in column.markers)]:
                differs = (answers(position, pair[0]) != answers(position, pair[1])).any(axis=1)
                # Markers are many, and one row shows each.
                found = np.repeat(clipped[differs.argmax()][None], 1 + (pair in pairs), axis=0)
                found[:, position] = pair[: len(found)]
                yield found


class _Probe:
    def __init__(self, rules: RuleList) -> None:
        positions = rules.inputs.positions
        # Conditions on signals are left to the sequences.
        self.tests = [
            {positions[test.column]: test for test in rule.conditions if test.column in positions}
            for rule in rules.rules
        ]
        by_input: list[list[Condition]] = [[] for _ in positions]
        for tests in self.tests:
            for position, condition in tests.items():
                by_input[position].append(condition)
        self.axes = [_Axis(*pair) for pair in zip(rules.inputs.columns, by_input, strict=True)]
        self.boxes = [{at: self.axes[at].cells(test) for at, test in tests.items()} for tests in self.tests]
        patience = max(_MOVES // (3 * sum(map(len, by_input)) or 1), 2)
        self.search = Search([axis.failed for axis in self.axes], self.boxes, patience)
        self.shown: set[tuple[int, float]] = set()

    def vectors(self) -> Iterator[_Vector]:
        point = [axis.start for axis in self.axes]
        unseen = set(range(len(self.axes)))
        for rule, box in enumerate(self.boxes):
            # A rule that nothing reaches still gets its rows: they show that it stays hidden.
            point = self.search.find(box, rule, point) or [
                nearest(box.get(position) or 1 << cell, cell) for position, cell in enumerate(point)
            ]
            yield point, 0, self.axes[0].values[point[0]]
            for position, condition in self.tests[rule].items():
                axis = self.axes[position]
                failing = self._find(rule, point, position, 1 << axis.failed)
                if position in unseen:
                    unseen.remove(position)
                    yield from ((failing or point, position, value) for value in axis.extremes)
                elif failing:
                    yield failing, position, nan
                if condition.one_of is not None:
                    yield from self._categories(rule, point, position)
                for threshold in _bounds(condition):
                    yield from self._edge(rule, point, position, threshold)

    def _categories(self, rule: int, start: Point, position: int) -> Iterator[_Vector]:
        members = self.boxes[rule][position]
        for side in members, self.axes[position].good & ~members:
            for cell in islice(set_bits(side), _CATEGORIES_PER_TEST):
                if point := self._find(rule, start, position, 1 << cell):
                    yield point, position, cell

    def _edge(self, rule: int, start: Point, position: int, threshold: float) -> Iterator[_Vector]:
        """Give the row on each side of a threshold that is nearest to it and not hidden by earlier rules."""
        axis, exact = self.axes[position], _exact(threshold)
        under = axis.under(threshold)
        for is_under, cells in (True, under), (False, axis.good & ~under):
            point = start.copy()
            point[position] = edge = under.bit_length() - is_under
            best = self._find(rule, point, position, cells & 1 << max(edge, 0))
            while not (best and best[position] == edge) and (
                nearer := self._find(rule, point, position, cells)
            ):
                best, cell = nearer, nearer[position]
                cells &= -(2 << cell) if is_under else (1 << cell) - 1
            if best:
                value = axis.top(best[position]) if is_under else axis.values[best[position]]
                self.shown.add((position, value))
                yield best, position, value
            beside = _step(exact, -inf) if is_under else exact
            if (position, beside) not in self.shown:
                self.shown.add((position, beside))
                yield start, position, beside

    def _find(self, rule: int, start: Point, position: int, cells: int) -> Point | None:
        box: Box = self.boxes[rule] | {position: cells}
        return self.search.find(box, rule, start)


def _bounds(condition: Condition) -> list[float]:
    return [bound for bound in (condition.at_least, condition.below) if bound is not None]


def _exact(number: float) -> float:
    return float(np.float32(number))


def _step(number: float, toward: float) -> float:
    with np.errstate(over="ignore", under="ignore"):
        return float(np.nextafter(np.float32(number), np.float32(toward)))

"""Examples for the learners that take only complete, discrete inputs, and the way back from their rules."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hider_c._core.ees import Ees
from hider_c._core.thresholds import round_between
from hider_c.learn.draft import Draft, DraftRule, Test
from hider_c.learn.examples import Examples
from hider_c.learn.index import Domains, build_index
from hider_c.learn.workers import Workers
from hider_c.rivals.discretizers import fayyad_irani
from hider_c.table.table import Indexes, Values

# A class, and for each attribute the cells that are excluded, as bits.
MaskRule = tuple[int, Iterable[int]]

# What a gene holds.
MAX_CELLS = 32


def usual_values(examples: Examples) -> Values:
    """Return each number's mean and each category's mode, which the report advises for a missing value."""
    usual = np.zeros(len(examples.values), dtype=np.float32)
    for index, values in enumerate(examples.values):
        known, weights = values[values == values], examples.weights[values == values]
        if examples.n_categories[index]:
            usual[index] = np.bincount(known.astype(np.intp), weights, 1).argmax()
        elif len(known):
            usual[index] = (known * weights).sum() / weights.sum()
    return usual


def filled(values: Values, usual: Values) -> Values:
    return np.where(np.isfinite(values), values, usual[:, None])


def category_cells(codes: Values, n_categories: int, examples: Examples) -> Indexes:
    """Give each category a cell. If there are too many, those with the same majority class share."""
    if n_categories <= MAX_CELLS:
        return np.arange(n_categories)
    counts = np.zeros((n_categories, examples.n_classes), dtype=np.float32)
    np.add.at(counts, (codes.astype(np.intp), examples.labels), examples.weights)
    keys = counts.argmax(axis=1) + counts.max(axis=1) / (counts.sum(axis=1) + 1)
    cells: NDArray[np.intp] = np.unique(keys // (examples.n_classes / MAX_CELLS), return_inverse=True)[1]
    return cells


class Discrete:
    """Each value as the number of its cell. An attribute with a single cell is left out.

    ``cuts_of`` takes a number's distinct values. Without it, the cuts are those of Fayyad and Irani.
    """

    def __init__(self, examples: Examples, cuts_of: Callable[[Values], NDArray[Any]] | None = None) -> None:
        self._examples, self._usual = examples, usual_values(examples)
        # For each attribute that is kept: a number's cuts or the cell of each category, and each row's cell.
        self._tables: dict[int, NDArray[Any]] = {}
        self._cells: list[Indexes] = []
        self._domains: Domains = []
        for index, values in enumerate(filled(examples.values, self._usual)):
            table: NDArray[Any]
            if n_categories := examples.n_categories[index]:
                table = category_cells(values, n_categories, examples)
                cells, n_cells = table[values.astype(np.intp)], int(table.max()) + 1
            else:
                table = self._cuts(examples.values[index], cuts_of)
                cells, n_cells = table.searchsorted(values, side="right"), len(table) + 1
            if n_cells > 1:
                self._tables[index] = table
                self._cells.append(cells)
                self._domains.append(n_cells if n_categories else np.arange(n_cells + 1, dtype=np.float32))
        self.majority = int(examples.class_totals().argmax())

    def __bool__(self) -> bool:
        return bool(self._tables)

    def copies(self) -> Examples:
        """Return the cells as examples. Repeated rows are written out if that makes the index smaller."""
        examples, weights = self._examples, self._examples.weights
        rows = np.arange(len(examples))
        # The index pads each pair of a class and a weight to whole words of 64 rows.
        n_padded = 32 * len(np.unique(examples.labels + 1j * weights))
        if weights.sum() - len(rows) < n_padded and (weights == weights.round()).all():
            rows, weights = np.repeat(rows, weights.astype(np.intp)), np.ones(int(weights.sum()))
        values = np.array(self._cells, dtype=np.float32).take(rows, axis=1)
        return replace(examples, values=values, labels=examples.labels[rows], weights=weights)

    def index(self, workers: Workers, part: Examples | None = None) -> Ees:
        return build_index(part or self.copies(), self._domains, workers)

    def draft(self, rules: Iterable[MaskRule], default: int) -> Draft:
        """Write rules as tests. A test holds one interval, so a rule with more becomes several rules.

        Only those are kept that are some training row's first match, or else there could be millions.
        """
        draft, is_left = [], np.ones(len(self._examples), dtype=bool)
        for label, genes in rules:
            boxes: list[tuple[list[Test], Indexes]] = [([], is_left.nonzero()[0])]
            for index, cells, gene in zip(self._tables, self._cells, genes, strict=True):
                if gene:
                    boxes = [
                        ([*tests, test], kept)
                        for test, passes in self._tests(index, gene)
                        for tests, rows in boxes
                        if len(kept := rows[passes[cells[rows]]])
                    ]
            if boxes and not boxes[0][0]:
                default = label
                break
            for tests, rows in boxes:
                draft.append(DraftRule(label, tests))
                is_left[rows] = False
        while draft and draft[-1].label == default:
            draft.pop()
        return [*draft, DraftRule(default, [])]

    def _cuts(self, values: Values, cuts_of: Callable[[Values], NDArray[Any]] | None) -> Values:
        if cuts_of is None:
            below, above = fayyad_irani(values, self._examples.labels, self._examples.weights)
            step = len(below) // MAX_CELLS + 1
            below, above = below[step - 1 :: step], above[step - 1 :: step]
        elif len(distinct := np.unique(values[values == values])) > 1:
            ranks = distinct.searchsorted(cuts_of(distinct)).clip(1, len(distinct) - 1)
            below, above = distinct[ranks - 1], distinct[ranks]
        else:
            return distinct[:0]
        return np.array(
            list(map(round_between, below.tolist(), above.tolist(), strict=True)), dtype=np.float32
        )

    def _tests(self, index: int, gene: int) -> Iterable[tuple[Test, NDArray[np.bool_]]]:
        """Yield a gene's tests, each with the cells that pass it. A missing value goes with the usual one."""
        table, usual = self._tables[index], self._usual[index]
        has_missing = bool(np.isnan(self._examples.values[index]).any())
        allowed = [not gene >> cell & 1 for cell in range(len(table) + 1)]
        if self._examples.n_categories[index]:
            passes = np.array(allowed)
            codes = passes[table].nonzero()[0].tolist()
            yield (index, None, None, codes, has_missing and int(usual) in codes), passes
            return
        bounds, end = [None, *table.tolist(), None], 0
        for is_allowed, run in groupby(allowed):
            first, end = end, end + len(list(run))
            if is_allowed:
                passes = np.zeros(len(allowed), dtype=bool)
                passes[first:end] = True
                or_missing = has_missing and bool(passes[table.searchsorted(usual, side="right")])
                yield (index, bounds[first], bounds[end], None, or_missing), passes

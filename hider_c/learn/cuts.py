"""Where rules may cut each numeric attribute."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hider_c._core.thresholds import round_between
from hider_c._core.usd import usd
from hider_c.learn.draft import Draft
from hider_c.learn.examples import Examples, fair_quota
from hider_c.learn.index import Domains
from hider_c.learn.workers import Workers
from hider_c.table.table import Values

# An interval's code, with one more for a missing value, must fit 16 bits.
_MAX_USD_CUTS = 65_000
_MAX_BUDGET = 62
_BORDER_GOODNESS = 5
_SAMPLE_SIZE = 600


def usd_gaps(values: Values, labels: NDArray[np.int32], repeats: NDArray[np.int32]) -> tuple[Values, Values]:
    """Run USD on one attribute. Return the value under each cut and the value over it."""
    order = _sorted_rows(values)
    values = values[order]
    starts = usd(values, labels[order], repeats[order], int(labels.max()) + 1)[0][1:]
    return values[starts - 1], values[starts]


def midpoints(below: Values, above: Values) -> Values:
    """Return the middle of each gap, or its upper end if the middle rounds down to the lower one."""
    middle = ((below.astype(np.float64) + above) / 2).astype(np.float32)
    return np.where(middle > below, middle, above)


def usd_domains(examples: Examples, workers: Workers) -> Domains:
    """Give each attribute all of USD's cuts, each at a round number."""
    repeats = np.ceil(examples.weights / max(1, examples.weights.sum() / 1e9)).astype(np.int32)

    def cuts_of(values: Values) -> Any:
        below, above = usd_gaps(values, examples.labels, repeats)
        kept = slice(None, None, len(below) // _MAX_USD_CUTS + 1)
        return list(map(round_between, below[kept].tolist(), above[kept].tolist()))

    return _domains(examples, cuts_of, workers, 20 * examples.values.size)


def budgeted_domains(examples: Examples, workers: Workers) -> Domains:
    """Give each attribute the strongest of USD's cuts, and quantiles to make up a fixed budget.

    USD alone makes no cut where an attribute matters only together with another, and on noisy data it
    leaves a cut for every few rows. Both kinds come from a sample that takes from all classes alike,
    so that a rare class has as many cuts as a common one.
    """
    budget = int(np.clip(2 * len(examples) ** 0.5, 16, _MAX_BUDGET))
    sizes = np.bincount(examples.labels, minlength=examples.n_classes)
    quota = max(32, fair_quota(sizes, _SAMPLE_SIZE))
    by_class = np.argsort(examples.labels.astype(np.uint16), kind="stable")
    rows = by_class[np.arange(len(by_class)) - np.repeat(np.cumsum(sizes) - sizes, sizes) < quota]
    labels, ones = examples.labels[rows], np.ones(len(rows), dtype=np.int32)
    steps = np.arange(len(rows))
    # The last entry is for an interval with no majority.
    sampled = np.append(np.minimum(sizes, quota), np.inf)
    thinness = np.maximum(sizes, quota)

    def cuts_of(column: Values) -> Any:
        values = column[rows]
        order = _sorted_rows(values)
        values, classes = values[order], labels[order]
        starts = (values[1:] != values[:-1]).nonzero()[0] + 1
        if len(starts) > budget:
            firsts, goodness, majorities = usd(values, classes, ones[: len(order)], examples.n_classes)
            shares = goodness / sampled[majorities]
            weakness = -np.maximum(shares[1:], shares[:-1])
            # A cut between two long, pure runs is a border of the concept, and is kept whatever the budget.
            is_border = np.minimum(goodness[1:], goodness[:-1]) >= _BORDER_GOODNESS
            strongest = firsts[1:][weakness.argsort(kind="stable")[: budget // 4]]
            # Half by rows and half by distinct values, so that one much repeated value cannot take them all.
            ranks = starts + steps[: len(starts)] * (len(values) / len(starts))
            n_quantiles = budget - len(strongest)
            wanted = (steps[:n_quantiles] + 0.5) * ((ranks[-1] - ranks[0]) / n_quantiles) + ranks[0]
            is_cut = np.zeros(len(values), dtype=bool)
            is_cut[strongest] = is_cut[starts[ranks.searchsorted(wanted)]] = True
            is_cut[firsts[1:][is_border]] = True
            starts = is_cut.nonzero()[0]
        # Rows that were not sampled lie in the gaps, so a cut hugs the class that has fewer of those.
        below, above = values[starts - 1], values[starts]
        lead = thinness[classes[starts - 1]] - thinness[classes[starts]]
        return np.where(
            lead > 0, above, np.where(lead < 0, np.nextafter(below, above), midpoints(below, above))
        )

    return _domains(examples, cuts_of, workers, 0)


def with_cuts_of(rules: Draft | None, domains: Domains) -> Domains:
    """Add the rules' own thresholds to the cuts."""
    for index, at_least, below, codes, _ in (test for rule in rules or () for test in rule.tests):
        if codes is None:
            edges = np.asarray(domains[index])
            cuts = np.union1d(
                edges[1:-1], np.array([bound for bound in (at_least, below) if bound is not None], np.float32)
            )
            domains[index] = np.r_[min(edges[0], cuts[0]), cuts, max(edges[-1], cuts[-1])]
    return domains


def _domains(examples: Examples, cuts_of: Callable[[Values], Any], workers: Workers, n_cells: int) -> Domains:
    def domain(index: int) -> Values | int:
        values = examples.values[index]
        if examples.n_categories[index]:
            return examples.n_categories[index]
        ends = np.fmin.reduce(values), np.fmax.reduce(values)
        return np.concatenate([ends[:1], cuts_of(values), ends[1:]], dtype=np.float32)

    return workers.map(domain, range(len(examples.values)), n_cells)


def _sorted_rows(values: Values) -> NDArray[np.intp]:
    """Return the rows that have a value, in its order and then their own, on every machine alike."""
    bits = values.view(np.int32).astype(np.int64)
    keys = ((bits ^ ((bits >> 31) & 0x7FFFFFFF)) << 32 | np.arange(len(values)))[np.isfinite(values)]
    keys.sort()
    rows: NDArray[np.intp] = keys & 0xFFFFFFFF
    return rows

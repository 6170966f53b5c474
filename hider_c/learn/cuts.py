"""Where rules may cut each numeric attribute."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from hider_c._core.thresholds import round_between
from hider_c._core.usd import choose_cuts, usd
from hider_c.learn.draft import Draft
from hider_c.learn.examples import Examples
from hider_c.learn.index import Domains
from hider_c.learn.workers import Workers
from hider_c.table.table import Values

# An interval's code, with one more for a missing value, must fit 16 bits.
_MAX_CUTS = 65_000
_MAX_BUDGET = 62
_SAMPLE_SIZE = 600


def usd_gaps(values: Values, labels: NDArray[np.int32], repeats: NDArray[np.int32]) -> tuple[Values, Values]:
    """Run USD on one attribute. Return the value under each cut and the value over it."""
    order = _sorted_rows(values)[: np.isfinite(values).sum()]
    values = values[order]
    starts = usd(values, labels[order], repeats[order], int(labels.max()) + 1)[0][1:]
    return values[starts - 1], values[starts]


def midpoints(below: Values, above: Values) -> Values:
    """Return the middle of each gap, or its upper end if the middle rounds down to the lower one."""
    middle = ((below.astype(np.float64) + above) / 2).astype(np.float32)
    return np.where(middle > below, middle, above)


def usd_domains(examples: Examples, workers: Workers) -> Domains:
    repeats = np.ceil(examples.weights / max(1, examples.weights.sum() / 1e9)).astype(np.int32)
    return domains_of(examples, lambda values, labels, _: usd_gaps(values, labels, repeats), workers)


def domains_of(
    examples: Examples, gaps_of: Callable[..., tuple[Values, Values]], workers: Workers
) -> Domains:
    """Give each number all the cuts of a discretizer, each at a round number."""

    def domain(index: int) -> Values | int:
        if n_categories := examples.n_categories[index]:
            return n_categories
        values = examples.values[index]
        gaps = gaps_of(values, examples.labels, examples.weights)
        cuts = map(
            round_between, *(ends[:: len(ends) // _MAX_CUTS + 1].tolist() for ends in gaps), strict=True
        )
        return np.array([np.fmin.reduce(values), *cuts, np.fmax.reduce(values)], dtype=np.float32)

    return workers.map(domain, range(len(examples.values)), 20 * examples.values.size)


def budgeted_domains(examples: Examples) -> Domains:
    """Give each attribute the strongest of USD's cuts, and quantiles to make up a fixed budget.

    USD alone makes no cut where an attribute matters only together with another, and on noisy data it
    leaves a cut for every few rows. Both kinds come from a sample that takes from all classes alike,
    so that a rare class has as many cuts as a common one.
    """
    budget = int(np.clip(2 * len(examples) ** 0.5, 16, _MAX_BUDGET))
    (rows, sampled), sizes = (
        examples.fair_sample(_SAMPLE_SIZE),
        np.bincount(examples.labels, minlength=examples.n_classes),
    )
    values = examples.values.take(rows, axis=1)
    order = _sorted_rows(values)
    values, classes = np.take_along_axis(values, order, axis=1), examples.labels[rows][order]
    is_cut = np.zeros(values.shape, dtype=bool)
    for index in np.flatnonzero(np.equal(examples.n_categories, 0)):
        choose_cuts(values[index], classes[index], sampled, budget, is_cut[index].view(np.uint8))
    # Rows that were not sampled lie in the gaps, so a cut hugs the class that has fewer of those.
    places, thinness = np.flatnonzero(is_cut), np.maximum(sizes, sampled.max())
    below, above = values.take(places - 1), values.take(places)
    lead = thinness[classes.take(places - 1)] - thinness[classes.take(places)]
    cuts = np.where(lead > 0, above, np.where(lead < 0, np.nextafter(below, above), midpoints(below, above)))
    counts = is_cut.sum(axis=1)
    ends = np.column_stack([np.fmin.reduce(examples.values, axis=1), np.fmax.reduce(examples.values, axis=1)])
    edges = np.insert(
        cuts, np.column_stack([counts.cumsum() - counts, counts.cumsum()]).ravel(), ends.ravel()
    )
    bounds = pairwise([0, *(counts + 2).cumsum().tolist()])
    return [n or edges[start:end] for n, (start, end) in zip(examples.n_categories, bounds, strict=True)]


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


def _sorted_rows(values: Values) -> NDArray[np.intp]:
    """Order each row of values, and equal ones as they were, on every machine alike. NaN comes last."""
    bits = np.where(np.isfinite(values), values, np.float32(np.inf)).view(np.int32)
    keys = (bits ^ ((bits >> 31) & 0x7FFFFFFF)).astype(np.int64) << 32 | np.arange(values.shape[-1])
    keys.sort()
    rows: NDArray[np.intp] = keys & 0xFFFFFFFF
    return rows

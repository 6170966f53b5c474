"""COGITO: the published covering loop, with one of four codings for the bounds of a number."""

import numpy as np

from hider_c._core.thresholds import round_between
from hider_c.learn.covering import cover
from hider_c.learn.cuts import domains_of, usd_domains
from hider_c.learn.draft import Draft, DraftRule, Progress, Test
from hider_c.learn.examples import Examples
from hider_c.learn.index import build_index
from hider_c.learn.options import Options
from hider_c.learn.workers import Workers
from hider_c.model.rules import just_over
from hider_c.rivals._kernels.grids import MAX_BITS, BinaryCoding, IndexedCoding, RealCoding
from hider_c.rivals._kernels.hybrid import HybridCoding
from hider_c.rivals.discretizers import class_borders, every_gap
from hider_c.table.table import Values

GENERATIONS = 300
# The grid of real coding has steps of 1% of the range.
REAL_STEPS = 100


def learn_cogito(examples: Examples, options: Options, workers: Workers, progress: Progress) -> Draft:
    draft = cover(coding_of(examples, options, workers), options, GENERATIONS, progress)
    ordered = np.sort(examples.values)

    def rounded(test: Test) -> Test:
        index, at_least, below, codes, or_missing = test
        at_least, below = _rounded(at_least, ordered[index]), _rounded(below, ordered[index])
        # A test that only missing values pass may have both bounds in one gap.
        if at_least is not None and at_least == below:
            below = just_over(at_least)
        return index, at_least, below, codes, or_missing

    return [DraftRule(label, list(map(rounded, tests))) for label, tests in draft]


def coding_of(examples: Examples, options: Options, workers: Workers) -> HybridCoding:
    scans_rows = options.evaluation == "scan"
    if options.coding == "indexed":
        domains = domains_of(examples, class_borders, workers)
        tops = np.array([0 if isinstance(domain, int) else len(domain) - 2 for domain in domains])
        return IndexedCoding(build_index(examples, domains, workers), tops, scans_rows=scans_rows)
    ees = build_index(examples, usd_domains(examples, workers), workers)
    if options.coding == "binary":
        return BinaryCoding(ees, 2 ** np.array(code_lengths(examples)) - 1, scans_rows=scans_rows)
    if options.coding == "real":
        return RealCoding(ees, np.full(ees.n_attributes, REAL_STEPS), scans_rows=scans_rows)
    return HybridCoding(ees, scans_rows=scans_rows)


def code_lengths(examples: Examples) -> list[int]:
    """Return the bits that tell apart each attribute's two closest values, up to those of a float32."""
    lengths = []
    for values in examples.values:
        below, above = every_gap(values, examples.labels, examples.weights)
        gaps = above.astype(np.float64) - below
        lengths.append(min(max(1, round(gaps.sum() / gaps.min(initial=np.inf))).bit_length(), MAX_BITS))
    return lengths


def _rounded(bound: float | None, ordered: Values) -> float | None:
    """Move a bound to a round number between the same two training values."""
    if bound is None:
        return None
    above = np.searchsorted(ordered, np.float32(bound))
    return round_between(ordered[above - 1], ordered[above])

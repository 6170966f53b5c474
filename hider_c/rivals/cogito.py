"""COGITO: the published covering loop, with two real bounds for each number."""

import numpy as np

from hider_c._core.thresholds import round_between
from hider_c.learn.covering import cover
from hider_c.learn.cuts import usd_domains
from hider_c.learn.draft import Draft, DraftRule, Progress, Test
from hider_c.learn.examples import Examples
from hider_c.learn.index import build_index
from hider_c.learn.options import Options
from hider_c.learn.workers import Workers
from hider_c.rivals._kernels.hybrid import HybridCoding
from hider_c.table.table import Values

GENERATIONS = 300


def learn_cogito(examples: Examples, options: Options, workers: Workers, progress: Progress) -> Draft:
    ees = build_index(examples, usd_domains(examples, workers), workers)
    draft = cover(HybridCoding(ees, scans_rows=options.evaluation == "scan"), options, GENERATIONS, progress)
    ordered = np.sort(examples.values)

    def rounded(test: Test) -> Test:
        index, at_least, below, codes, or_missing = test
        return index, _rounded(at_least, ordered[index]), _rounded(below, ordered[index]), codes, or_missing

    return [DraftRule(label, list(map(rounded, tests))) for label, tests in draft]


def _rounded(bound: float | None, ordered: Values) -> float | None:
    """Move a bound to a round number between the same two training values."""
    if bound is None:
        return None
    above = np.searchsorted(ordered, np.float32(bound))
    return round_between(ordered[above - 1], ordered[above])

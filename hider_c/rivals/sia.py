"""SIA: unordered rules, each generalised from one row. The nearest rule predicts."""

import numpy as np

from hider_c._core.natural import Natural
from hider_c.learn.cuts import domains_of
from hider_c.learn.draft import Draft, DraftRule, Progress
from hider_c.learn.examples import Examples
from hider_c.learn.index import build_index
from hider_c.learn.options import Options
from hider_c.learn.registry import Predictor
from hider_c.learn.workers import Workers
from hider_c.rivals._kernels.sia import Sia
from hider_c.rivals.discretizers import every_gap
from hider_c.table.table import Indexes, Values

# Rules times rows to measure at once.
_MOST_DISTANCES = 2**18


def learn_sia(examples: Examples, options: Options, workers: Workers, progress: Progress) -> Predictor:
    coding = Natural(build_index(examples, domains_of(examples, every_gap, workers), workers))
    search, found = Sia(coding, options.seed), []
    while evolved := search.next_rule():
        genome, strength, n_left = evolved
        found.append((strength, genome))
        progress(1 - n_left / len(examples))
    # The filter drops a rule that stronger ones make redundant. It also drops one that is mostly wrong, as
    # a row with missing values can give, or else that would be the nearest to nearly every row.
    rules, matched = list[DraftRule](), np.zeros(len(examples), dtype=bool)
    for _, genome in sorted(found, key=lambda scored: -scored[0]):
        rule, rows = DraftRule(*coding.describe(genome)), coding.ees.unpack(coding.matches(genome))
        counts = np.bincount(examples.labels[rows], examples.weights[rows])
        if not rules or (counts[rule.label] == counts.max() and not matched[rows].all()):
            rules.append(rule)
            matched[rows] = True
    ranges = np.fmax.reduce(examples.values, axis=1).astype(float) - np.fmin.reduce(examples.values, axis=1)
    return Predictor(lambda values: nearest_rule(rules, ranges.tolist(), values, progress), len(rules))


def nearest_rule(rules: Draft, ranges: list[float], values: Values, progress: Progress) -> Indexes:
    """Return the class of each row's nearest rule, the first among equals."""
    lows, highs = np.full((2, len(ranges), len(rules), 1), np.inf) * [[[[-1]]], [[[1]]]]
    scales = np.zeros_like(lows)
    for position, rule in enumerate(rules):
        for index, at_least, below, codes, _ in rule.tests:
            # A category's test is an interval that holds one code, and any other code is 1 away or more.
            at_least, below = (codes[0],) * 2 if codes else (at_least, below)
            lows[index, position] = -np.inf if at_least is None else at_least
            highs[index, position] = np.inf if below is None else below
            scales[index, position] = 1 if codes else 1 / ranges[index]
    n_tests = np.array([[max(1, len(rule.tests))] for rule in rules])
    nearest, step = [], 1 + _MOST_DISTANCES // len(rules)
    for start in range(0, values.shape[1], step):
        progress(1)
        squares = np.zeros((len(rules), min(step, values.shape[1] - start)))
        for own, low, high, scale in zip(values[:, start : start + step], lows, highs, scales, strict=True):
            squares += np.fmin((own - own.clip(low, high)) ** 2 * scale**2, scale > 0)
        nearest.append((np.sqrt(squares) / n_tests).argmin(axis=0))
    return np.take([rule.label for rule in rules], np.concatenate(nearest))

"""Timing and simulated data for the speed benchmarks."""

import time
from collections.abc import Callable
from statistics import median

import numpy as np
import pandas as pd
from datasets import DataSet, geometric_mean
from sklearn.tree import DecisionTreeClassifier

from hider_c._core.evolve import Covering
from hider_c._core.natural import Natural
from hider_c.learn.cuts import usd_domains
from hider_c.learn.examples import prepare
from hider_c.learn.index import build_index
from hider_c.learn.options import Options
from hider_c.learn.survey import survey
from hider_c.learn.workers import Workers
from hider_c.rivals._kernels.hybrid import HybridCoding
from hider_c.table.dataset import Dataset
from hider_c.table.table import Table


def side_by_side(*calls: Callable[[], object], repeats: int = 5) -> list[float]:
    """Return each call's median seconds. They take turns, so that a slow spell hits all alike."""
    seconds: list[list[float]] = [[] for _ in calls]
    for _ in range(repeats):
        for call, taken in zip(calls, seconds, strict=True):
            start = time.perf_counter()
            call()
            taken.append(time.perf_counter() - start)
    return [median(taken) for taken in seconds]


def beside_tree(data: DataSet, estimator: Callable[[], object]) -> tuple[float, float]:
    """Time our fit and the tree's on the first fold. The tree gets its one-hot array for free."""
    X, y, _, _ = next(data.folds())
    encoded, codes = pd.get_dummies(X).to_numpy(np.float32), pd.factorize(y)[0]
    ours, tree = side_by_side(
        lambda: estimator().fit(X, y), lambda: DecisionTreeClassifier(random_state=0).fit(encoded, codes)
    )
    return ours, tree


def noisy_rows(n_rows: int, n_columns: int = 20, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Simulate three classes with curved and slanting borders on five columns, and 10% random labels."""
    random = np.random.default_rng(seed)
    X = random.standard_normal((n_rows, n_columns), dtype=np.float32)
    y = np.where(X[:, 0] + X[:, 1] * X[:, 2] > 0.8, 2, X[:, 3] ** 2 + X[:, 4] > 1).astype(np.int8)
    flipped = np.flatnonzero(random.random(n_rows, dtype=np.float32) < 0.1)
    y[flipped] = random.integers(0, 3, len(flipped))
    return X, y


def index_speedups(table: Table, n_rules: int = 10) -> tuple[float, float]:
    """Return how many times faster than a typed row scan EES is, in its natural and its hybrid form.

    All three evaluate the same rules: the winners of populations of ages from 0 to 90 generations.
    """
    with Workers(1) as workers:
        examples = prepare(survey(Dataset.of(table), workers), Options(), workers).examples
        ees = build_index(examples, usd_domains(examples, workers), workers)
    settings = {"population": 100, "copy_share": 0.2, "mutation": 0.5, "extreme_mutation": 0.05}
    natural, hybrid, scan = Natural(ees), HybridCoding(ees), HybridCoding(ees, scans_rows=True)
    searches = [
        Covering(coding, 0, **settings, penalty=1, error_coefficient=0, by_tournament=False)
        for coding in (natural, hybrid, scan)
    ]
    ratios = []
    for age in range(n_rules):
        searches[0].populate(-1)
        genome = searches[0].evolve(10 * age)
        genomes = genome, *2 * [hybrid.recoded(natural, genome)]
        repeats = 1 + 500_000 // len(examples)
        seconds = side_by_side(
            *(
                lambda s=search, g=each, r=repeats: s.score(g, r)
                for search, each in zip(searches, genomes, strict=True)
            )
        )
        ratios.append((seconds[2] / seconds[0], seconds[2] / seconds[1]))
    natural_ratios, hybrid_ratios = zip(*ratios, strict=True)
    return geometric_mean(natural_ratios), geometric_mean(hybrid_ratios)

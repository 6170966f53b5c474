"""GAssist: whole lists evolve towards the shortest description, on alternating halves of the rows."""

from dataclasses import replace

import numpy as np

from hider_c.learn.draft import Draft, Progress
from hider_c.learn.examples import Examples
from hider_c.learn.options import Options
from hider_c.learn.workers import Workers
from hider_c.rivals._kernels.gassist import SHARES, Gassist, excluded_nodes
from hider_c.rivals.discrete import Discrete

_POPULATION = 400
_GENERATIONS = 500
_MAX_RULES = 40
# Only the commonest classes get a niche as the default class, so that each niche is still a population.
_MOST_NICHES = 10


def learn_gassist(examples: Examples, options: Options, workers: Workers, progress: Progress) -> Draft:
    discrete = Discrete(examples, lambda values: values[0] * (1 - SHARES[1:-1]) + values[-1] * SHARES[1:-1])
    if not discrete:
        return discrete.draft([], discrete.majority)
    whole, totals = discrete.copies(), examples.class_totals()
    by_class = np.argsort(whole.labels, kind="stable")
    halves = [
        replace(
            whole, values=whole.values.take(rows, 1), labels=whole.labels[rows], weights=whole.weights[rows]
        )
        for rows in (by_class[::2], by_class[1::2])
    ]
    search = Gassist(
        discrete.index(workers, whole),
        options.seed,
        _POPULATION,
        max(_MAX_RULES, 2 * examples.n_classes),
        [discrete.index(workers, half) for half in halves],
        np.argsort(-totals, kind="stable")[: min(_MOST_NICHES, np.count_nonzero(totals))].tolist(),
        _GENERATIONS,
    )
    for generation in range(_GENERATIONS):
        progress(generation / _GENERATIONS)
        search.evolve()
    genes, labels, default, _ = search.best()
    return discrete.draft(
        zip(labels, (map(excluded_nodes, rule) for rule in genes.tolist()), strict=True), default
    )

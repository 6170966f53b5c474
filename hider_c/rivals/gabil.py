"""GABIL: rows arrive one by one, and whole lists evolve whenever the best one gets a new row wrong."""

import numpy as np

from hider_c.learn.draft import Draft, Progress
from hider_c.learn.examples import Examples
from hider_c.learn.options import Options
from hider_c.learn.workers import Workers
from hider_c.rivals._kernels.gabil import Gabil
from hider_c.rivals.discrete import Discrete

_POPULATION = 100
_MAX_RULES = 24
# Noisy rows have no consistent list, so each search has a limit.
_GENERATIONS = 20
# A larger table arrives in this many batches.
_MOST_ARRIVALS = 300


def learn_gabil(examples: Examples, options: Options, workers: Workers, progress: Progress) -> Draft:
    if not (discrete := Discrete(examples)):
        return discrete.draft([], discrete.majority)
    copies = discrete.copies()
    ees, n_arrivals = discrete.index(workers, copies), min(len(copies), _MOST_ARRIVALS)
    search = Gabil(ees, options.seed, _POPULATION, max(_MAX_RULES, 2 * examples.n_classes))
    arrivals = np.arange(len(copies)) * n_arrivals // len(copies)
    for arrival in range(n_arrivals):
        for _ in range(_GENERATIONS if search.show(ees.pack(arrivals == arrival)) else 0):
            progress(arrival / n_arrivals)
            search.evolve()
            if search.is_consistent():
                break
    genes, labels, default, _ = search.best()
    return discrete.draft(zip(labels, genes.tolist(), strict=True), default)

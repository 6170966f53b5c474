"""GIL: a rule set for each class against all others, rarest first. The commonest class is the default."""

import numpy as np

from hider_c.learn.draft import Draft, Progress
from hider_c.learn.examples import Examples
from hider_c.learn.options import Options
from hider_c.learn.workers import Workers
from hider_c.rivals._kernels.gil import Gil
from hider_c.rivals.discrete import Discrete, MaskRule

_POPULATION = 40
_GENERATIONS = 1000
_MAX_RULES = 64


def learn_gil(examples: Examples, options: Options, workers: Workers, progress: Progress) -> Draft:
    discrete, totals, rules = Discrete(examples), examples.class_totals(), list[MaskRule]()
    *labels, default = (label for label in np.argsort(totals, kind="stable").tolist() if totals[label])
    if discrete:
        ees = discrete.index(workers)
        for done, label in enumerate(labels):
            search = Gil(ees, options.seed, _POPULATION, _MAX_RULES, label, _GENERATIONS)
            for generation in range(_GENERATIONS):
                progress((done + generation / _GENERATIONS) / len(labels))
                search.evolve()
            rules += [(label, genes) for genes in search.best()[0].tolist()]
    return discrete.draft(rules, default)

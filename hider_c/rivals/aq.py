"""AQ: for each class, the best rule of one seed's star after another, until the class is covered."""

import numpy as np

from hider_c.learn.draft import Draft, Progress
from hider_c.learn.examples import Examples
from hider_c.learn.options import Options
from hider_c.learn.workers import Workers
from hider_c.rivals._kernels.beam import Star
from hider_c.rivals.discrete import Discrete

_STAR_SIZE = 5


def learn_aq(examples: Examples, options: Options, workers: Workers, progress: Progress) -> Draft:
    discrete, totals, rules = Discrete(examples), examples.class_totals(), []
    if discrete:
        ees = discrete.index(workers)
        for label in np.flatnonzero(totals).tolist():
            star = Star(ees, _STAR_SIZE, label, options.seed)
            while found := star.next_rule():
                genes, right, wrong, done = found
                rules.append(((wrong + 1) / (right + wrong + 2), label, genes.tolist()))
                progress((totals[:label].sum() + done * totals[label]) / (totals.sum() + 1))
    # AQ's rules have no order. Where they conflict, the one with the better training counts decides.
    return discrete.draft((rule[1:] for rule in sorted(rules)), discrete.majority)

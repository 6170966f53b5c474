"""CN2: an ordered list of the best significant rules, ranked by Laplace's estimate."""

import numpy as np

from hider_c.learn.draft import Draft, Progress
from hider_c.learn.examples import Examples
from hider_c.learn.options import Options
from hider_c.learn.workers import Workers
from hider_c.rivals._kernels.beam import Cn2
from hider_c.rivals.discrete import Discrete, MaskRule
from hider_c.rivals.discretizers import chi_square_limit

_BEAM_WIDTH = 5
_CONFIDENCE = 0.95


def learn_cn2(examples: Examples, options: Options, workers: Workers, progress: Progress) -> Draft:
    discrete, rules = Discrete(examples), list[MaskRule]()
    threshold = chi_square_limit(_CONFIDENCE, np.count_nonzero(examples.class_totals()) - 1)
    search = Cn2(discrete.index(workers), _BEAM_WIDTH, threshold) if discrete else None
    while search and (not rules or any(rules[-1][1])):
        label, genes = search.next_rule(progress)
        rules.append((label, genes.tolist()))
    return discrete.draft(rules, discrete.majority)

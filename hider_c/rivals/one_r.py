"""1R: the rules of the one attribute that makes the fewest training errors."""

import numpy as np

from hider_c._core.thresholds import round_between
from hider_c.learn.draft import Draft, DraftRule, Progress
from hider_c.learn.examples import Examples
from hider_c.learn.options import Options
from hider_c.learn.workers import Workers
from hider_c.rivals.discretizers import one_r


def learn_one_r(examples: Examples, options: Options, workers: Workers, progress: Progress) -> Draft:
    def rules_of(index: int) -> tuple[float, Draft]:
        progress(index / len(examples.values))
        return _rules_of(index, examples)

    found = workers.map(rules_of, range(len(examples.values)), 20 * examples.values.size)
    return max(found, key=lambda scored: scored[0])[1]


def _rules_of(index: int, examples: Examples) -> tuple[float, Draft]:
    """Return the weight that an attribute gets right, and its list. Missing values get the default rule."""
    values, n_cells, cuts = examples.values[index], examples.n_categories[index], list[float]()
    if not n_cells:
        below, above = one_r(values, examples.labels, examples.weights)
        cuts, n_cells = list(map(round_between, below.tolist(), above.tolist(), strict=True)), len(below) + 1
    cells = (
        values if examples.n_categories[index] else np.array(cuts, np.float32).searchsorted(values, "right")
    )
    counts = np.zeros((n_cells + 1, examples.n_classes))
    np.add.at(
        counts, (np.where(np.isnan(values), n_cells, cells).astype(int), examples.labels), examples.weights
    )
    labels = np.where(counts.any(axis=1), counts.argmax(axis=1), counts.sum(axis=0).argmax())
    # A test must fail some value, so an attribute whose values all agree has only their class to offer.
    if (labels[:-1] == labels[0]).all():
        return counts[:, labels[0]].sum(), [DraftRule(int(labels[0]), [])]
    *own, default = labels.tolist()
    if examples.n_categories[index]:
        codes = {label: np.flatnonzero(labels[:-1] == label).tolist() for label in sorted(set(own))}
        rules = [DraftRule(label, [(index, None, None, codes[label], False)]) for label in codes]
    else:
        bounds = zip(own, [None, *cuts], [*cuts, None], strict=True)
        rules = [DraftRule(label, [(index, low, high, None, False)]) for label, low, high in bounds]
    return counts.max(axis=1).sum(), [
        *(rule for rule in rules if rule.label != default),
        DraftRule(default, []),
    ]

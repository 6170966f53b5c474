"""The default preset: cuts, a search, smoothing where it helps, and a last polish."""

import math

import numpy as np

from hider_c.learn.cuts import budgeted_domains, with_cuts_of
from hider_c.learn.draft import Draft, DraftRule, Progress
from hider_c.learn.examples import Examples
from hider_c.learn.forest import Forest, grow_forest
from hider_c.learn.options import Options
from hider_c.learn.search import ListSearch
from hider_c.learn.smoothing import EXTRA_WEIGHT, smoothed
from hider_c.learn.workers import Workers

# On fewer rows a forest knows no more than a list does. On more, it gains little for much time.
_SMOOTHED_ROWS = range(40, 1200)
_N_TREES = 60
# The forest's labels have little noise left to overfit, so conditions can be cheaper.
_SMOOTHED_PRICE = 0.335


def learn_hider(examples: Examples, options: Options, workers: Workers, progress: Progress) -> Draft:
    n_real, n_blurred = len(examples) - examples.n_blurred, examples.n_blurred
    domains = with_cuts_of(examples.guidance.start, budgeted_domains(examples))
    is_small = n_real < _SMOOTHED_ROWS.stop
    search = ListSearch(examples, domains, options, workers)
    search.run(4 if is_small else 0, lambda done: progress(done / 5 if is_small else done))
    if not search.beats_chance():
        return [DraftRule(int(examples.class_totals().argmax()), [])]
    if n_real in _SMOOTHED_ROWS and not (n_blurred or options.min_rows):
        forest = _teacher(examples, search, options, workers, lambda _: progress(0.2))
        if forest is not None:
            examples = smoothed(examples, forest, options.seed, workers)
            search = ListSearch(
                examples,
                domains,
                options,
                workers,
                price_scale=_SMOOTHED_PRICE,
                unseen_error=(1 - EXTRA_WEIGHT) * forest.unseen_error,
            )
            search.run(8, lambda done: progress(0.3 + 0.7 * done))
    search.keep_to_limits()

    real_rows = search.ees.pack(np.arange(len(examples)) < n_real)
    polisher = search.polished()
    # The copies leave a margin for drift, but not at the cost of a border that is sharp in the real rows.
    if n_blurred and 2 * (sharp := search.polished(real_rows)).errors(real_rows) < polisher.errors(real_rows):
        polisher = sharp
    while polisher.drop_idle(real_rows):
        progress(1)
    rules, default = polisher.rules()
    return [*(DraftRule(*polisher.coding.describe(genome)) for genome in rules), DraftRule(default, [])]


def _teacher(
    examples: Examples, search: ListSearch, options: Options, workers: Workers, progress: Progress
) -> Forest | None:
    """Return a forest, if it has something to teach the list that was found without it."""
    price, error = search.price, search.polished().errors() / search.total_weight
    # A short list with next to no exceptions is the concept itself, which a forest would only blur.
    if price < 0.03 and error <= price / 10:
        return None
    forest = grow_forest(examples, _N_TREES, options.seed, workers, progress)
    totals = examples.class_totals()
    baseline = 1 - totals.max() / totals.sum()
    has_skill = forest.unseen_error < baseline - math.sqrt(baseline * (1 - baseline) / totals.sum())
    # Error plus price is an optimistic guess at the list's own error on unseen rows.
    return forest if has_skill and 0.8 * forest.unseen_error < error + price else None

"""Sequential covering as published: HIDER with natural coding, and COGITO with hybrid coding."""

import numpy as np

from hider_c._core.evolve import Covering
from hider_c._core.hybrid import Hybrid
from hider_c._core.natural import Natural
from hider_c._core.thresholds import round_between
from hider_c.data.table import Values
from hider_c.learn.cuts import usd_domains
from hider_c.learn.draft import Draft, DraftRule, Progress
from hider_c.learn.examples import Examples
from hider_c.learn.index import build_index
from hider_c.learn.options import Options
from hider_c.learn.workers import Workers

POPULATION = 100
GENERATIONS = {"hider": 100, "cogito": 300}
_MAX_EMPTY_RULES = 5
# Words of rows to evaluate between two looks at Ctrl-C.
_WORDS_PER_CALL = 20_000_000


def learn_by_covering(examples: Examples, options: Options, workers: Workers, progress: Progress) -> Draft:
    ees = build_index(examples, usd_domains(examples, workers), workers)
    if options.learner == "hider":
        return cover(Natural(ees), options, progress)
    draft = cover(Hybrid(ees, options.evaluation == "scan"), options, progress)
    ordered = np.sort(examples.values)
    return [
        DraftRule(
            label,
            [
                (
                    index,
                    _rounded(at_least, ordered[index]),
                    _rounded(below, ordered[index]),
                    codes,
                    or_missing,
                )
                for index, at_least, below, codes, or_missing in tests
            ],
        )
        for label, tests in draft
    ]


def cover(coding: Natural, options: Options, progress: Progress) -> Draft:
    """Evolve a rule, remove the rows that it covers, and repeat until only ``fpe`` of them remain."""
    population = options.population or POPULATION
    generations = GENERATIONS[options.learner] if options.generations is None else options.generations
    per_call = max(1, _WORDS_PER_CALL // (population * coding.ees.n_words * coding.ees.n_attributes))
    search = Covering(
        coding,
        options.seed,
        population=population,
        copy_share=options.copy_share,
        mutation=options.mutation,
        extreme_mutation=options.extreme_mutation,
        penalty=options.penalty,
        error_coefficient=options.error_coefficient,
        by_tournament=options.selection == "tournament",
    )
    n_rows, n_empty, room = search.n_remaining, 0, options.max_conditions
    draft: Draft = []
    while search.n_remaining > options.fpe * n_rows and n_empty < _MAX_EMPTY_RULES:
        if room == 0 or len(draft) + 1 == options.max_rules:
            break
        search.populate(-1 if room is None else room)
        for done in range(0, max(1, generations), per_call):
            genome = search.evolve(min(per_call, generations - done))
            progress(1 - search.n_remaining / n_rows)
        rule = DraftRule(*coding.describe(genome))
        if not rule.tests:
            return [*draft, rule]
        n_covered, size = search.remove(genome)
        if n_covered:
            draft.append(rule)
            room = None if room is None else room - size
        else:
            n_empty += 1
    return [*draft, DraftRule(search.default_class(), [])]


def _rounded(bound: float | None, ordered: Values) -> float | None:
    """Move a bound to a round number between the same two training values."""
    if bound is None:
        return None
    above = np.searchsorted(ordered, np.float32(bound))
    return round_between(ordered[above - 1], ordered[above])

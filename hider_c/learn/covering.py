"""Sequential covering as published, which is the paper preset."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from hider_c._core.evolve import Covering
from hider_c._core.natural import Natural
from hider_c.learn.cuts import domains_of, usd_domains
from hider_c.learn.draft import Draft, DraftRule, Progress
from hider_c.learn.examples import Examples
from hider_c.learn.index import build_index
from hider_c.learn.options import Options
from hider_c.learn.registry import DISCRETIZERS, load
from hider_c.learn.workers import Workers

Genome = NDArray[np.uint64]

POPULATION = 100
GENERATIONS = 100
_MAX_EMPTY_RULES = 5
# Words of rows to evaluate between two looks at Ctrl-C.
_WORDS_PER_CALL = 20_000_000


def learn_as_published(examples: Examples, options: Options, workers: Workers, progress: Progress) -> Draft:
    if options.cuts in (None, "usd"):
        domains = usd_domains(examples, workers)
    else:
        domains = domains_of(examples, load(DISCRETIZERS[options.cuts]), workers)
    return cover(Natural(build_index(examples, domains, workers)), options, GENERATIONS, progress)


def cover(coding: Natural, options: Options, usual_generations: int, progress: Progress) -> Draft:
    genomes = covering_rules(coding, options, usual_generations, progress)
    return [DraftRule(*coding.describe(genome)) for genome in genomes]


def covering_rules(
    coding: Natural,
    options: Options,
    usual_generations: int,
    progress: Progress,
    finish: Callable[[Covering, Genome], Genome] = lambda _, genome: genome,
) -> list[Genome]:
    """Evolve a rule, remove the rows that it covers, and repeat until only ``fpe`` of them remain."""
    population = options.population or POPULATION
    generations = usual_generations if options.generations is None else options.generations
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
    genomes: list[Genome] = []
    while search.n_remaining > options.fpe * n_rows and n_empty < _MAX_EMPTY_RULES:
        if room == 0 or len(genomes) + 1 == options.max_rules:
            break
        # A restriction keeps about half of the rows, so this many leave a first rule about the root of them.
        n_restricted = int(search.n_remaining + 1).bit_length() / 2
        search.populate(-1 if room is None else room, n_restricted / coding.ees.n_attributes)
        for done in range(0, max(1, generations), per_call):
            genome = search.evolve(min(per_call, generations - done))
            progress(1 - search.n_remaining / n_rows)
        genome = finish(search, genome)
        if not coding.describe(genome)[1]:
            return [*genomes, genome]
        n_covered, size = search.remove(genome)
        if n_covered:
            genomes.append(genome)
            room = None if room is None else room - size
        else:
            n_empty += 1
    return [*genomes, coding.genome(search.default_class())]

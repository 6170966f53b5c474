"""COGITO with oblique rules: evolved boxes that may turn, each finished by hill climbing."""

from dataclasses import replace
from itertools import product

import numpy as np

from hider_c._core.evolve import Covering
from hider_c.learn.covering import Genome, covering_rules
from hider_c.learn.draft import Progress
from hider_c.learn.examples import Examples
from hider_c.learn.index import Domains, build_index
from hider_c.learn.options import Options
from hider_c.learn.registry import Predictor
from hider_c.learn.workers import Workers
from hider_c.rivals._kernels.oblique import ObliqueCoding
from hider_c.rivals.cogito import GENERATIONS, REAL_STEPS
from hider_c.rivals.discrete import filled, usual_values
from hider_c.table.table import Indexes, Values

_FACE_MOVES = [move for step in (16, -16, 4, -4, 1, -1) for move in ((step, 0), (0, step))]


def learn_oblique(examples: Examples, options: Options, workers: Workers, progress: Progress) -> Predictor:
    usual, numbers = usual_values(examples), np.flatnonzero(np.equal(examples.n_categories, 0))
    complete = filled(examples.values, usual)[numbers].astype(np.float64)
    lowest, widths = complete.min(axis=1, keepdims=True), np.ptp(complete, axis=1, keepdims=True)
    edges = np.r_[0, 0.5:REAL_STEPS, REAL_STEPS].astype(np.float32)
    domains: Domains = [n_categories or edges for n_categories in examples.n_categories]

    def coding_of(rows: Examples) -> ObliqueCoding:
        values = filled(rows.values, usual)
        shares = (values[numbers] - lowest) / np.where(widths, widths, 1)
        values[numbers] = REAL_STEPS * shares.clip(-1e6, 1e6)
        ees = build_index(replace(rows, values=values), domains, workers)
        return ObliqueCoding(ees, np.full(len(domains), REAL_STEPS))

    def climbed(search: Covering, genome: Genome) -> Genome:
        fitness, before = search.score(genome)[0], -np.inf
        while fitness > before:
            before = fitness
            for index, move in product(numbers.tolist(), _FACE_MOVES):
                if (found := search.score(moved := coding.moved(genome, index, *move))[0]) > fitness:
                    fitness, genome = found, moved
        return genome

    def answers(values: Values) -> Indexes:
        n_rows = values.shape[1]
        rows = coding_of(
            replace(examples, values=values, labels=np.zeros(n_rows, np.int32), weights=np.ones(n_rows))
        )
        labels = np.empty(n_rows, dtype=np.intp)
        for genome in reversed(genomes):
            labels[rows.ees.unpack(rows.matches(genome))] = rows.describe(genome)[0]
        return labels

    coding = coding_of(examples)
    genomes = covering_rules(coding, options, GENERATIONS, progress, climbed)
    return Predictor(answers, len(genomes))

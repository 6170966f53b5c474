"""COGITO's binary, real and indexed codings."""

import numpy as np
import pytest
from indexed import examples_of, random_examples, random_genome, scan

from hider_c._core.evolve import Covering
from hider_c.learn.options import Options
from hider_c.learn.workers import Workers
from hider_c.rivals.cogito import code_lengths, coding_of

PUBLISHED = {
    "copy_share": 0.2,
    "mutation": 0.5,
    "extreme_mutation": 0.05,
    "penalty": 1,
    "error_coefficient": 0,
}


def coding_for(name, examples, evaluation="ees"):
    with Workers(1) as workers:
        return coding_of(examples, Options(learner="cogito", coding=name, evaluation=evaluation), workers)


def bounds_of(coding, genome):
    return [test[1:3] for test in coding.describe(genome)[1]] or [(None, None)]


def walk(coding, n_steps):
    genomes = [coding.genome(0)]
    for seed in range(n_steps):
        genomes.append(coding.mutant(genomes[-1], 0, seed))
    return genomes


@pytest.mark.parametrize("name", ["binary", "real", "indexed"])
@pytest.mark.parametrize("evaluation", ["ees", "scan"])
def test_bred_rules_are_valid_and_agree_with_a_row_scan(name, evaluation):
    examples, _ = random_examples(0, 400)
    coding = coding_for(name, examples, evaluation)
    search = Covering(coding, 0, population=2, by_tournament=False, **PUBLISHED)
    genomes = [search.evolve(0), *(random_genome(coding, seed) for seed in range(11))]
    assert search.score(genomes[0])[1].any()
    for seed in range(200):
        child = coding.children(genomes[seed % 12], genomes[seed * 5 % 11], seed)[seed % 2]
        genomes[seed % 12] = child = coding.mutant(child, seed % 8, seed, extreme=seed % 13 == 0)
        tests = coding.describe(child)[1]
        assert all(test[1:4] != (None, None, None) for test in tests)
        assert (
            coding.ees.unpack(search.score(child)[1]).tolist()
            == np.flatnonzero(scan(tests, examples)).tolist()
        )


def test_a_binary_bound_has_the_bits_that_part_the_closest_values():
    columns = [[0, 1, 1], [0, 1, 7], [0, 1, 8], [0, 0.25, 100], [0, 1e-9, 1]]
    assert code_lengths(examples_of(columns, [None] * 5, [0, 1, 0])) == [1, 3, 4, 9, 24]


def test_binary_coding_flips_one_bit_and_crosses_at_one_point():
    coding = coding_for("binary", examples_of([range(16)] * 4, [None] * 4, [0, 1] * 8))
    free = coding.genome(0)
    assert {int(coding.mutant(free, 0, seed)[0] ^ free[0]) for seed in range(99)} == {
        1 << shift + bit for shift in (0, 24) for bit in range(4)
    }
    narrow = free.copy()
    narrow[:4] = 3 | 12 << 24
    for seed in range(30):
        one, other = coding.children(free, narrow, seed)
        kinds = [0 if gene == narrow[0] else 2 if gene == free[0] else 1 for gene in one[:4]]
        assert kinds == sorted(kinds)
        assert kinds.count(1) <= 1
        assert (one ^ other == free ^ narrow).all()


def test_real_coding_has_three_operators_on_a_grid_of_hundredths():
    coding = coding_for("real", examples_of([[0, 77, 200]], [None], [0, 1, 0]))
    found = [bounds_of(coding, genome)[0] for genome in walk(coding, 500)]
    assert {bound % 2 for bounds in found for bound in bounds if bound} == {1}
    by_operator = [
        bounds_of(coding, np.uint64([10 | 50 << 24 | operator << 48, 0, 0])) for operator in range(3)
    ]
    assert by_operator == [[(19, 101)], [(None, 101)], [(19, None)]]
    assert {int(genome[0]) >> 48 for genome in walk(coding, 500)} == {0, 1, 2}


def test_an_index_moves_one_class_border_at_a_time():
    coding = coding_for("indexed", examples_of([range(8)], [None], [0, 0, 1, 1, 1, 0, 1, 1]))
    assert {bounds_of(coding, coding.mutant(coding.genome(0), 0, seed))[0] for seed in range(50)} == {
        (None, None),
        (1.5, None),
        (None, 5.5),
    }
    found = {bound for genome in walk(coding, 300) for bound in bounds_of(coding, genome)[0]}
    assert found == {None, 1.5, 4.5, 5.5}

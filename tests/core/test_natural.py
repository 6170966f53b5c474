from itertools import product

import numpy as np
import pytest
from indexed import examples_of, index_of, random_examples, random_genome

from hider_c._core.natural import Natural
from hider_c.rivals._kernels.hybrid import HybridCoding

CUTS = [1, 2.5, 4, 5.5, 7]
SEEDS = range(150)


def coding_of(domain):
    return Natural(index_of(examples_of([[1]], [domain], [0]), [domain]))


def genome(gene):
    return np.uint64([gene, 0, 0])


def mutants(coding, gene):
    return {int(coding.mutant(genome(gene), 0, seed)[0]) for seed in SEEDS}


def children(coding, one, other):
    return {int(gene) for seed in SEEDS for gene in coding.children(genome(one), genome(other), seed)[:, 0]}


def test_genes_number_the_table_of_intervals():
    table = {1: (1, 2.5), 2: (1, 4), 3: (1, 5.5), 6: (2.5, 4), 7: (2.5, 5.5), 8: (2.5, 7)}
    table |= {11: (4, 5.5), 12: (4, 7), 16: (5.5, 7)}
    coding = coding_of(CUTS)
    for gene, (low, high) in table.items():
        expected = (0, None if low == 1 else low, None if high == 7 else high, None, False)
        assert coding.describe(genome(gene)) == (0, [expected])
    assert coding.describe(genome(4)) == (0, [])
    for gene in set(range(20)) - {4, *table}:
        with pytest.raises(ValueError, match="not valid"):
            coding.describe(genome(gene))


def test_mutation_of_an_interval():
    expected = {1: {2}, 2: {1, 3, 6}, 3: {2, 4, 7}, 4: {3, 8}, 6: {2, 7}, 7: {3, 6, 8, 11}}
    expected |= {8: {4, 7, 12}, 11: {7, 12}, 12: {8, 11, 16}, 16: {12}}
    assert {gene: mutants(coding_of(CUTS), gene) for gene in expected} == expected
    assert mutants(coding_of([1, 2]), 1) == {1}


def moves(k, gene, steps):
    row, column = divmod(gene - 1, k - 1)
    return (
        max(gene - steps, k * row + 1),
        min(gene + steps, (k - 1) * (row + 1)),
        max(gene - steps * (k - 1), column + 1),
        min(gene + steps * (k - 1), k * column + 1),
    )


def test_mutation_is_one_of_the_four_moves():
    assert [moves(5, 8, 1), moves(5, 4, 2), moves(6, 8, 1)] == [(7, 8, 4, 12), (2, 4, 4, 12), (7, 9, 3, 13)]
    for k in range(3, 9):
        for row, column in zip(*np.triu_indices(k - 1), strict=True):
            gene = row * (k - 1) + column + 1
            assert mutants(coding_of(range(k)), gene) == set(moves(k, gene, 1)) - {gene}


def test_crossover_of_intervals():
    expected = {(2, 8): {4, 6}, (3, 12): {4, 11}, (4, 7): {3, 8}, (1, 16): {4}, (2, 11): {3}, (6, 7): {6, 7}}
    expected |= {(7, 7): {7}, (1, 4): {1, 2, 3, 4}, (4, 12): {4, 8, 12}}
    for (one, other), genes in expected.items():
        assert children(coding_of(CUTS), one, other) == children(coding_of(CUTS), other, one) == genes


def test_mutation_of_a_set():
    coding = coding_of(5)
    assert mutants(coding, 11) == {10, 9, 15, 3, 27}
    assert mutants(coding, 19) == {18, 17, 23, 27, 3}
    assert mutants(coding, 4) == {5, 6, 12, 20}


def test_crossover_of_sets():
    expected = {
        (11, 19): {3, 27},
        (11, 10): {10, 11},
        (11, 12): {8, 9, 10, 13, 14, 15},
        (1, 2): {3},
        (11, 11): {11},
    }
    assert {pair: children(coding_of(5), *pair) for pair in expected} == expected


def test_crossover_of_sets_is_where_their_neighbourhoods_first_meet():
    coding = coding_of(4)
    for one, other in product(range(1, 16), repeat=2):
        flips = {gene: max((gene ^ one).bit_count(), (gene ^ other).bit_count()) for gene in range(16)}
        assert children(coding, one, other) == {
            gene for gene in range(1, 16) if flips[gene] == min(flips.values())
        }


def test_mutation_reaches_every_value_of_a_wide_set():
    coding = coding_of(130)
    dropped = {
        (set(range(130)) - set(coding.describe(coding.mutant(coding.genome(0), 0, seed))[1][0][3])).pop()
        for seed in range(2000)
    }
    assert dropped == set(range(130))


def test_generalising_mutation_drops_the_condition():
    assert coding_of(CUTS).mutant(genome(11), 0, 0, extreme=True)[0] == len(CUTS) - 1
    assert coding_of(5).mutant(genome(11), 0, 0, extreme=True)[0] == 2**5 - 1


@pytest.mark.parametrize("kind", [Natural, HybridCoding])
def test_operators_keep_genes_valid(kind):
    examples, domains = random_examples(0)
    coding = kind(index_of(examples, domains))
    genomes = [random_genome(coding, seed) for seed in range(12)]
    for seed in range(600):
        pair = coding.children(genomes[seed % 12], genomes[seed * 5 % 11], seed)
        genomes[seed % 12] = coding.mutant(pair[seed % 2], seed % 8, seed, extreme=seed % 13 == 0)
        for attribute, at_least, below, codes, or_missing in coding.describe(genomes[seed % 12])[1]:
            if codes is None:
                assert (at_least, below) != (None, None)
                assert None in (at_least, below) or at_least < below
            else:
                assert 0 < len(codes) < domains[attribute]
            assert not or_missing or np.isnan(examples.values[attribute]).any()

"""What makes GABIL, GIL and GAssist the systems that they are."""

from itertools import groupby, product

import numpy as np
import pytest
from indexed import examples_of, index_of, random_examples, scan

from hider_c.learn.workers import Workers
from hider_c.rivals._kernels.gabil import Gabil
from hider_c.rivals._kernels.gassist import GRIDS, SHARES, Gassist, excluded_nodes
from hider_c.rivals._kernels.gil import Gil
from hider_c.rivals.discrete import Discrete


def first_matches(rules, default, cells):
    """Classify each row alone. A rule is a class and each attribute's excluded cells."""

    def answer(row):
        passed = (
            label for label, genes in rules if not any(g >> c & 1 for g, c in zip(genes, row, strict=True))
        )
        return next(passed, default)

    return np.array([answer(row) for row in cells.astype(int).T.tolist()])


def best_of(search):
    genes, labels, default, right = search.best()
    return (
        [
            (label, list(map(excluded_nodes, rule)))
            for label, rule in zip(labels, genes.tolist(), strict=True)
        ],
        default,
        right,
    )


def disjunction():
    """A concept of two rules, each with a set of values, on all 81 rows."""
    a, b, c, d = np.array(list(product(range(3), repeat=4))).T
    order = np.random.default_rng(0).permutation(81)
    labels = ((a != 1) & (b == 0)) | ((c == 2) & (d != 0))
    return examples_of([each[order] for each in (a, b, c, d)], [3] * 4, labels[order])


def coded(cuts_of=None):
    examples, _ = random_examples(2, 300)
    discrete = Discrete(examples, cuts_of)
    with Workers(1) as workers:
        return examples, discrete, discrete.copies(), discrete.index(workers)


def gassist(n_generations):
    examples, discrete, copies, ees = coded(lambda values: values[-1] * SHARES[1:-1])
    return examples, discrete, copies, Gassist(ees, 0, 60, 40, [ees, ees], [0, 1, 2], n_generations)


@pytest.mark.parametrize("name", ["gabil", "gil", "gassist"])
def test_the_kernel_and_the_written_list_agree_with_a_row_scan(name):
    examples, discrete, copies, ees = coded()
    if name == "gassist":
        examples, discrete, copies, search = gassist(40)
    elif name == "gil":
        search = Gil(ees, 0, 20, 30, 1, 40)
    else:
        search = Gabil(ees, 0, 20, 12)
        search.show(ees.pack(np.ones(len(copies), dtype=bool)))
    for _ in range(8):
        for _ in range(5):
            search.evolve()
        rules, default, right = best_of(search)
        assert right == pytest.approx(
            copies.weights[first_matches(rules, default, copies.values) == copies.labels].sum()
        )
        written = np.zeros(len(examples))
        for label, tests in discrete.draft(rules, default)[::-1]:
            written[scan(tests, examples)] = label
        assert right == pytest.approx(examples.weights[written == examples.labels].sum())


def test_a_rule_with_two_intervals_becomes_two_rules():
    x = np.arange(90)
    discrete = Discrete(examples_of([x], [None], x // 30 == 1))
    assert discrete.draft([(0, [0b010]), (0, [0b110])], 1) == [
        (0, [(0, None, 29.5, None, False)]),
        (0, [(0, 59.5, None, None, False)]),
        (1, []),
    ]


def test_gabil_searches_again_only_when_a_new_row_is_wrong():
    examples = disjunction()
    ees = index_of(examples, [3] * 4)
    search, lengths, n_searches = Gabil(ees, 0, 100, 12), set(), 0
    for row in range(81):
        rules, default, _ = best_of(search)
        is_wrong = first_matches(rules, default, examples.values)[row] != examples.labels[row]
        assert search.show(ees.pack(np.arange(81) == row)) == is_wrong
        while not search.is_consistent() and search.generation < 20_000:
            search.evolve()
        lengths, n_searches = lengths | {len(rules)}, n_searches + is_wrong
    assert search.best()[3] == 81
    assert 0 < n_searches < 30
    assert len(lengths) > 1


def test_gil_finds_the_shortest_correct_set_and_slows_its_operators():
    examples = disjunction()
    search = Gil(index_of(examples, [3] * 4), 0, 40, 64, 1, 1000)
    for _ in range(1000):
        search.evolve()
    assert sorted(search.best()[0].tolist()) == [[0, 0, 0b011, 0b001], [0b010, 0b110, 0, 0]]
    assert search.pace < 1


def test_gassist_groups_the_cells_of_several_grids_into_five_intervals_at_most():
    *_, search = gassist(60)
    grids = set()
    for _ in range(60):
        search.evolve()
        for gene in (gene for gene in search.best()[0].ravel().tolist() if gene >> 60):
            n_cells, borders = GRIDS[(gene >> 60) - 1], gene >> 32 & 2**28 - 1
            runs = [len(list(run)) for _, run in groupby(gene >> cell & 1 for cell in range(n_cells))]
            assert borders.bit_count() <= 4
            assert all(borders >> int(start) & 1 for start in np.cumsum(runs)[:-1])
            assert gene % 2**32 < 2**n_cells
            grids.add(n_cells)
    assert len(grids) > 3


def test_gassist_prices_length_from_generation_25_and_opens_its_niches_when_they_tie():
    ees = index_of(disjunction(), [3] * 4)
    search, weights, niches = Gassist(ees, 0, 400, 40, [ees, ees], [0, 1], 300), [], []
    for _ in range(300):
        search.evolve()
        weights.append(search.length_weight)
        niches.append(search.n_niches)
    genes, _, _, right = search.best()
    assert weights[23] == 0 < weights[24]
    assert (niches[0], niches[-1]) == (2, 1)
    assert right == 81
    assert len(genes) <= 6

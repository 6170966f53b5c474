import numpy as np
import pytest
from indexed import examples_of, index_of, random_examples, random_genome, scan

from hider_c._core.evolve import Covering
from hider_c._core.natural import Natural
from hider_c.rivals._kernels.hybrid import HybridCoding

PUBLISHED = {"population": 30, "copy_share": 0.2, "mutation": 0.5, "extreme_mutation": 0.05}


def covering(coding, penalty=1, error_coefficient=0, by_tournament=False):
    return Covering(
        coding,
        0,
        **PUBLISHED,
        penalty=penalty,
        error_coefficient=error_coefficient,
        by_tournament=by_tournament,
    )


@pytest.fixture
def worked_example():
    # The first of w values is the highest bit, which is code w - 1.
    red, green, blue = 2, 1, 0
    columns = [[1, 2.5, 3, 3.5, 4, 5, 6, 7], [red, green, red, blue, red, green, green, blue]]
    domains = [[1, 2.5, 4, 5.5, 7], 3]
    return Natural(index_of(examples_of(columns, domains, [0, 0, 0, 1, 0, 1, 1, 1]), domains))


@pytest.mark.parametrize(
    ("x", "colour", "label", "rows", "fitness"),
    [
        (7, 6, 0, [1, 2, 4, 5], 31 / 3),
        (3, 4, 0, [0, 2, 4], 45 / 4),
        (8, 3, 1, [1, 3, 5, 6, 7], 23 / 2),
        (4, 7, 1, list(range(8)), 9),
    ],
)
def test_cover_and_fitness_of_the_worked_example(worked_example, x, colour, label, rows, fitness):
    found, covered = covering(worked_example).score(np.uint64([x, colour, 0, label]))
    assert worked_example.ees.unpack(covered).tolist() == rows
    assert found == pytest.approx(fitness)


def test_each_row_is_covered_by_its_own_genes(worked_example):
    for row, genes in enumerate([(1, 4), (6, 2), (6, 4), (6, 1), (11, 4), (11, 2), (16, 2), (16, 1)]):
        covered = covering(worked_example).score(np.uint64([*genes, 0, 0]))[1]
        assert worked_example.ees.unpack(covered).tolist() == [row]


@pytest.mark.parametrize(
    ("settings", "errors"),
    [({"penalty": 3}, 3), ({"error_coefficient": 0.25}, 1), ({"error_coefficient": 0.26}, 0)],
)
def test_penalty_and_error_coefficient(worked_example, settings, errors):
    fitness = covering(worked_example, **settings).score(np.uint64([7, 6, 0, 0]))[0]
    assert fitness == pytest.approx(8 - errors + 3 + 1 / 3)


@pytest.mark.parametrize("instructions", [0, 1, 2])
@pytest.mark.parametrize("max_bytes", [0, 2**27])
@pytest.mark.parametrize("make", [Natural, HybridCoding, lambda ees: HybridCoding(ees, scans_rows=True)])
def test_agrees_with_a_row_scan(make, max_bytes, instructions):
    for seed in range(4):
        examples, domains = random_examples(seed)
        coding = make(index_of(examples, domains, max_bytes=max_bytes, instructions=instructions))
        search, remaining = covering(coding), np.ones(len(examples), dtype=bool)
        for rule in range(25):
            genome = search.evolve(0) if rule == 0 else random_genome(coding, rule)
            label, tests = coding.describe(genome)
            expected = scan(tests, examples) & remaining
            fitness, covered = search.score(genome)
            assert coding.ees.unpack(covered).tolist() == np.flatnonzero(expected).tolist()
            worth = np.where(examples.labels == label, examples.weights, -examples.weights)
            assert -1e-6 <= fitness - examples.weights[remaining].sum() - worth[expected].sum() <= 1 + 1e-6
            if rule == 20:
                assert search.remove(genome)[0] == pytest.approx(examples.weights[expected].sum())
                remaining &= ~expected


def test_memory_stays_bounded_with_a_cut_between_all_rows():
    n_rows = 60_000
    domains = [np.arange(n_rows + 1)]
    ees = index_of(examples_of([np.arange(n_rows)], domains, np.arange(n_rows) % 2), domains, max_bytes=2**22)
    assert ees.n_bytes <= 2**22


@pytest.mark.parametrize("kind", [Natural, HybridCoding])
@pytest.mark.parametrize("settings", [{}, {"by_tournament": True}, {"penalty": 50}])
def test_the_fittest_rule_only_gets_better(kind, settings):
    examples, domains = random_examples(1)
    search = covering(kind(index_of(examples, domains)), **settings)
    first_fitness, covered = search.score(search.evolve(0))
    history = [first_fitness, *(search.score(search.evolve(5))[0] for _ in range(20))]
    assert covered.any()
    assert history == sorted(history)
    assert history[-1] > history[0]

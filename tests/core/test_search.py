import numpy as np
import pytest
from indexed import index_of, random_examples, random_genome, scan, scanned_errors

from hider_c._core.finder import Finder
from hider_c._core.natural import Natural
from hider_c._core.polish import Polisher
from hider_c._core.pricing import Pricing
from hider_c._core.refine import Refiner

ROWS_PER_TEST = 3


def priced(seed, n_rows=None):
    examples, domains = random_examples(seed, n_rows)
    coding = Natural(index_of(examples, domains))
    pricing = Pricing(coding, np.ones(len(domains)))
    pricing.per_comparison = ROWS_PER_TEST * coding.ees.unit
    return examples, domains, coding, pricing


def every_test(attribute, domain):
    if isinstance(domain, int):
        sets = ([code for code in range(domain) if mask >> code & 1] for mask in range(1, 2**domain - 1))
        return [(attribute, None, None, codes, side) for codes in sets for side in (False, True)]
    bounds = [None, *domain[1:-1], None]
    pairs = [(low, high) for start, low in enumerate(bounds) for high in bounds[start + 1 :] if low or high]
    return [(attribute, *pair, None, side) for pair in pairs for side in (False, True)]


@pytest.mark.parametrize("n_rows", [150, 3000])
@pytest.mark.parametrize("seed", range(4))
def test_climbing_ends_where_no_single_change_helps(seed, n_rows):
    examples, domains, coding, pricing = priced(seed, n_rows)
    is_right = examples.labels == 0
    start = random_genome(coding, seed)
    start[-1] = 1
    profit, genome = Finder(pricing).climbed(start, coding.ees.pack(is_right))
    worth = examples.weights * ((examples.labels == 1).astype(int) - is_right)

    def scanned_profit(tests):
        size = 0
        for attribute, low, high, codes, side in tests:
            size += side + (low is not None) + (high is not None)
            size += min(len(codes), domains[attribute] - len(codes)) if codes else 0
        return worth[scan(tests, examples)].sum() - ROWS_PER_TEST * size

    tests = coding.describe(genome)[1]
    assert profit / coding.ees.unit == pytest.approx(scanned_profit(tests))
    for attribute in (1, 2, 4, 5):
        others = [test for test in tests if test[0] != attribute]
        changes = [others, *([*others, test] for test in every_test(attribute, domains[attribute]))]
        assert max(map(scanned_profit, changes)) <= scanned_profit(tests)


@pytest.mark.parametrize("seed", range(6))
def test_each_round_gains_what_it_reports(seed):
    examples, _, coding, pricing = priced(seed)
    refiner, finder, unit = Refiner(pricing, seed), Finder(pricing), coding.ees.unit
    refiner.keeps_default = True
    refiner.load(np.array([random_genome(coding, each) for each in range(5)]), 0)
    for _ in range(8):
        before = refiner.errors + refiner.price()
        refiner.plan(6, 0.5)
        refiner.propose(finder, 1000)
        gain = refiner.apply()
        assert refiner.errors / unit == pytest.approx(
            scanned_errors(coding, refiner.rules(), refiner.default, examples)
        )
        # A rule that becomes the default takes the price of the rules behind it away too.
        assert before - refiner.errors - refiner.price() >= gain - 1 >= -1


@pytest.mark.parametrize("seed", range(6))
def test_polishing_never_adds_an_error(seed):
    examples, _, coding, _ = priced(seed)
    genomes = np.array([random_genome(coding, each) for each in range(12)])
    history = [scanned_errors(coding, genomes, 0, examples)]
    polisher = Polisher(coding, genomes, 0)
    for step in polisher.place_thresholds, lambda: polisher.drop_idle(coding.ees.pack(examples.weights > 0)):
        step()
        history.append(scanned_errors(polisher.coding, *polisher.rules(), examples))
        assert polisher.errors() / coding.ees.unit == pytest.approx(history[-1])
    assert history == sorted(history, reverse=True)

"""What makes 1R, AQ, CN2 and SIA the systems that they are."""

from itertools import product

import numpy as np
import pytest
from indexed import examples_of, index_of, random_examples, scan

from hider_c._core.natural import Natural
from hider_c.learn.draft import DraftRule
from hider_c.learn.options import Options
from hider_c.learn.workers import Workers
from hider_c.rivals._kernels.beam import Cn2, Star
from hider_c.rivals._kernels.sia import Sia
from hider_c.rivals.aq import learn_aq
from hider_c.rivals.cn2 import learn_cn2
from hider_c.rivals.one_r import learn_one_r
from hider_c.rivals.sia import learn_sia, nearest_rule

DOMAINS = [np.arange(5), 3, 2]


def learnt(learner, examples):
    with Workers(1) as workers:
        return learner(examples, Options(), workers, lambda _: None)


def discrete_examples(seed, n_rows=150):
    random = np.random.default_rng(seed)
    columns = [random.integers(0, size, n_rows) for size in (4, 3, 2)]
    labels = np.where(random.random(n_rows) < 0.1, 2, (columns[0] > 1) ^ (columns[1] == 0))
    return examples_of(columns, DOMAINS, labels, random.integers(1, 4, n_rows))


def matches(genes, examples):
    return ~(np.array(genes, dtype=int)[:, None] >> examples.values.astype(int) & 1).any(axis=0)


def test_1r_keeps_the_attribute_with_the_fewest_errors_and_missing_is_a_value():
    labels = np.repeat([0, 1, 2], [20, 20, 8])
    exact, rough = np.where(labels == 2, np.nan, np.arange(48)), labels == 0
    assert learnt(learn_one_r, examples_of([rough, exact], [2, None], labels)) == [
        (0, [(1, None, 19.5, None, False)]),
        (1, [(1, 19.5, None, None, False)]),
        (2, []),
    ]


@pytest.mark.parametrize("seed", range(5))
def test_aq_covers_its_class_and_no_other_row_but_twins_of_a_seed(seed):
    examples = discrete_examples(seed)
    star, covered, is_own = Star(index_of(examples, DOMAINS), 5, 1, seed), np.False_, examples.labels == 1
    while found := star.next_rule():
        genes, right, wrong, done = found
        rows = matches(genes, examples)
        assert (rows & is_own & ~covered).any()
        assert np.unique(examples.values[:, rows & ~is_own], axis=1).shape[1] <= 1
        covered |= rows
        weights = [examples.weights[each].sum() for each in (rows & is_own, rows & ~is_own, covered & is_own)]
        assert [right, wrong, done * examples.weights[is_own].sum()] == pytest.approx(weights)
    assert done == 1


def test_aq_finds_the_most_general_rules():
    a, b, c = np.array(list(product(range(3), repeat=3))).T
    draft = learnt(learn_aq, examples_of([a, b, c], [3, 3, 3], (a == 0) & (b != 2)))
    assert [rule.tests for rule in draft if rule.label] == [
        [(0, None, None, [0], False), (1, None, None, [0, 1], False)]
    ]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("threshold", [0, 30])
def test_a_wide_cn2_beam_finds_the_best_significant_rule_of_all(seed, threshold):
    def judged(genes):
        counts = np.bincount(examples.labels, examples.weights * (matches(genes, examples) & is_left), 3)
        expected = np.bincount(examples.labels, examples.weights * is_left, 3)
        expected *= counts.sum() / expected.sum()
        ratio = 2 * sum(
            count * np.log(count / each) for count, each in zip(counts, expected, strict=True) if count
        )
        is_allowed = not any(genes) or (counts.any() and ratio >= threshold)
        return is_allowed * (counts.max() + 1) / (counts.sum() + 3), counts.argmax()

    examples = discrete_examples(seed)
    search, is_left = Cn2(index_of(examples, DOMAINS), 300, threshold), np.ones(len(examples), dtype=bool)
    intervals = [15 ^ (2**end - 2**first) for first in range(4) for end in range(first + 1, 5)]
    for _ in range(3):
        label, genes = search.next_rule(lambda _: None)
        best = max(judged(each)[0] for each in product(intervals, range(7), range(3)))
        assert judged(genes) == (pytest.approx(best), label)
        is_left &= ~matches(genes, examples)


def test_cn2_keeps_an_impure_rule_where_aq_fits_the_noise():
    random = np.random.default_rng(0)
    columns = random.integers(0, 2, (6, 300))
    examples = examples_of(columns, [2] * 6, columns[0] ^ (random.random(300) < 0.1))
    by_cn2, by_aq = learnt(learn_cn2, examples), learnt(learn_aq, examples)
    assert not all((examples.labels[scan(rule.tests, examples)] == rule.label).all() for rule in by_cn2[:-1])
    assert 1 < len(by_cn2) < len(by_aq)


def test_sia_gives_every_row_a_rule_of_its_class_and_each_rule_its_strength():
    examples, domains = random_examples(0, 120)
    coding, is_marked = Natural(index_of(examples, domains)), np.zeros(120, dtype=bool)
    search = Sia(coding, 0)
    while found := search.next_rule():
        genome, strength, n_left = found
        label, tests = coding.describe(genome)
        covered, is_own = scan(tests, examples), examples.labels == label
        worth = np.where(is_own, 1, -150) * examples.weights
        expected = (worth[covered].sum() + 0.001 * (1 - len(tests) / 8)) / examples.weights[is_own].sum()
        assert strength == pytest.approx(expected)
        assert coding.ees.unpack(coding.matches(genome)).tolist() == np.flatnonzero(covered).tolist()
        assert (covered & is_own & ~is_marked).any()
        is_marked |= covered & is_own
        assert n_left == np.sum(~is_marked)
    assert is_marked.all()


def test_sia_generalises_one_row_to_its_whole_class():
    x = np.arange(60)
    assert learnt(learn_sia, examples_of([x, x % 3], [None, 3], x // 20)).n_rules == 3


def test_the_nearest_rule_predicts():
    rules = [
        DraftRule(0, [(0, None, 2.0, None, False)]),
        DraftRule(1, [(0, 8.0, 9.0, None, False), (1, None, None, [2], False)]),
    ]
    # At 3.9 the distances are 0.19 and 0.41 / 2. A wrong category or a missing value counts as 1.
    rows = [(1, 2), (3.9, 2), (4.1, 2), (6.5, 0), (7.5, 0), (np.nan, 2), (6.5, np.nan)]
    assert nearest_rule(rules, [10, 2], np.float32(rows).T, lambda _: None).tolist() == [0, 0, 1, 0, 1, 1, 0]

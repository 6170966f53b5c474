import numpy as np
import pytest
from indexed import random_examples

from hider_c.learn.trees import RankedExamples


def entropy(weights, groups):
    totals = np.bincount(groups, weights)
    totals = totals[totals > 0]
    return -(totals * np.log2(totals / totals.sum())).sum()


def best_test(examples, weights, by_ratio):
    """Try every test of every attribute, and choose as the grower is meant to."""
    tests, least = [], 2 if by_ratio else 1e-3
    for attribute, values in enumerate(examples.values):
        known = ~np.isnan(values) & (weights > 0)
        values, labels, own = values[known], examples.labels[known], weights[known]
        if examples.n_categories[attribute]:
            splits = (
                [(None, values.astype(int))]
                if (np.bincount(values.astype(int), own) >= least).sum() > 1
                else []
            )
        else:
            floor = max(least, min(25, 0.1 * own.sum() / examples.n_classes)) if by_ratio else least
            splits = [(below, (values > below).astype(int)) for below in np.unique(values)[:-1]]
            splits = [each for each in splits if np.bincount(each[1], own).min() >= floor]
        gains = [
            entropy(own, labels) + entropy(own, branch) - entropy(own, branch * examples.n_classes + labels)
            for _, branch in splits
        ]
        if splits:
            below, branch = splits[np.round(gains, 7).argmax()]
            gain = max(gains) - (np.log2(len(splits)) if by_ratio and below is not None else 0)
            shares = np.append(np.bincount(branch, own), weights.sum() - own.sum())
            if gain > 1e-7 or below is None:
                tests.append((gain, gain / entropy(shares, np.arange(len(shares))), attribute, below))
    if by_ratio:
        mean_gain = np.mean([each[0] for each in tests])
        tests = [each for each in tests if each[0] >= mean_gain - 1e-3 * weights.sum()]
    return max(tests, key=lambda each: round(each[1 if by_ratio else 0], 7))[2:]


@pytest.mark.parametrize("by_ratio", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_splits_agree_with_trying_every_test(seed, by_ratio):
    examples, _ = random_examples(seed, n_rows=150)
    # Without the widest categories, which would end the tree at its root.
    examples.values[6:] = 0
    tree = RankedExamples(examples).grow(examples.weights, by_ratio=by_ratio, min_weight=2 * by_ratio)
    pending, n_checked = [(0, examples.weights)], 0
    while pending and n_checked < 8:
        node, weights = pending.pop(0)
        assert tree.counts[node] == pytest.approx(np.bincount(examples.labels, weights, 3), abs=0.01)
        attribute, _, _, _, first, n_children, _ = tree.nodes[node].item()
        if not n_children:
            continue
        is_number = not examples.n_categories[attribute]
        assert (attribute, tree.below[node] if is_number else None) == best_test(examples, weights, by_ratio)
        values, n_checked = examples.values[attribute], n_checked + 1
        for child in range(first, first + n_children):
            taken = (values > tree.below[node] if is_number else values) == tree.nodes["code"][child]
            taken &= ~np.isnan(values)
            share = weights[taken].sum() / weights[~np.isnan(values)].sum()
            pending.append((child, weights * np.where(np.isnan(values), share, taken)))
    assert n_checked > 1


def test_votes_agree_with_walking_each_row():
    examples, _ = random_examples(0, n_rows=300)
    others = random_examples(1, n_rows=400)[0].values
    for seed in range(5):
        tree = RankedExamples(examples).grow(examples.weights, n_tried=1, seed=seed)
        votes = np.zeros((others.shape[1], 3), dtype=np.float32)
        tree.vote(others, votes)
        for row, values in enumerate(others.T):
            node = 0
            while tree.nodes["n_children"][node]:
                attribute, _, _, _, first, n_children, heaviest = tree.nodes[node].item()
                value, codes = values[attribute], tree.nodes["code"][first : first + n_children].tolist()
                if np.isnan(value):
                    node = heaviest
                elif not examples.n_categories[attribute]:
                    node = first + (value >= (tree.below[node] + tree.above[node]) / 2)
                elif value in codes:
                    node = first + codes.index(value)
                else:
                    break
            assert votes[row] == pytest.approx(tree.counts[node] / tree.counts[node].sum())

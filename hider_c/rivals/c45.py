"""C4.5 and ID3: one tree, written as a rule list."""

from collections.abc import Iterator, Sequence
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hider_c._core.thresholds import round_between
from hider_c.learn.draft import Draft, DraftRule, Progress, Test, merged
from hider_c.learn.examples import Examples
from hider_c.learn.options import Options
from hider_c.learn.trees import RankedExamples, Tree
from hider_c.learn.workers import Workers

# C4.5's published defaults.
_CONFIDENCE = 0.25
_MIN_ROWS_IN_A_BRANCH = 2
# More than this follow the heaviest branch, or every small node would list most of a large column.
_MOST_ABSENT_CATEGORIES = 256
_Z = NormalDist().inv_cdf(1 - _CONFIDENCE)


def learn_id3(examples: Examples, options: Options, workers: Workers, progress: Progress) -> Draft:
    tree = RankedExamples(examples).grow(examples.weights, progress)
    return _as_list(tree, tree.nodes["n_children"].tolist(), examples)


def learn_c45(examples: Examples, options: Options, workers: Workers, progress: Progress) -> Draft:
    tree = grow_c45(examples, progress)
    return _as_list(tree, prune(tree), examples)


def grow_c45(examples: Examples, progress: Progress) -> Tree:
    return RankedExamples(examples).grow(
        examples.weights, progress, by_ratio=True, min_weight=_MIN_ROWS_IN_A_BRANCH
    )


def pessimistic_errors(errors: NDArray[Any], rows: NDArray[Any]) -> NDArray[np.float64]:
    """Return the upper confidence limit of the errors that a leaf or a rule makes on its rows."""
    rows = np.maximum(rows, 1e-9)
    # The normal approximation fails under one error, so there it is joined to the exact limit for none.
    observed = np.minimum(np.maximum(errors, 1) + 0.5, rows)
    spread = _Z * np.sqrt(_Z**2 / 4 + observed * (1 - observed / rows))
    approximate = rows * (observed + _Z**2 / 2 + spread) / (rows + _Z**2)
    flawless = rows * (1 - _CONFIDENCE ** (1 / rows))
    limit: NDArray[np.float64] = flawless + (approximate - flawless) * np.minimum(errors, 1)
    return limit


def prune(tree: Tree) -> list[int]:
    """Return each node's number of children, which is 0 where a leaf is expected to do as well."""
    rows = tree.counts.sum(axis=1)
    expected = pessimistic_errors(rows - tree.counts.max(axis=1), rows).tolist()
    first_children, n_children = tree.nodes["first_child"].tolist(), tree.nodes["n_children"].tolist()
    for node in np.flatnonzero(n_children)[::-1].tolist():
        as_subtree = sum(expected[first_children[node] : first_children[node] + n_children[node]])
        if as_subtree + 0.1 < expected[node]:
            expected[node] = as_subtree
        else:
            n_children[node] = 0
    return n_children  # type: ignore[no-any-return]


def branches(tree: Tree, node: int, examples: Examples) -> Iterator[tuple[Test, int | None]]:
    """Yield each branch's test and child. Categories that no row brought here share one with no child."""
    attribute, _, _, _, first, n_children, _ = tree.nodes[node].item()
    if n_categories := examples.n_categories[attribute]:
        codes = tree.nodes["code"][first : first + n_children].tolist()
        for child, code in enumerate(codes, start=first):
            yield (attribute, None, None, [code], False), child
        if 0 < n_categories - n_children <= _MOST_ABSENT_CATEGORIES:
            yield (attribute, None, None, sorted(set(range(n_categories)) - set(codes)), False), None
    else:
        threshold = round_between(tree.below[node], tree.above[node])
        yield (attribute, None, threshold, None, False), first
        yield (attribute, threshold, None, None, False), first + 1


def _as_list(tree: Tree, n_children: Sequence[int], examples: Examples) -> Draft:
    """Write a rule for each leaf.

    A node's heaviest branch comes last and needs no test, as the other branches have taken their rows.
    That is also where a guess sends a missing value.
    """
    labels, heaviest = tree.counts.argmax(axis=1).tolist(), tree.nodes["weighs_most"].tolist()
    draft: Draft = []
    pending: list[tuple[int, bool, tuple[Test, ...]]] = [(0, False, ())]
    while pending:
        node, is_stub, path = pending.pop()
        if is_stub or not n_children[node]:
            draft.append(DraftRule(labels[node], merged(path)))
            continue
        pending.append((heaviest[node], False, path))
        pending += [
            (node if child is None else child, child is None, (*path, test))
            for test, child in branches(tree, node, examples)
            if child != heaviest[node]
        ][::-1]
    return draft

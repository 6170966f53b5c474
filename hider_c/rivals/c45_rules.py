"""C4.5Rules: turn the leaves of an unpruned C4.5 tree into a short, ordered list."""

from collections.abc import Iterator
from math import lgamma, log, log2
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hider_c.learn.draft import Draft, DraftRule, Progress, Test, merged
from hider_c.learn.examples import Examples
from hider_c.learn.index import lay_out
from hider_c.learn.options import Options
from hider_c.learn.trees import Tree
from hider_c.learn.workers import Workers
from hider_c.rivals.c45 import branches, grow_c45, pessimistic_errors

# Sets of rows as bits, along the last axis.
Rows = NDArray[np.uint64]

# Attributes overlap, so a plain count of a rule's bits overstates it. C4.5Rules halves the count.
_THEORY_WEIGHT = 0.5


class _Candidate(NamedTuple):
    rule: DraftRule
    covered: Rows
    bits: float


class _RowSets:
    def __init__(self, examples: Examples) -> None:
        rows, self._labels, self._weights = lay_out(examples)
        self._values = np.where(rows >= 0, examples.values[:, rows], np.nan)
        self.everything = self._pack(rows >= 0)

    def passing(self, test: Test) -> Rows:
        attribute, at_least, below, codes, _ = test
        values = self._values[attribute]
        if codes is not None:
            return self._pack(values == codes[0])
        return self._pack(values < below if at_least is None else values >= at_least)

    def of_class(self, label: int) -> Rows:
        return np.where(self._labels == label, self.everything, 0)

    def weigh(self, rows: Rows) -> Any:
        # Not a matrix product, whose rounding would depend on the CPU.
        return (np.bitwise_count(rows) * self._weights).sum(axis=-1)

    @staticmethod
    def _pack(chosen: NDArray[np.bool_]) -> Rows:
        return np.packbits(chosen).view(np.uint64)


def learn_c45_rules(examples: Examples, options: Options, workers: Workers, progress: Progress) -> Draft:
    tree = grow_c45(examples, lambda done: progress(done / 10))
    sets, n_leaves = _RowSets(examples), np.count_nonzero(tree.nodes["n_children"] == 0)
    test_bits = [
        log2(len(examples.values)) + (log2(size) if size else 1 + log2(len(np.unique(values))) / 2)
        for size, values in zip(examples.n_categories, examples.values, strict=True)
    ]
    by_class: dict[int, dict[bytes, _Candidate]] = {}
    for done, (label, path, passing) in enumerate(_leaves(tree, examples, sets)):
        progress(0.1 + 0.8 * done / n_leaves)
        if kept := _helpful_tests(passing, sets.of_class(label), sets):
            tests, covered = [path[index] for index in kept], np.bitwise_and.reduce(passing[kept])
            # The order of the tests carries no information.
            bits = sum(test_bits[test[0]] for test in tests) - lgamma(len(tests) + 1) / log(2)
            candidate = _Candidate(DraftRule(label, merged(tests)), covered, bits)
            by_class.setdefault(label, {}).setdefault(covered.tobytes(), candidate)
    groups = {}
    for label, candidates in sorted(by_class.items()):
        progress(0.9)
        groups[label] = _shortest_description(list(candidates.values()), sets.of_class(label), sets)
    ordered, uncovered = _order_classes({label: group for label, group in groups.items() if group}, sets)
    totals = examples.class_totals()
    default = max(
        range(len(totals)), key=lambda label: (sets.weigh(uncovered & sets.of_class(label)), totals[label])
    )
    while len(useful := _useful_rules(ordered, default, sets)) < len(ordered):
        ordered = useful
    return [*(candidate.rule for candidate in ordered), DraftRule(default, [])]


def _leaves(tree: Tree, examples: Examples, sets: _RowSets) -> Iterator[tuple[int, list[Test], Rows]]:
    """Yield each leaf's class, the tests on the way to it, and the rows that pass each of those."""
    pending: list[tuple[int, list[Test], list[Rows]]] = [(0, [], [])]
    while pending:
        node, path, passing = pending.pop()
        if tree.nodes["n_children"][node]:
            pending += [
                (child, [*path, test], [*passing, sets.passing(test)])
                for test, child in branches(tree, node, examples)
                if child is not None
            ]
        elif path:
            yield int(tree.counts[node].argmax()), path, np.array(passing)


def _helpful_tests(passing: Rows, own: Rows, sets: _RowSets) -> list[int]:
    """Drop the test whose loss most lowers the pessimistic error rate, until each loss would raise it."""
    kept = list(range(len(passing)))
    while len(kept) > 1:
        padded = np.vstack([sets.everything, passing[kept], sets.everything])
        before, after = np.bitwise_and.accumulate(padded), np.bitwise_and.accumulate(padded[::-1])[::-1]
        # The rule without each test in turn, and then the whole rule.
        covered = np.vstack([before[:-2] & after[2:], before[-1]])
        rows = sets.weigh(covered)
        rates = pessimistic_errors(sets.weigh(covered & ~own), rows) / np.maximum(rows, 1e-9)
        if rates[:-1].min() > rates[-1]:
            break
        del kept[rates[:-1].argmin()]
    covered = np.bitwise_and.reduce(passing[kept])
    return kept if 2 * sets.weigh(covered & own) > sets.weigh(covered) else []


def _shortest_description(candidates: list[_Candidate], own: Rows, sets: _RowSets) -> list[_Candidate]:
    """Add or remove one rule at a time while that shortens the rules plus their exceptions."""
    covers, bits = (
        np.array([candidate.covered for candidate in candidates]),
        np.array([candidate.bits for candidate in candidates]),
    )
    n_rows, n_own = sets.weigh(sets.everything), sets.weigh(own)
    chosen = np.zeros(len(candidates), dtype=bool)
    while True:
        once, twice = np.zeros_like(own), np.zeros_like(own)
        for cover in covers[chosen]:
            once, twice = once | cover, twice | (once & cover)
        # What is covered after each possible change, and then after none.
        covered = np.vstack([once ^ (covers & np.where(chosen[:, None], ~twice, ~once)), once])
        n_covered, n_hit = sets.weigh(covered), sets.weigh(covered & own)
        theory = np.append(np.where(chosen, -bits, bits), 0)
        exceptions = _bits_to_name(n_covered - n_hit, n_covered) + _bits_to_name(
            n_own - n_hit, n_rows - n_covered
        )
        lengths = np.round(_THEORY_WEIGHT * theory + exceptions, 6)
        if lengths[:-1].min() >= lengths[-1]:
            return [candidate for candidate, is_chosen in zip(candidates, chosen, strict=True) if is_chosen]
        chosen[lengths.argmin()] ^= True


def _bits_to_name(some: NDArray[Any], among: NDArray[Any]) -> Any:
    """Return the bits that it takes to point out ``some`` rows ``among`` others."""
    share = np.clip(some / np.maximum(among, 1e-9), 1e-12, 1 - 1e-12)
    return -among * (share * np.log2(share) + (1 - share) * np.log2(1 - share))


def _order_classes(groups: dict[int, list[_Candidate]], sets: _RowSets) -> tuple[list[_Candidate], Rows]:
    """Put first the class whose rules wrongly take the fewest rows. Return also the rows left over."""
    covers = {
        label: np.bitwise_or.reduce([candidate.covered for candidate in group])
        for label, group in groups.items()
    }
    wrong = {label: covered & ~sets.of_class(label) for label, covered in covers.items()}
    ordered, uncovered = [], sets.everything.copy()
    while wrong:
        label = min(wrong, key=lambda label: sets.weigh(wrong[label] & uncovered))
        ordered += groups[label]
        uncovered &= ~covers[label]
        del wrong[label]
    return ordered, uncovered


def _useful_rules(ordered: list[_Candidate], default: int, sets: _RowSets) -> list[_Candidate]:
    """Keep the rules that put more rows right than the rest of the list would."""
    right = [sets.of_class(default)]
    for rule, covered, _ in ordered[:0:-1]:
        right.append(right[-1] & ~covered | covered & sets.of_class(rule.label))
    useful, reach = [], sets.everything.copy()
    for candidate in ordered:
        answered = reach & candidate.covered
        if sets.weigh(answered & sets.of_class(candidate.rule.label)) > sets.weigh(answered & right.pop()):
            useful.append(candidate)
            reach ^= answered
    return useful

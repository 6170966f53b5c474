from itertools import product

import numpy as np
import pytest
from codegen.harness import library_answers
from msgspec.structs import replace
from random_models import model_of, probing_rows, random_model, random_tree

from hider_c.codegen.vectors import edge_vectors
from hider_c.codegen.witness import Search
from hider_c.errors import InputError
from hider_c.model.rule_list import RuleList
from hider_c.model.rules import Condition
from hider_c.table.schema import NumericColumn


@pytest.mark.parametrize("seed", range(20))
def test_the_search_finds_a_point_exactly_when_a_scan_does(seed):
    rng = np.random.default_rng(seed)
    rules = [{int(at): int(rng.integers(1, 15)) for at in rng.choice(4, 2, replace=False)} for _ in range(14)]
    search = Search([4] * 4, rules, patience=10_000)

    def matches(box, point):
        return all(cells >> point[at] & 1 for at, cells in box.items())

    for index, box in enumerate(rules):
        open_points = [
            list(point)
            for point in product(range(4), repeat=4)
            if matches(box, point) and not any(matches(earlier, point) for earlier in rules[:index])
        ]
        assert search.find(box, index, [0] * 4) in (open_points or [None])


def nudged(rules):
    """Yield the model with one threshold moved by a float32 step, for each threshold and direction."""
    for index, rule in enumerate(rules.rules):
        for condition, field, toward in product(rule.conditions, ["at_least", "below"], [-np.inf, np.inf]):
            if (bound := getattr(condition, field)) is not None:
                moved = replace(
                    condition, **{field: float(np.nextafter(np.float32(bound), np.float32(toward)))}
                )
                conditions = tuple(moved if each is condition else each for each in rule.conditions)
                changed = (
                    *rules.rules[:index],
                    replace(rule, conditions=conditions),
                    *rules.rules[index + 1 :],
                )
                try:
                    yield RuleList(rules.schema, changed, rules.training)
                except InputError:
                    continue


@pytest.mark.parametrize("rules", [*(random_model(seed) for seed in range(6)), random_tree(0, 12, 4)])
def test_the_vectors_show_every_nudge_that_many_random_rows_show(rules):
    vectors, rows = edge_vectors(rules), probing_rows(rules, 0, 20_000)
    rows = rows.take(np.flatnonzero(rules.match(rows).failed_input < 0))
    usual, answers = rules.match(rows), library_answers(rules, vectors, "undecided")
    seen = [
        other
        for other in nudged(rules)
        if ((found := other.match(rows)).rule != usual.rule)[found.failed_input < 0].any()
    ]
    assert len(seen) > 10
    assert all(library_answers(other, vectors, "undecided") != answers for other in seen)
    assert set(usual.rule) <= set(rules.match(vectors).rule)


def test_a_threshold_behind_an_earlier_rule_is_probed_where_it_comes_out():
    def model(threshold):
        rules = [([Condition("x", 4.0, 6.0)], "a"), ([Condition("x", below=threshold)], "b"), ([], "c")]
        return model_of([NumericColumn("x", "", (0.0, 9.0))], rules, "abc")

    vectors = edge_vectors(model(5.0))
    for threshold in 3.9999998, 6.0000005:
        assert (model(threshold).predict(vectors) != model(5.0).predict(vectors)).any()


def test_every_input_fails_in_some_vector():
    rules = random_tree(1, 30)
    assert set(rules.decide(edge_vectors(rules)).failed_input) == {None, *rules.inputs.positions}

"""What makes OC1 and COGITO's oblique rules the systems that they are."""

import numpy as np
import pytest
from indexed import examples_of, index_of

from hider_c.learn.options import Options
from hider_c.learn.workers import Workers
from hider_c.rivals._kernels.oblique import ObliqueCoding
from hider_c.rivals._kernels.planes import Climber
from hider_c.rivals.cogito import learn_cogito
from hider_c.rivals.cogito_oblique import learn_oblique
from hider_c.rivals.oc1 import Node, learn_oc1, prune


def learnt(learner, values, labels):
    with Workers(1) as workers:
        return learner(examples_of(values, [None] * len(values), labels), Options(), workers, lambda _: None)


def twoing(is_over, labels, weights):
    over, under = (np.bincount(labels, weights * side, 3) for side in (is_over, ~is_over))
    if not (over.any() and under.any()):
        return 0
    spread = abs(over / over.sum() - under / under.sum()).sum()
    return over.sum() * under.sum() / weights.sum() ** 2 * spread**2 / 4


@pytest.mark.parametrize("seed", range(5))
def test_a_climb_starts_at_the_best_parallel_split_and_raises_its_twoing(seed):
    random = np.random.default_rng(seed)
    values = np.vstack([random.standard_normal((2, 80)), random.integers(-1, 2, 80), np.ones(80)])
    labels = np.int32(np.digitize(values[:3].sum(axis=0) + random.normal(0, 0.5, 80), [-1, 1]))
    weights = random.integers(1, 4, 80).astype(float)
    climber = Climber(values, labels, weights, seed)
    climber.start_parallel()
    history = [max(twoing(own > cut, labels, weights) for own in values for cut in own)]
    assert climber.twoing == pytest.approx(history[0])
    while climber.climb():
        history.append(twoing(climber.plane @ values > 0, labels, weights))
        assert climber.twoing == pytest.approx(history[-1])
        assert history[-1] > history[-2]
    assert len(history) > 1


def test_oc1_parts_a_slanting_border_with_one_plane():
    values, unseen = np.random.default_rng(0).random((2, 3, 400), dtype=np.float32)
    predict, n_leaves = learnt(learn_oc1, values, values.sum(axis=0) > 1.5)
    assert n_leaves == 2
    assert np.mean(predict(unseen) == (unseen.sum(axis=0) > 1.5)) > 0.98


@pytest.mark.parametrize(
    ("held_out", "n_leaves"),
    [((9, 2, 3, 0, 0, 1, 1), 4), ((9, 2, 3, 1, 1, 1, 1), 3), ((4, 2, 3, 1, 1, 1, 1), 1)],
)
def test_pruning_cuts_the_weakest_link_first_and_keeps_the_best_on_held_out_rows(held_out, n_leaves):
    # Node 1 saves one error for its extra leaf, and node 2 saves five.
    nodes = [Node(0, errors) for errors in zip((30, 1, 5, 0, 0, 0, 0), held_out, strict=True)]
    for index in range(3):
        nodes[index].plane, nodes[index].first_child = np.ones(1), 2 * index + 1
    assert prune(nodes, lambda _: None) == n_leaves
    assert [node.plane is not None for node in nodes[:3]] == [n_leaves > 1, n_leaves > 3, n_leaves > 2]


def test_a_turned_box_holds_the_rows_that_turn_back_into_it():
    random = np.random.default_rng(0)
    values, domains = 100 * random.random((4, 500)), [np.array([0, 50, 100])] * 4
    coding = ObliqueCoding(index_of(examples_of(values, domains, [0] * 500), domains), np.full(4, 100))
    n_turned = 0
    for _ in range(40):
        genome = coding.genome(0)
        for index in random.integers(0, 4, 60):
            genome = coding.mutant(genome, index, random.integers(2**63))
        lows, highs, turns = (
            genome[:4] % 2**24,
            genome[:4] >> 24 & 2**24 - 1,
            (genome[:4] >> 48).astype(np.int16),
        )
        centre = ((lows + highs) / 2)[:, None]
        turned = values - centre
        for index in range(1, 4):
            angle = 2 * np.arctan(turns[index] / 64)
            back = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
            turned[index - 1 : index + 1] = back @ turned[index - 1 : index + 1]
        turned = (turned + centre).T
        inside = (((turned >= lows - 0.5) | (lows == 0)) & ((turned < highs + 0.5) | (highs == 100))).all(
            axis=1
        )
        assert coding.ees.unpack(coding.matches(genome)).tolist() == np.flatnonzero(inside).tolist()
        n_turned += turns[1:].all()
    assert n_turned > 10


def test_one_oblique_rule_does_what_upright_rules_cannot():
    values, unseen = np.random.default_rng(0).random((2, 2, 600), dtype=np.float32)
    predict, n_rules = learnt(learn_oblique, values, abs(values[0] - values[1]) < 0.25)
    assert np.mean(predict(unseen) == (abs(unseen[0] - unseen[1]) < 0.25)) > 0.95
    assert n_rules <= 3 < len(learnt(learn_cogito, values, abs(values[0] - values[1]) < 0.25))

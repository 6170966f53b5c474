"""OC1: a tree of hyperplanes, pruned by cost and complexity on a tenth of the rows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hider_c.learn.autocorrelation import Floats
from hider_c.learn.draft import Progress
from hider_c.learn.examples import Examples
from hider_c.learn.options import Options
from hider_c.learn.registry import Predictor
from hider_c.learn.shuffling import shuffle
from hider_c.learn.workers import Workers
from hider_c.rivals._kernels.planes import Climber
from hider_c.rivals.discrete import category_cells, filled, usual_values
from hider_c.table.table import Indexes, Values

_N_CLIMBS = 20
_LARGEST_LEAF = 3


@dataclass
class Node:
    """``errors`` are those that it would make as a leaf: on the growing rows, and on the held-out ones."""

    label: int
    errors: tuple[float, float]
    plane: Floats | None = None
    first_child: int = 0


def learn_oc1(examples: Examples, options: Options, workers: Workers, progress: Progress) -> Predictor:
    usual = usual_values(examples)
    cells = [
        category_cells(codes, n_categories, examples)
        for codes, n_categories in zip(filled(examples.values, usual), examples.n_categories, strict=True)
    ]

    def encoded(values: Values) -> Floats:
        """Give a row for each number, one for each category (one for two), and last a row of ones."""
        rows = [np.ones((1, values.shape[1]))]
        for own, table in zip(filled(values, usual), cells, strict=True):
            if len(table):
                own = table[own.astype(np.intp)] == np.arange(table.max() == 1, table.max() + 1)[:, None]
            rows.insert(-1, np.atleast_2d(own).astype(np.float64))
        return np.concatenate(rows)

    nodes = grow(encoded(examples.values), examples, options.seed, progress)
    n_leaves = prune(nodes, progress)
    return Predictor(lambda values: _answers(nodes, encoded(values)), n_leaves)


def grow(values: Floats, examples: Examples, seed: int, progress: Progress) -> list[Node]:
    """Return the nodes, parents first. The tenth that is held out follows the others down the tree."""
    labels, is_held_out = examples.labels, shuffle(len(examples), seed) < len(examples) // 10
    weights, held_weights = examples.weights * ~is_held_out, examples.weights * is_held_out
    nodes, reaching, n_done = list[Node](), [np.arange(len(examples))], 0
    while len(nodes) < len(reaching):
        rows, reaching[len(nodes)] = reaching[len(nodes)], reaching[0][:0]
        counts, held = (np.bincount(labels[rows], own[rows]) for own in (weights, held_weights))
        label, total, own = int(counts.argmax()), counts.sum(), rows[~is_held_out[rows]]
        nodes.append(node := Node(label, (total - counts[label], held.sum() - held[label])))
        if node.errors[0] > 0 and total > _LARGEST_LEAF:
            share = n_done / len(examples)
            plane = best_plane(values[:, own], labels[own], weights[own], seed + len(nodes), progress, share)
            is_over = _is_over(plane, values[:, rows])
            if 0 < np.count_nonzero(is_over & ~is_held_out[rows]) < len(own):
                node.plane, node.first_child = plane, len(reaching)
                reaching += [rows[~is_over], rows[is_over]]
        n_done += len(rows) * (node.plane is None)
    return nodes


def best_plane(
    values: Floats, labels: NDArray[np.int32], weights: Floats, seed: int, progress: Progress, share: float
) -> Floats:
    """An oblique plane must beat the best parallel one, and needs over two rows for each attribute."""
    centres, spreads = values.mean(axis=1), values.std(axis=1)
    varying = np.flatnonzero(values.min(axis=1) < values.max(axis=1))
    standard = np.ones((len(varying) + 1, len(labels)))
    standard[:-1] = (values[varying] - centres[varying, None]) / spreads[varying, None]
    climber = Climber(standard, labels, weights, seed)
    climber.start_parallel()
    best, most = climber.plane, climber.twoing
    progress(share)
    for climb in range(_N_CLIMBS if len(varying) > 1 and weights.sum() > 2 * (len(values) - 1) else 0):
        if climb:
            climber.start_random()
        while climber.climb():
            progress(share)
        if climber.twoing > most * (1 + 1e-9):
            best, most = climber.plane, climber.twoing
    plane = np.zeros(len(values))
    if most > 1e-12:
        plane[varying] = best[:-1] / spreads[varying]
        plane[-1] = best[-1] - (plane * centres).sum()
    return plane


def prune(nodes: list[Node], progress: Progress) -> int:
    """Cut the weakest links in turn, and keep the smallest of the most accurate trees. Return its leaves."""
    inner = [index for index, node in enumerate(nodes) if node.plane is not None]
    cut, best = list[int](), (np.inf, 0, 0)
    while True:
        progress(1)
        # For each subtree: its errors on the growing and the held-out rows, and its leaves.
        below, prices = [(*node.errors, 1) for node in nodes], {}
        for index in reversed(inner):
            left, right = below[nodes[index].first_child : nodes[index].first_child + 2]
            below[index] = left[0] + right[0], left[1] + right[1], left[2] + right[2]
            prices[index] = (nodes[index].errors[0] - below[index][0]) / (below[index][2] - 1)
        # With no error to tell them apart, as when no row is held out, the tree stays as it was grown.
        if not cut or (below[0][1] <= best[0] and nodes[0].errors[1]):
            best = below[0][1], below[0][2], len(cut)
        if 0 not in prices:
            break
        least = min(prices.values())
        cut += [index for index in inner if prices[index] <= least + 1e-9]
        inner = [index for index in inner if prices[index] > least + 1e-9]
    for index in cut[: best[2]]:
        nodes[index].plane = None
    return best[1]


def _answers(nodes: list[Node], values: Floats) -> Indexes:
    answers, pending = np.empty(values.shape[1], dtype=np.intp), [(nodes[0], np.arange(values.shape[1]))]
    while pending:
        node, rows = pending.pop()
        answers[rows] = node.label
        if node.plane is not None and len(rows):
            is_over = _is_over(node.plane, values[:, rows])
            pending += [(nodes[node.first_child + side], rows[is_over == side]) for side in (0, 1)]
    return answers


def _is_over(plane: Floats, values: Floats) -> NDArray[np.bool_]:
    # Not a matrix product, whose rounding would depend on the CPU.
    return np.asarray((plane[:, None] * values).sum(axis=0) > 0)

"""Conditions on two inputs, such as ``Outlet - 0.8*Inlet``, which draw a slanting border as one test.

Two kinds are offered to the search: each input less the partner that it follows most closely, and Fisher's
discriminant of the two inputs that best part two classes.
"""

from dataclasses import replace

import numpy as np
from msgspec import structs

from hider_c import limits
from hider_c.learn.autocorrelation import Floats
from hider_c.learn.examples import Examples, Pair, Prepared, pair_values
from hider_c.signals.definition import new_signal
from hider_c.table.schema import NumericColumn, Signal

# Two inputs, and the slope of the first on the second when both are standardised.
Slant = tuple[int, int, float]

# What it costs to name the second input and the coefficient. Without it, small tables take pairs by luck.
_PAIR_BITS = 6
_SAMPLE_ROWS, _MOST_INPUTS, _MOST_CLASSES = 2000, 128, 32
_LEAST_CORRELATION, _MOST_PARTNERS = 0.7, 32
_MOST_CONTESTS, _MOST_DISCRIMINANTS = 24, 24
# Standardised readings are whole numbers of this step, so their sums of products are exact on any machine.
_STEPS, _FARTHEST = 256, 6
_ROUNDING = 0.006
_N_SHARPENED, _ROWS_NEAR = 2, 100


def with_pairs(prepared: Prepared) -> Prepared:
    """Add the likeliest pairs to the attributes."""
    examples, schema, attributes = prepared.examples, prepared.schema, prepared.attributes
    numbers = [
        index
        for index, column in enumerate(attributes)
        if isinstance(column, NumericColumn) and column.name in schema.positions
    ]
    pairs: dict[Signal, Pair] = {}
    for one, other, coefficient in _likely_pairs(examples, numbers) if len(numbers) > 1 else ():
        signal = new_signal(
            "difference", attributes[one].name, 0, schema, attributes[other].name, coefficient
        )
        if signal.name not in schema.positions and signal.name not in schema.signal_names:
            pairs[signal] = Pair(one, other, coefficient, signal.shift)
    if not pairs:
        return prepared
    bits = examples.guidance.extra_bits
    bits = np.r_[np.zeros(len(attributes)) if bits is None else bits, np.full(len(pairs), _PAIR_BITS)]
    examples = replace(
        examples,
        values=pair_values(examples.values, list(pairs.values())),
        n_categories=(*examples.n_categories, *[0] * len(pairs)),
        guidance=examples.guidance._replace(extra_bits=bits, pairs=tuple(pairs.values())),
    )
    return replace(
        prepared,
        examples=examples,
        schema=structs.replace(schema, signals=(*schema.signals, *pairs)),
        attributes=(*attributes, *(NumericColumn(signal.name) for signal in pairs)),
    )


def _likely_pairs(examples: Examples, numbers: list[int]) -> list[tuple[int, int, float]]:
    rows, sizes = examples.fair_sample(_SAMPLE_ROWS)
    values = examples.values.take(rows, axis=1)[numbers].astype(np.float64)
    is_known = ~np.isnan(values)
    n_known = np.maximum(is_known.sum(axis=1, keepdims=True), 1)
    values = np.where(is_known, values - values.sum(axis=1, keepdims=True, where=is_known) / n_known, 0)
    spreads = abs(values).mean(axis=1) + 1e-300
    values = np.rint((values * (_STEPS / spreads[:, None])).clip(-_FARTHEST * _STEPS, _FARTHEST * _STEPS))

    totals, starts = examples.class_totals(), sizes.cumsum() - sizes
    classes = [label for label in np.argsort(-totals, kind="stable")[:_MOST_CLASSES] if sizes[label] >= 4]
    if len(classes) < 2:
        return []
    parts = [values[:, starts[label] : starts[label] + sizes[label]] for label in classes]
    means = np.array([part.mean(axis=1) for part in parts])
    kept = np.sort(np.argsort(-means.var(axis=0), kind="stable")[:_MOST_INPUTS])
    means, parts = means[:, kept], [part[kept] for part in parts]
    squares = np.array([part @ part.T / part.shape[1] for part in parts])
    covariances = squares - means[:, :, None] * means[:, None, :] + np.eye(len(kept))

    found = []
    for one, other, slope in (
        *_partners(covariances),
        *_discriminants(parts, means, covariances, totals[classes]),
    ):
        one, other = kept[one], kept[other]
        coefficient = slope * spreads[one] / spreads[other]
        if abs(coefficient) > 1:
            one, other, coefficient = other, one, 1 / coefficient
        if abs(coefficient) * limits.MAX_COEFFICIENT > 1:
            found.append((numbers[one], numbers[other], _shortened(coefficient)))
    return found


def _partners(covariances: Floats) -> list[Slant]:
    """Take the median class, since a fault may be just what breaks a tie between two inputs."""
    usual = np.sort(covariances, axis=0)[[(len(covariances) - 1) // 2, len(covariances) // 2]].mean(axis=0)
    spreads = np.sqrt(usual.diagonal())
    correlations = abs(usual / spreads / spreads[:, None]) * (1 - np.eye(len(usual)))
    closest = {(min(pair), max(pair)) for pair in enumerate(correlations.argmax(axis=1).tolist())}
    return [
        (one, other, np.sign(usual[one, other]) * spreads[one] / spreads[other])
        for one, other in sorted(closest, key=lambda pair: (-correlations[pair], pair))[:_MOST_PARTNERS]
        if correlations[one, other] > _LEAST_CORRELATION
    ]


def _discriminants(parts: list[Floats], means: Floats, covariances: Floats, totals: Floats) -> list[Slant]:
    """A contest is between two classes. Those that no single input settles are tried on every two inputs."""
    first, second = np.triu_indices(len(means), 1)
    gaps, contest_sizes = means[first] - means[second], np.sqrt(totals[first] * totals[second]) / 2
    variances = (covariances.diagonal(0, 1, 2)[first] + covariances.diagonal(0, 1, 2)[second]) / 2
    alone = _overlap(gaps * gaps / variances)
    found = []
    for contest in np.argsort(-contest_sizes * alone.min(axis=1), kind="stable")[:_MOST_CONTESTS]:
        gap, variance = gaps[contest], variances[contest]
        shared = (covariances[first[contest]] + covariances[second[contest]]) / 2
        weights = gap[:, None] * variance - shared * gap
        distances = weights * gap[:, None]
        overlap = _overlap(
            (distances + distances.T) / (variance[:, None] * variance - shared * shared + 1e-9)
        )
        best_alone = np.minimum(alone[contest], alone[contest, :, None])
        gains = np.triu((best_alone - overlap) * (1 - overlap), 1)
        # Each further pair of a contest counts for half.
        for share in 1, 0.5, 0.25:
            one, other = divmod(int(gains.argmax()), len(gains))
            gain = share * gains[one, other] * contest_sizes[contest]
            if gain <= np.sqrt(contest_sizes[contest]) / 2 or not weights[one, other]:
                break
            found.append((-gain, one, other, -weights[other, one] / weights[one, other], contest))
            gains[one, other] = 0
    best: dict[tuple[int, int], float] = {}
    for rank, (_, one, other, slope, contest) in enumerate(sorted(found)):
        if rank < _N_SHARPENED:
            slope = _sharpened(slope, *(parts[side[contest]][[one, other]] for side in (first, second)))
        best.setdefault((one, other), slope)
    return [(*pair, slope) for pair, slope in best.items()][: min(len(means.T) // 2, _MOST_DISCRIMINANTS)]


def _sharpened(slope: float, ours: Floats, theirs: Floats) -> float:
    """Turn the line to the middle of the slopes that part two classes best, if that halves its errors.

    Fisher's slope is a few percent off, which on a sharp border would take more rules to patch.
    """
    rows, signs = np.hstack([ours, theirs]), np.repeat([1, -1], [ours.shape[1], theirs.shape[1]])
    order = np.argsort(rows[0] - slope * rows[1], kind="stable")
    border = int(abs(signs[order].cumsum() - signs.sum() / 2).argmax())
    near = order[max(border - _ROWS_NEAR, 0) : border + _ROWS_NEAR]
    slopes = slope * np.linspace(0.85, 1.15, 61)
    orders = np.argsort(rows[0, near] - slopes[:, None] * rows[1, near], kind="stable")
    errors = len(near) / 2 - abs(signs[near][orders].cumsum(axis=1) - signs[near].sum() / 2).max(axis=1)
    return float(np.median(slopes[errors == errors.min()])) if 2 * errors.min() < errors[30] else slope


def _overlap(squared_distances: Floats) -> Floats:
    """Give about Bhattacharyya's bound, exp(-d**2 / 8), in arithmetic that is the same on every machine."""
    overlap = 1 / (1 + squared_distances / 64)
    for _ in range(3):
        overlap *= overlap
    return overlap


def _shortened(coefficient: float) -> float:
    """Give the shortest decimal that is as good as the estimate."""
    roundings = (float(f"{coefficient:.{digits}g}") for digits in (1, 2, 3))
    return next(short for short in roundings if abs(short / coefficient - 1) <= _ROUNDING)

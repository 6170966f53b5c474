"""Examples from a log: a sample of its rows, with the signals that rules may read."""

from functools import cache
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from hider_c import limits
from hider_c.learn.drift import Copier
from hider_c.learn.examples import (
    MAX_EXAMPLES,
    Examples,
    Guidance,
    Prepared,
    class_weighted,
    fair_quota,
    n_categories_of,
)
from hider_c.learn.inputs import Survey
from hider_c.learn.memory import run_starts
from hider_c.learn.options import Options
from hider_c.learn.shuffling import shuffle
from hider_c.learn.workers import Workers
from hider_c.signals.definition import new_signal, parse_signal
from hider_c.signals.values import Ticks, Tracker, good_readings
from hider_c.table.frames import select_inputs
from hider_c.table.schema import Column, NumericColumn, Schema, Signal, SignalKind
from hider_c.table.table import Indexes, Values
from hider_c.table.timeline import timeline_of

# In periods. Where episodes last many times as long, longer spans are offered too.
SPANS: dict[SignalKind, tuple[int, ...]] = {
    "average": (4, 16, 64),
    "change": (16, 64, 256),
    "swing": (16, 64),
    "jitter": (4, 16, 64),
}
_EPISODE_FOR_SPANS = 512
# What a signal costs to name beyond a plain reading, so that the level is used wherever it will do.
_SIGNAL_BITS = 4
# A fault may last this many times as long as the usual one in training. A change over a shorter span then
# fades.
_LASTING = 8
_MOST_SIGNALS = 600
_SAMPLE_ROWS, _SAMPLE_CELLS = 20_000, 16_000_000


class _Attribute(NamedTuple):
    """An input or a signal, with its values in the examples."""

    column: Column
    signal: Signal | None
    values: Values
    contrast: float


def prepare_log(found: Survey, options: Options, workers: Workers, earlier: list[Signal]) -> Prepared:
    """The signals of an ``earlier`` model are offered too."""
    table, schema = found.table, found.table.schema
    whole, places = table.recording or (table, np.arange(table.n_rows))
    timeline, normal = timeline_of(whole, schema.clock), schema.classes.index(schema.normal)
    places = timeline.restored(np.arange(whole.n_rows))[places]
    labels = np.full(whole.n_rows, -1, dtype=np.int32)
    labels[places] = table.known_labels()
    ticks = Tracker(schema.clock).ticks(timeline.elapsed_ms) if schema.clock else None
    episodes, is_normal = run_starts(labels, timeline.starts), labels == normal
    lengths = np.diff(episodes, append=len(labels))
    fading_span = _LASTING * np.median(lengths[~is_normal[episodes]] if not is_normal.all() else 0)
    derived = [parse_signal(text, schema) for text in options.derive]
    offered = _offered(schema, options, [*derived, *earlier], lengths)
    rarity = _rarity(labels, episodes, len(schema.classes), options.simplicity)
    if found.is_open is not None:
        labels[places[~found.is_open]] = -1

    n_signals = sum(map(len, offered.values()))
    n_attributes = len(schema.columns) + min(n_signals, _MOST_SIGNALS)
    most_rows = min(20 * table.n_rows / options.simplicity, _SAMPLE_CELLS / n_attributes, MAX_EXAMPLES)
    rows, weights = _sample(labels, int(max(most_rows, _SAMPLE_ROWS)))
    if table.weights is not None:
        weights *= np.bincount(places, table.weights, whole.n_rows)[rows]
    copier, shuffled = Copier(rows, labels[rows], len(labels), normal), shuffle(len(rows))
    copied = copier.copied[: None if ticks is not None and options.is_default_preset else 0]
    arrays = dict(zip(schema.positions, select_inputs(whole, schema, schema)[0], strict=True))
    order: Any = slice(None) if (np.diff(timeline.order) > 0).all() else timeline.order

    def readings_of(name: str) -> Values:
        return good_readings(schema.column(name), arrays[name][order])

    def attributes_of(column: Column) -> tuple[Column, list[_Attribute]]:
        readings, own = cache(readings_of), offered.get(column.name, [])
        signals = Tracker(schema.clock).values(own, readings, ticks, rows)
        values = np.array([readings(column.name)[rows], *signals])
        is_varied = np.fmin.reduce(values, axis=1) < np.fmax.reduce(values, axis=1)
        contrasts = _contrasts(values, labels[rows]) if n_signals > _MOST_SIGNALS else np.zeros(len(values))
        copies = values[:, copied]
        if isinstance(column, NumericColumn) and ticks is not None:
            column = structs.replace(column, max_still=_max_still(readings(column.name), ticks, is_normal))
            fades = np.array([False, *(each.kind == "change" and each.span < fading_span for each in own)])
            copies = copier.copies(values, fades, schema.positions[column.name]) if len(copied) else copies
        described = [column, *(NumericColumn(signal.name) for signal in own)]
        values = np.hstack([values.take(shuffled, axis=1), copies])
        return column, list(compress(map(_Attribute, described, [None, *own], values, contrasts), is_varied))

    columns: list[Column] = []
    attributes: list[_Attribute] = []
    # A few inputs at a time, so that the signals that are screened out are never all held.
    for start in range(0, len(schema.columns), 64):
        for column, own in workers.map(attributes_of, schema.columns[start : start + 64], 50 * len(labels)):
            columns.append(column)
            attributes += own
        attributes = _screened(attributes, {*derived, *earlier})

    taken = rows[np.r_[shuffled, copied]]
    values = np.array([attribute.values for attribute in attributes], dtype=np.float32).reshape(
        -1, len(taken)
    )
    weights = np.r_[weights[shuffled] * (1 - len(copied) / len(rows)), weights[copied]]
    weights, class_weights = class_weighted(weights, labels[taken], options.class_weight, schema)
    bits = np.array(
        [_SIGNAL_BITS * (each.signal not in (None, *derived)) for each in attributes], dtype=np.float64
    )
    # Each row of the sample stands for several, which is much the same as a higher price.
    stride, kept = max(1, min(options.simplicity, table.n_rows / len(rows))), weights > 0
    described = tuple(attribute.column for attribute in attributes)
    examples = Examples(
        values if kept.all() else values.compress(kept, axis=1),
        n_categories_of(described),
        labels[taken][kept],
        weights[kept] / stride,
        len(schema.classes),
        Guidance(bits, stride * rarity),
        int(kept[len(rows) :].sum()),
    )
    signals = tuple(attribute.signal for attribute in attributes if attribute.signal is not None)
    schema = structs.replace(schema, columns=tuple(columns), signals=signals)
    sizes = np.bincount(labels + 1, minlength=len(schema.classes) + 1)[1:]
    return Prepared(examples, schema, described, class_weights, sizes, frozenset(own.name for own in derived))


def _offered(
    schema: Schema, options: Options, given: list[Signal], episode_lengths: Indexes
) -> dict[str, list[Signal]]:
    """Give the signals of each input: the user's own, and the usual ones."""
    offered: dict[str, dict[Signal, None]] = {}
    for signal in given:
        offered.setdefault(signal.input, {})[signal] = None
    if options.signals == "auto" and options.is_default_preset and schema.clock is not None:
        stretch = 4 ** int(np.log2(max(np.median(episode_lengths) / _EPISODE_FOR_SPANS, 1)) / 2)
        spans = [
            (kind, span)
            for kind, own in SPANS.items()
            for span in sorted({*own, *(span * stretch for span in own)})
        ]
        for column in schema.columns:
            if isinstance(column, NumericColumn):
                usual = (
                    new_signal(kind, column.name, span, schema)
                    for kind, span in spans
                    if span <= limits.MAX_SPAN
                )
                offered.setdefault(column.name, {}).update(dict.fromkeys(usual))
    return {
        name: [signal for signal in own if signal.name not in schema.positions]
        for name, own in offered.items()
    }


def _sample(labels: NDArray[np.int32], n_rows: int) -> tuple[Indexes, NDArray[np.float64]]:
    """Take rows evenly in time, class by class, with rare classes whole. Return also what each stands for."""
    sizes = np.bincount(labels + 1)
    by_class = np.split(np.argsort(labels.astype(np.int16), kind="stable"), sizes.cumsum()[:-1])[1:]
    quota = max(fair_quota(sizes[1:], n_rows), 1)
    # An irregular step, so that a cycle in the process is not always met at the same point.
    taken = [
        own
        if len(own) <= quota
        else own[((np.arange(quota) + np.arange(quota) * 0.618 % 1) * (len(own) / quota)).astype(np.intp)]
        for own in by_class
    ]
    rows = np.concatenate(taken)
    return rows, np.maximum(sizes[1:] / quota, 1)[labels[rows]]


def _contrasts(values: Values, labels: NDArray[np.int32]) -> NDArray[np.float64]:
    """Measure by how many standard deviations each attribute is off in its most distinct class."""
    values = np.fmax(values, np.nan_to_num(np.fmin.reduce(values, axis=1, keepdims=True)))
    ends = np.quantile(values[:, :: values.shape[1] // 255 + 1], (0.01, 0.99), 1, keepdims=True)
    clipped = np.clip(values, ends[0], ends[1], dtype=np.float64)
    clipped -= clipped.mean(axis=1, keepdims=True)
    starts = run_starts(labels)
    sizes = np.diff(starts, append=len(labels))
    offsets = abs(np.add.reduceat(clipped, starts, axis=1)) / sizes * (1 - 1 / np.sqrt(sizes))
    contrasts: NDArray[np.float64] = offsets.max(axis=1) / (clipped.std(axis=1) + 1e-300)
    return contrasts


def _screened(attributes: list[_Attribute], derived: set[Signal]) -> list[_Attribute]:
    """Keep the inputs, the user's signals, and those others that best tell some class from the rest."""
    usual = [
        index
        for index, attribute in enumerate(attributes)
        if attribute.signal and attribute.signal not in derived
    ]
    usual.sort(key=lambda index: -attributes[index].contrast)
    dropped = set(usual[_MOST_SIGNALS:])
    return [attribute for index, attribute in enumerate(attributes) if index not in dropped]


def _rarity(
    labels: NDArray[np.int32], episodes: Indexes, n_classes: int, simplicity: float
) -> NDArray[np.float64]:
    """Say how many times cheaper each class's rules must be, for a rare fault to afford them.

    A condition then costs a tenth of the class, or half an episode if more, so none is learnt by heart.
    """
    sizes, n_episodes = (
        np.bincount(own + 1, minlength=n_classes + 1)[1:] for own in (labels, labels[episodes])
    )
    affordable = np.maximum(np.maximum(sizes / 10, sizes / np.maximum(2 * n_episodes, 1)), 1)
    rarity: NDArray[np.float64] = np.maximum(simplicity / affordable, 1)
    return rarity


def _max_still(readings: Values, ticks: Ticks, is_normal: NDArray[np.bool_]) -> int | None:
    """Give the periods after which a sensor is frozen, if normally it moved on nearly every sample."""
    still = Tracker(None).stillness("", readings, ticks)[is_normal & (ticks > 0) & ~np.isnan(readings)]
    if len(still) < 30 or np.count_nonzero(still) > 0.1 * len(still):
        return None
    longest = max(30, 4 * int(still.max()))
    return longest if longest <= limits.MAX_STILL else None

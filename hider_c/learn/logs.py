"""Examples from a log: a sample of its rows, with the signals that rules may read."""

from typing import Any, NamedTuple

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from hider_c import limits
from hider_c.learn import drift
from hider_c.learn.examples import (
    MAX_EXAMPLES,
    Examples,
    Prepared,
    class_weighted,
    fair_quota,
    n_categories_of,
)
from hider_c.learn.inputs import Survey
from hider_c.learn.memory import run_starts
from hider_c.learn.options import Options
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
    "jitter": (16, 64),
}
_EPISODE_FOR_SPANS = 512
# What a signal costs to name beyond a plain reading, so that the level is used wherever it will do.
_SIGNAL_BITS = 4
_MOST_SIGNALS = 600
_SAMPLE_ROWS, _SAMPLE_CELLS = 20_000, 50_000_000


class _Attribute(NamedTuple):
    """An input or a signal, with its values in the sample."""

    column: Column
    signal: Signal | None
    values: Values
    local_contrast: float
    contrast: float


def prepare_log(found: Survey, options: Options, workers: Workers) -> Prepared:
    table, schema = found.table, found.table.schema
    whole, places = table.recording or (table, np.arange(table.n_rows))
    timeline = timeline_of(whole, schema.clock)
    labels = np.full(whole.n_rows, -1, dtype=np.int32)
    labels[places] = table.known_labels()
    labels = labels[timeline.order]
    ticks = Tracker(schema.clock).ticks(timeline.elapsed_ms) if schema.clock else None
    episodes = run_starts(labels, timeline.starts)
    offered = _offered(schema, options, np.diff(episodes, append=len(labels)))

    n_attributes = len(schema.columns) + min(sum(map(len, offered.values())), _MOST_SIGNALS)
    most_rows = min(20 * table.n_rows / options.simplicity, _SAMPLE_CELLS / n_attributes, MAX_EXAMPLES)
    rows, weights = _sample(labels, int(max(most_rows, _SAMPLE_ROWS)))
    if table.weights is not None:
        weights *= np.bincount(places, table.weights, whole.n_rows)[timeline.order[rows]]
    sample = drift.Sample(rows, labels[rows], timeline.starts)
    arrays = dict(zip(schema.positions, select_inputs(whole, schema, schema)[0], strict=True))
    order: Any = slice(None) if (np.diff(timeline.order) > 0).all() else timeline.order
    is_normal = labels == schema.classes.index(schema.normal)

    def attributes_of(column: Column) -> tuple[Column, list[_Attribute]]:
        readings, own = good_readings(column, arrays[column.name][order]), offered.get(column.name, [])

        def readings_of(name: str) -> Values:
            return (
                readings if name == column.name else good_readings(schema.column(name), arrays[name][order])
            )

        values = np.array([readings[rows], *Tracker(schema.clock).values(own, readings_of, ticks, rows)])
        is_varied = np.fmin.reduce(values, axis=1) < np.fmax.reduce(values, axis=1)
        contrasts = sample.contrasts(values).tolist()
        if isinstance(column, NumericColumn) and ticks is not None:
            sample.blur(values, schema.positions[column.name])
            column = structs.replace(column, max_still=_max_still(readings, ticks, is_normal))
        described = [column, *(NumericColumn(signal.name) for signal in own)]
        found = map(_Attribute, described, [None, *own], values, *contrasts)
        return column, [attribute for attribute, varies in zip(found, is_varied, strict=True) if varies]

    columns: list[Column] = []
    attributes: list[_Attribute] = []
    derived = set(_derived(schema, options))
    # A few inputs at a time, so that the signals that are screened out are never all held.
    for start in range(0, len(schema.columns), 64):
        for column, own in workers.map(attributes_of, schema.columns[start : start + 64], 50 * len(labels)):
            columns.append(column)
            attributes += own
        attributes = _screened(attributes, derived)

    shuffled = drift.shuffle(len(rows))
    values = np.empty((len(attributes), len(rows)), dtype=np.float32)
    for attribute, own_values in zip(attributes, values, strict=True):
        attribute.values.take(shuffled, out=own_values, mode="clip")
    weights, class_weights = class_weighted(
        weights[shuffled], sample.labels[shuffled], options.class_weight, schema
    )
    bits = np.array(
        [
            _SIGNAL_BITS * (attribute.signal is not None and attribute.signal not in derived)
            for attribute in attributes
        ],
        dtype=np.float64,
    )
    if ticks is not None:
        bits += drift.doubt_bits(np.array([attribute.local_contrast for attribute in attributes]))
    # Each row of the sample stands for several, which is much the same as a higher price.
    stride = max(1, min(options.simplicity, table.n_rows / len(rows)))
    kept = weights > 0
    described = tuple(attribute.column for attribute in attributes)
    examples = Examples(
        values if kept.all() else values[:, kept],
        n_categories_of(described),
        sample.labels[shuffled][kept],
        weights[kept] / stride,
        len(schema.classes),
        bits,
        stride * _rarity(labels, episodes, len(schema.classes), options.simplicity),
    )
    signals = tuple(attribute.signal for attribute in attributes if attribute.signal is not None)
    return Prepared(
        examples, structs.replace(schema, columns=tuple(columns), signals=signals), described, class_weights
    )


def _derived(schema: Schema, options: Options) -> list[Signal]:
    return [parse_signal(text, schema) for text in options.derive]


def _offered(schema: Schema, options: Options, episode_lengths: Indexes) -> dict[str, list[Signal]]:
    """Give the signals of each input: the user's own, and the usual ones."""
    offered: dict[str, dict[Signal, None]] = {}
    for signal in _derived(schema, options):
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

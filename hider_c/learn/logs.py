"""Examples from a log: a sample of its rows, with the signals that rules may read."""

from itertools import compress
from typing import NamedTuple

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from hider_c import limits
from hider_c.learn.augmentation import Copier
from hider_c.learn.draft import Progress, within
from hider_c.learn.examples import (
    Examples,
    Guidance,
    Prepared,
    class_weighted,
    n_categories_of,
)
from hider_c.learn.following import Followed, Follower
from hider_c.learn.options import Options
from hider_c.learn.sampling import MAX_EXAMPLES, evenly_in_time
from hider_c.learn.shuffling import shuffle
from hider_c.learn.sizing import rarity
from hider_c.learn.survey import Survey
from hider_c.learn.workers import Workers
from hider_c.signals.definition import new_signal, parse_signal
from hider_c.table.dataset import class_sizes
from hider_c.table.schema import Column, NumericColumn, Schema, Signal, SignalKind
from hider_c.table.series import Series, joined, parts
from hider_c.table.stretches import Tally, stretch_starts, stretches
from hider_c.table.table import Indexes, Values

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
_MOST_SIGNALS, _INPUTS_AT_ONCE = 600, 64
_SAMPLE_ROWS, _SAMPLE_CELLS = 20_000, 16_000_000


class _Attribute(NamedTuple):
    """An input or a signal, with its values in the examples."""

    column: Column
    signal: Signal | None
    values: Values
    contrast: float


class _Episodes(NamedTuple):
    """The stretches of one label: how long all are, and how long those of faults are."""

    lengths: Tally
    fault_lengths: Tally

    @classmethod
    def of(cls, labels: Series, breaks: Indexes, schema: Schema) -> _Episodes:
        lengths, fault_lengths = Tally(), Tally()
        for found in stretches(labels, breaks):
            lengths = lengths.plus(found.lengths)
            fault_lengths = fault_lengths.plus(
                found.lengths[found.values != schema.classes.index(schema.normal)]
            )
        return cls(lengths, fault_lengths)


def prepare_log(
    found: Survey, options: Options, workers: Workers, earlier: list[Signal], progress: Progress
) -> Prepared:
    """The signals of an ``earlier`` model are offered too."""
    data, schema, log = found.data, found.data.schema, found.data.whole
    all_labels, breaks = log.known_labels(), log.breaks(schema.clock)
    episodes = _Episodes.of(all_labels, breaks, schema)
    fading_span = _LASTING * episodes.fault_lengths.median()
    derived = [parse_signal(text, schema) for text in options.derive]
    offered = _offered(schema, options, [*derived, *earlier], episodes.lengths.median())
    if found.is_open is not None:
        is_open = data.over_recording(found.is_open)
        all_labels = joined(np.where(is_open[part], all_labels[part], -1) for part in parts(all_labels))

    n_signals = sum(map(len, offered.values()))
    n_attributes = len(schema.columns) + min(n_signals, _MOST_SIGNALS)
    most_rows = min(20 * data.n_rows / options.simplicity, _SAMPLE_CELLS / n_attributes, MAX_EXAMPLES)
    rows, worth = evenly_in_time(all_labels, len(schema.classes), int(max(most_rows, _SAMPLE_ROWS)))
    labels = all_labels[rows]
    weights = worth[labels] * (1 if data.weights is None else data.over_recording(data.weights)[rows])
    copier, shuffled = (
        Copier(rows, labels, log.n_rows, schema.classes.index(schema.normal)),
        shuffle(len(rows)),
    )
    follower = Follower(log, schema, breaks, rows)
    copied = copier.copied[: None if follower.has_ticks and options.is_default_preset else 0]

    def attributes_of(followed_input: tuple[Column, Followed]) -> tuple[Column, list[_Attribute]]:
        column, followed = followed_input
        own, values = offered.get(column.name, []), followed.values
        is_varied = np.fmin.reduce(values, axis=1) < np.fmax.reduce(values, axis=1)
        contrasts = _contrasts(values, labels) if n_signals > _MOST_SIGNALS else np.zeros(len(values))
        copies = values[:, copied]
        if isinstance(column, NumericColumn) and follower.has_ticks:
            column = structs.replace(column, max_still=followed.max_still)
            fades = np.array(
                [False, *(signal.kind == "change" and signal.span < fading_span for signal in own)]
            )
            copies = copier.copies(values, fades, schema.positions[column.name]) if len(copied) else copies
        described = [column, *(NumericColumn(signal.name) for signal in own)]
        values = np.hstack([values.take(shuffled, axis=1), copies])
        return column, list(
            compress(map(_Attribute, described, [None, *own], values, contrasts, strict=True), is_varied)
        )

    columns: list[Column] = []
    attributes: list[_Attribute] = []
    # A few inputs at a time, so that the signals that are screened out are never all held.
    for start in range(0, len(schema.columns), _INPUTS_AT_ONCE):
        some = schema.columns[start : start + _INPUTS_AT_ONCE]
        note = within(progress, start / len(schema.columns), (start + len(some)) / len(schema.columns))
        followed = zip(some, follower.follow(some, offered, workers, note), strict=True)
        for column, own in workers.map(attributes_of, followed, 50 * len(rows)):
            columns.append(column)
            attributes += own
        attributes = _screened(attributes, {*derived, *earlier})

    labels = labels[np.r_[shuffled, copied]]
    values = np.array([attribute.values for attribute in attributes], dtype=np.float32).reshape(
        -1, len(labels)
    )
    weights = np.r_[weights[shuffled] * (1 - len(copied) / len(rows)), weights[copied]]
    weights, class_weights = class_weighted(weights, labels, options.class_weight, schema)
    bits = np.array(
        [_SIGNAL_BITS * (attribute.signal not in (None, *derived)) for attribute in attributes],
        dtype=np.float64,
    )
    # A row of the sample stands for several, but even with its copy it is at most one observation. Without
    # that floor, logs of independent rows got up to 60 conditions where 2 were true. With it, up to 9.
    sizes = class_sizes(all_labels, len(schema.classes))
    stride, kept = max(1, sizes.sum() / len(rows)), weights > 0
    simplicity = max(options.simplicity, stride * (2 if len(copied) else 1) * min(options.simplicity, 1))
    row_worth = stride * options.simplicity / simplicity * rarity(log, breaks, simplicity)
    described = tuple(attribute.column for attribute in attributes)
    examples = Examples(
        values if kept.all() else values.compress(kept, axis=1),
        n_categories_of(described),
        labels[kept],
        weights[kept] / stride,
        len(schema.classes),
        Guidance(bits, row_worth),
        int(kept[len(rows) :].sum()),
    )
    signals = tuple(attribute.signal for attribute in attributes if attribute.signal is not None)
    schema = structs.replace(schema, columns=tuple(columns), signals=signals)
    return Prepared(examples, schema, described, class_weights, sizes, frozenset(own.name for own in derived))


def _offered(
    schema: Schema, options: Options, given: list[Signal], usual_episode: float
) -> dict[str, list[Signal]]:
    """Give the signals of each input: the user's own, and the usual ones."""
    offered: dict[str, dict[Signal, None]] = {}
    for signal in given:
        offered.setdefault(signal.input, {})[signal] = None
    if options.signals == "auto" and options.is_default_preset and schema.clock is not None:
        stretch = 4 ** int(np.log2(max(usual_episode / _EPISODE_FOR_SPANS, 1)) / 2)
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


def _contrasts(values: Values, labels: NDArray[np.int32]) -> NDArray[np.float64]:
    """Measure by how many standard deviations each attribute is off in its most distinct class."""
    values = np.fmax(values, np.nan_to_num(np.fmin.reduce(values, axis=1, keepdims=True)))
    ends = np.quantile(values[:, :: values.shape[1] // 255 + 1], (0.01, 0.99), 1, keepdims=True)
    clipped = np.clip(values, ends[0], ends[1], dtype=np.float64)
    clipped -= clipped.mean(axis=1, keepdims=True)
    starts = stretch_starts(labels)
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

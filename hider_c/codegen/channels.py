"""Lower a model's signals to the words of state that an export keeps, and the sums that update them."""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

import numpy as np

from hider_c.signals.definition import Source, source_of
from hider_c.table.schema import Signal

# No whole reading or signal is this large.
NO_READING = 2**31 - 1


class Update(NamedTuple):
    """``word`` moves toward the sample, or its distance from the word ``base``, over ``span`` samples."""

    word: int
    base: int | None
    span: int


class Channel(NamedTuple):
    """A reading, or a difference of two, as a whole number.

    One that is followed in time has a ``slot`` for its count of samples and its last reading. ``previous`` is
    the word that holds its last sample, if a jitter needs that.
    """

    source: Source
    slot: int | None
    updates: tuple[Update, ...]
    previous: int | None

    @property
    def longest_span(self) -> int:
        return max(update.span for update in self.updates)


class Lowered(NamedTuple):
    """``words`` has a signal for each word, and where the library keeps that word in the signal's state."""

    channels: tuple[Channel, ...]
    words: tuple[tuple[Signal, int], ...]
    channel_of: dict[Signal, Channel]
    word_of: dict[Signal, int]

    @property
    def followed(self) -> list[Channel]:
        return [channel for channel in self.channels if channel.slot is not None]


_LEVEL, _SIZE = 2, 3


def lowered(signals: Sequence[Signal]) -> Lowered:
    """Signals of one source share what they can: a change and a swing read the average of their span."""
    words: dict[object, tuple[Signal, int]] = {}
    channels, word_of, n_slots = {}, {}, 0

    def word(key: object, signal: Signal, place: int) -> int:
        words.setdefault(key, (signal, place))
        return list(words).index(key)

    # Those with a slot come first, so that it is their place among the channels too.
    for source in dict.fromkeys(map(source_of, sorted(signals, key=lambda signal: not signal.span))):
        updates, previous = [], None
        for signal in (signal for signal in signals if signal.span and source_of(signal) == source):
            if signal.kind == "jitter":
                previous = base = word((source, 0), signal, _LEVEL)
            else:
                word_of[signal] = base = word((source, signal.span), signal, _LEVEL)
                updates.append(Update(base, None, signal.span))
            if signal.kind in ("jitter", "swing"):
                word_of[signal] = word(signal, signal, _SIZE)
                updates.append(Update(word_of[signal], base, signal.span))
        channels[source] = Channel(
            source, n_slots if updates else None, tuple(dict.fromkeys(updates)), previous
        )
        n_slots += bool(updates)
    channel_of = {signal: channels[source_of(signal)] for signal in signals}
    return Lowered(tuple(channels.values()), tuple(words.values()), channel_of, word_of)


def whole_threshold(threshold: float, signal: Signal) -> int:
    """Give the least whole value of a signal that is at least the threshold."""
    return min(max(ceil(float(np.float32(threshold)) * 2.0**signal.shift), -NO_READING), NO_READING)

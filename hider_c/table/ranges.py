"""Where a column's real readings lie, which markers are far from them, and what is normal running."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hider_c.table.schema import FLOAT32_MAX, LARGEST_READING, Range, as_float32
from hider_c.table.series import Series, mapped
from hider_c.table.table import Values

# What loggers write for a failed reading. The largest come first, so the exports can share one table.
USUAL_MARKERS = (
    -999999.0,
    999999.0,
    -99999.0,
    99999.0,
    65535.0,
    -32768.0,
    -32767.0,
    32767.0,
    -9999.0,
    9999.0,
    -999.9,
    -999.0,
)
_MARKERS = np.array(USUAL_MARKERS, dtype=np.float32)
# This many rows show where the readings lie, and take next to no time to sort.
SAMPLE_ROWS = 2048
_FEW_GLITCHES, _GLITCH_SHARE = 5, 0.005


class Spread(NamedTuple):
    """One entry a column, NaN where it has no reading. The bulk leaves out the few readings at each end.

    ``low`` and ``high`` take those in again, up to the first gap that is wider than the whole bulk.
    """

    low: NDArray[np.float64]
    high: NDArray[np.float64]
    bulk_low: NDArray[np.float64]
    median: NDArray[np.float64]
    bulk_high: NDArray[np.float64]


def spread_of(samples: Values) -> Spread:
    """Measure a row of readings for each column. It is sorted in place."""
    samples.sort(axis=1)
    columns, counts = np.arange(len(samples)), samples.shape[1] - np.isnan(samples).sum(axis=1)
    n_trimmed = np.maximum(np.minimum(_FEW_GLITCHES, counts // 20), _GLITCH_SHARE * counts).astype(np.intp)
    # From each end of the bulk outwards, with the last reading repeated.
    outwards = np.minimum(np.arange(n_trimmed.max(initial=0) + 2), n_trimmed[:, None]) - n_trimmed[:, None]
    lower = samples[columns[:, None], -outwards].astype(np.float64)
    upper = samples[columns[:, None], counts[:, None] - 1 + outwards].astype(np.float64)
    span = (upper[:, 0] - lower[:, 0])[:, None]
    ends = [
        side[columns, np.logical_and.accumulate(abs(np.diff(side)) <= span, axis=1).sum(axis=1)]
        for side in (lower, upper)
    ]
    return Spread(
        ends[0], ends[1], lower[:, 0], samples[columns, counts // 2].astype(np.float64), upper[:, 0]
    )


def far_markers(samples: Values, every: Spread) -> NDArray[np.bool_]:
    """Say, for each column and usual marker, whether it lies far from the real readings."""
    is_marker = np.zeros(samples.shape, dtype=bool)
    lowest, highest = (extreme.reduce(samples, None, initial=0) for extreme in (np.fmin, np.fmax))
    for marker in _MARKERS[(lowest <= _MARKERS) & (highest >= _MARKERS)]:
        is_marker |= samples == marker
    real = spread_of(np.where(is_marker, np.float32(np.nan), samples)) if is_marker.any() else every
    low, high = real.low[:, None], real.high[:, None]
    # A tag that is never negative is far from any negative number.
    is_far = ~(
        (np.where(low >= 0, np.maximum(2 * low - high, 0), 2 * low - high) <= _MARKERS)
        & (2 * high - low >= _MARKERS)
    )
    if real is not every:
        # A word of bits may have only two values, such as 0 and 65535.
        for column in np.flatnonzero((real.low == 0) & (real.high == 0)):
            is_far[column] &= ~np.isin(_MARKERS, samples[column])
    return is_far


def without_markers(values: Series) -> Series:
    sample = values[:: len(values) // SAMPLE_ROWS + 1][None].copy()
    markers = _MARKERS[far_markers(sample, spread_of(sample))[0]]
    return mapped(lambda own: np.where(abs(own) > LARGEST_READING, np.nan, unmarked(markers, own)), values)


def unmarked(markers: Values, values: Values) -> Values:
    """Give NaN for each marker."""
    is_marker = np.isin(values, markers)
    return np.where(is_marker, np.float32(np.nan), values) if is_marker.any() else values


def normal_ranges(normal: Spread, every: Spread) -> list[Range | None]:
    """Widen the normal rows' readings by their own span, but stop short of 0 if they are all clear of it."""
    # A tag that is steady in normal running may still move a little: by a part of all that it does.
    margin = np.fmax(normal.bulk_high - normal.bulk_low, (every.bulk_high - every.bulk_low) / 4)
    margin = np.fmax(margin, abs(normal.median) / 100)
    low, high = normal.low - margin, normal.high + margin
    # An outermost reading may be a glitch at 0, so a bulk that is well clear of 0 counts too.
    is_positive = np.fmax(20 * normal.low, 4 * normal.bulk_low) > normal.median - normal.bulk_low
    is_negative = np.fmin(20 * normal.high, 4 * normal.bulk_high) < normal.median - normal.bulk_high
    low = np.where(is_positive, np.fmax(low, np.where(normal.low > 0, normal.low, normal.bulk_low) / 2), low)
    high = np.where(
        is_negative, np.fmin(high, np.where(normal.high < 0, normal.high, normal.bulk_high) / 2), high
    )
    return list(map(rounded_outwards, low.tolist(), high.tolist(), strict=True))


def training_ranges(every: Spread, extremes: Values) -> list[Range | None]:
    """Give each column's extremes, or the ends of its sample where those are glitches."""
    span, lowest, highest = every.high - every.low, extremes[:, 0], extremes[:, 1]
    low, high = (
        np.where(lowest >= every.low - span, lowest, every.low),
        np.where(highest <= every.high + span, highest, every.high),
    )
    return [
        (as_float32(start), as_float32(end)) if start <= end else None
        for start, end in zip(low.tolist(), high.tolist(), strict=True)
    ]


def rounded_outwards(low: Any, high: Any) -> Range | None:
    """Give a range ends that are easy to read. Neither changes its sign."""
    if not low <= high:
        return None

    def rounded(end: float, rounding: Any) -> float:
        if end and high > low:
            step = 10.0 ** (math.floor(math.log10(min(abs(end), high - low))) - 2)
            end = rounding(end / step) * step
        return as_float32(min(max(end, -FLOAT32_MAX), FLOAT32_MAX))

    return rounded(low, math.floor), rounded(high, math.ceil)

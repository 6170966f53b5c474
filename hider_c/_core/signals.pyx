"""Signals, frozen sensors and the alarm filter, in the whole numbers that every export repeats."""

from libc.math cimport NAN, ldexp
from libc.stdint cimport int32_t, uint8_t, uint32_t

import numpy as np

cdef enum Kind:
    AVERAGE, CHANGE, SWING, JITTER

KINDS = ("average", "change", "swing", "jitter")
NONE, LIMIT = NO_READING, LARGEST


def count_ticks(const uint32_t[::1] elapsed not None, int32_t period, int32_t max_gap, int32_t wait):
    """Return the periods that end at each call, with -1 for a fresh start, and the wait for the next one.

    A period ends at the call that is nearest to its time. ``wait`` is 0 before the first call.
    """
    found = np.empty(elapsed.shape[0], dtype=np.int32)
    cdef int32_t[::1] ticks = found
    cdef Py_ssize_t row
    cdef int32_t slack
    if not 0 < period <= 1 << 29 or not 0 <= max_gap <= 1 << 30:
        raise ValueError("the clock is out of range")
    with nogil:
        for row in range(elapsed.shape[0]):
            if wait == 0 or elapsed[row] > <uint32_t>max_gap:
                ticks[row], wait = -1, period
                continue
            wait -= <int32_t>elapsed[row]
            slack = min(<int32_t>elapsed[row], period) // 2
            ticks[row] = (slack - wait) // period + 1 if wait <= slack else 0
            wait += ticks[row] * period
    return found, wait


def to_whole(const float[:] readings not None, int shift):
    """Scale by ``2 ** shift`` and truncate. NaN becomes ``NONE``."""
    found = np.empty(readings.shape[0], dtype=np.int32)
    cdef int32_t[::1] whole = found
    cdef float scale = <float>ldexp(1, shift)
    cdef Py_ssize_t row
    with nogil:
        for row in range(readings.shape[0]):
            whole[row] = whole_of(readings[row], scale) if readings[row] == readings[row] else NO_READING
    return found


def subtract(int32_t[::1] whole not None, const int32_t[::1] other not None, int32_t multiplier):
    """Take ``other * multiplier / 2**30`` from each, in place."""
    cdef Py_ssize_t row
    if other.shape[0] != whole.shape[0] or not -(1 << 30) <= multiplier <= 1 << 30:
        raise ValueError("the readings must match, and the multiplier fit 30 bits")
    with nogil:
        for row in range(whole.shape[0]):
            if other[row] == NO_READING:
                whole[row] = NO_READING
            elif whole[row] != NO_READING:
                whole[row] = less(whole[row], other[row], multiplier)


def to_float(const int32_t[::1] whole not None, int shift):
    """Undo the scaling. ``NONE`` becomes NaN."""
    found = np.empty(whole.shape[0], dtype=np.float32)
    cdef float[::1] values = found
    cdef float scale = <float>ldexp(1, -shift)
    cdef Py_ssize_t row
    with nogil:
        for row in range(whole.shape[0]):
            values[row] = float_of(whole[row], scale)
    return found


def follow(const int32_t[::1] readings not None, const int32_t[::1] ticks not None, Kind kind, int32_t span,
           int32_t[::1] state not None):
    """Return a signal's value at each call, in O(calls + periods).

    ``state`` is carried from one piece to the next: the count of samples, the last call's reading, the average
    or else the last sample, and the average size.
    """
    if ticks.shape[0] != readings.shape[0] or state.shape[0] != 4 or span < 1:
        raise ValueError("ticks and state must match the readings")
    found = np.empty(readings.shape[0], dtype=np.int32)
    cdef int32_t[::1] values = found
    cdef int32_t count = state[0], held = state[1], level = state[2], size = state[3], n_due, sample, reading
    # Nearly every sample divides by the span, and a shift is several times as fast.
    cdef int span_bits = (<object>span).bit_length() - 1 if span & (span - 1) == 0 else -1
    cdef Py_ssize_t row
    with nogil:
        for row in range(readings.shape[0]):
            reading, n_due = readings[row], ticks[row]
            if n_due < 0:
                count = n_due = 0
            if n_due == 0 and count == 0:
                n_due = 1
            while n_due > 0:
                sample = held if n_due > 1 else reading
                n_due -= 1
                if sample == NO_READING:
                    continue
                if count == 0:
                    level = sample
                count += count < span
                if kind != JITTER:
                    level += share(sample - level, count, span, span_bits)
                if kind >= SWING:
                    size += share(max(sample - level, level - sample) - size, count, span, span_bits)
                if kind == JITTER:
                    level = sample
            held = reading
            if reading == NO_READING:
                values[row] = NO_READING
            else:
                values[row] = level if kind == AVERAGE else reading - level if kind == CHANGE else size
    state[0], state[1], state[2], state[3] = count, held, level, size
    return found


def count_still(const float[:] readings not None, const int32_t[::1] ticks not None, float last, int32_t still):
    """Return how many periods each reading has stood still, and the last good one. NaN changes nothing."""
    if ticks.shape[0] != readings.shape[0]:
        raise ValueError("ticks must match the readings")
    found = np.empty(readings.shape[0], dtype=np.int32)
    cdef int32_t[::1] counts = found
    cdef Py_ssize_t row
    with nogil:
        for row in range(readings.shape[0]):
            if ticks[row] < 0:
                last, still = NAN, 0
            if readings[row] == last:
                still = min(still + ticks[row], 1 << 30)
            elif readings[row] == readings[row]:
                last, still = readings[row], 0
            counts[row] = still
    return found, last


def filter_alarms(const int32_t[::1] answers not None, const int32_t[::1] ticks not None,
                  const int32_t[::1] classes not None, const uint8_t[::1] is_normal not None,
                  int32_t debounce, int32_t off_delay, int32_t[::1] state not None):
    """Return the answer that the filter holds at each call, or -1 while it has none.

    An answer is an index into ``classes`` and ``is_normal``, or -1 for undecided. ``state`` starts as
    (-1, -1, 0, 0): the answer that is held, the last call's, the count, and whether that counts normal answers.
    """
    if ticks.shape[0] != answers.shape[0] or is_normal.shape[0] != classes.shape[0] or state.shape[0] != 4:
        raise ValueError("ticks, is_normal and state must match the answers")
    if answers.shape[0] and max(np.max(answers), state[0], state[1]) >= classes.shape[0]:
        raise ValueError("an answer is out of range")
    found = np.empty(answers.shape[0], dtype=np.int32)
    cdef int32_t[::1] shown = found
    cdef int32_t held = state[0], previous = state[1], count = state[2], counts_normal = state[3], n_due, answer
    cdef Py_ssize_t row
    with nogil:
        for row in range(answers.shape[0]):
            n_due = ticks[row]
            if n_due < 0:
                held, count, n_due = -1, 0, 1
            while n_due > 0:
                answer = previous if n_due > 1 else answers[row]
                n_due -= 1
                if answer < 0:
                    continue
                if is_normal[answer] != counts_normal:
                    counts_normal, count = is_normal[answer], 0
                count += 1
                if (
                    count >= (off_delay if counts_normal and held >= 0 else debounce)
                    or (held >= 0 and classes[held] == classes[answer])
                ):
                    held, count = answer, 0
            previous, shown[row] = answers[row], held
    state[0], state[1], state[2], state[3] = held, previous, count, counts_normal
    return found


cdef inline int32_t share(int32_t gap, int32_t count, int32_t span, int span_bits) noexcept nogil:
    """Divide toward zero."""
    if count == span and span_bits >= 0:
        return (gap + ((gap >> 31) & (span - 1))) >> span_bits
    return gap // count

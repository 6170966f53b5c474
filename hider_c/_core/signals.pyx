"""Signals, frozen sensors and the alarm filter, in the whole numbers that every export repeats."""

from libc.math cimport NAN, ldexp
from libc.stdint cimport int32_t, uint8_t, uint32_t

from hider_c._core.bits cimport vectorized

import numpy as np

cdef enum Kind:
    AVERAGE, CHANGE, SWING, JITTER

cdef enum:
    N_LANES = 24
    VECTOR = 8

cdef struct Lanes:
    # Signals side by side. Once all have seen a whole span, and each span is a power of two, they only shift.
    int32_t kind[N_LANES]
    int32_t span[N_LANES]
    int32_t span_bits[N_LANES]
    int32_t warm_up[N_LANES]
    int32_t level[N_LANES]
    int32_t size[N_LANES]
    int32_t held, count, longest
    int n_used, width
    bint has_shifts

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
            # Nearly every call ends one period, and need not wait for a division.
            ticks[row] = 0 if wait > slack else 1 if slack - wait < period else (slack - wait) // period + 1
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


def follow(const int32_t[::1] readings not None, const int32_t[::1] ticks not None, kinds, spans,
           int32_t[:, ::1] states not None, const Py_ssize_t[::1] rows=None, warm_ups=None):
    """Return the values of several signals of one reading, at each call or else at these sorted ``rows``.

    Each signal's state is carried from one piece to the next: the count of samples, the last call's reading,
    the average or else the last sample, and the average size. All must have begun together.
    A signal is ``NONE`` while it has had fewer samples than its entry in ``warm_ups``.
    """
    cdef Py_ssize_t n_signals = states.shape[0], n_values = readings.shape[0] if rows is None else rows.shape[0]
    if ticks.shape[0] != readings.shape[0] or states.shape[1] != 4 or not len(kinds) == len(spans) == n_signals:
        raise ValueError("ticks, kinds, spans and states must match")
    if min(spans, default=1) < 1 or (rows is not None and np.any(np.diff(np.r_[0, rows, ticks.shape[0] - 1]) < 0)):
        raise ValueError("spans must be positive, and rows sorted and in range")
    found = np.empty((n_signals, n_values), dtype=np.int32)
    cdef int32_t[:, ::1] values = found
    cdef Lanes lanes
    cdef Py_ssize_t first, lane, signal
    for first in range(0, n_signals if readings.shape[0] else 0, N_LANES):
        lanes.n_used, lanes.held, lanes.has_shifts = min(n_signals - first, N_LANES), states[first, 1], True
        # Spare lanes repeat the last signal, to fill a vector.
        lanes.width = 1 if lanes.n_used == 1 else (lanes.n_used + VECTOR - 1) // VECTOR * VECTOR
        lanes.count = lanes.longest = 0
        for lane in range(lanes.width):
            signal = min(first + lane, n_signals - 1)
            lanes.kind[lane], lanes.span[lane] = kinds[signal], spans[signal]
            lanes.span_bits[lane] = spans[signal].bit_length() - 1
            lanes.has_shifts &= spans[signal].bit_count() == 1
            lanes.warm_up[lane] = warm_ups[signal] if warm_ups else 0
            lanes.count = max(lanes.count, states[signal, 0])
            lanes.longest = max(lanes.longest, lanes.span[lane], lanes.warm_up[lane])
            lanes.level[lane], lanes.size[lane] = states[signal, 2], states[signal, 3]
        with nogil:
            follow_lanes(&lanes, &readings[0], &ticks[0], readings.shape[0],
                         &rows[0] if rows is not None and n_values else NULL,
                         &values[first, 0] if n_values else NULL, n_values)
        for lane in range(lanes.n_used):
            states[first + lane, 0] = min(lanes.count, max(lanes.span[lane], lanes.warm_up[lane]))
            states[first + lane, 1] = lanes.held
            states[first + lane, 2], states[first + lane, 3] = lanes.level[lane], lanes.size[lane]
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


cdef vectorized follow_lanes(Lanes* lanes, const int32_t* readings, const int32_t* ticks, Py_ssize_t n_rows,
                             const Py_ssize_t* rows, int32_t* values, Py_ssize_t n_values) noexcept nogil:
    """O(calls + periods). With ``rows`` NULL, each of the first ``n_values`` calls gives a value."""
    # A lone signal, as a model often has, is much the quicker for a loop of its own.
    if lanes.n_used == 1:
        follow_rows(lanes, 1, readings, ticks, n_rows, rows, values, n_values)
    else:
        follow_rows(lanes, lanes.width, readings, ticks, n_rows, rows, values, n_values)


cdef inline void follow_rows(Lanes* lanes, int width, const int32_t* readings, const int32_t* ticks, Py_ssize_t n_rows,
                             const Py_ssize_t* rows, int32_t* values, Py_ssize_t n_values) noexcept nogil:
    cdef Py_ssize_t row, lane, n_given = 0, n_used = min(width, lanes.n_used)
    cdef Py_ssize_t wanted = (rows[0] if rows else 0) if n_values else -1
    cdef int32_t reading
    cdef bint is_steady = False
    for row in range(n_rows):
        reading = readings[row]
        if is_steady and ticks[row] == 1 and reading != NO_READING:
            advance(lanes, width, reading, True)
        else:
            lanes.held = readings[row - 1] if row else lanes.held
            catch_up(lanes, reading, ticks[row])
            is_steady = lanes.count == lanes.longest and lanes.has_shifts
        while row == wanted:
            for lane in range(n_used):
                values[lane * n_values + n_given] = value_of(lanes, lane, reading)
            n_given += 1
            wanted = (rows[n_given] if rows else n_given) if n_given < n_values else -1
    lanes.held = readings[n_rows - 1]


cdef vectorized catch_up(Lanes* lanes, int32_t reading, int32_t n_due) noexcept nogil:
    """Take any call. A late one holds the last reading over the periods that it missed."""
    cdef int32_t sample
    if n_due < 0:
        lanes.count = n_due = 0
    if n_due == 0 and lanes.count == 0:
        n_due = 1
    while n_due > 0:
        sample = lanes.held if n_due > 1 else reading
        n_due -= 1
        if sample != NO_READING:
            lanes.count += lanes.count < lanes.longest
            advance(lanes, lanes.width, sample, False)


cdef inline void advance(Lanes* lanes, int width, int32_t sample, bint shifts) noexcept nogil:
    """Take one more sample in every lane. Nothing branches on a lane, so they make vectors."""
    cdef int lane, count = lanes.count
    cdef int32_t before, after, gap
    cdef bint is_jitter
    for lane in range(width):
        before = lanes.level[lane] if shifts or count > 1 else sample
        after = before + share(lanes, lane, sample - before, count, shifts)
        is_jitter = lanes.kind[lane] == JITTER
        gap = sample - (before if is_jitter else after)
        lanes.size[lane] += share(lanes, lane, max(gap, -gap) - lanes.size[lane], count, shifts)
        lanes.level[lane] = sample if is_jitter else after


cdef inline int32_t share(const Lanes* lanes, int lane, int32_t gap, int32_t count, bint shifts) noexcept nogil:
    """Divide toward zero. Vectors divide only doubles, which is exact for these sizes."""
    if shifts:
        return (gap + ((gap >> 31) & (lanes.span[lane] - 1))) >> lanes.span_bits[lane]
    return <int32_t>(<double>gap / <double>min(count, lanes.span[lane]))


cdef inline int32_t value_of(const Lanes* lanes, Py_ssize_t lane, int32_t reading) noexcept nogil:
    if reading == NO_READING or lanes.count < lanes.warm_up[lane]:
        return NO_READING
    if lanes.kind[lane] >= SWING:
        return lanes.size[lane]
    return lanes.level[lane] if lanes.kind[lane] == AVERAGE else reading - lanes.level[lane]

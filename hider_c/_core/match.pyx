"""Find the first rule of a list that each row matches."""

from libc.math cimport INFINITY, NAN, ldexp, nextafterf
from libc.stdint cimport int32_t, uint8_t, uint16_t

from hider_c._core.arena cimport Arena
from hider_c._core.columns cimport Columns, Strided, value_at
from hider_c._core.signals cimport float_of, less, whole_of

import numpy as np

cdef enum:
    # Rows are copied in blocks that stay in the cache while every rule reads them.
    BLOCK = 512


cdef struct Input:
    float lowest, highest
    # The widest stretch around 0 of the range that holds no marker.
    float clear_lowest, clear_highest
    float* markers
    Py_ssize_t n_markers


cdef struct Signal:
    Py_ssize_t one, other
    Py_ssize_t column  # Among the arrays, or -1 for a pair, which is worked out here.
    int32_t multiplier
    float scale, other_scale, lowest, highest, other_lowest, other_highest


cdef struct Test:
    Py_ssize_t input
    float at_least, below  # NaN where there is no bound, since no comparison with NaN holds.
    uint8_t* members
    bint or_missing


cdef class Matcher:
    """A rule list in numbers.

    Parameters
    ----------
    inputs
        For each input, its number of categories, or else its lowest and highest reading and its markers.
    rules
        For each rule, its tests as ``(input, at_least, below, category codes, or_missing)``.
        The last rule has none.
    signals
        Each as its two inputs, and for a pair its two shifts, its multiplier and the two good ranges. A test
        finds them after the inputs. The others' values follow the inputs' among the arrays.
    """

    cdef Arena arena
    cdef Input* inputs
    cdef Signal* signals
    cdef Test* tests
    cdef Py_ssize_t* first_test
    cdef Py_ssize_t n_inputs, n_signals, n_columns, n_rules

    def __cinit__(self, list inputs not None, list rules not None, signals=()):
        cdef Py_ssize_t index, n_tests = 0
        cdef Test* test
        if not rules or rules[len(rules) - 1]:
            raise ValueError("the last rule must have no tests")
        self.arena = Arena()
        self.n_inputs, self.n_rules = len(inputs), len(rules)
        self.inputs = <Input*>self.arena.take(self.n_inputs, sizeof(Input))
        self.tests = <Test*>self.arena.take(sum(map(len, rules)), sizeof(Test))
        self.first_test = <Py_ssize_t*>self.arena.take(self.n_rules + 1, sizeof(Py_ssize_t))
        for index, valid in enumerate(inputs):
            lowest, highest, markers = (0, valid - 1, ()) if isinstance(valid, int) else valid
            self.describe(&self.inputs[index], lowest, highest, markers)
        self.n_signals, self.n_columns = len(signals), self.n_inputs
        self.signals = <Signal*>self.arena.take(self.n_signals, sizeof(Signal))
        for index, signal in enumerate(signals):
            self.describe_signal(&self.signals[index], signal)
        inputs = inputs + [None] * self.n_signals
        for index, rule in enumerate(rules):
            for position, at_least, below, codes, or_missing in rule:
                if not 0 <= position < len(inputs) or isinstance(inputs[position], int) == (codes is None):
                    raise ValueError("a test does not fit its input")
                test = &self.tests[n_tests]
                test.input, test.or_missing = position, or_missing
                test.at_least = NAN if at_least is None else at_least
                test.below = NAN if below is None else below
                if codes is not None and len(codes) == 1:
                    # No table for one category: a tree may have such a test for each of thousands.
                    test.at_least, test.below = codes[0], codes[0] + 1
                elif codes is not None:
                    test.members = <uint8_t*>self.arena.take(inputs[position] + 1, 1)
                    for code in codes:
                        if not 0 <= code < inputs[position]:
                            raise ValueError("a category code is out of range")
                        test.members[<Py_ssize_t>code] = True
                n_tests += 1
            self.first_test[index + 1] = n_tests

    cdef describe(self, Input* valid, float lowest, float highest, markers):
        cdef float marker
        valid[0] = Input(lowest, highest, lowest, highest, <float*>self.arena.take(len(markers) + 1, sizeof(float)), 0)
        for marker in markers:
            if lowest <= marker <= highest:
                valid.markers[valid.n_markers] = marker
                valid.n_markers += 1
                if marker > 0:
                    valid.clear_highest = min(valid.clear_highest, nextafterf(marker, -INFINITY))
                else:
                    valid.clear_lowest = max(valid.clear_lowest, nextafterf(marker, INFINITY))

    cdef describe_signal(self, Signal* signal, fields):
        signal.one, signal.other = range(self.n_inputs)[fields[0]], range(self.n_inputs)[fields[1]]
        if len(fields) == 2:
            signal.column, self.n_columns = self.n_columns, self.n_columns + 1
            return
        signal.column, signal.scale, signal.other_scale = -1, ldexp(1, fields[2]), ldexp(1, fields[3])
        signal.multiplier, signal.lowest, signal.highest, signal.other_lowest, signal.other_highest = fields[4:]

    def decide(self, arrays, Py_ssize_t n_rows):
        """Return the first rule that good inputs do not rule out, and its first failed input or -1."""
        rules, failed = np.empty(n_rows, dtype=np.int32), np.empty(n_rows, dtype=np.int32)
        self.walk(Columns(arrays, n_rows), rules, failed, False)
        return rules, failed

    def guess(self, arrays, Py_ssize_t n_rows):
        """Return the first rule that matches when missing values take their learned side."""
        rules = np.empty(n_rows, dtype=np.int32)
        self.walk(Columns(arrays, n_rows), rules, rules, True)
        return rules

    cdef walk(self, Columns columns, int32_t[::1] rules, int32_t[::1] failed, bint guess):
        cdef Py_ssize_t start = 0, size, height = min(columns.n_rows, <Py_ssize_t>BLOCK), index
        cdef Arena scratch = Arena()
        cdef float* block = <float*>scratch.take((self.n_inputs + self.n_signals) * height, sizeof(float))
        cdef bint any_failed
        if columns.n_columns != self.n_columns:
            raise ValueError(f"expected {self.n_columns} columns")
        with nogil:
            while start < columns.n_rows:
                size = min(height, columns.n_rows - start)
                any_failed = False
                for index in range(self.n_inputs):
                    any_failed |= copy_input(
                        columns.strided[index], self.inputs[index], start, size, block + index * size
                    )
                for index in range(self.n_signals):
                    any_failed |= work_out(
                        self.signals[index], columns.strided, start, size, block, block + (self.n_inputs + index) * size
                    )
                self.match_block(block, size, guess, &rules[start])
                if not guess:
                    for index in range(size):
                        failed[start + index] = (
                            self.first_failed(block + index, size, rules[start + index]) if any_failed else -1
                        )
                start += size

    cdef void match_block(self, const float* block, Py_ssize_t size, bint guess, int32_t* rules) noexcept nogil:
        cdef uint16_t waiting[BLOCK]
        cdef uint16_t passing[BLOCK]
        cdef const uint16_t* tested
        cdef Py_ssize_t rule, test, index, n_passing, n_waiting = size, n_answered = 0
        cdef int32_t default = self.n_rules - 1
        for index in range(size):
            waiting[index], rules[index] = index, default
        for rule in range(default):
            tested, n_passing = waiting, n_waiting
            for test in range(self.first_test[rule], self.first_test[rule + 1]):
                n_passing = keep_passing(
                    self.tests[test], block + self.tests[test].input * size, guess, tested, n_passing, passing
                )
                tested = passing
            for index in range(n_passing):
                n_answered += rules[tested[index]] == default
                rules[tested[index]] = min(rules[tested[index]], rule)
            # Dropping answered rows takes a pass of its own, so wait until it saves more than it costs.
            if 6 * n_answered >= n_waiting:
                n_passing = 0
                for index in range(n_waiting):
                    waiting[n_passing] = waiting[index]
                    n_passing += rules[waiting[index]] == default
                n_waiting, n_answered = n_passing, 0
                if n_waiting == 0:
                    return

    cdef int32_t first_failed(self, const float* row, Py_ssize_t size, Py_ssize_t rule) noexcept nogil:
        cdef Py_ssize_t test, index
        cdef const Signal* signal
        for test in range(self.first_test[rule], self.first_test[rule + 1]):
            index = self.tests[test].input
            if row[index * size] == row[index * size]:
                continue
            if index < self.n_inputs:
                return index
            signal = &self.signals[index - self.n_inputs]
            return signal.other if row[signal.one * size] == row[signal.one * size] else signal.one
        return -1


cdef inline bint work_out(
    Signal signal, const Strided* columns, Py_ssize_t start, Py_ssize_t size, const float* block, float* out
) noexcept nogil:
    """Give a signal its values, which fail with either of its inputs. Say whether one has failed by itself."""
    cdef const float* one = block + signal.one * size
    cdef const float* other = block + signal.other * size
    cdef Py_ssize_t index
    cdef float value, unscale
    cdef bint is_good, any_failed = False
    if signal.column >= 0:
        for index in range(size):
            value = value_at(&columns[signal.column], start + index)
            out[index] = value if (one[index] == one[index]) & (other[index] == other[index]) else NAN
            any_failed |= value != value
        return any_failed
    unscale = 1 / signal.scale
    for index in range(size):
        is_good = (one[index] >= signal.lowest) & (one[index] <= signal.highest)
        is_good &= (other[index] >= signal.other_lowest) & (other[index] <= signal.other_highest)
        value = float_of(
            less(whole_of(one[index], signal.scale), whole_of(other[index], signal.other_scale), signal.multiplier),
            unscale,
        )
        out[index] = value if is_good else NAN
    return False


cdef inline bint copy_input(Strided column, Input valid, Py_ssize_t start, Py_ssize_t size, float* out) noexcept nogil:
    """Copy a stretch of a column with NaN for each failed reading, and say whether there may be one."""
    cdef Py_ssize_t index, marker
    cdef int all_clear = True
    cdef float value
    for index in range(size):
        out[index] = value_at(&column, start + index)
    for index in range(size):
        all_clear &= (out[index] >= valid.clear_lowest) & (out[index] <= valid.clear_highest)
    if all_clear:
        return False
    for index in range(size):
        out[index] = out[index] if (out[index] >= valid.lowest) & (out[index] <= valid.highest) else NAN
    for marker in range(valid.n_markers):
        value = valid.markers[marker]
        for index in range(size):
            out[index] = NAN if out[index] == value else out[index]
    return True


cdef inline Py_ssize_t keep_passing(
    Test test, const float* values, bint guess, const uint16_t* rows, Py_ssize_t n_rows, uint16_t* kept
) noexcept nogil:
    """Filter rows without a branch on the outcome, which the CPU could not predict."""
    cdef Py_ssize_t index, n_kept = 0
    cdef int missing_passes = test.or_missing or not guess
    cdef uint16_t row
    cdef float value
    for index in range(n_rows):
        row = rows[index]
        value = values[row]
        kept[n_kept] = row
        if test.members != NULL:
            n_kept += test.members[<int>value] if value == value else missing_passes
        elif missing_passes:
            n_kept += (<int>(value < test.at_least) | <int>(value >= test.below)) ^ 1
        elif test.below != test.below:
            n_kept += value >= test.at_least
        elif test.at_least != test.at_least:
            n_kept += value < test.below
        else:
            n_kept += <int>(value >= test.at_least) & <int>(value < test.below)
    return n_kept

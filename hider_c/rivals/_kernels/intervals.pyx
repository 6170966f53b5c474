"""The supervised discretizers. Each takes the weight of each class at each distinct value, in ascending
order, and returns the index of the first value of every interval but the first."""

cimport cython
from libc.math cimport INFINITY, log2, pow, rint

import numpy as np

# Scores closer than this are equal, so that rounding never picks a cut.
cdef double EPSILON = 1e-9


def merge_runs(counts, const double[::1] limits not None, bint by_phi, Py_ssize_t min_intervals):
    """Join the most alike run of neighbours, the leftmost among equals, until all differ, in O(n log n).

    A run of ``i + 2`` intervals may join if its chi-square is at most ``limits[i]``. Runs are ranked by
    chi-square, or ``by_phi``, which divides it by their weight.
    """
    cdef Merger merger = Merger(counts, limits, by_phi)
    cdef Py_ssize_t n_values = len(counts), n_intervals = n_values, first, other, label
    with nogil:
        for first in range(n_values):
            merger.rate(first)
        while n_values and merger.scores[merger.winners[1]] < INFINITY:
            first = merger.winners[1]
            n_intervals -= merger.lengths[first] - 1
            if n_intervals < min_intervals:
                break
            for _ in range(merger.lengths[first] - 1):
                other = merger.next[first]
                for label in range(merger.counts.shape[1]):
                    merger.counts[first, label] += merger.counts[other, label]
                merger.next[first], merger.previous[merger.next[other]] = merger.next[other], first
                merger.next[other], merger.previous[other] = n_values, -1
                merger.rate(other)
            for _ in range(limits.shape[0] + 1):
                if first >= 0:
                    merger.rate(first)
                    first = merger.previous[first]
    return np.flatnonzero(np.asarray(merger.previous)[:n_values] >= 0)


@cython.final
@cython.internal
cdef class Merger:
    """A linked list of intervals, under a tournament tree of the best run that each one begins."""

    cdef double[:, ::1] counts
    cdef const double[::1] limits
    cdef double[::1] scores, totals
    cdef Py_ssize_t[::1] next, previous, lengths, winners
    cdef bint by_phi

    def __cinit__(self, counts, limits, by_phi):
        n = len(counts)
        self.counts, self.limits, self.by_phi = np.array(counts, dtype=float, order="C"), limits, by_phi
        self.scores, self.totals, self.lengths = np.full(n, np.inf), np.zeros(counts.shape[1]), np.zeros(n, np.intp)
        self.next, self.previous = np.arange(1, n + 1, dtype=np.intp), np.arange(-1, n, dtype=np.intp)
        self.winners = np.r_[np.zeros(n, np.intp), np.arange(n, dtype=np.intp)]

    cdef void rate(self, Py_ssize_t first) noexcept nogil:
        cdef Py_ssize_t n_values = self.counts.shape[0], length, last = first, node = n_values + first, one, other
        cdef double chi_square, weight, score
        self.scores[first] = INFINITY
        for length in range(2, self.limits.shape[0] + 2):
            if (last := self.next[last]) == n_values:
                break
            chi_square = self.chi_square(first, last, &weight)
            score = rint((chi_square / weight if self.by_phi else chi_square) / EPSILON)
            if chi_square <= self.limits[length - 2] and score < self.scores[first]:
                self.scores[first], self.lengths[first] = score, length
        while node := node >> 1:
            one, other = self.winners[2 * node], self.winners[2 * node + 1]
            one, other = min(one, other), max(one, other)
            self.winners[node] = other if self.scores[other] < self.scores[one] else one

    cdef double chi_square(self, Py_ssize_t first, Py_ssize_t last, double* weight) noexcept nogil:
        cdef Py_ssize_t interval = first, label, n_classes = self.counts.shape[1]
        cdef double ratio = 0, own, squares
        self.totals[:], weight[0] = 0, 0
        while interval <= last:
            for label in range(n_classes):
                self.totals[label] += self.counts[interval, label]
            interval = self.next[interval]
        while first <= last:
            own = squares = 0
            for label in range(n_classes):
                if self.counts[first, label] > 0:
                    own += self.counts[first, label]
                    squares += self.counts[first, label] * self.counts[first, label] / self.totals[label]
            ratio, weight[0], first = ratio + squares / own, weight[0] + own, self.next[first]
        return weight[0] * (ratio - 1)


def split_by_entropy(counts):
    """Fayyad and Irani's recursion, which stops where a cut does not pay for its description."""
    cdef const double[:, ::1] under = np.vstack([np.zeros(counts.shape[1]), np.cumsum(counts, axis=0)])
    cdef Py_ssize_t first, end, cut, best
    cdef Part whole, left, right
    cdef double bits, least, price
    cuts, pending = [], [(0, len(counts))]
    while pending:
        (first, end), least, best = pending.pop(), INFINITY, 0
        with nogil:
            whole = part_of(under, first, end)
            for cut in range(first + 1, end):
                bits = part_of(under, first, cut).bits + part_of(under, cut, end).bits
                if bits < least - EPSILON * whole.weight:
                    least, best = bits, cut
        if best and whole.n_classes > 1:
            left, right = part_of(under, first, best), part_of(under, best, end)
            price = log2(whole.weight - 1) + whole.n_classes * log2(3) + log2(1 - 2 * pow(3, -whole.n_classes))
            if whole.bits - least >= price - code_bits(whole) + code_bits(left) + code_bits(right):
                cuts.append(best)
                pending += [(first, best), (best, end)]
    return np.array(sorted(cuts), dtype=np.intp)


cdef struct Part:
    double weight, bits, n_classes  # The bits are the entropy times the weight.


cdef Part part_of(const double[:, ::1] under, Py_ssize_t first, Py_ssize_t end) noexcept nogil:
    cdef Part part = Part(0, 0, 0)
    cdef Py_ssize_t label
    for label in range(under.shape[1]):
        if (count := under[end, label] - under[first, label]) > 0:
            part = Part(part.weight + count, part.bits - count * log2(count), part.n_classes + 1)
    part.bits += part.weight * log2(part.weight)
    return part


cdef inline double code_bits(Part part) noexcept nogil:
    return part.n_classes * part.bits / part.weight


def fill_buckets(const double[:, ::1] counts not None, double min_rows):
    """Holte's intervals: each grows until a class has ``min_rows``, and on while the next value agrees."""
    cdef const Py_ssize_t[::1] own_majority = np.argmax(counts, axis=1)
    cdef Py_ssize_t[::1] majority_from = np.full(counts.shape[0], -1, dtype=np.intp)
    cdef double[::1] bucket = np.zeros(counts.shape[1])
    cdef Py_ssize_t value, label, first = 0, majority = 0
    with nogil:
        for value in range(counts.shape[0]):
            if bucket[majority] >= min_rows and own_majority[value] != majority:
                bucket[:], first = 0, value
            majority = 0
            for label in range(counts.shape[1]):
                bucket[label] += counts[value, label]
                majority = label if bucket[label] > bucket[majority] else majority
            majority_from[first] = majority
    firsts = np.flatnonzero(np.asarray(majority_from) >= 0)
    return firsts[1:][np.diff(np.asarray(majority_from)[firsts]) != 0]

"""USD: Unparametrized Supervised Discretization."""

from libc.math cimport fabs
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint64_t

from hider_c._core.arena cimport Arena

import numpy as np

cdef enum:
    TIE = -1
    BORDER_GOODNESS = 5


cdef struct Tally:
    int64_t hits, total
    int32_t majority


cdef struct Interval:
    Tally tally
    int32_t* counts  # NULL while the interval is pure, which saves a vector of classes for most of them.
    int32_t start, previous, next
    int32_t edition  # Rises whenever the pair that this interval begins changes.


cdef struct Candidate:
    Tally joined
    int32_t left, edition


cdef struct Merger:
    Interval* intervals
    Candidate* heap
    Py_ssize_t n_intervals, n_candidates, n_classes


def usd(const float[::1] values not None, const int32_t[::1] labels not None,
        const int32_t[::1] repeats not None, Py_ssize_t n_classes):
    """Cut sorted values into intervals, in O(n log n).

    ``repeats`` says how many rows each entry stands for. Returns, for each interval, the index of its
    first entry, its goodness, and its majority class or -1 for a tie.
    """
    cdef Py_ssize_t n = values.shape[0], index, n_repeated = 0
    cdef int64_t n_rows = 0
    cdef Arena arena = Arena()
    cdef Merger merger = Merger(NULL, NULL, 0, 0, n_classes)
    cdef const Tally* tally
    if labels.shape[0] != n or repeats.shape[0] != n:
        raise ValueError("values, labels and repeats must have the same length")
    for index in range(n):
        n_rows += repeats[index]
        if not (0 <= labels[index] < n_classes and repeats[index] > 0 and n_rows < INT32_MAX):
            raise ValueError("a label or a repeat is out of range")
        if index and values[index] == values[index - 1]:
            n_repeated += index == 1 or values[index] != values[index - 2]
    merger.intervals = <Interval*>arena.take(n, sizeof(Interval))
    merger.heap = <Candidate*>arena.take(3 * n, sizeof(Candidate))
    cdef int32_t* spare_counts = <int32_t*>arena.take(n_repeated * n_classes, sizeof(int32_t))
    with nogil:
        if n:
            start_intervals(&merger, &values[0], &labels[0], &repeats[0], n, spare_counts)
            merge_intervals(&merger)

    cdef Py_ssize_t[::1] starts = np.empty(merger.n_intervals, dtype=np.intp)
    cdef double[::1] goodness = np.empty(merger.n_intervals)
    cdef int32_t[::1] majorities = np.empty(merger.n_intervals, dtype=np.int32)
    n = index = 0
    while index < merger.n_intervals:
        tally = &merger.intervals[index].tally
        starts[n], majorities[n] = merger.intervals[index].start, tally.majority
        goodness[n] = <double>tally.hits / divisor(tally[0])
        n, index = n + 1, merger.intervals[index].next
    return np.asarray(starts)[:n], np.asarray(goodness)[:n], np.asarray(majorities)[:n]


def choose_cuts(const float[::1] values not None, const int32_t[::1] labels not None,
                const Py_ssize_t[::1] class_sizes not None, Py_ssize_t budget, uint8_t[::1] is_cut not None):
    """Mark where a sorted sample is cut: at USD's strongest cuts for a quarter of the budget, and at quantiles.

    A cut between two long, pure runs is a border of the concept, and is kept whatever the budget.
    """
    cdef Py_ssize_t n = 0, n_gaps = 0, index, rank = 0, n_quantiles, n_taken = 0
    cdef double first = 0, last = 0, place
    if not values.shape[0] == labels.shape[0] == is_cut.shape[0] or budget < 4:
        raise ValueError("values, labels and is_cut must have the same length, and the budget room")
    while n < values.shape[0] and values[n] == values[n]:
        is_cut[n] = n > 0 and values[n] != values[n - 1]
        if is_cut[n]:
            first, last, n_gaps = first or n, n, n_gaps + 1
        n += 1
    if n_gaps <= budget:
        return
    found = usd(values[:n], labels[:n], np.ones(n, dtype=np.int32), class_sizes.shape[0])
    cdef const Py_ssize_t[::1] starts = found[0]
    cdef const double[::1] goodness = found[1]
    cdef const int32_t[::1] majorities = found[2]
    cdef double[::1] weakness = np.zeros(starts.shape[0] + 1)
    for index in range(starts.shape[0]):
        weakness[index + 1] = 0 if majorities[index] == TIE else -goodness[index] / class_sizes[majorities[index]]
        weakness[index] = min(weakness[index], weakness[index + 1])
    cdef const Py_ssize_t[::1] strongest = weakness.base[1 : starts.shape[0]].argsort(kind="stable")[: budget // 4]
    # Half by rows and half by distinct values, so that one much repeated value cannot take them all.
    n_quantiles = budget - strongest.shape[0]
    for index in range(n):
        if is_cut[index]:
            place = (index - first + rank * <double>n / n_gaps) / (last - first + (n_gaps - 1.0) * n / n_gaps)
            is_cut[index] = <Py_ssize_t>(place * n_quantiles + 0.5) > n_taken
            rank, n_taken = rank + 1, <Py_ssize_t>(place * n_quantiles + 0.5)
    for index in range(strongest.shape[0]):
        is_cut[starts[1 + strongest[index]]] = True
    for index in range(1, starts.shape[0]):
        is_cut[starts[index]] |= min(goodness[index - 1], goodness[index]) >= BORDER_GOODNESS


cdef void start_intervals(
    Merger* merger, const float* values, const int32_t* labels, const int32_t* repeats, Py_ssize_t n,
    int32_t* spare_counts,
) noexcept nogil:
    """Make an interval of each distinct value, and join pure neighbours of one class."""
    cdef Py_ssize_t start = 0, stop, index, last
    cdef Interval fresh, empty
    cdef bint is_pure
    empty.tally, empty.counts = Tally(0, 0, TIE), NULL
    while start < n:
        last = merger.n_intervals - 1
        fresh.tally, fresh.counts = Tally(0, 0, labels[start]), NULL
        fresh.start, fresh.previous, fresh.next, fresh.edition = start, last, last + 2, 0
        stop, is_pure = start, True
        while stop < n and (stop == start or values[stop] == values[start]):
            is_pure &= labels[stop] == labels[start]
            fresh.tally.total += repeats[stop]
            stop += 1
        fresh.tally.hits = fresh.tally.total
        if not is_pure:
            fresh.counts, spare_counts = spare_counts, spare_counts + merger.n_classes
            for index in range(start, stop):
                fresh.counts[labels[index]] += repeats[index]
            fresh.tally = united(&fresh, &empty, merger.n_classes)
        if (is_pure and last >= 0 and merger.intervals[last].counts == NULL
                and merger.intervals[last].tally.majority == labels[start]):
            merger.intervals[last].tally.hits += fresh.tally.hits
            merger.intervals[last].tally.total += fresh.tally.total
        else:
            merger.intervals[last + 1] = fresh
            merger.n_intervals += 1
        start = stop


cdef void merge_intervals(Merger* merger) noexcept nogil:
    cdef Py_ssize_t index
    cdef Candidate best
    cdef Interval* left
    cdef Interval* right
    cdef int32_t* counts
    for index in range(merger.n_intervals):
        offer_pair(merger, index)
    while merger.n_candidates:
        best = pop_candidate(merger)
        left = &merger.intervals[best.left]
        if best.edition != left.edition:
            continue
        right = &merger.intervals[left.next]
        # Two pure neighbours differ in class, so one of any candidate pair has counts.
        counts = left.counts if left.counts != NULL else right.counts
        for index in range(merger.n_classes):
            counts[index] = count_of(left, index) + count_of(right, index)
        left.tally, left.counts, left.next = best.joined, counts, right.next
        right.edition += 1
        if left.next < merger.n_intervals:
            merger.intervals[left.next].previous = best.left
        offer_pair(merger, best.left)
        if left.previous >= 0:
            offer_pair(merger, left.previous)


cdef void offer_pair(Merger* merger, Py_ssize_t index) noexcept nogil:
    """Withdraw the pair that this interval began, and add its present one if that is a candidate."""
    cdef Interval* left = &merger.intervals[index]
    cdef Interval* right = merger.intervals + left.next
    cdef Tally joined
    cdef Candidate candidate
    left.edition += 1
    if left.next >= merger.n_intervals:
        return
    if left.tally.majority == TIE or right.tally.majority == TIE:
        joined = united(left, right, merger.n_classes)
    elif left.tally.majority == right.tally.majority:
        joined = Tally(left.tally.hits + right.tally.hits, left.tally.total + right.tally.total, left.tally.majority)
    else:
        return
    if beats_mean(joined, left.tally, right.tally):
        candidate.joined, candidate.left, candidate.edition = joined, index, left.edition
        push_candidate(merger, candidate)


cdef inline int64_t count_of(const Interval* interval, Py_ssize_t label) noexcept nogil:
    if interval.counts != NULL:
        return interval.counts[label]
    return interval.tally.hits if label == interval.tally.majority else 0


cdef Tally united(const Interval* left, const Interval* right, Py_ssize_t n_classes) noexcept nogil:
    cdef Tally joined = Tally(0, left.tally.total + right.tally.total, TIE)
    cdef Py_ssize_t label
    cdef int64_t count
    for label in range(n_classes):
        count = count_of(left, label) + count_of(right, label)
        if count >= joined.hits:
            joined.hits, joined.majority = count, label if count > joined.hits else <Py_ssize_t>TIE
    return joined


cdef inline int64_t divisor(Tally tally) noexcept nogil:
    return 1 + tally.total - tally.hits


cdef inline bint beats_mean(Tally joined, Tally left, Tally right) noexcept nogil:
    """Compare the union's goodness with the mean of the two, exactly."""
    cdef uint64_t shared = divisor(left) * divisor(right)
    cdef uint64_t summed = left.hits * divisor(right) + right.hits * divisor(left)
    cdef double rough = 2.0 * joined.hits * shared - <double>summed * divisor(joined)
    # The products can pass 64 bits. Where doubles cannot tell, the wrapped difference is the true one.
    if fabs(rough) > 1e18:
        return rough > 0
    return <int64_t>(2 * <uint64_t>joined.hits * shared - summed * <uint64_t>divisor(joined)) > 0


cdef inline bint goes_first(Candidate one, Candidate other) noexcept nogil:
    cdef int64_t lead = one.joined.hits * divisor(other.joined) - other.joined.hits * divisor(one.joined)
    return lead > 0 or (lead == 0 and one.left < other.left)


cdef void push_candidate(Merger* merger, Candidate candidate) noexcept nogil:
    cdef Py_ssize_t hole = merger.n_candidates
    merger.n_candidates += 1
    while hole and goes_first(candidate, merger.heap[(hole - 1) // 2]):
        merger.heap[hole] = merger.heap[(hole - 1) // 2]
        hole = (hole - 1) // 2
    merger.heap[hole] = candidate


cdef Candidate pop_candidate(Merger* merger) noexcept nogil:
    cdef Candidate best = merger.heap[0], last = merger.heap[merger.n_candidates - 1]
    cdef Py_ssize_t hole = 0, child = 1
    merger.n_candidates -= 1
    while child < merger.n_candidates:
        child += child + 1 < merger.n_candidates and goes_first(merger.heap[child + 1], merger.heap[child])
        if not goes_first(merger.heap[child], last):
            break
        merger.heap[hole] = merger.heap[child]
        hole, child = child, 2 * child + 1
    merger.heap[hole] = last
    return best

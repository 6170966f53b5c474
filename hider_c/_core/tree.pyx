"""The one tree grower, behind C4.5, ID3 and the random forest."""

cimport cython
from libc.math cimport log2
from libc.stdint cimport int32_t, uint64_t
from libc.stdlib cimport free, realloc
from libc.string cimport memcpy, memset

from hider_c._core.arena cimport Arena
from hider_c._core.generator cimport random_below

import numpy as np

cdef enum:
    MAX_DIGIT_BITS = 11
    FEW = 20
    NO_TEST = -1

# Gains closer than this are equal, so that rounding never picks the test.
cdef double EPSILON = 1e-9
# A share of a row that is smaller than this goes no further down.
cdef double CRUMB = 1e-3
# Less than any sum of two entropy terms.
cdef double UNSET = -2

NODE = np.dtype(
    [(name, np.int32) for name in ("attribute", "below", "above", "code", "first_child", "n_children", "weighs_most")]
)


cdef struct Node:
    int32_t attribute  # NO_TEST in a leaf.
    int32_t below, above  # The codes on each side of a number's cut.
    int32_t code  # The category that leads here.
    int32_t first_child, n_children, weighs_most


cdef struct Task:
    Py_ssize_t node, size


cdef struct Test:
    Py_ssize_t attribute, below, above
    double gain, split_information  # In bits, times the node's weight.


cdef struct Buffer:
    void* items
    Py_ssize_t size, capacity


@cython.final
cdef class Grower:
    """Grows one tree, depth first. A number has two branches, and a category one for each value present.

    Parameters
    ----------
    codes : ndarray of shape (n_attributes, n_rows)
        A number's rank or a category's code; negative where missing. Such a row goes down every branch,
        with its weight shared out.
    by_ratio
        Choose tests and stop as C4.5 does. Otherwise take the highest information gain.
    n_tried
        Try this many random attributes at each node, and more if none of them gains.
    """

    cdef Arena arena
    cdef const int32_t[:, ::1] codes
    cdef const int32_t[::1] labels
    cdef const unsigned char[::1] is_category
    cdef Py_ssize_t n_classes, n_attributes, n_tried, n_logs
    cdef bint by_ratio
    cdef double min_weight
    cdef uint64_t state
    cdef Buffer nodes, counts, entries, tasks
    cdef Entry* own
    cdef Entry* known
    cdef Entry* spare
    cdef Test* tests
    cdef Py_ssize_t* order
    cdef double* logs
    cdef double* left
    cdef double* right
    cdef double* terms
    cdef int32_t* touched

    def __cinit__(
        self, const int32_t[:, ::1] codes not None, const unsigned char[::1] is_category not None,
        const int32_t[::1] labels not None, const double[::1] weights not None, Py_ssize_t n_classes, *,
        bint by_ratio=False, double min_weight=0, Py_ssize_t n_tried=0, uint64_t seed=0,
    ):
        cdef Py_ssize_t row, n_rows = labels.shape[0], size = 0
        cdef double total = 0
        if (codes.shape[0], codes.shape[1], weights.shape[0]) != (is_category.shape[0], n_rows, n_rows):
            raise ValueError("codes, labels and weights must match")
        self.arena, self.codes, self.is_category, self.n_classes = Arena(), codes, is_category, n_classes
        self.n_attributes, self.n_tried = codes.shape[0], n_tried or codes.shape[0]
        self.labels, self.by_ratio, self.min_weight, self.state = labels, by_ratio, max(min_weight, CRUMB), seed
        self.own = <Entry*>self.arena.take(3 * n_rows, sizeof(Entry))
        self.known, self.spare = self.own + n_rows, self.own + 2 * n_rows
        self.tests = <Test*>self.arena.take(self.n_attributes, sizeof(Test))
        self.order = <Py_ssize_t*>self.arena.take(self.n_attributes, sizeof(Py_ssize_t))
        self.left = <double*>self.arena.take(3 * n_classes, sizeof(double))
        self.right, self.terms = self.left + n_classes, self.left + 2 * n_classes
        self.touched = <int32_t*>self.arena.take(n_classes + 1, sizeof(int32_t))
        for row in range(self.n_attributes):
            self.order[row] = row
        for row in range(n_rows):
            if not 0 <= labels[row] < n_classes:
                raise ValueError("a label is out of range")
            if weights[row] > 0:
                self.own[size] = Entry(row, labels[row], weights[row])
                size, total = size + 1, total + weights[row]
        self.n_logs = <Py_ssize_t>min(total, 4.0 * n_rows) + 1
        self.logs = <double*>self.arena.take(self.n_logs, sizeof(double))
        for row in range(1, self.n_logs):
            self.logs[row] = row * log2(row)
        memcpy(extend(&self.entries, size, sizeof(Entry)), self.own, size * sizeof(Entry))
        self.add_node(0, size)

    def __dealloc__(self):
        free(self.nodes.items)
        free(self.counts.items)
        free(self.entries.items)
        free(self.tasks.items)

    def grow(self, Py_ssize_t n_cells):
        """Grow until about this many cells have been read. Return how many rows still wait for a leaf."""
        cdef Task task
        with nogil:
            while self.tasks.size and n_cells > 0:
                self.tasks.size -= 1
                task = (<Task*>self.tasks.items)[self.tasks.size]
                self.entries.size -= task.size
                memcpy(self.own, <Entry*>self.entries.items + self.entries.size, task.size * sizeof(Entry))
                self.split(task.node, task.size)
                n_cells -= task.size * self.n_tried
        return self.entries.size

    def result(self):
        """Return the nodes, of type ``NODE`` and parents first, and each one's weight by class."""
        return (
            np.frombuffer((<char*>self.nodes.items)[:self.nodes.size * sizeof(Node)], dtype=NODE),
            np.frombuffer((<char*>self.counts.items)[:self.counts.size * sizeof(double)]).reshape(-1, self.n_classes),
        )

    cdef double add_node(self, int32_t code, Py_ssize_t size) except -1 nogil:
        """Make a node of the last ``size`` entries on the stack, and return its weight."""
        cdef const Entry* entries = <Entry*>self.entries.items + self.entries.size - size
        cdef double* counts = <double*>extend(&self.counts, self.n_classes, sizeof(double))
        cdef double total = 0, most = 0
        cdef Py_ssize_t index
        memset(counts, 0, self.n_classes * sizeof(double))
        for index in range(size):
            counts[entries[index].label] += entries[index].weight
        for index in range(self.n_classes):
            total, most = total + counts[index], max(most, counts[index])
        if total - most > CRUMB and total >= 2 * self.min_weight:
            (<Task*>extend(&self.tasks, 1, sizeof(Task)))[0] = Task(self.nodes.size, size)
        else:
            self.entries.size -= size
        (<Node*>extend(&self.nodes, 1, sizeof(Node)))[0] = Node(NO_TEST, 0, 0, code, 0, 0, 0)
        return total

    cdef int split(self, Py_ssize_t node, Py_ssize_t size) except -1 nogil:
        cdef Test test = self.choose(size)
        cdef Py_ssize_t index, n_known = 0, n_missing = 0, start = 0, stop, n_pushed
        cdef Py_ssize_t first_child = self.nodes.size, heaviest = 0, branch, row
        cdef double known_weight = 0, weight, most = 0
        cdef const int32_t* codes
        cdef Entry* sorted
        cdef Entry* pushed
        cdef Entry entry
        if test.attribute == NO_TEST:
            return 0
        codes = &self.codes[test.attribute, 0]
        for index in range(size):
            entry = self.own[index]
            if codes[entry.key] < 0:
                self.own[n_missing], n_missing = entry, n_missing + 1
            else:
                # To sort by branch, the row waits in the place of the label.
                branch = codes[entry.key] if self.is_category[test.attribute] else codes[entry.key] > test.below
                self.known[n_known] = Entry(branch, entry.key, entry.weight)
                n_known, known_weight = n_known + 1, known_weight + entry.weight
        sorted = sort_entries(self.known, self.spare, n_known)
        while start < n_known:
            stop, weight = start, 0
            while stop < n_known and sorted[stop].key == sorted[start].key:
                stop, weight = stop + 1, weight + sorted[stop].weight
            pushed, n_pushed = <Entry*>extend(&self.entries, stop - start + n_missing, sizeof(Entry)), stop - start
            for index in range(start, stop):
                row = sorted[index].label
                pushed[index - start] = Entry(row, self.labels[row], sorted[index].weight)
            for index in range(n_missing):
                pushed[n_pushed] = self.own[index]
                pushed[n_pushed].weight *= weight / known_weight
                n_pushed += pushed[n_pushed].weight >= CRUMB
            self.entries.size -= stop - start + n_missing - n_pushed
            if weight > most:
                most, heaviest = weight, self.nodes.size
            self.add_node(sorted[start].key, n_pushed)
            start = stop
        (<Node*>self.nodes.items)[node] = Node(
            test.attribute, test.below, test.above, (<Node*>self.nodes.items)[node].code, first_child,
            self.nodes.size - first_child, heaviest,
        )
        return 0

    cdef Test choose(self, Py_ssize_t size) noexcept nogil:
        cdef Py_ssize_t position, other, n_tests = 0
        cdef Test test, best = Test(NO_TEST, 0, 0, 0, 0)
        cdef double total = 0, least_gain = 0, merit, best_merit = 0
        cdef bint gains = False
        for position in range(size):
            total += self.own[position].weight
        for position in range(self.n_attributes):
            if self.n_tried < self.n_attributes:
                if position >= self.n_tried and gains:
                    break
                other = position + random_below(&self.state, self.n_attributes - position)
                self.order[position], self.order[other] = self.order[other], self.order[position]
            test = self.try_attribute(self.order[position], size, total)
            if test.attribute != NO_TEST:
                self.tests[n_tests], n_tests = test, n_tests + 1
                least_gain, gains = least_gain + test.gain, gains or test.gain > EPSILON * total
        least_gain = least_gain / max(1, n_tests) - 1e-3 * total if self.by_ratio else 0
        for position in range(n_tests):
            test = self.tests[position]
            merit = test.gain / (test.split_information if self.by_ratio else total)
            if test.gain >= least_gain and merit > best_merit + EPSILON:
                best, best_merit = test, merit
        return best

    cdef Test try_attribute(self, Py_ssize_t attribute, Py_ssize_t size, double total) noexcept nogil:
        cdef const int32_t* codes = &self.codes[attribute, 0]
        cdef Py_ssize_t index, n_known = 0
        cdef double known_weight = 0, class_terms = 0
        cdef Entry entry
        cdef Entry* sorted
        cdef Test test
        memset(self.left, 0, 2 * self.n_classes * sizeof(double))
        for index in range(size):
            entry = self.own[index]
            entry.key = codes[entry.key]
            if entry.key >= 0:
                self.known[n_known], n_known = entry, n_known + 1
                self.right[entry.label] += entry.weight
        for index in range(self.n_classes):
            self.terms[index] = self.entropy_term(self.right[index])
            known_weight, class_terms = known_weight + self.right[index], class_terms + self.terms[index]
        sorted = sort_entries(self.known, self.spare, n_known)
        if n_known == 0 or sorted[0].key == sorted[n_known - 1].key:
            return Test(NO_TEST, 0, 0, 0, 0)
        if self.is_category[attribute]:
            test = self.try_category(sorted, n_known, known_weight, class_terms)
        else:
            test = self.try_number(sorted, n_known, known_weight, class_terms)
        if test.attribute != NO_TEST:
            test.attribute = attribute
            test.split_information += self.entropy_term(total) - self.entropy_term(total - known_weight)
        return test

    cdef Test try_category(self, const Entry* sorted, Py_ssize_t size, double total, double class_terms) noexcept nogil:
        cdef Test test = Test(NO_TEST, 0, 0, self.entropy_term(total) - class_terms, 0)
        cdef Py_ssize_t start = 0, stop, index, n_large = 0
        cdef double weight
        while start < size:
            stop, weight = start, 0
            while stop < size and sorted[stop].key == sorted[start].key:
                self.left[sorted[stop].label] += sorted[stop].weight
                stop, weight = stop + 1, weight + sorted[stop].weight
            for index in range(start, stop):
                test.gain += self.entropy_term(self.left[sorted[index].label])
                self.left[sorted[index].label] = 0
            test.gain -= self.entropy_term(weight)
            test.split_information -= self.entropy_term(weight)
            start, n_large = stop, n_large + (weight >= self.min_weight)
        test.attribute = 0 if n_large >= 2 else NO_TEST
        return test

    cdef Test try_number(self, const Entry* sorted, Py_ssize_t size, double total, double class_terms) noexcept nogil:
        cdef Test test = Test(NO_TEST, 0, 0, 0, 0)
        cdef Py_ssize_t index, label, n_touched = 0, n_cuts = 0
        cdef double under = 0, gain, term, before = self.entropy_term(total) - class_terms, least = self.min_weight
        cdef double* left = self.left
        cdef double* terms = self.terms
        if self.by_ratio:
            least = max(least, min(25.0, 0.1 * total / self.n_classes))
        for index in range(size - 1):
            label = sorted[index].label
            left[label] += sorted[index].weight
            under += sorted[index].weight
            # A class's terms are worked out again only at a cut, and only if it has moved.
            self.touched[n_touched] = label
            class_terms -= terms[label] if terms[label] != UNSET else 0
            n_touched += terms[label] != UNSET
            terms[label] = UNSET
            if sorted[index].key == sorted[index + 1].key or under < least or total - under < least:
                continue
            while n_touched:
                n_touched -= 1
                label = self.touched[n_touched]
                terms[label] = self.entropy_term(left[label]) + self.entropy_term(self.right[label] - left[label])
                class_terms += terms[label]
            term = self.entropy_term(under) + self.entropy_term(total - under)
            gain, n_cuts = before + class_terms - term, n_cuts + 1
            if gain > test.gain + EPSILON * total:
                test = Test(0, sorted[index].key, sorted[index + 1].key, gain, -term)
        if self.by_ratio and n_cuts:
            # The bits that it takes to say which cut: without them, numbers would crowd out categories.
            test.gain -= log2(n_cuts)
        if test.gain <= EPSILON * total:
            test.attribute = NO_TEST
        return test

    cdef inline double entropy_term(self, double weight) noexcept nogil:
        """Return ``weight * log2(weight)``."""
        cdef Py_ssize_t whole = <Py_ssize_t>weight
        if whole == weight and <size_t>whole < <size_t>self.n_logs:
            return self.logs[whole]
        return weight * log2(weight) if weight > EPSILON else 0


cdef void* extend(Buffer* buffer, Py_ssize_t count, size_t item_size) except NULL nogil:
    """Lengthen a buffer, and return where the new items go."""
    cdef void* items
    if buffer.size + count >= buffer.capacity:
        items = realloc(buffer.items, (2 * (buffer.size + count) + 1) * item_size)
        if items == NULL:
            with gil:
                raise MemoryError
        buffer.items, buffer.capacity = items, 2 * (buffer.size + count) + 1
    buffer.size += count
    return <char*>buffer.items + (buffer.size - count) * item_size


cdef Entry* sort_entries(Entry* entries, Entry* spare, Py_ssize_t size) noexcept nogil:
    """Sort stably by key, in linear time, into one of the two arrays."""
    cdef int32_t starts[1 << MAX_DIGIT_BITS]
    cdef Py_ssize_t index, hole, n_bits = 0, widest = 5, n_passes, width, mask, shift = 0, start
    cdef int32_t lowest = 0x7fffffff, highest = 0
    cdef Entry entry
    if size <= FEW:
        for index in range(1, size):
            entry, hole = entries[index], index
            while hole and entries[hole - 1].key > entry.key:
                entries[hole], hole = entries[hole - 1], hole - 1
            entries[hole] = entry
        return entries
    for index in range(size):
        lowest, highest = min(lowest, entries[index].key), max(highest, entries[index].key)
    if lowest == highest:
        return entries
    while (highest - lowest) >> n_bits:
        n_bits += 1
    while widest < MAX_DIGIT_BITS and 1 << widest < 2 * size:
        widest += 1
    n_passes = (n_bits + widest - 1) // widest
    width = (n_bits + n_passes - 1) // n_passes
    mask = (1 << width) - 1
    for _ in range(n_passes):
        memset(starts, 0, (mask + 1) * sizeof(int32_t))
        for index in range(size):
            starts[((entries[index].key - lowest) >> shift) & mask] += 1
        start = 0
        for index in range(mask + 1):
            starts[index], start = start, start + starts[index]
        for index in range(size):
            hole = ((entries[index].key - lowest) >> shift) & mask
            spare[starts[hole]] = entries[index]
            starts[hole] += 1
        entries, spare, shift = spare, entries, shift + width
    return entries

"""EES, the Efficient Evaluation Structure: which rows a condition holds for, without reading them."""

cimport cython
from libc.math cimport INFINITY, NAN
from libc.stdint cimport UINT16_MAX, int32_t, int64_t, uint16_t, uint64_t
from libc.string cimport memcpy

from hider_c._core.arena cimport CACHE_LINE, Arena, line_start
from hider_c._core.bits cimport choose_weigh, count_words, has_bit, lowest_bit, vectorized

import numpy as np

cdef enum:
    MIN_NODES = 128
    # Words that are indexed together: one cache line of each set.
    BLOCK = 8

# Weights become whole numbers with this sum, so that sums are exact and fit an int32.
cdef double TOTAL_WEIGHT = 1e9


@cython.final
cdef class Ees:
    """An index of the training rows: for each attribute, the set of rows under each cut.

    Rows sit in slots, 64 to a word. The rows of a word share one class and one weight, so weighing a
    set of rows is a popcount and a multiplication for each word. Call ``index_words`` on all words
    before use; threads may share that work.

    Parameters
    ----------
    values : ndarray of shape (n_attributes, n_rows)
        Numbers or category codes, with NaN for a missing value.
    domains : list
        For each attribute, its float32 edges from lowest value to highest, or its number of categories.
    rows : ndarray of shape (64 * n_words,)
        The row in each slot, or -1 for an empty slot.
    labels, weights : ndarray of shape (n_words,)
        The class of each word, ascending, and the weight of each of its rows.
    max_bytes : int
        Past this size a node holds several codes, and rows at a condition's ends are read one by one.
    instructions : int
        The highest to use if the CPU has it: 0 portable, 1 POPCNT, 2 AVX2.
    """

    def __cinit__(
        self, const float[:, ::1] values not None, list domains not None, const Py_ssize_t[::1] rows not None,
        const int32_t[::1] labels not None, const double[::1] weights not None, Py_ssize_t n_classes,
        Py_ssize_t max_bytes=2**27, int instructions=2,
    ):
        cdef Py_ssize_t n_words = labels.shape[0], index, word, slot, max_nodes
        cdef const float[::1] edges
        cdef Attribute* attribute
        cdef double total = 0
        if n_words == 0 or (rows.shape[0], weights.shape[0], values.shape[0]) != (64 * n_words, n_words, len(domains)):
            raise ValueError("values, rows and weights must match the domains and the words")
        self.arena, self.rows, self.source = Arena(), rows, values
        self.n_attributes, self.n_classes, self.n_words = len(domains), n_classes, n_words
        self.weigh = choose_weigh(instructions)
        self.everything = <uint64_t*>self.arena.take(n_words, sizeof(uint64_t))
        self.nothing = <uint64_t*>self.arena.take(n_words, sizeof(uint64_t))
        self.weights = <int64_t*>self.arena.take(n_words, sizeof(int64_t))
        self.ones = <int64_t*>self.arena.take(n_words, sizeof(int64_t))
        self.labels = <int32_t*>self.arena.take(n_words, sizeof(int32_t))
        self.class_starts = <Py_ssize_t*>self.arena.take(n_classes + 1, sizeof(Py_ssize_t))
        self.attributes = <Attribute*>self.arena.take(self.n_attributes, sizeof(Attribute))

        for word in range(n_words):
            if not ((labels[word - 1] if word else 0) <= labels[word] < n_classes and 0 < weights[word] < INFINITY):
                raise ValueError("labels must ascend, and weights must be positive")
            for slot in range(64):
                if rows[64 * word + slot] >= values.shape[1]:
                    raise ValueError("a row is out of range")
                self.everything[word] |= <uint64_t>(rows[64 * word + slot] >= 0) << slot
            total += weights[word] * count_words(self.everything + word, 1)
            self.class_starts[labels[word] + 1] += 1
        if total == 0:
            raise ValueError("there must be a row")
        self.unit = TOTAL_WEIGHT / total
        if self.unit > 1024:
            # A whole unit, with many divisors, keeps whole weights in their exact ratios.
            self.unit = <int64_t>min(self.unit, 1e15) // 16 * 16
        for word in range(n_words):
            self.labels[word], self.ones[word] = labels[word], 1
            self.weights[word] = max(1, <int64_t>min(weights[word] * self.unit + 0.5, TOTAL_WEIGHT))
        for index in range(n_classes):
            self.class_starts[index + 1] += self.class_starts[index]

        max_nodes = max(<Py_ssize_t>MIN_NODES, max_bytes // (8 * n_words * max(1, self.n_attributes)))
        for index, domain in enumerate(domains):
            attribute = &self.attributes[index]
            attribute.is_category = isinstance(domain, int)
            attribute.n_codes = domain if attribute.is_category else len(domain) - 1
            if not 1 <= attribute.n_codes < UINT16_MAX:
                raise ValueError(f"an attribute must have from 1 to {UINT16_MAX - 1} intervals or categories")
            attribute.n_nodes = attribute.n_codes
            if not attribute.is_category:
                edges = domain
                attribute.edges = <float*>self.arena.take(edges.shape[0], sizeof(float))
                memcpy(attribute.edges, &edges[0], edges.shape[0] * sizeof(float))
            while attribute.n_nodes > (MIN_NODES if attribute.is_category else max_nodes):
                attribute.thinning += 1
                attribute.n_nodes = ((attribute.n_codes - 1) >> attribute.thinning) + 1
            self.n_bytes += (attribute.n_nodes + 2) * n_words * sizeof(uint64_t)

        # One block, which the allocator can reuse for the next fit. Touching fresh pages takes longer than indexing.
        # It is NumPy's, which asks for huge pages: the search reads it at random.
        cdef Py_ssize_t n_cells = 64 * n_words * self.n_attributes
        self.block = np.zeros(self.n_bytes + n_cells * (sizeof(float) + sizeof(uint16_t)) + CACHE_LINE, np.uint8)
        cdef uint64_t* sets = <uint64_t*>line_start(&self.block[0])
        cdef float* all_values = <float*>(sets + self.n_bytes // sizeof(uint64_t))
        self.codes = <uint16_t*>(all_values + n_cells)
        for index in range(self.n_attributes):
            attribute = &self.attributes[index]
            attribute.values, attribute.below = all_values + 64 * n_words * index, sets
            attribute.missing = attribute.below + (attribute.n_nodes + 1) * n_words
            sets = attribute.missing + n_words

    def index_words(self, Py_ssize_t first_word, Py_ssize_t end_word):
        if not 0 <= first_word <= end_word <= self.n_words:
            raise ValueError("the words are out of range")
        with nogil:
            while first_word < end_word:
                self.index_block(first_word, min(first_word + BLOCK, end_word))
                first_word += BLOCK

    def pack(self, chosen):
        """Return the set of the rows for which ``chosen`` is true."""
        slots = np.append(np.asarray(chosen, dtype=bool), False)[self.rows]
        return np.packbits(slots, bitorder="little").view("<u8").astype(np.uint64)

    def unpack(self, words):
        """Return the rows of a set, in order."""
        slots = np.unpackbits(np.asarray(words, dtype="<u8").view(np.uint8), bitorder="little")
        return np.sort(np.asarray(self.rows)[slots.view(bool)])

    cdef void index_block(self, Py_ssize_t first_word, Py_ssize_t end_word) noexcept nogil:
        cdef Py_ssize_t index, slot, word, node, size, half, n_words = self.n_words
        cdef Py_ssize_t start = 64 * first_word, n_slots = 64 * (end_word - first_word)
        cdef const Py_ssize_t* rows = &self.rows[start]
        cdef const float* source
        cdef int32_t codes[64 * BLOCK]
        cdef int32_t code
        cdef Attribute attribute
        cdef float* values
        for index in range(self.n_attributes):
            attribute, source = self.attributes[index], &self.source[index, 0]
            values = attribute.values + start
            for slot in range(n_slots):
                values[slot] = source[rows[slot]] if rows[slot] >= 0 else NAN
                codes[slot] = 0
            if attribute.is_category:
                for slot in range(n_slots):
                    codes[slot] = <int32_t>values[slot] if 0 <= values[slot] < attribute.n_codes else attribute.n_codes
            else:
                # The searches advance together, so that the CPU overlaps them.
                size = attribute.n_codes
                while size > 1:
                    half = size >> 1
                    for slot in range(n_slots):
                        codes[slot] += half * (attribute.edges[codes[slot] + half] <= values[slot])
                    size -= half
            for slot in range(n_slots):
                code = codes[slot] if values[slot] == values[slot] else attribute.n_codes
                self.codes[(start + slot) * self.n_attributes + index] = code
                node = code >> attribute.thinning if code < attribute.n_codes else attribute.n_nodes
                attribute.below[(node + 1) * n_words + first_word + (slot >> 6)] |= <uint64_t>1 << (slot & 63)
            for node in range(1, attribute.n_nodes):
                for word in range(node * n_words + first_word, node * n_words + end_word):
                    attribute.below[word + n_words] |= attribute.below[word]
            for word in range(first_word, end_word):
                attribute.missing[word] &= self.everything[word]
                if attribute.missing[word]:
                    self.attributes[index].has_missing = True

    cdef void move_cut(self, Py_ssize_t index, Py_ssize_t cut, float value) noexcept nogil:
        """Move an inner edge, if that keeps it between its neighbours, and recode the rows that it passes."""
        cdef const Attribute* attribute = &self.attributes[index]
        cdef uint64_t* under = attribute.below + cut * self.n_words
        cdef Py_ssize_t word, bit
        cdef uint64_t unread
        cdef bint is_under
        if attribute.thinning or not attribute.edges[cut - 1] < value < attribute.edges[cut + 1]:
            return
        attribute.edges[cut] = value
        for word in range(self.n_words):
            unread, under[word] = under[word - self.n_words] ^ under[word + self.n_words], under[word - self.n_words]
            while unread:
                bit, unread = lowest_bit(unread), unread & (unread - 1)
                is_under = attribute.values[64 * word + bit] < value
                under[word] |= <uint64_t>is_under << bit
                self.codes[(64 * word + bit) * self.n_attributes + index] = cut - is_under

    cdef int64_t weigh_all(self, const uint64_t* rows) noexcept nogil:
        return self.weigh(rows, rows, self.weights, self.n_words)

    cdef int64_t weigh_class(self, const uint64_t* rows, Py_ssize_t label) noexcept nogil:
        return weigh_words(self, rows, self.weights, self.class_starts[label], self.class_starts[label + 1])

    cdef Py_ssize_t heaviest_class(self, const uint64_t* rows) noexcept nogil:
        """Return the majority class of the rows, the lowest among equals; of all rows, if there are none."""
        cdef Py_ssize_t label, heaviest = -1
        cdef int64_t weight, most = 0
        for label in range(self.n_classes):
            weight = self.weigh_class(rows, label)
            if weight > most:
                heaviest, most = label, weight
        return heaviest if heaviest >= 0 else self.heaviest_class(self.everything)

    # Each keep_ method writes the part of ``rows`` that meets a condition. ``out`` may be ``rows``.

    cdef void keep_codes(
        self, Py_ssize_t index, Py_ssize_t first, Py_ssize_t last, bint or_missing, const uint64_t* rows,
        uint64_t* out,
    ) noexcept nogil:
        """The natural form: intervals ``first`` to ``last`` address their nodes directly."""
        cdef const Attribute* attribute = &self.attributes[index]
        if attribute.thinning == 0:
            keep_nodes(attribute, first, last, or_missing, rows, out, self.n_words)
        else:
            self.keep_values(
                index,
                attribute.edges[first] if first else -INFINITY,
                attribute.edges[last + 1] if last + 1 < attribute.n_codes else INFINITY,
                or_missing, rows, out,
            )

    cdef void keep_values(
        self, Py_ssize_t index, float at_least, float below, bint or_missing, const uint64_t* rows, uint64_t* out
    ) noexcept nogil:
        """The hybrid form: search for the nodes that hold the bounds, and read only those nodes' rows."""
        cdef const Attribute* attribute = &self.attributes[index]
        self.keep_around(index, at_least, below, or_missing, rows, out)
        if at_least > -INFINITY:
            check_node(attribute, node_of(attribute, at_least), at_least, below, out, self.n_words)
        if below < INFINITY:
            check_node(attribute, node_of(attribute, below), at_least, below, out, self.n_words)

    cdef void keep_around(
        self, Py_ssize_t index, float at_least, float below, bint or_missing, const uint64_t* rows, uint64_t* out
    ) noexcept nogil:
        """Keep every node that reaches between the bounds, without reading a row."""
        cdef const Attribute* attribute = &self.attributes[index]
        cdef Py_ssize_t first = node_of(attribute, at_least), last = node_of(attribute, below)
        keep_nodes(attribute, first, last, or_missing, rows, out, self.n_words)

    cdef void keep_members(
        self, Py_ssize_t index, const uint64_t* members, bint or_missing, const uint64_t* rows, uint64_t* out
    ) noexcept nogil:
        cdef const Attribute* attribute = &self.attributes[index]
        cdef Py_ssize_t n_words = self.n_words, n_ends = 0, code, word, start = 0, size, end, bit
        cdef const uint64_t* ends[MIN_NODES + 2]
        cdef uint64_t union[32]
        cdef uint64_t unread, kept
        cdef bint inside = False
        if attribute.thinning:
            for word in range(n_words):
                unread = rows[word] & ~attribute.missing[word]
                kept = rows[word] & attribute.missing[word] if or_missing else 0
                while unread:
                    bit = lowest_bit(unread)
                    kept |= <uint64_t>has_bit(members, <Py_ssize_t>attribute.values[64 * word + bit]) << bit
                    unread &= unread - 1
                out[word] = kept
            return
        # The sets are nested, so the XOR of those at the ends of each run of members is their union.
        for code in range(attribute.n_codes + 1):
            ends[n_ends] = attribute.below + code * n_words
            n_ends += code > 0 and inside != (code < attribute.n_codes and has_bit(members, code))
            inside = code < attribute.n_codes and has_bit(members, code)
        while start < n_words:
            size = min(32, n_words - start)
            for word in range(size):
                union[word] = attribute.missing[start + word] if or_missing else 0
            for end in range(n_ends):
                for word in range(size):
                    union[word] ^= ends[end][start + word]
            for word in range(size):
                out[start + word] = rows[start + word] & union[word]
            start += size


cdef inline Py_ssize_t node_of(const Attribute* attribute, float value) noexcept nogil:
    return interval_of(attribute, value) >> attribute.thinning


cdef vectorized keep_nodes(
    const Attribute* attribute, Py_ssize_t first, Py_ssize_t last, bint or_missing, const uint64_t* rows,
    uint64_t* out, Py_ssize_t n_words,
) noexcept nogil:
    cdef const uint64_t* under = attribute.below + first * n_words
    cdef const uint64_t* through = attribute.below + (last + 1) * n_words
    cdef const uint64_t* missing = attribute.missing
    cdef Py_ssize_t word
    if or_missing:
        for word in range(n_words):
            out[word] = rows[word] & ((through[word] ^ under[word]) | missing[word])
    else:
        for word in range(n_words):
            out[word] = rows[word] & (through[word] ^ under[word])


cdef void check_node(
    const Attribute* attribute, Py_ssize_t node, float at_least, float below, uint64_t* rows, Py_ssize_t n_words
) noexcept nogil:
    """Read the rows of one node, and drop those that are out of bounds."""
    cdef const uint64_t* under = attribute.below + node * n_words
    cdef Py_ssize_t word, bit
    cdef uint64_t unread
    cdef float value
    for word in range(n_words):
        unread = rows[word] & (under[word] ^ under[word + n_words])
        while unread:
            bit = lowest_bit(unread)
            value = attribute.values[64 * word + bit]
            rows[word] ^= <uint64_t>((value < at_least) | (value >= below)) << bit
            unread &= unread - 1

"""What each row is worth to one rule at one place in a list, and histograms of that worth."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint16_t, uint64_t
from libc.string cimport memset

from hider_c._core.arena cimport Arena
from hider_c._core.bits cimport lowest_bit, nth_bit, prefetch
from hider_c._core.ees cimport Attribute, Ees, weigh_words
from hider_c._core.generator cimport random_below

cdef enum:
    BATCH = 256
    LANES = 4
    # Weighing this many words takes as long as reading one row.
    WORDS_PER_ROW = 12


@cython.final
cdef class Payoffs:
    """The rows that reach a rule and whose fate it decides.

    Covering one wins its weight if it is of the rule's class and the rest of the list gets it wrong, and
    loses its weight the other way round.
    """

    def __cinit__(self, Ees ees not None):
        cdef Py_ssize_t index
        self.arena, self.ees = Arena(), ees
        self.rows = <uint64_t*>self.arena.take(ees.n_words, sizeof(uint64_t))
        self.worth = <int64_t*>self.arena.take(ees.n_words, sizeof(int64_t))
        self.slots = <int32_t*>self.arena.take(BATCH + 64 + LANES, sizeof(int32_t))
        self.bins_at = <Py_ssize_t*>self.arena.take(ees.n_attributes + 1, sizeof(Py_ssize_t))
        for index in range(ees.n_attributes):
            self.bins_at[index + 1] = self.bins_at[index] + ees.attributes[index].n_codes + 1
        self.won = <int32_t*>self.arena.take(self.bins_at[ees.n_attributes], sizeof(int32_t))
        self.lost = <int32_t*>self.arena.take(self.bins_at[ees.n_attributes], sizeof(int32_t))

    cdef void aim(self, Py_ssize_t label, const uint64_t* reach, const uint64_t* right) noexcept nogil:
        """Take the place that ``reach`` gets to, and after which the list is right on ``right``."""
        cdef Py_ssize_t word, n_words = self.ees.n_words
        cdef Py_ssize_t first_word = self.ees.class_starts[label], end_word = self.ees.class_starts[label + 1]
        cdef const int64_t* weights = self.ees.weights
        cdef uint64_t* rows = self.rows
        cdef int64_t* worth = self.worth
        self.label, self.first_word, self.end_word, self.reach = label, first_word, end_word, reach
        for word in range(n_words):
            rows[word], worth[word] = reach[word] & right[word], -weights[word]
        for word in range(first_word, end_word):
            rows[word], worth[word] = reach[word] & ~right[word], weights[word]

    cdef int64_t value(self, const uint64_t* rows) noexcept nogil:
        return self.ees.weigh(rows, rows, self.worth, self.ees.n_words)

    cdef Balance balance(self, const uint64_t* rows) noexcept nogil:
        cdef int64_t won = self.ees.weigh_class(rows, self.label)
        return Balance(won, won - self.value(rows))

    cdef Balance tally(
        self, const uint64_t* rows, const Py_ssize_t* indexes, Py_ssize_t n_indexes, Py_ssize_t sample_size,
        uint64_t* state,
    ) noexcept nogil:
        """Fill ``won`` and ``lost`` for some attributes, by code, and return the weight that went in.

        With a ``sample_size`` it reads only about that many rows of each kind.
        """
        cdef Py_ssize_t position, at, size, n_words = self.ees.n_words, won_step = 1, lost_step = 1, start
        cdef int64_t n_rows = self.ees.weigh(rows, rows, self.ees.ones, n_words), n_won
        cdef Balance read
        for position in range(n_indexes):
            at = self.bins_at[indexes[position]]
            size = (self.bins_at[indexes[position] + 1] - at) * sizeof(int32_t)
            memset(self.won + at, 0, size)
            memset(self.lost + at, 0, size)
        if sample_size and n_rows > sample_size:
            # Rows are shuffled within their class, so every n-th word is a fair sample.
            n_won = weigh_words(self.ees, rows, self.ees.ones, self.first_word, self.end_word)
            won_step, lost_step = 1 + n_won // sample_size, 1 + (n_rows - n_won) // sample_size
        start = self.first_word + random_below(state, won_step)
        read.won = self.tally_words(rows, start, self.end_word, won_step, indexes, n_indexes, self.won)
        start = random_below(state, lost_step)
        read.lost = self.tally_words(rows, start, self.first_word, lost_step, indexes, n_indexes, self.lost)
        read.lost += self.tally_words(rows, self.end_word + start, n_words, lost_step, indexes, n_indexes, self.lost)
        return read

    cdef int64_t tally_words(
        self, const uint64_t* rows, Py_ssize_t word, Py_ssize_t end_word, Py_ssize_t step, const Py_ssize_t* indexes,
        Py_ssize_t n_indexes, int32_t* bins,
    ) noexcept nogil:
        cdef Py_ssize_t n_slots, position, group, lane, listed, index, n_attributes = self.ees.n_attributes
        cdef const Py_ssize_t* bins_at = self.bins_at
        cdef const int64_t* weights = self.ees.weights
        cdef const uint16_t* all_codes = self.ees.codes
        cdef const uint16_t* codes[LANES]
        cdef uint16_t code[LANES]
        cdef int32_t weight[LANES]
        cdef int32_t* own_bins
        cdef int32_t* slots = self.slots
        cdef uint64_t unread
        cdef int64_t total = 0
        while word < end_word:
            # Listing a batch first keeps the unpredictable branches out of the loop that waits for memory.
            n_slots = 0
            while word < end_word and n_slots < BATCH:
                unread = rows[word]
                while unread:
                    slots[n_slots] = 64 * word + lowest_bit(unread)
                    prefetch(all_codes + slots[n_slots] * n_attributes)
                    n_slots, unread = n_slots + 1, unread & (unread - 1)
                word += step
            # Empty slots weigh nothing, and make up the last group.
            for lane in range(LANES):
                slots[n_slots + lane] = 0
            for group in range((n_slots + LANES - 1) // LANES):
                for lane in range(LANES):
                    listed = group * LANES + lane
                    codes[lane] = all_codes + slots[listed] * n_attributes
                    weight[lane] = weights[slots[listed] >> 6] if listed < n_slots else 0
                    total += weight[lane]
                for position in range(n_indexes):
                    index = indexes[position]
                    own_bins = bins + bins_at[index]
                    # All the loads come before the stores, which many CPUs will not let them overtake.
                    for lane in range(LANES):
                        code[lane] = codes[lane][index]
                    for lane in range(LANES):
                        own_bins[code[lane]] += weight[lane]
        return total

    cdef void tally_one(self, const uint64_t* rows, Py_ssize_t index) noexcept nogil:
        """Tally all the rows for one attribute. Only ``won - lost`` has a meaning afterwards."""
        cdef const Attribute* attribute = &self.ees.attributes[index]
        cdef Py_ssize_t code, n_words = self.ees.n_words
        cdef int64_t n_rows = self.ees.weigh(rows, rows, self.ees.ones, n_words), under = 0, through
        cdef uint64_t unused_state = 0
        # Counting the bits under each cut beats reading the rows, unless those are few.
        if attribute.thinning or WORDS_PER_ROW * n_rows < n_words * attribute.n_codes:
            self.tally(rows, &index, 1, 0, &unused_state)
            return
        for code in range(attribute.n_codes + 1):
            through = self.ees.weigh(rows, attribute.below + (code + 1) * n_words, self.worth, n_words)
            self.won[self.bins_at[index] + code] = through - under if code < attribute.n_codes else through
            self.lost[self.bins_at[index] + code], under = 0, through


cdef void trace_back(Ees ees, Py_ssize_t label, uint64_t* covered, const uint64_t* right_after) noexcept nogil:
    """Turn the rows that a rule covers into the rows that it and the rules after it get right."""
    cdef Py_ssize_t word, first_word = ees.class_starts[label], end_word = ees.class_starts[label + 1]
    cdef Py_ssize_t n_words = ees.n_words
    for word in range(first_word):
        covered[word] = right_after[word] & ~covered[word]
    for word in range(first_word, end_word):
        covered[word] |= right_after[word]
    for word in range(end_word, n_words):
        covered[word] = right_after[word] & ~covered[word]


cdef Py_ssize_t random_slot(
    Ees ees, const uint64_t* rows, Py_ssize_t first_word, Py_ssize_t end_word, uint64_t* state
) noexcept nogil:
    """Draw one of the rows in a stretch of words, in proportion to its weight, or return -1."""
    cdef int64_t drawn, weight = weigh_words(ees, rows, ees.weights, first_word, end_word)
    cdef Py_ssize_t half
    if weight == 0:
        return -1
    drawn = random_below(state, weight)
    while end_word - first_word > 1:
        half = (end_word - first_word) // 2
        weight = weigh_words(ees, rows, ees.weights, first_word, first_word + half)
        if drawn < weight:
            end_word = first_word + half
        else:
            first_word, drawn = first_word + half, drawn - weight
    return 64 * first_word + nth_bit(rows[first_word], drawn // ees.weights[first_word])

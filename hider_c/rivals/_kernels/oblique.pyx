"""COGITO's oblique rules: boxes that turn about their centres."""

cimport cython
from libc.stdint cimport uint64_t

from hider_c._core.bits cimport copy_words, lowest_bit
from hider_c._core.generator cimport random_below
from hider_c._core.natural cimport Bounds, is_tested
from hider_c.rivals._kernels.grids cimport Box, GridCoding, box_of

import numpy as np

cdef enum:
    RIGHT_ANGLE = 64
    LONGEST_TURN = 16


@cython.final
cdef class ObliqueCoding(GridCoding):
    """The extra field of a number turns the box in the plane of that number and the one before it.

    Numbers must be complete, and scaled to run from 0 to their tops. The field holds the tangent of half
    the angle, from which a sine and a cosine come out the same on every machine.
    """

    cdef float* turned

    def __cinit__(self, *_args):
        self.turned = <float*>self.arena.take(3 * 64 * self.ees.n_words, sizeof(float))

    def moved(self, const uint64_t[::1] genome not None, Py_ssize_t index, Py_ssize_t low, Py_ssize_t high):
        """Return a copy in which the two faces of a number have moved by some points."""
        cdef uint64_t[::1] copy = np.array(genome)
        cdef Py_ssize_t at = self.offsets[range(self.n_attributes)[index]]
        self.check(genome)
        cdef Box box = box_of(copy[at])
        copy[at] = self.packed(index, Box(box.low + low, box.high + high, box.extra))
        return np.asarray(copy)

    cdef uint64_t number_around(self, Py_ssize_t index, Py_ssize_t slot, uint64_t* state) noexcept nogil:
        """Half of the first angles are random, since small turns seldom lead away from a good upright box."""
        cdef Box box = box_of(GridCoding.number_around(self, index, slot, state))
        box.extra = random_below(state, 2 * RIGHT_ANGLE + 1) - RIGHT_ANGLE if random_below(state, 2) else 0
        return self.packed(index, box)

    cdef uint64_t number_mutant(self, Py_ssize_t index, uint64_t gene, uint64_t* state) noexcept nogil:
        cdef Box box = box_of(gene)
        if random_below(state, 3):
            return GridCoding.number_mutant(self, index, gene, state)
        box.extra += random_below(state, 2 * LONGEST_TURN + 1) - LONGEST_TURN
        return self.packed(index, Box(box.low, box.high, max(-RIGHT_ANGLE, min(box.extra, RIGHT_ANGLE))))

    cdef void cover(
        self, const uint64_t* genome, Py_ssize_t _skipped, const uint64_t* rows, uint64_t* out
    ) noexcept nogil:
        cdef Py_ssize_t n_slots = 64 * self.ees.n_words, index, previous = -1, slot
        cdef const float* earlier = NULL
        cdef const float* own
        cdef float* settled = self.turned
        cdef float* carried = self.turned + n_slots
        cdef float* spare = carried + n_slots
        cdef Box box, before
        cdef float tangent, sine, cosine, x, y, centre_x, centre_y
        copy_words(out, rows, self.ees.n_words)
        for index in range(self.n_attributes):
            if self.attributes[index].is_category:
                if is_tested(self, genome, index):
                    self.keep(genome, index, out, out)
                continue
            box, own = box_of(genome[self.offsets[index]]), self.attributes[index].values
            if previous >= 0 and box.extra:
                tangent = <float>box.extra / <float>RIGHT_ANGLE
                sine, cosine = 2 * tangent / (1 + tangent * tangent), 2 / (1 + tangent * tangent) - 1
                centre_x, centre_y = 0.5 * (before.low + before.high), 0.5 * (box.low + box.high)
                for slot in range(n_slots):
                    x, y = earlier[slot] - centre_x, own[slot] - centre_y
                    settled[slot], carried[slot] = centre_x + cosine * x + sine * y, centre_y + cosine * y - sine * x
                earlier, own, carried, spare = settled, carried, spare, carried
            if previous >= 0:
                self.keep_between(previous, genome, earlier, out)
            previous, before, earlier = index, box, own
        if previous >= 0:
            self.keep_between(previous, genome, earlier, out)

    cdef void keep_between(
        self, Py_ssize_t index, const uint64_t* genome, const float* values, uint64_t* rows
    ) noexcept nogil:
        cdef Bounds bounds = self.bounds(index, genome[self.offsets[index]])
        cdef Py_ssize_t word, bit
        cdef uint64_t unread, failed
        if not self.n_tests(genome, index):
            return
        if values == self.attributes[index].values:
            self.keep(genome, index, rows, rows)
            return
        for word in range(self.ees.n_words):
            unread, failed = rows[word], 0
            while unread:
                bit, unread = lowest_bit(unread), unread & (unread - 1)
                value = values[64 * word + bit]
                failed |= <uint64_t>((value < bounds.at_least) | (value >= bounds.below)) << bit
            rows[word] ^= failed

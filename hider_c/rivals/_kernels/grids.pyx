"""COGITO's codings whose bounds are points of a grid: binary, real and indexed."""

from libc.math cimport INFINITY, nextafterf
from libc.stdint cimport uint64_t

from hider_c._core.bits cimport count_bits
from hider_c._core.ees cimport Attribute
from hider_c._core.generator cimport random_below
from hider_c._core.natural cimport Bounds, set_missing, takes_missing

MAX_BITS = POINT_BITS

cdef enum:
    BETWEEN, AT_MOST, AT_LEAST


cdef class GridCoding(HybridCoding):
    """A number's gene packs the lowest and the highest point that pass, and an extra field for a subclass.

    The points of attribute i, from 0 to ``tops[i]``, divide its range evenly. A category's top is not read.
    """

    def __cinit__(self, _ees, const Py_ssize_t[::1] tops not None, **_kwargs):
        if tops.shape[0] != self.n_attributes or not 0 <= min(tops) <= max(tops) < 1 << POINT_BITS:
            raise ValueError("each attribute must have a top that fits a gene")
        self.tops, self.longest_step = tops, 10
        for index in range(self.n_attributes):
            if not self.attributes[index].is_category:
                self.free[self.offsets[index]] = <uint64_t>tops[index] << POINT_BITS

    cdef float edge(self, Py_ssize_t index, Py_ssize_t point) noexcept nogil:
        """Return the border between a point and the one under it."""
        cdef const Attribute* attribute = &self.attributes[index]
        cdef double lowest = attribute.edges[0], width = attribute.edges[attribute.n_codes] - lowest
        return max(<float>(lowest + (point - 0.5) * width / self.tops[index]), nextafterf(lowest, INFINITY))

    cdef uint64_t packed(self, Py_ssize_t index, Box box) noexcept nogil:
        """Make a valid gene: points stay on the grid, and those that cross are swapped."""
        cdef uint64_t low = max(0, min(box.low, box.high, self.tops[index]))
        cdef uint64_t high = min(self.tops[index], max(box.low, box.high, 0))
        return low | high << POINT_BITS | <uint64_t>box.extra << (2 * POINT_BITS)

    cdef Bounds bounds(self, Py_ssize_t index, uint64_t gene) noexcept nogil:
        cdef Box box = box_of(gene)
        return Bounds(
            self.edge(index, box.low) if box.low else -INFINITY,
            self.edge(index, box.high + 1) if box.high < self.tops[index] else INFINITY,
        )

    cdef bint is_number(self, Py_ssize_t index, uint64_t gene) noexcept nogil:
        return gene == self.packed(index, box_of(gene))

    cdef uint64_t number_around(self, Py_ssize_t index, Py_ssize_t slot, uint64_t* state) noexcept nogil:
        cdef Py_ssize_t point = 0, top = self.tops[index], step = 1 << POINT_BITS, low
        while step := step >> 1:
            if point + step <= top and self.edge(index, point + step) <= self.attributes[index].values[slot]:
                point += step
        low = drawn_between(0, point, state)
        return self.packed(index, Box(low, drawn_between(point, top, state), 0))

    cdef uint64_t number_mutant(self, Py_ssize_t index, uint64_t gene, uint64_t* state) noexcept nogil:
        cdef Box box = box_of(gene)
        cdef Py_ssize_t step = drawn_between(1, self.longest_step, state), move = random_below(state, 4)
        (&box.low if move & 1 else &box.high)[0] += step if move & 2 else -step
        return self.packed(index, box)

    cdef void cross_numbers(self, Py_ssize_t index, uint64_t* one, uint64_t* other, uint64_t* state) noexcept nogil:
        """As in hybrid coding, a child's bounds lie between its parents', and its open ends stay open."""
        cdef Box own = box_of(one[0]), mate = box_of(other[0]), child
        for _ in range(2):
            child = own
            if own.low:
                child.low = drawn_between(own.low, mate.low, state)
            if own.high < self.tops[index]:
                child.high = drawn_between(own.high, mate.high, state)
            child.extra = drawn_between(own.extra, mate.extra, state)
            one[0] = self.packed(index, child)
            one, other, own, mate = other, one, mate, own


cdef class IndexedCoding(GridCoding):
    """The points are the intervals of the index, and a mutation moves a bound by one."""

    def __cinit__(self, *_args, **_kwargs):
        self.longest_step = 1
        if any([self.tops[index] >= self.attributes[index].n_codes for index in range(self.n_attributes)]):
            raise ValueError("a top is past the last interval")

    cdef float edge(self, Py_ssize_t index, Py_ssize_t point) noexcept nogil:
        return self.attributes[index].edges[point]


cdef class RealCoding(GridCoding):
    """The extra field is an operator, which says which of the two bounds count."""

    cdef uint64_t packed(self, Py_ssize_t index, Box box) noexcept nogil:
        cdef uint64_t gene = GridCoding.packed(self, index, box)
        cdef Bounds bounds = self.bounds(index, gene)
        return self.free[self.offsets[index]] if bounds.at_least == -INFINITY and bounds.below == INFINITY else gene

    cdef Bounds bounds(self, Py_ssize_t index, uint64_t gene) noexcept nogil:
        cdef Bounds bounds = GridCoding.bounds(self, index, gene)
        cdef Py_ssize_t kind = box_of(gene).extra
        return Bounds(
            -INFINITY if kind == AT_MOST else bounds.at_least, INFINITY if kind == AT_LEAST else bounds.below
        )

    cdef uint64_t number_mutant(self, Py_ssize_t index, uint64_t gene, uint64_t* state) noexcept nogil:
        cdef Box box = box_of(gene)
        if random_below(state, 3):
            return GridCoding.number_mutant(self, index, gene, state)
        return self.packed(index, Box(box.low, box.high, (box.extra + drawn_between(1, 2, state)) % 3))


cdef class BinaryCoding(GridCoding):
    """Each top is 2**L - 1, so a bound is a string of L bits. Bits flip, and parents cross at one point."""

    cdef uint64_t number_mutant(self, Py_ssize_t index, uint64_t gene, uint64_t* state) noexcept nogil:
        return self.packed(index, box_of(gene ^ random_bit(self.tops[index], state)))

    cdef void cross(self, uint64_t* one, uint64_t* other, uint64_t* state) noexcept nogil:
        cdef Py_ssize_t cut = random_below(state, self.n_attributes), at = self.offsets[cut], index, word
        cdef uint64_t swapped
        cdef bint side
        if not self.attributes[cut].is_category:
            swapped = (one[at] ^ other[at]) & (random_bit(self.tops[cut], state) - 1)
            one[at] = self.packed(cut, box_of(one[at] ^ swapped))
            other[at] = self.packed(cut, box_of(other[at] ^ swapped))
        for word in range(at):
            one[word], other[word] = other[word], one[word]
        for index in range(cut + 1):
            side = takes_missing(self, one, index)
            set_missing(self, one, index, takes_missing(self, other, index))
            set_missing(self, other, index, side)


cdef inline Py_ssize_t drawn_between(Py_ssize_t one, Py_ssize_t other, uint64_t* state) noexcept nogil:
    return min(one, other) + random_below(state, max(one, other) - min(one, other) + 1)


cdef inline uint64_t random_bit(Py_ssize_t top, uint64_t* state) noexcept nogil:
    """Return one of the bits of a gene's two bounds."""
    cdef Py_ssize_t drawn = random_below(state, 2 * count_bits(top))
    return <uint64_t>1 << ((drawn >> 1) + POINT_BITS * (drawn & 1))

"""COGITO's hybrid coding: the operators on real bounds, and the row scan that EES replaced."""

from libc.math cimport INFINITY, nextafterf
from libc.stdint cimport uint64_t

from hider_c._core.bits cimport has_bit, lowest_bit
from hider_c._core.ees cimport Attribute
from hider_c._core.generator cimport random_below, random_share
from hider_c._core.hybrid cimport Hybrid, real_gene, unpacked
from hider_c._core.natural cimport Bounds, is_tested, takes_missing

# The longest step of a mutation, as a share of the attribute's range.
cdef double LONGEST_STEP = 0.1


cdef class HybridCoding(Hybrid):
    """Evaluated by EES or, with the same result, by a row scan."""

    def __cinit__(self, _ees, *_args, bint scans_rows=False):
        self.scans_rows = scans_rows
        self.decoded = <Bounds*>self.arena.take(self.n_attributes, sizeof(Bounds))

    cdef void cover(
        self, const uint64_t* genome, Py_ssize_t skipped, const uint64_t* rows, uint64_t* out
    ) noexcept nogil:
        cdef Py_ssize_t word, index, bit
        cdef uint64_t unread
        cdef float value
        cdef bint passes
        if not self.scans_rows:
            Hybrid.cover(self, genome, skipped, rows, out)
            return
        for index in range(self.n_attributes):
            if not self.attributes[index].is_category:
                self.decoded[index] = self.bounds(index, genome[self.offsets[index]])
        for word in range(self.ees.n_words):
            unread = out[word] = rows[word]
            while unread:
                bit, unread = lowest_bit(unread), unread & (unread - 1)
                for index in range(self.n_attributes):
                    if index == skipped or not is_tested(self, genome, index):
                        continue
                    value = self.attributes[index].values[64 * word + bit]
                    if value != value:
                        passes = takes_missing(self, genome, index)
                    elif self.attributes[index].is_category:
                        passes = has_bit(genome + self.offsets[index], <Py_ssize_t>value)
                    else:
                        passes = self.decoded[index].at_least <= value < self.decoded[index].below
                    if not passes:
                        out[word] ^= <uint64_t>1 << bit
                        break

    cdef uint64_t number_around(self, Py_ssize_t index, Py_ssize_t slot, uint64_t* state) noexcept nogil:
        cdef const Attribute* attribute = &self.attributes[index]
        cdef float value = attribute.values[slot]
        cdef double at_least = between(attribute.edges[0], value, state)
        cdef double below = between(value, attribute.edges[attribute.n_codes], state)
        return clipped(attribute, at_least, max(<float>below, nextafterf(value, INFINITY)))

    cdef uint64_t number_mutant(self, Py_ssize_t index, uint64_t gene, uint64_t* state) noexcept nogil:
        cdef const Attribute* attribute = &self.attributes[index]
        cdef Bounds bounds = closed(attribute, gene)
        cdef double reach = LONGEST_STEP * (<double>attribute.edges[attribute.n_codes] - attribute.edges[0])
        cdef double step = between(-reach, reach, state)
        if random_below(state, 2):
            return clipped(attribute, bounds.at_least + step, unpacked(gene).below)
        return clipped(attribute, unpacked(gene).at_least, bounds.below + step)

    cdef void cross_numbers(self, Py_ssize_t index, uint64_t* one, uint64_t* other, uint64_t* state) noexcept nogil:
        """Draw each bound of a child between the parents' bounds."""
        one[0], other[0] = (
            blend(&self.attributes[index], one[0], other[0], state),
            blend(&self.attributes[index], other[0], one[0], state),
        )


cdef inline Bounds closed(const Attribute* attribute, uint64_t gene) noexcept nogil:
    """Return a gene's bounds with the attribute's extremes for its open ends."""
    cdef Bounds bounds = unpacked(gene)
    return Bounds(max(bounds.at_least, attribute.edges[0]), min(bounds.below, attribute.edges[attribute.n_codes]))


cdef inline double between(double one, double other, uint64_t* state) noexcept nogil:
    return one + (other - one) * random_share(state)


cdef uint64_t blend(const Attribute* attribute, uint64_t gene, uint64_t mate, uint64_t* state) noexcept nogil:
    """An open end stays open, or else no child could ever be free of a bound."""
    cdef Bounds own = unpacked(gene), other = closed(attribute, mate)
    if own.at_least > -INFINITY:
        own.at_least = between(own.at_least, other.at_least, state)
    if own.below < INFINITY:
        own.below = between(own.below, other.below, state)
    return clipped(attribute, own.at_least, own.below)


cdef uint64_t clipped(const Attribute* attribute, float at_least, float below) noexcept nogil:
    """Make a valid gene: a bound that excludes nothing is open, and bounds that cross are swapped."""
    cdef float lowest = attribute.edges[0], highest = attribute.edges[attribute.n_codes]
    at_least, below = min(at_least, below, highest), max(at_least, below)
    below = max(below, nextafterf(max(at_least, lowest), INFINITY))
    return real_gene(at_least if at_least > lowest else -INFINITY, below if below <= highest else INFINITY)

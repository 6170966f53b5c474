"""Rules on discrete attributes. A gene's low 32 bits are the cells that it excludes, so 0 is no condition."""

from libc.stdint cimport uint8_t, uint32_t, uint64_t

from hider_c._core.bits cimport count_bits, count_words, lowest_bit, nth_bit
from hider_c._core.ees cimport Attribute, Ees
from hider_c._core.generator cimport random_below

cdef enum:
    MAX_CELLS = 32


cdef inline Py_ssize_t check_cells(Ees ees) except -1:
    """Return the cells of all attributes together."""
    cdef Py_ssize_t index, n_cells = 0
    for index in range(ees.n_attributes):
        if ees.attributes[index].n_codes > MAX_CELLS or ees.attributes[index].has_missing:
            raise ValueError("an attribute has missing values, or too many cells for a gene")
        n_cells += ees.attributes[index].n_codes
    return n_cells


cdef inline uint64_t cells_under(Py_ssize_t end) noexcept nogil:
    return (<uint64_t>1 << end) - 1


cdef inline void exclude(
    const Attribute* attribute, uint32_t cells, const uint8_t* nodes, uint64_t* rows, Py_ssize_t n_words
) noexcept nogil:
    """Drop the rows of some cells, a run at a time. ``nodes`` has each cell's first node, if that is not itself."""
    cdef uint64_t ends = cells ^ (<uint64_t>cells << 1)
    cdef Py_ssize_t first, end, word
    cdef const uint64_t* under
    cdef const uint64_t* through
    while ends:
        first, ends = lowest_bit(ends), ends & (ends - 1)
        end, ends = lowest_bit(ends), ends & (ends - 1)
        under = attribute.below + (nodes[first] if nodes else first) * n_words
        through = attribute.below + (nodes[end] if nodes else end) * n_words
        for word in range(n_words):
            rows[word] &= under[word] | ~through[word]


cdef inline Py_ssize_t random_slot(
    const uint64_t* rows, Py_ssize_t first_word, Py_ssize_t end_word, uint64_t* state
) noexcept nogil:
    """Draw one of the rows in some words, or return -1 if there is none."""
    cdef Py_ssize_t word, rank = random_below(state, count_words(rows + first_word, end_word - first_word))
    for word in range(first_word, end_word):
        if rank < count_bits(rows[word]):
            return 64 * word + nth_bit(rows[word], rank)
        rank -= count_bits(rows[word])
    return -1

from libc.stdint cimport uint32_t, uint64_t

from hider_c._core.arena cimport Arena
from hider_c._core.bits cimport has_bit, put_bit
from hider_c._core.ees cimport Attribute, Ees


cdef struct Span:
    # Intervals first to last: the row and the column of the natural coding's table.
    Py_ssize_t first, last


cdef struct Bounds:
    float at_least, below


cdef class Natural:
    cdef Arena arena
    cdef readonly Ees ees
    cdef const Attribute* attributes
    cdef Py_ssize_t n_attributes
    cdef Py_ssize_t* offsets
    cdef uint64_t* free
    cdef readonly Py_ssize_t genome_size
    cdef Py_ssize_t flags_at, label_at

    cdef void start(self, uint64_t* genome, Py_ssize_t slot, double restricted, uint64_t* state) noexcept nogil
    cdef void mutate(self, uint64_t* genome, Py_ssize_t index, uint64_t* state) noexcept nogil
    cdef void generalise(self, uint64_t* genome, Py_ssize_t index) noexcept nogil
    cdef void cross(self, uint64_t* one, uint64_t* other, uint64_t* state) noexcept nogil
    cdef Py_ssize_t list_tested(self, const uint64_t* genome, Py_ssize_t* indexes) noexcept nogil
    cdef void keep(self, const uint64_t* genome, Py_ssize_t index, const uint64_t* rows, uint64_t* out) noexcept nogil
    cdef void cover(
        self, const uint64_t* genome, Py_ssize_t skipped, const uint64_t* rows, uint64_t* out
    ) noexcept nogil
    cdef Py_ssize_t n_tests(self, const uint64_t* genome, Py_ssize_t index) noexcept nogil
    cdef Py_ssize_t n_comparisons(self, const uint64_t* genome) noexcept nogil
    cdef double volume(self, const uint64_t* genome) noexcept nogil
    cdef check(self, const uint64_t[::1] genome)

    # What a coding of numbers has to supply.
    cdef uint64_t number_around(self, Py_ssize_t index, Py_ssize_t slot, uint64_t* state) noexcept nogil
    cdef uint64_t number_mutant(self, Py_ssize_t index, uint64_t gene, uint64_t* state) noexcept nogil
    cdef void cross_numbers(self, Py_ssize_t index, uint64_t* one, uint64_t* other, uint64_t* state) noexcept nogil
    cdef Bounds bounds(self, Py_ssize_t index, uint64_t gene) noexcept nogil
    cdef bint is_number(self, Py_ssize_t index, uint64_t gene) noexcept nogil
    cdef void keep_number(
        self, Py_ssize_t index, uint64_t gene, bint or_missing, const uint64_t* rows, uint64_t* out
    ) noexcept nogil


cdef inline uint64_t gene_of(Py_ssize_t first, Py_ssize_t last, Py_ssize_t n_intervals) noexcept nogil:
    return first * n_intervals + last + 1


cdef inline Span span_of(uint64_t gene, Py_ssize_t n_intervals) noexcept nogil:
    # Genes fit 32 bits, and a narrow division is much the faster.
    return Span(<uint32_t>(gene - 1) // <uint32_t>n_intervals, <uint32_t>(gene - 1) % <uint32_t>n_intervals)


cdef inline bint is_tested(Natural coding, const uint64_t* genome, Py_ssize_t index) noexcept nogil:
    cdef Py_ssize_t word
    for word in range(coding.offsets[index], coding.offsets[index + 1]):
        if genome[word] != coding.free[word]:
            return True
    return False


cdef inline bint takes_missing(Natural coding, const uint64_t* genome, Py_ssize_t index) noexcept nogil:
    return has_bit(genome + coding.flags_at, index)


cdef inline void set_missing(Natural coding, uint64_t* genome, Py_ssize_t index, bint taken) noexcept nogil:
    """Set a gene's side for missing values. It has one only if it tests an attribute that has some."""
    if coding.attributes[index].has_missing:
        put_bit(genome + coding.flags_at, index, taken and is_tested(coding, genome, index))

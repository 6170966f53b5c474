cimport cython
from libc.stdint cimport uint64_t

from hider_c._core.natural cimport Natural


@cython.final
cdef class Pricing:
    cdef Natural coding
    cdef const double[::1] test_bits
    cdef Py_ssize_t cheapest
    cdef readonly double[::1] per_bit
    cdef public double per_comparison, per_rule

    cdef double of_test(self, Py_ssize_t label, Py_ssize_t index) noexcept nogil
    cdef double of_cheapest_test(self, Py_ssize_t label) noexcept nogil
    cdef double of_missing(self, Py_ssize_t label) noexcept nogil
    cdef double of_gene(self, const uint64_t* genome, Py_ssize_t index) noexcept nogil
    cdef double of_rule(self, const uint64_t* genome) noexcept nogil

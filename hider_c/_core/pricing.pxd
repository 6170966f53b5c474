cimport cython
from libc.stdint cimport uint64_t

from hider_c._core.natural cimport Natural

cdef enum Side:
    # A test bounds a number from below or names members, or it bounds one from above or names outsiders.
    AT_LEAST, BELOW


@cython.final
cdef class Pricing:
    cdef Natural coding
    cdef const double[::1] test_bits
    cdef const Py_ssize_t[::1] pairs
    cdef Py_ssize_t cheapest
    cdef readonly double[::1] per_bit, least_weight
    cdef public const double[:, :, :] side_costs
    cdef public const uint64_t[:, ::1] paid
    cdef public double per_comparison, per_rule, paid_share
    cdef public Py_ssize_t barred

    cdef double side_cost(self, Py_ssize_t label, Py_ssize_t index, Side side) noexcept nogil
    cdef Py_ssize_t size(self, const uint64_t* genome) noexcept nogil
    cdef double of_test(self, Py_ssize_t label, Py_ssize_t index) noexcept nogil
    cdef double of_missing(self, Py_ssize_t label) noexcept nogil
    cdef double of_gene(self, const uint64_t* genome, Py_ssize_t index) noexcept nogil
    cdef double of_rule(self, const uint64_t* genome) noexcept nogil

cimport cython
from libc.stdint cimport uint64_t

from hider_c._core.arena cimport Arena
from hider_c._core.natural cimport Natural
from hider_c._core.payoffs cimport Balance, Payoffs
from hider_c._core.pricing cimport Pricing


cdef struct Ranked:
    float key
    int code


@cython.final
cdef class Narrower:
    cdef Arena arena
    cdef Natural coding
    cdef Pricing pricing
    cdef Payoffs payoffs
    cdef Py_ssize_t* attributes
    cdef uint64_t* best_step
    cdef float* kept_won
    cdef float* kept_lost
    cdef float* gains
    cdef Ranked* ranking

    cdef void restart(self) noexcept nogil
    cdef Py_ssize_t narrow(
        self, uint64_t* genome, Py_ssize_t slot, const uint64_t* covered, Balance balance, uint64_t* state
    ) noexcept nogil
    cdef Py_ssize_t list_subsets(self, Py_ssize_t index, Py_ssize_t own, Balance missing) noexcept nogil
    cdef Py_ssize_t list_bounds(self, Py_ssize_t index, uint64_t gene, Py_ssize_t own, Balance whole) noexcept nogil
    cdef void take_step(self, uint64_t* genome, Py_ssize_t index, Py_ssize_t own, Py_ssize_t step) noexcept nogil

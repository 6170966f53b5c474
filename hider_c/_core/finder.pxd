cimport cython
from libc.stdint cimport uint64_t

from hider_c._core.evolve cimport Evolution
from hider_c._core.pricing cimport Pricing
from hider_c._core.stakes cimport Stakes


cdef struct Ranked:
    float key
    int code


@cython.final
cdef class Finder(Evolution):
    cdef Pricing pricing
    cdef Stakes stakes
    cdef Py_ssize_t room, max_size
    cdef Py_ssize_t* shuffled
    cdef uint64_t* trial
    cdef uint64_t* best_step
    cdef float* kept_won
    cdef float* kept_lost
    cdef float* gains
    cdef Ranked* ranking
    cdef double* K

    cdef double search(self, uint64_t* genome, Py_ssize_t slot, Py_ssize_t n_grown, Py_ssize_t n_given, Py_ssize_t generations) noexcept nogil
    cdef double profit(self, const uint64_t* genome, double value) noexcept nogil
    cdef double grow(self, uint64_t* genome, Py_ssize_t slot) noexcept nogil
    cdef bint narrow(self, uint64_t* genome, Py_ssize_t slot, float won, float lost, Py_ssize_t* chosen) noexcept nogil
    cdef double climb(self, uint64_t* genome) noexcept nogil
    cdef double fit_gene(self, uint64_t* genome, Py_ssize_t index) noexcept nogil

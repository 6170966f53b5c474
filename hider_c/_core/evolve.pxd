from libc.stdint cimport uint64_t

from hider_c._core.arena cimport Arena
from hider_c._core.ees cimport Ees
from hider_c._core.natural cimport Natural


cdef class Evolution:
    cdef Arena arena
    cdef Natural coding
    cdef Ees ees
    cdef uint64_t state
    cdef Py_ssize_t size, genome_size, n_copies
    cdef double mutation, extreme_mutation
    cdef bint by_tournament
    cdef uint64_t* genomes
    cdef uint64_t* offspring
    cdef double* fitness
    cdef double* offspring_fitness
    cdef Py_ssize_t* tested
    cdef uint64_t* covered

    cdef prepare(self, Natural coding, Py_ssize_t size, double copy_share)
    cdef allocate(self, Ees ees, Py_ssize_t size, Py_ssize_t genome_size)
    cdef double evaluate(self, uint64_t* genome) noexcept nogil
    cdef Py_ssize_t fittest(self) noexcept nogil
    cdef void breed(self) noexcept nogil
    cdef Py_ssize_t select(self, double floor, double top) noexcept nogil
    cdef Py_ssize_t find_partner(self, Py_ssize_t parent, Py_ssize_t drawn) noexcept nogil
    cdef void settle(self, Py_ssize_t child, Py_ssize_t parent, Py_ssize_t mate, double mutation) noexcept nogil

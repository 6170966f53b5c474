cimport cython
from libc.stdint cimport int64_t, uint64_t

from hider_c._core.arena cimport Arena
from hider_c._core.ees cimport Ees
from hider_c._core.grow cimport Narrower
from hider_c._core.natural cimport Natural
from hider_c._core.payoffs cimport Payoffs
from hider_c._core.pricing cimport Pricing


@cython.final
cdef class Finder:
    cdef Arena arena
    cdef Natural coding
    cdef Ees ees
    cdef Pricing pricing
    cdef Payoffs payoffs
    cdef Narrower narrower
    cdef Py_ssize_t genome_size, room
    cdef uint64_t state
    cdef Py_ssize_t* tested
    cdef uint64_t* covered
    cdef uint64_t* regrown
    cdef uint64_t* trial
    cdef uint64_t* best_step
    cdef uint64_t* answered

    cdef double shortfall(self, const uint64_t* genome) noexcept nogil
    cdef double widen(self, uint64_t* genome) noexcept nogil
    cdef double evaluate(self, uint64_t* genome) noexcept nogil
    cdef double search(self, uint64_t* genome, Py_ssize_t slot) noexcept nogil
    cdef double profit(self, const uint64_t* genome, double value) noexcept nogil
    cdef double grow(self, uint64_t* genome, Py_ssize_t slot) noexcept nogil
    cdef double regrow(self, uint64_t* genome) noexcept nogil
    cdef double climb(self, uint64_t* genome) noexcept nogil
    cdef double refit_tests(self, uint64_t* genome, double profit) noexcept nogil
    cdef double add_test(self, uint64_t* genome, double profit) noexcept nogil
    cdef int64_t fit_gene(self, uint64_t* genome, Py_ssize_t index) noexcept nogil

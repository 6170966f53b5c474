cimport cython
from libc.stdint cimport int32_t, int64_t, uint64_t

from hider_c._core.arena cimport Arena
from hider_c._core.ees cimport Ees


cdef struct Balance:
    # The weight of the rows that a rule puts right, and of those that it puts wrong.
    int64_t won, lost


@cython.final
cdef class Payoffs:
    cdef Arena arena
    cdef Ees ees
    cdef Py_ssize_t label, first_word, end_word
    cdef const uint64_t* reach
    cdef uint64_t* rows
    cdef int64_t* worth
    cdef int32_t* slots
    cdef Py_ssize_t* bins_at
    cdef int32_t* won
    cdef int32_t* lost

    cdef void aim(self, Py_ssize_t label, const uint64_t* reach, const uint64_t* right) noexcept nogil
    cdef int64_t value(self, const uint64_t* rows) noexcept nogil
    cdef Balance balance(self, const uint64_t* rows) noexcept nogil
    cdef Balance tally(
        self, const uint64_t* rows, const Py_ssize_t* indexes, Py_ssize_t n_indexes, Py_ssize_t sample_size,
        uint64_t* state,
    ) noexcept nogil
    cdef int64_t tally_words(
        self, const uint64_t* rows, Py_ssize_t word, Py_ssize_t end_word, Py_ssize_t step, const Py_ssize_t* indexes,
        Py_ssize_t n_indexes, int32_t* bins,
    ) noexcept nogil
    cdef void tally_one(self, const uint64_t* rows, Py_ssize_t index) noexcept nogil


cdef void trace_back(Ees ees, Py_ssize_t label, uint64_t* covered, const uint64_t* right_after) noexcept nogil
cdef Py_ssize_t random_slot(
    Ees ees, const uint64_t* rows, Py_ssize_t first_word, Py_ssize_t end_word, uint64_t* state
) noexcept nogil

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint64_t

from hider_c._core.arena cimport Arena
from hider_c._core.bits cimport Weigh


cdef struct Attribute:
    bint is_category, has_missing
    Py_ssize_t n_codes  # Intervals or categories. The code of a missing value is n_codes.
    float* edges  # Interval i is edges[i] <= x < edges[i + 1], and the outer two are open.
    float* values  # By slot.
    int thinning  # A node holds 2**thinning codes.
    Py_ssize_t n_nodes
    uint64_t* below  # Set i has the rows of the nodes under i, for i up to n_nodes.
    uint64_t* missing


@cython.final
cdef class Ees:
    cdef Arena arena
    cdef uint8_t[::1] block
    cdef Attribute* attributes
    cdef readonly Py_ssize_t n_attributes, n_classes, n_words, n_bytes
    cdef readonly double unit
    cdef const Py_ssize_t[::1] rows
    cdef const float[:, ::1] source
    cdef uint16_t* codes
    cdef uint64_t* everything
    cdef uint64_t* nothing
    cdef int64_t* weights
    cdef int64_t* ones
    cdef int32_t* labels
    cdef Py_ssize_t* class_starts
    cdef Weigh weigh

    cdef void index_block(self, Py_ssize_t first_word, Py_ssize_t end_word) noexcept nogil
    cdef void move_cut(self, Py_ssize_t index, Py_ssize_t cut, float value) noexcept nogil
    cdef int64_t weigh_all(self, const uint64_t* rows) noexcept nogil
    cdef int64_t weigh_class(self, const uint64_t* rows, Py_ssize_t label) noexcept nogil
    cdef Py_ssize_t heaviest_class(self, const uint64_t* rows) noexcept nogil
    cdef void keep_codes(
        self, Py_ssize_t index, Py_ssize_t first, Py_ssize_t last, bint or_missing, const uint64_t* rows,
        uint64_t* out,
    ) noexcept nogil
    cdef void keep_values(
        self, Py_ssize_t index, float at_least, float below, bint or_missing, const uint64_t* rows, uint64_t* out
    ) noexcept nogil
    cdef void keep_around(
        self, Py_ssize_t index, float at_least, float below, bint or_missing, const uint64_t* rows, uint64_t* out
    ) noexcept nogil
    cdef void keep_members(
        self, Py_ssize_t index, const uint64_t* members, bint or_missing, const uint64_t* rows, uint64_t* out
    ) noexcept nogil


cdef inline int64_t weigh_words(
    Ees ees, const uint64_t* rows, const int64_t* weights, Py_ssize_t first_word, Py_ssize_t end_word
) noexcept nogil:
    return ees.weigh(rows + first_word, rows + first_word, weights + first_word, end_word - first_word)


cdef inline Py_ssize_t interval_of(const Attribute* attribute, float value) noexcept nogil:
    """Count the inner edges that are at most ``value``, by a binary search without branches."""
    cdef Py_ssize_t first = 0, size = attribute.n_codes, half
    while size > 1:
        half = size >> 1
        first += half * (attribute.edges[first + half] <= value)
        size -= half
    return first

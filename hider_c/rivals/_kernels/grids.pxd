from libc.stdint cimport int16_t, uint64_t

from hider_c.rivals._kernels.hybrid cimport HybridCoding

cdef enum:
    POINT_BITS = 24


cdef struct Box:
    Py_ssize_t low, high, extra


cdef class GridCoding(HybridCoding):
    cdef const Py_ssize_t[::1] tops
    cdef Py_ssize_t longest_step

    cdef float edge(self, Py_ssize_t index, Py_ssize_t point) noexcept nogil
    cdef uint64_t packed(self, Py_ssize_t index, Box box) noexcept nogil


cdef inline Box box_of(uint64_t gene) noexcept nogil:
    cdef uint64_t mask = (1 << POINT_BITS) - 1
    return Box(gene & mask, (gene >> POINT_BITS) & mask, <int16_t>(gene >> (2 * POINT_BITS)))

from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from hider_c._core.natural cimport Bounds, Natural


cdef class Hybrid(Natural):
    pass


cdef inline uint64_t real_gene(float at_least, float below) noexcept nogil:
    cdef Bounds bounds = Bounds(at_least, below)
    cdef uint64_t gene
    memcpy(&gene, &bounds, sizeof(gene))
    return gene


cdef inline Bounds unpacked(uint64_t gene) noexcept nogil:
    cdef Bounds bounds
    memcpy(&bounds, &gene, sizeof(gene))
    return bounds

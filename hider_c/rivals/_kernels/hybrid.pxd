from hider_c._core.hybrid cimport Hybrid
from hider_c._core.natural cimport Bounds


cdef class HybridCoding(Hybrid):
    cdef bint scans_rows
    cdef Bounds* decoded

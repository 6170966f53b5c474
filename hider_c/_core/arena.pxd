cimport cython
from libc.stdint cimport uintptr_t

cdef enum:
    CACHE_LINE = 64


@cython.final
cdef class Arena:
    cdef void** newest

    cdef void* take(self, Py_ssize_t count, size_t item_size) except NULL nogil


cdef inline void* line_start(void* address) noexcept nogil:
    """Round up to a cache line."""
    return <void*>((<uintptr_t>address + CACHE_LINE - 1) & ~<uintptr_t>(CACHE_LINE - 1))

"""Memory that lives as long as its owner, so that no kernel has to pair malloc with free."""

cimport cython
from libc.stdint cimport SIZE_MAX
from libc.stdlib cimport calloc, free


@cython.final
cdef class Arena:
    cdef void* take(self, Py_ssize_t count, size_t item_size) except NULL nogil:
        """Return ``count`` zeroed items that start on a cache line."""
        cdef void** block = NULL
        if count >= 0 and <size_t>count < (SIZE_MAX // 2) // item_size:
            block = <void**>calloc(1, count * item_size + CACHE_LINE + sizeof(void*))
        if block == NULL:
            with gil:
                raise MemoryError
        block[0] = self.newest
        self.newest = block
        return line_start(block + 1)

    def __dealloc__(self):
        cdef void** block
        while self.newest != NULL:
            block = self.newest
            self.newest = <void**>block[0]
            free(block)

cimport cython


@cython.final
cdef class Arena:
    cdef void** newest

    cdef void* take(self, Py_ssize_t count, size_t item_size) except NULL nogil

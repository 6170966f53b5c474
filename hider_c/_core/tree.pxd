from libc.stdint cimport int32_t


cdef struct Entry:
    int32_t key, label  # The key is a row on the stack, and a code while an attribute is tried.
    double weight


cdef Entry* sort_entries(Entry* entries, Entry* spare, Py_ssize_t size) noexcept nogil

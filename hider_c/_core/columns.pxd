from libc.string cimport memcpy


cdef struct Strided:
    const char* first
    Py_ssize_t stride
    bint is_double


cdef class Columns:
    cdef list owners
    cdef Strided* strided
    cdef readonly Py_ssize_t n_columns, n_rows


cdef inline float value_at(const Strided* column, Py_ssize_t row) noexcept nogil:
    # memcpy, because a view into packed records need not be aligned.
    cdef float narrow
    cdef double wide
    if column.is_double:
        memcpy(&wide, column.first + row * column.stride, sizeof(double))
        return <float>wide
    memcpy(&narrow, column.first + row * column.stride, sizeof(float))
    return narrow

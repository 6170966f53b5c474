"""Read the caller's float columns where they lie, whatever their strides."""

from cpython.buffer cimport PyBUF_RECORDS_RO, PyBuffer_Release, PyObject_GetBuffer
from cpython.mem cimport PyMem_Free, PyMem_Malloc

import numpy as np

cdef object FLOAT32 = np.dtype(np.float32), FLOAT64 = np.dtype(np.float64)


cdef class Columns:
    """Borrowed 1-D float32 or float64 arrays of ``n_rows`` each."""

    def __cinit__(self, arrays, Py_ssize_t n_rows):
        cdef Py_buffer view
        cdef Py_ssize_t index
        self.owners = list(arrays)
        self.n_columns, self.n_rows = len(self.owners), n_rows
        self.strided = <Strided*>PyMem_Malloc((self.n_columns + 1) * sizeof(Strided))
        if self.strided == NULL:
            raise MemoryError
        for index, array in enumerate(self.owners):
            if array.shape != (n_rows,) or not (array.dtype == FLOAT32 or array.dtype == FLOAT64):
                raise ValueError(f"column {index} must hold {n_rows} float32 or float64 values")
            PyObject_GetBuffer(array, &view, PyBUF_RECORDS_RO)
            self.strided[index] = Strided(<const char*>view.buf, view.strides[0], view.itemsize == 8)
            PyBuffer_Release(&view)

    def __dealloc__(self):
        PyMem_Free(self.strided)

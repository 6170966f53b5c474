"""Passes over the training rows where they lie."""

from libc.math cimport NAN
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.string cimport memcpy

from hider_c._core.columns cimport Columns, Strided, value_at
from hider_c._core.generator cimport random_word, scramble

import numpy as np

cdef enum:
    # Each column is read a block at a time, so a row-major array leaves memory only once.
    BLOCK = 512


cdef inline float reading(const Strided* column, Py_ssize_t row, float lowest, float highest) noexcept nogil:
    """Return the value, with one NaN for every failed reading and one zero."""
    cdef float value = value_at(column, row)
    return value + <float>0 if (value >= lowest) & (value <= highest) else NAN


def random_words(Py_ssize_t count, uint64_t state):
    """Return the next numbers of the kernels' generator, from this state."""
    found = np.empty(count, dtype=np.uint64)
    cdef uint64_t[::1] words = found
    cdef Py_ssize_t index
    with nogil:
        for index in range(count):
            words[index] = random_word(&state)
    return found


def survey(arrays, const float[:, ::1] valid not None, const int32_t[::1] labels not None,
           uint64_t[::1] hashes not None):
    """Hash each row with its label, and return each column's lowest and highest valid value.

    ``valid`` has shape (n_columns, 2). A value outside its column's range counts as missing.
    """
    cdef Columns columns = Columns(arrays, labels.shape[0])
    cdef Py_ssize_t start = 0, stop, index, row
    cdef float[:, ::1] extremes = np.tile(np.float32([np.inf, -np.inf]), (columns.n_columns, 1))
    cdef float value, low, high, lowest, highest
    cdef uint32_t pattern
    cdef uint64_t mixed
    cdef Strided column
    if valid.shape[0] != columns.n_columns or valid.shape[1] != 2 or hashes.shape[0] != columns.n_rows:
        raise ValueError("valid and hashes must match the columns")
    with nogil:
        while start < columns.n_rows:
            stop = min(start + BLOCK, columns.n_rows)
            for row in range(start, stop):
                hashes[row] = scramble(labels[row] + 1)
            for index in range(columns.n_columns):
                column, lowest, highest = columns.strided[index], valid[index, 0], valid[index, 1]
                low, high = extremes[index, 0], extremes[index, 1]
                for row in range(start, stop):
                    value = reading(&column, row, lowest, highest)
                    low, high = value if value < low else low, value if value > high else high
                    memcpy(&pattern, &value, sizeof(float))
                    mixed = (hashes[row] ^ pattern) * 0x9e3779b97f4a7c15ULL
                    hashes[row] = mixed ^ (mixed >> 29)
                extremes[index, 0], extremes[index, 1] = low, high
            for row in range(start, stop):
                hashes[row] = scramble(hashes[row])
            start = stop
    return np.asarray(extremes)


def gather(arrays, Py_ssize_t n_rows, const float[:, ::1] valid not None, const Py_ssize_t[::1] rows not None,
           float[:, :] out not None):
    """Copy the given rows into ``out``, of shape (n_columns, len(rows)), with NaN for invalid values."""
    cdef Columns columns = Columns(arrays, n_rows)
    cdef Py_ssize_t start = 0, index, position
    cdef float lowest, highest
    cdef Strided column
    if (valid.shape[0], valid.shape[1], out.shape[0], out.shape[1]) != (
        columns.n_columns, 2, columns.n_columns, rows.shape[0]
    ):
        raise ValueError("valid and out must match the columns and rows")
    if rows.shape[0] and not 0 <= np.min(rows) <= np.max(rows) < n_rows:
        raise ValueError("a row is out of range")
    with nogil:
        while start < rows.shape[0]:
            for index in range(columns.n_columns):
                column, lowest, highest = columns.strided[index], valid[index, 0], valid[index, 1]
                for position in range(start, min(start + BLOCK, rows.shape[0])):
                    out[index, position] = reading(&column, rows[position], lowest, highest)
            start += BLOCK

"""Split delimited text into cells, and read them without making a string for each."""

cimport cython
from libc.math cimport NAN
from libc.stdint cimport INT32_MAX, int32_t, uint64_t
from libc.string cimport memcmp, memcpy

import numpy as np

cdef enum:
    NEWLINE = 10
    RETURN = 13
    SPACE = 32
    QUOTE = 34
    ZERO = 48
    # A double holds each power of ten up to this exactly.
    EXACT_POWER = 22
    MOST_DIGITS = 19

cdef uint64_t FULL = 1_000_000_000_000_000_000
cdef double[23] POWERS = [float(10**power) for power in range(EXACT_POWER + 1)]


cdef struct Span:
    const unsigned char* start
    const unsigned char* stop


def split(bytes text not None, unsigned char separator, Py_ssize_t width, Py_ssize_t longest, bint has_quotes):
    """Return the cells, or None unless each line is ``width`` whole cells of at most ``longest`` bytes."""
    if not 0 < width <= len(text) < INT32_MAX or not text.endswith(b"\n"):
        return None
    # Room that is not written to costs no memory.
    cdef int32_t[::1] bounds = np.empty(len(text) + 2, dtype=np.int32)
    cdef const unsigned char* data = text
    cdef Py_ssize_t size = len(text), n_cells, n_lines = 0, index, widest = 0
    with nogil:
        n_cells = find_bounds(data, size, separator, has_quotes, &bounds[0], &n_lines)
        if n_cells != n_lines * width:
            n_cells = 0
        for index in range(n_cells):
            widest = max(widest, bounds[index + 1] - bounds[index] - 1)
        for index in range(n_cells // width):
            if data[bounds[(index + 1) * width]] != NEWLINE:
                n_cells = 0
    if not n_cells or widest > longest:
        return None
    cdef Split cells = Split.__new__(Split)
    cells.text, cells.data, cells.bounds, cells.has_quotes = text, data, bounds, has_quotes
    cells.width, cells.n_rows = width, n_lines
    return cells


@cython.final
cdef class Split:
    """Cell ``i``, counted row by row, lies between bounds ``i`` and ``i + 1``."""

    cdef bytes text
    cdef const unsigned char* data
    cdef int32_t[::1] bounds
    cdef Py_ssize_t width, n_rows
    cdef bint has_quotes

    def __init__(self):
        raise TypeError("only split() makes these")

    def line_starts(self):
        return np.asarray(self.bounds)[: self.n_rows * self.width : self.width] + 1

    def numbers(self, columns, int decimal):
        """Return a row of numbers for each column, with NaN for other cells, and how many of those are not empty.

        Only plain numbers are read, and only whole ones if ``decimal`` is -1.
        """
        cdef const Py_ssize_t[::1] wanted = np.array([self.checked(column) for column in columns], dtype=np.intp)
        found, counts = np.empty((len(wanted), self.n_rows)), np.zeros(len(wanted), dtype=np.intp)
        cdef double[:, ::1] numbers = found
        cdef Py_ssize_t[::1] n_texts = counts
        cdef Py_ssize_t row, index
        cdef Span cell
        cdef double value
        with nogil:
            for row in range(self.n_rows):
                for index in range(wanted.shape[0]):
                    cell = self.cell(row, wanted[index])
                    numbers[index, row] = value = number(cell.start, cell.stop, decimal)
                    if value != value and cell.start < cell.stop:
                        n_texts[index] += 1
        return found, counts

    def texts(self, column, const double[::1] numbers=None):
        """Return each cell's index into the different texts, or -1 if it is empty or has a number, and those."""
        cdef Py_ssize_t at = self.checked(column), row, slot, n_texts = 0, mask = 2 ** (2 * len(self)).bit_length() - 1
        cdef bint skips = numbers is not None
        if skips and numbers.shape[0] != self.n_rows:
            raise ValueError("there must be a number for each row")
        found = np.full(self.n_rows, -1, dtype=np.int32)
        cdef int32_t[::1] codes = found, first_rows = np.empty_like(found)
        cdef int32_t[::1] slots = np.full(mask + 1, -1, dtype=np.int32)
        cdef Span cell
        with nogil:
            for row in range(self.n_rows):
                if skips and numbers[row] == numbers[row]:
                    continue
                cell = self.cell(row, at)
                if cell.start == cell.stop:
                    continue
                slot = hashed(cell) & mask
                while slots[slot] >= 0 and not are_equal(cell, self.cell(first_rows[slots[slot]], at)):
                    slot = (slot + 1) & mask
                if slots[slot] < 0:
                    slots[slot], first_rows[n_texts] = n_texts, row
                    n_texts += 1
                codes[row] = slots[slot]
        texts = []
        for slot in range(n_texts):
            cell = self.cell(first_rows[slot], at)
            text = (<const char*>cell.start)[: cell.stop - cell.start].decode()
            texts.append(text.replace('""', '"') if self.has_quotes else text)
        return found, texts

    def padded(self, column, Py_ssize_t longest):
        """Return up to ``longest`` bytes of each cell."""
        cdef Py_ssize_t at = self.checked(column), row, size = 1
        cdef Span cell
        for row in range(self.n_rows):
            cell = self.cell(row, at)
            size = max(size, min(cell.stop - cell.start, longest))
        found = np.zeros((self.n_rows, size), dtype=np.uint8)
        cdef unsigned char[:, ::1] texts = found
        with nogil:
            for row in range(self.n_rows):
                cell = self.cell(row, at)
                memcpy(&texts[row, 0], cell.start, min(cell.stop - cell.start, size))
        return found.view(f"S{size}").ravel()

    def __len__(self):
        return self.n_rows

    cdef Py_ssize_t checked(self, Py_ssize_t column) except -1:
        if not 0 <= column < self.width:
            raise IndexError("there is no such column")
        return column

    cdef inline Span cell(self, Py_ssize_t row, Py_ssize_t column) noexcept nogil:
        cdef const int32_t* bounds = &self.bounds[row * self.width + column]
        cdef Span cell = Span(self.data + (bounds[0] + 1), self.data + bounds[1])
        if cell.start < cell.stop and (cell.stop - 1)[0] == RETURN:
            cell.stop -= 1
        if cell.start[0] == QUOTE and self.has_quotes and cell.stop - cell.start >= 2:
            cell.start, cell.stop = cell.start + 1, cell.stop - 1
        return cell


cdef Py_ssize_t find_bounds(
    const unsigned char* data, Py_ssize_t size, int separator, bint has_quotes, int32_t* bounds, Py_ssize_t* n_lines
) noexcept nogil:
    """Return the number of cells, or 0 on meeting a NUL, a lone return or a quote out of place."""
    cdef Py_ssize_t index, mark, n_marks = 0, n_cells = 0
    cdef unsigned char[256] is_mark
    cdef bint is_quoted = False
    cdef int byte, beside
    for byte in range(256):
        is_mark[byte] = byte in (separator, NEWLINE, RETURN, QUOTE, 0)
    bounds[0] = -1
    # First every byte that may matter, without a branch. Then only the true bounds are kept.
    for index in range(size):
        bounds[n_marks + 1] = index
        n_marks += is_mark[data[index]]
    for mark in range(1, n_marks + 1):
        index = bounds[n_cells + 1] = bounds[mark]
        byte = data[index]
        if byte == separator:
            n_cells += not is_quoted
        elif byte == NEWLINE and not is_quoted:
            n_cells += 1
            n_lines[0] += 1
        elif byte == QUOTE:
            if has_quotes:
                beside = data[index + 1] if is_quoted else data[index - 1] if index else NEWLINE
                if beside not in (separator, NEWLINE, RETURN, QUOTE):
                    return 0
                is_quoted = not is_quoted
        elif byte != RETURN or data[index + 1] != NEWLINE:
            return 0
    return n_cells


cdef inline double number(const unsigned char* at, const unsigned char* stop, int decimal) noexcept nogil:
    """Up to 15 digits and 22 places, this is the nearest double. Past that it is still far finer than a float32."""
    cdef uint64_t digits = 0
    cdef Py_ssize_t power = 0, exponent = 0, n_digits
    cdef bint is_negative, is_small
    while at[0] == SPACE and at < stop:
        at += 1
    is_negative = at[0] == c'-'
    at += <int>(at < stop) & (<int>is_negative | <int>(at[0] == c'+'))
    cdef const unsigned char* first = at
    at = past_digits(at, &digits)
    n_digits = at - first
    if at[0] == decimal and at < stop:
        at = past_digits(at + 1, &digits)
        power = first + n_digits + 1 - at
        n_digits -= power
    if n_digits > MOST_DIGITS:
        digits = 0
        while first < at:
            if is_digit(first[0]) and digits < FULL:
                digits = 10 * digits + (first[0] - ZERO)
            else:
                power += is_digit(first[0])
            first += 1
    if at[0] in (c'e', c'E'):
        is_small = at[1] == c'-'
        at += 2 if is_small or at[1] == c'+' else 1
        if not is_digit(at[0]):
            return NAN
        while at < stop and is_digit(at[0]) and exponent < 100:
            exponent, at = 10 * exponent + (at[0] - ZERO), at + 1
        power += -exponent if is_small else exponent
    while at < stop and at[0] == SPACE:
        at += 1
    if at != stop or not n_digits:
        return NAN
    cdef double value = <double>digits
    while power < -EXACT_POWER:
        value, power = value / POWERS[<int>EXACT_POWER], power + EXACT_POWER
    while power > EXACT_POWER:
        value, power = value * POWERS[<int>EXACT_POWER], power - EXACT_POWER
    value = value / POWERS[-power] if power < 0 else value * POWERS[power]
    return -value if is_negative else value


cdef inline const unsigned char* past_digits(const unsigned char* at, uint64_t* digits) noexcept nogil:
    """This needs no limit, as the text ends with a newline."""
    while is_digit(at[0]):
        digits[0] = 10 * digits[0] + (at[0] - ZERO)
        at += 1
    return at


cdef inline bint is_digit(unsigned char byte) noexcept nogil:
    return <unsigned char>(byte - ZERO) < 10


cdef inline bint are_equal(Span one, Span other) noexcept nogil:
    return one.stop - one.start == other.stop - other.start and not memcmp(one.start, other.start, one.stop - one.start)


cdef inline Py_ssize_t hashed(Span cell) noexcept nogil:
    cdef uint64_t mixed = 0
    while cell.start < cell.stop:
        mixed = (mixed ^ (mixed >> 29) ^ cell.start[0]) * 0x9E3779B97F4A7C15ULL
        cell.start += 1
    return mixed >> 33

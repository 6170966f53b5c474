"""OC1's search for the hyperplane of one node."""

cimport cython
from libc.math cimport fabs
from libc.stdint cimport int32_t, uint64_t

from hider_c._core.arena cimport Arena
from hider_c._core.generator cimport random_share
from hider_c._core.tree cimport Entry, sort_entries

import numpy as np

cdef enum:
    MAX_TIES = 10
    N_JUMPS = 5
    # The levels on each side of 0 that steps are rounded to for sorting. Few levels take few passes.
    COARSE = 1 << 13
    FINE = 1 << 29

# Two impurities this close are a tie.
cdef double TOLERANCE = 1e-4


@cython.final
cdef class Climber:
    """Moves ``plane``, whose sum of products with a row is over 0 on one side, to raise its ``twoing``.

    ``values`` has shape (n_coefficients, n_rows). Its last row is all ones, and the others are best standardised.
    """

    cdef Arena arena
    cdef const double[:, ::1] values
    cdef const int32_t[::1] labels
    cdef const double[::1] weights
    cdef Py_ssize_t n_rows, n_classes, n_ties
    cdef uint64_t state
    cdef readonly double twoing
    cdef double total
    cdef double[::1] coefficients, direction
    cdef double* heights
    cdef double* slopes
    cdef double* totals
    cdef double* over
    cdef Entry* entries

    def __cinit__(self, values not None, labels not None, weights not None, uint64_t seed):
        self.arena, self.values, self.labels, self.weights, self.state = Arena(), values, labels, weights, seed
        self.n_rows, self.n_classes = len(labels), labels.max() + 1
        if not self.n_rows == len(weights) == self.values.shape[1] or labels.min() < 0:
            raise ValueError("values, labels and weights must match")
        self.coefficients, self.direction = np.zeros(len(values)), np.zeros(len(values))
        self.heights = <double*>self.arena.take(2 * (self.n_rows + self.n_classes), sizeof(double))
        self.slopes, self.totals = self.heights + self.n_rows, self.heights + 2 * self.n_rows
        self.over, self.entries = self.totals + self.n_classes, <Entry*>self.arena.take(2 * self.n_rows, sizeof(Entry))
        for row in range(self.n_rows):
            self.totals[self.labels[row]] += self.weights[row]
            self.total += self.weights[row]

    @property
    def plane(self):
        return np.array(self.coefficients)

    def start_parallel(self):
        """Start at the best plane that tests one attribute."""
        cdef Py_ssize_t index, best = 0, last = self.values.shape[0] - 1, row
        cdef double step = 0, best_step = 0, most = 0, twoing
        with nogil:
            for index in range(last):
                for row in range(self.n_rows):
                    self.heights[row] = self.values[index, row]
                if (twoing := self.best_step(&self.values[last, 0], FINE, &step)) > most:
                    most, best, best_step = twoing, index, step
            self.coefficients[:] = 0
            self.coefficients[best], self.coefficients[last] = 1, best_step
            self.settle()

    def start_random(self):
        with nogil:
            self.draw(self.coefficients)
            self.settle()

    def climb(self):
        """Move each coefficient in turn to its best, or else try random directions. Return whether anything moved."""
        cdef Py_ssize_t index
        cdef double step = 0, gain
        cdef bint has_moved = False
        with nogil:
            for index in range(self.values.shape[0]):
                gain = self.gain(self.best_step(&self.values[index, 0], COARSE, &step))
                if gain > TOLERANCE or gain > -TOLERANCE and self.n_ties < MAX_TIES:
                    self.coefficients[index] += step
                    has_moved |= self.advance(&self.values[index, 0], step)
            for _ in range(N_JUMPS):
                if has_moved:
                    break
                self.draw(self.direction)
                self.project(self.direction, self.slopes)
                if self.gain(self.best_step(self.slopes, COARSE, &step)) > TOLERANCE:
                    for index in range(self.values.shape[0]):
                        self.coefficients[index] += step * self.direction[index]
                    has_moved = self.advance(self.slopes, step)
        return has_moved

    cdef double gain(self, double twoing) noexcept nogil:
        """Return the fall in impurity, which is the reciprocal of twoing."""
        return 1 / (self.twoing + 1e-12) - 1 / (twoing + 1e-12)

    cdef void draw(self, double[::1] vector) noexcept nogil:
        cdef Py_ssize_t index
        for index in range(vector.shape[0]):
            vector[index] = 2 * random_share(&self.state) - 1

    cdef void project(self, const double[::1] vector, double* out) noexcept nogil:
        cdef Py_ssize_t index, row
        for row in range(self.n_rows):
            out[row] = 0
        for index in range(vector.shape[0]):
            for row in range(self.n_rows):
                out[row] += vector[index] * self.values[index, row]

    cdef void settle(self) noexcept nogil:
        self.project(self.coefficients, self.heights)
        self.twoing = 0
        self.advance(self.heights, 0)
        self.n_ties = 0

    cdef bint advance(self, const double* slopes, double step) noexcept nogil:
        """Take a step, and measure the split afresh. Return whether it is better."""
        cdef Py_ssize_t row
        cdef double weight = 0, before = self.twoing
        for row in range(self.n_classes):
            self.over[row] = 0
        for row in range(self.n_rows):
            self.heights[row] += step * slopes[row]
            self.over[self.labels[row]] += self.weights[row] * (self.heights[row] > 0)
            weight += self.weights[row] * (self.heights[row] > 0)
        self.twoing = self.twoing_of(weight)
        cdef bint is_better = self.gain(before) < -TOLERANCE
        self.n_ties = 0 if is_better else self.n_ties + 1
        return is_better

    cdef double best_step(self, const double* slopes, double n_levels, double* step) noexcept nogil:
        """Sort the steps at which rows change side, and return the twoing of the best gap between them."""
        cdef Py_ssize_t row, size = 0
        cdef double weight = 0, most = 0, twoing, level = 0, own
        cdef const double* heights = self.heights
        for row in range(self.n_classes):
            self.over[row] = 0
        for row in range(self.n_rows):
            # Far back along the direction, the rows that fall are over the plane.
            own = self.weights[row] * ((slopes[row] < 0) | ((slopes[row] == 0) & (heights[row] > 0)))
            self.over[self.labels[row]] += own
            weight, own = weight + own, self.weights[row] - 2 * own
            # A step s becomes s / (1 + |s|), which is finest near the present plane.
            level = heights[row] * (1 - 2 * (slopes[row] < 0)) / (fabs(heights[row]) + fabs(slopes[row]) + 1e-300)
            self.entries[size] = Entry(<int32_t>((1 - level) * (n_levels - 0.5)), self.labels[row], own)
            size += slopes[row] != 0
        cdef const Entry* entries = sort_entries(self.entries, self.entries + self.n_rows, size)
        level = n_levels - 0.5
        for row in range(size - 1):
            self.over[entries[row].label] += entries[row].weight
            weight += entries[row].weight
            twoing = self.twoing_of(weight) * (entries[row].key != entries[row + 1].key)
            if twoing > most:
                most, level = twoing, (entries[row].key + 1.0 + entries[row + 1].key) / 2
        level = level / (n_levels - 0.5) - 1
        step[0] = level / (1 - fabs(level))
        return most

    cdef inline double twoing_of(self, double weight) noexcept nogil:
        """Of the split with this weight over the plane, and ``over`` of it in each class."""
        cdef Py_ssize_t label
        cdef double spread = 0, sides = weight * (self.total - weight)
        for label in range(self.n_classes):
            spread += fabs(self.over[label] * self.total - self.totals[label] * weight)
        return spread * spread / (4 * self.total * self.total * max(sides, 1e-9 * self.total * self.total))

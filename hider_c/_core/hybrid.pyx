"""Rules with two real bounds for a number, and natural coding's bit set for a category."""

from libc.math cimport INFINITY
from libc.stdint cimport uint64_t

from hider_c._core.ees cimport Attribute, Ees
from hider_c._core.natural cimport Bounds, Natural, is_tested

import numpy as np


cdef class Hybrid(Natural):
    """Rules with real bounds, evaluated by the hybrid form of EES. To evolve them, a subclass adds operators."""

    def __cinit__(self, Ees ees not None, *_args, **_kwargs):
        cdef Py_ssize_t index
        for index in range(ees.n_attributes):
            if not ees.attributes[index].is_category:
                self.free[self.offsets[index]] = real_gene(-INFINITY, INFINITY)

    def recoded(self, Natural natural not None, const uint64_t[::1] genome not None):
        """Return the rule of a natural genome on the same index, with its cuts as real bounds."""
        cdef uint64_t[::1] result = np.array(genome)
        cdef Py_ssize_t index
        cdef Bounds bounds
        if natural.ees is not self.ees:
            raise ValueError("the codings must share their index")
        natural.check(genome)
        for index in range(self.n_attributes):
            if not self.attributes[index].is_category:
                bounds = natural.bounds(index, genome[self.offsets[index]])
                result[self.offsets[index]] = real_gene(bounds.at_least, bounds.below)
        return np.asarray(result)

    cdef void cover(
        self, const uint64_t* genome, Py_ssize_t skipped, const uint64_t* rows, uint64_t* out
    ) noexcept nogil:
        cdef Py_ssize_t index
        cdef Bounds bounds
        cdef const Attribute* attribute
        # Whole nodes first, so that few rows are left to read at the bounds.
        for index in range(self.n_attributes):
            attribute = &self.attributes[index]
            if index != skipped and not attribute.is_category and is_tested(self, genome, index):
                bounds = self.bounds(index, genome[self.offsets[index]])
                self.ees.keep_around(index, bounds.at_least, bounds.below, attribute.has_missing, rows, out)
                rows = out
        Natural.cover(self, genome, skipped, rows, out)

    cdef Bounds bounds(self, Py_ssize_t _index, uint64_t gene) noexcept nogil:
        return unpacked(gene)

    cdef bint is_number(self, Py_ssize_t _index, uint64_t gene) noexcept nogil:
        return unpacked(gene).at_least < unpacked(gene).below

    cdef void keep_number(
        self, Py_ssize_t index, uint64_t gene, bint or_missing, const uint64_t* rows, uint64_t* out
    ) noexcept nogil:
        cdef Bounds bounds = self.bounds(index, gene)
        self.ees.keep_values(index, bounds.at_least, bounds.below, or_missing, rows, out)

"""What a rule has to earn, in errors avoided, to be worth its length."""

cimport cython
from libc.stdint cimport uint64_t

from hider_c._core.natural cimport Natural, is_tested, takes_missing

import numpy as np

cdef double RULE_BITS = 2
cdef double MISSING_BITS = 3


@cython.final
cdef class Pricing:
    """Prices in the index's units of weight.

    A rule pays ``per_bit`` of its class for each bit that it takes to write down. ``per_comparison`` and
    ``per_rule`` are surcharges, which press a list into a size limit.
    """

    def __cinit__(self, Natural coding not None, const double[::1] test_bits not None):
        if test_bits.shape[0] != coding.n_attributes:
            raise ValueError("test_bits must have an entry for each attribute")
        self.coding, self.test_bits, self.per_bit = coding, test_bits, np.zeros(coding.ees.n_classes)
        self.cheapest = np.argmin(test_bits)

    cdef double of_test(self, Py_ssize_t label, Py_ssize_t index) noexcept nogil:
        return self.per_bit[label] * self.test_bits[index] + self.per_comparison

    cdef double of_cheapest_test(self, Py_ssize_t label) noexcept nogil:
        return self.of_test(label, self.cheapest)

    cdef double of_missing(self, Py_ssize_t label) noexcept nogil:
        return self.per_bit[label] * MISSING_BITS + self.per_comparison

    cdef double of_gene(self, const uint64_t* genome, Py_ssize_t index) noexcept nogil:
        cdef Py_ssize_t label = genome[self.coding.label_at]
        return (
            self.coding.n_tests(genome, index) * self.of_test(label, index)
            + takes_missing(self.coding, genome, index) * self.of_missing(label)
        )

    cdef double of_rule(self, const uint64_t* genome) noexcept nogil:
        cdef Py_ssize_t index
        cdef double price = self.per_bit[genome[self.coding.label_at]] * RULE_BITS + self.per_rule
        for index in range(self.coding.n_attributes):
            if is_tested(self.coding, genome, index):
                price += self.of_gene(genome, index)
        return price

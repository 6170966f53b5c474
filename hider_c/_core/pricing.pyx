"""What a rule has to earn, in errors avoided, to be worth its length."""

cimport cython
from libc.stdint cimport uint64_t
from libc.string cimport memcmp

from hider_c._core.bits cimport count_words
from hider_c._core.natural cimport Natural, Span, is_tested, span_of, takes_missing

import numpy as np

cdef double RULE_BITS = 2
cdef double MISSING_BITS = 3


@cython.final
cdef class Pricing:
    """Prices in the index's units of weight.

    A rule pays ``per_bit`` of its class for each bit that it takes to write down, and ``side_costs`` by class,
    attribute and side. ``per_comparison`` and ``per_rule`` are surcharges, which press a list into a size limit.
    The ``paid`` rules cost only ``paid_share`` of that. A rule must answer the ``least_weight`` of its class.
    The ``barred`` class has none.
    """

    def __cinit__(self, Natural coding not None, const double[::1] test_bits not None, pairs=()):
        if test_bits.shape[0] != coding.n_attributes:
            raise ValueError("test_bits must have an entry for each attribute")
        self.coding, self.test_bits, self.cheapest, self.barred = coding, test_bits, np.argmin(test_bits), -1
        self.pairs = np.arange(coding.n_attributes)[list(pairs)]
        self.per_bit, self.least_weight = np.zeros(coding.ees.n_classes), np.zeros(coding.ees.n_classes)
        self.side_costs = np.broadcast_to(0.0, (coding.ees.n_classes, coding.n_attributes, 2))
        self.paid = np.empty((0, coding.genome_size), dtype=np.uint64)

    cdef double side_cost(self, Py_ssize_t label, Py_ssize_t index, Side side) noexcept nogil:
        return self.side_costs[label, index, <Py_ssize_t>side]

    cdef Py_ssize_t size(self, const uint64_t* genome) noexcept nogil:
        """Count the comparisons, and one more for each pair."""
        cdef Py_ssize_t position, size = self.coding.n_comparisons(genome)
        for position in range(self.pairs.shape[0]):
            size += is_tested(self.coding, genome, self.pairs[position])
        return size

    cdef double of_test(self, Py_ssize_t label, Py_ssize_t index) noexcept nogil:
        """Leave out the cost of its side."""
        return self.per_bit[label] * self.test_bits[index] + self.per_comparison

    cdef double of_missing(self, Py_ssize_t label) noexcept nogil:
        return self.per_bit[label] * MISSING_BITS + self.per_comparison

    cdef double of_gene(self, const uint64_t* genome, Py_ssize_t index) noexcept nogil:
        cdef Py_ssize_t label = genome[self.coding.label_at], n_codes = self.coding.attributes[index].n_codes, n_members
        cdef const uint64_t* gene = genome + self.coding.offsets[index]
        cdef double test = self.of_test(label, index)
        cdef double low = test + self.side_cost(label, index, AT_LEAST)
        cdef double high = test + self.side_cost(label, index, BELOW)
        cdef double price = takes_missing(self.coding, genome, index) * self.of_missing(label)
        cdef Span span
        if self.coding.attributes[index].is_category:
            n_members = count_words(gene, (n_codes + 63) // 64)
            return price + (n_members * low if 2 * n_members <= n_codes else (n_codes - n_members) * high)
        span = span_of(gene[0], n_codes)
        return price + (span.first > 0) * low + (span.last < n_codes - 1) * high

    cdef double of_rule(self, const uint64_t* genome) noexcept nogil:
        cdef Py_ssize_t index
        cdef double price = self.per_bit[genome[self.coding.label_at]] * RULE_BITS + self.per_rule
        if self.per_comparison:
            price += self.per_comparison * (self.size(genome) - self.coding.n_comparisons(genome))
        for index in range(self.coding.n_attributes):
            if is_tested(self.coding, genome, index):
                price += self.of_gene(genome, index)
        for index in range(self.paid.shape[0]):
            if memcmp(genome, &self.paid[index, 0], self.coding.genome_size * sizeof(uint64_t)) == 0:
                return price * self.paid_share
        return price

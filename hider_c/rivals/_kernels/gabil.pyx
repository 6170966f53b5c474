"""GABIL in its adaptive form, in which two evolved bits switch its two generalising operators."""

cimport cython
from libc.stdint cimport int64_t, uint64_t

from hider_c._core.bits cimport count_bits, flip_bit, put_bit
from hider_c._core.ees cimport Ees
from hider_c._core.generator cimport random_below, random_share
from hider_c.rivals._kernels.masks cimport check_cells, random_slot
from hider_c.rivals._kernels.rule_sets cimport Individual, RuleSets, n_events, random_rule, rule_of

cdef enum:
    ADDS_ALTERNATIVES = 1
    DROPS_CONDITIONS = 2

cdef double MUTATION = 0.001, ALTERNATIVE = 0.01, DROPPING = 0.6


@cython.final
cdef class Gabil(RuleSets):
    """An individual's ``extra`` holds its switches. Call ``show`` before ``evolve``."""

    cdef uint64_t* seen
    cdef int64_t seen_weight
    cdef double cells_per_gene

    def __cinit__(self, Ees ees not None, *_args):
        cdef Individual* individual
        self.cells_per_gene, self.crossover = <double>check_cells(ees) / self.n_genes, 0.6
        self.rows = self.seen = <uint64_t*>self.arena.take(ees.n_words, sizeof(uint64_t))
        for index in range(self.size):
            individual = self.member(index)
            individual.default, individual.extra = ees.heaviest_class(ees.everything), random_below(&self.state, 4)
            for _ in range(1 + random_below(&self.state, self.max_rules // 2)):
                self.add_rule_around(individual, random_slot(ees.everything, 0, ees.n_words, &self.state))

    def show(self, const uint64_t[::1] rows not None):
        """Add a set of rows to those seen. Return whether the fittest list gets one of the new rows wrong."""
        cdef Py_ssize_t word, index
        cdef Individual* best = self.member(self.fittest())
        cdef int64_t n_wrong = self.seen_weight - best.right
        if rows.shape[0] != self.ees.n_words:
            raise ValueError("the rows do not fit the index")
        with nogil:
            for word in range(self.ees.n_words):
                self.seen[word] |= rows[word] & self.ees.everything[word]
            self.seen_weight = self.ees.weigh_all(self.seen)
            self.evaluate(<uint64_t*>best)
            n_wrong = self.seen_weight - best.right - n_wrong
            for index in range(self.size if n_wrong else 0):
                self.fitness[index] = self.evaluate(<uint64_t*>self.member(index))
        return n_wrong > 0

    def is_consistent(self):
        return self.member(self.fittest()).right == self.seen_weight

    cdef double evaluate(self, uint64_t* genome) noexcept nogil:
        self.classify(<Individual*>genome, self.max_rules)
        cdef double accuracy = (<Individual*>genome).right / <double>max(1, self.seen_weight)
        return accuracy * accuracy

    cdef void cross(
        self, const Individual* one, const Individual* other, Individual* child, Individual* twin
    ) noexcept nogil:
        """Two cuts in each parent, in any of its rules, but at the same two places within a rule."""
        cdef Py_ssize_t[4] cuts
        cdef Py_ssize_t index, shift, length = self.rule_size
        cuts[0] = cuts[2] = random_below(&self.state, length)
        cuts[1] = cuts[3] = cuts[0] + random_below(&self.state, length - cuts[0])
        for index in range(4):
            cuts[index] += length * random_below(&self.state, (one if index < 2 else other).n_rules)
        for index in range(0, 4, 2):
            shift = max(0, cuts[index] // length - cuts[index + 1] // length) * length
            cuts[index], cuts[index + 1] = cuts[index] - shift, cuts[index + 1] + shift
        self.splice(child, one, cuts[0], cuts[1], other, cuts[2], cuts[3])
        self.splice(twin, other, cuts[2], cuts[3], one, cuts[0], cuts[1])

    cdef void vary(self, Individual* child) noexcept nogil:
        cdef Py_ssize_t position, index, cell, event
        cdef double n_bits = child.n_rules * self.n_genes * self.cells_per_gene
        cdef Py_ssize_t n_flips = n_events(self, MUTATION * n_bits)
        cdef uint64_t* rule
        for _ in range(n_events(self, MUTATION * 2)):
            child.extra ^= 1 << random_below(&self.state, 2)
        for _ in range(n_events(self, MUTATION * child.n_rules)):
            rule = random_rule(self, child)
            rule[self.n_genes] = random_below(&self.state, self.ees.n_classes)
        for event in range(n_flips + n_events(self, ALTERNATIVE * n_bits * (child.extra & ADDS_ALTERNATIVES))):
            rule, index = random_rule(self, child), random_below(&self.state, self.n_genes)
            cell = random_below(&self.state, self.ees.attributes[index].n_codes)
            if event < n_flips:
                flip_bit(rule + index, cell)
            else:
                put_bit(rule + index, cell, random_share(&self.state) < 0.25)
        if child.extra & DROPS_CONDITIONS and random_share(&self.state) < DROPPING:
            for position in range(child.n_rules):
                rule = rule_of(self, child, position)
                for index in range(self.n_genes):
                    rule[index] *= 2 * count_bits(rule[index]) >= self.ees.attributes[index].n_codes

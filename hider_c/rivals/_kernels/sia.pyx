"""SIA's steady-state search, which generalises the rule of one row."""

cimport cython
from libc.stdint cimport int64_t, uint64_t

from hider_c._core.bits cimport copy_words, count_words, flip_bit
from hider_c._core.evolve cimport Evolution
from hider_c._core.generator cimport random_below, random_share
from hider_c._core.natural cimport Natural, Span, gene_of, span_of
from hider_c.rivals._kernels.masks cimport random_slot

import numpy as np

cdef enum:
    POPULATION = 50
    PATIENCE = 200

cdef double CREATION = 0.1, CROSSOVER = 0.1, ALPHA = 150, BETA = 0.001


@cython.final
cdef class Sia(Evolution):
    """``size`` counts the members so far. Each covers the seed, since every operator keeps that true."""

    cdef uint64_t* unmarked

    def __cinit__(self, Natural coding not None, uint64_t seed):
        self.prepare(coding, POPULATION, 0)
        self.state, self.unmarked = seed, <uint64_t*>self.arena.take(self.ees.n_words, sizeof(uint64_t))
        copy_words(self.unmarked, self.ees.everything, self.ees.n_words)

    def next_rule(self):
        """Return a genome, its strength, and how many rows still lack a rule; or None if none did."""
        cdef Py_ssize_t slot = random_slot(self.unmarked, 0, self.ees.n_words, &self.state), word
        if slot < 0:
            return None
        with nogil:
            self.search(slot)
        cdef uint64_t* best = self.genomes + self.fittest() * self.genome_size
        cdef Py_ssize_t label = best[self.coding.label_at]
        strength = self.evaluate(best) * self.ees.unit / self.ees.weigh_class(self.ees.everything, label)
        for word in range(self.ees.class_starts[label], self.ees.class_starts[label + 1]):
            self.unmarked[word] &= ~self.covered[word]
        return np.array(<uint64_t[:self.genome_size]>best), strength, count_words(self.unmarked, self.ees.n_words)

    cdef void search(self, Py_ssize_t slot) noexcept nogil:
        cdef Py_ssize_t length = self.genome_size, n_idle = 0, index, parent, word, code
        cdef uint64_t* special = self.offspring
        cdef uint64_t* child = special + length
        cdef uint64_t* sibling = child + length
        cdef const Py_ssize_t* offsets = self.coding.offsets
        cdef double drawn, best, strength
        copy_words(special, self.coding.free, length)
        special[self.coding.label_at] = self.ees.labels[slot >> 6]
        for index in range(self.ees.n_attributes):
            if (code := self.ees.codes[slot * self.ees.n_attributes + index]) == self.ees.attributes[index].n_codes:
                continue
            if self.ees.attributes[index].is_category:
                for word in range(offsets[index], offsets[index + 1]):
                    special[word] = 0
                flip_bit(special + offsets[index], code)
            else:
                special[offsets[index]] = gene_of(code, code, self.ees.attributes[index].n_codes)
        self.size = 0
        best = self.admit(special, -1)
        while n_idle < PATIENCE:
            drawn, parent = random_share(&self.state), random_below(&self.state, self.size)
            copy_words(child, special if drawn < CREATION else self.genomes + parent * length, length)
            if drawn < 1 - CROSSOVER:
                self.widen(child)
                strength = self.admit(child, -1 if drawn < CREATION else parent)
            else:
                copy_words(sibling, self.genomes + random_below(&self.state, self.size) * length, length)
                for index in range(self.ees.n_attributes):
                    if random_below(&self.state, 2):
                        for word in range(offsets[index], offsets[index + 1]):
                            child[word], sibling[word] = sibling[word], child[word]
                strength = self.admit(child, -1)
                strength = max(strength, self.admit(sibling, -1))
            best, n_idle = max(best, strength), 0 if strength > best else n_idle + 1

    cdef void widen(self, uint64_t* genome) noexcept nogil:
        """Touch half of the conditions: a category's is dropped, and an interval grows at each end."""
        cdef Py_ssize_t index, n_codes
        cdef Span span
        for index in range(self.ees.n_attributes):
            if random_below(&self.state, 2):
                continue
            if self.ees.attributes[index].is_category:
                self.coding.generalise(genome, index)
            else:
                n_codes = self.ees.attributes[index].n_codes
                span = span_of(genome[self.coding.offsets[index]], n_codes)
                span.first = max(span.first - self.step(n_codes), 0)
                span.last = min(span.last + self.step(n_codes), n_codes - 1)
                genome[self.coding.offsets[index]] = gene_of(span.first, span.last, n_codes)

    cdef Py_ssize_t step(self, Py_ssize_t n_codes) noexcept nogil:
        """Draw a number of values, small ones most often. With single steps, no idle attribute is ever dropped."""
        while n_codes > 1 and random_below(&self.state, 4):
            n_codes >>= 1
        return random_below(&self.state, n_codes + 1)

    cdef double admit(self, uint64_t* genome, Py_ssize_t parent) noexcept nogil:
        """Replace a weaker parent, or else take a free place, or else replace the weakest if it is weaker."""
        cdef double strength = self.evaluate(genome)
        cdef Py_ssize_t place = parent, index
        if parent < 0 or strength <= self.fitness[parent]:
            if self.size < POPULATION:
                place, self.size = self.size, self.size + 1
            else:
                place = 0
                for index in range(POPULATION):
                    place = index if self.fitness[index] < self.fitness[place] else place
                if strength <= self.fitness[place]:
                    return strength
        copy_words(self.genomes + place * self.genome_size, genome, self.genome_size)
        self.fitness[place] = strength
        return strength

    cdef double evaluate(self, uint64_t* genome) noexcept nogil:
        self.coding.cover(genome, -1, self.ees.everything, self.covered)
        cdef int64_t right = self.ees.weigh_class(self.covered, genome[self.coding.label_at])
        cdef double generality = 1 - <double>self.coding.list_tested(genome, self.tested) / self.ees.n_attributes
        return (right - ALPHA * (self.ees.weigh_all(self.covered) - right)) / self.ees.unit + BETA * generality

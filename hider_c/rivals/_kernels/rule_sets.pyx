"""The evolution of whole rule sets, which GABIL, GIL and GAssist share."""

from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.string cimport memcpy, memmove

from hider_c._core.bits cimport copy_words
from hider_c._core.ees cimport Ees
from hider_c.rivals._kernels.masks cimport exclude

import numpy as np


cdef class RuleSets(Evolution):
    """A population of ordered lists, judged on ``rows``. A subclass fills it, and supplies the operators.

    It breeds in niches of ``span`` individuals. If ``nodes`` is set, a gene's top bits pick a grid in it.
    """

    def __cinit__(self, Ees ees not None, uint64_t seed, Py_ssize_t population, Py_ssize_t max_rules, *_args):
        if population < 4 or population % 2 or max_rules < 2 or ees.n_attributes == 0:
            raise ValueError("rule sets need an even population from 4, room for two rules, and an attribute")
        self.n_genes, self.rule_size, self.max_rules = ees.n_attributes, ees.n_attributes + 2, max_rules
        self.allocate(ees, population, sizeof(Individual) // sizeof(uint64_t) + max_rules * self.rule_size)
        self.state, self.span, self.rows = seed, population, ees.everything
        self.unmatched = <uint64_t*>self.arena.take(2 * ees.n_words, sizeof(uint64_t))
        self.hits = self.unmatched + ees.n_words
        # A new rule excludes a tenth of the cells, or fewer where that would leave it no row but its own.
        self.exclusion = min(0.1, 2.0 / self.n_genes)

    def evolve(self):
        """Breed one generation."""
        with nogil:
            self.generation += 1
            self.breed()
            self.end_generation()

    def best(self):
        """Return the fittest list: its rules' genes, their classes, its default class, and the weight it gets right."""
        cdef Individual* best = self.member(self.fittest())
        rules = np.array(<uint64_t[:best.n_rules, :self.rule_size]>rule_of(self, best, 0))
        return rules[:, :self.n_genes], rules[:, self.n_genes].tolist(), best.default, best.right / self.ees.unit

    cdef Individual* member(self, Py_ssize_t index) noexcept nogil:
        return <Individual*>(self.genomes + index * self.genome_size)

    cdef void end_generation(self) noexcept nogil:
        pass

    cdef void cross(
        self, const Individual* _one, const Individual* _other, Individual* _child, Individual* _twin
    ) noexcept nogil:
        pass

    cdef void vary(self, Individual* _child) noexcept nogil:
        pass

    cdef void breed(self) noexcept nogil:
        """Each niche keeps its best and its best before that, which matters where the rows alternate."""
        cdef Py_ssize_t index, other, best
        cdef double top = self.fitness[self.fittest()]
        cdef Individual* one
        cdef Individual* mate
        cdef Individual* child
        cdef Individual* twin
        for index in range(0, self.size, 2):
            child = <Individual*>(self.offspring + index * self.genome_size)
            twin = <Individual*>(self.offspring + (index + 1) * self.genome_size)
            if index % self.span == 0:
                self.first = best = index
                for other in range(index, index + self.span):
                    best = other if self.fitness[other] > self.fitness[best] else best
                self.copy(child, self.member(best))
                self.copy(twin, self.member(index))
            else:
                one = self.member(self.select(0, top))
                mate = self.member(self.select(0, top))
                if random_share(&self.state) < self.crossover:
                    self.cross(one, mate, child, twin)
                else:
                    self.copy(child, one)
                    self.copy(twin, mate)
                self.vary(child)
                self.vary(twin)
            self.offspring_fitness[index] = self.evaluate(<uint64_t*>child)
            self.offspring_fitness[index + 1] = self.evaluate(<uint64_t*>twin)
        self.genomes, self.offspring = self.offspring, self.genomes
        self.fitness, self.offspring_fitness = self.offspring_fitness, self.fitness

    cdef void copy(self, Individual* child, const Individual* parent) noexcept nogil:
        memcpy(child, parent, sizeof(Individual) + parent.n_rules * self.rule_size * sizeof(uint64_t))

    cdef void splice(
        self, Individual* child, const Individual* one, Py_ssize_t cut, Py_ssize_t resume, const Individual* other,
        Py_ssize_t start, Py_ssize_t stop,
    ) noexcept nogil:
        """Copy a parent with a stretch of the other's words in the place of some of its own, if that fits."""
        cdef Py_ssize_t n_after = one.n_rules * self.rule_size - resume
        cdef uint64_t* words = rule_of(self, child, 0)
        child[0] = one[0]
        child.n_rules = (cut + stop - start + n_after) // self.rule_size
        if not 0 < child.n_rules <= self.max_rules:
            self.copy(child, one)
            return
        copy_words(words, rule_of(self, one, 0), cut)
        copy_words(words + cut, rule_of(self, other, 0) + start, stop - start)
        copy_words(words + cut + stop - start, rule_of(self, one, 0) + resume, n_after)

    cdef uint64_t random_gene(self, Py_ssize_t index, Py_ssize_t code) noexcept nogil:
        """Exclude some cells at random, but not that of ``code``."""
        cdef Py_ssize_t cell
        cdef uint64_t gene = 0
        for cell in range(self.ees.attributes[index].n_codes):
            gene |= <uint64_t>(random_share(&self.state) < self.exclusion and cell != code) << cell
        return gene

    cdef void add_rule_around(self, Individual* individual, Py_ssize_t slot) noexcept nogil:
        cdef uint64_t* rule = rule_of(self, individual, individual.n_rules)
        cdef Py_ssize_t index
        for index in range(self.n_genes):
            rule[index] = self.random_gene(index, self.ees.codes[slot * self.n_genes + index])
        rule[self.n_genes] = self.ees.labels[slot >> 6]
        individual.n_rules += 1

    cdef void cover(self, const uint64_t* rule, const uint64_t* rows) noexcept nogil:
        """Write to ``covered`` the part of ``rows`` that a rule matches."""
        cdef Py_ssize_t index, position, n_tested = 0, n_words = self.ees.n_words
        cdef Py_ssize_t* tested = self.tested
        cdef uint64_t* covered = self.covered
        for index in range(n_words):
            covered[index] = rows[index]
        # Listed first and without a branch, as the CPU cannot foresee which genes test.
        for index in range(self.n_genes):
            tested[n_tested] = index
            n_tested += <uint32_t>rule[index] != 0
        for position in range(n_tested):
            index = tested[position]
            nodes = self.nodes + (rule[index] >> GRID_SHIFT) * GRID_SIZE if self.nodes else self.nodes
            exclude(&self.ees.attributes[index], rule[index], nodes, covered, n_words)

    cdef void classify(self, Individual* individual, Py_ssize_t n_spared) noexcept nogil:
        """Weigh the rows that a list gets right. Delete rules that are no row's first match, down to ``n_spared``."""
        cdef Py_ssize_t position, word, n_words = self.ees.n_words, n_rules = individual.n_rules
        cdef uint64_t* rule = rule_of(self, individual, 0)
        cdef uint64_t* unmatched = self.unmatched
        cdef uint64_t* covered = self.covered
        cdef uint64_t* hits = self.hits
        cdef const int32_t* labels = self.ees.labels
        cdef uint64_t matched
        cdef int32_t label
        for word in range(n_words):
            unmatched[word], hits[word] = self.rows[word], 0
        individual.n_live = 0
        for position in range(n_rules):
            self.cover(rule, unmatched)
            matched, label = 0, rule[self.n_genes]
            for word in range(n_words):
                matched |= covered[word]
                unmatched[word] ^= covered[word]
                hits[word] |= covered[word] & -<uint64_t>(labels[word] == label)
            rule[self.n_genes + 1] = matched != 0
            individual.n_live += matched != 0
            if matched or individual.n_rules <= n_spared:
                rule += self.rule_size
            else:
                individual.n_rules -= 1
                memmove(rule, rule + self.rule_size, (n_rules - position - 1) * self.rule_size * sizeof(uint64_t))
        for word in range(n_words):
            hits[word] |= unmatched[word] & -<uint64_t>(labels[word] == individual.default)
        individual.right = self.ees.weigh_all(hits)

"""HIDER's evolutionary algorithm: selection, replacement, and the published search for one rule."""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint64_t

from hider_c._core.arena cimport Arena
from hider_c._core.bits cimport copy_words, count_bits, nth_bit
from hider_c._core.ees cimport Ees
from hider_c._core.generator cimport random_below, random_share
from hider_c._core.natural cimport Natural

import numpy as np

cdef enum:
    TOURNAMENT_SIZE = 3


cdef class Evolution:
    """A population of rules. A subclass fills it and says what fitness is."""

    cdef prepare(self, Natural coding, Py_ssize_t size, double copy_share):
        if size < 2 or coding.n_attributes == 0:
            raise ValueError("evolution needs two individuals and an attribute")
        self.allocate(coding.ees, size, coding.genome_size)
        self.coding, self.n_copies = coding, round(copy_share * (size - 2))

    cdef allocate(self, Ees ees, Py_ssize_t size, Py_ssize_t genome_size):
        self.arena, self.ees, self.size, self.genome_size = Arena(), ees, size, genome_size
        # One spare individual, as children come in pairs.
        self.genomes = <uint64_t*>self.arena.take((size + 1) * self.genome_size, sizeof(uint64_t))
        self.offspring = <uint64_t*>self.arena.take((size + 1) * self.genome_size, sizeof(uint64_t))
        self.fitness = <double*>self.arena.take(size, sizeof(double))
        self.offspring_fitness = <double*>self.arena.take(size, sizeof(double))
        self.tested = <Py_ssize_t*>self.arena.take(ees.n_attributes, sizeof(Py_ssize_t))
        self.covered = <uint64_t*>self.arena.take(self.ees.n_words, sizeof(uint64_t))

    cdef double evaluate(self, uint64_t* _genome) noexcept nogil:
        return 0

    cdef Py_ssize_t fittest(self) noexcept nogil:
        cdef Py_ssize_t index, best = 0
        for index in range(self.size):
            if self.fitness[index] > self.fitness[best]:
                best = index
        return best

    cdef void breed(self) noexcept nogil:
        """Replace the population: the fittest and its mutant, some copies, and then children."""
        cdef Py_ssize_t best = self.fittest(), length = self.genome_size, child = 0, parent, mate, index
        cdef double floor = 0, top = self.fitness[best]
        for index in range(self.size):
            floor = min(floor, self.fitness[index])
        while child < self.size:
            parent = best if child < 2 else self.select(floor, top)
            copy_words(self.offspring + child * length, self.genomes + parent * length, length)
            if child < 2 + self.n_copies:
                self.settle(child, parent, parent, 0 if child == 0 else 1 if child == 1 else self.mutation)
            elif (mate := self.find_partner(parent, self.select(floor, top))) < 0:
                self.settle(child, parent, parent, 1)
            else:
                copy_words(self.offspring + (child + 1) * length, self.genomes + mate * length, length)
                self.coding.cross(self.offspring + child * length, self.offspring + (child + 1) * length, &self.state)
                self.settle(child, parent, mate, self.mutation)
                child += 1
                if child < self.size:
                    self.settle(child, parent, mate, self.mutation)
            child += 1
        self.genomes, self.offspring = self.offspring, self.genomes
        self.fitness, self.offspring_fitness = self.offspring_fitness, self.fitness

    cdef Py_ssize_t select(self, double floor, double top) noexcept nogil:
        cdef Py_ssize_t chosen = random_below(&self.state, self.size), rival
        if self.by_tournament:
            for _ in range(TOURNAMENT_SIZE - 1):
                rival = random_below(&self.state, self.size)
                chosen = rival if self.fitness[rival] > self.fitness[chosen] else chosen
            return chosen
        # Drawing until one is accepted in proportion to its fitness is the roulette, without its sums.
        while random_share(&self.state) * (top - floor) > self.fitness[chosen] - floor:
            chosen = random_below(&self.state, self.size)
        return chosen

    cdef Py_ssize_t find_partner(self, Py_ssize_t parent, Py_ssize_t drawn) noexcept nogil:
        """Step on from ``drawn`` to a different rule of the parent's class, or return -1."""
        cdef Py_ssize_t length = self.genome_size, label_at = self.coding.label_at
        cdef const uint64_t* own = self.genomes + parent * length
        cdef const uint64_t* other
        for _ in range(self.size):
            other = self.genomes + drawn * length
            if other[label_at] == own[label_at] and not are_equal(own, other, label_at):
                return drawn
            drawn = drawn + 1 if drawn + 1 < self.size else 0
        return -1

    cdef void settle(self, Py_ssize_t child, Py_ssize_t parent, Py_ssize_t mate, double mutation) noexcept nogil:
        """Mutate a newborn with some probability, and find its fitness."""
        cdef Py_ssize_t length = self.genome_size, index = -1
        cdef uint64_t* genome = self.offspring + child * length
        if random_share(&self.state) < mutation:
            index = random_below(&self.state, self.coding.n_attributes)
            if random_share(&self.state) < self.extreme_mutation:
                self.coding.generalise(genome, index)
            else:
                self.coding.mutate(genome, index, &self.state)
        if are_equal(genome, self.genomes + parent * length, length):
            self.offspring_fitness[child] = self.fitness[parent]
        elif are_equal(genome, self.genomes + mate * length, length):
            self.offspring_fitness[child] = self.fitness[mate]
        else:
            self.offspring_fitness[child] = self.evaluate(genome)


@cython.final
cdef class Covering(Evolution):
    """Sequential covering as published: evolve one rule on the rows that no earlier rule covers."""

    cdef uint64_t* remaining
    cdef int64_t* cumulative
    cdef double penalty, error_coefficient
    cdef Py_ssize_t max_comparisons
    cdef readonly double n_remaining

    def __cinit__(
        self, Natural coding not None, uint64_t seed, *, Py_ssize_t population, double copy_share, double mutation,
        double extreme_mutation, double penalty, double error_coefficient, bint by_tournament,
    ):
        self.prepare(coding, population, copy_share)
        self.state, self.mutation, self.extreme_mutation = seed, mutation, extreme_mutation
        self.penalty, self.error_coefficient, self.by_tournament = penalty, error_coefficient, by_tournament
        self.remaining = <uint64_t*>self.arena.take(self.ees.n_words, sizeof(uint64_t))
        self.cumulative = <int64_t*>self.arena.take(self.ees.n_words, sizeof(int64_t))
        copy_words(self.remaining, self.ees.everything, self.ees.n_words)
        self.n_remaining = self.ees.weigh_all(self.remaining) / self.ees.unit
        self.populate(-1)

    def populate(self, Py_ssize_t max_comparisons, double restricted=1):
        """Start a new population around remaining rows. Its rules keep to a size, unless that is -1.

        ``restricted`` is the chance that a first rule restricts any one attribute.
        """
        cdef Py_ssize_t index, word, slot
        cdef int64_t total = 0, drawn
        if self.n_remaining == 0:
            raise ValueError("no row remains")
        self.max_comparisons = max_comparisons
        with nogil:
            for word in range(self.ees.n_words):
                total += count_bits(self.remaining[word]) * self.ees.weights[word]
                self.cumulative[word] = total
            for index in range(self.size):
                drawn, word = random_below(&self.state, total), 0
                while self.cumulative[word] <= drawn:
                    word += 1
                drawn = (self.cumulative[word] - 1 - drawn) // self.ees.weights[word]
                slot = 64 * word + nth_bit(self.remaining[word], drawn)
                self.coding.start(self.genomes + index * self.genome_size, slot, restricted, &self.state)
                self.fitness[index] = self.evaluate(self.genomes + index * self.genome_size)

    def evolve(self, Py_ssize_t generations):
        """Run some generations, and return the fittest genome."""
        with nogil:
            for _ in range(generations):
                self.breed()
        return np.array(<uint64_t[:self.genome_size]>(self.genomes + self.fittest() * self.genome_size))

    def score(self, const uint64_t[::1] genome not None, Py_ssize_t repeats=1):
        """Return a rule's fitness and the set of remaining rows that it covers. Repeat it for timing."""
        cdef uint64_t[::1] copy = np.array(genome)
        cdef double fitness = -INFINITY
        self.coding.check(genome)
        with nogil:
            for _ in range(repeats):
                fitness = self.evaluate(&copy[0])
        return fitness, np.array(<uint64_t[:self.ees.n_words]>self.covered)

    def remove(self, const uint64_t[::1] genome not None):
        """Remove the rows that a rule covers. Return their weight and the size of the rule."""
        cdef Py_ssize_t word
        self.coding.check(genome)
        self.coding.cover(&genome[0], -1, self.remaining, self.covered)
        for word in range(self.ees.n_words):
            self.remaining[word] ^= self.covered[word]
        self.n_remaining = self.ees.weigh_all(self.remaining) / self.ees.unit
        return self.ees.weigh_all(self.covered) / self.ees.unit, self.coding.n_comparisons(&genome[0])

    def default_class(self):
        return self.ees.heaviest_class(self.remaining)

    cdef double evaluate(self, uint64_t* genome) noexcept nogil:
        cdef int64_t total, right, wrong
        cdef Py_ssize_t n_tested
        while self.max_comparisons >= 0 and self.coding.n_comparisons(genome) > self.max_comparisons:
            n_tested = self.coding.list_tested(genome, self.tested)
            self.coding.generalise(genome, self.tested[random_below(&self.state, n_tested)])
        self.coding.cover(genome, -1, self.remaining, self.covered)
        total = self.ees.weigh_all(self.covered)
        right = self.ees.weigh_class(self.covered, genome[self.coding.label_at])
        wrong = 0 if total - right < self.error_coefficient * total else total - right
        return self.n_remaining + (right - self.penalty * wrong) / self.ees.unit + self.coding.volume(genome)


cdef inline bint are_equal(const uint64_t* one, const uint64_t* other, Py_ssize_t n_words) noexcept nogil:
    cdef Py_ssize_t word
    for word in range(n_words):
        if one[word] != other[word]:
            return False
    return True

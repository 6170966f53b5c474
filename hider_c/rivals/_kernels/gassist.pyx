"""GAssist with adaptive intervals: each gene of a number has a grid of its own, and groups its cells.

Bit ``32 + i`` of such a gene is set if an interval begins at cell i, and its top bits are its grid, from 1.
"""

cimport cython
from libc.stdint cimport uint8_t, uint64_t

from hider_c._core.bits cimport count_bits, lowest_bit
from hider_c._core.ees cimport Ees
from hider_c._core.generator cimport random_below, random_share
from hider_c.rivals._kernels.masks cimport MAX_CELLS, cells_under, random_slot
from hider_c.rivals._kernels.rule_sets cimport (
    GRID_SHIFT, GRID_SIZE, Individual, RuleSets, n_events, random_rule, rule_of,
)

import numpy as np

cdef enum:
    N_GRIDS = 9
    MAX_BORDERS = 4
    FIRST_RULES = 20
    SPARED_RULES = 12
    FEW_RULES = 4
    DELETION_FROM = 5
    LENGTH_FROM = 25
    PATIENCE = 10
    NICHE_MEMORY = 15

cdef int[N_GRIDS + 1] N_CELLS = [0, 5, 6, 7, 8, 9, 11, 16, 21, 26]
cdef double MUTATION = 0.6, SPLIT = 0.05, MERGE = 0.05, REDRAW = 0.03, LENGTH_SHARE = 0.075, NICHE_SPREAD = 0.005

GRIDS = tuple(N_CELLS)[1:]
# The borders of all the grids, as shares of a range. They are the cuts of the index.
SHARES = np.unique([cell / n_cells for n_cells in GRIDS for cell in range(n_cells + 1)])
cdef uint8_t[:, ::1] NODES = np.array(
    [np.arange(GRID_SIZE), *[SHARES.searchsorted(np.arange(GRID_SIZE) / n_cells) for n_cells in GRIDS]], dtype=np.uint8
)


def excluded_nodes(uint64_t gene):
    """Return the intervals or categories of the index that a gene excludes, as bits."""
    nodes = NODES[gene >> GRID_SHIFT]
    return sum([2**int(nodes[cell + 1]) - 2**int(nodes[cell]) for cell in range(MAX_CELLS) if gene >> cell & 1])


@cython.final
cdef class Gassist(RuleSets):
    """Generations alternate between two ``segments`` of the rows. Each of the ``defaults`` begins with a niche."""

    cdef Ees whole, even, odd
    cdef Py_ssize_t n_generations, n_idle, n_numbers
    cdef readonly Py_ssize_t n_niches
    cdef readonly double length_weight
    cdef double total
    cdef double[2] records
    cdef double* accuracies
    cdef Py_ssize_t* numbers

    def __cinit__(self, Ees ees not None, _seed, _population, _max_rules, segments, list defaults, n_generations):
        cdef Individual* individual
        cdef Py_ssize_t index, label
        self.whole, (self.even, self.odd), self.n_generations = ees, segments, n_generations
        self.numbers = <Py_ssize_t*>self.arena.take(self.n_genes, sizeof(Py_ssize_t))
        for index in range(self.n_genes):
            n_codes, is_number = ees.attributes[index].n_codes, not ees.attributes[index].is_category
            for segment in segments:
                if not (n_codes == len(SHARES) - 1 if is_number else n_codes <= MAX_CELLS) or (
                    (<Ees?>segment).n_attributes != self.n_genes or (<Ees>segment).n_words > ees.n_words
                    or (<Ees>segment).attributes[index].n_codes != n_codes
                ):
                    raise ValueError("the index must fit the grids, and the segments the index")
            self.numbers[self.n_numbers] = index
            self.n_numbers += is_number
        labels = [label for label in range(ees.n_classes) if ees.weigh_class(ees.everything, label)]
        if len(labels) < 2 or not 0 < 4 * len(defaults) <= self.size or self.max_rules < FIRST_RULES:
            raise ValueError("there must be two classes, and room for the niches and the first rules")
        self.nodes, self.crossover, self.n_niches = &NODES[0, 0], 0.6, len(defaults)
        self.span = self.size // self.n_niches // 2 * 2
        self.size, self.total = self.span * self.n_niches, ees.weigh_all(ees.everything)
        self.accuracies = <double*>self.arena.take(self.n_niches * NICHE_MEMORY, sizeof(double))
        for index in range(self.size):
            individual = self.member(index)
            individual.default = defaults[index // self.span]
            while individual.n_rules < FIRST_RULES:
                if (label := labels[random_below(&self.state, len(labels))]) != individual.default:
                    first, end = ees.class_starts[label], ees.class_starts[label + 1]
                    self.add_rule_around(individual, random_slot(ees.everything, first, end, &self.state))
            self.fitness[index] = self.evaluate(<uint64_t*>individual)

    def evolve(self):
        is_last = self.generation + 1 >= self.n_generations
        self.ees = self.whole if is_last else self.odd if self.generation % 2 else self.even
        self.rows, self.total = self.ees.everything, self.ees.weigh_all(self.ees.everything)
        RuleSets.evolve(self)

    cdef void end_generation(self) noexcept nogil:
        """Set the weight of a list's length, relax it when the search is idle, and open the niches once they tie."""
        cdef Py_ssize_t fittest = self.fittest(), index, niche
        cdef const Individual* best = self.member(fittest)
        cdef double accuracy, mean = 0, square = 0
        self.n_idle = 0 if self.fitness[fittest] > self.records[self.generation % 2] else self.n_idle + 1
        self.records[self.generation % 2] = self.fitness[fittest]
        if self.generation == LENGTH_FROM:
            self.length_weight = LENGTH_SHARE / (1 - LENGTH_SHARE) * (105 - 100 * best.right / self.total)
            self.length_weight *= <double>best.n_live / max(1, best.length * self.ees.n_classes)
        elif self.n_idle == PATIENCE and best.right < self.total:
            self.length_weight *= 0.9
        if self.n_niches == 1:
            return
        for niche in range(self.n_niches):
            accuracy = 0
            for index in range(niche * self.span, (niche + 1) * self.span):
                accuracy = max(accuracy, self.member(index).right / self.total)
            self.accuracies[niche * NICHE_MEMORY + self.generation % NICHE_MEMORY], accuracy = accuracy, 0
            for index in range(NICHE_MEMORY):
                accuracy += self.accuracies[niche * NICHE_MEMORY + index] / NICHE_MEMORY
            mean, square = mean + accuracy / self.n_niches, square + accuracy * accuracy / self.n_niches
        if self.generation >= NICHE_MEMORY and square - mean * mean < NICHE_SPREAD * NICHE_SPREAD:
            self.n_niches, self.span = 1, self.size

    cdef double evaluate(self, uint64_t* genome) noexcept nogil:
        """Return minus the description length: that of the live rules, and that of the errors."""
        cdef Individual* individual = <Individual*>genome
        cdef Py_ssize_t position, index, length = 0
        cdef uint64_t gene, allowed
        cdef const uint64_t* rule
        self.classify(individual, SPARED_RULES if self.generation >= DELETION_FROM else self.max_rules)
        for position in range(individual.n_rules):
            rule = rule_of(self, individual, position)
            for index in range(self.n_genes if rule[self.n_genes + 1] else 0):
                if (gene := rule[index]) >> GRID_SHIFT:
                    allowed = ~gene & cells_under(N_CELLS[gene >> GRID_SHIFT])
                    length += count_bits(borders_of(gene) << 32 | allowed ^ allowed << 1)
                else:
                    length += self.ees.attributes[index].n_codes + count_bits(gene)
        individual.length = length
        cdef double lack = max(0, FEW_RULES - individual.n_live)
        cdef double bits = self.length_weight * length + 105 - 100 * individual.right / self.total
        cdef double penalty = (1 - 0.025 * lack) * (1 - 0.025 * lack)
        # The last term only breaks ties.
        return -bits / penalty - 1e-9 * individual.n_rules * (self.generation >= LENGTH_FROM - 1)

    cdef Py_ssize_t select(self, double _floor, double _top) noexcept nogil:
        cdef Py_ssize_t chosen = self.first + random_below(&self.state, self.span), rival
        for _ in range(2):
            rival = self.first + random_below(&self.state, self.span)
            chosen = rival if self.fitness[rival] > self.fitness[chosen] else chosen
        return chosen

    cdef void cross(
        self, const Individual* one, const Individual* other, Individual* child, Individual* twin
    ) noexcept nogil:
        """One cut in each parent, in any of its rules, but at the same attribute."""
        cdef Py_ssize_t length = self.rule_size, offset = random_below(&self.state, self.n_genes + 1)
        cdef Py_ssize_t cut = offset + length * random_below(&self.state, one.n_rules)
        cdef Py_ssize_t other_cut = offset + length * random_below(&self.state, other.n_rules)
        self.splice(child, one, cut, one.n_rules * length, other, other_cut, other.n_rules * length)
        self.splice(twin, other, other_cut, other.n_rules * length, one, cut, one.n_rules * length)

    cdef void vary(self, Individual* child) noexcept nogil:
        cdef uint64_t* rule = random_rule(self, child)
        cdef Py_ssize_t index = random_below(&self.state, self.n_genes), label
        cdef double n_places = child.n_rules * self.n_numbers, drawn = random_share(&self.state)
        if drawn < MUTATION / 10:
            label = random_below(&self.state, self.ees.n_classes - 1)
            rule[self.n_genes] = label + (label >= child.default)
        elif drawn < MUTATION and rule[index] >> GRID_SHIFT:
            rule[index] ^= interval(rule[index], random_below(&self.state, count_bits(borders_of(rule[index])) + 1))
        elif drawn < MUTATION:
            rule[index] ^= <uint64_t>1 << random_below(&self.state, self.ees.attributes[index].n_codes)
        for _ in range(n_events(self, SPLIT * n_places)):
            rule, index = random_rule(self, child), self.numbers[random_below(&self.state, self.n_numbers)]
            rule[index] = split(rule[index], &self.state)
        for _ in range(n_events(self, MERGE * n_places)):
            rule, index = random_rule(self, child), self.numbers[random_below(&self.state, self.n_numbers)]
            rule[index] = merged(rule[index], &self.state)
        for _ in range(n_events(self, REDRAW * n_places * (1 - <double>self.generation / self.n_generations))):
            rule, index = random_rule(self, child), self.numbers[random_below(&self.state, self.n_numbers)]
            rule[index] = self.random_gene(index, -1)

    cdef uint64_t random_gene(self, Py_ssize_t index, Py_ssize_t code) noexcept nogil:
        if self.ees.attributes[index].is_category:
            return RuleSets.random_gene(self, index, code)
        cdef uint64_t gene = <uint64_t>(1 + random_below(&self.state, N_GRIDS)) << GRID_SHIFT, cells
        cdef const uint8_t* nodes = self.nodes + (gene >> GRID_SHIFT) * GRID_SIZE
        cdef Py_ssize_t rank
        for _ in range(1 + random_below(&self.state, MAX_BORDERS)):
            gene = split(gene, &self.state)
        for rank in range(count_bits(borders_of(gene)) + 1):
            if random_share(&self.state) < self.exclusion:
                cells = interval(gene, rank)
                if not nodes[lowest_bit(cells)] <= code < nodes[lowest_bit(cells) + count_bits(cells)]:
                    gene |= cells
        return gene


cdef inline uint64_t borders_of(uint64_t gene) noexcept nogil:
    return gene >> 32 & cells_under(GRID_SHIFT - 32)


cdef inline uint64_t interval(uint64_t gene, Py_ssize_t rank) noexcept nogil:
    """Return the cells of one of a gene's intervals."""
    cdef uint64_t starts = 1 | borders_of(gene) | <uint64_t>1 << N_CELLS[gene >> GRID_SHIFT]
    cdef Py_ssize_t step
    for step in range(MAX_BORDERS):
        starts &= starts - (step < rank)
    cdef uint64_t later = starts & (starts - 1)
    return (later & -later) - (starts & -starts)


cdef inline uint64_t split(uint64_t gene, uint64_t* state) noexcept nogil:
    cdef Py_ssize_t cell = 1 + random_below(state, N_CELLS[gene >> GRID_SHIFT] - 1)
    return gene | <uint64_t>(count_bits(borders_of(gene)) < MAX_BORDERS) << (32 + cell)


cdef inline uint64_t merged(uint64_t gene, uint64_t* state) noexcept nogil:
    """Join two neighbours, which takes the wider one's bit."""
    cdef Py_ssize_t n_borders = count_bits(borders_of(gene)), rank = random_below(state, n_borders)
    if not n_borders:
        return gene
    cdef uint64_t left = interval(gene, rank), right = interval(gene, rank + 1)
    gene ^= (right & -right) << 32
    if (gene & left != 0) != (gene & right != 0):
        gene ^= right if count_bits(left) >= count_bits(right) else left
    return gene

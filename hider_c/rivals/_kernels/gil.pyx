"""GIL: a rule set for one class, with operators that act more often where the set or the rule needs them."""

cimport cython
from libc.stdint cimport int64_t, uint64_t

from hider_c._core.bits cimport copy_words
from hider_c._core.ees cimport Ees
from hider_c._core.generator cimport random_below, random_share, random_word
from hider_c.rivals._kernels.masks cimport cells_under, check_cells, random_slot
from hider_c.rivals._kernels.rule_sets cimport Individual, RuleSets, n_events, random_rule, rule_of

cdef enum:
    # The operators on a rule, and then those on a condition.
    SPLIT, DROP_CONDITION, DEAL, ADD_CONDITION, EXCLUDE_NEGATIVE, FLIP, EXTEND, RESTRICT, N_OPERATORS

cdef double[N_OPERATORS] RATES = [0.005, 0.1, 0.02, 0.1, 0.03, 0.02, 0.03, 0.03]
# 1 generalises, -1 specialises.
cdef int[N_OPERATORS] DIRECTIONS = [0, 1, 1, -1, -1, 0, 1, -1]
cdef double MOST_NEED = 2.25, COST_WEIGHT = 0.01


@cython.final
cdef class Gil(RuleSets):
    """An individual's ``extra`` weighs the negatives that it covers. Its ``length`` is 0 once it has changed."""

    cdef Py_ssize_t label, n_generations, n_changed
    cdef double n_positives, n_negatives
    cdef readonly double pace

    def __cinit__(self, Ees ees not None, _seed, _population, _max_rules, Py_ssize_t label, Py_ssize_t n_generations):
        cdef Individual* individual
        cdef Py_ssize_t most_rules = min(self.max_rules, <Py_ssize_t>(ees.weigh_all(self.rows) / ees.unit / 20) + 1)
        check_cells(ees)
        self.label, self.n_generations, self.pace, self.crossover = range(ees.n_classes)[label], n_generations, 1, 1
        self.n_positives = ees.weigh_class(self.rows, label)
        self.n_negatives = ees.weigh_all(self.rows) - self.n_positives
        if not (self.n_positives and self.n_negatives and n_generations > 0):
            raise ValueError("there must be positives, negatives and generations")
        for index in range(self.size):
            individual = self.member(index)
            individual.default = -1
            for _ in range(1 + random_below(&self.state, most_rules)):
                self.add_rule_around(individual, self.random_positive(self.rows))
                if index % 2:
                    self.make_exact(individual, self.random_positive(self.rows))
            self.fitness[index] = self.evaluate(<uint64_t*>individual)

    cdef double evaluate(self, uint64_t* genome) noexcept nogil:
        """Return correctness, the mean of completeness and consistency."""
        cdef Individual* individual = <Individual*>genome
        cdef Py_ssize_t position, index
        cdef const uint64_t* rule
        if not individual.length:
            self.classify(individual, 1)
            individual.extra = <int64_t>(self.n_positives + self.n_negatives) - individual.right
            individual.extra -= self.ees.weigh_all(self.unmatched)
            individual.length, self.n_changed = 2 * individual.n_rules, self.n_changed + 1
            for position in range(individual.n_rules):
                rule = rule_of(self, individual, position)
                for index in range(self.n_genes):
                    individual.length += rule[index] != 0
        return (individual.right / self.n_positives + 1 - individual.extra / self.n_negatives) / 2

    cdef void end_generation(self) noexcept nogil:
        """Reward the short sets, more so with age, and pace the operators so that some sets stay as they are."""
        cdef Py_ssize_t index
        cdef int64_t shortest = self.member(0).length, longest = shortest
        cdef double weight = COST_WEIGHT * self.generation / self.n_generations
        for index in range(self.size):
            shortest, longest = min(shortest, self.member(index).length), max(longest, self.member(index).length)
        for index in range(self.size):
            # The published power, to first order: within 2e-5, and the same on every machine.
            self.fitness[index] *= 1 + weight * (longest - self.member(index).length) / max(1, longest - shortest)
        self.pace *= 0.99 if self.n_changed >= 0.8 * self.size else 1.01 if self.n_changed <= 0.2 * self.size else 1
        self.n_changed = 0

    cdef Py_ssize_t select(self, double _floor, double _top) noexcept nogil:
        """The fitter of two wins 3 times in 4, which is linear ranking from 1.5 to 0.5."""
        cdef Py_ssize_t one = random_below(&self.state, self.size), other = random_below(&self.state, self.size)
        return one if (self.fitness[one] > self.fitness[other]) == (random_below(&self.state, 4) > 0) else other

    cdef void cross(
        self, const Individual* one, const Individual* other, Individual* child, Individual* twin
    ) noexcept nogil:
        cdef Py_ssize_t position
        self.copy(child, one)
        self.copy(twin, other)
        cdef bint exchanges = random_share(&self.state) < 0.2 * self.pace
        for _ in range(2):
            for position in range(one.n_rules - 1 if exchanges else -1, -1, -1):
                if random_share(&self.state) < 0.2 and child.n_rules > 1:
                    self.append(twin, rule_of(self, child, position))
                    self.drop(child, rule_of(self, child, position))
            if self.is_drawn(0.1, 1, one):
                self.append(child, random_rule(self, other))
            one, other, child, twin = other, one, twin, child

    cdef void vary(self, Individual* child) noexcept nogil:
        cdef Py_ssize_t index, slot, kind, direction
        cdef uint64_t* rule
        cdef uint64_t* mate
        if self.is_drawn(0.4, 1, child) and child.n_rules < self.max_rules and child.right < self.n_positives:
            self.classify(child, self.max_rules)
            if (slot := self.random_positive(self.unmatched)) >= 0:
                child.n_rules += 1
                self.make_exact(child, slot)
        if self.is_drawn(0.5, -1, child):
            self.drop(child, random_rule(self, child))
        for direction in range(-1, 2, 2):
            if child.n_rules > 1 and self.is_drawn(0.5, direction, child):
                rule, mate = random_rule(self, child), random_rule(self, child)
                if rule != mate:
                    for index in range(self.n_genes):
                        rule[index] = rule[index] & mate[index] if direction > 0 else rule[index] | mate[index]
                    self.drop(child, mate)
        for kind in range(N_OPERATORS):
            # Drawn at the highest rate and then thinned, so that few rules have to be measured.
            n_places = child.n_rules * (self.n_genes if kind >= FLIP else 1) * (MOST_NEED if DIRECTIONS[kind] else 1.0)
            for _ in range(n_events(self, min(1.0, self.pace * RATES[kind]) * n_places)):
                rule = random_rule(self, child)
                if not DIRECTIONS[kind] or random_share(&self.state) * MOST_NEED < self.need_of(rule, child, kind):
                    self.alter(child, rule, kind)

    cdef void alter(self, Individual* child, uint64_t* rule, Py_ssize_t kind) noexcept nogil:
        """Apply an operator to a rule. If it has a direction, ``covered`` holds the rule's rows."""
        cdef Py_ssize_t index = random_below(&self.state, self.n_genes), slot, word
        cdef Py_ssize_t n_cells = self.ees.attributes[index].n_codes
        cdef uint64_t every = cells_under(n_cells), half = random_word(&self.state) & every, kept
        cdef uint64_t* copy
        child.length = 0
        if kind == SPLIT and (copy := self.append(child, rule)):
            rule[index], copy[index] = rule[index] | half, rule[index] | half ^ every
        elif kind == DEAL and (copy := self.append(child, rule)):
            for index in range(self.n_genes):
                (rule if random_below(&self.state, 2) else copy)[index] = 0
        elif kind == DROP_CONDITION or kind == ADD_CONDITION:
            for _ in range(self.n_genes):
                if (rule[index] != 0) == (kind == DROP_CONDITION):
                    every = cells_under(self.ees.attributes[index].n_codes)
                    rule[index] = 0 if rule[index] else random_word(&self.state) & every
                    break
                index = (index + 1) % self.n_genes
        elif kind == EXCLUDE_NEGATIVE:
            for word in range(self.ees.class_starts[self.label], self.ees.class_starts[self.label + 1]):
                self.covered[word] = 0
            if (slot := random_slot(self.covered, 0, self.ees.n_words, &self.state)) >= 0:
                for index in range(self.n_genes):
                    kept = rule[index] | <uint64_t>1 << self.ees.codes[slot * self.n_genes + index]
                    if kept != cells_under(self.ees.attributes[index].n_codes) and (copy := self.append(child, rule)):
                        copy[index] = kept
                self.drop(child, rule)
        elif kind == FLIP:
            rule[index] ^= <uint64_t>1 << random_below(&self.state, n_cells)
        elif kind == EXTEND or kind == RESTRICT:
            rule[index] = rule[index] & half if kind == EXTEND else rule[index] | half

    cdef bint is_drawn(self, double rate, int direction, const Individual* individual) noexcept nogil:
        rate *= need(direction, individual.right / self.n_positives, 1 - individual.extra / self.n_negatives)
        return random_share(&self.state) < self.pace * rate

    cdef double need_of(self, const uint64_t* rule, const Individual* owner, Py_ssize_t kind) noexcept nogil:
        """A rule is measured against its set: by its share of the set's positives, and of its negatives."""
        self.cover(rule, self.rows)
        cdef double right = self.ees.weigh_class(self.covered, self.label)
        cdef double wrong = self.ees.weigh_all(self.covered) - right
        return need(DIRECTIONS[kind], right / max(1.0, right, owner.right), 1 - wrong / max(1.0, wrong, owner.extra))

    cdef Py_ssize_t random_positive(self, const uint64_t* rows) noexcept nogil:
        return random_slot(rows, self.ees.class_starts[self.label], self.ees.class_starts[self.label + 1], &self.state)

    cdef void make_exact(self, Individual* child, Py_ssize_t slot) noexcept nogil:
        """Make the last rule that of one row."""
        cdef uint64_t* rule = rule_of(self, child, child.n_rules - 1)
        cdef Py_ssize_t index
        for index in range(self.n_genes):
            rule[index] = cells_under(self.ees.attributes[index].n_codes)
            rule[index] ^= <uint64_t>1 << self.ees.codes[slot * self.n_genes + index]
        rule[self.n_genes], child.length = self.label, 0

    cdef uint64_t* append(self, Individual* child, const uint64_t* rule) noexcept nogil:
        if child.n_rules == self.max_rules:
            return NULL
        copy_words(rule_of(self, child, child.n_rules), rule, self.rule_size)
        child.n_rules, child.length = child.n_rules + 1, 0
        return rule_of(self, child, child.n_rules - 1)

    cdef void drop(self, Individual* child, uint64_t* rule) noexcept nogil:
        if child.n_rules > 1:
            child.n_rules, child.length = child.n_rules - 1, 0
            copy_words(rule, rule_of(self, child, child.n_rules), self.rule_size)


cdef inline double need(int direction, double completeness, double consistency) noexcept nogil:
    """Generalise what is consistent but incomplete, and specialise what is the reverse."""
    return (1 + direction * (0.5 - completeness)) * (1 - direction * (0.5 - consistency))

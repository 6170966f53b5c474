from libc.stdint cimport int64_t, uint8_t, uint64_t

from hider_c._core.evolve cimport Evolution
from hider_c._core.generator cimport random_below, random_share

cdef enum:
    GRID_SHIFT = 60
    GRID_SIZE = 33


cdef struct Individual:
    # Its rules follow it in memory. Each is a gene for each attribute, a class, and whether it is live.
    int64_t n_rules, default, right, n_live, length, extra


cdef class RuleSets(Evolution):
    cdef Py_ssize_t n_genes, rule_size, max_rules, first, span
    cdef readonly Py_ssize_t generation
    cdef double crossover, exclusion
    cdef const uint8_t* nodes
    cdef const uint64_t* rows
    cdef uint64_t* unmatched
    cdef uint64_t* hits

    cdef Individual* member(self, Py_ssize_t index) noexcept nogil
    cdef void end_generation(self) noexcept nogil
    cdef void cross(
        self, const Individual* one, const Individual* other, Individual* child, Individual* twin
    ) noexcept nogil
    cdef void vary(self, Individual* child) noexcept nogil
    cdef void splice(
        self, Individual* child, const Individual* one, Py_ssize_t cut, Py_ssize_t resume, const Individual* other,
        Py_ssize_t start, Py_ssize_t stop,
    ) noexcept nogil
    cdef void copy(self, Individual* child, const Individual* parent) noexcept nogil
    cdef uint64_t random_gene(self, Py_ssize_t index, Py_ssize_t code) noexcept nogil
    cdef void add_rule_around(self, Individual* individual, Py_ssize_t slot) noexcept nogil
    cdef void cover(self, const uint64_t* rule, const uint64_t* rows) noexcept nogil
    cdef void classify(self, Individual* individual, Py_ssize_t n_spared) noexcept nogil


cdef inline uint64_t* rule_of(RuleSets sets, const Individual* individual, Py_ssize_t position) noexcept nogil:
    return <uint64_t*>(individual + 1) + position * sets.rule_size


cdef inline uint64_t* random_rule(RuleSets sets, const Individual* individual) noexcept nogil:
    return rule_of(sets, individual, random_below(&sets.state, individual.n_rules))


cdef inline Py_ssize_t n_events(RuleSets sets, double expected) noexcept nogil:
    """Round at random. One draw then stands for a draw at every place where an operator may act."""
    return <Py_ssize_t>(expected + random_share(&sets.state))

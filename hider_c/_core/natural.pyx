"""Natural coding, which writes a rule as one integer for each attribute, and its operators.

A genome is an array of 64-bit words: the genes, then a bit for each attribute that lets missing values
pass, then the class. The gene of intervals r to c, out of m, is ``r * m + c + 1``. The gene of a set of
categories has bit i set for code i, and takes as many words as it needs.
"""

from libc.math cimport INFINITY
from libc.stdint cimport uint64_t

from hider_c._core.arena cimport Arena
from hider_c._core.bits cimport copy_words, count_bits, count_words, flip_bit, has_bit, put_bit
from hider_c._core.ees cimport Attribute, Ees, interval_of
from hider_c._core.generator cimport random_below, random_share, random_word

import numpy as np


cdef class Natural:
    """The natural coding of rules over an indexed table."""

    def __cinit__(self, Ees ees not None, *_args, **_kwargs):
        cdef Py_ssize_t index, code, n_codes, n_words
        self.arena, self.ees, self.attributes, self.n_attributes = Arena(), ees, ees.attributes, ees.n_attributes
        self.offsets = <Py_ssize_t*>self.arena.take(self.n_attributes + 1, sizeof(Py_ssize_t))
        for index in range(self.n_attributes):
            n_codes = self.attributes[index].n_codes
            n_words = (n_codes + 63) // 64 if self.attributes[index].is_category else 1
            self.offsets[index + 1] = self.offsets[index] + n_words
        self.flags_at = self.offsets[self.n_attributes]
        self.label_at = self.flags_at + (self.n_attributes + 63) // 64
        self.genome_size = self.label_at + 1
        self.free = <uint64_t*>self.arena.take(self.genome_size, sizeof(uint64_t))
        for index in range(self.n_attributes):
            n_codes = self.attributes[index].n_codes
            if self.attributes[index].is_category:
                for code in range(n_codes):
                    flip_bit(self.free + self.offsets[index], code)
            else:
                self.free[self.offsets[index]] = gene_of(0, n_codes - 1, n_codes)

    def genome(self, uint64_t label, tests=()):
        """The reverse of ``describe``. Each bound must be one of the cuts."""
        cdef uint64_t[::1] genome = np.array(<uint64_t[:self.genome_size]>self.free)
        cdef const Attribute* attribute
        cdef Py_ssize_t index, code, first, last
        genome[self.label_at] = label
        for index, at_least, below, codes, or_missing in tests:
            attribute = &self.attributes[range(self.n_attributes)[index]]
            if attribute.is_category:
                for code in range(attribute.n_codes):
                    put_bit(&genome[self.offsets[index]], code, code in codes)
            else:
                first = 0 if at_least is None else interval_of(attribute, at_least)
                last = attribute.n_codes - 1 if below is None else interval_of(attribute, below) - 1
                genome[self.offsets[index]] = gene_of(first, last, attribute.n_codes)
            set_missing(self, &genome[0], index, or_missing)
        self.check(genome)
        return np.asarray(genome)

    def describe(self, const uint64_t[::1] genome not None):
        """Return a genome's class, and its tests as ``(attribute, at_least, below, codes, or_missing)``."""
        cdef Py_ssize_t index, code
        cdef const uint64_t* gene
        cdef Bounds bounds
        self.check(genome)
        tests = []
        for index in range(self.n_attributes):
            if not is_tested(self, &genome[0], index):
                continue
            gene, at_least, below, codes = &genome[self.offsets[index]], None, None, None
            if self.attributes[index].is_category:
                codes = [code for code in range(self.attributes[index].n_codes) if has_bit(gene, code)]
            else:
                bounds = self.bounds(index, gene[0])
                at_least = bounds.at_least if bounds.at_least > -INFINITY else None
                below = bounds.below if bounds.below < INFINITY else None
            tests.append((index, at_least, below, codes, takes_missing(self, &genome[0], index)))
        return genome[self.label_at], tests

    def matches(self, const uint64_t[::1] genome not None):
        """Return the set of all the rows that a rule covers."""
        cdef uint64_t[::1] rows = np.empty(self.ees.n_words, dtype=np.uint64)
        self.check(genome)
        self.cover(&genome[0], -1, self.ees.everything, &rows[0])
        return np.asarray(rows)

    def mutant(self, const uint64_t[::1] genome not None, Py_ssize_t index, uint64_t seed, bint extreme=False):
        """For tests: return a copy with one gene mutated or, if ``extreme``, generalised."""
        cdef uint64_t[::1] child = np.array(genome)
        self.check(genome)
        if not 0 <= index < self.n_attributes:
            raise ValueError("the attribute is out of range")
        if extreme:
            self.generalise(&child[0], index)
        else:
            self.mutate(&child[0], index, &seed)
        return np.asarray(child)

    def children(self, const uint64_t[::1] one not None, const uint64_t[::1] other not None, uint64_t seed):
        """For tests: return two children of these parents."""
        cdef uint64_t[:, ::1] pair = np.array([one, other])
        self.check(one)
        self.check(other)
        self.cross(&pair[0, 0], &pair[1, 0], &seed)
        return np.asarray(pair)

    cdef check(self, const uint64_t[::1] genome):
        cdef Py_ssize_t index, word
        cdef uint64_t stray, members
        if genome.shape[0] != self.genome_size or genome[self.label_at] >= <uint64_t>self.ees.n_classes:
            raise ValueError("the genome does not fit this coding")
        for index in range(self.n_attributes):
            stray = members = 0
            for word in range(self.offsets[index], self.offsets[index + 1]):
                stray, members = stray | (genome[word] & ~self.free[word]), members | genome[word]
            if (stray or not members) if self.attributes[index].is_category else not self.is_number(index, members):
                raise ValueError(f"gene {index} is not valid")

    cdef void start(self, uint64_t* genome, Py_ssize_t slot, double restricted, uint64_t* state) noexcept nogil:
        """Make a random rule that covers the row in a slot, has its class, and restricts a share of the genes."""
        cdef Py_ssize_t index, word, code
        copy_words(genome, self.free, self.genome_size)
        genome[self.label_at] = self.ees.labels[slot >> 6]
        for index in range(self.n_attributes):
            code = self.ees.codes[slot * self.n_attributes + index]
            if code == self.attributes[index].n_codes or (restricted < 1 and random_share(state) >= restricted):
                continue
            if self.attributes[index].is_category:
                for word in range(self.offsets[index], self.offsets[index + 1]):
                    genome[word] &= random_word(state)
                put_bit(genome + self.offsets[index], code, True)
            else:
                genome[self.offsets[index]] = self.number_around(index, slot, state)
            if self.attributes[index].has_missing:
                set_missing(self, genome, index, random_below(state, 2))

    cdef void mutate(self, uint64_t* genome, Py_ssize_t index, uint64_t* state) noexcept nogil:
        cdef const Attribute* attribute = &self.attributes[index]
        cdef uint64_t* gene = genome + self.offsets[index]
        cdef Py_ssize_t code, n_words = self.offsets[index + 1] - self.offsets[index]
        # The side for missing values changes as often as any one move of a number does.
        if attribute.has_missing and is_tested(self, genome, index) and random_below(state, 5) == 0:
            flip_bit(genome + self.flags_at, index)
            return
        if not attribute.is_category:
            gene[0] = self.number_mutant(index, gene[0], state)
        elif attribute.n_codes > 1:
            while True:
                code = random_below(state, attribute.n_codes)
                flip_bit(gene, code)
                if count_words(gene, n_words):
                    break
                flip_bit(gene, code)
        set_missing(self, genome, index, takes_missing(self, genome, index))

    cdef void generalise(self, uint64_t* genome, Py_ssize_t index) noexcept nogil:
        cdef Py_ssize_t word
        for word in range(self.offsets[index], self.offsets[index + 1]):
            genome[word] = self.free[word]
        put_bit(genome + self.flags_at, index, False)

    cdef void cross(self, uint64_t* one, uint64_t* other, uint64_t* state) noexcept nogil:
        """Turn two parents into their two children."""
        cdef Py_ssize_t index, at
        cdef bint side, other_side
        for index in range(self.n_attributes):
            at = self.offsets[index]
            if self.attributes[index].is_category:
                cross_sets(one + at, other + at, self.offsets[index + 1] - at, state)
            elif one[at] != other[at]:
                self.cross_numbers(index, one + at, other + at, state)
            if self.attributes[index].has_missing:
                side, other_side = takes_missing(self, one, index), takes_missing(self, other, index)
                if side != other_side and random_below(state, 2):
                    side, other_side = other_side, side
                set_missing(self, one, index, side)
                set_missing(self, other, index, other_side)

    cdef Py_ssize_t list_tested(self, const uint64_t* genome, Py_ssize_t* indexes) noexcept nogil:
        cdef Py_ssize_t index, count = 0
        for index in range(self.n_attributes):
            indexes[count] = index
            count += is_tested(self, genome, index)
        return count

    cdef void keep(self, const uint64_t* genome, Py_ssize_t index, const uint64_t* rows, uint64_t* out) noexcept nogil:
        """Write the part of ``rows`` that passes one gene."""
        cdef const uint64_t* gene = genome + self.offsets[index]
        if self.attributes[index].is_category:
            self.ees.keep_members(index, gene, takes_missing(self, genome, index), rows, out)
        else:
            self.keep_number(index, gene[0], takes_missing(self, genome, index), rows, out)

    cdef void cover(
        self, const uint64_t* genome, Py_ssize_t skipped, const uint64_t* rows, uint64_t* out
    ) noexcept nogil:
        """Write the part of ``rows`` that passes every gene but ``skipped``."""
        cdef Py_ssize_t index
        for index in range(self.n_attributes):
            if is_tested(self, genome, index) and index != skipped:
                self.keep(genome, index, rows, out)
                rows = out
        copy_words(out, rows, self.ees.n_words)

    cdef Py_ssize_t n_tests(self, const uint64_t* genome, Py_ssize_t index) noexcept nogil:
        """Count a gene's bounds, or the categories that it has to name."""
        cdef Py_ssize_t at = self.offsets[index], n_members
        cdef Bounds bounds
        if self.attributes[index].is_category:
            n_members = count_words(genome + at, self.offsets[index + 1] - at)
            return min(n_members, self.attributes[index].n_codes - n_members)
        bounds = self.bounds(index, genome[at])
        return (bounds.at_least > -INFINITY) + (bounds.below < INFINITY)

    cdef Py_ssize_t n_comparisons(self, const uint64_t* genome) noexcept nogil:
        cdef Py_ssize_t index, count = 0
        for index in range(self.n_attributes):
            if is_tested(self, genome, index):
                count += self.n_tests(genome, index) + takes_missing(self, genome, index)
        return count

    cdef double volume(self, const uint64_t* genome) noexcept nogil:
        """Return the share of the attribute space that a rule covers."""
        cdef Py_ssize_t index, at
        cdef const Attribute* attribute
        cdef double volume = 1, lowest, highest, width
        cdef Bounds bounds
        for index in range(self.n_attributes):
            if not is_tested(self, genome, index):
                continue
            attribute, at = &self.attributes[index], self.offsets[index]
            if attribute.is_category:
                volume *= <double>count_words(genome + at, self.offsets[index + 1] - at) / attribute.n_codes
            else:
                bounds = self.bounds(index, genome[at])
                lowest, highest = attribute.edges[0], attribute.edges[attribute.n_codes]
                width = min(<double>bounds.below, highest) - max(<double>bounds.at_least, lowest)
                volume *= width / (highest - lowest)
        return volume

    cdef uint64_t number_around(self, Py_ssize_t index, Py_ssize_t slot, uint64_t* state) noexcept nogil:
        cdef Py_ssize_t code = self.ees.codes[slot * self.n_attributes + index], size = self.attributes[index].n_codes
        cdef Py_ssize_t first = random_below(state, code + 1)
        return gene_of(first, code + random_below(state, size - code), size)

    cdef uint64_t number_mutant(self, Py_ssize_t index, uint64_t gene, uint64_t* state) noexcept nogil:
        """Move one step left, right, up or down in the table, among the moves that stay inside it."""
        cdef Py_ssize_t size = self.attributes[index].n_codes, n_moves = 0
        cdef Span span = span_of(gene, size)
        cdef uint64_t moves[5]
        moves[n_moves], n_moves = gene - 1, n_moves + (span.last > span.first)
        moves[n_moves], n_moves = gene + 1, n_moves + (span.last < size - 1)
        moves[n_moves], n_moves = gene - size, n_moves + (span.first > 0)
        moves[n_moves], n_moves = gene + size, n_moves + (span.first < span.last)
        return moves[random_below(state, n_moves)] if n_moves else gene

    cdef void cross_numbers(self, Py_ssize_t index, uint64_t* one, uint64_t* other, uint64_t* state) noexcept nogil:
        cdef Py_ssize_t size = self.attributes[index].n_codes, step, n_cells, drawn, second
        cdef uint64_t low = min(one[0], other[0]), high = max(one[0], other[0])
        cdef Span upper = span_of(low, size), lower = span_of(high, size)
        cdef uint64_t corners[2]
        if upper.first == lower.first or upper.last == lower.last:
            # One row or one column: two different cells between the parents.
            step = 1 if upper.first == lower.first else size
            n_cells = lower.first - upper.first + lower.last - upper.last + 1
            drawn, second = random_below(state, n_cells), random_below(state, n_cells - 1)
            one[0], other[0] = low + step * drawn, low + step * (second + (second >= drawn))
        else:
            # The rectangle's other two corners. The one in the upper row is always inside the table.
            corners[0] = gene_of(upper.first, lower.last, size)
            corners[1] = gene_of(lower.first, upper.last, size) if lower.first <= upper.last else corners[0]
            drawn = random_below(state, 2)
            one[0], other[0] = corners[drawn], corners[1 - drawn]

    cdef Bounds bounds(self, Py_ssize_t index, uint64_t gene) noexcept nogil:
        cdef const Attribute* attribute = &self.attributes[index]
        cdef Span span = span_of(gene, attribute.n_codes)
        return Bounds(
            attribute.edges[span.first] if span.first else -INFINITY,
            attribute.edges[span.last + 1] if span.last + 1 < attribute.n_codes else INFINITY,
        )

    cdef bint is_number(self, Py_ssize_t index, uint64_t gene) noexcept nogil:
        cdef Py_ssize_t size = self.attributes[index].n_codes
        return 0 < gene <= <uint64_t>(size * size) and span_of(gene, size).first <= span_of(gene, size).last

    cdef void keep_number(
        self, Py_ssize_t index, uint64_t gene, bint or_missing, const uint64_t* rows, uint64_t* out
    ) noexcept nogil:
        cdef Span span = span_of(gene, self.attributes[index].n_codes)
        self.ees.keep_codes(index, span.first, span.last, or_missing, rows, out)


cdef inline void cross_sets(uint64_t* one, uint64_t* other, Py_ssize_t n_words, uint64_t* state) noexcept nogil:
    """Swap a random half of the bits in which two sets differ, which puts both children midway."""
    cdef Py_ssize_t word, n_unseen = 0, n_to_swap
    cdef uint64_t differing, swapped, in_one = 0, in_other = 0
    cdef bint chosen
    for word in range(n_words):
        if one[word] != other[word]:
            n_unseen += count_bits(one[word] ^ other[word])
    if n_unseen == 0:
        return
    n_to_swap = (n_unseen + random_below(state, 2)) // 2
    for word in range(n_words):
        differing, swapped = one[word] ^ other[word], 0
        while differing:
            chosen = random_below(state, n_unseen) < n_to_swap
            swapped |= (differing & -differing) * chosen
            n_unseen, n_to_swap, differing = n_unseen - 1, n_to_swap - chosen, differing & (differing - 1)
        one[word], other[word] = one[word] ^ swapped, other[word] ^ swapped
        in_one, in_other = in_one | one[word], in_other | other[word]
    # An empty set matches nothing, so it gives way to its sibling.
    if not in_one:
        copy_words(one, other, n_words)
    elif not in_other:
        copy_words(other, one, n_words)

"""The beam search from general rules to special ones, as AQ and CN2 each steer it."""

cimport cython
from libc.math cimport INFINITY, log
from libc.stdint cimport int64_t, uint16_t, uint64_t
from libc.string cimport memcmp, memmove, memset

from hider_c._core.arena cimport Arena
from hider_c._core.bits cimport copy_words, has_bit, lowest_bit
from hider_c._core.ees cimport Attribute, Ees
from hider_c.rivals._kernels.masks cimport cells_under, check_cells, exclude, random_slot

import numpy as np

# Scores are at most 1, so this much for each test only breaks ties.
cdef double TEST_PRICE = 1e-13


cdef class Beam:
    """The best ``width`` rules, best first. Each is its genes, followed by the rows that it covers."""

    cdef Arena arena
    cdef Ees ees
    cdef Py_ssize_t width, n_genes, rule_size, size, n_kept
    cdef uint64_t* rules
    cdef uint64_t* kept
    cdef uint64_t* trial
    cdef uint64_t* remaining
    cdef double* scores

    def __cinit__(self, Ees ees not None, Py_ssize_t width, *_args):
        self.arena, self.ees, self.width, self.n_genes = Arena(), ees, width, ees.n_attributes
        if width < 1 or not check_cells(ees):
            raise ValueError("the beam must have a width and an attribute")
        self.rule_size = self.n_genes + ees.n_words
        self.rules = <uint64_t*>self.arena.take((width + 1) * self.rule_size, sizeof(uint64_t))
        self.kept = <uint64_t*>self.arena.take((width + 1) * self.rule_size, sizeof(uint64_t))
        self.trial = <uint64_t*>self.arena.take(self.rule_size, sizeof(uint64_t))
        self.remaining = <uint64_t*>self.arena.take(ees.n_words, sizeof(uint64_t))
        self.scores = <double*>self.arena.take(width + 1, sizeof(double))
        copy_words(self.remaining, ees.everything, ees.n_words)

    cdef double score(self, const uint64_t* _rule, double _price) noexcept nogil:
        return 0

    cdef void begin(self) noexcept nogil:
        memset(self.rules, 0, self.n_genes * sizeof(uint64_t))
        copy_words(self.rules + self.n_genes, self.remaining, self.ees.n_words)
        self.size = 1

    cdef void specialise(self, Py_ssize_t kept_slot, Py_ssize_t dropped_slot) noexcept nogil:
        """Extend each rule by each test: a bound for a number, and equal or not equal for a category.

        With two slots, only by the tests that part their rows, and only the rules that cover the second.
        """
        cdef Py_ssize_t position, index, choice, n_genes = self.n_genes, n_words = self.ees.n_words
        cdef const Attribute* attribute
        cdef const uint64_t* rule
        cdef uint64_t cells
        self.n_kept = 0
        for position in range(self.size):
            rule = self.rules + position * self.rule_size
            if dropped_slot >= 0 and not has_bit(rule + n_genes, dropped_slot):
                self.offer(rule)
                continue
            for index in range(n_genes):
                attribute = &self.ees.attributes[index]
                for choice in range(2 * attribute.n_codes):
                    cells = <uint64_t>1 << (choice >> 1) if attribute.is_category else cells_under(choice >> 1)
                    cells ^= cells_under(attribute.n_codes) if choice & 1 else 0
                    if not cells & ~rule[index] or dropped_slot >= 0 and (
                        has_bit(&cells, self.ees.codes[kept_slot * n_genes + index])
                        or not has_bit(&cells, self.ees.codes[dropped_slot * n_genes + index])
                    ):
                        continue
                    copy_words(self.trial, rule, self.rule_size)
                    self.trial[index] |= cells
                    exclude(attribute, cells, NULL, self.trial + n_genes, n_words)
                    if memcmp(self.trial + n_genes, rule + n_genes, n_words * sizeof(uint64_t)):
                        self.offer(self.trial)
        self.rules, self.kept, self.size = self.kept, self.rules, self.n_kept

    cdef void offer(self, const uint64_t* rule) noexcept nogil:
        cdef Py_ssize_t index, n_tests = 0, place = 0, size = self.rule_size, n_genes = self.n_genes
        for index in range(n_genes):
            n_tests += rule[index] != 0
        cdef double score = self.score(rule, TEST_PRICE * n_tests)
        while place < self.n_kept and self.scores[place] >= score:
            # A rule with the same rows as a better one would only crowd the beam.
            if not memcmp(self.kept + place * size + n_genes, rule + n_genes, (size - n_genes) * sizeof(uint64_t)):
                return
            place += 1
        if place < self.width and score > -INFINITY:
            index = self.n_kept - place
            memmove(self.kept + (place + 1) * size, self.kept + place * size, index * size * sizeof(uint64_t))
            memmove(self.scores + place + 1, self.scores + place, index * sizeof(double))
            copy_words(self.kept + place * size, rule, size)
            self.scores[place], self.n_kept = score, min(self.n_kept + 1, self.width)


@cython.final
cdef class Star(Beam):
    """AQ's search for the rules of one class. Each covers a seed, and no other class's row that differs from it."""

    cdef Py_ssize_t label
    cdef uint64_t state

    def __cinit__(self, _ees, _width, Py_ssize_t label, uint64_t seed):
        self.label, self.state = range(self.ees.n_classes)[label], seed

    def next_rule(self):
        """Return a rule's genes, its right and wrong rows, and the share of the class that is covered, or else None."""
        cdef Py_ssize_t first = self.ees.class_starts[self.label], end = self.ees.class_starts[self.label + 1], word
        cdef Py_ssize_t seed = random_slot(self.remaining, first, end, &self.state), negative, index
        if seed < 0:
            return None
        with nogil:
            self.begin()
            while (negative := self.nearest_negative(seed)) >= 0:
                self.specialise(seed, negative)
            for word in range(first, end):
                self.remaining[word] &= ~self.rules[self.n_genes + word]
            copy_words(self.trial, self.ees.everything, self.ees.n_words)
            for index in range(self.n_genes):
                exclude(&self.ees.attributes[index], self.rules[index], NULL, self.trial, self.ees.n_words)
        right, total = self.ees.weigh_class(self.trial, self.label), self.ees.weigh_all(self.trial)
        left = <double>self.ees.weigh_class(self.remaining, self.label)
        done = 1 - left / self.ees.weigh_class(self.ees.everything, self.label)
        genes = np.array(<uint64_t[:self.n_genes]>self.rules)
        return genes, right / self.ees.unit, (total - right) / self.ees.unit, done

    cdef Py_ssize_t nearest_negative(self, Py_ssize_t seed) noexcept nogil:
        """Among the best rule's rows of other classes. The seed's twins do not count, as no test parts them."""
        cdef Py_ssize_t word, slot, index, distance, n_genes = self.n_genes, least = n_genes + 1, nearest = -1
        cdef const uint16_t* codes = self.ees.codes
        cdef uint64_t unread
        for word in range(self.ees.n_words):
            unread = self.rules[n_genes + word] if self.ees.labels[word] != self.label else 0
            while unread:
                slot, unread, distance = 64 * word + lowest_bit(unread), unread & (unread - 1), 0
                for index in range(n_genes):
                    distance += codes[slot * n_genes + index] != codes[seed * n_genes + index]
                if 0 < distance < least:
                    least, nearest = distance, slot
        return nearest

    cdef double score(self, const uint64_t* rule, double price) noexcept nogil:
        """Positives covered plus negatives excluded, but for a constant."""
        cdef int64_t right = self.ees.weigh_class(rule + self.n_genes, self.label)
        return (2 * right - self.ees.weigh_all(rule + self.n_genes)) / 2e9 - price


@cython.final
cdef class Cn2(Beam):
    """CN2's search, by Laplace's estimate. A rule's likelihood ratio must reach ``threshold``."""

    cdef double threshold, best_score, n_classes
    cdef double* shares
    cdef double* counts
    cdef uint64_t* best

    def __cinit__(self, Ees ees not None, _width, double threshold):
        self.threshold, self.best = threshold, <uint64_t*>self.arena.take(self.rule_size, sizeof(uint64_t))
        self.shares = <double*>self.arena.take(2 * ees.n_classes, sizeof(double))
        self.counts = self.shares + ees.n_classes
        self.n_classes = sum([ees.weigh_class(ees.everything, label) > 0 for label in range(ees.n_classes)])

    def next_rule(self, progress):
        """Remove the best rule's rows. Return their majority class and its genes.

        The genes are all 0 if no rule is significant and better than the default rule.
        """
        cdef Py_ssize_t label, word
        cdef double total = max(1, self.ees.weigh_all(self.remaining))
        for label in range(self.ees.n_classes):
            self.shares[label] = self.ees.weigh_class(self.remaining, label) / total
        self.begin()
        copy_words(self.best, self.rules, self.rule_size)
        label = self.ees.heaviest_class(self.remaining)
        self.best_score = (self.shares[label] * total + self.ees.unit) / (total + self.n_classes * self.ees.unit)
        while self.size:
            progress(1 - total / self.ees.weigh_all(self.ees.everything))
            with nogil:
                self.specialise(-1, -1)
        for word in range(self.ees.n_words):
            self.remaining[word] ^= self.best[self.n_genes + word]
        return self.ees.heaviest_class(self.best + self.n_genes), np.array(<uint64_t[:self.n_genes]>self.best)

    cdef double score(self, const uint64_t* rule, double price) noexcept nogil:
        cdef Py_ssize_t label
        cdef double total = 0, right = 0, ratio = 0, score
        for label in range(self.ees.n_classes):
            self.counts[label] = self.ees.weigh_class(rule + self.n_genes, label) / self.ees.unit
            total, right = total + self.counts[label], max(right, self.counts[label])
        score = (right + 1) / (total + self.n_classes) - price
        if score > self.best_score and total > 0:
            for label in range(self.ees.n_classes):
                if self.counts[label] > 0:
                    ratio += 2 * self.counts[label] * log(self.counts[label] / (total * self.shares[label]))
            if ratio >= self.threshold:
                self.best_score = score
                copy_words(self.best, rule, self.rule_size)
        # No extension can do better than to shed all the errors.
        return score if right < total and (right + 1) / (right + self.n_classes) > self.best_score else -INFINITY

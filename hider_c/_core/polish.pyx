"""Finish a rule list on the raw values: place and round each threshold, and drop what does nothing."""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.stdlib cimport qsort

from hider_c._core.arena cimport Arena
from hider_c._core.bits cimport copy_words, count_words, flip_bit, has_bit, lowest_bit
from hider_c._core.ees cimport Attribute, Ees, interval_of
from hider_c._core.hybrid cimport Hybrid, real_gene
from hider_c._core.natural cimport Bounds, Natural, Span, is_tested, set_missing, span_of, takes_missing
from hider_c._core.payoffs cimport Payoffs, trace_back
from hider_c._core.thresholds cimport round_between

import numpy as np

# In rows. Fewer errors than this could lie together by chance.
cdef double SMALLEST_POCKET = 8


cdef struct Reading:
    float value
    int32_t worth


@cython.final
cdef class Polisher:
    """A list of natural-coded rules, recoded with real bounds. The default rule has no genome.

    A rule that ``is_fixed`` may be dropped, but is never changed.
    """

    cdef Arena arena
    cdef readonly Hybrid coding
    cdef Ees ees
    cdef Payoffs payoffs
    cdef uint64_t[:, ::1] genomes, originals
    cdef readonly uint8_t[::1] is_fixed
    cdef Py_ssize_t n_rules, default
    cdef uint64_t* right
    cdef uint64_t* reach
    cdef uint64_t* others
    cdef uint64_t* covered
    cdef Reading* readings

    def __cinit__(self, Natural natural not None, const uint64_t[:, ::1] genomes not None, Py_ssize_t default):
        cdef Py_ssize_t position, n_words = natural.ees.n_words
        if not 0 <= default < natural.ees.n_classes:
            raise ValueError("the default class is out of range")
        self.arena, self.ees = Arena(), natural.ees
        self.coding, self.payoffs = Hybrid(natural.ees), Payoffs(natural.ees)
        self.genomes, self.n_rules, self.default = np.array(genomes), genomes.shape[0], default
        self.originals, self.is_fixed = np.array(genomes), np.zeros(self.n_rules, dtype=np.uint8)
        for position in range(self.n_rules):
            self.genomes.base[position] = self.coding.recoded(natural, genomes[position])
        self.right = <uint64_t*>self.arena.take((self.n_rules + 1) * n_words, sizeof(uint64_t))
        self.reach = <uint64_t*>self.arena.take(n_words, sizeof(uint64_t))
        self.others = <uint64_t*>self.arena.take(n_words, sizeof(uint64_t))
        self.covered = <uint64_t*>self.arena.take(n_words, sizeof(uint64_t))
        self.readings = <Reading*>self.arena.take(64 * n_words, sizeof(Reading))

    def rules(self):
        return np.asarray(self.genomes)[:self.n_rules], self.default

    def errors(self, const uint64_t[::1] rows=None):
        """Return the weight of the rows, among these or all, that the list gets wrong."""
        self.trace(self.checked(rows))
        return self.ees.weigh_all(self.reach) - self.ees.weigh_all(self.right)

    def place_thresholds(self, const uint64_t[::1] rows=None, bint moves_rows=True):
        """Move each bound to the best gap near its cut, among these rows or all, and to a round number there."""
        cdef Py_ssize_t position, index
        cdef uint64_t* genome
        self.trace(self.checked(rows))
        with nogil:
            for position in range(self.n_rules):
                genome = self.aim(position)
                for index in range(0 if self.is_fixed[position] else self.ees.n_attributes):
                    if is_tested(self.coding, genome, index) and not self.ees.attributes[index].is_category:
                        self.place_bounds(genome, index, moves_rows)
                self.pass_rule(genome)

    def move_cuts(self):
        """Move the cuts that the list came with to where their bounds now are. Earlier rules prevail."""
        cdef Py_ssize_t position, index, at
        cdef Bounds bounds
        cdef Span span
        for position in range(self.n_rules - 1, -1, -1):
            for index in range(self.ees.n_attributes):
                if self.ees.attributes[index].is_category:
                    continue
                at = self.coding.offsets[index]
                span = span_of(self.originals[position, at], self.ees.attributes[index].n_codes)
                bounds = self.coding.bounds(index, self.genomes[position, at])
                if span.first > 0:
                    self.ees.move_cut(index, span.first, bounds.at_least)
                if span.last + 1 < self.ees.attributes[index].n_codes:
                    self.ees.move_cut(index, span.last + 1, bounds.below)

    def frame_pockets(self):
        """For each number, close the cuts in on the densest pocket of errors inside one interval.

        A rare cause of a common class leaves too few rows in the sample to get cuts of its own.
        """
        cdef Py_ssize_t index, word, code, densest, n_words = self.ees.n_words
        cdef const uint64_t* through
        cdef double error, excess, most, under, summed
        with nogil:
            self.trace(self.ees.everything)
            for word in range(n_words):
                self.others[word] = self.ees.everything[word] & ~self.right[word]
            error = <double>self.ees.weigh_all(self.others) / self.ees.weigh_all(self.ees.everything)
            for index in range(self.ees.n_attributes):
                if self.ees.attributes[index].is_category or self.ees.attributes[index].thinning:
                    continue
                densest, most, under = -1, SMALLEST_POCKET * self.ees.unit, 0
                for code in range(self.ees.attributes[index].n_codes):
                    through = self.ees.attributes[index].below + (code + 1) * n_words
                    summed = self.ees.weigh(through, self.others, self.ees.weights, n_words)
                    summed -= 2 * error * self.ees.weigh_all(through)
                    excess, under = summed - under, summed
                    if excess > most:
                        densest, most = code, excess
                if densest >= 0:
                    self.frame_pocket(index, densest)

    def drop_idle(self, const uint64_t[::1] rows not None):
        """Drop each rule that gains nothing on these rows, and each test that decides none. Say if any went."""
        cdef Py_ssize_t position, index, n_kept = 0, before = 0, after = 0
        cdef uint64_t* genome
        self.trace(self.checked(rows))
        with nogil:
            for position in range(self.n_rules):
                genome = self.aim(position)
                before += self.coding.n_comparisons(genome)
                self.coding.cover(genome, -1, self.payoffs.rows, self.covered)
                if self.payoffs.value(self.covered) <= 0:
                    continue
                for index in range(0 if self.is_fixed[position] else self.ees.n_attributes):
                    if is_tested(self.coding, genome, index):
                        self.loosen(genome, index)
                if self.coding.n_comparisons(genome) == 0:
                    self.default = genome[self.coding.label_at]
                    break
                self.pass_rule(genome)
                copy_words(&self.genomes[n_kept, 0], genome, self.coding.genome_size)
                self.is_fixed[n_kept] = self.is_fixed[position]
                n_kept, after = n_kept + 1, after + self.coding.n_comparisons(genome)
            self.n_rules = n_kept
        return after < before

    cdef const uint64_t* checked(self, const uint64_t[::1] rows) except NULL:
        if rows is None:
            return self.ees.everything
        if rows.shape[0] != self.ees.n_words:
            raise ValueError("the set does not fit the index")
        return &rows[0]

    cdef void trace(self, const uint64_t* rows) noexcept nogil:
        cdef Py_ssize_t position, word, label, n_words = self.ees.n_words
        cdef uint64_t* here
        for word in range(n_words):
            self.right[self.n_rules * n_words + word] = rows[word] if self.ees.labels[word] == self.default else 0
        for position in range(self.n_rules - 1, -1, -1):
            here, label = self.right + position * n_words, self.genomes[position, self.coding.label_at]
            self.coding.cover(&self.genomes[position, 0], -1, rows, here)
            trace_back(self.ees, label, here, here + n_words)
        copy_words(self.reach, rows, n_words)

    cdef uint64_t* aim(self, Py_ssize_t position) noexcept nogil:
        cdef const uint64_t* right_after = self.right + (position + 1) * self.ees.n_words
        self.payoffs.aim(self.genomes[position, self.coding.label_at], self.reach, right_after)
        return &self.genomes[position, 0]

    cdef void pass_rule(self, const uint64_t* genome) noexcept nogil:
        cdef Py_ssize_t word
        self.coding.cover(genome, -1, self.reach, self.covered)
        for word in range(self.ees.n_words):
            self.reach[word] ^= self.covered[word]

    cdef void frame_pocket(self, Py_ssize_t index, Py_ssize_t code) noexcept nogil:
        cdef Py_ssize_t word, position, start = 0, first = 0, last = 0, n_readings
        cdef int64_t running = 0, total = 0, most = 0
        cdef const Reading* readings = self.readings
        self.ees.keep_codes(index, code, code, False, self.ees.everything, self.covered)
        # A wrong row counts for the pocket. A right one counts less against it, as other tests can shed it.
        n_readings = self.read(index, self.others, Bounds(-INFINITY, INFINITY), self.ees.weights, 1, 0)
        for word in range(self.ees.n_words):
            self.covered[word] &= ~self.others[word]
        n_readings = self.read(index, self.covered, Bounds(-INFINITY, INFINITY), self.ees.weights, -0.3, n_readings)
        qsort(self.readings, n_readings, sizeof(Reading), compare_readings)
        for position in range(n_readings):
            running, total = running + readings[position].worth, total + readings[position].worth
            if position + 1 == n_readings or readings[position + 1].value > readings[position].value:
                if running > most:
                    most, first, last = running, start, position
                if running <= 0:
                    running, start = 0, position + 1
        if most < 2 * max(total, 0) + SMALLEST_POCKET * self.ees.unit:
            return
        if first > 0 and code > 0:
            self.ees.move_cut(index, code, round_between(readings[first - 1].value, readings[first].value))
        if last + 1 < n_readings and code + 1 < self.ees.attributes[index].n_codes:
            self.ees.move_cut(index, code + 1, round_between(readings[last].value, readings[last + 1].value))

    cdef Py_ssize_t read(
        self, Py_ssize_t index, const uint64_t* rows, Bounds limits, const int64_t* worth, double scale, Py_ssize_t size
    ) noexcept nogil:
        """Append to ``readings`` the covered ones among ``rows``, and return the new size."""
        cdef Py_ssize_t word
        cdef uint64_t unread
        cdef float value
        for word in range(self.ees.n_words):
            unread = self.covered[word] & rows[word]
            while unread:
                value, unread = self.ees.attributes[index].values[64 * word + lowest_bit(unread)], unread & (unread - 1)
                if limits.at_least <= value < limits.below:
                    self.readings[size], size = Reading(value, <int32_t>(scale * worth[word])), size + 1
        return size

    cdef void loosen(self, uint64_t* genome, Py_ssize_t index) noexcept nogil:
        """Drop a gene, or any of its bounds, named categories and "or missing", if that moves no row."""
        cdef Py_ssize_t n_codes = self.ees.attributes[index].n_codes, code
        cdef uint64_t* gene = genome + self.coding.offsets[index]
        cdef int64_t weight
        cdef Bounds bounds
        cdef bint names_members
        self.coding.cover(genome, index, self.payoffs.rows, self.others)
        weight = self.passing_weight(genome, index)
        if weight == self.ees.weigh_all(self.others):
            self.coding.generalise(genome, index)
            return
        if takes_missing(self.coding, genome, index):
            set_missing(self.coding, genome, index, False)
            set_missing(self.coding, genome, index, self.passing_weight(genome, index) != weight)
        if self.ees.attributes[index].is_category:
            names_members = 2 * count_words(gene, (n_codes + 63) // 64) <= n_codes
            for code in range(n_codes):
                if has_bit(gene, code) == names_members and self.coding.n_tests(genome, index) > 1:
                    flip_bit(gene, code)
                    if self.passing_weight(genome, index) != weight:
                        flip_bit(gene, code)
        elif self.coding.n_tests(genome, index) == 2:
            bounds = self.coding.bounds(index, gene[0])
            gene[0] = real_gene(bounds.at_least, INFINITY)
            if self.passing_weight(genome, index) != weight:
                gene[0] = real_gene(-INFINITY, bounds.below)
            if self.passing_weight(genome, index) != weight:
                gene[0] = real_gene(bounds.at_least, bounds.below)

    cdef int64_t passing_weight(self, const uint64_t* genome, Py_ssize_t index) noexcept nogil:
        self.coding.keep(genome, index, self.others, self.covered)
        return self.ees.weigh_all(self.covered)

    cdef void place_bounds(self, uint64_t* genome, Py_ssize_t index, int sign) noexcept nogil:
        cdef Py_ssize_t at = self.coding.offsets[index]
        cdef Bounds bounds = self.coding.bounds(index, genome[at])
        self.coding.cover(genome, index, self.payoffs.rows if sign else self.ees.everything, self.others)
        if bounds.at_least > -INFINITY:
            bounds.at_least = self.placed(index, self.others, bounds.at_least, Bounds(-INFINITY, bounds.below), -sign)
        if bounds.below < INFINITY:
            bounds.below = self.placed(index, self.others, bounds.below, Bounds(bounds.at_least, INFINITY), sign)
        genome[at] = real_gene(bounds.at_least, bounds.below)

    cdef float placed(
        self, Py_ssize_t index, const uint64_t* rows, float threshold, Bounds limits, int sign
    ) noexcept nogil:
        """Return the best round threshold near this one. ``sign`` is that of the worth of the rows under it."""
        cdef const Attribute* attribute = &self.ees.attributes[index]
        cdef Py_ssize_t n_readings, position, best, n_under, reach = 1, first, last
        cdef Py_ssize_t above = interval_of(attribute, threshold)
        cdef int64_t total, most
        # Read the intervals next to the threshold, and more until the best gap has a row on each side.
        while True:
            first, last = max(0, above - reach), min(attribute.n_codes - 1, above + reach - 1)
            self.ees.keep_codes(index, first, last, False, rows, self.covered)
            n_readings = self.read(index, rows, limits, self.payoffs.worth, sign, 0)
            qsort(self.readings, n_readings, sizeof(Reading), compare_readings)
            best = n_under = total = most = 0
            for position in range(n_readings):
                n_under += self.readings[position].value < threshold
            for position in range(1, n_readings + 1):
                total += self.readings[position - 1].worth
                if position < n_readings and self.readings[position].value == self.readings[position - 1].value:
                    continue
                # Among equals, the gap nearest to the present one wins.
                if total > most or (total == most and position <= n_under):
                    best, most = position, total
            if 0 < best < n_readings:
                return round_between(self.readings[best - 1].value, self.readings[best].value)
            if first == 0 and last == attribute.n_codes - 1:
                # Nothing is at stake on one side, so only round the bound.
                return self.placed(index, self.ees.everything, threshold, limits, 0) if sign else threshold
            reach *= 2


cdef int compare_readings(const void* one, const void* other) noexcept nogil:
    cdef float left = (<const Reading*>one).value, right = (<const Reading*>other).value
    return (left > right) - (left < right)

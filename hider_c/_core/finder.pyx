"""Find one good rule: grow it greedily, as FOIL does, and then climb one gene at a time."""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint64_t

from hider_c._core.arena cimport Arena
from hider_c._core.bits cimport copy_words, put_bit
from hider_c._core.generator cimport random_below, random_share
from hider_c._core.grow cimport Narrower
from hider_c._core.natural cimport Span, gene_of, is_tested, set_missing, span_of
from hider_c._core.payoffs cimport Balance, Payoffs, random_slot
from hider_c._core.pricing cimport AT_LEAST, BELOW, Pricing

import numpy as np

cdef enum:
    MAX_STEPS = 24

# More than the weight of all rows, so that no rule that is too long can win.
cdef int64_t PROHIBITIVE = 10_000_000_000
# The chance that a rule loses each of its conditions before it is grown again.
cdef double REGROWN_SHARE = 0.7


cdef struct Fit:
    # The worth that a gene covers, and that worth less the price of its tests.
    int64_t worth, profit


@cython.final
cdef class Finder:
    """One thread's search for the most profitable rule under ``payoffs``, of at most ``room`` comparisons."""

    def __cinit__(self, Pricing pricing not None):
        self.arena, self.pricing, self.coding, self.ees = Arena(), pricing, pricing.coding, pricing.coding.ees
        self.payoffs, self.genome_size, self.room = Payoffs(self.ees), self.coding.genome_size, -1
        self.narrower = Narrower(pricing, self.payoffs)
        self.tested = <Py_ssize_t*>self.arena.take(self.ees.n_attributes, sizeof(Py_ssize_t))
        self.covered = <uint64_t*>self.arena.take(self.ees.n_words, sizeof(uint64_t))
        self.regrown = <uint64_t*>self.arena.take(self.genome_size, sizeof(uint64_t))
        self.trial = <uint64_t*>self.arena.take(self.genome_size, sizeof(uint64_t))
        self.best_step = <uint64_t*>self.arena.take(self.genome_size, sizeof(uint64_t))
        self.answered = <uint64_t*>self.arena.take(self.ees.n_words, sizeof(uint64_t))

    def climbed(self, const uint64_t[::1] genome not None, const uint64_t[::1] right not None):
        """For tests: climb from a rule that stands before a list which gets the set ``right`` right."""
        cdef uint64_t[::1] result = np.array(genome)
        self.coding.check(genome)
        if right.shape[0] != self.ees.n_words:
            raise ValueError("the set does not fit the index")
        self.narrower.restart()
        self.payoffs.aim(genome[self.coding.label_at], self.ees.everything, &right[0])
        return self.climb(&result[0]), np.asarray(result)

    cdef double evaluate(self, uint64_t* genome) noexcept nogil:
        self.coding.cover(genome, -1, self.payoffs.rows, self.covered)
        return self.profit(genome, self.payoffs.value(self.covered))

    cdef double profit(self, const uint64_t* genome, double value) noexcept nogil:
        value -= PROHIBITIVE * self.shortfall(genome)
        if self.room >= 0:
            value -= PROHIBITIVE * max(0, self.pricing.size(genome) - self.room)
        return value - self.pricing.of_rule(genome)

    cdef double shortfall(self, const uint64_t* genome) noexcept nogil:
        """Return the share that the rule lacks of the least weight that it must answer."""
        cdef double least = self.pricing.least_weight[self.payoffs.label]
        if not least:
            return 0
        self.coding.cover(genome, -1, self.payoffs.reach, self.answered)
        return max(0, 1 - self.ees.weigh_all(self.answered) / least)

    cdef double search(self, uint64_t* genome, Py_ssize_t slot) noexcept nogil:
        """Improve a rule or, with a slot, grow one around that row. Return its profit."""
        self.narrower.restart()
        if slot >= 0:
            self.grow(genome, slot)
        else:
            copy_words(self.regrown, genome, self.genome_size)
            if self.regrow(self.regrown) > self.evaluate(genome):
                copy_words(genome, self.regrown, self.genome_size)
        return self.climb(genome)

    cdef double grow(self, uint64_t* genome, Py_ssize_t slot) noexcept nogil:
        """Add conditions that keep one row, and keep the most profitable stage on the way."""
        cdef double profit, best = -INFINITY
        cdef Py_ssize_t index = 0
        cdef Balance balance
        copy_words(self.trial, genome, self.genome_size)
        self.coding.cover(genome, -1, self.payoffs.rows, self.covered)
        for _ in range(MAX_STEPS):
            balance = self.payoffs.balance(self.covered)
            profit = self.profit(self.trial, balance.won - balance.lost)
            if profit > best and self.coding.list_tested(self.trial, self.tested):
                best = profit
                copy_words(genome, self.trial, self.genome_size)
            # From here it would take more than one flawless test to do better.
            if profit + balance.lost - 1.5 * self.pricing.of_test(self.payoffs.label, index) <= best:
                break
            index = self.narrower.narrow(self.trial, slot, self.covered, balance, &self.state)
            if index < 0:
                break
            self.coding.keep(self.trial, index, self.covered, self.covered)
        return best if best > -INFINITY else self.evaluate(genome)

    cdef double regrow(self, uint64_t* genome) noexcept nogil:
        cdef Py_ssize_t position, slot
        for position in range(self.coding.list_tested(genome, self.tested)):
            if random_share(&self.state) < REGROWN_SHARE:
                self.coding.generalise(genome, self.tested[position])
        self.coding.cover(genome, -1, self.payoffs.rows, self.covered)
        slot = random_slot(self.ees, self.covered, self.payoffs.first_word, self.payoffs.end_word, &self.state)
        return self.grow(genome, slot) if slot >= 0 else self.evaluate(genome)

    cdef double climb(self, uint64_t* genome) noexcept nogil:
        """Change one gene at a time until none can be bettered, and return the profit."""
        cdef double profit = self.widen(genome), refitted
        for _ in range(MAX_STEPS):
            refitted = self.refit_tests(genome, profit)
            profit = self.add_test(genome, refitted)
            if profit == refitted:
                break
        return profit

    cdef double widen(self, uint64_t* genome) noexcept nogil:
        """Move bounds outwards, an interval at a time, while the rule answers too few rows. Return its profit."""
        cdef Py_ssize_t position, index, at, n_codes, side
        cdef double profit = self.evaluate(genome), found
        cdef Span span
        while self.shortfall(genome):
            profit = -INFINITY
            for position in range(self.coding.list_tested(genome, self.tested)):
                index = self.tested[position]
                at, n_codes = self.coding.offsets[index], self.ees.attributes[index].n_codes
                span = span_of(genome[at], n_codes)
                for side in range(2):
                    copy_words(self.trial, genome, self.genome_size)
                    if self.ees.attributes[index].is_category or span.last - span.first + 2 >= n_codes:
                        self.coding.generalise(self.trial, index)
                    elif 0 <= span.first - side and span.last + 1 - side < n_codes:
                        self.trial[at] = gene_of(span.first - side, span.last + 1 - side, n_codes)
                    else:
                        continue
                    if (found := self.evaluate(self.trial)) > profit:
                        profit = found
                        copy_words(self.best_step, self.trial, self.genome_size)
            if profit == -INFINITY:
                return self.evaluate(genome)
            copy_words(genome, self.best_step, self.genome_size)
        return profit

    cdef double refit_tests(self, uint64_t* genome, double profit) noexcept nogil:
        cdef Py_ssize_t n_tested = self.coding.list_tested(genome, self.tested), n_settled = 0, index
        cdef Py_ssize_t position = random_below(&self.state, n_tested)
        cdef double found
        while n_settled < n_tested:
            position = position + 1 if position + 1 < n_tested else 0
            index = self.tested[position]
            self.coding.cover(genome, index, self.payoffs.rows, self.covered)
            self.payoffs.tally_one(self.covered, index)
            copy_words(self.trial, genome, self.genome_size)
            found = self.profit(self.trial, self.fit_gene(self.trial, index))
            n_settled += 1
            if found > profit + 1:
                profit, n_settled = found, 1
                copy_words(genome, self.trial, self.genome_size)
        return profit

    cdef double add_test(self, uint64_t* genome, double profit) noexcept nogil:
        cdef Py_ssize_t index
        cdef double found
        self.coding.cover(genome, -1, self.payoffs.rows, self.covered)
        if self.payoffs.balance(self.covered).lost <= self.pricing.of_test(self.payoffs.label, self.pricing.cheapest):
            return profit
        self.payoffs.tally(self.covered, self.narrower.attributes, self.ees.n_attributes, 0, &self.state)
        copy_words(self.trial, genome, self.genome_size)
        copy_words(self.best_step, genome, self.genome_size)
        for index in range(self.ees.n_attributes):
            if is_tested(self.coding, genome, index):
                continue
            found = self.fit_gene(self.trial, index)
            if is_tested(self.coding, self.trial, index) and (found := self.profit(self.trial, found)) > profit + 1:
                profit = found
                copy_words(self.best_step, self.trial, self.genome_size)
            self.coding.generalise(self.trial, index)
        copy_words(genome, self.best_step, self.genome_size)
        return profit

    cdef int64_t fit_gene(self, uint64_t* genome, Py_ssize_t index) noexcept nogil:
        """Set the gene that gives the most profit on the last tally, and return the worth that it covers."""
        cdef const int32_t* won = self.payoffs.won + self.payoffs.bins_at[index]
        cdef const int32_t* lost = self.payoffs.lost + self.payoffs.bins_at[index]
        cdef Py_ssize_t n_codes = self.ees.attributes[index].n_codes, code
        cdef Py_ssize_t label = self.payoffs.label
        cdef double test = self.pricing.of_test(label, index) + 1
        cdef int64_t low = <int64_t>min(test + self.pricing.side_cost(label, index, AT_LEAST), <double>PROHIBITIVE)
        cdef int64_t high = <int64_t>min(test + self.pricing.side_cost(label, index, BELOW), <double>PROHIBITIVE)
        cdef int64_t missing = won[n_codes] - lost[n_codes], total = missing
        cdef double missing_profit = max(0, missing - self.pricing.of_missing(label))
        cdef uint64_t* gene = genome + self.coding.offsets[index]
        cdef Fit fit
        for code in range(n_codes):
            total += won[code] - lost[code]
        if self.ees.attributes[index].is_category:
            fit = best_subset(won, lost, n_codes, low, high, gene)
        else:
            fit = best_run(won, lost, n_codes, low, high, gene)
        if not is_tested(self.coding, genome, index) or fit.profit + missing_profit <= total:
            self.coding.generalise(genome, index)
            return total
        set_missing(self.coding, genome, index, missing_profit > 0)
        return fit.worth + (missing if missing_profit > 0 else 0)


cdef inline Fit best_run(
    const int32_t* won, const int32_t* lost, Py_ssize_t n_codes, int64_t low, int64_t high, uint64_t* gene
) noexcept nogil:
    """Find the maximum-sum run of intervals, where each end inside the range costs a test."""
    cdef Py_ssize_t code, first = 0, best_first = 0, best_last = 0
    cdef int64_t total = 0, floor = 0, best = -4 * PROHIBITIVE, profit
    for code in range(n_codes):
        total += won[code] - lost[code]
        profit = total - floor - (high if code < n_codes - 1 else 0)
        if profit > best:
            best, best_first, best_last = profit, first, code
        if total + low < floor:
            floor, first = total + low, code + 1
    gene[0] = gene_of(best_first, best_last, n_codes)
    return Fit(best + low * (best_first > 0) + high * (best_last < n_codes - 1), best)


cdef inline Fit best_subset(
    const int32_t* won, const int32_t* lost, Py_ssize_t n_codes, int64_t low, int64_t high, uint64_t* gene
) noexcept nogil:
    """Either each member pays for its place in "in", or each outsider for its place in "not in"."""
    cdef Py_ssize_t code, n_members = 0
    cdef int64_t naming_members = 0, naming_others = 0, covered = 0, worth, floor
    for code in range(n_codes):
        worth = won[code] - lost[code]
        naming_members, naming_others = naming_members + max(worth - low, 0), naming_others + max(worth, -high)
    floor = low if naming_members > naming_others else -high
    for code in range(n_codes):
        worth = won[code] - lost[code]
        put_bit(gene, code, worth > floor)
        covered, n_members = covered + worth * (worth > floor), n_members + (worth > floor)
    return Fit(covered, max(naming_members, naming_others) if n_members else -4 * PROHIBITIVE)

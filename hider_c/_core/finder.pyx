"""Find one good rule: grow a few greedily, evolve them, and climb from the winner."""

cimport cython
from libc.math cimport INFINITY, sqrtf
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.stdlib cimport qsort
from libc.string cimport memcpy

from hider_c._core.bits cimport copy_words, count_words, flip_bit, has_bit, put_bit
from hider_c._core.chance cimport random_below, random_share
from hider_c._core.ees cimport Attribute
from hider_c._core.evolve cimport Evolution
from hider_c._core.natural cimport Span, gene_of, is_tested, set_missing, span_of, takes_missing
from hider_c._core.pricing cimport Pricing
from hider_c._core.stakes cimport Balance, Stakes, random_slot

cdef enum:
    MAX_STEPS = 24

# More than the weight of all rows, so that no rule that is too long can win.
cdef double OVERSIZE = 1e10


@cython.final
cdef class Finder(Evolution):
    """One thread's search for the most profitable rule under ``stakes``, of at most ``room`` comparisons."""

    def __cinit__(self, Pricing pricing not None, Py_ssize_t max_size):
        cdef Py_ssize_t index, most_codes = 0
        self.prepare(pricing.coding, max_size, 0)
        self.pricing, self.stakes, self.max_size = pricing, Stakes(self.ees), max_size
        self.K = &pricing.K[0]
        self.mutation, self.extreme_mutation = self.K[2], self.K[3]
        self.by_tournament = self.mutates_tested_only = True
        self.shuffled = <Py_ssize_t*>self.arena.take(self.ees.n_attributes, sizeof(Py_ssize_t))
        for index in range(self.ees.n_attributes):
            most_codes = max(most_codes, self.ees.attributes[index].n_codes + 1)
        self.trial = <uint64_t*>self.arena.take(self.genome_size, sizeof(uint64_t))
        self.best_step = <uint64_t*>self.arena.take(self.genome_size, sizeof(uint64_t))
        self.kept_won = <float*>self.arena.take(most_codes, sizeof(float))
        self.kept_lost = <float*>self.arena.take(most_codes, sizeof(float))
        self.gains = <float*>self.arena.take(most_codes, sizeof(float))
        self.ranking = <Ranked*>self.arena.take(most_codes, sizeof(Ranked))

    cdef double evaluate(self, uint64_t* genome) noexcept nogil:
        self.coding.cover(genome, -1, self.stakes.rows, self.covered)
        return self.profit(genome, self.stakes.value(self.covered))

    cdef double profit(self, const uint64_t* genome, double value) noexcept nogil:
        if self.room >= 0:
            value -= OVERSIZE * max(0, self.coding.n_comparisons(genome) - self.room)
        return value - self.pricing.of_rule(genome)

    cdef double search(self, uint64_t* genome, Py_ssize_t slot, Py_ssize_t n_grown, Py_ssize_t n_given, Py_ssize_t generations) noexcept nogil:
        """Improve a rule, or with a ``slot`` start one from that row. Return its profit."""
        cdef Py_ssize_t member, position, index, length = self.genome_size
        cdef uint64_t* sibling
        for index in range(self.ees.n_attributes):
            self.shuffled[index] = index
        copy_words(self.genomes, genome, length)
        self.fitness[0] = self.evaluate(genome) if slot < 0 else self.grow(self.genomes, slot)
        for member in range(1, 1 + n_given):
            self.fitness[member] = self.evaluate(self.genomes + member * length)
        self.size = 1 + n_given
        for member in range(1 + n_given, 1 + n_given + n_grown):
            # A sibling shares some of the best rule's conditions, or at least one of its rows.
            sibling = self.genomes + member * length
            copy_words(sibling, self.genomes + (self.fittest() if self.K[12] else 0) * length, length)
            for position in range(self.coding.list_tested(sibling, self.tested)):
                if random_share(&self.state) < self.K[4]:
                    self.coding.generalise(sibling, self.tested[position])
            self.coding.cover(sibling, -1, self.stakes.rows, self.covered)
            slot = random_slot(self.ees, self.covered, self.stakes.first_word, self.stakes.end_word, &self.state)
            self.fitness[member] = self.grow(sibling, slot) if slot >= 0 else self.evaluate(sibling)
            self.size += 1
        if generations:
            for member in range(self.size, self.max_size):
                copy_words(self.genomes + member * length, self.genomes + (member % self.size) * length, length)
                self.fitness[member] = self.fitness[member % self.size]
            self.size = self.max_size
            for _ in range(generations):
                self.breed()
        copy_words(genome, self.genomes + self.fittest() * length, length)
        return self.climb(genome)

    cdef double grow(self, uint64_t* genome, Py_ssize_t slot) noexcept nogil:
        """Add conditions that keep one row, by information gain. Keep the most profitable stage."""
        cdef double profit, best = -INFINITY
        cdef Py_ssize_t index = 0
        cdef Balance balance
        copy_words(self.trial, genome, self.genome_size)
        self.coding.cover(genome, -1, self.stakes.rows, self.covered)
        for _ in range(MAX_STEPS):
            balance = self.stakes.balance(self.covered)
            profit = self.profit(self.trial, balance.won - balance.lost)
            if profit > best and self.coding.list_tested(self.trial, self.tested):
                best = profit
                copy_words(genome, self.trial, self.genome_size)
            # Not even a pure rule could do better from here.
            if profit + balance.lost - self.K[13] * self.pricing.of_test(self.stakes.label, index) <= best:
                break
            if not self.narrow(self.trial, slot, balance.won, balance.lost, &index):
                break
            self.coding.keep(self.trial, index, self.covered, self.covered)
        return best if best > -INFINITY else self.evaluate(genome)

    cdef bint narrow(self, uint64_t* genome, Py_ssize_t slot, float won, float lost, Py_ssize_t* chosen) noexcept nogil:
        """Take the best next step among a random half of the attributes, judged on a sample."""
        cdef Py_ssize_t n_attributes = self.ees.n_attributes, position, other, index, code, own, n_steps, step, at
        cdef Py_ssize_t n_tried = min(n_attributes, max(<Py_ssize_t>self.K[5], <Py_ssize_t>(self.K[6] * n_attributes)))
        cdef const Attribute* attribute
        cdef const int32_t* won_bins
        cdef const int32_t* lost_bins
        cdef float* kept_won = self.kept_won
        cdef float* kept_lost = self.kept_lost
        cdef float* gains = self.gains
        cdef float best = 0, won_scale, lost_scale, prior = self.ees.unit * self.K[7], before, w, l
        cdef int32_t won_sum, lost_sum, won_start, lost_start
        cdef bint or_missing
        cdef Span span
        cdef Balance read
        for position in range(n_tried):
            other = position + random_below(&self.state, n_attributes - position)
            self.shuffled[position], self.shuffled[other] = self.shuffled[other], self.shuffled[position]
        read = self.stakes.tally(self.covered, self.shuffled, n_tried, <Py_ssize_t>self.K[8], &self.state)
        if read.won == 0 or read.lost == 0:
            return False
        won_scale, lost_scale = won / read.won, self.K[9] * lost / read.lost
        lost *= self.K[9]
        before = rough_log((won + lost + prior) / won)
        for position in range(n_tried):
            index = self.shuffled[position]
            attribute, at = &self.ees.attributes[index], self.coding.offsets[index]
            won_bins, lost_bins = self.stakes.won + self.stakes.bins_at[index], self.stakes.lost + self.stakes.bins_at[index]
            own = self.ees.codes[slot * n_attributes + index]
            if own == attribute.n_codes:
                continue
            or_missing = won_bins[attribute.n_codes] * won_scale * lost > lost_bins[attribute.n_codes] * lost_scale * won
            won_start, lost_start = or_missing * won_bins[attribute.n_codes], or_missing * lost_bins[attribute.n_codes]
            # Each step lists what is left after it. Step 0 keeps the least.
            if attribute.is_category:
                n_steps = 0
                for code in range(attribute.n_codes):
                    if won_bins[code] or code == own:
                        self.ranking[n_steps] = Ranked(-1 if code == own else (lost_bins[code] + prior) / won_bins[code], code)
                        n_steps += 1
                sort_ranked(self.ranking, n_steps)
                won_sum, lost_sum = won_start, lost_start
                for step in range(n_steps):
                    won_sum, lost_sum = won_sum + won_bins[self.ranking[step].code], lost_sum + lost_bins[self.ranking[step].code]
                    kept_won[step], kept_lost[step] = won_sum, lost_sum
                n_steps = min(n_steps, attribute.n_codes - 1)
            else:
                span = span_of(genome[at], attribute.n_codes)
                n_steps = span.last - span.first
                won_sum, lost_sum = read.won - won_bins[attribute.n_codes] + won_start, read.lost - lost_bins[attribute.n_codes] + lost_start
                for code in range(span.first, own):
                    won_sum, lost_sum = won_sum - won_bins[code], lost_sum - lost_bins[code]
                    kept_won[code - span.first], kept_lost[code - span.first] = won_sum, lost_sum
                won_sum, lost_sum = read.won - won_bins[attribute.n_codes] + won_start, read.lost - lost_bins[attribute.n_codes] + lost_start
                for code in range(span.last, own, -1):
                    won_sum, lost_sum = won_sum - won_bins[code], lost_sum - lost_bins[code]
                    kept_won[code - 1 - span.first], kept_lost[code - 1 - span.first] = won_sum, lost_sum
            if self.K[10] == 0:
                for step in range(n_steps):
                    w, l = kept_won[step] * won_scale, kept_lost[step] * lost_scale
                    gains[step] = w * (before - rough_log((w + l + prior) / (w + <float>1)))
            elif self.K[10] == 1:
                for step in range(n_steps):
                    w, l = kept_won[step] * won_scale, kept_lost[step] * lost_scale
                    gains[step] = sqrtf(w) - sqrtf(l + prior) - (sqrtf(won) - sqrtf(lost + prior))
            else:
                for step in range(n_steps):
                    w, l = kept_won[step] * won_scale, kept_lost[step] * lost_scale
                    gains[step] = (w * lost - l * won) / sqrtf(w + l + prior)
            other = -1
            for step in range(n_steps):
                if gains[step] > best:
                    best, other = gains[step], step
            if other < 0:
                continue
            chosen[0] = index
            copy_words(self.best_step, genome, self.genome_size)
            if attribute.is_category:
                for step in range(at, self.coding.offsets[index + 1]):
                    self.best_step[step] = 0
                for step in range(other + 1):
                    flip_bit(self.best_step + at, self.ranking[step].code)
            elif span.first + other < own:
                self.best_step[at] = gene_of(span.first + other + 1, span.last, attribute.n_codes)
            else:
                self.best_step[at] = gene_of(span.first, span.first + other, attribute.n_codes)
            set_missing(self.coding, self.best_step, index, or_missing)
        if best > 0:
            copy_words(genome, self.best_step, self.genome_size)
        return best > 0

    cdef double climb(self, uint64_t* genome) noexcept nogil:
        """Give each tested attribute its best gene, the others held fixed, and add tests that pay."""
        cdef Py_ssize_t n_tested, position, index, best_index, n_settled, n_attributes = self.ees.n_attributes
        cdef double profit = self.evaluate(genome), found, best
        cdef Balance balance
        for _ in range(MAX_STEPS):
            n_tested = self.coding.list_tested(genome, self.tested)
            position, n_settled = random_below(&self.state, n_tested), 0
            while n_settled < n_tested:
                position = position + 1 if position + 1 < n_tested else 0
                index = self.tested[position]
                self.coding.cover(genome, index, self.stakes.rows, self.covered)
                self.stakes.tally(self.covered, &index, 1, 0, &self.state)
                copy_words(self.trial, genome, self.genome_size)
                found = self.profit(self.trial, self.fit_gene(self.trial, index))
                n_settled += 1
                if found > profit + 1:
                    profit, n_settled = found, 1
                    copy_words(genome, self.trial, self.genome_size)
            self.coding.cover(genome, -1, self.stakes.rows, self.covered)
            balance = self.stakes.balance(self.covered)
            if balance.lost <= self.pricing.of_test(self.stakes.label, 0) or self.K[11] == 0:
                break
            self.stakes.tally(self.covered, self.shuffled, n_attributes, 0, &self.state)
            best, best_index = profit + 1, -1
            copy_words(self.trial, genome, self.genome_size)
            for index in range(n_attributes):
                if is_tested(self.coding, genome, index):
                    continue
                found = self.fit_gene(self.trial, index)
                if is_tested(self.coding, self.trial, index) and (found := self.profit(self.trial, found)) > best:
                    best, best_index = found, index
                    copy_words(self.best_step, self.trial, self.genome_size)
                self.coding.generalise(self.trial, index)
            if best_index < 0:
                break
            profit = best
            copy_words(genome, self.best_step, self.genome_size)
        return profit

    cdef double fit_gene(self, uint64_t* genome, Py_ssize_t index) noexcept nogil:
        """Set the gene that gives the most profit on the last tally, and return the worth that it covers."""
        cdef const Attribute* attribute = &self.ees.attributes[index]
        cdef const int32_t* won = self.stakes.won + self.stakes.bins_at[index]
        cdef const int32_t* lost = self.stakes.lost + self.stakes.bins_at[index]
        cdef Py_ssize_t size = attribute.n_codes, code, first = 0, best_first = 0, best_last = size - 1, n_members = 0
        cdef int64_t price = <int64_t>min(self.pricing.of_test(self.stakes.label, index), OVERSIZE) + 1
        cdef int64_t missing = won[size] - lost[size], total = 0, floor = 0, best = -(1LL << 60), score, worth
        cdef int64_t naming_in = 0, naming_out = 0, covered = 0
        cdef bint or_missing = missing > self.pricing.of_missing(self.stakes.label)
        cdef uint64_t* gene = genome + self.coding.offsets[index]
        self.coding.generalise(genome, index)
        if attribute.is_category:
            # Either each member pays for its place in the set, or each outsider for its place in "not in".
            for code in range(size):
                worth = won[code] - lost[code]
                total, naming_in, naming_out = total + worth, naming_in + max(worth - price, 0), naming_out + max(worth, -price)
            best, floor = (naming_in, price) if naming_in > naming_out else (naming_out, -price)
            for code in range(size):
                worth = won[code] - lost[code]
                put_bit(gene, code, worth > floor)
                covered, n_members = covered + worth * (worth > floor), n_members + (worth > floor)
            if n_members == 0:
                best = -(1LL << 60)
        else:
            # The maximum-sum run, where each end inside the range costs a test.
            for code in range(size):
                total += won[code] - lost[code]
                score = total - floor - (price if code < size - 1 else 0)
                if score > best:
                    best, best_first, best_last = score, first, code
                if total + price < floor:
                    floor, first = total + price, code + 1
            gene[0] = gene_of(best_first, best_last, size)
            covered = best + price * ((best_first > 0) + (best_last < size - 1))
        if not is_tested(self.coding, genome, index) or best + or_missing * (missing - self.pricing.of_missing(self.stakes.label)) <= total + missing:
            self.coding.generalise(genome, index)
            return total + missing
        set_missing(self.coding, genome, index, or_missing)
        return covered + or_missing * missing


cdef inline float rough_log(float number) noexcept nogil:
    """A base-2 logarithm within 0.001. It vectorises, and unlike libm's it is the same everywhere."""
    cdef int32_t bits, exponent
    cdef float fraction
    memcpy(&bits, &number, sizeof(float))
    exponent, bits = (bits >> 23) - 127, (bits & 0x007fffff) | 0x3f800000
    memcpy(&fraction, &bits, sizeof(float))
    fraction -= <float>1
    return exponent + fraction * (<float>1.42286 + fraction * (<float>-0.58208 + fraction * <float>0.15922))


cdef int compare_ranked(const void* one, const void* other) noexcept nogil:
    cdef const Ranked* left = <const Ranked*>one
    cdef const Ranked* right = <const Ranked*>other
    return (left.key > right.key) - (left.key < right.key) if left.key != right.key else left.code - right.code


cdef inline void sort_ranked(Ranked* ranking, Py_ssize_t size) noexcept nogil:
    qsort(ranking, size, sizeof(Ranked), compare_ranked)

"""One step of greedy growth: the condition with the highest information gain that keeps a chosen row."""

cimport cython
from libc.stdint cimport int32_t, uint64_t
from libc.stdlib cimport qsort
from libc.string cimport memcpy, memset

from hider_c._core.arena cimport Arena
from hider_c._core.bits cimport copy_words, flip_bit
from hider_c._core.generator cimport random_below
from hider_c._core.natural cimport Span, gene_of, set_missing, span_of
from hider_c._core.payoffs cimport Balance, Payoffs
from hider_c._core.pricing cimport AT_LEAST, BELOW, Pricing

cdef enum:
    # Growth only has to point the way, so this many rows of each kind are enough.
    SAMPLE_SIZE = 256
    FEWEST_TRIED = 4
    SORTED_BY_HAND = 16


@cython.final
cdef class Narrower:
    def __cinit__(self, Pricing pricing not None, Payoffs payoffs not None):
        cdef Py_ssize_t index, most_codes = 0
        self.arena, self.coding, self.pricing, self.payoffs = Arena(), pricing.coding, pricing, payoffs
        for index in range(self.coding.n_attributes):
            most_codes = max(most_codes, self.coding.attributes[index].n_codes)
        self.attributes = <Py_ssize_t*>self.arena.take(self.coding.n_attributes, sizeof(Py_ssize_t))
        self.best_step = <uint64_t*>self.arena.take(self.coding.genome_size, sizeof(uint64_t))
        self.kept_won = <float*>self.arena.take(most_codes, sizeof(float))
        self.kept_lost = <float*>self.arena.take(most_codes, sizeof(float))
        self.gains = <float*>self.arena.take(most_codes, sizeof(float))
        self.ranking = <Ranked*>self.arena.take(most_codes, sizeof(Ranked))

    cdef void restart(self) noexcept nogil:
        """Undo the shuffles, so that a search does not depend on which thread ran the last one."""
        cdef Py_ssize_t index
        for index in range(self.coding.n_attributes):
            self.attributes[index] = index

    cdef Py_ssize_t narrow(
        self, uint64_t* genome, Py_ssize_t slot, const uint64_t* covered, Balance balance, uint64_t* state
    ) noexcept nogil:
        """Take the best step among a random two thirds of the attributes. Return its attribute, or -1."""
        cdef Py_ssize_t n_attributes = self.coding.n_attributes, position, other, index, own, n_codes, n_steps, step
        cdef Py_ssize_t n_tried = min(n_attributes, max(<Py_ssize_t>FEWEST_TRIED, 2 * n_attributes // 3))
        cdef Py_ssize_t chosen = -1, best_step, n_low, label = self.payoffs.label
        cdef const float* kept_won = self.kept_won
        cdef const float* kept_lost = self.kept_lost
        cdef float* gains = self.gains
        cdef float one_row = self.coding.ees.unit, best, won, lost, won_scale, lost_scale, before, price, low, high
        cdef Balance read, missing, taken
        cdef bint or_missing
        # A first test need gain nothing, or an exclusive or could never be begun.
        best = 0 if self.coding.n_comparisons(genome) else -2 * one_row
        for position in range(n_tried):
            other = position + random_below(state, n_attributes - position)
            self.attributes[position], self.attributes[other] = self.attributes[other], self.attributes[position]
        read = self.payoffs.tally(covered, self.attributes, n_tried, SAMPLE_SIZE, state)
        if read.won == 0 or read.lost == 0:
            return -1
        won_scale, lost_scale = <float>balance.won / read.won, <float>balance.lost / read.lost
        before = rough_log((balance.won + balance.lost + one_row) / balance.won)
        for position in range(n_tried):
            index = self.attributes[position]
            own, n_codes = self.coding.ees.codes[slot * n_attributes + index], self.coding.attributes[index].n_codes
            if own == n_codes:
                continue
            other = self.payoffs.bins_at[index] + n_codes
            missing = Balance(self.payoffs.won[other], self.payoffs.lost[other])
            or_missing = missing.won * read.lost > missing.lost * read.won
            if self.coding.attributes[index].is_category:
                n_steps = self.list_subsets(index, own, missing if or_missing else Balance(0, 0))
                n_low = n_codes // 2
            else:
                taken = read if or_missing else Balance(read.won - missing.won, read.lost - missing.lost)
                n_steps = self.list_bounds(index, genome[self.coding.offsets[index]], own, taken)
                n_low = own - span_of(genome[self.coding.offsets[index]], n_codes).first
            low, high = self.pricing.side_cost(label, index, AT_LEAST), self.pricing.side_cost(label, index, BELOW)
            for step in range(n_steps):
                won, lost = kept_won[step] * won_scale, kept_lost[step] * lost_scale
                gains[step] = won * (before - rough_log((won + lost + one_row) / (won + <float>1)))
                gains[step] -= low if step < n_low else high
            if self.coding.attributes[index].is_category:
                # Unpriced, a set of many rare categories would fit any labels.
                price = 2 * self.pricing.of_test(label, index)
                for step in range(n_steps):
                    gains[step] -= price * min(step, n_codes - step - 2)
            best_step = -1
            for step in range(n_steps):
                if gains[step] > best:
                    best, best_step = gains[step], step
            if best_step >= 0:
                chosen = index
                copy_words(self.best_step, genome, self.coding.genome_size)
                self.take_step(self.best_step, index, own, best_step)
                set_missing(self.coding, self.best_step, index, or_missing)
        if chosen >= 0:
            copy_words(genome, self.best_step, self.coding.genome_size)
        return chosen

    cdef Py_ssize_t list_subsets(self, Py_ssize_t index, Py_ssize_t own, Balance missing) noexcept nogil:
        """List what each step keeps. Step i keeps the row's own category and the i purest others."""
        cdef const int32_t* won = self.payoffs.won + self.payoffs.bins_at[index]
        cdef const int32_t* lost = self.payoffs.lost + self.payoffs.bins_at[index]
        cdef Py_ssize_t code, step, n_ranked = 0, n_codes = self.coding.attributes[index].n_codes
        cdef Balance kept = missing
        cdef float impurity
        for code in range(n_codes):
            if won[code] or code == own:
                impurity = -1 if code == own else (lost[code] + self.coding.ees.unit) / won[code]
                self.ranking[n_ranked] = Ranked(impurity, code)
                n_ranked += 1
        sort_ranked(self.ranking, n_ranked)
        for step in range(n_ranked):
            code = self.ranking[step].code
            kept = Balance(kept.won + won[code], kept.lost + lost[code])
            self.kept_won[step], self.kept_lost[step] = kept.won, kept.lost
        return min(n_ranked, n_codes - 1)

    cdef Py_ssize_t list_bounds(self, Py_ssize_t index, uint64_t gene, Py_ssize_t own, Balance whole) noexcept nogil:
        """List what each step keeps. Step i takes the gene's i-th inner cut, and keeps the row's side of it."""
        cdef const int32_t* won = self.payoffs.won + self.payoffs.bins_at[index]
        cdef const int32_t* lost = self.payoffs.lost + self.payoffs.bins_at[index]
        cdef Span span = span_of(gene, self.coding.attributes[index].n_codes)
        cdef float* kept_won = self.kept_won
        cdef float* kept_lost = self.kept_lost
        cdef int32_t won_left = whole.won, lost_left = whole.lost
        cdef Py_ssize_t code
        for code in range(span.first, own):
            won_left, lost_left = won_left - won[code], lost_left - lost[code]
            kept_won[code - span.first], kept_lost[code - span.first] = won_left, lost_left
        won_left, lost_left = whole.won, whole.lost
        for code in range(span.last, own, -1):
            won_left, lost_left = won_left - won[code], lost_left - lost[code]
            kept_won[code - 1 - span.first], kept_lost[code - 1 - span.first] = won_left, lost_left
        return span.last - span.first

    cdef void take_step(self, uint64_t* genome, Py_ssize_t index, Py_ssize_t own, Py_ssize_t step) noexcept nogil:
        cdef Py_ssize_t n_codes = self.coding.attributes[index].n_codes, rank
        cdef uint64_t* gene = genome + self.coding.offsets[index]
        cdef Span span
        if self.coding.attributes[index].is_category:
            memset(gene, 0, (self.coding.offsets[index + 1] - self.coding.offsets[index]) * sizeof(uint64_t))
            for rank in range(step + 1):
                flip_bit(gene, self.ranking[rank].code)
            return
        span = span_of(gene[0], n_codes)
        if span.first + step < own:
            gene[0] = gene_of(span.first + step + 1, span.last, n_codes)
        else:
            gene[0] = gene_of(span.first, span.first + step, n_codes)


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
    cdef Ranked left = (<const Ranked*>one)[0], right = (<const Ranked*>other)[0]
    return left.code - right.code if left.key == right.key else 1 if left.key > right.key else -1


cdef inline void sort_ranked(Ranked* ranking, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t index, hole
    if size > SORTED_BY_HAND:
        qsort(ranking, size, sizeof(Ranked), compare_ranked)
        return
    # Most columns have a handful of categories, for which a call of qsort costs more than the sorting.
    for index in range(1, size):
        hole = index
        while hole and ranking[hole - 1].key > ranking[hole].key:
            ranking[hole - 1], ranking[hole], hole = ranking[hole], ranking[hole - 1], hole - 1

"""Improve a whole rule list in rounds: propose changes side by side, then apply those that pay."""

cimport cython
from libc.stdint cimport int64_t, uint64_t

from hider_c._core.arena cimport Arena
from hider_c._core.bits cimport copy_words, has_bit
from hider_c._core.ees cimport Ees
from hider_c._core.finder cimport Finder
from hider_c._core.generator cimport random_below, random_share, random_word, scramble
from hider_c._core.natural cimport Natural
from hider_c._core.payoffs cimport random_slot, trace_back
from hider_c._core.pricing cimport Pricing

import numpy as np

cdef enum Change:
    NOTHING, INSERT, REFIT

cdef enum:
    POSITIONS_TRIED = 12
    MEMO_SIZE = 8192


cdef struct Proposal:
    Change change
    Py_ssize_t position, slot
    uint64_t state
    double profit
    Py_ssize_t next  # The next best proposal for the same position, or -1.


@cython.final
cdef class Refiner:
    """A rule list under improvement.

    A round is ``plan``, then ``propose`` on any number of threads, then ``apply``. Each proposal has its own
    random numbers and sees the list as it was, so the result does not depend on the threads.
    """

    cdef Natural coding
    cdef Ees ees
    cdef Pricing pricing
    cdef Arena arena, round_arena
    cdef cython.pymutex lock
    cdef uint64_t state
    cdef Py_ssize_t capacity, n_proposals, n_taken, n_kept
    cdef uint64_t* genomes
    cdef uint64_t* revised
    cdef uint64_t* reach  # Set p has the rows that no rule before p covers.
    cdef uint64_t* right  # Set p has the rows that the rules from p on would get right.
    cdef uint64_t* scratch
    cdef Proposal* proposals
    cdef uint64_t* proposed
    cdef Py_ssize_t* first_proposal
    cdef bint appends, forced
    cdef uint64_t[::1] examined
    cdef Py_ssize_t next_class
    cdef readonly Py_ssize_t n_rules, n_comparisons, default
    cdef readonly double errors
    cdef public Py_ssize_t max_rules, max_comparisons
    cdef public bint keeps_default

    def __cinit__(self, Pricing pricing not None, uint64_t seed):
        self.pricing, self.coding, self.ees, self.state = pricing, pricing.coding, pricing.coding.ees, seed
        self.max_rules = self.max_comparisons = -1
        self.examined = np.zeros(MEMO_SIZE, dtype=np.uint64)
        self.load(self.rules(), self.ees.heaviest_class(self.ees.everything))

    def load(self, const uint64_t[:, ::1] genomes not None, Py_ssize_t default):
        """Replace the list. The default rule has no genome."""
        cdef Py_ssize_t position
        if not 0 <= default < self.ees.n_classes:
            raise ValueError("the default class is out of range")
        for position in range(genomes.shape[0]):
            self.coding.check(genomes[position])
        self.n_rules = self.n_proposals = 0
        self.reserve(genomes.shape[0])
        self.n_rules, self.default = genomes.shape[0], default
        with nogil:
            for position in range(self.n_rules):
                copy_words(self.rule(position), &genomes[position, 0], self.coding.genome_size)
            self.trace()

    def rules(self):
        if self.n_rules == 0:
            return np.empty((0, self.coding.genome_size), dtype=np.uint64)
        return np.array(<uint64_t[:self.n_rules, :self.coding.genome_size]>self.genomes)

    def price(self):
        cdef Py_ssize_t position
        cdef double price = 0
        for position in range(self.n_rules):
            price += self.pricing.of_rule(self.rule(position))
        return price

    def bits(self):
        """Return the length of the list, whatever its prices. There must be no surcharge."""
        cdef Py_ssize_t position
        cdef const uint64_t* genome
        cdef double bits = 0
        for position in range(self.n_rules):
            genome = self.rule(position)
            bits += self.pricing.of_rule(genome) / self.pricing.per_bit[genome[self.coding.label_at]]
        return bits

    def reaching(self):
        """Return the rows of each class that reach each rule, the default included."""
        cdef double[:, ::1] rows = np.empty((self.n_rules + 1, self.ees.n_classes))
        cdef Py_ssize_t position, label
        for position in range(self.n_rules + 1):
            for label in range(self.ees.n_classes):
                rows[position, label] = self.ees.weigh_class(self.reach + position * self.ees.n_words, label)
        return np.asarray(rows) / self.ees.unit

    def plan(self, Py_ssize_t n_new, double refit_share, bint appends=False):
        """Plan new rules around rows that are wrong, and refits. Return the number of proposals.

        The rules whose rows have changed are refitted, and ``refit_share`` of the others; none if that is
        negative. With ``appends``, new rules go last and every row that they take counts, as in covering.
        """
        cdef Py_ssize_t index, position, slot, word, n_words = self.ees.n_words, last = self.n_rules
        if n_new < 0:
            raise ValueError("n_new must not be negative")
        self.reserve(2 * last + n_new)
        self.round_arena = Arena()
        self.proposals = <Proposal*>self.round_arena.take(last + n_new, sizeof(Proposal))
        self.proposed = <uint64_t*>self.round_arena.take((last + n_new) * self.coding.genome_size, sizeof(uint64_t))
        self.first_proposal = <Py_ssize_t*>self.round_arena.take(last + 1, sizeof(Py_ssize_t))
        self.n_proposals = self.n_taken = 0
        self.appends = appends
        for word in range(n_words):
            self.scratch[word] = self.ees.everything[word] & ~self.right[word]
        if appends:
            copy_words(self.scratch, self.reach + last * n_words, n_words)
        for word in range(n_words):
            self.scratch[word] *= self.ees.labels[word] != self.pricing.barred
        for index in range(n_new):
            # Every other rule starts from the next class in turn, or a rare one would never be drawn.
            if index % 2:
                slot = self.slot_of_next_class()
            else:
                slot = random_slot(self.ees, self.scratch, 0, n_words, &self.state)
            if slot < 0:
                break
            self.scratch[slot >> 6] ^= <uint64_t>1 << (slot & 63)
            position = 0
            while position < last and has_bit(self.reach + (position + 1) * n_words, slot):
                position += 1
            self.proposals[self.n_proposals] = Proposal(INSERT, position, slot, random_word(&self.state), 0, -1)
            self.n_proposals += 1
        for position in range(last if refit_share >= 0 else 0):
            if self.has_changed(position) or random_share(&self.state) < refit_share:
                self.proposals[self.n_proposals] = Proposal(REFIT, position, -1, random_word(&self.state), 0, -1)
                self.n_proposals += 1
        return self.n_proposals

    def propose(self, Finder finder not None, Py_ssize_t most):
        """Work out up to ``most`` planned proposals. Return whether any may be left."""
        cdef Py_ssize_t index
        if finder.pricing is not self.pricing:
            raise ValueError("the finder does not fit this list")
        with nogil:
            for _ in range(most):
                with self.lock:
                    index = self.n_taken
                    self.n_taken += 1
                if index >= self.n_proposals:
                    break
                self.work_out(&self.proposals[index], self.proposed + index * self.coding.genome_size, finder)
        return self.n_taken < self.n_proposals

    def apply(self, double greed=0, bint forced=False):
        """Apply the proposals that still pay, and delete the rules that do not. Return the profit.

        A new rule must earn ``greed`` times as much as the best one. If ``forced``, it need earn nothing.
        """
        cdef double profit
        with nogil:
            self.forced = forced
            profit = self.sweep(self.sort_proposals() * greed)
            self.n_proposals = 0
            self.trace()
        return profit

    cdef reserve(self, Py_ssize_t n_rules):
        cdef Py_ssize_t length = self.coding.genome_size, n_words = self.ees.n_words
        cdef Arena previous = self.arena
        cdef const uint64_t* genomes = self.genomes
        if n_rules < self.capacity:
            return
        self.arena, self.capacity = Arena(), 2 * n_rules + 32
        self.genomes = <uint64_t*>self.arena.take(self.capacity * length, sizeof(uint64_t))
        self.revised = <uint64_t*>self.arena.take(self.capacity * length, sizeof(uint64_t))
        self.reach = <uint64_t*>self.arena.take(self.capacity * n_words, sizeof(uint64_t))
        self.right = <uint64_t*>self.arena.take(self.capacity * n_words, sizeof(uint64_t))
        self.scratch = <uint64_t*>self.arena.take(2 * n_words, sizeof(uint64_t))
        if previous is not None:
            copy_words(self.genomes, genomes, self.n_rules * length)
            self.trace()

    cdef inline uint64_t* rule(self, Py_ssize_t position) noexcept nogil:
        return self.genomes + position * self.coding.genome_size

    cdef inline uint64_t* kept(self, Py_ssize_t position) noexcept nogil:
        return self.revised + position * self.coding.genome_size

    cdef Py_ssize_t slot_of_next_class(self) noexcept nogil:
        cdef Py_ssize_t slot = -1
        cdef const Py_ssize_t* words
        for _ in range(self.ees.n_classes):
            self.next_class = (self.next_class + 1) % self.ees.n_classes
            words = self.ees.class_starts + self.next_class
            slot = random_slot(self.ees, self.scratch, words[0], words[1], &self.state)
            if slot >= 0:
                break
        return slot

    cdef bint has_changed(self, Py_ssize_t position) noexcept nogil:
        """Say whether the rows that a rule answers, or their fate without it, are new since its last refit."""
        cdef Py_ssize_t word, n_words = self.ees.n_words
        cdef const uint64_t* reach = self.reach + position * n_words
        cdef const uint64_t* right_after = self.right + (position + 1) * n_words
        cdef uint64_t* answered = self.scratch + n_words
        cdef uint64_t mark = self.rule(position)[self.coding.label_at]
        for word in range(n_words):
            answered[word] = reach[word] ^ reach[n_words + word]
        mark = scramble(scramble(mark) + self.ees.weigh_all(answered))
        mark = scramble(mark + self.ees.weigh(answered, right_after, self.ees.weights, n_words))
        if self.examined[mark % MEMO_SIZE] == mark:
            return False
        self.examined[mark % MEMO_SIZE] = mark
        return True

    cdef void trace(self) noexcept nogil:
        """Work out ``reach`` and ``right`` for every position, and pick the default class."""
        cdef Py_ssize_t position, word, label, n_words = self.ees.n_words, last = self.n_rules
        cdef uint64_t* here
        copy_words(self.reach, self.ees.everything, n_words)
        self.n_comparisons = 0
        for position in range(last):
            here = self.reach + position * n_words
            self.coding.cover(self.rule(position), -1, self.ees.everything, self.right + position * n_words)
            for word in range(n_words):
                here[n_words + word] = here[word] & ~self.right[position * n_words + word]
            self.n_comparisons += self.pricing.size(self.rule(position))
        if self.pricing.barred >= 0:
            self.default = self.pricing.barred
        elif not self.keeps_default and self.ees.weigh_all(self.reach + last * n_words):
            self.default = self.ees.heaviest_class(self.reach + last * n_words)
        copy_words(self.right + last * n_words, self.ees.nothing, n_words)
        for word in range(self.ees.class_starts[self.default], self.ees.class_starts[self.default + 1]):
            self.right[last * n_words + word] = self.ees.everything[word]
        for position in range(last - 1, -1, -1):
            here, label = self.right + position * n_words, self.rule(position)[self.coding.label_at]
            trace_back(self.ees, label, here, here + n_words)
        self.errors = self.ees.weigh_all(self.ees.everything) - self.ees.weigh_all(self.right)

    cdef void work_out(self, Proposal* proposal, uint64_t* genome, Finder finder) noexcept nogil:
        cdef Py_ssize_t length = self.coding.genome_size, position = proposal.position, better, label
        cdef double before
        finder.state = proposal.state
        finder.room = -1 if self.max_comparisons < 0 else max(0, self.max_comparisons - self.n_comparisons)
        if proposal.change == REFIT:
            copy_words(genome, self.rule(position), length)
            finder.room += self.pricing.size(genome) if finder.room >= 0 else 0
        else:
            copy_words(genome, self.coding.free, length)
            genome[self.coding.label_at] = self.ees.labels[proposal.slot >> 6]
        label = genome[self.coding.label_at]
        self.aim(finder, label, position, position + (proposal.change == REFIT))
        if proposal.change == REFIT:
            before = finder.evaluate(genome)
            proposal.profit = finder.search(genome, -1) - before
            proposal.change = REFIT if proposal.profit > 1 else NOTHING
            return
        proposal.profit = finder.search(genome, proposal.slot)
        better = position if self.appends else self.best_position(genome, position, finder)
        if better != position:
            self.aim(finder, label, better, better)
            proposal.position, proposal.profit = better, finder.climb(genome)

    cdef void aim(self, Finder finder, Py_ssize_t label, Py_ssize_t position, Py_ssize_t following) noexcept nogil:
        cdef Py_ssize_t n_words = self.ees.n_words
        finder.payoffs.aim(label, self.reach + position * n_words, self.right + following * n_words)
        if self.appends:
            copy_words(finder.payoffs.rows, self.reach + position * n_words, n_words)

    cdef Py_ssize_t best_position(self, const uint64_t* genome, Py_ssize_t position, Finder finder) noexcept nogil:
        cdef Py_ssize_t n_words = self.ees.n_words, step = 1 + self.n_rules // POSITIONS_TRIED, tried
        cdef int64_t value, best
        self.aim(finder, genome[self.coding.label_at], 0, 0)
        self.coding.cover(genome, -1, finder.payoffs.rows, finder.covered)
        best = self.ees.weigh(finder.covered, self.reach + position * n_words, finder.payoffs.worth, n_words)
        tried = self.n_rules - random_below(&finder.state, step)
        while tried >= 0:
            value = self.ees.weigh(finder.covered, self.reach + tried * n_words, finder.payoffs.worth, n_words)
            if value > best:
                best, position = value, tried
            tried -= step
        return position

    cdef double sort_proposals(self) noexcept nogil:
        """Chain each position's proposals, best first and the refit last. Return the best new rule's profit."""
        cdef Py_ssize_t index
        cdef Py_ssize_t* link
        cdef Proposal* proposal
        cdef double best = 0
        for index in range(self.n_rules + 1):
            self.first_proposal[index] = -1
        for index in range(self.n_proposals):
            proposal = &self.proposals[index]
            if proposal.change == NOTHING or (proposal.profit <= 0 and not self.forced):
                continue
            if proposal.change == INSERT:
                best = max(best, proposal.profit)
            link = &self.first_proposal[proposal.position]
            while link[0] >= 0 and self.proposals[link[0]].change != REFIT and (
                proposal.change == REFIT or self.proposals[link[0]].profit >= proposal.profit
            ):
                link = &self.proposals[link[0]].next
            proposal.next, link[0] = link[0], index
        return best

    cdef double sweep(self, double least_profit) noexcept nogil:
        """Walk down the list once. The rules ahead are still unchanged, so each gain is exact."""
        cdef Py_ssize_t position, index, n_old = self.n_rules
        cdef const uint64_t* genome
        cdef const uint64_t* refitted
        cdef double total = 0
        copy_words(self.scratch, self.ees.everything, self.ees.n_words)
        self.n_kept = 0
        for position in range(n_old + 1):
            index, refitted = self.first_proposal[position], NULL
            while index >= 0:
                genome = self.proposed + index * self.coding.genome_size
                if self.proposals[index].change == REFIT:
                    refitted = genome
                else:
                    total += self.insert(genome, position, least_profit)
                index = self.proposals[index].next
            if position == n_old:
                break
            total += self.revise(position, refitted)
            if self.n_kept and self.pricing.size(genome := self.kept(self.n_kept - 1)) == 0:
                # A rule that tests nothing is the new default.
                self.default, self.n_kept = genome[self.coding.label_at], self.n_kept - 1
                break
        self.genomes, self.revised, self.n_rules = self.revised, self.genomes, self.n_kept
        return total

    cdef double insert(self, const uint64_t* genome, Py_ssize_t position, double least) noexcept nogil:
        """Keep a new rule if it still pays and there is room. Return its profit."""
        cdef Py_ssize_t size = self.pricing.size(genome)
        cdef double profit = self.value(genome, position) - self.pricing.of_rule(genome)
        if size == 0 or 0 <= self.max_rules <= self.n_rules or not self.has_room(size):
            return 0
        if profit <= least and not self.forced:
            return 0
        self.keep(genome)
        return profit

    cdef double revise(self, Py_ssize_t position, const uint64_t* refitted) noexcept nogil:
        """Keep a rule, its refit or neither, whichever pays most. Return the gain over keeping the rule."""
        cdef const uint64_t* genome = self.rule(position)
        cdef double own, best, profit
        cdef Py_ssize_t size
        self.n_rules, self.n_comparisons = self.n_rules - 1, self.n_comparisons - self.pricing.size(genome)
        if self.appends or self.forced:
            self.keep(genome)
            return 0
        own = best = self.value(genome, position + 1) - self.pricing.of_rule(genome)
        size = 0 if refitted == NULL else self.pricing.size(refitted)
        if refitted != NULL and self.has_room(size) and (size or self.pricing.barred < 0):
            profit = self.value(refitted, position + 1) - self.pricing.of_rule(refitted)
            if profit > own:
                genome, best = refitted, profit
        if best > 0:
            self.keep(genome)
        return max(best, 0) - own

    cdef inline bint has_room(self, Py_ssize_t size) noexcept nogil:
        return self.max_comparisons < 0 or self.n_comparisons + size <= self.max_comparisons

    cdef double value(self, const uint64_t* genome, Py_ssize_t following) noexcept nogil:
        """Return the errors that a rule saves at the sweep's place."""
        cdef Py_ssize_t n_words = self.ees.n_words
        cdef uint64_t* covered = self.scratch + n_words
        cdef Py_ssize_t label = genome[self.coding.label_at]
        cdef int64_t won
        self.coding.cover(genome, -1, self.scratch, covered)
        won = self.ees.weigh_class(covered, label)
        if self.pricing.least_weight[label] and self.ees.weigh_all(covered) < self.pricing.least_weight[label]:
            return -1
        if self.appends:
            return 2 * won - self.ees.weigh_all(covered)
        return won - self.ees.weigh(covered, self.right + following * n_words, self.ees.weights, n_words)

    cdef void keep(self, const uint64_t* genome) noexcept nogil:
        """Append a rule to the revised list, and take its rows from those that go on."""
        cdef Py_ssize_t word, n_words = self.ees.n_words
        cdef uint64_t* remaining = self.scratch
        copy_words(self.kept(self.n_kept), genome, self.coding.genome_size)
        self.n_kept, self.n_rules = self.n_kept + 1, self.n_rules + 1
        self.n_comparisons += self.pricing.size(genome)
        self.coding.cover(genome, -1, remaining, remaining + n_words)
        for word in range(n_words):
            remaining[word] ^= remaining[n_words + word]

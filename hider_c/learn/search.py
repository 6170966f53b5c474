"""The default preset's search for a whole list. It minimises errors plus the price of the rules."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hider_c._core.finder import Finder
from hider_c._core.natural import Natural
from hider_c._core.polish import Polisher
from hider_c._core.pricing import Pricing
from hider_c._core.refine import Refiner
from hider_c.learn.draft import Progress
from hider_c.learn.examples import Examples
from hider_c.learn.index import Domains, build_index
from hider_c.learn.options import Options
from hider_c.learn.pricing import BitPrices, bits_per_test
from hider_c.learn.shuffling import shares
from hider_c.learn.workers import Workers

# Prices start high and fall in steps, so that the broad rules are in place before the narrow ones come.
_MARKUPS = (4.0, 2.5, 1.5)
# The error rate that prices assume before there is a list to measure.
_FIRST_ERROR = 0.07
# A step ends when a round gains less than this share of the cost.
_SETTLED, _FINALLY_SETTLED = 0.02, 0.003
_MAX_ROUNDS = 40
_FEWEST_NEW_RULES = 8
_SHORT_LIST = 48
_KICKS_WHEN_SHORT = 6
_MARKUP_WHEN_SHORT = 1.5
_AMPLE_ROWS = 800
_KICKS_UNDER_A_LIMIT = 8
# Cells to read between two looks at Ctrl-C.
_CELLS_PER_CALL = 5_000_000
# An earlier rule is reviewed already, and costs this share of a new one.
_PAID_SHARE = 0.3
_MOVE_BITS = 4
_NO_REFITS = -1.0


class _Genomes(NamedTuple):
    rules: NDArray[np.uint64]
    default: int


class ListSearch:
    """One search on one set of examples.

    ``price_scale`` multiplies all prices, and ``unseen_error`` is error that the examples do not show.
    """

    def __init__(
        self,
        examples: Examples,
        domains: Domains,
        options: Options,
        workers: Workers,
        *,
        price_scale: float = 1.0,
        unseen_error: float = 0.0,
    ) -> None:
        self.ees, guidance = build_index(examples, domains, workers), examples.guidance
        self._coding = Natural(self.ees)
        self._pricing = Pricing(self._coding, bits_per_test(domains, guidance.extra_bits), guidance.paired)
        self._list = Refiner(self._pricing, options.seed)
        self._finders = [Finder(self._pricing) for _ in range(workers.count)]
        self._options, self._workers, self._n_draws = options, workers, 0
        self._price_scale, self._unseen_error = price_scale, unseen_error
        self._bit_prices = BitPrices(examples.class_totals(), guidance.row_worth)
        self.total_weight = float(examples.weights.sum() * self.ees.unit)
        self._progress: Progress = lambda _: None
        self._is_ample = examples.weights.sum() >= _AMPLE_ROWS and not unseen_error
        self._done = 0.0
        # How many times their true value the present prices are.
        self._factor = 1.0
        # What a comparison had to pay extra, the last time that the list was pressed into its limits.
        self._surcharge = 0.0
        if guidance.side_costs is not None:
            self._pricing.side_costs = np.ceil(
                np.minimum(guidance.side_costs * self.ees.unit, 10 * self.total_weight)
            )
        if guidance.least_weights is not None:
            self._pricing.least_weight.base[:] = np.floor(0.999 * guidance.least_weights * self.ees.unit)
        labels = {rule.label for rule in guidance.start or () if rule.tests}
        if guidance.last_class is not None and guidance.last_class not in labels:
            self._pricing.barred = guidance.last_class
        genomes = [self._coding.genome(*rule) for rule in guidance.start or () if rule.tests]
        self._paid = self._pricing.paid = np.array(genomes, dtype=np.uint64).reshape(
            -1, self._coding.genome_size
        )
        self._pricing.paid_share = _PAID_SHARE
        self._list.load(self._paid, self._list.default)

    @property
    def price(self) -> float:
        """The price of the list, as a share of the rows."""
        return self._list.price() / self.total_weight

    def run(self, n_kicks: int, progress: Progress) -> None:
        """Cover the rows, refine the list as prices fall, and then try to kick it out of its rut."""
        self._progress, effort = progress, self._options.effort
        self._reprice(_MARKUPS[0], _FIRST_ERROR)
        while not len(self._paid) and self._round(_NO_REFITS, greed=0.3, appends=True) > 0:
            pass
        for step, markup in enumerate(_MARKUPS):
            self._done = 0.15 * (1 + step)
            self._settle(markup, _SETTLED / effort, patience=1)
            self._sharpen_cuts()
        self._done = 0.6
        self._settle(1, _FINALLY_SETTLED / effort, patience=2 + math.log2(max(1, effort)))
        if self._list.n_comparisons <= _SHORT_LIST // 2:
            self._sharpen_cuts()
            n_kicks = max(n_kicks, _KICKS_WHEN_SHORT)
            if self._is_ample:
                # So short a list on so many rows is near the concept, and what barely pays is noise.
                markup = max(1, _MARKUP_WHEN_SHORT / max(1, self._options.simplicity))
                self._settle(markup, _SETTLED, patience=1)
        self._shake(round(n_kicks * effort + 4 * max(0, effort - 1)))
        # With one class to end on, the default rule is seldom left too few rows.
        if self._pricing.barred >= 0 and not self._options.min_rows:
            self._try_any_order()
        if len(self._paid):
            self._restore_order()

    def beats_chance(self) -> bool:
        """Say whether the list tells more bits about the classes than it takes to write down."""
        answered = -np.diff(self._list.reaching(), axis=0, append=0)
        by_chance = np.outer(answered.sum(axis=1), answered.sum(axis=0)) / answered.sum()
        seen = answered > 0
        told = (answered[seen] * np.log2(answered[seen] / by_chance[seen])).sum()
        return bool(told > self._list.bits() * min(1, self._options.simplicity) + 1e-6)

    def keep_to_limits(self) -> None:
        """Press the list into its size limits, and search on within them."""
        if self._is_too_long():
            self._squeeze()
            self._shake(round(_KICKS_UNDER_A_LIMIT * self._options.effort))

    def polished(self, rows: NDArray[np.uint64] | None = None) -> Polisher:
        polisher = Polisher(self._coding, *self._genomes())
        if len(self._paid):
            paid = set(map(bytes, self._paid))
            polisher.is_fixed.base[:] = [bytes(genome) in paid for genome in self._list.rules()]
        polisher.place_thresholds(rows, moves_rows=not self._options.min_rows)
        return polisher

    def _try_any_order(self) -> None:
        """Let the last class have rules too, and keep them only if that saves a standard error."""
        ordered, cost, barred = self._genomes(), self._cost(), self._pricing.barred
        self._pricing.barred = -1
        self._round(0.2)
        self._shake(1)
        if cost - self._cost() <= math.sqrt(cost * self.ees.unit * self._options.simplicity):
            self._pricing.barred = barred
            self._list.load(*ordered)
        else:
            self._settle(1, _FINALLY_SETTLED, patience=1)

    def _restore_order(self) -> None:
        """Put the earlier rules back in their order, unless each that has moved saves the price of a test."""
        (rules, default), cost = self._genomes(), self._cost()
        ranks = {bytes(genome): rank for rank, genome in enumerate(self._paid)}
        places = [place for place, genome in enumerate(rules) if bytes(genome) in ranks]
        restored = rules.copy()
        restored[places] = rules[sorted(places, key=lambda place: ranks[bytes(rules[place])])]
        self._list.load(restored, default)
        n_moved = np.count_nonzero((restored != rules).any(axis=1))
        if self._cost() > cost + n_moved * _MOVE_BITS * np.mean(self._pricing.per_bit):
            self._list.load(rules, default)

    def _settle(self, markup: float, least_gain: float, patience: float) -> None:
        n_idle = 0
        # Prices follow the list, so adding a rule and deleting it again can each look like a gain.
        for _ in range(round(_MAX_ROUNDS * max(1, self._options.effort))):
            self._reprice(markup)
            n_idle = n_idle + 1 if self._round(0) <= least_gain * self._cost() else 0
            if n_idle >= patience:
                break

    def _sharpen_cuts(self) -> None:
        """Move cuts onto a short list's borders and errors, or else rules are added to patch the slivers."""
        if self._list.n_comparisons <= _SHORT_LIST and not (len(self._paid) or self._options.min_rows):
            polisher = self.polished()
            polisher.move_cuts()
            polisher.frame_pockets()
            self._list.load(*self._genomes())

    def _shake(self, n_kicks: int) -> None:
        """Disturb the list and repair it, and keep the result if it is no worse."""
        best, lowest = self._genomes(), self._cost()
        for kick in range(n_kicks):
            self._done = max(self._done, 0.8 + 0.2 * kick / n_kicks)
            self._kick(kick, best)
            self._round(0.2)
            self._round(0.2)
            if self._surcharge:
                self._squeeze()
            if self._cost() <= lowest:
                best, lowest = self._genomes(), self._cost()
            else:
                self._list.load(*best)

    def _kick(self, kick: int, genomes: _Genomes) -> None:
        (rules, default), self._n_draws = genomes, self._n_draws + 1
        draws = shares(2 + len(rules) // 8, 997 * self._options.seed + self._n_draws).astype(np.float64)
        drawn = (draws[1:] * len(rules)).astype(np.intp)
        # The limits are lifted for a while, so that a better rule can get in before a worse one goes.
        self._charge(self._surcharge * (0.4 + 0.6 * draws[0]))
        self._list.max_rules = self._list.max_comparisons = -1
        if kick % 4 == 0 and len(rules) and self._pricing.barred < 0:
            # Describe the other side of a border: a class loses its rules and becomes the default.
            default = int(rules[drawn[0], -1])
            self._list.keeps_default = True
            self._list.load(rules[rules[:, -1] != default], default)
            self._round(_NO_REFITS, greed=0.2)
            self._round(0, greed=0.2)
            self._list.keeps_default = False
        elif kick % 4 == 2 or not len(rules):
            self._round(_NO_REFITS, n_new=2, forced=True)
        else:
            self._list.load(np.delete(rules, drawn, axis=0), default)
            self._round(0, n_new=0)

    def _squeeze(self) -> None:
        """Raise a surcharge until the list fits its limits. Then lower it, to spend the room that is left."""
        surcharge = 0.7 * self._surcharge or 1 + float(np.mean(self._pricing.per_bit))
        while self._is_too_long():
            self._charge(surcharge)
            self._round(0.5)
            self._surcharge, surcharge = surcharge, 1.3 * surcharge
        most_rules, most_conditions = self._options.max_rules, self._options.max_conditions
        self._list.max_rules = -1 if most_rules is None else most_rules - 1
        self._list.max_comparisons = -1 if most_conditions is None else most_conditions
        for share in (0.6, 0.3, 0):
            self._charge(share * self._surcharge)
            self._round(0.5, greed=0.5 if share else 0)

    def _is_too_long(self) -> bool:
        return bool(self._options.max_rules and self._list.n_rules >= self._options.max_rules) or (
            self._options.max_conditions is not None
            and self._list.n_comparisons > self._options.max_conditions
        )

    def _charge(self, surcharge: float) -> None:
        self._pricing.per_comparison = 0 if self._options.max_conditions is None else surcharge
        # A rule pays as much as the three comparisons that it typically has.
        self._pricing.per_rule = 0 if self._options.max_rules is None else 3 * surcharge

    def _reprice(self, markup: float, error: float | None = None) -> None:
        if error is None:
            # Training error alone falls with each rule, which would make the next one cheaper without end.
            error = self._list.errors / self.total_weight + self.price / self._factor / 2 + self._unseen_error
        self._factor = markup * self._options.simplicity
        prices = self._bit_prices.rows_per_bit(error, self._price_scale * markup)
        # Whole numbers, so that the last digit of a logarithm cannot change the model.
        np.ceil(self.ees.unit * self._options.simplicity * prices, out=self._pricing.per_bit.base)

    def _round(
        self,
        refit_share: float,
        *,
        n_new: int | None = None,
        greed: float = 0,
        appends: bool = False,
        forced: bool = False,
    ) -> float:
        """Propose changes on all threads, apply those that pay, and return the gain."""
        if n_new is None:
            n_new = max(_FEWEST_NEW_RULES, self.ees.n_classes, 2 * self._list.n_rules // 5)
        n_planned = self._list.plan(n_new, refit_share, appends)
        cells_each = 2000 + 4 * self.ees.n_words * self.ees.n_attributes

        def propose(finder: Finder) -> None:
            while self._list.propose(finder, 1 + _CELLS_PER_CALL // cells_each):
                self._progress(self._done)

        self._workers.map(propose, self._finders, n_planned * cells_each)
        self._progress(self._done)
        return self._list.apply(greed, forced)

    def _cost(self) -> float:
        return self._list.errors + self._list.price()

    def _genomes(self) -> _Genomes:
        return _Genomes(self._list.rules(), self._list.default)

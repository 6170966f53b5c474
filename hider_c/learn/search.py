"""The default preset's search for a whole list. It minimises errors plus the price of the rules."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from hider_c._core.finder import Finder
from hider_c._core.natural import Natural
from hider_c._core.polish import Polisher
from hider_c._core.pricing import Pricing
from hider_c._core.refine import Refiner
from hider_c.learn.examples import Examples
from hider_c.learn.index import Domains, build_index
from hider_c.learn.options import Options
from hider_c.learn.tuning import KS, T
from hider_c.learn.workers import Workers


class Genomes(NamedTuple):
    rules: Any
    default: int


class ListSearch:
    def __init__(self, examples, domains, options, workers, tick, price, floor=0.0) -> None:
        self.ees = build_index(examples, domains, workers)
        self._coding = Natural(self.ees)
        self._pricing = Pricing(self._coding, np.array([_test_bits(each, len(domains)) for each in domains]))
        self._pricing.K = np.array([T[k] for k in KS], dtype=float)
        self._list = Refiner(self._pricing, options.seed)
        self._finders = [Finder(self._pricing, int(T["pop"])) for _ in range(workers.count)]
        self._options, self._workers, self._tick = options, workers, tick
        self._random = np.random.default_rng(options.seed)
        totals = examples.class_totals()
        self._n_rows, self._n_classes = totals.sum(), np.count_nonzero(totals)
        shares = np.clip(totals * self._n_classes / self._n_rows, 1e-12, 1)
        self._rarity = -T["beta"] * np.log2(shares)
        self._least_per_bit = T["floor"] * self._n_rows * shares
        self._price, self._floor = price, floor
        self._surcharge = 0.0
        self._reprice()

    @property
    def genomes(self) -> Genomes:
        return Genomes(self._list.rules(), self._list.default)

    def price(self) -> float:
        return self._list.price()

    def start(self, genomes: Genomes | None = None) -> None:
        if genomes is not None:
            self._list.load(*genomes)
        elif self._n_classes >= T["cover"]:
            self._reprice(0.1 * T["cover_price"])
            while self._round(-1, greed=T["cgreed"], appends=True) > T["ctol"] * self._cost():
                pass
        self._reprice()

    def descend(self) -> None:
        idle = 0
        while idle < T["patience"] + math.log2(max(1, self._options.effort)):
            gain = self._round(T["refit"], greed=0 if idle else T["greed"])
            idle = idle + 1 if gain <= T["tol"] / self._options.effort * self._cost() else 0
            self._reprice()

    def shake(self, n_kicks: int) -> None:
        if self._is_too_long():
            n_kicks += int(T["l_kicks"])
            self._squeeze()
        best, lowest = self.genomes, self._cost()
        for kick in range(round(n_kicks * self._options.effort)):
            self._kick(kick, best)
            for _ in range(int(T["kick_rounds"])):
                self._round(T["kick_refit"])
            if self._surcharge or self._is_too_long():
                self._squeeze()
            if self._cost() <= lowest:
                best, lowest = self.genomes, self._cost()
            else:
                self._list.load(*best)

    def polished(self) -> Polisher:
        polisher = Polisher(self._coding, *self.genomes)
        polisher.margin, polisher.width = T["margin"] * self.ees.unit, T["width"]
        polisher.place_thresholds(T["moves"])
        return polisher

    def _kick(self, kick, best) -> None:
        rules, default = best
        self._charge(self._surcharge * self._random.uniform(0.4, 1))
        self._list.max_rules = self._list.max_comparisons = -1
        if kick % 4 == 0 and len(rules):
            self._list.keeps_default = True
            default = int(self._random.choice(rules[:, -1]))
            self._list.load(rules[rules[:, -1] != default], default)
            self._round(-1, greed=0.2)
            self._round(0, greed=0.2)
            self._list.keeps_default = False
        elif kick % 4 == 2 or not len(rules):
            self._round(-1, n_new=2, forced=True)
        else:
            removed = self._random.integers(len(rules), size=1 + len(rules) // 8)
            self._list.load(np.delete(rules, removed, axis=0), default)
            self._round(0, n_new=0)

    def _is_too_long(self) -> bool:
        most_rules, most_conditions = self._options.max_rules, self._options.max_conditions
        return (most_rules is not None and self._list.n_rules >= most_rules) or (
            most_conditions is not None and self._list.n_comparisons > most_conditions
        )

    def _charge(self, surcharge: float) -> None:
        self._surcharge_now = surcharge
        self._pricing.per_comparison = surcharge * (self._options.max_conditions is not None)
        self._pricing.per_rule = 3 * surcharge * (self._options.max_rules is not None)

    def _squeeze(self) -> None:
        surcharge = self._surcharge * 0.7 or float(np.mean(self._pricing.per_bit))
        while self._is_too_long():
            self._charge(surcharge)
            self._round(T["l_refit"])
            self._surcharge, surcharge = surcharge, surcharge * T["l_step"]
        most_rules, most_conditions = self._options.max_rules, self._options.max_conditions
        self._list.max_rules = -1 if most_rules is None else most_rules - 1
        self._list.max_comparisons = -1 if most_conditions is None else most_conditions
        for share in (0.6, 0.3, 0):
            self._charge(share * self._surcharge)
            self._round(T["l_refit"], greed=0.5 * bool(share))

    def _cost(self) -> float:
        return self._list.errors + self._list.price()

    def _reprice(self, error: float | None = None) -> None:
        if error is None:
            error = (
                self._list.errors + T["gamma"] * self._list.price()
            ) / self.ees.unit / self._n_rows + self._floor
        odds = (self._n_classes - 1) ** T["kpow"] * (1 - min(error, 0.99)) / max(error, 0.5 / self._n_rows)
        bits = max(math.log2(odds), min(1, 12 / math.sqrt(self._n_rows)), self._n_classes > 2)
        per_bit = np.maximum(self._price / (bits + self._rarity), self._least_per_bit)
        np.asarray(self._pricing.per_bit)[:] = np.rint(self.ees.unit * self._options.simplicity * per_bit)

    def _round(self, refit_share, *, greed=0.0, n_new=None, appends=False, forced=False) -> float:
        if n_new is None:
            n_new = int(
                max(T["batch"], T["batch_k"] * self._n_classes, T["batch_share"] * self._list.n_rules)
            )
        n_planned = self._list.plan(
            n_new, refit_share, int(T["grown"]), int(T["regrown"]), int(T["gens"]), appends
        )
        cells = 2000 + self.ees.n_words * self.ees.n_attributes * 4

        def propose(finder: Finder) -> None:
            while self._list.propose(finder, 1 + 5_000_000 // cells):
                self._tick()

        self._workers.map(propose, self._finders, n_planned * cells)
        self._tick()
        return self._list.apply(greed, forced)


def _test_bits(domain: Any, n_attributes: int) -> float:
    which_value = (
        math.log2(max(1, domain - 1)) if isinstance(domain, int) else math.log2(max(1, len(domain) - 2)) / 2
    )
    return 1 + math.log2(n_attributes) + which_value

"""Choose the size of a rule list on held-out blocks of time.

The learner prices a condition as if each row were fresh evidence. Neighbouring samples are not: 200
samples of one episode are nearer to one observation than to 200. So higher prices are tried too, and
the one that does best on blocks that it has not seen is kept.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from hider_c.assess.answers import Indexes, balanced_error, labels_of
from hider_c.assess.fits import Fits, Job
from hider_c.assess.skill import Floats, has_skill, standard_error, stretch_sums
from hider_c.data.schema import Label
from hider_c.data.table import Table
from hider_c.learn.options import Options

MIN_ROWS = 50

_SIMPLICITIES = (4096, 1024, 256, 64, 16, 4, 1)
# Thinning stops at the first size. A price so low that it would leave more than the second is not tried:
# on so many rows it gains next to nothing, and takes longer than all the others together.
_FEWEST_THINNED_ROWS, _MOST_THINNED_ROWS = 20_000, 300_000
# About how many rows a rule of one condition must put right at a simplicity of 1, with some to spare.
_RULE_PRICE = 2
_FEWEST_FAULT_ROWS = 3


@dataclass(frozen=True)
class Trial:
    """How one simplicity did on held-out blocks. The error is weighted by class, and undecided rows guess.

    ``class_weight`` replaces the given weights if a rare class needed more to keep its rule.
    """

    simplicity: float
    n_conditions: float
    error: float
    balanced_error: float
    class_weight: dict[Label, float] | None = None

    def is_close_to(self, best: "Trial") -> bool:
        """With enough rows any gain is certain, however little it is worth a list ten times as long.

        Balanced error stops a rare class from being dropped as such a trifle.
        """
        is_trifle = self.error - best.error <= min(0.002, best.error / 10)
        return is_trifle and self.balanced_error - best.balanced_error <= 0.01


@dataclass
class Search:
    """A walk from short lists to long ones, which never sees the folds ``hidden``."""

    hidden: frozenset[int]
    trials: list[Trial] = field(default_factory=list)
    losses: list[Floats] = field(default_factory=list)
    skilled: list[bool] = field(default_factory=list)

    def chosen(self) -> Trial | None:
        """Give the simplest trial that is about as good as the best, or None if none shows skill."""
        candidates = [index for index, skilled in enumerate(self.skilled) if skilled]
        if not candidates:
            return None
        best = min(candidates, key=lambda index: self.trials[index].error)
        for index in candidates:
            extra = self.losses[index] - self.losses[best]
            if extra.sum() <= standard_error(extra) / 2 or self.trials[index].is_close_to(self.trials[best]):
                break
        return self.trials[index]

    def is_over(self) -> bool:
        """Lists that have grown far past the chosen one are learning noise, and are the slowest to fit."""
        chosen = self.chosen()
        return self.trials[-1].n_conditions > 30 + 3 * (chosen.n_conditions if chosen else 0)

    def options(self, given: Options) -> Options:
        if (chosen := self.chosen()) is None:
            return replace(given, max_rules=1)
        return replace(
            given, simplicity=chosen.simplicity, class_weight=chosen.class_weight or given.class_weight
        )


def can_choose_size(table: Table, options: Options) -> bool:
    is_default_learner = (options.learner, options.preset) == ("hider", "default")
    has_room = options.max_rules != 1 and options.max_conditions != 0
    return is_default_learner and has_room and table.times is not None and table.n_rows >= MIN_ROWS


def search_sizes(
    fits: Fits, options: Options, class_weights: Floats, hidden: Sequence[frozenset[int]]
) -> list[Search]:
    """Make one search for each set of hidden folds.

    They go in step because they share fits: the one without folds 1 and 2 serves the search that
    hides 1 and the search that hides 2.
    """
    searches = [Search(each) for each in hidden]
    active = searches
    ladder = [each for each in _SIMPLICITIES if MIN_ROWS <= fits.table.n_rows / each <= _MOST_THINNED_ROWS]
    for number, simplicity in enumerate(ladder, start=1):
        priced = replace(options, simplicity=float(simplicity))
        step = _Step(fits, priced, class_weights, f"Trying size {number} of {len(ladder)}")
        for search, outcome in zip(active, step.outcomes([each.hidden for each in active]), strict=True):
            step.record(search, outcome)
        active = [search for search in active if not search.is_over()]
    return searches


class _Outcome(NamedTuple):
    """The answers on held-out blocks, with the weights of some classes multiplied by ``boosts``."""

    hidden: frozenset[int]
    boosts: dict[int, float]
    n_conditions: float
    truth: Indexes
    guess: Indexes


@dataclass
class _Step:
    """Tries one price.

    A price that suits long episodes is more than a fault of a few rows can ever pay. Such a class is
    given weight enough for a rule, and keeps it if that rule does more good than harm on held-out blocks.
    """

    fits: Fits
    options: Options
    weights: Floats
    stage: str

    def outcomes(self, hidden: Sequence[frozenset[int]]) -> list[_Outcome]:
        kept = {each.hidden: each for each in self._run({each: {} for each in hidden})}
        waiting = {each: self._boosts(outcome) for each, outcome in kept.items()}
        while boosted := self._run({each: boosts for each, boosts in waiting.items() if boosts}):
            waiting = {}
            for outcome in boosted:
                helps = self._gains(outcome) > np.maximum(self._gains(kept[outcome.hidden]), 0)
                earned = {label: boost for label, boost in outcome.boosts.items() if helps[label]}
                if earned == outcome.boosts:
                    kept[outcome.hidden] = outcome
                else:
                    waiting[outcome.hidden] = earned
        return list(kept.values())

    def record(self, search: Search, outcome: _Outcome) -> None:
        _, boosts, n_conditions, truth, guess = outcome
        losses = self.weights[truth] * (truth != guess)
        error = float(losses.sum() / (self.weights[truth].sum() or 1))
        search.trials.append(
            Trial(
                self.options.simplicity,
                n_conditions,
                error,
                balanced_error(truth, guess),
                self._named(boosts),
            )
        )
        search.losses.append(stretch_sums(losses, truth))
        search.skilled.append(has_skill(truth, guess, self.weights))

    def _run(self, wanted: dict[frozenset[int], dict[int, float]]) -> list[_Outcome]:
        fits, labels = self.fits, labels_of(self.fits.table)
        plans = [
            {
                fold: self._job(hidden | {fold}, boosts)
                for fold in range(len(fits.folds))
                if fold not in hidden
            }
            for hidden, boosts in wanted.items()
        ]
        fits.run((job for jobs in plans for job in jobs.values()), self.stage)
        return [
            _Outcome(
                hidden,
                boosts,
                float(np.mean([fits[job].rules.n_conditions for job in jobs.values()])),
                np.concatenate([labels[fits.folds.held_out(fold)] for fold in jobs]),
                np.concatenate([_held_out_guesses(fits, jobs, fold) for fold in jobs]),
            )
            for (hidden, boosts), jobs in zip(wanted.items(), plans, strict=True)
        ]

    def _job(self, held_out: frozenset[int], boosts: dict[int, float]) -> Job:
        # To pay 16 times as much for a condition is much the same as to learn from every 16th row.
        stride = max(min(int(self.options.simplicity), self.fits.table.n_rows // _FEWEST_THINNED_ROWS), 1)
        thinned = replace(
            self.options,
            simplicity=self.options.simplicity / stride,
            class_weight=self._named({label: boost / stride for label, boost in boosts.items()})
            or self.options.class_weight,
        )
        return Job(held_out, thinned, stride, tuple(boosts))

    def _boosts(self, outcome: _Outcome) -> dict[int, float]:
        """Choose the classes that are rare, mostly missed and too light to pay for a rule."""
        sizes = np.bincount(outcome.truth, minlength=len(self.weights))
        totals, price = sizes * self.weights, _RULE_PRICE * self.options.simplicity
        is_rare = (sizes >= _FEWEST_FAULT_ROWS) & (sizes <= max(len(outcome.truth) // 100, 20))
        is_lost = is_rare & (2 * self._gains(outcome) < totals) & (totals > 0) & (totals < price)
        # Powers of two let the searches share their fits.
        return {
            int(each): 2.0 ** math.ceil(math.log2(price / totals[each])) for each in np.flatnonzero(is_lost)
        }

    def _gains(self, outcome: _Outcome) -> Floats:
        """Weigh, for each class, the rows that are given it rightly less those given it wrongly."""
        signed = np.where(outcome.truth == outcome.guess, 1, -1) * self.weights[outcome.truth]
        return np.bincount(outcome.guess, signed, len(self.weights)).astype(np.float64)

    def _named(self, boosts: dict[int, float]) -> dict[Label, float] | None:
        classes = enumerate(self.fits.table.schema.classes)
        weights = {label: float(self.weights[index]) * boosts.get(index, 1) for index, label in classes}
        return weights if boosts else None


def _held_out_guesses(fits: Fits, jobs: dict[int, Job], fold: int) -> Indexes:
    """Guess a fold's classes with the model that was trained without it.

    That model cannot know a class that occurs nowhere else, whatever its size, so no size would be
    credited with learning a fault that has happened once. For the choice of size, though never for
    the reported figures, such rows are put to a model that has seen them. Once that model finds most of
    a class it gets full marks, since to fit the one episode more closely is no merit.
    """
    rows, labels = fits.folds.held_out(fold), labels_of(fits.table)
    truth, guess = labels[rows], fits.answer(jobs[fold], rows).guess
    n_seen = np.bincount(labels[fits.folds.training(jobs[fold].held_out)], minlength=labels.max() + 1)
    if (unseen := np.flatnonzero(n_seen[truth] == 0)).size:
        farthest, own = max(jobs, key=lambda other: abs(other - fold)), truth[unseen]
        informed = fits.answer(jobs[farthest], rows[unseen]).guess
        is_found = np.bincount(own, informed == own) >= 0.75 * np.bincount(own)
        guess[unseen] = np.where(is_found[own], own, informed)
    return guess

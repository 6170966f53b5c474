"""Choose the size of a rule list on held-out blocks of time.

The learner prices a condition as if each row were fresh evidence. Neighbouring samples are not: 200
samples of one episode are nearer to one observation than to 200. So higher prices are tried too, and
the one that does best on blocks that it has not seen is kept.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from msgspec.structs import replace

from hider_c.assess.answers import Indexes, labels_of
from hider_c.assess.fits import Fits, Job
from hider_c.assess.skill import Floats, has_skill, standard_error, stretch_sums
from hider_c.data.table import Table
from hider_c.learn.options import Options

MIN_ROWS = 50

_SIMPLICITIES = (4096, 1024, 256, 64, 16, 4, 1)
_ROWS_AFTER_THINNING = 20_000


@dataclass(frozen=True)
class Trial:
    """How one simplicity did on held-out blocks. The error is weighted by class, and undecided rows guess."""

    simplicity: float
    n_conditions: float
    error: float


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
        best = self.losses[min(candidates, key=lambda index: self.trials[index].error)]
        extra = {index: self.losses[index] - best for index in candidates}
        return next(
            self.trials[index]
            for index, losses in extra.items()
            if losses.sum() <= standard_error(losses) / 2
        )

    def is_over(self) -> bool:
        """Lists that have grown far past the chosen one are learning noise, and are the slowest to fit."""
        chosen = self.chosen()
        return self.trials[-1].n_conditions > 30 + 3 * (chosen.n_conditions if chosen else 0)

    def options(self, given: Options) -> Options:
        chosen = self.chosen()
        return replace(given, simplicity=chosen.simplicity) if chosen else replace(given, max_rules=1)


def can_choose_size(table: Table, options: Options) -> bool:
    is_default_learner = (options.learner, options.preset) == ("hider", "default")
    return is_default_learner and table.times is not None and table.n_rows >= MIN_ROWS


def search_sizes(
    fits: Fits, options: Options, class_weights: Floats, hidden: Sequence[frozenset[int]]
) -> list[Search]:
    """Make one search for each set of hidden folds.

    They go in step because they share fits: the one without folds 1 and 2 serves the search that
    hides 1 and the search that hides 2.
    """
    searches = [Search(each) for each in hidden]
    active = searches
    ladder = [each for each in _SIMPLICITIES if each * MIN_ROWS <= fits.table.n_rows]
    for step, simplicity in enumerate(ladder, start=1):
        # To pay 16 times as much for a condition is much the same as to learn from every 16th row.
        stride = max(min(simplicity, fits.table.n_rows // _ROWS_AFTER_THINNING), 1)
        thinned = replace(options, simplicity=simplicity / stride)
        plans = [
            {
                fold: Job(search.hidden | {fold}, thinned, stride)
                for fold in range(len(fits.folds))
                if fold not in search.hidden
            }
            for search in active
        ]
        fits.run((job for jobs in plans for job in jobs.values()), f"Trying size {step} of {len(ladder)}")
        for search, jobs in zip(active, plans, strict=True):
            _judge(search, simplicity, fits, jobs, class_weights)
        active = [search for search in active if not search.is_over()]
    return searches


def _judge(search: Search, simplicity: float, fits: Fits, jobs: dict[int, Job], weights: Floats) -> None:
    labels = labels_of(fits.table)
    truth = np.concatenate([labels[fits.folds.held_out(fold)] for fold in jobs])
    guess = np.concatenate([_held_out_guesses(fits, jobs, fold) for fold in jobs])
    losses = weights[truth] * (truth != guess)
    n_conditions = float(np.mean([fits[job].rules.n_conditions for job in jobs.values()]))
    error = float(losses.sum() / (weights[truth].sum() or 1))
    search.trials.append(Trial(float(simplicity), n_conditions, error))
    search.losses.append(stretch_sums(losses, truth))
    search.skilled.append(has_skill(truth, guess, weights))


def _held_out_guesses(fits: Fits, jobs: dict[int, Job], fold: int) -> Indexes:
    """Guess a fold's classes with the model that was trained without it.

    That model cannot know a class that occurs nowhere else, whatever its size, so no size would be
    credited with learning a fault that has happened once. For the choice of size, though never for
    the reported figures, such rows are put to a model that has seen them.
    """
    rows = fits.folds.held_out(fold)
    labels = labels_of(fits.table)
    n_seen = np.bincount(labels[fits.folds.training(jobs[fold].held_out)], minlength=labels.max() + 1)
    unseen = n_seen[labels[rows]] == 0
    guess = fits.answer(jobs[fold], rows).guess
    if unseen.any():
        farthest = max(jobs, key=lambda other: abs(other - fold))
        guess[unseen] = fits.answer(jobs[farthest], rows[unseen]).guess
    return guess

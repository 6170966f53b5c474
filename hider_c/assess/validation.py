"""Train a model, and measure how that way of training does on rows that it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hider_c.assess.answers import Answers, class_names, labels_of
from hider_c.assess.figures import AlarmOptions, Figures, summarise
from hider_c.assess.fits import Fits, Job, Progress
from hider_c.assess.folds import MIN_ROWS_PER_FOLD, N_FOLDS, Folds, Method, split
from hider_c.assess.sizing import Search, Trial, can_choose_size, search_sizes
from hider_c.assess.skill import Floats
from hider_c.data.schema import Label
from hider_c.data.table import Table
from hider_c.learn.examples import weights_of_classes
from hider_c.learn.options import Options
from hider_c.learn.training import train
from hider_c.model.rule_list import RuleList

MIN_ROWS = MIN_ROWS_PER_FOLD * N_FOLDS


@dataclass(frozen=True)
class Validation:
    """``untested_classes`` were missing from training whenever they were held out, so always missed."""

    method: Method
    n_folds: int
    gap: int
    untested_classes: tuple[str, ...]
    figures: Figures


@dataclass(frozen=True)
class SizeChoice:
    """``simplicity`` is None if no size showed skill, and the list is then the default rule alone."""

    simplicity: float | None
    class_weight: dict[Label, float] | None
    trials: tuple[Trial, ...]


@dataclass(frozen=True)
class Trained:
    rules: RuleList
    size_choice: SizeChoice | None
    validation: Validation | None


def train_and_validate(
    table: Table,
    options: Options,
    *,
    validate: bool = True,
    choose_size: bool = True,
    alarm_options: AlarmOptions | None = None,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Trained:
    """Train on all rows. The model is the same with and without ``validate``.

    Each held-out fold is answered by a model whose rules and whose size both come from the other
    folds alone. A table of under ``MIN_ROWS`` rows is not validated.
    """
    alarm_options = alarm_options or AlarmOptions()
    alarm_options.check(class_names(table.schema.classes))
    if table.n_rows < MIN_ROWS:
        return Trained(train(table, options, n_jobs=n_jobs), None, None)
    folds = split(table, seed=options.seed)
    fits = Fits(table, folds, n_jobs, progress)
    hidden = [frozenset[int](), *(each_fold(folds) if validate else ())]
    jobs, searches = plan(fits, options, hidden, choose_size=choose_size)
    fits.run(jobs, "Training and validating" if validate else "Training")

    size_choice = validation = None
    if searches:
        chosen = searches[0].chosen()
        simplicity, weights = (chosen.simplicity, chosen.class_weight) if chosen else (None, None)
        size_choice = SizeChoice(simplicity, weights, tuple(searches[0].trials))
    if validate:
        answers = held_out_answers(fits, jobs[1:])
        figures = summarise(answers, table, _weights(table, options), alarm_options)
        validation = Validation(folds.method, len(folds), folds.gap, _untested_classes(table, folds), figures)
    return Trained(fits[jobs[0]].rules, size_choice, validation)


def each_fold(folds: Folds) -> list[frozenset[int]]:
    return [frozenset({fold}) for fold in range(len(folds))]


def plan(
    fits: Fits, options: Options, hidden: Sequence[frozenset[int]], *, choose_size: bool = True
) -> tuple[list[Job], list[Search]]:
    """Settle how to train without each set of folds, with the searches for a size if there were any."""
    if not (choose_size and can_choose_size(fits.table, options)):
        return [Job(each, options) for each in hidden], []
    searches = search_sizes(fits, options, _weights(fits.table, options), hidden)
    return [Job(search.hidden, search.options(options)) for search in searches], searches


def held_out_answers(fits: Fits, jobs: Sequence[Job]) -> Answers:
    """Answer each row, in the table's order, with the model that was trained without its fold."""
    truth = labels_of(fits.table)
    guess, decided = np.empty_like(truth), np.empty(len(truth), dtype=bool)
    for fold, job in enumerate(jobs):
        rows = fits.folds.held_out(fold)
        part = fits.answer(job, rows)
        guess[rows], decided[rows] = part.guess, part.decided
    return Answers(class_names(fits.table.schema.classes), truth, guess, decided)


def _weights(table: Table, options: Options) -> Floats:
    sizes = np.bincount(labels_of(table), minlength=len(table.schema.classes))
    weights = weights_of_classes(options.class_weight, table.schema, sizes)
    return np.ones(len(sizes)) if weights is None else weights


def _untested_classes(table: Table, folds: Folds) -> tuple[str, ...]:
    labels, classes = labels_of(table), class_names(table.schema.classes)
    untested = set(np.unique(labels).tolist())
    for fold in range(len(folds)):
        untested -= set(np.intersect1d(labels[folds.held_out(fold)], labels[folds.training([fold])]).tolist())
    return tuple(classes[index] for index in sorted(untested))

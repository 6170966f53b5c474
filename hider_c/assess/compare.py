"""Run several learners on the same folds, to show what a short list gives up."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from hider_c.assess.answers import Indexes, balanced_error, labels_of
from hider_c.assess.fits import Fit, Fits, Job, Progress
from hider_c.assess.folds import N_FOLDS, Folds, Method, split
from hider_c.assess.validation import each_fold, held_out_answers, plan
from hider_c.data.table import Table
from hider_c.errors import InputError
from hider_c.learn.forest import forest_predict
from hider_c.learn.options import Options

# Trains on the first table, and gives a class index for each row of the second.
Yardstick = Callable[[Table, Table], NDArray[np.integer[Any]]]

RULE_LEARNERS = {
    "hider": Options(),
    "hider-paper": Options(preset="paper"),
    "cogito": Options(learner="cogito"),
    "c45": Options(learner="c45"),
    "c45-rules": Options(learner="c45-rules"),
    "id3": Options(learner="id3"),
}
LEARNERS = (*RULE_LEARNERS, "forest")
SIZE_LIMITS = (1, 2, 4, 8, 16, 32, 64)


@dataclass(frozen=True)
class Result:
    """Means over the folds. ``error_spread`` is the standard deviation of the folds' errors.

    Every learner answers every row, so rule lists guess where an input has failed.
    """

    learner: str
    error: float
    error_spread: float
    balanced_error: float
    fit_seconds: float
    n_rules: float | None = None
    n_conditions: float | None = None
    max_conditions: int | None = None


@dataclass(frozen=True)
class Comparison:
    """``refusals`` holds the reason for each learner that could not take this table."""

    method: Method
    n_folds: int
    gap: int
    learners: tuple[Result, ...]
    size_limits: tuple[Result, ...]
    refusals: dict[str, str]


def compare(
    table: Table,
    learners: Sequence[str] = LEARNERS,
    yardsticks: Mapping[str, Yardstick] | None = None,
    *,
    size_limits: Sequence[int] | None = None,
    n_folds: int = N_FOLDS,
    seed: int = 0,
    time_limit: float = math.inf,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Compare ``learners``, then the given ``yardsticks``, then always answering the commonest class.

    ``size_limits`` are the most conditions that HIDER may use. By default they are those of
    ``SIZE_LIMITS`` that would shorten its list. A learner other than HIDER is left out as soon as its
    folds fall behind the pace for ``time_limit`` seconds in all.
    """
    folds = split(table, n_folds, seed)
    others: dict[str, Yardstick] = {}
    if "forest" in learners:
        others["forest"] = partial(forest_predict, seed=seed, n_jobs=n_jobs)
    others |= {**(yardsticks or {}), "majority": partial(_constant, np.bincount(labels_of(table)).argmax())}

    results, limited, refusals = [], [], {}
    for name in [*(each for each in RULE_LEARNERS if each in learners), *others]:
        paced = _paced(progress, math.inf if name in ("hider", "majority") else time_limit, n_folds)
        fits = Fits(table, folds, n_jobs, paced)
        try:
            if name in others:
                results.append(_run_yardstick(name, others[name], table, folds, paced))
                continue
            jobs, _ = plan(fits, replace(RULE_LEARNERS[name], seed=seed), each_fold(folds))
            results.append(_run_jobs(name, fits, jobs))
        except InputError as error:
            refusals[name] = str(error)
            continue
        if name == "hider":
            if size_limits is None:
                size_limits = [each for each in SIZE_LIMITS if each < (results[-1].n_conditions or 0)]
            for limit in size_limits:
                shorter = [job._replace(options=replace(job.options, max_conditions=limit)) for job in jobs]
                limited.append(_run_jobs(name, fits, shorter, limit))
    return Comparison(folds.method, len(folds), folds.gap, tuple(results), tuple(limited), refusals)


def _paced(progress: Progress | None, time_limit: float, n_folds: int) -> Progress:
    start = time.perf_counter()

    def note(stage: str, share: float) -> None:
        if share < 1 and time.perf_counter() - start > time_limit * (int(share * n_folds) + 1) / n_folds:
            raise InputError(
                f"it would take over {time_limit:g} seconds. To wait for it, add: --time-limit none"
            )
        if progress:
            progress(stage, share)

    return note


def _run_jobs(name: str, fits: Fits, jobs: Sequence[Job], limit: int | None = None) -> Result:
    fits.run(jobs, name if limit is None else f"{name} with at most {limit} conditions", one_at_a_time=True)
    done: list[Fit] = [fits[job] for job in jobs]
    return Result(
        name,
        *_errors(labels_of(fits.table), held_out_answers(fits, jobs).guess, fits.folds),
        fit_seconds=float(np.mean([each.seconds for each in done])),
        n_rules=float(np.mean([each.rules.n_rules for each in done])),
        n_conditions=float(np.mean([each.rules.n_conditions for each in done])),
        max_conditions=limit,
    )


def _run_yardstick(name: str, predict: Yardstick, table: Table, folds: Folds, progress: Progress) -> Result:
    guess, seconds = np.empty(table.n_rows, dtype=np.intp), 0.0
    for fold in range(len(folds)):
        progress(name, fold / len(folds))
        training, rows = table.take(folds.training([fold])), folds.held_out(fold)
        start = time.perf_counter()
        guess[rows] = predict(training, table.take(rows))
        seconds += time.perf_counter() - start
    return Result(name, *_errors(labels_of(table), guess, folds), fit_seconds=seconds / len(folds))


def _constant(label: np.integer[Any], training: Table, test: Table) -> Indexes:
    return np.full(test.n_rows, label, dtype=np.intp)


def _errors(truth: Indexes, guess: Indexes, folds: Folds) -> tuple[float, float, float]:
    """Give the error, its spread and the balanced error, which is pooled as a fold may lack a class."""
    wrong = truth != guess
    spread = np.std([wrong[folds.held_out(fold)].mean() for fold in range(len(folds))], ddof=1)
    return float(wrong.mean()), float(spread), balanced_error(truth, guess)

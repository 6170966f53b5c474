"""Run several learners on the same folds, to show what a short list gives up."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from msgspec.structs import replace

from hider_c.assess import text
from hider_c.assess.answers import balanced_error, cross_count
from hider_c.assess.validation import held_out_answers
from hider_c.errors import InputError, quoted
from hider_c.learn.draft import Progress
from hider_c.learn.examples import prepare, weighted_rows
from hider_c.learn.fits import Recipe, StageProgress, fit_parts
from hider_c.learn.folds import N_FOLDS, Folds, split
from hider_c.learn.options import Options
from hider_c.learn.ordering import Method
from hider_c.learn.registry import LEARNERS, RULE_LEARNERS
from hider_c.learn.survey import survey
from hider_c.learn.workers import Workers
from hider_c.table.dataset import Dataset
from hider_c.table.frames import select_inputs
from hider_c.table.series import Series, joined, parts
from hider_c.table.table import Indexes, Table

USUAL_LEARNERS: tuple[str, ...] = tuple(name for name, learner in LEARNERS.items() if learner.is_compared)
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
    description: str
    notices: tuple[str, ...]

    def __str__(self) -> str:
        paragraphs = [
            self.description,
            f"Means over {text.folds_text(self.method, self.n_folds)}. "
            "The spread is the standard deviation of their errors.",
            text.aligned(_rows("Learner", self.learners)),
        ]
        if self.size_limits:
            paragraphs += [
                "HIDER with a limit on its size. To use one, give it to hider train.",
                text.aligned(_rows("--max-conditions", self.size_limits)),
            ]
        return "\n\n".join(paragraphs)


def compare(
    data: Dataset,
    learners: Sequence[str] = USUAL_LEARNERS,
    *,
    size_limits: Sequence[int] | None = None,
    n_folds: int = N_FOLDS,
    seed: int = 0,
    time_limit: float = math.inf,
    n_jobs: int | None = None,
    progress: StageProgress | None = None,
) -> Comparison:
    """Compare ``learners``, or "all", and then always answering the commonest class.

    ``size_limits`` are the most conditions that HIDER may use. By default they are those of
    ``SIZE_LIMITS`` that would shorten its list. A learner other than HIDER is left out as soon as its
    folds fall behind the pace for ``time_limit`` seconds in all.
    """
    check_learners(learners)
    folds, results, limited, refusals = split(data, n_folds, seed), [], [], {}

    def run_rules(name: str, options: Options, paced: StageProgress) -> Result:
        limit = options.max_conditions
        stage = name if limit is None else f"{name} with at most {limit} conditions"
        fits = fit_parts(
            data,
            Recipe(options),
            folds,
            range(len(folds)),
            stage=stage,
            n_jobs=n_jobs,
            progress=paced,
            one_at_a_time=True,
        )
        return Result(
            name,
            *_errors(data, held_out_answers(data, folds, fits, n_jobs).guess, folds),
            fit_seconds=float(np.mean([fit.seconds for fit in fits])),
            n_rules=float(np.mean([fit.rules.n_rules for fit in fits])),
            n_conditions=float(np.mean([fit.rules.n_conditions for fit in fits])),
            max_conditions=limit,
        )

    for name in (name for name in LEARNERS if name in learners or "all" in learners):
        paced, options = (
            _paced(progress, math.inf if name == "hider" else time_limit, len(folds)),
            Options(seed=seed),
        )
        try:
            if name in RULE_LEARNERS:
                results.append(run_rules(name, replace(options, learner=name), paced))
            else:
                results.append(_run_guesser(name, data, folds, seed, n_jobs, paced))
        except InputError as error:
            refusals[name] = str(error)
        if name == "hider" and results:
            if size_limits is None:
                size_limits = [limit for limit in SIZE_LIMITS if limit < (results[-1].n_conditions or 0)]
            limited = [
                run_rules(name, replace(options, max_conditions=limit), paced) for limit in size_limits
            ]
    commonest = np.broadcast_to(data.class_sizes().argmax(), data.n_rows)
    results.append(Result("majority", *_errors(data, commonest, folds), 0.0))
    return Comparison(
        folds.method,
        len(folds),
        folds.gap,
        tuple(results),
        tuple(limited),
        refusals,
        text.description(data),
        data.notices,
    )


def check_learners(names: Sequence[str]) -> None:
    for name in names:
        if name not in (*LEARNERS, "all"):
            raise InputError(f"the learner {quoted(name)} is not one of {', '.join(LEARNERS)}, or all.")


def guesses(
    name: str, training: Table, test: Table, seed: int, n_jobs: int | None, progress: Progress
) -> tuple[Indexes, int | None]:
    """Train a learner whose model is no list. Return its class for each test row, and its rules, if any."""
    if LEARNERS[name].gives == "guesses":
        return LEARNERS[name].load()(training, test, seed, n_jobs), None
    with Workers(n_jobs) as workers, np.errstate(under="ignore"):
        options = Options(seed=seed)
        prepared = prepare(survey(weighted_rows(training), workers), options, workers)
        totals = prepared.examples.class_totals()
        if not prepared.attributes or np.count_nonzero(totals) == 1:
            return np.full(test.n_rows, totals.argmax()), 1
        predict, n_rules = LEARNERS[name].load()(prepared.examples, options, workers, progress)
        inputs = replace(prepared.schema, columns=prepared.attributes)
        values = np.array(select_inputs(test, inputs, inputs)[0], dtype=np.float32)
        return predict(np.where(np.isinf(values), np.float32(np.nan), values)), n_rules


def _rows(heading: str, results: Sequence[Result]) -> text.Rows:
    return [[heading, "Error", "Spread", "Balanced error", "Rules", "Conditions", "Fit time"]] + [
        [
            result.learner if result.max_conditions is None else str(result.max_conditions),
            *(f"{share:.2%}" for share in (result.error, result.error_spread, result.balanced_error)),
            *("-" if size is None else f"{size:,.1f}" for size in (result.n_rules, result.n_conditions)),
            f"{result.fit_seconds:,.3f} s",
        ]
        for result in results
    ]


def _paced(progress: StageProgress | None, time_limit: float, n_folds: int) -> StageProgress:
    start = time.perf_counter()

    def note(stage: str, share: float) -> None:
        if share < 1 and time.perf_counter() - start > time_limit * (int(share * n_folds) + 1) / n_folds:
            raise InputError(
                f"it would take over {time_limit:g} seconds. To wait for it, add: --time-limit none"
            )
        if progress:
            progress(stage, share)

    return note


def _run_guesser(
    name: str, data: Dataset, folds: Folds, seed: int, n_jobs: int | None, progress: StageProgress
) -> Result:
    def note(fold: int, share: float) -> None:
        # A fold keeps its own deadline until it has ended.
        progress(name, (fold + min(share, 0.99)) / len(folds))

    guess, seconds, sizes = np.empty(data.n_rows, dtype=np.intp), 0.0, []
    for fold in range(len(folds)):
        note(fold, 0)
        rows = folds.is_held_out(fold)[:]
        training, test = (data.subset(is_kept).table() for is_kept in (folds.is_training(fold), rows))
        start = time.perf_counter()
        guess[rows], size = guesses(name, training, test, seed, n_jobs, partial(note, fold))
        seconds += time.perf_counter() - start
        sizes += [size] if size else []
    errors = _errors(data, guess, folds)
    return Result(name, *errors, seconds / len(folds), float(np.mean(sizes)) if sizes else None)


def _errors(data: Dataset, guess: Series, folds: Folds) -> tuple[float, float, float]:
    """Give the error, its spread and the balanced error, which is pooled as a fold may lack a class."""
    truth, n_classes = data.known_labels(), len(data.schema.classes)
    is_wrong = joined(truth[part] != guess[part] for part in parts(truth, guess))
    n_right, n_wrong = cross_count(is_wrong, 2, folds.fold_of, len(folds))
    spread = np.std(n_wrong / (n_right + n_wrong), ddof=1)
    return (
        float(n_wrong.sum() / data.n_rows),
        float(spread),
        balanced_error(cross_count(truth, n_classes, guess, n_classes)),
    )

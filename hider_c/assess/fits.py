"""Train on parts of one table, several parts at once, and none of them twice."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from dataclasses import replace
from threading import Event
from typing import NamedTuple

import numpy as np

from hider_c.assess.answers import Answers, Indexes, answer, class_names, labels_of
from hider_c.assess.folds import Folds
from hider_c.data.table import Table
from hider_c.learn.options import Options
from hider_c.learn.training import train
from hider_c.learn.workers import Workers
from hider_c.model.rule_list import RuleList

# Gets the name of a stage and the share of it that is done.
Progress = Callable[[str, float], None]


class Job(NamedTuple):
    """Train without the folds ``held_out``, on every ``stride``-th row of the rest.

    The classes ``unthinned`` keep all their rows.
    """

    held_out: frozenset[int]
    options: Options
    stride: int = 1
    unthinned: tuple[int, ...] = ()


class Fit(NamedTuple):
    rules: RuleList
    seconds: float


class Fits:
    """The models trained so far, by job."""

    def __init__(self, table: Table, folds: Folds, n_jobs: int | None, progress: Progress | None) -> None:
        self.table, self.folds = table, folds
        with Workers(n_jobs) as workers:
            self._n_threads = workers.count
        self._progress = progress
        self._done: dict[object, Fit] = {}

    def __getitem__(self, job: Job) -> Fit:
        return self._done[_key(job)]

    def answer(self, job: Job, rows: Indexes) -> Answers:
        """Put some of the table's rows to a trained model."""
        rules = self[job].rules
        values = tuple(self.table[column.name] for column in rules.inputs.columns)
        inputs = replace(self.table, schema=self.table.schema.only(rules.inputs.positions), values=values)
        return answer(rules, inputs.take(rows), class_names(self.table.schema.classes))

    def run(self, jobs: Iterable[Job], stage: str, *, one_at_a_time: bool = False) -> None:
        """Train what is not trained yet. Fits that are to be timed must run ``one_at_a_time``."""
        waiting = {_key(job): job for job in jobs if _key(job) not in self._done}
        if not waiting:
            return
        n_workers = 1 if one_at_a_time else min(self._n_threads, len(waiting))
        shares, stop = dict.fromkeys(waiting, 0.0), Event()

        def fit(key: object) -> None:
            def note(share: float) -> None:
                # Ctrl-C reaches the main thread only, so this is how the others hear of it.
                if stop.is_set():
                    raise CancelledError
                shares[key] = share

            note(0)
            job, part = waiting[key], self.table
            if job.held_out:
                rows = self.folds.training(job.held_out)
                kept = np.isin(labels_of(part)[rows], job.unthinned)
                kept[:: job.stride] = True
                part = part.take(rows[kept])
            start = time.perf_counter()
            rules = train(part, job.options, n_jobs=self._n_threads // n_workers, progress=note)
            self._done[key] = Fit(rules, time.perf_counter() - start)
            note(1)

        with ThreadPoolExecutor(n_workers) as pool:
            try:
                running = {pool.submit(fit, key) for key in waiting}
                while running:
                    finished, running = wait(running, timeout=0.1, return_when=FIRST_EXCEPTION)
                    for future in finished:
                        future.result()
                    if self._progress:
                        self._progress(stage, sum(shares.values()) / len(shares))
            finally:
                stop.set()


def _key(job: Job) -> object:
    # Options cannot be hashed when they hold a weight for each class.
    return job.held_out, repr(job.options), job.stride, job.unthinned

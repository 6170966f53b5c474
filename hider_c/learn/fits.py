"""Train on several parts of one table at once."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from threading import Event
from typing import NamedTuple

from msgspec.structs import replace

from hider_c.learn.draft import Progress
from hider_c.learn.folds import Folds
from hider_c.learn.options import Options
from hider_c.learn.sizing import sized
from hider_c.learn.training import train
from hider_c.learn.workers import Workers
from hider_c.model.rule_list import RuleList
from hider_c.table.table import Table

StageProgress = Callable[[str, float], None]
"""Gets the name of a stage and the share of it that is done."""

# Each fit that runs beside another holds its own copy of most of the table.
_MOST_COPIED_CELLS = 400_000_000


class Recipe(NamedTuple):
    """A way of training. Whatever it chooses, it chooses from the rows that it is given."""

    options: Options
    chooses_size: bool = True

    def fit(self, table: Table, n_jobs: int | None = None, progress: Progress | None = None) -> RuleList:
        options = sized(table, self.options) if self.chooses_size else self.options
        return train(table, options, n_jobs=n_jobs, progress=progress)


class Fit(NamedTuple):
    rules: RuleList
    seconds: float


def fit_parts(
    table: Table,
    recipe: Recipe,
    folds: Folds | None,
    held_out: Sequence[int | None],
    *,
    stage: str,
    n_jobs: int | None = None,
    progress: StageProgress | None = None,
    one_at_a_time: bool = False,
) -> list[Fit]:
    """Train without each of these folds, or on all rows for None. Timed fits run ``one_at_a_time``."""
    with Workers(n_jobs) as workers:
        n_threads = workers.count
    room = max(_MOST_COPIED_CELLS // (table.n_rows * max(len(table.values), 1)), 1)
    n_at_once = 1 if one_at_a_time else min(n_threads, len(held_out), room)
    shares, stop = [0.0] * len(held_out), Event()

    def fit(index: int, fold: int | None) -> Fit:
        def note(share: float) -> None:
            # Ctrl-C reaches the main thread only, so this is how the others hear of it.
            if stop.is_set():
                raise CancelledError
            shares[index] = share

        note(0)
        part = table if folds is None or fold is None else folds.training_table(table, fold)
        start = time.perf_counter()
        # An earlier model may have been trained on the rows that are held out.
        own = recipe if fold is None else recipe._replace(options=replace(recipe.options, start=None))
        rules = own.fit(part, n_threads // n_at_once, note)
        note(1)
        return Fit(rules, time.perf_counter() - start)

    with ThreadPoolExecutor(n_at_once) as pool:
        try:
            futures = [pool.submit(fit, *job) for job in enumerate(held_out)]
            running = set(futures)
            while running:
                finished, running = wait(running, timeout=0.1, return_when=FIRST_EXCEPTION)
                for future in finished:
                    future.result()
                if progress:
                    progress(stage, sum(shares) / len(shares))
            return [future.result() for future in futures]
        finally:
            stop.set()

"""Train on several parts of one dataset at once."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from threading import Lock
from typing import Any, NamedTuple

from msgspec.structs import replace

from hider_c.learn.draft import Progress
from hider_c.learn.folds import Folds
from hider_c.learn.options import Options
from hider_c.learn.sizing import sized
from hider_c.learn.training import train
from hider_c.learn.workers import n_threads_for, spread
from hider_c.model.rule_list import RuleList
from hider_c.table.dataset import Dataset
from hider_c.table.series import in_memory

StageProgress = Callable[[str, float], None]
"""Gets the name of a stage and the share of it that is done."""

# In memory, each fit that runs beside another holds its own copy of most of the table.
_MOST_COPIED_CELLS = 400_000_000
# From disk, each holds a sample. Its threads then go to the signals, which is where the time is.
_MOST_SAMPLES = 2
_SECONDS_BETWEEN_NOTES = 0.1


class Recipe(NamedTuple):
    """A way of training. Whatever it chooses, it chooses from the rows that it is given."""

    options: Options
    chooses_size: bool = True

    def fit(self, data: Dataset, n_jobs: int | None = None, progress: Progress | None = None) -> RuleList:
        options, row_worth = sized(data, self.options) if self.chooses_size else (self.options, None)
        return train(data, options, row_worth=row_worth, n_jobs=n_jobs, progress=progress)


class Fit(NamedTuple):
    rules: RuleList
    seconds: float


def fit_parts(
    data: Dataset,
    recipe: Recipe,
    folds: Folds | None,
    held_out: Sequence[int | None],
    *,
    stage: str,
    n_jobs: int | None = None,
    progress: StageProgress | None = None,
    one_at_a_time: bool = False,
) -> list[Fit]:
    """Train without each of these folds, or on all rows for None. Timed fits run ``one_at_a_time``, here."""
    n_threads, room = n_threads_for(n_jobs), _MOST_SAMPLES
    if in_memory(*data.values):
        room = max(_MOST_COPIED_CELLS // (data.n_rows * max(len(data.values), 1)), 1)
    n_at_once = 1 if one_at_a_time else min(n_threads, len(held_out), room)
    overseer = _Overseer(len(held_out), progress and partial(progress, stage))
    jobs = [
        partial(_fit, data, recipe, folds, fold, n_threads // n_at_once, overseer, index)
        for index, fold in enumerate(held_out)
    ]
    try:
        return [job() for job in jobs] if one_at_a_time else spread(jobs, n_at_once)
    finally:
        overseer.stop()


class _Overseer:
    """Shows how far the fits have come, and stops them. A copy in another process does neither."""

    def __init__(self, n_fits: int, progress: Progress | None = None) -> None:
        self._progress, self._shares, self._shown_at = progress, [0.0] * n_fits, 0.0
        self._is_stopped, self._showing, self._running = False, Lock(), [Lock() for _ in range(n_fits)]

    def __reduce__(self) -> tuple[Any, ...]:
        return _Overseer, (len(self._shares),)

    @contextmanager
    def watching(self, index: int) -> Iterator[Progress]:
        with self._running[index]:
            self._note(index, 0)
            yield partial(self._note, index)
            self._note(index, 1)

    def stop(self) -> None:
        """Ctrl-C reaches the main thread only. Tell the others, and wait until they have tidied up."""
        self._is_stopped = True
        for lock in self._running:
            with lock:
                pass

    def _note(self, index: int, share: float) -> None:
        if self._is_stopped:
            raise CancelledError
        self._shares[index] = share
        if self._progress and (share == 1 or time.monotonic() > self._shown_at + _SECONDS_BETWEEN_NOTES):
            with self._showing:
                self._shown_at = time.monotonic()
                self._progress(sum(self._shares) / len(self._shares))


def _fit(
    data: Dataset,
    recipe: Recipe,
    folds: Folds | None,
    fold: int | None,
    n_threads: int,
    overseer: _Overseer,
    index: int,
) -> Fit:
    with overseer.watching(index) as progress:
        if folds is not None and fold is not None:
            # An earlier model may have been trained on the rows that are held out.
            data, recipe = (
                folds.training_data(data, fold),
                recipe._replace(options=replace(recipe.options, start=None)),
            )
        start = time.perf_counter()
        return Fit(recipe.fit(data, n_threads, progress), time.perf_counter() - start)

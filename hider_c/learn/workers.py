"""Share out work: small tasks among the threads of one fit, and large ones through joblib."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from numbers import Integral
from typing import Self

lazy from joblib import Parallel, delayed

from hider_c.errors import InputError

# Handing work to a thread takes as long as reading about this many cells.
_CELLS_WORTH_A_THREAD = 50_000
# Python sees Ctrl-C only between calls, so no call gets more cells than this.
_CELLS_PER_CALL = 20_000_000


def n_threads_for(n_jobs: int | None) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not isinstance(n_jobs, Integral | None) or n_jobs == 0:
        raise InputError("bad option: n_jobs must be a number of threads, or -1 for all cores.")
    n_jobs = int(n_jobs or -1)
    return min(n_jobs, cores) if n_jobs > 0 else max(1, cores + 1 + n_jobs)


def spread[Result](jobs: Sequence[Callable[[], Result]], n_at_once: int) -> list[Result]:
    """Run jobs on threads, unless the caller has given joblib another backend. So each must pickle."""
    if len(jobs) == 1:
        return [jobs[0]()]
    results: list[Result] = Parallel(n_at_once, prefer="threads")(delayed(job)() for job in jobs)
    return results


class Workers:
    """A pool that lives for one fit, since a global one would hang after a fork."""

    def __init__(self, n_jobs: int | None) -> None:
        self.count = n_threads_for(n_jobs)
        self._pool = ThreadPoolExecutor(max(1, self.count - 1))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)

    def map[Item, Result](
        self, work: Callable[[Item], Result], items: Iterable[Item], n_cells: float
    ) -> list[Result]:
        """Apply ``work`` to each item, sharing them out if ``n_cells`` of work make that worthwhile."""
        tasks = deque(enumerate(items))
        results: dict[int, Result] = {}

        def drain() -> None:
            try:
                while True:
                    try:
                        index, item = tasks.popleft()
                    except IndexError:
                        return
                    results[index] = work(item)
            finally:
                tasks.clear()

        n_threads = min(self.count, len(tasks), int(n_cells // _CELLS_WORTH_A_THREAD))
        helpers = [self._pool.submit(drain) for _ in range(n_threads - 1)]
        drain()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
        return [results[index] for index in range(len(results))]

    def split[Result](self, work: Callable[[slice], Result], length: int, n_cells: float) -> list[Result]:
        """Apply ``work`` to stretches that together make ``range(length)``."""
        n_parts = self.count if n_cells >= 2 * _CELLS_WORTH_A_THREAD else 1
        n_parts *= 1 + int(n_cells // (n_parts * _CELLS_PER_CALL))
        ends = [length * part // n_parts for part in range(n_parts + 1)]
        return self.map(work, [slice(*pair) for pair in pairwise(ends)], n_cells)

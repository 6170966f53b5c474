"""Train on each log's first recording and score on its second, beside black boxes that get the same signals.

python benchmarks/logs.py FOLDER   (a log is NAME/train.csv.gz and NAME/test.csv.gz, with run, time and class)
python benchmarks/logs.py --scale  (time and memory on simulated logs)
"""

import argparse
import resource
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from datasets import geometric_mean, print_table
from msgspec import structs
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.metrics import f1_score
from threadpoolctl import threadpool_limits

import hider_c
from hider_c.learn.logs import SPANS
from hider_c.learn.survey import survey
from hider_c.learn.workers import Workers
from hider_c.signals.definition import new_signal
from hider_c.signals.values import Tracker, good_readings
from hider_c.table.dataset import Dataset
from hider_c.table.schema import Clock, NumericColumn, Schema
from hider_c.table.table import Table
from hider_c.table.timeline import timeline_of

SEEDS = range(3)
PEERS: dict[str, Callable[..., Any]] = {
    "Boosting": HistGradientBoostingClassifier,
    "Extra trees": partial(ExtraTreesClassifier, min_samples_leaf=5),
}


def with_signals(table: Table, schema: Schema) -> np.ndarray:
    timeline, tracker = timeline_of(table, schema.clock), Tracker(schema.clock)
    signals = [
        new_signal(kind, column.name, span, schema)
        for column in schema.columns
        if isinstance(column, NumericColumn)
        for kind, spans in SPANS.items()
        for span in spans
    ]
    values = tracker.values(
        signals,
        lambda name: good_readings(schema.column(name), table[name][timeline.order]),
        tracker.ticks(timeline.elapsed_ms),
    )
    return np.column_stack([*table.values, *map(timeline.restored, values)])


def timed(call: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return call(), time.process_time() - start


def results(folder: Path) -> Iterator[dict[str, Any]]:
    train = hider_c.read_table(folder / "train.csv.gz", "class", time="time", run="run")
    test = hider_c.read_table(folder / "test.csv.gz", "class", schema=train.schema)
    truth = np.take(test.schema.classes, test.labels)

    def scored(learner: str, seed: int, guess: np.ndarray, seconds: float, **more: float) -> dict[str, Any]:
        f1 = f1_score(truth, guess.astype(str), labels=np.unique(truth), average="macro", zero_division=0)
        figures = {"f1": 100 * f1, "error": 100 * np.mean(guess != truth), "seconds": seconds}
        return {"log": folder.name, "learner": learner, "seed": seed, **figures, **more}

    with Workers(1) as workers:
        schema = survey(Dataset.of(train), workers).data.schema
    X, later = with_signals(train, schema), with_signals(test, schema)
    is_known = ~np.isnan(X).all(axis=0)
    for seed in SEEDS:
        trained, seconds = timed(partial(hider_c.train, train, seed=seed, validate=False, jobs=1))
        rules = trained.rules
        undecided = 100 * np.mean(rules.match(test).failed_input >= 0)
        guess = rules.decide(test, guess=True).label
        yield scored(
            "hider-c", seed, guess, seconds, conditions=max(rules.n_conditions, 1), undecided=undecided
        )
        for name, peer in PEERS.items():
            y = np.take(train.schema.classes, train.labels)
            model, seconds = timed(partial(peer(random_state=seed).fit, X[:, is_known], y))
            yield scored(name, seed, model.predict(later[:, is_known]), seconds)


def accuracy(folder: Path) -> None:
    with threadpool_limits(1):
        found = pd.DataFrame(
            row for log in sorted(folder.glob("*/train.csv.gz")) for row in results(log.parent)
        )
    means, rows = found.groupby(["learner", "log"], sort=False).mean(), []
    for learner, own in means.groupby("learner", sort=False):
        by_seed = found[found["learner"] == learner].groupby("seed")["f1"].mean()
        spread = f"{by_seed.min():.1f} to {by_seed.max():.1f}"
        seconds = geometric_mean(own["seconds"])
        rows.append(
            [learner, f"{own['f1'].mean():.1f}", spread, f"{own['error'].mean():.1f}", f"{seconds:.2f}"]
        )
    print_table("Means over the logs", ["Learner", "Macro-F1", "By seed", "Error %", "CPU seconds"], rows)
    ours, scores = means.loc["hider-c"], means["f1"].unstack(0, sort=False)
    cells = scores.assign(Conditions=ours["conditions"], Undecided=ours["undecided"]).map("{:.1f}".format)
    print_table("Macro-F1, and our conditions and undecided %", ["Log", *cells], cells.itertuples())
    print(
        f"\n{geometric_mean(ours['conditions']):.1f} conditions; median {ours['undecided'].median():.2f}% "
        f"undecided."
    )


def at_scale(n_rows: int, n_tags: int) -> list[str]:
    """One fault is a level, and the other a tag that shakes."""
    random = np.random.default_rng(0)
    labels = random.choice(3, n_rows // 100, p=[0.9, 0.05, 0.05]).repeat(100).astype(np.int32)
    values = [random.standard_normal(n_rows, dtype=np.float32) for _ in range(n_tags)]
    values[0] += 5 * (labels == 1)
    values[-1] *= 1 + 3 * (labels == 2)
    columns = tuple(NumericColumn(f"x{index}") for index in range(n_tags))
    schema = structs.replace(Schema(columns, "state", ("normal", "high", "shaky")), clock=Clock(1000, 16_000))
    table = Table(schema, tuple(values), n_rows, labels, times=np.arange(n_rows).astype("datetime64[s]"))
    start = time.perf_counter()
    trained = hider_c.train(table)
    seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return [
        f"{n_rows:,} x {n_tags}",
        f"{seconds:.1f}",
        f"{peak:.2f}",
        f"{trained.validation.figures.error:.1%}",
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--scale", action="store_true")
    given = parser.parse_args()
    if given.folder:
        accuracy(given.folder)
    if given.scale:
        with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
            rows = pool.map(at_scale, (100_000, 1_000_000), (200, 200))
            print_table("Training with validation", ["Rows x tags", "Seconds", "Peak GiB", "Error"], rows)

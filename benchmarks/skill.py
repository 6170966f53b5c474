"""Count how often validation claims skill on simulated logs, with random labels and with real faults.

python benchmarks/skill.py [N_LOGS]
"""

import sys
from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd
from datasets import print_table

import hider_c

SHAPES = (
    "one log",
    "rare episodes",
    "clocks restart",
    "runs by class",
    "two units",
    "no times",
    "copies",
    "rows",
)


def sensors(random: np.random.Generator, n_rows: int, n_columns: int) -> np.ndarray:
    """Each drifts with its own memory, under a little noise."""
    columns = []
    for memory in random.choice([3, 30, 300, 3000], n_columns):
        sums = random.normal(size=n_rows + memory).cumsum()
        columns.append((sums[memory:] - sums[:-memory]) / np.sqrt(memory) + random.normal(0, 0.1, n_rows))
    return np.column_stack(columns)


def episodes(random: np.random.Generator, n_rows: int, count: int, length: int) -> np.ndarray:
    labels = np.zeros(n_rows, dtype=int)
    for start in (np.arange(count) + 0.1 + 0.6 * random.random(count)) * n_rows // count:
        labels[int(start) : int(start) + length] = 1
    return labels


def random_log(seed: int) -> tuple[str, pd.DataFrame, dict[str, str]]:
    random, shape = np.random.default_rng(seed), SHAPES[seed % len(SHAPES)]
    n_blocks, length = random.choice([6, 12, 20, 40, 80]), random.choice([25, 100, 300])
    n_rows, n_columns = n_blocks * length, random.choice([2, 5, 20])
    shares = random.dirichlet([4] * random.choice([2, 2, 3, 5]))
    classes = np.r_[0, 1, random.choice(len(shares), n_blocks - 2, p=shares)]
    classes = np.sort(classes) if shape == "runs by class" else random.permutation(classes)
    values, labels, minutes = sensors(random, n_rows, n_columns), classes.repeat(length), np.arange(n_rows)
    if shape == "rare episodes":
        labels = episodes(random, n_rows, random.integers(2, 7), max(n_rows // 60, 3))
    elif shape in ("clocks restart", "runs by class"):
        values += random.normal(0, 3, (n_blocks, n_columns)).repeat(length, axis=0)
        minutes %= length
    elif shape == "copies":
        rows = random.permutation(np.arange(n_rows // 5).repeat(5))
        values, labels = random.normal(size=values.shape)[rows], random.permutation(labels)[rows]
    elif shape == "rows":
        values, labels = random.normal(size=values.shape), random.permutation(labels)
    frame = pd.DataFrame(values.round(3)).add_prefix("x").assign(state=labels)
    if shape == "two units":
        frame["unit"], minutes = np.where(minutes < n_rows / 2, "A", "B"), minutes % (n_rows // 2)
    if shape not in ("runs by class", "no times", "copies", "rows"):
        frame["time"] = pd.Timestamp("2025-01-01") + pd.to_timedelta(minutes, "min")
    if shape == "two units":
        return shape, frame.sort_values("time", kind="stable"), {"run": "unit"}
    return shape, frame, {}


def faulty_log(seed: int) -> tuple[str, pd.DataFrame, dict[str, str]]:
    """A fault moves one sensor by six of its standard deviations, after a lag."""
    random, count = np.random.default_rng(seed), (2, 3, 4, 6)[seed % 4]
    n_rows = random.choice([2000, 6000, 20_000])
    values = sensors(random, n_rows, random.choice([2, 5, 20]))
    labels = episodes(random, n_rows, count, random.choice([20, 60, n_rows // 40]))
    values[:, 0] += 6 * pd.Series(labels).ewm(span=3).mean()
    times = pd.date_range("2025-01-01", periods=n_rows, freq="min")
    return f"{count} episodes", pd.DataFrame(values).add_prefix("x").assign(state=labels, time=times), {}


def count(title: str, draw: Callable[[int], tuple[str, pd.DataFrame, dict[str, str]]], n_logs: int) -> None:
    totals, claims = Counter[str](), Counter[str]()
    for seed in range(n_logs):
        shape, frame, options = draw(seed)
        validation = hider_c.train(frame, "state", **options).validation
        for name in shape, "All":
            totals[name] += 1
            claims[name] += validation.figures.has_skill
    names = sorted(totals, key="All".__eq__)
    print_table(
        title, ["Shape", "Logs", "Claim skill"], ([name, totals[name], claims[name]] for name in names)
    )


if __name__ == "__main__":
    n_logs = int(sys.argv[1]) if sys.argv[1:] else 200
    count("Random labels", random_log, n_logs)
    count("Real faults", faulty_log, n_logs // 2)

"""Small seeded logs, whose neighbouring rows are alike as a plant's are."""

import numpy as np

from hider_c.table.schema import Clock, NumericColumn, Schema
from hider_c.table.table import Table

MINUTES = Clock(60_000, 960_000)


def drifting(rng, n_rows, n_columns, memory=100):
    """Draw sensors with a standard deviation near 1, which take about ``memory`` rows to forget."""
    sums = rng.normal(size=(n_columns, n_rows + memory)).cumsum(axis=1)
    return (sums[:, memory:] - sums[:, :-memory]) / np.sqrt(memory)


def log_of(columns, labels, *, timed=True):
    """Make a table with a row a minute. Its inputs are x0, x1 and so on."""
    classes, codes = np.unique(labels, return_inverse=True)
    inputs = tuple(NumericColumn(f"x{index}") for index in range(len(columns)))
    schema = Schema(
        inputs, "state", tuple(classes.tolist()), "time" if timed else None, clock=MINUTES if timed else None
    )
    times = np.datetime64("2025-01-01T00:00") + np.arange(len(labels), dtype="m8[m]") if timed else None
    values = tuple(np.asarray(each, dtype=np.float32) for each in columns)
    return Table(schema, values, len(labels), codes.astype(np.int32), times=times)


def random_blocks(seed, n_rows=6000, block=200, shares=(0.5, 0.5), *, timed=True):
    """Labels that hold for a block of time, and have nothing to do with the inputs."""
    rng = np.random.default_rng(seed)
    labels = rng.choice(list("abcdef"[: len(shares)]), n_rows // block, p=shares).repeat(block)
    return log_of(drifting(rng, n_rows, 5, memory=2 * block), labels, timed=timed)


def faults_at(starts, seed=0, n_rows=6000, length=60):
    """A normal log in which x0 jumps during each fault."""
    columns = drifting(np.random.default_rng(seed), n_rows, 4)
    labels = np.full(n_rows, "normal")
    for start in starts:
        columns[0, start : start + length] += 10
        labels[start : start + length] = "fault"
    return log_of(columns, labels)

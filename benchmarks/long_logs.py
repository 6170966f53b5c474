"""Time and peak memory of each command on simulated logs that do not fit in memory.

python benchmarks/long_logs.py FOLDER [--rows 5000000 50000000] [--formats parquet csv]

The logs are written to FOLDER once. At 50,000,000 rows they take 2 GB as Parquet and 9 GB as CSV.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
from datasets import print_table
from pyarrow import csv, parquet

N_TAGS, PIECE_ROWS, EPISODE_ROWS = 20, 500_000, 500


def pieces(n_rows: int) -> Iterator[pa.Table]:
    """One fault is a level, one a tag that shakes, and one comes only twice in ten million rows."""
    random = np.random.default_rng(0)
    for start in range(0, n_rows, PIECE_ROWS):
        rows = np.arange(start, min(start + PIECE_ROWS, n_rows))
        labels = random.choice(3, len(rows) // EPISODE_ROWS, p=[0.96, 0.02, 0.02]).repeat(EPISODE_ROWS)
        labels[rows % 5_000_000 // 100 == 4321] = 3
        values = random.standard_normal((N_TAGS, len(rows)), dtype=np.float32)
        values[0] += 4 * (labels == 1)
        values[1] *= 1 + 2 * (labels == 2)
        values[2] -= 12 * (labels == 3)
        values += np.sin(rows / 86_400 * 2 * np.pi).astype(np.float32) / 2 + 100
        yield pa.table(
            {
                "time": np.datetime64("2025-01-01T00:00:00") + rows.astype("m8[s]"),
                **{f"tag {index}": own.round(3) for index, own in enumerate(values)},
                "state": pa.array(["normal", "high", "shaky", "trip"]).take(labels),
            }
        )


def write(path: Path, n_rows: int) -> None:
    writer = csv.CSVWriter if path.suffix == ".csv" else parquet.ParquetWriter
    with writer(str(path), next(pieces(EPISODE_ROWS)).schema) as stream:
        for piece in pieces(n_rows):
            stream.write_table(piece)


def measured(*arguments: object) -> str:
    start = time.perf_counter()
    command = [sys.executable, "-m", "hider_c", *map(str, arguments)]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        raise SystemExit(f"hider {arguments[0]} failed")
    return f"{time.perf_counter() - start:.0f} s, {usage.ru_maxrss * 1024 / 1e9:.2f} GB"


def results(path: Path, n_rows: int) -> list[str]:
    if not path.exists():
        # A child inherits its parent's peak, so the parent stays small.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write, path, n_rows).result()
    model = path.with_suffix(".json")
    return [
        f"{n_rows:,}",
        path.suffix[1:],
        measured("train", path, "--target", "state", "-o", model),
        measured("evaluate", model, path),
        measured("report", model, path, "-o", path.with_suffix(".html")),
        measured("predict", model, path),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, nargs="+", default=[5_000_000, 50_000_000])
    parser.add_argument("--formats", nargs="+", default=["parquet", "csv"])
    given = parser.parse_args()
    print_table(
        f"Wall time and peak memory, with {N_TAGS} tags",
        ["Rows", "Format", "train", "evaluate", "report", "predict"],
        [results(given.folder / f"{rows}.{kind}", rows) for kind in given.formats for rows in given.rows],
    )

"""Time ``read_table`` beside plain pandas, on simulated files. Prints a Markdown table.

Usage: python benchmarks/reading.py [WORD ...]   (only the files whose description holds a word)
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import polars as pl

from hider_c import read_table
from hider_c.readers.reading import read_pieces

SECONDS_EACH = 2.0


class Case(NamedTuple):
    description: str
    file_name: str
    write: Callable[[Path], object]
    peer: Callable[[Path], object] = pd.read_csv
    in_pieces: bool = False


def plant(n_rows: int, n_columns: int = 20) -> pl.DataFrame:
    random = np.random.default_rng(0)
    columns = {f"TI{index}": random.normal(400, 50, n_rows).round(3) for index in range(n_columns - 1)}
    return pl.DataFrame({**columns, "class": random.choice(["normal", "fault"], n_rows)})


def with_times(frame: pl.DataFrame, spelling: str) -> pl.DataFrame:
    times = np.datetime64("2026-01-01", "ms") + np.arange(len(frame)) * np.timedelta64(10, "s")
    return frame.insert_column(0, pl.Series("Time", times).dt.strftime(spelling))


def with_failures(frame: pl.DataFrame, share: float, text: str | None) -> pl.DataFrame:
    random = np.random.default_rng(1)
    return frame.with_columns(
        frame[name].cast(str).set(pl.Series(random.random(len(frame)) < share), text)
        for name in frame.columns[:-1]
    )


def with_categories(frame: pl.DataFrame) -> pl.DataFrame:
    codes = np.random.default_rng(2).integers(5000, size=len(frame))
    return frame.with_columns(TI0=pl.Series(np.char.add("grade ", codes.astype(str))))


def as_long(frame: pl.DataFrame) -> pl.DataFrame:
    rows = with_times(frame, "%F %T").cast(pl.String).unpivot(index="Time", variable_name="Tag")
    return rows.with_columns(Quality=192)


def write_arff(frame: pl.DataFrame, path: Path) -> None:
    attributes = "".join(f"@attribute {name} real\n" for name in frame.columns[:-1])
    rows = frame.write_csv(include_header=False)
    path.write_text(f"@relation plant\n{attributes}@attribute class {{normal, fault}}\n@data\n{rows}")


def write_c45(frame: pl.DataFrame, path: Path) -> None:
    attributes = "".join(f"{name}: continuous.\n" for name in frame.columns[:-1])
    path.with_suffix(".names").write_text(f"normal, fault.\n{attributes}")
    frame.write_csv(path, include_header=False)


def write_days(n_days: int, n_rows: int, folder: Path) -> None:
    folder.mkdir()
    day = plant(n_rows, 201)
    for number in range(n_days):
        step = np.timedelta64(86_400_000 // n_rows, "ms")
        times = np.datetime64("2026-01-01", "ms") + (number * n_rows + np.arange(n_rows)) * step
        rows = day.sample(fraction=1, shuffle=True, seed=number)
        rows.insert_column(0, pl.Series("Time", times).dt.strftime("%F %T")).write_csv(
            folder / f"{number}.csv"
        )


def joined(folder: Path) -> pd.DataFrame:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return pd.concat(pool.map(pd.read_csv, folder.iterdir()))


def cases() -> Iterator[Case]:
    million = 1_000_000
    layouts: dict[str, Callable[[], pl.DataFrame]] = {
        "1,000,000 x 20, clean": lambda: plant(million),
        "200 x 20, clean": lambda: plant(200),
        "1,000,000 x 20 and ISO times": lambda: with_times(plant(million), "%F %T"),
        "1,000,000 x 20, half the cells empty": lambda: with_failures(plant(million), 0.5, None),
        "1,000,000 x 20, 1% status text": lambda: with_failures(plant(million), 0.01, "I/O Timeout"),
        "1,000,000 x 20, 5,000 categories": lambda: with_categories(plant(million)),
        "10,000 x 2,000": lambda: plant(10_000, 2000),
        "long, 4,000,000 readings of 20 tags": lambda: as_long(plant(200_000)),
    }
    for description, make in layouts.items():
        yield Case(f"CSV, {description}", "a.csv", lambda path, make=make: make().write_csv(path))  # type: ignore[misc]
    yield Case(
        "CSV, 1,000,000 x 20, in pieces", "a.csv", lambda path: plant(million).write_csv(path), in_pieces=True
    )
    windows: dict[str, Any] = {"separator": ";", "decimal_comma": True, "line_terminator": "\r\n"}
    yield Case(
        "CSV, 1,000,000 x 20 and day-first times, decimal commas, CRLF",
        "a.csv",
        lambda path: with_times(plant(million), "%d.%m.%Y %T").write_csv(path, **windows),
        partial(pd.read_csv, sep=";", decimal=","),
    )
    yield Case(
        "gzip CSV, 200,000 x 20", "a.csv.gz", lambda path: plant(200_000).write_csv(path, compression="gzip")
    )
    yield Case(
        "Parquet, 1,000,000 x 20",
        "a.parquet",
        lambda path: plant(million).write_parquet(path),
        pd.read_parquet,
    )
    yield Case(
        "Workbook, 20,000 x 20",
        "a.xlsx",
        lambda path: pd.DataFrame(plant(20_000).to_dict(as_series=False)).to_excel(path, index=False),
        partial(pd.read_excel, engine="calamine"),
    )
    for n_days, n_rows in (365, 1440), (365, 144), (3650, 144):
        description = f"{n_days:,} daily CSV files, each {n_rows:,} x 200"
        yield Case(description, f"days{n_days}x{n_rows}", partial(write_days, n_days, n_rows), joined)
    rows_only = partial(pd.read_csv, header=None, comment="@")
    yield Case("ARFF, 200,000 x 20", "a.arff", lambda path: write_arff(plant(200_000), path), rows_only)
    yield Case("C4.5, 200,000 x 20", "a.data", lambda path: write_c45(plant(200_000), path), rows_only)


def best_times(*readers: Callable[[], object]) -> list[float]:
    """Run the readers by turns, and give each one's best time."""
    rounds: list[list[float]] = []
    while len(rounds) < 2 or (np.sum(rounds) < SECONDS_EACH and len(rounds) < 20):
        rounds.append([])
        for read in readers:
            start = time.perf_counter()
            read()
            rounds[-1].append(time.perf_counter() - start)
    return list(np.min(rounds, axis=0))


def row(case: Case, path: Path) -> str:
    case.write(path)
    schema = read_table(path, "class").schema

    def read() -> object:
        return (
            sum(map(len, read_pieces(path, schema=schema))) if case.in_pieces else read_table(path, "class")
        )

    ours, peer = best_times(read, lambda: case.peer(path))
    return f"| {case.description} | {ours:.3f} | {peer:.3f} | {ours / peer:.2f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    words = parser.parse_args().words
    print(f"| File | hider-c (s) | pandas {pd.__version__} (s) | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for case in cases():
            if any(word in case.description for word in words):
                print(row(case, Path(folder, case.file_name)), flush=True)


if __name__ == "__main__":
    main()

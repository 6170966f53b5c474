"""Time whole commands as a user waits for them, on the simulated acid plant.

    python benchmarks/command_line.py start-up
    python benchmarks/command_line.py large [ROWS]

The start-up target is three times ``python -c "import numpy"``, and the exit status is 1 if it is missed.
"""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

SIMULATOR = Path(__file__).parents[1] / "examples" / "acid_plant" / "simulate.py"
ROWS_A_DAY = 720
START_UP_TARGET = 3


def seconds(folder: str, *arguments: str, repeats: int = 1) -> float:
    """Give the shortest time that Python takes with these arguments."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        subprocess.run([sys.executable, *arguments], cwd=folder, check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return min(times)


def hider(folder: str, command: str, repeats: int = 1) -> float:
    return seconds(folder, "-m", "hider_c", *command.split(), repeats=repeats)


def start_up(folder: str) -> bool:
    seconds(folder, str(SIMULATOR), "plant.csv", "--days", "14")
    hider(folder, "train plant.csv --target State --no-validate")
    numpy = seconds(folder, "-c", "import numpy", repeats=9)
    print(f"{numpy:6.3f} s        import numpy")
    ratios = []
    for command in ("--help", "show model.json", "export model.json --to c --name acid -o c"):
        ratios.append(hider(folder, command, repeats=9) / numpy)
        print(f"{ratios[-1] * numpy:6.3f} s {ratios[-1]:5.1f}x hider {command}")
    return max(ratios) <= START_UP_TARGET


def large(folder: str, n_rows: int) -> None:
    seconds(folder, str(SIMULATOR), "plant.csv", "--days", str(n_rows / ROWS_A_DAY))
    plain = "import pandas; pandas.read_csv('plant.csv', skiprows=[0, 2])"
    print(f"{seconds(folder, '-c', plain):6.1f} s pandas.read_csv alone, {n_rows:,} rows", flush=True)
    for command in (
        "train plant.csv --target State",
        "train plant.csv --target State --no-validate",
        "predict model.json plant.csv -o out.csv",
        "report model.json plant.csv -o report.html",
    ):
        print(f"{hider(folder, command):6.1f} s hider {command}", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        if sys.argv[1:2] == ["large"]:
            large(scratch, int(sys.argv[2]) if sys.argv[2:] else 1_000_000)
        else:
            sys.exit(not start_up(scratch))

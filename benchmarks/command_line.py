"""Time whole commands as a user waits for them, on a million rows of the simulated acid plant.

python benchmarks/command_line.py
"""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from datasets import print_table

SIMULATOR = Path(__file__).parents[1] / "examples" / "acid_plant" / "simulate.py"
N_DAYS = 1_000_000 / 720
COMMANDS = [
    "train plant.csv --target State",
    "train plant.csv --target State --no-validate",
    "predict model.json plant.csv -o out.csv",
    "evaluate model.json plant.csv",
    "report model.json plant.csv -o report.html",
]


def seconds(folder: str, *arguments: str) -> str:
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], cwd=folder, check=True, capture_output=True)
    return f"{time.perf_counter() - start:.1f}"


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        seconds(scratch, str(SIMULATOR), "plant.csv", "--days", str(N_DAYS))
        parsing = seconds(scratch, "-c", "import pandas; pandas.read_csv('plant.csv', skiprows=[0, 2])")
        rows = [(f"`hider {each}`", seconds(scratch, "-m", "hider_c", *each.split())) for each in COMMANDS]
    print_table("A million rows", ["Command", "Seconds"], [*rows, ("`pandas.read_csv` alone", parsing)])

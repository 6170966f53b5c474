"""From a historian export to C that runs, on a SIMULATED sulphuric acid plant.

    python examples/acid_plant/demo.py [FOLDER]

It writes into FOLDER, which is out/ by default, and needs a C compiler.
"""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import simulate

from hider_c import load, read_table


def hider(folder: Path, command: str) -> None:
    print(f"\n$ hider {command}\n", flush=True)
    if status := subprocess.run([sys.executable, "-m", "hider_c", *command.split()], cwd=folder).returncode:
        sys.exit(status)


def replay_a_day(folder: Path) -> None:
    """Build replay.c with the export, and feed it the later day on which the state changes most."""
    rules = load(folder / "acid.json")
    later = read_table(folder / "later", events=folder / "later-events.csv", schema=rules.inputs).to_frame()
    _, day = max(
        later.groupby(later.index.to_numpy().astype("datetime64[D]")),
        key=lambda group: np.sum(group[1]["State"] != group[1]["State"].shift()),
    )
    # The day before goes first, since the slow averages need some hours to settle.
    rows = later[day.index[0] - np.timedelta64(1, "D") : day.index[-1]]
    scans = rows.assign(shown=(rows.index >= day.index[0]) * 1)[
        ["shown", "State", *rules.inputs.positions]
    ].to_csv(sep=" ", header=False, na_rep="nan", date_format="%H:%M")
    print(
        f"\nReplaying {day.index[0]:%Y-%m-%d} through the step function, at a scan every second:\n",
        flush=True,
    )
    compiler, program = shlex.split(os.environ.get("CC", "cc")), folder.resolve() / "replay"
    sources = Path(__file__).with_name("replay.c"), folder / "c" / "acid.c"
    subprocess.run([*compiler, "-std=c99", "-O2", "-I", folder / "c", *sources, "-o", program], check=True)
    subprocess.run([program], input=scans, text=True, check=True)


def main(folder: Path) -> None:
    print("Simulating a sulphuric acid plant: 60 days to learn from, and the 14 days after them.")
    simulate.write_days(simulate.simulate(days=60, seed=1), folder / "plant")
    simulate.write_days(simulate.simulate(days=14, seed=2, start="2025-03-02"), folder / "later")
    hider(folder, "train plant --events plant-events.csv -o acid.json")
    hider(folder, "report acid.json later --events later-events.csv -o report.html")
    hider(folder, "export acid.json --to c --name acid --debounce 3 -o c")
    hider(folder, "verify acid.json c --data later")
    replay_a_day(folder)
    print(f"\nAll of this data is simulated. The review sheet is {folder / 'report.html'}.")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "out"))

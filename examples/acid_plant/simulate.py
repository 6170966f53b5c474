"""A SIMULATED sulphuric acid plant. No row comes from a real one.

Smelter gas is oxidised over catalyst beds, and the SO3 is absorbed in strong acid. A hidden state
says which fault is under way. It pushes on the process, the instruments follow with lag and noise,
and the label is that state, so no threshold on the tags gives it back exactly. Three faults show only
over time: fouling under a swinging load, a surging blower and a stuck analyser.

    python examples/acid_plant/simulate.py plant --days 60 --seed 1

This writes a file for each day into the folder, and the list of faults to plant-events.csv beside it.
A name that ends in .csv gives one file, with each row's state in a column.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Series = NDArray[np.float64]

MINUTES_A_SAMPLE = 2
SAMPLES_AN_HOUR = 60 // MINUTES_A_SAMPLE
STATES = ("NORMAL", "COLD_BED", "COOLER_LEAK", "FOULING", "WET_GAS", "SURGE", "STUCK_ANALYSER")
STATUS_TEXTS = ("I/O Timeout", "Bad Input", "Scan Off")

# Each tag's unit, instrument noise and decimals.
TAGS = {
    "Gas flow": ("Nm3/h", 900, 0),
    "Feed SO2": ("%", 0.08, 2),
    "Dew point": ("°C", 1.0, 1),
    "Bed 1 inlet": ("°C", 1.2, 1),
    "Bed 1 outlet": ("°C", 1.5, 1),
    "Bed 1 dP": ("kPa", 0.03, 2),
    "Acid strength": ("%", 0.04, 2),
    "Acid outlet": ("°C", 0.5, 1),
    "Stack SO2": ("ppm", 15, 0),
    "Ambient": ("°C", 0.3, 1),
}


def lagged(signal: Series, minutes: float) -> Series:
    """Pass a signal through a first-order lag."""
    return (
        pd.Series(signal).ewm(alpha=1 - np.exp(-MINUTES_A_SAMPLE / minutes), adjust=False).mean().to_numpy()
    )


def drift(rng: np.random.Generator, n_samples: int, minutes: float) -> Series:
    """Wander slowly round zero, with a standard deviation of about 1."""
    kicks = rng.normal(0, np.sqrt(2 * minutes / MINUTES_A_SAMPLE), n_samples)
    kicks[0] = rng.normal()
    return lagged(kicks, minutes)


def hidden_state(rng: np.random.Generator, n_samples: int) -> tuple[NDArray[np.intp], Series]:
    """Draw about one fault a day, and its severity. It lasts two to five hours, or fouling ten to twenty."""
    state, severity = np.zeros(n_samples, dtype=np.intp), np.zeros(n_samples)
    start = 0
    while start < n_samples:
        for fault in rng.permutation(range(1, len(STATES))):
            start += int(rng.uniform(6, 30) * SAMPLES_AN_HOUR)
            end = start + int(
                rng.uniform(*(10, 20) if STATES[fault] == "FOULING" else (2, 5)) * SAMPLES_AN_HOUR
            )
            state[start:end], severity[start:end] = fault, rng.uniform(0.6, 1.3)
            start = end
    return state, severity


def first_bed(inlet: Series, so2: Series) -> tuple[Series, Series]:
    """Give the outlet temperature and the conversion of an adiabatic bed that gets near equilibrium."""
    full_rise = so2 / 100 * 98_000 / 34
    low, high = np.zeros_like(inlet), np.ones_like(inlet)
    for _ in range(20):
        middle = (low + high) / 2
        kp = np.exp(11_300 / (inlet + 273.15 + middle * full_rise) - 10.68)
        oxygen = 1.3 * (9.5 - so2 * middle / 2) / (100 - so2 * middle / 2)
        short_of_it = middle < (1 - middle) * kp * np.sqrt(oxygen)
        low, high = np.where(short_of_it, middle, low), np.where(short_of_it, high, middle)
    lit = 1 / (1 + np.exp((385 - inlet) / 7))
    conversion = 0.95 * low * lit
    return inlet + conversion * full_rise, conversion


def process(rng: np.random.Generator, state: NDArray[np.intp], severity: Series) -> dict[str, Series]:
    """Give the true value of each tag."""
    n_samples = len(state)
    hours = np.arange(n_samples) / SAMPLES_AN_HOUR
    cold, leak, fouling, wet, surge, _ = (severity * (state == fault) for fault in range(1, len(STATES)))

    # The smelter's converters blow in cycles, which swings the gas flow and its strength.
    blowing = lagged(np.sign(np.sin(2 * np.pi * hours / 3.1 + drift(rng, n_samples, 600))), 12)
    steady_flow = 132_000 + 9_000 * blowing + 1_000 * drift(rng, n_samples, 240)
    # A surge is far quicker than the logging, so its samples scatter.
    flow = steady_flow + 3_500 * surge * rng.uniform(-1, 1, n_samples)
    so2 = 11 + 0.7 * blowing + 0.15 * drift(rng, n_samples, 90)
    ambient = 17 - 6 * np.cos(2 * np.pi * (hours - 3) / 24) + 2 * drift(rng, n_samples, 2_000)
    load = steady_flow * so2 / (132_000 * 11)

    inlet = 420 + 2.5 * drift(rng, n_samples, 120) + lagged(25 * (load - 1) - 32 * cold, 14)
    outlet, conversion = first_bed(inlet, so2)
    return {
        "Gas flow": flow,
        "Feed SO2": so2,
        "Dew point": -40 + 0.2 * (ambient - 17) + 1.5 * drift(rng, n_samples, 180) + lagged(18 * wet, 10),
        "Bed 1 inlet": inlet,
        "Bed 1 outlet": lagged(outlet, 25),
        "Bed 1 dP": 2 * (steady_flow / 132_000) ** 2 * (1 + lagged(0.13 * fouling, 30)),
        "Acid strength": 98.5 + 0.06 * drift(rng, n_samples, 60) - lagged(0.8 * leak + 0.3 * wet, 16),
        "Acid outlet": 102 + lagged(22 * (load - 1) + 5 * leak, 18) + 0.15 * (ambient - 17),
        "Stack SO2": lagged(330 * load**2 + 1_500 * np.maximum(0.6 - conversion, 0), 8),
        "Ambient": ambient,
    }


def simulate(days: float, seed: int, start: str = "2025-01-01") -> pd.DataFrame:
    """Return what the historian would hold: readings with noise, runs of status text and the state."""
    rng = np.random.default_rng(seed)
    n_samples = int(days * 24 * SAMPLES_AN_HOUR)
    state, severity = hidden_state(rng, n_samples)
    times = pd.date_range(start, periods=n_samples, freq=f"{MINUTES_A_SAMPLE}min")
    export = pd.DataFrame({"Timestamp": times})
    for tag, true_values in process(rng, state, severity).items():
        _, noise, decimals = TAGS[tag]
        readings = pd.Series(rng.normal(true_values, noise))
        if tag == "Feed SO2":
            readings = readings.mask(state == STATES.index("STUCK_ANALYSER")).ffill()
        cells = np.char.mod(f"%.{decimals}f", readings.to_numpy()).astype(object)
        for first in rng.integers(n_samples, size=rng.poisson(days / 15)):
            cells[first : first + rng.integers(3, 30)] = str(rng.choice(STATUS_TEXTS))
        export[tag] = cells
    export["State"] = np.array(STATES)[state]
    return export


def write(export: pd.DataFrame, path: Path) -> None:
    """Save as a historian does, with a title above the header and a row of units below it."""
    units = ["", *(unit for unit, _, _ in TAGS.values()), ""][: export.shape[1]]
    heading = f"Simulated sulphuric acid plant\n{','.join(export.columns)}\n{','.join(units)}\n"
    rows = export.to_csv(header=False, index=False, lineterminator="\n")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(heading + rows, encoding="utf-8")


def write_days(export: pd.DataFrame, folder: Path) -> None:
    """Save as a plant does: a file a day without labels, and a list of what went wrong when."""
    for day, rows in export.groupby(export["Timestamp"].dt.date):
        write(rows.drop(columns="State"), folder / f"{day}.csv")
    episodes = export.groupby((export["State"] != export["State"].shift()).cumsum())
    events = episodes.agg(Start=("Timestamp", "first"), End=("Timestamp", "last"), State=("State", "first"))
    events[events["State"] != "NORMAL"].to_csv(folder.with_name(f"{folder.name}-events.csv"), index=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write a simulated historian export.")
    parser.add_argument("output", type=Path)
    parser.add_argument("--days", type=float, default=60)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--start", default="2025-01-01")
    arguments = parser.parse_args()
    save = write if arguments.output.suffix == ".csv" else write_days
    save(simulate(arguments.days, arguments.seed, arguments.start), arguments.output)

"""The folder of data sets that the benchmarks read, and the folds that they use.

It holds NAME.csv.gz or NAME.csv files with the label in a column called "class". An optional index.json
gives each set's "group", and an optional peers.csv has other learners' results.
"""

import json
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold

from hider_c import RuleList

warnings.filterwarnings("ignore", "No rule gives|The least populated class|y_pred contains|A single label")

FIGURES = ["error", "balanced_error", "rules", "conditions", "fit_seconds"]
SUMMARY = ["Sets", "Error %", "Balanced error %", "Rules", "Conditions"]


@dataclass(frozen=True)
class DataSet:
    name: str
    group: str
    X: pd.DataFrame
    y: pd.Series

    def folds(self) -> Iterator[tuple[pd.DataFrame, pd.Series, pd.DataFrame, pd.Series]]:
        """Yield 10 stratified folds, or the first 3 of them for a set of over 10,000 rows."""
        splits = list(StratifiedKFold(10, shuffle=True, random_state=0).split(self.X, self.y))
        for train, test in splits[: 3 if len(self.y) > 10_000 else 10]:
            yield self.X.iloc[train], self.y.iloc[train], self.X.iloc[test], self.y.iloc[test]


def read_sets(folder: Path, groups: Sequence[str] = ()) -> list[DataSet]:
    index = json.loads((folder / "index.json").read_text()) if (folder / "index.json").exists() else {}
    sets = []
    for path in sorted([*folder.glob("*.csv.gz"), *folder.glob("*.csv")]):
        name = path.name.partition(".csv")[0]
        group = index.get(name, {}).get("group", "other")
        if name != "peers" and (not groups or not index or group in groups):
            frame = pd.read_csv(path)
            sets.append(DataSet(name, group, frame.drop(columns="class"), frame["class"]))
    return sets


def read_peers(folder: Path) -> dict[str, pd.DataFrame]:
    """Return each peer's recorded results, by data set."""
    if not (folder / "peers.csv").exists():
        return {}
    peers = pd.read_csv(folder / "peers.csv", index_col="dataset")
    return {str(name): results for name, results in peers[peers["folds"] > 0].groupby("peer", sort=False)}


def cross_validate(
    sets: Iterable[DataSet], make: Callable[[DataSet, int], Any], n_seeds: int = 1
) -> pd.DataFrame:
    """Return each set's mean figures over its folds and the seeds. ``make`` gives a seed's estimator."""
    rows = []
    for each in sets:
        for X, y, X_test, y_test in each.folds():
            for seed in range(n_seeds):
                start = time.perf_counter()
                fitted = make(each, seed).fit(X, y)
                seconds, predicted = time.perf_counter() - start, fitted.predict(X_test)
                errors = (
                    np.mean(predicted != y_test.to_numpy()),
                    1 - balanced_accuracy_score(y_test, predicted),
                )
                sizes = n_rules(fitted.rules_), fitted.rules_.n_conditions
                rows.append((each.name, *(100 * error for error in errors), *sizes, seconds))
    return pd.DataFrame(rows, columns=["dataset", *FIGURES]).groupby("dataset").mean()


def n_rules(rules: RuleList) -> int:
    """Count a tree's leaves as J48 does, with one for each category that no training row took."""
    if rules.training.options["learner"] != "c45":
        return rules.n_rules
    return sum(
        max((len(each.one_of) for each in rule.conditions if each.one_of), default=1) for rule in rules.rules
    )


def geometric_mean(values: Iterable[float]) -> float:
    return float(np.exp(np.mean(np.log(list(values)))))


def summary(results: pd.DataFrame) -> list[str]:
    """Return the cells under SUMMARY. A list with no condition counts as having one."""
    sizes = (results[name].dropna().clip(lower=1) for name in ("rules", "conditions"))
    errors = (f"{results[name].mean():.2f}" for name in ("error", "balanced_error"))
    return [
        str(len(results)),
        *errors,
        *(f"{geometric_mean(each):.1f}" if len(each) else "-" for each in sizes),
    ]


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, each row as soon as it is measured."""
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|---|{'---:|' * (len(header) - 1)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)

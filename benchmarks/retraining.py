"""Train on four fifths of the rows, and then on all of them: from the first model, and afresh.

python benchmarks/retraining.py TABLES LOGS
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from datasets import print_table, read_sets
from sklearn.model_selection import train_test_split

import hider_c
from hider_c import RuleList, Table

N_SEEDS = 3
Case = tuple[str, Table, Table, Table]


def tables(folder: Path, seed: int) -> Iterator[Case]:
    for each in read_sets(folder):
        whole = hider_c.read_table(
            pd.concat([each.X, each.y], axis=1), "class", time="none", keep=list(each.X)
        )
        train, test = train_test_split(np.arange(whole.n_rows), test_size=0.25, random_state=seed)
        yield each.name, whole.take(train[: len(train) * 4 // 5]), whole.take(train), whole.take(test)


def logs(folder: Path, _: int) -> Iterator[Case]:
    for path in sorted(folder.glob("*/train.csv.gz")):
        train = hider_c.read_table(path, "class", time="time", run="run")
        test = hider_c.read_table(path.with_name("test.csv.gz"), "class", schema=train.schema)
        assert train.times is not None
        # Where a log has many runs, they are often sorted by class, and each keeps its first four fifths.
        runs = pd.Series(0 if train.runs is None else train.runs, index=range(train.n_rows))
        is_early = runs.groupby(runs).cumcount() < 0.8 * runs.map(runs.value_counts())
        yield path.parent.name, train.take(np.flatnonzero(is_early)), train, test


def error(rules: RuleList, test: Table) -> float:
    return float(100 * np.mean(rules.predict(test) != np.take(test.schema.classes, test.labels)))


def kept(old: RuleList, new: RuleList) -> float:
    """Count the rules that are as they were, and in the same order, the default among them."""
    return 100 * (1 - sum(change.old is not None for change in hider_c.diff(old, new).rules) / old.n_rules)


def measured(case: Case, seed: int) -> dict[str, object]:
    name, early, whole, test = case
    old, fresh = (hider_c.train(rows, seed=seed, validate=False).rules for rows in (early, whole))
    new = hider_c.train(whole, from_=old, seed=seed, validate=False).rules
    return {
        "Set": name,
        "Rules kept %": kept(old, new),
        "Kept afresh %": kept(old, fresh),
        "Error %": error(new, test),
        "Error afresh %": error(fresh, test),
        "Conditions": new.n_conditions,
        "Conditions afresh": fresh.n_conditions,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("logs", type=Path)
    given = parser.parse_args()
    for cases, folder in (tables, given.tables), (logs, given.logs):
        rows = [measured(case, seed) for seed in range(N_SEEDS) for case in cases(folder, seed)]
        means = pd.DataFrame(rows).groupby("Set").mean()
        means.loc["Mean"] = means.mean()
        print_table(f"Retraining on {cases.__name__}", ["Set", *means], means.round(2).itertuples())

"""Hold the rivals to the reference programs: their cuts, their errors and their times. Print Markdown tables.

python benchmarks/rivals.py FOLDER REFERENCES [--learners A,B] [--seeds N]

REFERENCES is a folder with rivals.csv (peer, set, error, rules, seconds) and cuts.csv (discretizer, set,
attribute, cuts).
"""

import argparse
import time
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from datasets import FIGURES, DataSet, geometric_mean, n_rules, print_table, read_sets
from sklearn.metrics import balanced_accuracy_score

from hider_c import ChiMergeDiscretizer, FayyadIraniDiscretizer, HiderClassifier, OneRDiscretizer
from hider_c.assess.compare import guesses
from hider_c.learn.options import Options
from hider_c.learn.registry import RULE_LEARNERS
from hider_c.learn.training import train

DISCRETIZERS = {
    "fayyad-irani": FayyadIraniDiscretizer,
    "chimerge": ChiMergeDiscretizer,
    "1r": OneRDiscretizer,
}
PEERS = {
    "aq": "keel-aq",
    "cn2": "keel-cn2",
    "sia": "keel-sia",
    "gil": "keel-gil",
    "gassist": "keel-gassist-adi",
    "oc1": "oc1",
    "gabil": None,
    "1r": None,
    "cogito-oblique": None,
}


def results_of(
    sets: Sequence[DataSet], learner: str = "hider", n_seeds: int = 1, **settings: Any
) -> pd.DataFrame:
    """As ``cross_validate``, for any learner by name. It takes one thread's CPU time to train and answer."""
    rows = []
    for each in sets:
        table = HiderClassifier()._training_table(each.X, each.y)[0]
        for (X, _, X_test, _), seed in product(each.folds(), range(n_seeds)):
            training, test = table.take(X.index.to_numpy()), table.take(X_test.index.to_numpy())
            start = time.process_time()
            if learner in RULE_LEARNERS:
                rules = train(training, Options(learner=learner, seed=seed, **settings), n_jobs=1)
                answers, sizes = (
                    rules.rule_classes[rules.guess_rules(test)],
                    (n_rules(rules), rules.n_conditions),
                )
            else:
                answers, size = guesses(learner, training, test, seed, 1, lambda _: None)
                sizes = size, np.nan
            seconds = time.process_time() - start
            errors = np.mean(answers != test.labels), 1 - balanced_accuracy_score(test.labels, answers)
            rows.append((each.name, *(100 * error for error in errors), *sizes, seconds))
    return pd.DataFrame(rows, columns=["dataset", *FIGURES]).groupby("dataset").mean()


def cuts(sets: Sequence[DataSet], expected: pd.DataFrame) -> Iterator[list[object]]:
    by_name = {each.name: each for each in sets}
    for name, rows in expected.groupby("discretizer", sort=False):
        n_same = 0
        for row in rows.itertuples():
            data, wanted = by_name[row.set], np.array(row.cuts.split(), dtype=float)
            (found,) = DISCRETIZERS[name]().fit(data.X[[row.attribute]], data.y).cuts_
            n_same += len(found) == len(wanted) and np.allclose(found, wanted, rtol=1e-6)
        yield [name, n_same, len(rows)]


def learners(
    sets: Sequence[DataSet], peers: pd.DataFrame, names: list[str], n_seeds: int
) -> Iterator[list[str]]:
    for name in names:
        # The first fit pays for the imports.
        results_of([min(sets, key=lambda each: each.X.size)], name)
        ours, theirs = results_of(sets, name, n_seeds), peers[peers["peer"] == PEERS[name]].set_index("set")
        cells = [f"{1e3 * geometric_mean(ours['fit_seconds']):.1f}", "-", "-"]
        if len(theirs):
            ratios = theirs["seconds"] / ours["fit_seconds"]
            cells[1:] = f"{geometric_mean(ratios):.1f}", f"{ratios.min():.1f} ({ratios.idxmin()})"
        figures = (
            f"{mean(each[figure]):.{digits}f}" if len(each) else "-"
            for figure, mean, digits in (("error", np.mean, 2), ("rules", geometric_mean, 1))
            for each in (ours, theirs)
        )
        yield [f"`{name}`", *figures, *cells]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("references", type=Path)
    parser.add_argument("--learners", type=partial(str.split, sep=","), default=list(PEERS))
    parser.add_argument("--seeds", type=int, default=1)
    arguments = parser.parse_args()
    peers = pd.read_csv(arguments.references / "rivals.csv")
    expected = pd.read_csv(arguments.references / "cuts.csv", dtype=str, keep_default_na=False)
    sets = [each for each in read_sets(arguments.folder, ["paper"]) if each.name in set(peers["set"])]
    print_table("The cuts", ["Discretizer", "Attributes with the same cuts", "Of"], cuts(sets, expected))
    header = [
        "Learner",
        "Error %",
        "Reference",
        "Rules",
        "Reference",
        "CPU, ms",
        "Times as fast",
        "At the least",
    ]
    print_table("The learners", header, learners(sets, peers, arguments.learners, arguments.seeds))

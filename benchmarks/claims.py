"""Repeat the experiments of the HIDER report on the `paper` group of a folder, and print Markdown tables.

python benchmarks/claims.py FOLDER
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from datasets import SUMMARY, DataSet, cross_validate, geometric_mean, print_table, read_sets, summary
from scipy.stats import wilcoxon
from timing import index_speedups

from hider_c import C45Classifier, C45RulesClassifier, CogitoClassifier, HiderClassifier

# Past this many attributes both published searches make a rule for each row.
MAX_ATTRIBUTES = 30
LEARNERS = {
    "HIDER, as published": HiderClassifier("paper"),
    "C4.5": C45Classifier(),
    "C4.5Rules": C45RulesClassifier(),
    "COGITO, 300 generations": CogitoClassifier(),
    "COGITO, 100 generations": CogitoClassifier(generations=100),
    "HIDER, 300 generations": HiderClassifier("paper", generations=300),
    "HIDER, tournament": HiderClassifier("paper", selection="tournament"),
    "HIDER, default preset": HiderClassifier(),
}


def results_of(sets: list[DataSet], learner: object) -> pd.DataFrame:
    return cross_validate(sets, lambda *_: learner)


def learners(sets: list[DataSet]) -> Iterator[list[str]]:
    published = None
    for name, learner in LEARNERS.items():
        results = results_of(sets, learner)
        cells = [name, *summary(results), f"{1e3 * geometric_mean(results['fit_seconds']):.0f}"]
        if published is None:
            published = results
            yield [*cells, "", ""]
            continue
        leads = ((results[figure] - published[figure]).round(6) for figure in ("error", "rules"))
        yield [
            *cells,
            *(f"{sum(lead > 0)} / {sum(lead < 0)}, p = {wilcoxon(lead).pvalue:.3f}" for lead in leads),
        ]


def codings(sets: list[DataSet]) -> Iterator[list[str]]:
    genes = pd.DataFrame([(each.X.shape[1], each.X.select_dtypes("number").shape[1]) for each in sets])
    speedups = [index_speedups(HiderClassifier()._training_table(each.X, each.y)[0]) for each in sets]
    natural, hybrid = (f"{geometric_mean(each):.1f}" for each in zip(*speedups, strict=True))
    # A gene for each attribute and one for the class; a real-coded number needs a second.
    yield ["Natural (HIDER)", f"{genes[0].mean() + 1:.1f}", natural]
    yield ["Hybrid (COGITO)", f"{genes.sum(axis=1).mean() + 1:.1f}", hybrid]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    group = read_sets(parser.parse_args().folder, ["paper"])
    narrow = [each for each in group if each.X.shape[1] <= MAX_ATTRIBUTES]
    wide = [each for each in group if each.X.shape[1] > MAX_ATTRIBUTES]
    wins = [f"{figure}: sets won / lost by published HIDER" for figure in ("Error", "Rules")]
    print_table("The learners", ["Learner", *SUMMARY, "Fit, ms", *wins], learners(narrow))
    if wide:
        rows = ([name, *summary(results_of(wide, LEARNERS[name]))] for name in list(LEARNERS)[:4])
        print_table(f"Wide sets: {', '.join(each.name for each in wide)}", ["Learner", *SUMMARY], rows)
    print_table("The codings", ["Coding", "Genes, mean", "EES, times as fast as a row scan"], codings(group))
    pruned = (
        [fpe, *summary(results_of(narrow, HiderClassifier("paper", fpe=fpe)))]
        for fpe in (0, 0.02, 0.05, 0.1, 0.2, 0.4)
    )
    print_table("The example pruning factor", ["fpe", *SUMMARY], pruned)

"""Repeat the experiments of the HIDER report on the `paper` group of a folder, and print Markdown tables.

python benchmarks/claims.py FOLDER
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from datasets import SUMMARY, DataSet, geometric_mean, print_table, read_sets, summary
from rivals import results_of
from scipy.stats import wilcoxon
from timing import index_speedups

from hider_c import HiderClassifier
from hider_c.learn.registry import DISCRETIZERS, load

Settings = dict[str, Any]

WIDE = 30
PUBLISHED: Settings = {"preset": "paper"}
LEARNERS: dict[str, Settings] = {
    "C4.5": {"learner": "c45"},
    "C4.5Rules": {"learner": "c45-rules"},
    **{
        name: {"learner": name.lower()}
        for name in ("1R", "AQ", "CN2", "OC1", "SIA", "GABIL", "GIL", "GAssist")
    },
    "COGITO, oblique": {"learner": "cogito-oblique"},
    "HIDER, tournament": {**PUBLISHED, "selection": "tournament"},
    "HIDER, default preset": {},
}
CODINGS: dict[str, Settings] = {"Natural, 300 generations": {**PUBLISHED, "generations": 300}} | {
    f"{coding.title()}, {generations} generations": {
        "learner": "cogito",
        "coding": coding,
        "generations": generations,
    }
    for coding in ("hybrid", "indexed", "real", "binary")
    for generations in (100, 300)
}
CUTS: dict[str, Settings] = {
    f"`{name}`": {**PUBLISHED, "cuts": name} for name in DISCRETIZERS if name != "usd"
}


def against(
    published: pd.DataFrame, name: str, sets: list[DataSet], others: dict[str, Settings]
) -> Iterator[list[str]]:
    """Yield the row of published HIDER, and then the others', with the sets that HIDER wins and loses."""

    def cells(results: pd.DataFrame) -> list[str]:
        return [*summary(results)[1:], f"{1e3 * geometric_mean(results['fit_seconds']):.0f}"]

    published = published.loc[sorted(each.name for each in sets)]
    yield [name, *cells(published), "", ""]
    for other, settings in others.items():
        results = results_of(sets, **settings)
        leads = ((results[figure] - published[figure]).round(6) for figure in ("error", "rules"))
        wins = (f"{sum(lead > 0)} / {sum(lead < 0)}, p = {wilcoxon(lead).pvalue:.3f}" for lead in leads)
        yield [other, *cells(results), *wins]


def intervals(sets: list[DataSet]) -> Iterator[list[str]]:
    """Cut all rows. Give a number's intervals, and the rows that are not of their interval's majority."""
    for name, home in DISCRETIZERS.items():
        rows = []
        for each in sets:
            labels = pd.factorize(each.y, sort=True)[0].astype(np.int32)
            for values in each.X.select_dtypes("number").to_numpy(np.float32).T:
                firsts = load(home)(values, labels, np.ones_like(labels))[1]
                known = ~np.isnan(values)
                counts = pd.crosstab(firsts.searchsorted(values[known], side="right"), labels[known])
                rows.append((each.name, len(firsts) + 1, 100 - 100 * counts.max(axis=1).sum() / known.sum()))
        means = pd.DataFrame(rows).groupby(0).mean()
        yield [f"`{name}`", f"{geometric_mean(means[1]):.1f}", f"{means[2].mean():.2f}"]


def evaluation(sets: list[DataSet]) -> Iterator[list[str]]:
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
    numeric = [each for each in group if each.X.select_dtypes("number").shape[1]]
    published = results_of(group, **PUBLISHED)
    header = [*SUMMARY[1:], "CPU, ms", "Error: won / lost", "Rules: won / lost"]
    for title, first, sets, others in (
        ("Learner", "HIDER, as published", group, LEARNERS),
        ("Cuts", "`usd`", numeric, CUTS),
        ("Coding", "Natural, 100 generations", numeric, CODINGS),
    ):
        print_table(
            f"{title}, on {len(sets)} sets", [title, *header], against(published, first, sets, others)
        )
    print_table("The intervals", ["Cuts", "Intervals", "Rows outside the majority, %"], intervals(numeric))
    print_table(
        "Evaluation", ["Coding", "Genes, mean", "EES, times as fast as a row scan"], evaluation(group)
    )
    if wide := [each for each in group if each.X.shape[1] > WIDE]:
        searches = {
            "HIDER, as published": PUBLISHED,
            "COGITO": {"learner": "cogito"},
            "C4.5": LEARNERS["C4.5"],
        }
        rows = ([name, *summary(results_of(wide, **settings))] for name, settings in searches.items())
        print_table(f"Wide sets: {', '.join(each.name for each in wide)}", ["Learner", *SUMMARY], rows)
    pruned = (
        [fpe, *summary(results_of(group, **PUBLISHED, fpe=fpe))] for fpe in (0, 0.02, 0.05, 0.1, 0.2, 0.4)
    )
    print_table("The example pruning factor", ["fpe", *SUMMARY], pruned)

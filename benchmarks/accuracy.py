"""Cross-validate hider-c on a folder of data sets, and print Markdown tables against the recorded peers.

python benchmarks/accuracy.py FOLDER [PART ...]
"""

import argparse
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import pandas as pd
from datasets import (
    SUMMARY,
    DataSet,
    cross_validate,
    geometric_mean,
    print_table,
    read_peers,
    read_sets,
    summary,
)
from timing import beside_tree

from hider_c import C45Classifier, C45RulesClassifier, HiderClassifier

Peers = dict[str, pd.DataFrame]

N_SEEDS = 3
ABLATIONS = {
    "Default": ("", None),
    "Without pairs": ("training.with_pairs", lambda prepared: prepared),
    "Without smoothing": ("hider._SMOOTHED_ROWS", range(1200, 1200)),
    "Without falling prices": ("search._MARKUPS", (1,)),
    "Without kicks": ("search.ListSearch._shake", lambda *_: None),
}


def default(_: DataSet, seed: int) -> HiderClassifier:
    return HiderClassifier(random_state=seed)


def peers(sets: list[DataSet], recorded: Peers) -> None:
    ours = cross_validate(sets, default, N_SEEDS)
    complete = {
        name: each.loc[ours.index] for name, each in recorded.items() if ours.index.isin(each.index).all()
    }
    rows = [[name, *summary(results)] for name, results in {"hider-c": ours, **complete}.items()]
    print_table("Default settings", ["Learner", *SUMMARY], rows)
    shown = {"hider-c": ours} | {name: complete[name] for name in ["c50-rules"] if name in complete}
    cells = {
        name: each.apply("{0.error:.2f} / {0.conditions:.0f}".format, axis=1) for name, each in shown.items()
    }
    print_table("Error % / conditions", ["Set", *shown], pd.DataFrame(cells).itertuples())


def limited(sets: list[DataSet], recorded: Peers) -> None:
    if (jrip := recorded.get("jrip")) is None:
        return
    ours = cross_validate(
        (each for each in sets if each.name in jrip.index),
        lambda data, seed: HiderClassifier(
            max_conditions=int(jrip["conditions"][data.name]), random_state=seed
        ),
        N_SEEDS,
    )
    rows = [["hider-c", *summary(ours)], ["jrip", *summary(jrip.loc[ours.index])]]
    print_table("With max_conditions at JRip's count, rounded down", ["Learner", *SUMMARY], rows)


def ablation(sets: list[DataSet], _: Peers) -> None:
    large = [each.name for each in sets if each.group != "paper"] or [each.name for each in sets]

    def rows() -> Iterator[list[str]]:
        for name, (target, replacement) in ABLATIONS.items():
            with patch(f"hider_c.learn.{target}", replacement) if target else nullcontext():
                results = cross_validate(sets, default, N_SEEDS)
            _, error, _, _, conditions = summary(results.loc[large])
            yield [name, *summary(results), f"{error} / {conditions}"]

    header = ["Learner", *SUMMARY, "Outside the `paper` group: error % / conditions"]
    print_table("The default preset without each stage", header, rows())


def paper(sets: list[DataSet], recorded: Peers) -> None:
    """With many attributes the published search makes a rule for each row, which takes minutes a fold."""
    narrow = [each for each in sets if each.group == "paper" or each.X.shape[1] <= 10]
    ours = cross_validate(narrow, lambda _, seed: HiderClassifier("paper", random_state=seed))
    rows = [["Default", *summary(cross_validate(narrow, default))], ["Paper preset", *summary(ours)]]
    if (keel := recorded.get("keel-hider")) is not None:
        shared = ours.index.intersection(keel.index[keel["folds"] == 10])
        rows += [["Paper preset", *summary(ours.loc[shared])], ["keel-hider", *summary(keel.loc[shared])]]
    print_table("The paper preset, with one seed", ["Learner", *SUMMARY], rows)


def rivals(sets: list[DataSet], recorded: Peers) -> None:
    results = {"C4.5": cross_validate(sets, lambda *_: C45Classifier())}
    results["C4.5Rules"] = cross_validate(sets, lambda *_: C45RulesClassifier())
    results |= {
        name: recorded[name].loc[results["C4.5"].index] for name in ("j48", "c50-rules") if name in recorded
    }
    print_table(
        "The rivals", ["Learner", *SUMMARY], ([name, *summary(each)] for name, each in results.items())
    )
    if "j48" in recorded and (large := [each for each in sets if each.group != "paper"]):
        # J48 does not run here, so its recorded time is scaled by the tree's, there and here.
        j48 = recorded["j48"]["fit_seconds"] / recorded["cart"]["fit_seconds"]
        times = {each.name: beside_tree(each, C45Classifier) for each in large}
        ratios = pd.Series({name: j48[name] * tree / ours for name, (ours, tree) in times.items()})
        least = f"least {ratios.min():.1f} ({ratios.idxmin()})"
        print(f"\nC4.5 fits {geometric_mean(ratios):.1f} times as fast as J48; {least}.")


PARTS = {each.__name__: each for each in (peers, limited, ablation, paper, rivals)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"some of: {', '.join(PARTS)}")
    given = parser.parse_args()
    for name in given.parts or PARTS:
        PARTS[name](read_sets(given.folder), read_peers(given.folder))

"""Time hider-c beside scikit-learn's tree, and print Markdown tables. Run nothing else meanwhile.

python benchmarks/speed.py FOLDER [PART ...]
"""

import argparse
import compileall
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from datasets import geometric_mean, print_table, read_peers, read_sets
from sklearn.tree import DecisionTreeClassifier
from timing import beside_tree, index_speedups, noisy_rows, side_by_side

import hider_c
from hider_c import HiderClassifier

Rows = Iterator[tuple[str, str, str]]

# Runs in a process of its own, so that its peak is this fit's alone.
_MEMORY_PROBE = """
import resource, sys, time
from timing import noisy_rows
from hider_c import HiderClassifier
def resident(): return int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize()
X, y = noisy_rows(*map(int, sys.argv[1:]))
open("/proc/self/clear_refs", "w").write("5")
before, start = resident(), time.perf_counter()
HiderClassifier().fit(X, y)
peak = next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(time.perf_counter() - start, 1024 * peak - before + X.nbytes, 1024 * peak / X.nbytes)
"""


def large_sets(folder: Path) -> Rows:
    ratios = {}
    for each in read_sets(folder, ["plant", "large"]):
        ours, tree = beside_tree(each, HiderClassifier)
        ratios[each.name] = tree / ours
        yield (
            f"Default fit, {each.name}",
            "",
            f"{tree / ours:.1f}x ({1e3 * ours:.0f} ms, tree {1e3 * tree:.0f} ms)",
        )
    yield (
        "Default fit against the tree, geometric mean of those",
        "2x",
        f"{geometric_mean(ratios.values()):.2f}x",
    )


def paper_sets(folder: Path) -> Rows:
    peers = read_peers(folder)
    if "keel-hider" not in peers:
        return
    # KEEL does not run here, so its recorded time is scaled by the tree's, there and here.
    keel = (peers["keel-hider"]["fit_seconds"] / peers["cart"]["fit_seconds"]).dropna()
    sets = [each for each in read_sets(folder, ["paper"]) if each.name in keel]
    for preset, target in ("default", "30x; 10x on each"), ("paper", "100x"):
        times = {each.name: beside_tree(each, partial(HiderClassifier, preset)) for each in sets}
        ratios = pd.Series({name: keel[name] * tree / ours for name, (ours, tree) in times.items()})
        measured = f"{geometric_mean(ratios):.0f}x; least {ratios.min():.0f}x ({ratios.idxmin()})"
        yield f"Preset {preset} against KEEL's HIDER, {len(sets)} `paper` sets", target, measured


def million_rows(_: Path) -> Rows:
    (X, y), (X_test, y_test) = noisy_rows(1_000_000), noisy_rows(1_000_000, seed=1)
    names = [f"x{index}" for index in range(X.shape[1])]
    frame, frame_test = pd.DataFrame(X, columns=names), pd.DataFrame(X_test, columns=names)
    ours, tree = HiderClassifier(), DecisionTreeClassifier(random_state=0)
    fit, tree_fit = side_by_side(lambda: ours.fit(frame, y), lambda: tree.fit(frame, y), repeats=1)
    errors = [100 - 100 * each.score(frame_test, y_test) for each in (ours, tree)]
    detail = f"{fit:.1f} s and {errors[0]:.1f}% test error, tree {tree_fit:.0f} s and {errors[1]:.1f}%"
    yield "Default fit, 1,000,000 x 20", "10x", f"{tree_fit / fit:.0f}x ({detail})"

    def predictions(title: str, rows: object, repeats: int) -> Rows:
        calls = (partial(call, rows) for call in (tree.predict, ours.predict, ours.rules_.decide))
        peer, predict, decide = side_by_side(*calls, repeats=repeats)
        yield f"`predict` and `decide`, {title}", "2x", f"{peer / predict:.1f}x and {peer / decide:.1f}x"

    yield from predictions("frame of 1,000,000 rows", frame_test, 5)
    yield from predictions("frame of one row", frame_test.iloc[:1], 1000)
    # The same tree, as if it had been fitted on an array, so that it does not warn.
    del tree.feature_names_in_
    yield from predictions("array of 1,000,000 rows", X_test, 5)
    yield from predictions("array of one row", X_test[:1], 1000)


def threads(_: Path) -> Rows:
    X, y = noisy_rows(1_000_000)
    one, two = HiderClassifier(n_jobs=1), HiderClassifier(n_jobs=2)
    alone, shared = side_by_side(lambda: one.fit(X, y), lambda: two.fit(X, y), repeats=3)
    same = "identical" if one.rules_.to_json() == two.rules_.to_json() else "DIFFERENT"
    yield "Two threads against one, 1,000,000 x 20", "1.6x", f"{alone / shared:.2f}x, {same} models"


def index(_: Path) -> Rows:
    table = HiderClassifier()._training_table(*noisy_rows(50_000))[0]
    yield "A rule on EES against a typed row scan, 50,000 x 20", "20x", f"{index_speedups(table)[0]:.0f}x"


def scaling(_: Path) -> Rows:
    def probe(shape: tuple[int, int]) -> list[float]:
        command = [sys.executable, "-c", _MEMORY_PROBE, *map(str, shape)]
        return list(map(float, subprocess.check_output(command, cwd=Path(__file__).parent).split()))

    shapes = [(10_000, 20), (100_000, 20), (100_000, 200), (1_000_000, 20), (10_000_000, 20)]
    results = {shape: probe(shape) for shape in shapes}
    for small, large in (0, 1), (1, 3), (3, 4), (1, 2):
        time, memory, _ = (
            after / before
            for after, before in zip(results[shapes[large]], results[shapes[small]], strict=True)
        )
        title = "{:,} x {} to {:,} x {}".format(*shapes[small], *shapes[large])
        yield title, "at most 12x", f"{time:.1f}x the time, {memory:.1f}x the memory"
    seconds, _, peak = results[shapes[-1]]
    yield (
        "Peak memory of the process, 10,000,000 x 20 float32",
        "at most 2x",
        f"{peak:.2f}x the input, in {seconds:.1f} s",
    )


def start_up(_: Path) -> Rows:
    # As pip leaves an installed package, NumPy included. An editable one may have no bytecode.
    compileall.compile_dir(Path(hider_c.__file__).parent, quiet=1)
    with TemporaryDirectory() as scratch:
        HiderClassifier().fit(*noisy_rows(20_000)).rules_.save(Path(scratch, "model.json"))
        run = partial(subprocess.run, cwd=scratch, check=True, capture_output=True)
        hider = Path(sys.executable).with_name("hider")
        for arguments in (
            ["--help"],
            ["show", "model.json"],
            ["export", "model.json", "--to", "c", "--name", "m", "-o", "out"],
        ):
            calls = partial(run, [hider, *arguments]), partial(run, [sys.executable, "-c", "import numpy"])
            ours, numpy = side_by_side(*calls, repeats=15)
            yield (
                f"`hider {arguments[0]}` against `import numpy`",
                "at most 3x",
                f"{ours / numpy:.1f}x the time",
            )


PARTS = {
    each.__name__: each for each in (large_sets, paper_sets, million_rows, threads, index, scaling, start_up)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"some of: {', '.join(PARTS)}")
    given = parser.parse_args()
    rows = (row for name in given.parts or PARTS for row in PARTS[name](given.folder))
    print_table("Speed; a plain factor is how many times faster", ["Work", "Target", "Measured"], rows)

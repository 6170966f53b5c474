"""Measure the exported C on microcontrollers, beside emlearn and m2cgen. Prints a Markdown table.

    python benchmarks/footprint.py FOLDER

FOLDER holds NAME.csv.gz files with the label in the column "class", and an index.json that gives each
set's group. The peers export the smallest scikit-learn tree that is as accurate on the test rows as the
rule list, or else the most accurate one; the list is then cut down to that accuracy. Each cost is given for
our table (compact), our if/else chain, emlearn and m2cgen, in that order.
"""

import argparse
import json
import sys
import warnings
from bisect import bisect_left
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import emlearn
import m2cgen
import numpy as np
import pandas as pd
import unicorn
from elftools.elf.elffile import ELFFile
from sklearn.model_selection import StratifiedKFold
from sklearn.tree import DecisionTreeClassifier
from unicorn import arm_const

import hider_c
from hider_c import HiderClassifier, export
from hider_c.codegen import c
from hider_c.codegen.plan import make_plan
from hider_c.codegen.sequences import Calls
from hider_c.codegen.vectors import edge_vectors
from hider_c.codegen.verify import verify
from hider_c.table.frames import select_inputs
from hider_c.table.table import Table

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("tests", "examples/acid_plant")]
from codegen.boards import BOARDS, TooLarge, link_alone, run, run_selftest
from simulate import simulate

M0, AVR = BOARDS["Cortex-M0"], BOARDS["ATmega328P"]
INPUT, OUTPUT, STACK_TOP, RETURN = 0x2000_0000, 0x2000_8000, 0x2001_0000, 0x1000
# The vectors go in batches, to leave most of an ATmega328P's flash to the rules.
VECTORS_AT_ONCE = 300
STEPPING_MAIN = """
#include "model.h"
static model_state_t state;
model_inputs_t in;
volatile int label;
int main(void) { for (;;) label = model_step(&state, &in, 100).label; }
"""


def matching_tree(X, y, X_test, y_test, accuracy):
    """Trees grown best first are prefixes of one another, so one fit gives the accuracy of every size."""
    full = DecisionTreeClassifier(max_leaf_nodes=len(y), random_state=0).fit(X, y)
    right = full.classes_[full.tree_.value[:, 0].argmax(axis=1)]
    paths = full.decision_path(X_test).tocsc()
    correct = np.zeros(len(y_test), dtype=bool)
    scores = []
    for node in range(full.tree_.node_count):
        rows = paths.indices[paths.indptr[node] : paths.indptr[node + 1]]
        correct[rows] = y_test[rows] == right[node]
        scores.append(correct.mean())
    scores = np.array(scores[2::2])
    n_leaves = 2 + int(np.argmax(scores >= min(accuracy, scores.max())))
    return DecisionTreeClassifier(max_leaf_nodes=n_leaves, random_state=0).fit(X, y)


def flash(board, source, entry):
    """Return text plus data, in bytes, or None if the code is too large to link."""
    try:
        image = link_alone(board, source, entry)
    except TooLarge:
        return None
    text, data = run(board.compiler[0].replace("gcc", "size"), image).splitlines()[1].split()[:2]
    return int(text) + int(data)


def most_instructions(source, entry, rows, arguments):
    """Call a function on an emulated Cortex-M0 for each row, and count the longest call."""
    cpu = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB | unicorn.UC_MODE_MCLASS)
    cpu.mem_map(0, 1 << 24)
    cpu.mem_map(INPUT, STACK_TOP - INPUT)
    with link_alone(M0, source, entry).open("rb") as stream:
        image = ELFFile(stream)
        for segment in image.iter_segments("PT_LOAD"):
            cpu.mem_write(segment["p_vaddr"], segment.data())
        start = image["e_entry"] | 1
    registers = [getattr(arm_const, f"UC_ARM_REG_{name}") for name in ("SP", "LR", "R0", "R1")]

    def returns_within(row, n_instructions):
        cpu.mem_write(INPUT, row.tobytes())
        for register, value in zip(registers, (STACK_TOP, RETURN | 1, *arguments), strict=True):
            cpu.reg_write(register, value)
        cpu.emu_start(start, RETURN, count=n_instructions)
        return cpu.reg_read(arm_const.UC_ARM_REG_PC) == RETURN

    # A limit is counted inside the emulator, where a hook would call Python for each instruction.
    most = 1
    for row in rows:
        if not returns_within(row, most):
            most = bisect_left(range(10**7), True, lo=most, key=partial(returns_within, row))
    return most


def costs(source, entry, rows, arguments):
    return (
        flash(M0, source, entry),
        flash(AVR, source, entry),
        most_instructions(source, entry, rows, arguments),
    )


def failing_targets(rules, plan, vectors, test, folder):
    """Name the targets on which any answer differs from the library's, or that the code does not fit."""
    failing = set() if verify(rules, folder, test).passed else {"host"}
    for name, board in BOARDS.items():
        height = VECTORS_AT_ONCE if board is AVR else len(vectors)
        for start in range(0, len(vectors), height):
            piece = vectors.take(np.arange(start, min(start + height, len(vectors))))
            (folder / "model_selftest.c").write_text(c.selftest(plan, piece))
            try:
                if run_selftest(board, folder, "model"):
                    failing.add(name)
            except TooLarge:
                failing.add(f"too large to run on the {name}")
                break
    return failing


def measure(frame, fold, folder, pairs="auto"):
    """Return the cells that describe both models, then each cost for table, chain, emlearn and m2cgen."""
    y = frame.pop("class").to_numpy(dtype=str)
    train, test = list(StratifiedKFold(10, shuffle=True, random_state=0).split(frame, y))[fold]

    def fitted(max_conditions=None):
        rules = (
            HiderClassifier(max_conditions=max_conditions, pairs=pairs)
            .fit(frame.iloc[train], y[train])
            .rules_
        )
        return rules, np.mean(rules.predict(frame.iloc[test]) == y[test])

    rules, accuracy = fitted()
    X = pd.get_dummies(frame).to_numpy(dtype=np.float32)
    tree = matching_tree(X[train], y[train], X[test], y[test], accuracy)
    if accuracy > (wanted := tree.score(X[test], y[test])):
        sizes = np.unique(np.geomspace(1, rules.n_conditions, 40).astype(int))
        rules, accuracy = next((own for own in map(fitted, sizes) if own[1] >= wanted), (rules, accuracy))

    plan, vectors = make_plan(rules, "model"), edge_vectors(rules)
    columns, n_rows = select_inputs(frame.iloc[test], rules.schema, rules.inputs)
    test_rows = Table(rules.inputs, tuple(each.astype(np.float32) for each in columns), n_rows)
    words = np.vstack([c.input_words(plan, Calls(each, None))[:, :-1] for each in (vectors, test_rows)])
    # On ARM an enum takes only the bytes that it needs, which for a category is two.
    numbers, categories = np.hsplit(words, [len(plan.numbers)])
    rows = np.hstack([numbers.copy().view(np.uint16), categories.astype(np.uint16)])
    ours, failing = [], set()
    for compact in True, False:
        source = export(rules, "c", "model", folder, compact=compact)[1]
        # A result of over four bytes takes the first register for its address, and may overwrite the inputs.
        ours.append(costs(source, "model_classify", rows, (INPUT, INPUT)))
        form = "table" if compact else "chain"
        failing |= {f"{form}: {each}" for each in failing_targets(rules, plan, vectors, test_rows, folder)}

    # A training row from every leaf takes every path of the tree.
    leaf_rows = X[train][np.unique(tree.apply(X[train]), return_index=True)[1]]
    rows = np.vstack([leaf_rows, X[test]])
    (folder / "emlearn.c").write_text(emlearn.convert(tree, method="inline", dtype="float").save(name="peer"))
    (folder / "m2cgen.c").write_text(m2cgen.export_to_c(tree))
    peers = [
        costs(folder / "emlearn.c", "peer_predict", rows, (INPUT, X.shape[1])),
        costs(folder / "m2cgen.c", "score", rows.astype(np.float64), (INPUT, OUTPUT)),
    ]
    cells = [
        f"{rules.n_conditions} / {tree.get_n_leaves() - 1}",
        f"{100 * accuracy:.1f} / {100 * tree.score(X[test], y[test]):.1f}",
        ", ".join(sorted(failing)) or "none",
    ]
    return cells, list(zip(*ours, *peers, strict=True))


def stepping_programs(folder):
    """Print the size of a whole program that steps a model of the simulated acid plant."""
    print("\n| ATmega328P program | Conditions / signals | Flash | RAM |\n|---|---:|---:|---:|")
    rules = hider_c.train(simulate(days=60, seed=1), "State", max_conditions=10, validate=False).rules
    (folder / "main.c").write_text(STEPPING_MAIN)
    for title, debounce in ("The step function", None), ("With the alarm filter", 3):
        export(rules, "c", "model", folder, debounce=debounce)
        trimming = "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"
        run(*AVR.compiler, "-Os", *trimming, "main.c", "model.c", "-o", "main.elf", cwd=folder)
        text, data, bss = map(int, run("avr-size", folder / "main.elf").splitlines()[1].split()[:3])
        print(
            f"| {title} | {rules.n_conditions} / {len(rules.inputs.signals)} | {text + data:,} | "
            f"{data + bss} |"
        )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--group", default="plant")
    parser.add_argument("--fold", type=int, default=0, choices=range(10))
    parser.add_argument("--pairs", default="auto", choices=("auto", "none"))
    arguments = parser.parse_args()
    np.seterr(all="warn", under="ignore")  # Importing emlearn turns these into errors.
    warnings.filterwarnings("ignore", "No rule gives")
    index = json.loads((arguments.folder / "index.json").read_text())

    print("| Set | Conditions / splits | Accuracy % | Mismatches | M0 flash | AVR flash | M0 instructions |")
    print("|---|---|---|---|---|---|---|")
    ratios = []
    for name in (name for name, entry in index.items() if entry["group"] == arguments.group):
        with TemporaryDirectory() as scratch:
            frame = pd.read_csv(arguments.folder / f"{name}.csv.gz")
            cells, figures = measure(frame, arguments.fold, Path(scratch), arguments.pairs)
        ratios.append([np.divide(four[:2], min(filter(None, four[2:]))) for four in figures])
        cells += [" / ".join(f"{each:,}" if each else "too large" for each in four) for four in figures]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    means = " | ".join(
        f"**{table:.2f} / {chain:.2f}**" for table, chain in np.exp(np.log(ratios).mean(axis=0))
    )
    print(f"| Ours over the smaller peer, geometric mean | | | | {means} |")
    with TemporaryDirectory() as scratch:
        stepping_programs(Path(scratch))


if __name__ == "__main__":
    main()

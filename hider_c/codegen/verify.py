"""Check the exports in a folder against a model."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from hider_c.codegen import st
from hider_c.codegen.heading import Heading, read_heading
from hider_c.codegen.plan import Plan, make_plan, model_sha256
from hider_c.codegen.running import (
    Answer,
    BrokenExport,
    Classifier,
    CompiledC,
    LoadedPython,
    readings,
    user_compiler,
)
from hider_c.codegen.vectors import edge_vectors
from hider_c.data.frames import select_inputs
from hider_c.data.schema import as_float32, number_text
from hider_c.data.table import Table
from hider_c.errors import InputError, printable, quoted
from hider_c.files import StrPath
from hider_c.model.rule_list import RuleList

# Rows become Python objects on their way through an export, so only this many values go at once.
_VALUES_AT_ONCE = 1_000_000
_SUFFIXES = ".c", ".h", ".py", ".st"


class Check(NamedTuple):
    """What was found for one export."""

    file: str
    passed: bool
    finding: str


@dataclass(frozen=True)
class Verification:
    """``others`` lists the files that were left out, because they export another model by another name."""

    checks: tuple[Check, ...]
    others: tuple[str, ...]

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)

    def __str__(self) -> str:
        lines = [
            f"{'ok' if passed else 'FAILED'}: {printable(file)}: {text}" for file, passed, text in self.checks
        ]
        lines += [f"not checked: {printable(file)}: it is from another model." for file in self.others]
        return "\n".join(lines)


def verify(rules: RuleList, directory: StrPath, data: Table | None = None) -> Verification:
    """Compare each export of ``rules`` in ``directory`` with it, on the edge vectors and on ``data``.

    The C is built with ``CC`` and ``CFLAGS`` and run, and so is the Python. Nothing here can run
    Structured Text, so its code is compared with that of a fresh export.
    """
    exports = _find_exports(Path(directory))
    own_hash = model_sha256(rules)
    names = {path.stem for path, heading in exports.items() if heading and heading.model_sha256 == own_hash}
    tables = {"edge vector": edge_vectors(rules)}
    if data is not None:
        columns, n_rows = select_inputs(data, rules.schema, rules.inputs)
        with np.errstate(over="ignore"):
            values = tuple(each.astype(np.float32, copy=False) for each in columns)
        tables["data row"] = Table(rules.inputs, values, n_rows)
    checks, others = [], []
    for path, heading in exports.items():
        if heading is None:
            checks.append(Check(path.name, False, "it is missing, or its heading was changed."))
        elif names and path.stem not in names:
            others.append(path.name)
        else:
            plan = make_plan(rules, path.stem, guess=heading.guess, debounce=heading.debounce)
            try:
                passed, finding = True, _check(plan, path, tables)
            except BrokenExport as error:
                passed, finding = False, str(error)
            if heading.model_sha256 != own_hash:
                passed, finding = False, "it is from another model." + ("" if passed else f"\n  {finding}")
            checks.append(Check(path.name, passed, finding))
    return Verification(tuple(checks), tuple(others))


def _find_exports(directory: Path) -> dict[Path, Heading | None]:
    """Return each export's main file, with no heading if only the other files of that name show it."""
    try:
        files = {path: read_heading(path) for path in directory.iterdir() if path.suffix in _SUFFIXES}
    except OSError as error:
        raise InputError(f"{printable(error.filename)}: cannot read this: {error.strerror}.") from error
    generated = [path for path, heading in files.items() if heading]
    mains = {path.with_name(re.sub(r"(\.h|_selftest\.c)$", ".c", path.name)) for path in generated}
    if not mains:
        raise InputError(f"{printable(directory)}: there is no export here. Run hider export first.")
    return {path: files.get(path) for path in sorted(mains)}


def _check(plan: Plan, path: Path, tables: dict[str, Table]) -> str:
    """Return what was shown to agree, or raise ``BrokenExport``."""
    source = path.read_text(encoding="utf-8", errors="replace")
    if path.suffix == ".st":
        _compare_text(source, st.sources(plan)[path.name])
        return "its code is the same as that of a fresh export. It was not run."
    if path.suffix == ".py":
        return _compare(plan, LoadedPython(path), source, tables) + "."
    with TemporaryDirectory() as scratch:
        compiled = CompiledC(plan, path.parent, Path(scratch), user_compiler())
        agreed = _compare(plan, compiled, source, tables)
        if not path.with_stem(f"{plan.name}_selftest").exists():
            return f"{agreed}."
        if status := compiled.selftest():
            raise BrokenExport(f"{agreed}, but its self-test returned {status}.")
        return f"{agreed}, and its self-test passes."


def _compare(plan: Plan, classifier: Classifier, source: str, tables: dict[str, Table]) -> str:
    height = _VALUES_AT_ONCE // (len(plan.inputs) + 10)
    for kind, table in tables.items():
        for start in range(0, table.n_rows, height):
            piece = table.take(np.arange(start, min(start + height, table.n_rows)))
            decisions = plan.rules.decide(piece, guess=plan.guess)
            expected = zip(*(each.tolist() for each in decisions), strict=True)
            for row, (wanted, got) in enumerate(zip_longest(expected, classifier(piece))):
                if wanted != got:
                    raise BrokenExport(
                        f"{kind} {start + row + 1:,} is the first that differs.\n"
                        f"    inputs: {_row_text(piece, row)}\n"
                        f"    model:  {_answer_text(wanted)}\n"
                        f"    export: {_answer_text(got)}"
                    )
    _find_thresholds(plan, source)
    counts = (f"{len(table):,} {kind}{'s' * (len(table) != 1)}" for kind, table in tables.items())
    return f"it agrees with the model on {' and '.join(counts)}"


def _find_thresholds(plan: Plan, source: str) -> None:
    """No row shows a change to a threshold that earlier rules hide, so look for each one in the text."""
    numbers = map(float, re.findall(r"(?<![\w.])-?\d+(?:\.\d*)?(?:e[-+]?\d+)?", source))
    for branch in plan.branches:
        for threshold in (bound for test in branch.tests for bound in (test.at_least, test.below)):
            if threshold is not None and threshold not in numbers:
                raise BrokenExport(
                    f"no row differs, but the threshold {number_text(threshold)} of rule {branch.number}, "
                    "or one before it, was changed."
                )


def _compare_text(found: str, fresh: str) -> None:
    for (number, word), (_, wanted) in zip_longest(_words(found), _words(fresh), fillvalue=(0, "nothing")):
        if word != wanted:
            place = f"line {number}" if number else "its end"
            raise BrokenExport(f"{place} has {quoted(word)} where a fresh export has {quoted(wanted)}.")


def _words(source: str) -> Iterator[tuple[int, str]]:
    """Split Structured Text into words with their line numbers, without comments, spacing or case."""
    code = re.sub(
        r"\(\*.*?\*\)", lambda comment: " " + "\n" * comment[0].count("\n"), source, flags=re.DOTALL
    )
    for number, line in enumerate(code.removeprefix("\ufeff").upper().split("\n"), start=1):
        yield from ((number, word) for word in re.findall(r"[\w#.+-]+|[:<>=]+|\S", line))


def _row_text(table: Table, row: int) -> str:
    def shown(value: float | str | None) -> str:
        if isinstance(value, float):
            return number_text(as_float32(value))
        return "(unknown)" if value is None else quoted(value)

    values = next(readings(table.take(np.array([row]))))
    return ", ".join(f"{quoted(name)} = {shown(value)}" for name, value in values.items()) or "none"


def _answer_text(answer: Answer | None) -> str:
    if answer is None:
        return "no answer"
    label, rule, failed = answer
    text = f"{'undecided' if label is None else quoted(label)} by rule {printable(rule)}"
    return text if failed is None else f"{text}, with the failed input {quoted(failed)}"

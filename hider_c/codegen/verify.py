"""Check the exports in a folder against a model."""

import io
import re
import tokenize
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from hider_c import __version__
from hider_c.codegen import sources_of
from hider_c.codegen.expected import Answer, Expected
from hider_c.codegen.heading import Heading, read_heading
from hider_c.codegen.plan import Plan, make_plan
from hider_c.codegen.running import BrokenExport, Classifier, CompiledC, LoadedPython, readings, user_compiler
from hider_c.codegen.sequences import Calls
from hider_c.errors import InputError, counted, printable, quoted
from hider_c.files import StrPath
from hider_c.model.rule_list import RuleList
from hider_c.table.columns import narrowed
from hider_c.table.frames import select_inputs
from hider_c.table.schema import as_float32, number_text
from hider_c.table.table import Table
from hider_c.table.timeline import timeline_of

_TARGETS = {
    ".c": "c",
    ".h": "c",
    ".py": "python",
    ".st": "st",
    ".xml": "plcopen",
    ".scl": "scl",
    ".L5X": "l5x",
}
_C_TOKEN = re.compile(r'(?s)(/\*.*?\*/)|("(?:[^"\\\n]|\\.)*"|#\s*\w+|[\w.]+|[-+*/<>=!&|]+|\S)')
_ST_TOKEN = re.compile(r"(?s)(\(\*.*?\*\)|(?<=\s)//[^\n]*)|([\w#.+-]+|[:<>=]+|\S)")


class _Trial(NamedTuple):
    """Calls to put to an export. Each is called a ``kind``, and has its number in ``numbers`` if given."""

    kind: str
    calls: Calls
    is_stepped: bool
    numbers: list[int] | None = None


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
    notices: tuple[str, ...] = ()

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
    """Compare each export of ``rules`` in ``directory`` with it, on the test vectors and on ``data``.

    The C is built with ``CC`` and ``CFLAGS`` and run, and so is the Python. No set of rows can show every
    change, so the code of each file is also compared with that of a fresh export.
    """
    exports, own_hashes = (
        _find_exports(Path(directory)),
        (rules.sha256, None if rules.is_edited else rules.training.version_1_sha256),
    )
    names = {path.stem for path, heading in exports.items() if heading and heading.model_sha256 in own_hashes}
    checks, others = [], []
    for path, heading in exports.items():
        if heading is None:
            checks.append(Check(path.name, False, "it is missing, or its heading was changed."))
        elif names and path.stem not in names:
            others.append(path.name)
        else:
            plan = make_plan(rules, path.stem, guess=heading.guess, delays=heading.delays, form=heading.form)
            try:
                passed, finding = True, _check(plan, path, heading, data)
            except BrokenExport as error:
                passed, finding = False, str(error)
            if heading.model_sha256 not in own_hashes:
                passed, finding = False, "it is from another model." + ("" if passed else f"\n  {finding}")
            checks.append(Check(path.name, passed, finding))
    return Verification(tuple(checks), tuple(others), () if data is None else data.notices)


def _find_exports(directory: Path) -> dict[Path, Heading | None]:
    """Return each export's main file, with no heading if only the other files of that name show it."""
    try:
        files = {path: read_heading(path) for path in directory.iterdir() if path.suffix in _TARGETS}
    except OSError as error:
        raise InputError(f"{printable(error.filename)}: cannot read this: {error.strerror}.") from error
    generated = [path for path, heading in files.items() if heading]
    mains = {
        path.with_name(re.sub(r"_selftest(?=\.\w+$)", "", re.sub(r"\.h$", ".c", path.name)))
        for path in generated
    }
    if not mains:
        raise InputError(f"{printable(directory)}: there is no export here. Run hider export first.")
    return {path: files.get(path) for path in sorted(mains)}


def _check(plan: Plan, path: Path, heading: Heading, data: Table | None) -> str:
    """Return what was shown to agree, or raise ``BrokenExport``."""
    target, fresh = _TARGETS[path.suffix], sources_of(plan, _TARGETS[path.suffix])
    others = [other for other in map(path.with_name, fresh) if other != path and other.exists()]
    for other in others:
        if read_heading(other) != heading:
            raise BrokenExport(f"{printable(other.name)} is from another export, or its heading was changed.")
    agreed = "it was not run"
    if target == "python":
        agreed = _compare(plan, LoadedPython(path), data)
    elif target == "c":
        with TemporaryDirectory() as scratch:
            compiled = CompiledC(plan, path.parent, Path(scratch), user_compiler())
            agreed = _compare(plan, compiled, data)
            if path.with_stem(f"{plan.name}_selftest") in others:
                if status := compiled.selftest():
                    raise BrokenExport(f"{agreed}, but its self-test returned {status}.")
                agreed += ", and its self-test passes"
    if heading.version != __version__ and target in ("c", "python"):
        return (
            f"{agreed}. It is from hider-c {printable(heading.version)}, "
            "so its code was not compared with a fresh export's."
        )
    if heading.version != __version__:
        raise BrokenExport(
            f"it is from hider-c {printable(heading.version)}, and can be neither run nor compared. "
            "Export it again."
        )
    for file in (path, *others):
        _compare_code(file, fresh[file.name], "" if file == path else f" of {printable(file.name)}")
    return f"{agreed}. Its code is the same as that of a fresh export."


def _trials(plan: Plan, data: Table | None) -> Iterator[_Trial]:
    if plan.has_classify:
        yield _Trial("edge vector", plan.edges, False)
    if plan.calls:
        yield _Trial("step vector", plan.calls, True)
    if data is None:
        return
    rules, data = plan.rules, data.recording[0] if data.recording else data
    values = tuple(map(narrowed, select_inputs(data, rules.schema, rules.inputs)[0]))
    table = replace(data, schema=rules.inputs, values=values)
    if plan.clock is None or data.times is None:
        yield _Trial("data row", Calls(table, None), False)
    else:
        order, elapsed_ms = timeline_of(data, plan.clock)
        yield _Trial("data row", Calls(table.take(order), elapsed_ms), True, order.tolist())


def _compare(plan: Plan, classifier: Classifier, data: Table | None) -> str:
    counts = []
    for kind, calls, is_stepped, numbers in _trials(plan, data):
        answers = zip_longest(
            Expected(plan, calls, is_stepped=is_stepped).answers, classifier(calls, is_stepped)
        )
        for row, (wanted, got) in enumerate(answers):
            if wanted != got:
                raise BrokenExport(
                    f"{kind} {(numbers[row] if numbers else row) + 1:,} is the first that differs.\n"
                    f"    inputs: {_row_text(calls.table, row)}\n"
                    f"    model:  {_answer_text(wanted)}\n"
                    f"    export: {_answer_text(got)}"
                )
        counts.append(counted(calls.table.n_rows, kind))
    return f"it agrees with the model on {' and '.join(counts)}"


def _compare_code(path: Path, fresh: str, where: str) -> None:
    found = _tokens(path.read_text(encoding="utf-8", errors="replace"), path.suffix)
    for (number, word), (_, wanted) in zip_longest(
        found, _tokens(fresh, path.suffix), fillvalue=(0, "nothing")
    ):
        if word != wanted:
            place = f"line {number}" if number else "its end"
            raise BrokenExport(
                f"{place}{where} has {quoted(word)} where a fresh export has {quoted(wanted)}."
            )


def _tokens(source: str, suffix: str) -> Iterator[tuple[int, str]]:
    """Split code into words and their line numbers, without comments, spacing, or case where it is free."""
    source = source.removeprefix("\ufeff").replace("\r\n", "\n")
    if suffix == ".py":
        for token in tokenize.generate_tokens(io.StringIO(source).readline):
            if token.type not in (tokenize.COMMENT, tokenize.NL):
                yield token.start[0], token.string.strip() or tokenize.tok_name[token.type]
        return
    is_c, number, end = suffix in (".c", ".h"), 1, 0
    for match in (_C_TOKEN if is_c else _ST_TOKEN).finditer(source):
        number, end = number + source.count("\n", end, match.start()), match.start()
        if match[2]:
            yield number, match[2] if suffix != ".st" else match[2].upper()


def _row_text(table: Table, row: int) -> str:
    def shown(value: object) -> str:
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

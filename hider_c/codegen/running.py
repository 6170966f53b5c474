"""Run exported code on rows, and read its answers back in the model's terms."""

import os
import runpy
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hider_c.codegen import c
from hider_c.codegen.expected import Answer
from hider_c.codegen.plan import Plan
from hider_c.codegen.sequences import Calls
from hider_c.errors import InputError, printable, quoted
from hider_c.table.columns import narrowed
from hider_c.table.schema import CategoricalColumn
from hider_c.table.table import Table, category_codes

Classifier = Callable[[Calls, bool], Iterable[Answer]]
"""Takes rows whose columns and category codes are the model's inputs, and whether to step along them."""

_SECONDS_TO_RUN = 600
_ROWS_AT_ONCE = 10_000


class BrokenExport(Exception):
    """An export does not build, load or run."""


def user_compiler() -> list[str]:
    """Return the command in ``CC`` with the flags in ``CFLAGS``, as make would use them."""
    try:
        command, flags = (_words(os.environ.get(name, "")) for name in ("CC", "CFLAGS"))
    except ValueError as error:
        raise InputError(f"CC or CFLAGS cannot be split into words: {error}.") from error
    command = command or [next(filter(shutil.which, ("cc", "gcc", "clang")), "cc")]
    if not shutil.which(command[0]):
        raise InputError(
            f"the C compiler {quoted(command[0])} was not found.\n"
            "  Install gcc or clang, or set CC to the command that runs your compiler."
        )
    return command + flags


def _words(text: str) -> list[str]:
    """Split as a shell would, but keep a Windows path whole: its spaces, and its backslashes."""
    if text and shutil.which(text):
        return [text]
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", "" if sys.platform == "win32" else "\\"
    return list(lexer)


class CompiledC:
    """A C export, built in a scratch folder."""

    def __init__(self, plan: Plan, directory: Path, scratch: Path, compiler: Sequence[str]) -> None:
        self._plan, self._scratch, self._compiler = plan, scratch, compiler
        self._directory = directory.resolve()
        probe = scratch / "probe.c"
        probe.write_text('#include <stdio.h>\nint main(void) { return puts("") < 0; }\n')
        try:
            self._run(self._build("probe.exe", probe), check=True)
        except BrokenExport as error:
            raise InputError(
                f"{quoted(shlex.join(compiler))} cannot build a program that runs on this computer: {error}\n"
                f"  Set CC to a compiler for this computer. On the target, run {plan.name}_selftest.c."
            ) from error
        self._object = self._build("export.o", "-c", self._directory / f"{plan.name}.c")
        driver = scratch / "driver.c"
        driver.write_text(c.driver(plan), encoding="utf-8")
        self._driver = self._link("driver.exe", driver)

    def __call__(self, calls: Calls, is_stepped: bool) -> Iterable[Answer]:
        plan, rows, answers = self._plan, self._scratch / "rows", self._scratch / "answers"
        c.input_words(plan, _with_markers(calls)).tofile(rows)
        self._run(self._driver, rows, answers, "step" if is_stepped else "classify", check=True)
        labels = {plan.undecided.value: None} | {code.value: label for label, code in plan.classes.items()}
        names = {plan.no_input.value: None} | {read.constant.value: read.column.name for read in plan.inputs}
        return [
            (labels.get(label, f"code {label}"), rule, names.get(failed, f"code {failed}"))
            for label, rule, failed in np.fromfile(answers, dtype=np.int32).reshape(-1, 3).tolist()
        ]

    def selftest(self) -> int:
        """Return the exit status of the export's own self-test."""
        source = self._directory / f"{self._plan.name}_selftest.c"
        return self._run(self._link("selftest.exe", source), check=False)

    def _link(self, output: str, source: Path) -> Path:
        # "-x none" ends a "-x c++" among the user's flags, which would take the object for source.
        return self._build(output, f"-I{self._directory}", source, "-x", "none", self._object)

    def _build(self, output: str, *arguments: str | Path) -> Path:
        path = self._scratch / output
        try:
            done = subprocess.run(
                [*self._compiler, *arguments, "-o", path], capture_output=True, text=True, errors="replace"
            )
        except OSError as error:
            raise BrokenExport(f"the compiler did not start: {error.strerror}.") from error
        if done.returncode:
            said = (f"    {printable(line[:200])}" for line in done.stderr.splitlines()[:8])
            raise BrokenExport("\n".join(["it does not compile.", *said]))
        return path

    def _run(self, *command: Path | str, check: bool) -> int:
        try:
            status = subprocess.run(command, capture_output=True, timeout=_SECONDS_TO_RUN).returncode
        except OSError as error:
            raise BrokenExport(f"it did not start: {error.strerror}.") from error
        except subprocess.TimeoutExpired as error:
            raise BrokenExport(f"it did not finish in {_SECONDS_TO_RUN} seconds.") from error
        if check and status:
            raise BrokenExport(f"it stopped with status {status}.")
        return status


class LoadedPython:
    """A Python export. Loading runs the file, as importing it would."""

    def __init__(self, path: Path) -> None:
        with _errors_as_broken():
            self._module = runpy.run_path(str(path))

    def __call__(self, calls: Calls, is_stepped: bool) -> Iterable[Answer]:
        module, rows = self._module, readings(calls.table)
        with _errors_as_broken():
            if is_stepped and calls.elapsed_ms is not None:
                results = map(module["Monitor"]().step, rows, calls.elapsed_ms.tolist(), strict=True)
            else:
                results = map(module["classify"], rows)
                results = map(module["Debounce"]().update, results) if is_stepped else results
            return [(label, rule, failed) for label, rule, failed in results]


def _with_markers(calls: Calls) -> Calls:
    """Put back the numbers that the reader took for failed readings, since a controller will see them."""
    table = calls.table
    if table.cells is None:
        return calls
    values = [
        own
        if cells.numbers is None or isinstance(column, CategoricalColumn)
        else np.where(np.isnan(own), narrowed(cells.numbers), own)
        for column, own, cells in zip(table.schema.columns, table.values, table.cells, strict=True)
    ]
    return calls._replace(table=replace(table, values=tuple(values)))


@contextmanager
def _errors_as_broken() -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        raise BrokenExport(f"it raised {type(error).__name__}: {printable(error)[:200]}") from error


def readings(table: Table) -> Iterator[dict[str, object]]:
    """Give each row as a mapping: its raw cells if the table has kept them, or else numbers and names."""
    for start in range(0, table.n_rows, _ROWS_AT_ONCE):
        part = table.take(np.arange(start, min(start + _ROWS_AT_ONCE, table.n_rows)))
        columns: list[list[Any]] = []
        for index, (column, values) in enumerate(zip(part.schema.columns, part.values, strict=True)):
            if part.cells is not None:
                cells = part.cells[index]
                numbers = cells.filled_numbers()
                columns.append(
                    np.where(
                        np.isnan(numbers), cells.spread(cells.texts, None), numbers.astype(object)
                    ).tolist()
                )
            elif isinstance(column, CategoricalColumn):
                names = [*column.categories, None]
                columns.append([names[code] for code in category_codes(values).tolist()])
            else:
                columns.append(values.tolist())
        for row in range(part.n_rows):
            yield {name: column[row] for name, column in zip(part.schema.positions, columns, strict=True)}

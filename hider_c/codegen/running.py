"""Run exported code on rows, and read its answers back in the model's terms."""

import os
import runpy
import shlex
import shutil
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from hider_c.codegen import c
from hider_c.codegen.plan import Plan
from hider_c.data.schema import CategoricalColumn
from hider_c.data.table import Table
from hider_c.errors import InputError, printable, quoted

Answer = tuple[object, int, object]
"""The label, the rule's number and the failed input."""

Classifier = Callable[[Table], list[Answer]]
"""Takes rows whose columns and category codes are the model's inputs."""

_SECONDS_TO_RUN = 600


class BrokenExport(Exception):
    """An export does not build, load or run."""


def user_compiler() -> list[str]:
    """Return the command in ``CC`` with the flags in ``CFLAGS``, as make would use them."""
    try:
        command, flags = (
            shlex.split(os.environ.get(name, ""), posix=os.name == "posix") for name in ("CC", "CFLAGS")
        )
    except ValueError as error:
        raise InputError(f"CC or CFLAGS cannot be split into words: {error}.") from error
    command = command or [next(filter(shutil.which, ("cc", "gcc", "clang")), "cc")]
    if not shutil.which(command[0]):
        raise InputError(
            f"the C compiler {quoted(command[0])} was not found.\n"
            "  Install gcc or clang, or set CC to the command that runs your compiler."
        )
    return command + flags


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

    def __call__(self, table: Table) -> list[Answer]:
        plan, rows, answers = self._plan, self._scratch / "rows", self._scratch / "answers"
        c.input_words(plan, table).tofile(rows)
        self._run(self._driver, rows, answers, check=True)
        labels = {plan.undecided.value: None} | {each.value: label for label, each in plan.classes.items()}
        names = {plan.no_input.value: None} | {each.constant.value: each.column.name for each in plan.inputs}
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

    def _run(self, *command: Path, check: bool) -> int:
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
            self._classify = runpy.run_path(str(path))["classify"]

    def __call__(self, table: Table) -> list[Answer]:
        with _errors_as_broken():
            return [(label, rule, failed) for label, rule, failed in map(self._classify, readings(table))]


@contextmanager
def _errors_as_broken() -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        raise BrokenExport(f"it raised {type(error).__name__}: {printable(error)[:200]}") from error


def readings(table: Table) -> Iterator[dict[str, float | str | None]]:
    """Give each row as a mapping, with categories by name and None for a failed one."""
    columns: list[list[float | str | None]] = []
    for column, values in zip(table.schema.columns, table.values, strict=True):
        if isinstance(column, CategoricalColumn):
            names = [*column.categories, None]
            columns.append([names[code] for code in np.nan_to_num(values, nan=-1).astype(int).tolist()])
        else:
            columns.append(values.tolist())
    for row in range(table.n_rows):
        yield {name: column[row] for name, column in zip(table.schema.positions, columns, strict=True)}

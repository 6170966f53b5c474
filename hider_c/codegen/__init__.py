"""Turn a rule list into source code that stands alone, and check that code against the model."""

from __future__ import annotations

from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from hider_c.codegen.heading import is_generated
from hider_c.codegen.names import check_name
from hider_c.errors import InputError, printable, quoted
from hider_c.files import StrPath, replacing

if TYPE_CHECKING:
    from hider_c.model.rule_list import RuleList

Target = Literal["c", "python", "st"]
OnFailedInput = Literal["undecided", "guess"]

MAX_DEBOUNCE = 65_535


def export(
    rules: RuleList,
    to: Target = "c",
    name: str = "model",
    directory: StrPath = ".",
    *,
    on_failed_input: OnFailedInput = "undecided",
    debounce: int | None = None,
    compact: bool = False,
) -> list[Path]:
    """Write a rule list as C, Python or Structured Text, and return the paths.

    Parameters
    ----------
    name
        Names the files, and starts every name that they make public.
    directory
        Made if need be. Only files of an earlier export are ever replaced.
    on_failed_input
        With ``"guess"`` the code always gives a class, and still names the input that failed.
    debounce
        Adds a filter whose label changes only after this many equal answers in a row.
    compact
        Writes the C rules as a table, which takes the least flash but more time than an if/else chain.
    """
    sources = generate(rules, to, name, on_failed_input=on_failed_input, debounce=debounce, compact=compact)
    paths = [Path(directory) / file_name for file_name in sources]
    try:
        Path(directory).mkdir(parents=True, exist_ok=True)
        foreign = [path for path in paths if (path.exists() or path.is_symlink()) and not is_generated(path)]
    except OSError as error:
        raise InputError(
            f"{printable(directory)}: cannot use this folder: {error.strerror}.\n  Choose another one."
        ) from error
    if foreign:
        raise InputError(
            f"{printable(foreign[0])}: this is not from an export, so it will not be replaced.\n"
            "  Move it away, or choose another name or folder."
        )
    # Every file is written out before any takes its place, so a full disk cannot mix two exports.
    with ExitStack() as drafts:
        for path in paths:
            stream = drafts.enter_context(replacing(path))
            stream.write(sources[path.name].encode())
            stream.flush()
    return paths


def generate(
    rules: RuleList,
    to: Target,
    name: str,
    *,
    on_failed_input: OnFailedInput = "undecided",
    debounce: int | None = None,
    compact: bool = False,
) -> dict[str, str]:
    """Return the text of each file that ``export`` writes, by file name."""
    from hider_c.codegen.plan import make_plan
    from hider_c.model.rule_list import RuleList

    if not isinstance(rules, RuleList):
        raise InputError("export takes a RuleList: pass a fitted classifier's rules_, or load(path).")
    for option, value, choices in (("to", to, Target), ("on_failed_input", on_failed_input, OnFailedInput)):
        if value not in get_args(choices):
            raise InputError(f"{option} must be one of {', '.join(get_args(choices))}, not {quoted(value)}.")
    if debounce is not None and debounce not in range(1, MAX_DEBOUNCE + 1):
        raise InputError(f"debounce must be a whole number from 1 to {MAX_DEBOUNCE}, not {quoted(debounce)}.")
    if compact and to != "c":
        raise InputError("compact must be left out unless the export is to C.")
    check_name(name)
    plan = make_plan(
        rules, name, guess=on_failed_input == "guess", debounce=int(debounce or 0), compact=compact
    )
    sources: dict[str, str] = import_module(f"{__name__}.{to}").sources(plan)
    return sources

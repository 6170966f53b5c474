"""Turn a rule list into source code that stands alone, and check that code against the model."""

from contextlib import ExitStack
from pathlib import Path
from typing import Literal, get_args

lazy from filelock import SoftFileLock, Timeout

from hider_c.codegen.heading import is_generated
from hider_c.codegen.names import check_name
from hider_c.errors import InputError, printable, quoted
from hider_c.files import StrPath, replacing
lazy from hider_c.codegen.c import sources as c_sources
lazy from hider_c.codegen.dialects import sources as dialect_sources
lazy from hider_c.codegen.plan import Plan, make_plan
lazy from hider_c.codegen.python import sources as python_sources
lazy from hider_c.model.rule_list import RuleList, as_rules

Target = Literal["c", "python", "st", "plcopen", "scl", "l5x"]
OnFailedInput = Literal["undecided", "guess"]
Flavour = Literal["codesys", "beremiz"]

_SECONDS_TO_WAIT = 30


def export(
    rules: RuleList | StrPath,
    to: Target = "c",
    name: str = "model",
    directory: StrPath = ".",
    *,
    on_failed_input: OnFailedInput = "undecided",
    debounce: int | None = None,
    off_delay: int | None = None,
    compact: bool = False,
    flavour: Flavour | None = None,
) -> list[Path]:
    """Write a rule list as C, Python, Structured Text or a controller tool's file, and return the paths.

    Parameters
    ----------
    name
        Names the files, and starts every name that they make public.
    directory
        Made if need be. Only files of an earlier export are ever replaced.
    on_failed_input
        With ``"guess"`` the code always gives a class, and still names the input that failed.
    debounce, off_delay
        The samples that it takes to raise an alarm, and to clear it. The default is the model's own.
    compact
        Writes the C rules as a table, which takes the least flash but more time than an if/else chain.
    flavour
        Whose PLCopen XML to write. The default suits CODESYS and TwinCAT. ``"beremiz"`` suits OpenPLC too.
    """
    sources = generate(
        rules,
        to,
        name,
        on_failed_input=on_failed_input,
        debounce=debounce,
        off_delay=off_delay,
        compact=compact,
        flavour=flavour,
    )
    lock = SoftFileLock(Path(directory) / f".{name}.lock", timeout=_SECONDS_TO_WAIT)
    try:
        Path(directory).mkdir(parents=True, exist_ok=True)
        # Two exports at once would each replace some of the files.
        with lock:
            return _write(sources, Path(directory))
    except Timeout as error:
        raise InputError(
            f"{printable(lock.lock_file)}: another export is writing here.\n  If none is, delete this file."
        ) from error
    except OSError as error:
        raise InputError(
            f"{printable(directory)}: cannot use this folder: {error.strerror}.\n  Choose another one."
        ) from error


def generate(
    rules: RuleList | StrPath,
    to: Target,
    name: str,
    *,
    on_failed_input: OnFailedInput = "undecided",
    debounce: int | None = None,
    off_delay: int | None = None,
    compact: bool = False,
    flavour: Flavour | None = None,
) -> dict[str, str]:
    """Return the text of each file that ``export`` writes, by file name."""
    rules = as_rules(rules)
    for option, value, choices in (
        ("to", to, Target),
        ("on_failed_input", on_failed_input, OnFailedInput),
        ("flavour", flavour or "codesys", Flavour),
    ):
        if value not in get_args(choices):
            raise InputError(f"{option} must be one of {', '.join(get_args(choices))}, not {quoted(value)}.")
    if compact and to != "c":
        raise InputError("compact must be left out unless the export is to C.")
    if flavour and to != "plcopen":
        raise InputError("flavour must be left out unless the export is to plcopen.")
    check_name(name, is_module=to == "python")
    delays, form = rules.filter_for(debounce, off_delay), "compact" if compact else flavour
    return sources_of(make_plan(rules, name, guess=on_failed_input == "guess", delays=delays, form=form), to)


def sources_of(plan: Plan, to: str) -> dict[str, str]:
    if to == "c":
        return c_sources(plan)
    if to == "python":
        return python_sources(plan)
    return dialect_sources(plan, to)


def _write(sources: dict[str, str], directory: Path) -> list[Path]:
    paths = [directory / file_name for file_name in sources]
    if foreign := [path for path in paths if (path.exists() or path.is_symlink()) and not is_generated(path)]:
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

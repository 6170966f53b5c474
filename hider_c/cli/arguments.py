"""Flags that several commands share, and flags made from the fields of a class of options."""

import ast
import inspect
import itertools
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace, _ArgumentGroup
from collections.abc import Iterable, Mapping, Sequence
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from hider_c.errors import quoted

_METAVARS = {
    "time": "COL",
    "ignore": "COL",
    "keep": "COL",
    "categorical": "COL",
    "normal": "CLASS",
    "max_age": "AGE",
    "decimal": ".|,",
    "separator": "CHAR",
    "encoding": "NAME",
    "sheet": "NAME",
}


def add_model(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="A model file from hider train.")


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="Print the result as JSON.")


def add_jobs(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--jobs",
        type=positive,
        metavar="N",
        help="How many threads to use. The default is one for each core.",
    )


def add_on_failed_input(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--on-failed-input",
        choices=("undecided", "guess"),
        default="undecided",
        help="What to answer when the deciding rule reads a failed input. The default is undecided.",
    )


def add_fields(group: _ArgumentGroup, options: type, helps: Mapping[str, str]) -> None:
    """Add a flag for each field in ``helps``. A flag that is not given leaves no attribute."""
    hints = get_type_hints(options)
    for name, text in helps.items():
        hint = hints[name]
        if get_origin(hint) in (Union, UnionType):
            hint = next(each for each in get_args(hint) if each is not NoneType)
        details: dict[str, Any] = {"metavar": _METAVARS.get(name, {int: "N", float: "X"}.get(hint, "TEXT"))}
        if get_origin(hint) is Literal:
            details = {"choices": get_args(hint), "metavar": _METAVARS.get(name)}
        elif get_origin(hint) is Sequence:
            details["action"], text = "append", f"{text} Repeat the flag for more."
        else:
            details["type"] = hint
        group.add_argument(flag(name), default=SUPPRESS, help=text.replace("%", "%%"), **details)


def field_docs(options: type) -> dict[str, str]:
    """Give the docstring under each field of a class."""
    definition = ast.parse(inspect.getsource(options)).body[0]
    assert isinstance(definition, ast.ClassDef)
    return {
        ast.unparse(field.target): " ".join(ast.literal_eval(following.value).split())
        for field, following in itertools.pairwise(definition.body)
        if isinstance(field, ast.AnnAssign) and isinstance(following, ast.Expr)
    }


def given(arguments: Namespace, names: Iterable[str]) -> dict[str, Any]:
    """Collect the fields whose flags were given."""
    return {name: getattr(arguments, name) for name in names if hasattr(arguments, name)}


def flag(field: str) -> str:
    return "--" + field.replace("_", "-")


def positive(text: str) -> int:
    if not (text.isdecimal() and 0 < float(text) <= 1_000_000):
        raise ArgumentTypeError(f"give a whole number from 1 to 1,000,000, not {quoted(text)}")
    return int(float(text))

"""Flags that several commands share. One that is not given leaves no keyword, so the API's default holds."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace, _ActionsContainer
from collections.abc import Mapping
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from hider_c.errors import quoted


def add_model(parser: ArgumentParser) -> None:
    parser.add_argument("rules", metavar="MODEL", help="A model file from hider train.")


def add_json(parser: _ActionsContainer) -> None:
    parser.add_argument("--json", action="store_true", help="Print the result as JSON.")


def add_jobs(parser: _ActionsContainer) -> None:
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
        default=SUPPRESS,
        help="What to answer when the deciding rule reads a failed input. The default is undecided.",
    )


def add_delays(parser: _ActionsContainer) -> None:
    parser.add_argument(
        "--debounce", type=positive, metavar="N", help="Raise an alarm only after N samples that say a fault."
    )
    parser.add_argument(
        "--off-delay",
        type=positive,
        metavar="N",
        help="Clear it after N normal ones. The default is the debounce.",
    )


def add_fields(
    group: _ActionsContainer, options: type, helps: Mapping[str, str], metavars: Mapping[str, str]
) -> None:
    """Add a flag for each field in ``helps``."""
    hints = get_type_hints(options)
    for name, text in helps.items():
        hint = hints[name]
        if get_origin(hint) in (Union, UnionType):
            hint = next(option for option in get_args(hint) if option is not NoneType)
        details: dict[str, Any] = {"metavar": metavars.get(name, {int: "N", float: "X"}.get(hint))}
        if get_origin(hint) is Literal:
            details["choices"] = get_args(hint)
        elif get_origin(hint) is not None:
            details["action"], text = "append", f"{text} Repeat the flag for more."
        elif hint in (int, float):
            details["type"] = hint
        elif hint is bool:
            details = {"action": "store_true"}
        group.add_argument(
            "--" + name.replace("_", "-"), default=SUPPRESS, help=text.replace("%", "%%"), **details
        )


def keywords(arguments: Namespace) -> dict[str, Any]:
    given = {name: value for name, value in vars(arguments).items() if value is not None and name != "json"}
    return given | ({"valid_ranges": dict(given["valid_ranges"])} if "valid_ranges" in given else {})


def positive(text: str) -> int:
    if not (text.isdecimal() and 0 < float(text) <= 1_000_000):
        raise ArgumentTypeError(f"give a whole number from 1 to 1,000,000, not {quoted(text)}")
    return int(float(text))

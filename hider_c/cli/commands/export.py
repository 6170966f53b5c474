"""hider export"""

from argparse import ArgumentParser, Namespace
from typing import get_args

from hider_c.cli import terminal
from hider_c.cli.arguments import add_model, add_on_failed_input, positive
from hider_c.codegen import Target, export
from hider_c.errors import printable
from hider_c.model.rule_list import load


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("--to", choices=get_args(Target), required=True, help="The language.")
    parser.add_argument(
        "--name", metavar="NAME", required=True, help="Names the files, and starts each name in them."
    )
    parser.add_argument(
        "-o",
        "--output",
        metavar="DIR",
        required=True,
        help="The folder, which is made if need be. Only files of an earlier export are replaced.",
    )
    add_on_failed_input(parser)
    parser.add_argument(
        "--compact",
        action="store_true",
        help="Write the C rules as a table: the least flash, but more time for each call.",
    )
    parser.add_argument(
        "--debounce",
        type=positive,
        metavar="N",
        help="Add a filter whose class changes only after N equal answers in a row.",
    )


def run(arguments: Namespace) -> None:
    paths = export(
        load(arguments.model),
        arguments.to,
        arguments.name,
        arguments.output,
        on_failed_input=arguments.on_failed_input,
        debounce=arguments.debounce,
        compact=arguments.compact,
    )
    terminal.say("\n".join(map(printable, paths)))

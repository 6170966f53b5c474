"""hider export"""

from argparse import ArgumentParser, Namespace
from typing import get_args

from hider_c.cli import terminal
from hider_c.cli.arguments import add_delays, add_model, add_on_failed_input, keywords
from hider_c.codegen import Flavour, Target, export
from hider_c.errors import printable


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument(
        "--to",
        choices=get_args(Target),
        required=True,
        help="The language, or the file of a controller's tool.",
    )
    parser.add_argument(
        "--name", metavar="NAME", required=True, help="Names the files, and starts each name in them."
    )
    parser.add_argument(
        "-o",
        "--output",
        dest="directory",
        metavar="DIR",
        required=True,
        help="The folder, which is made if need be. Only files of an earlier export are replaced.",
    )
    add_on_failed_input(parser)
    add_delays(parser)
    parser.add_argument(
        "--compact",
        action="store_true",
        help="Write the C rules as a table: the least flash, but more time for each call.",
    )
    parser.add_argument(
        "--flavour",
        choices=get_args(Flavour),
        help="Whose PLCopen XML. codesys suits TwinCAT too, and beremiz OpenPLC.",
    )


def run(arguments: Namespace) -> None:
    terminal.say("\n".join(map(printable, export(**keywords(arguments)))))

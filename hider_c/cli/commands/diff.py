"""hider diff"""

from argparse import ArgumentParser, Namespace

from hider_c import api
from hider_c.cli import reading, terminal
from hider_c.cli.arguments import add_json, keywords, positive


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", help="The earlier model file.")
    parser.add_argument("new", metavar="NEW", help="The later one.")
    parser.add_argument("--data", metavar="DATA", nargs="+", help="Also say which rows of this change class.")
    parser.add_argument(
        "--rows", type=positive, metavar="N", help="How many of them to list, if not 10. JSON lists all."
    )
    add_json(parser)
    reading.add_read_options(parser)


def run(arguments: Namespace) -> None:
    with terminal.progress("Comparing"):
        difference = api.diff(**keywords(arguments))
    terminal.notify(difference.notices)
    terminal.say_result(difference, as_json=arguments.json)

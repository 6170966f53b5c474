"""hider verify"""

from argparse import ArgumentParser, Namespace

from hider_c import api
from hider_c.cli import reading, terminal
from hider_c.cli.arguments import add_model, keywords

CHECK_FAILED = 1


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("directory", metavar="DIR", help="The folder that hider export wrote to.")
    parser.add_argument(
        "--data", metavar="DATA", nargs="+", help="Also put every row of this, as it is, through the code."
    )
    reading.add_read_options(parser)


def run(arguments: Namespace) -> int:
    with terminal.progress("Verifying"):
        result = api.verify(**keywords(arguments))
    terminal.notify(result.notices)
    terminal.say(str(result))
    return 0 if result.passed else CHECK_FAILED

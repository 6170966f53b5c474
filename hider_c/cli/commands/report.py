"""hider report"""

from argparse import ArgumentParser, Namespace

from hider_c import api
from hider_c.cli import reading, terminal
from hider_c.cli.arguments import add_delays, add_model, keywords
from hider_c.errors import printable


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    reading.add_data(parser)
    parser.add_argument("-o", "--output", metavar="FILE", required=True, help="Where to write the page.")
    add_delays(parser)
    reading.add_labels(parser)
    reading.add_read_options(parser)


def run(arguments: Namespace) -> None:
    with terminal.progress() as show:
        written = api.report(**keywords(arguments), progress=show)
    terminal.notify(written.notices)
    terminal.tell(f"Saved {printable(arguments.output)}")

"""hider predict"""

import sys
from argparse import ArgumentParser, Namespace

from hider_c import api
from hider_c.cli import reading, terminal
from hider_c.cli.arguments import add_delays, add_model, add_on_failed_input, keywords


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    reading.add_data(parser)
    parser.add_argument(
        "-o", "--output", metavar="FILE", default="-", help="Where to write. The default is standard output."
    )
    add_on_failed_input(parser)
    add_delays(parser)
    reading.add_read_options(parser)


def run(arguments: Namespace) -> None:
    with terminal.progress() as show:
        # A progress line would mix with the rows on a terminal.
        where = {"output": terminal.write_data} if arguments.output == "-" else {"progress": show}
        written = api.predict(**keywords(arguments) | where)
    sys.stdout.flush()
    assert isinstance(written, api.Written)
    terminal.notify(written.notices)

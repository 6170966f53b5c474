"""hider predict"""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from hider_c.assess.text import counted
from hider_c.cli import reading, terminal
from hider_c.cli.arguments import add_model, add_on_failed_input
from hider_c.cli.outputs import check_output
from hider_c.data.reading import read_pieces
from hider_c.errors import quoted
from hider_c.files import replacing
from hider_c.model.rule_list import load
from hider_c.report.predictions import PredictionWriter


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("data", metavar="DATA", help="A table with the model's inputs, in any order.")
    parser.add_argument(
        "-o", "--output", metavar="FILE", default="-", help="Where to write. The default is standard output."
    )
    add_on_failed_input(parser)
    reading.add_read_options(parser)


def run(arguments: Namespace) -> None:
    to_file = arguments.output != "-"
    if to_file:
        check_output(arguments.output, arguments.model, arguments.data)
    rules = load(arguments.model)
    writer = PredictionWriter(rules, guess=arguments.on_failed_input == "guess")
    notices: list[str] = []

    def texts() -> Iterator[str]:
        for piece in read_pieces(arguments.data, schema=rules.inputs, **reading.read_options(arguments)):
            notices.extend(piece.notices)
            yield writer.text(piece)

    if to_file:
        with terminal.progress() as show, replacing(arguments.output) as stream:
            for text in texts():
                stream.write(text.encode())
                show(counted(writer.n_rows, "row"), None)
    else:
        for text in texts():
            terminal.write_data(text)
    if failures := writer.failures():
        outcome = "guessed" if writer.guess else "undecided"
        causes = ", ".join(f"{quoted(name)} ({count:,})" for name, count in failures.most_common(5))
        notices.append(
            f"{failures.total():,} of {counted(writer.n_rows, 'row')} are {outcome} for a failed input: "
            f"{causes}{', ...' if len(failures) > 5 else '.'}"
        )
    sys.stdout.flush()
    terminal.notify(notices)

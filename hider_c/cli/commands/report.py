"""hider report"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from hider_c.cli import reading, results, terminal
from hider_c.cli.arguments import add_model
from hider_c.cli.outputs import check_output
from hider_c.errors import printable
from hider_c.files import replacing
from hider_c.model.rule_list import load
from hider_c.report.page import report_html


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    reading.add_labelled_data(parser)
    parser.add_argument("-o", "--output", metavar="FILE", required=True, help="Where to write the page.")
    results.add_alarm_options(parser)
    reading.add_read_options(parser)


def run(arguments: Namespace) -> None:
    check_output(arguments.output, arguments.model, arguments.data)
    rules = load(arguments.model)
    table = reading.read(arguments, arguments.target or rules.schema.target, rules.inputs)
    page = report_html(
        rules,
        table,
        model_name=Path(arguments.model).name,
        data_name=Path(arguments.data).name,
        alarm_options=results.alarm_options(arguments),
    )
    with replacing(arguments.output) as stream:
        stream.write(page.encode())
    terminal.tell(f"Saved {printable(arguments.output)}")

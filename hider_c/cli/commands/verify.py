"""hider verify"""

from argparse import ArgumentParser, Namespace

from hider_c.cli import reading, terminal
from hider_c.cli.arguments import add_model
from hider_c.codegen.verify import verify
from hider_c.model.rule_list import load

CHECK_FAILED = 1


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("directory", metavar="DIR", help="The folder that hider export wrote to.")
    parser.add_argument("--data", metavar="DATA", help="Also put every row of this table through the code.")
    reading.add_read_options(parser)


def run(arguments: Namespace) -> int:
    rules = load(arguments.model)
    table = None if arguments.data is None else reading.read(arguments, schema=rules.inputs)
    with terminal.progress() as show:
        show("Verifying", None)
        result = verify(rules, arguments.directory, table)
    terminal.say(str(result))
    return 0 if result.passed else CHECK_FAILED

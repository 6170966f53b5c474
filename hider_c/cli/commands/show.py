"""hider show"""

from argparse import ArgumentParser, Namespace

from hider_c.assess import text
from hider_c.cli import terminal
from hider_c.cli.arguments import add_model
from hider_c.model.rule_list import load


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument(
        "--rules", dest="as_rules", action="store_true", help="Print a tree as its numbered rules."
    )
    parser.add_argument("--inputs", action="store_true", help="Also list the inputs, and what each accepts.")


def run(arguments: Namespace) -> None:
    rules = load(arguments.rules)
    # As comments, so that what is printed can be given to train --rules.
    remarks = "".join(f"\n# {line}" for line in text.validated_text(rules) if not rules.is_edited)
    terminal.say(
        (str(rules) if arguments.as_rules else text.model_text(rules)) + remarks,
        text.aligned(text.input_rows(rules), 4) if arguments.inputs else None,
    )

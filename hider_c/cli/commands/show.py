"""hider show"""

from argparse import ArgumentParser, Namespace

from hider_c.assess.text import valid_text
from hider_c.cli import terminal
from hider_c.cli.arguments import add_model
from hider_c.errors import printable
from hider_c.model.rule_list import RuleList, load
from hider_c.model.tree_text import tree_text


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("--rules", action="store_true", help="Print a tree as its numbered rules.")
    parser.add_argument("--inputs", action="store_true", help="Also list the inputs, and what each accepts.")


def run(arguments: Namespace) -> None:
    rules = load(arguments.model)
    inputs = [[printable(each.name), valid_text(each)] for each in rules.inputs.columns]
    terminal.say(
        str(rules) if arguments.rules else model_text(rules),
        terminal.table([["Input", "Valid readings"], *inputs], 2) if arguments.inputs else None,
    )


def model_text(rules: RuleList) -> str:
    return tree_text(rules) if rules.training.options.get("learner") in ("c45", "id3") else str(rules)

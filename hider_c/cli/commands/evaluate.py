"""hider evaluate"""

from argparse import ArgumentParser, Namespace

import msgspec

from hider_c.assess.answers import is_training_data
from hider_c.assess.figures import evaluate
from hider_c.assess.text import TRAINING_DATA_WARNING, confusion_rows
from hider_c.cli import reading, results, terminal
from hider_c.cli.arguments import add_json, add_model
from hider_c.model.rule_list import load


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    reading.add_labelled_data(parser)
    add_json(parser)
    results.add_alarm_options(parser)
    reading.add_read_options(parser)


def run(arguments: Namespace) -> None:
    rules = load(arguments.model)
    table = reading.read(arguments, arguments.target or rules.schema.target, rules.inputs)
    figures = evaluate(rules, table, results.alarm_options(arguments))
    is_seen = is_training_data(rules, table)
    if arguments.json:
        terminal.notify([TRAINING_DATA_WARNING] * is_seen)
        terminal.say_json({**msgspec.to_builtins(figures), "is_training_data": is_seen})
        return
    terminal.say(
        reading.description(arguments.data, table),
        TRAINING_DATA_WARNING if is_seen else None,
        results.figures_text(figures),
        terminal.table(confusion_rows(figures)),
    )

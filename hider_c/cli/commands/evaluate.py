"""hider evaluate"""

from argparse import ArgumentParser, Namespace

from hider_c import api
from hider_c.assess.text import TRAINING_DATA_WARNING
from hider_c.cli import reading, terminal
from hider_c.cli.arguments import add_delays, add_json, add_model, keywords


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    reading.add_data(parser)
    add_json(parser)
    add_delays(parser)
    reading.add_labels(parser)
    reading.add_read_options(parser)


def run(arguments: Namespace) -> None:
    with terminal.progress() as show:
        evaluation = api.evaluate(**keywords(arguments), progress=show)
    is_flattered = arguments.json and getattr(evaluation, "is_training_data", False)
    terminal.notify([*evaluation.notices, *[TRAINING_DATA_WARNING] * is_flattered])
    terminal.say_result(evaluation, as_json=arguments.json)

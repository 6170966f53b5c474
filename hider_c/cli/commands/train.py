"""hider train"""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from hider_c import api
from hider_c.cli import reading, terminal
from hider_c.cli.arguments import add_delays, add_fields, add_jobs, add_json, keywords
from hider_c.errors import InputError, printable, quoted
from hider_c.files import check_output
from hider_c.learn.options import Options
from hider_c.learn.registry import RULE_LEARNERS
from hider_c.model.rule_list import RuleList, load

DEFAULT_OUTPUT, PREVIOUS_OUTPUT = "model.json", "model.previous.json"

_METAVARS = {"learner": "NAME", "derive": "TEXT", "high": "COL", "low": "COL"}
_MOST_NEEDED = {"max_conditions": "The most comparisons in the whole list."}
_OWN_KNOWLEDGE = {
    "derive": 'A signal of your own, as in "Outlet - Inlet" or "average(Flow, 1h)".',
    "high": "Raising this input never turns a fault into normal.",
    "low": "Lowering this input never turns a fault into normal.",
    "min_rows": "The fewest training rows that a learnt rule may answer.",
    "no_negation": 'Forbid "is not" tests on categories.',
}
_ANY_LEARNER = {
    "max_rules": "The most rules, the default rule included.",
    "seed": "The same rows, options and seed give the same model.",
    "learner": f"One of {', '.join(RULE_LEARNERS)}. The default is hider.",
    "preset": "With paper, HIDER runs as it was published.",
}
_DEFAULT_PRESET = {
    "signals": "With none, rules on a log read no average, change, swing or jitter but your own.",
    "pairs": 'With none, rules read no two inputs at once, as in "Outlet - 0.8*Inlet", but your own.',
    "effort": "How long to search, as a multiple of the usual.",
    "simplicity": "The price of a condition: larger gives a shorter list. Unless it is given, it is "
    "1 for independent rows, and more where rows are like their neighbours.",
}
_PAPER_PRESET = {
    "population": "The number of individuals.",
    "generations": "The number of generations for each rule.",
    "copy_share": "The share of each generation that is copied, not bred.",
    "mutation": "The chance that an individual mutates.",
    "extreme_mutation": "The chance that a mutation opens a bound all the way.",
    "fpe": "The pruning factor: covering stops when this share of the rows is left.",
    "penalty": "The weight of an error in the fitness.",
    "error_coefficient": "A rule whose share of errors is below this pays no penalty.",
    "selection": "How parents are drawn.",
    "evaluation": "How a rule's rows are counted. Both ways give the same model.",
    "cuts": "The discretizer of the paper preset. The default is usd.",
    "coding": "How COGITO writes the bounds of a number. The default is hybrid.",
}


def add_arguments(parser: ArgumentParser) -> None:
    reading.add_data(parser)
    first, needed = parser.add_argument_group("what most people need"), ("events", "ignore")
    reading.add_target(first)
    reading.add_options(first, needed)
    first.add_argument(
        "-o", "--output", metavar="FILE", help=f"Where to save the model. The default is {DEFAULT_OUTPUT}."
    )
    add_fields(first, Options, _MOST_NEEDED, _METAVARS)
    own = parser.add_argument_group("your own knowledge")
    own.add_argument(
        "--rules", metavar="FILE", help="Rules that come first, written as hider show prints them."
    )
    add_fields(own, Options, _OWN_KNOWLEDGE, _METAVARS)
    own.add_argument(
        "--false-alarms",
        metavar="RATE",
        help="Choose weights and delays for a budget, such as 1/day or 2/week.",
    )
    own.add_argument(
        "--from",
        dest="from_",
        metavar="MODEL",
        help="Start from this model and its settings, change only what the data pay for, and print the diff.",
    )
    learning = parser.add_argument_group("learning")
    learning.add_argument(
        "--class-weight",
        metavar="balanced|CLASS=WEIGHT",
        type=_class_weight,
        action="append",
        default=SUPPRESS,
        help="What it costs to miss a row of a class. A class that is not named costs 1.",
    )
    add_fields(learning, Options, _ANY_LEARNER, _METAVARS)
    add_fields(parser.add_argument_group("the default preset"), Options, _DEFAULT_PRESET, _METAVARS)
    figures = parser.add_argument_group("the figures")
    figures.add_argument(
        "--no-validate", action="store_true", help="Skip the figures. The rules are the same."
    )
    add_delays(figures)
    add_json(figures)
    add_jobs(learning)
    reading.add_read_options(parser, for_training=True, added=needed)
    add_fields(parser.add_argument_group("the paper preset and COGITO"), Options, _PAPER_PRESET, _METAVARS)


def run(arguments: Namespace) -> None:
    settings, previous = keywords(arguments), None
    if weights := settings.get("class_weight"):
        if "balanced" in weights and len(weights) > 1:
            raise InputError("--class-weight: give either balanced or weights for classes, not both.")
        settings["class_weight"] = "balanced" if "balanced" in weights else dict(weights)
    if arguments.output is None:
        check_output(DEFAULT_OUTPUT, arguments.rules, *arguments.data)
        if previous := _model_in_the_way():
            check_output(PREVIOUS_OUTPUT, arguments.from_, arguments.rules, *arguments.data)
    with terminal.progress() as show:
        trained = api.train(**settings, progress=show)
    output, notices = arguments.output or DEFAULT_OUTPUT, list(trained.notices)
    if previous and previous.to_json() != trained.rules.to_json():
        previous.save(PREVIOUS_OUTPUT)
        notices.append(f"The earlier {DEFAULT_OUTPUT} is kept as {PREVIOUS_OUTPUT}.")
    if arguments.output is None:
        trained.rules.save(output)
    terminal.notify(notices)
    if arguments.json:
        size = {"n_rules": trained.rules.n_rules, "n_conditions": trained.rules.n_conditions}
        terminal.say_json(
            {"model": output, **size, **vars(trained), "rules": trained.rules.rules, "notices": notices}
        )
    else:
        terminal.say(str(trained), f"Saved {printable(output)}")


def _class_weight(text: str) -> str | tuple[str, float]:
    if text == "balanced":
        return text
    label, equals, weight = text.rpartition("=")
    try:
        return label, float(weight if equals else "")
    except ValueError:
        raise ArgumentTypeError(f"write balanced or FAULT=10, not {quoted(text)}") from None


def _model_in_the_way() -> RuleList | None:
    """The user has not named the output, so has not agreed to lose what is there."""
    try:
        models = {name: load(name) for name in (DEFAULT_OUTPUT, PREVIOUS_OUTPUT) if Path(name).exists()}
    except InputError as error:
        raise InputError(f"{error}\n  It will not be replaced unasked. Name the output with -o.") from error
    return models.get(DEFAULT_OUTPUT)

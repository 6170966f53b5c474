"""hider train"""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path

from hider_c.assess.text import counted
from hider_c.assess.validation import MIN_ROWS, Trained, train_and_validate
from hider_c.cli import reading, results, terminal
from hider_c.cli.arguments import add_fields, add_jobs, add_json, flag, given
from hider_c.cli.commands.show import model_text
from hider_c.cli.outputs import check_output
from hider_c.data.columns import listed
from hider_c.data.table import Table
from hider_c.errors import InputError, printable, quoted
from hider_c.learn.options import Options
from hider_c.learn.training import classes_without_rule
from hider_c.model.rule_list import RuleList, load

DEFAULT_OUTPUT, PREVIOUS_OUTPUT = "model.json", "model.previous.json"

_ANY_LEARNER = {
    "learner": "The learner. The default is hider.",
    "preset": "With paper, HIDER runs as it was published.",
    "seed": "The same rows, options and seed give the same model.",
    "max_rules": "The most rules, the default rule included.",
    "max_conditions": "The most comparisons in the whole list.",
}
_DEFAULT_PRESET = {
    "effort": "How long to search, as a multiple of the usual.",
    "simplicity": "The price of a condition: larger gives a shorter list. Unless it is given, it is "
    "chosen on held-out blocks if there is a time column, and is otherwise 1.",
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
}


def add_arguments(parser: ArgumentParser) -> None:
    reading.add_training_data(parser)
    parser.add_argument(
        "-o", "--output", metavar="FILE", help=f"Where to save the model. The default is {DEFAULT_OUTPUT}."
    )
    parser.add_argument("--no-validate", action="store_true", help="Skip the figures. The model is the same.")
    add_jobs(parser)
    add_json(parser)
    learning = parser.add_argument_group("learning")
    add_fields(learning, Options, _ANY_LEARNER)
    learning.add_argument(
        "--class-weight",
        metavar="balanced|CLASS=WEIGHT",
        type=_class_weight,
        action="append",
        default=SUPPRESS,
        help="What it costs to miss a row of a class. A class that is not named costs 1.",
    )
    add_fields(parser.add_argument_group("the default preset"), Options, _DEFAULT_PRESET)
    add_fields(parser.add_argument_group("the paper preset and COGITO"), Options, _PAPER_PRESET)
    results.add_alarm_options(parser)
    reading.add_read_options(parser, for_training=True)


def run(arguments: Namespace) -> None:
    options = _options(arguments)
    output = DEFAULT_OUTPUT if arguments.output is None else arguments.output
    check_output(output, arguments.data)
    previous = _model_in_the_way() if arguments.output is None else None
    table = reading.read(arguments, arguments.target)
    with terminal.progress() as show:
        trained = train_and_validate(
            table,
            options,
            validate=not arguments.no_validate,
            choose_size=not hasattr(arguments, "simplicity"),
            alarm_options=results.alarm_options(arguments),
            n_jobs=arguments.jobs,
            progress=show,
        )
    notices = list(_notices(trained, arguments))
    if previous and previous.to_json() != trained.rules.to_json():
        previous.save(PREVIOUS_OUTPUT)
        notices.append(f"The earlier {DEFAULT_OUTPUT} is kept as {PREVIOUS_OUTPUT}.")
    trained.rules.save(output)
    terminal.notify(notices)
    if arguments.json:
        terminal.say_json(_content(trained, table, output, notices))
    else:
        terminal.say(
            reading.description(arguments.data, table), *_paragraphs(trained), f"Saved {printable(output)}"
        )


def _options(arguments: Namespace) -> Options:
    settings = given(arguments, Options.__struct_fields__)
    if weights := settings.get("class_weight"):
        if "balanced" in weights and len(weights) > 1:
            raise InputError("--class-weight: give either balanced or weights for classes, not both.")
        settings["class_weight"] = "balanced" if "balanced" in weights else dict(weights)
    for name, value in settings.items():
        try:
            Options.checked(**{name: value})
        except InputError as error:
            raise InputError(f"{flag(name)}: {error}\n  See: hider train --help") from error
    options = Options.checked(**settings)
    is_hider = options.learner == "hider"
    for names, applies, learners in (
        (_DEFAULT_PRESET, is_hider and options.preset == "default", "HIDER's default preset"),
        (
            _PAPER_PRESET,
            options.learner == "cogito" or (is_hider and options.preset == "paper"),
            "--preset paper and --learner cogito",
        ),
    ):
        if not applies and (idle := [name for name in names if name in settings]):
            raise InputError(f"{flag(idle[0])} only has a meaning for {learners}. Leave it out.")
    return options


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


def _notices(trained: Trained, arguments: Namespace) -> Iterator[str]:
    validation = trained.validation
    if trained.size_choice and trained.size_choice.simplicity is None:
        yield (
            "No list of rules showed skill on held-out blocks of time, so the model is a constant answer.\n"
            "  To see the rules that fit the training rows anyway, add: --simplicity 1"
        )
    elif unanswered := classes_without_rule(trained.rules):
        hint = (
            ""
            if hasattr(arguments, "class_weight")
            else "\n  If rare classes matter, add: --class-weight balanced"
        )
        yield f"No rule gives {_names(unanswered)}, so the model never answers that.{hint}"
    if validation is None:
        if not arguments.no_validate:
            yield f"There are under {MIN_ROWS} rows, which is too few to validate."
        return
    if validation.method == "file blocks":
        yield (
            "There is no time column, but the class holds from row to row as in a log, so validation keeps "
            "the file's order.\n  With a time column, the list's size would be chosen on held-out blocks too."
        )
    if validation.untested_classes:
        yield (
            f"Validation cannot test {_names(validation.untested_classes)}, whose rows all lie in one fold "
            "and so count as missed.\n  To test a class, add data in which it happens again."
        )


def _names(labels: Sequence[object]) -> str:
    return ", ".join(map(quoted, labels[:8])) + (f" or {len(labels) - 8} more" if len(labels) > 8 else "")


def _paragraphs(trained: Trained) -> Iterator[str]:
    rules, choice, validation = trained.rules, trained.size_choice, trained.validation
    yield model_text(rules)
    size = f"{counted(rules.n_rules, 'rule')}, {counted(rules.n_conditions, 'condition')}."
    if choice and choice.simplicity:
        size += f" The size was chosen on held-out blocks of time (--simplicity {choice.simplicity:g})."
    if choice and choice.class_weight:
        weights = [f"{label}={each:g}" for label, each in choice.class_weight.items() if each != 1]
        size += f"\nA rare class was given more weight, to keep its rule. Class weights: {listed(weights)}."
    yield f"{size}\nThe counts in brackets are of training rows, and say little about new ones."
    if validation:
        yield f"Validated on {results.folds_text(validation.method, validation.n_folds)}:"
        yield results.figures_text(validation.figures)


def _content(trained: Trained, table: Table, output: str, notices: list[str]) -> dict[str, object]:
    schema = table.schema
    return {
        "model": output,
        "data": {
            "n_rows": table.n_rows,
            "inputs": list(schema.positions),
            "target": schema.target,
            "classes": schema.classes,
            "time": schema.time,
        },
        "n_rules": trained.rules.n_rules,
        "n_conditions": trained.rules.n_conditions,
        "rules": trained.rules.rules,
        "size_choice": trained.size_choice,
        "validation": trained.validation,
        "notices": [*table.notices, *notices],
    }

"""hider compare"""

import math
from argparse import ArgumentParser, Namespace

from hider_c import api
from hider_c.assess.compare import USUAL_LEARNERS
from hider_c.cli import reading, terminal
from hider_c.cli.arguments import add_jobs, add_json, keywords, positive
from hider_c.learn.folds import N_FOLDS
from hider_c.learn.registry import LEARNERS


def add_arguments(parser: ArgumentParser) -> None:
    reading.add_data(parser)
    reading.add_target(parser)
    others = ", ".join(name for name in LEARNERS if name not in USUAL_LEARNERS)
    parser.add_argument(
        "--learners",
        metavar="A,B",
        help=f"Run only these, or all. The default is: {', '.join(USUAL_LEARNERS)}.",
    )
    parser.add_argument(
        "--with",
        dest="with_",
        type=lambda text: text.split(","),
        action="extend",
        metavar="A,B",
        help=f"Also run these: {others}.",
    )
    parser.add_argument(
        "--sizes",
        type=_sizes,
        metavar="N,N",
        help="The limits on conditions to try HIDER at, or none. The default is 1, 2, 4 and so on up to 64.",
    )
    parser.add_argument("--folds", type=positive, metavar="N", help=f"The default is {N_FOLDS}.")
    parser.add_argument("--seed", type=int, metavar="N", help="For the folds and the learners.")
    parser.add_argument(
        "--time-limit",
        type=lambda text: math.inf if text == "none" else positive(text),
        metavar="SECONDS",
        help=f"Leave out any learner but hider that would take longer. The default is {api.TIME_LIMIT}.",
    )
    add_jobs(parser)
    add_json(parser)
    reading.add_read_options(parser, for_training=True)


def run(arguments: Namespace) -> None:
    with terminal.progress() as show:
        comparison = api.compare(**keywords(arguments), progress=show)
    terminal.notify(
        [
            *comparison.notices,
            *(f"{name} is left out: {reason}" for name, reason in comparison.refusals.items()),
        ]
    )
    terminal.say_result(comparison, as_json=arguments.json)


def _sizes(text: str) -> list[int]:
    return [] if text == "none" else sorted({positive(size.strip()) for size in text.split(",")})

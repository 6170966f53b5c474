"""hider compare"""

import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence

from hider_c.assess.compare import LEARNERS, Result, Yardstick, compare
from hider_c.assess.folds import N_FOLDS
from hider_c.assess.text import Rows
from hider_c.cli import reading, results, terminal
from hider_c.cli.arguments import add_jobs, add_json, positive
from hider_c.errors import quoted
from hider_c.learn.options import Options

ON_REQUEST = ("naive-bayes", "knn", "svm")
TIME_LIMIT = 30


def add_arguments(parser: ArgumentParser) -> None:
    reading.add_training_data(parser)
    parser.add_argument(
        "--learners",
        type=_learners,
        default=LEARNERS,
        metavar="A,B",
        help=f"Run only these. The default is all of: {', '.join(LEARNERS)}.",
    )
    parser.add_argument(
        "--with",
        dest="extras",
        type=_learners,
        action="extend",
        default=[],
        metavar="A,B",
        help=f"Also run these, from scikit-learn: {', '.join(ON_REQUEST)}.",
    )
    parser.add_argument(
        "--sizes",
        type=_sizes,
        metavar="N,N",
        help="The limits on conditions to try HIDER at, or none. The default is 1, 2, 4 and so on up to 64.",
    )
    parser.add_argument(
        "--folds", type=positive, default=N_FOLDS, metavar="N", help=f"The default is {N_FOLDS}."
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="For the folds and the learners.")
    parser.add_argument(
        "--time-limit",
        type=lambda text: math.inf if text == "none" else positive(text),
        default=TIME_LIMIT,
        metavar="SECONDS",
        help=f"Leave out a learner, other than hider, that would take longer. The default is {TIME_LIMIT}.",
    )
    add_jobs(parser)
    add_json(parser)
    reading.add_read_options(parser, for_training=True)


def run(arguments: Namespace) -> None:
    seed = Options.checked(seed=arguments.seed).seed
    learners = [*arguments.learners, *arguments.extras]
    table = reading.read(arguments, arguments.target)
    with terminal.progress() as show:
        comparison = compare(
            table,
            learners,
            _yardsticks([name for name in ON_REQUEST if name in learners]),
            size_limits=arguments.sizes,
            n_folds=arguments.folds,
            seed=seed,
            time_limit=arguments.time_limit,
            n_jobs=arguments.jobs,
            progress=show,
        )
    terminal.notify(f"{name} is left out: {reason}" for name, reason in comparison.refusals.items())
    if arguments.json:
        terminal.say_json(comparison)
        return
    paragraphs = [
        reading.description(arguments.data, table),
        f"Means over {results.folds_text(comparison.method, comparison.n_folds)}. "
        "The spread is the standard deviation of their errors.",
        terminal.table(_rows("Learner", comparison.learners)),
    ]
    if comparison.size_limits:
        paragraphs += [
            "HIDER with a limit on its size. To use one, give it to hider train.",
            terminal.table(_rows("--max-conditions", comparison.size_limits)),
        ]
    terminal.say(*paragraphs)


def _yardsticks(names: list[str]) -> dict[str, Yardstick]:
    if not names:
        return {}
    from hider_c.estimators.yardsticks import YARDSTICKS

    return {name: YARDSTICKS[name] for name in names}


def _rows(heading: str, found: Sequence[Result]) -> Rows:
    return [[heading, "Error", "Spread", "Balanced error", "Rules", "Conditions", "Fit time"]] + [
        [
            each.learner if each.max_conditions is None else str(each.max_conditions),
            *(f"{share:.2%}" for share in (each.error, each.error_spread, each.balanced_error)),
            *("-" if size is None else f"{size:,.1f}" for size in (each.n_rules, each.n_conditions)),
            f"{each.fit_seconds:,.3f} s",
        ]
        for each in found
    ]


def _learners(text: str) -> list[str]:
    names = [name.strip() for name in text.split(",")]
    for name in names:
        if name not in LEARNERS + ON_REQUEST:
            raise ArgumentTypeError(f"{quoted(name)} is not one of {', '.join(LEARNERS + ON_REQUEST)}")
    return names


def _sizes(text: str) -> list[int]:
    return [] if text == "none" else sorted({positive(each.strip()) for each in text.split(",")})

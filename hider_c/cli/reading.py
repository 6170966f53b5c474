"""The flags that say what to read, and how."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, _ActionsContainer
from collections.abc import Iterable
from dataclasses import fields

from hider_c.cli.arguments import add_fields
from hider_c.errors import quoted
from hider_c.readers.options import ReadOptions

DATA_HELP = "Files, folders or patterns: CSV, workbooks, Parquet and others."

_METADATA = {option.name: option.metadata for option in fields(ReadOptions)}
_LABELS = ("events", "label_from", "ahead", "normal")
_TIME = ("time", "run", "period", "time_format", "date_order")
# Once there is a model, its schema has settled these.
_INPUTS = ("ignore", "categorical", "valid_ranges")


def add_data(parser: ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", nargs="+", help=DATA_HELP)


def add_target(group: _ActionsContainer) -> None:
    group.add_argument(
        "--target", metavar="COL", help='The column that holds the class, or a limit such as "H2S > 75".'
    )


def add_labels(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("labels", "What is not given is as it was in training.")
    add_target(group)
    add_options(group, _LABELS)


def add_read_options(
    parser: ArgumentParser, *, for_training: bool = False, added: Iterable[str] = ()
) -> None:
    """Add the flags of ``ReadOptions``, but for those that were ``added`` to another group."""
    groups = {
        **({"labels": _LABELS, "inputs": _INPUTS} if for_training else {}),
        "time and runs": _TIME,
        "reading the files": [name for name in _METADATA if name not in (*_LABELS, *_INPUTS, *_TIME)],
    }
    for title, names in groups.items():
        add_options(parser.add_argument_group(title), [name for name in names if name not in added])


def add_options(group: _ActionsContainer, names: Iterable[str]) -> None:
    for name in names:
        metavar, text = _METADATA[name]["metavar"], _METADATA[name]["help"]
        if name == "valid_ranges":
            group.add_argument(
                "--valid-range",
                dest=name,
                metavar=metavar,
                type=_valid_range,
                action="append",
                default=SUPPRESS,
                help=text,
            )
        else:
            add_fields(group, ReadOptions, {name: text}, {name: metavar})


def _valid_range(text: str) -> tuple[str, tuple[float, float]]:
    name, _, bounds = text.rpartition("=")
    try:
        low, high = map(float, bounds.split(":"))
    except ValueError:
        name = ""
    if not name:
        raise ArgumentTypeError(f'write it as "Bed 1 inlet=300:700", not {quoted(text)}')
    return name, (low, high)

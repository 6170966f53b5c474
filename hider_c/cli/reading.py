"""The flags that say how to read a data file, and reading by them."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from hider_c.assess.text import counted, time_span
from hider_c.cli import terminal
from hider_c.cli.arguments import add_fields, field_docs, given
from hider_c.data.options import ReadOptions
from hider_c.data.reading import read_table
from hider_c.data.schema import Schema
from hider_c.data.table import Table
from hider_c.errors import printable, quoted

# Once there is a model, its schema has settled these.
_FOR_TRAINING_ONLY = ("ignore", "categorical", "valid_ranges")


def add_training_data(parser: ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help="A labelled table: CSV, a workbook, Parquet and others.")
    parser.add_argument("--target", metavar="COL", required=True, help="The column that holds the class.")


def add_labelled_data(parser: ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help="A table with the model's inputs and the true class.")
    parser.add_argument(
        "--target", metavar="COL", help="The class column, if it is not named as in training."
    )


def add_read_options(parser: ArgumentParser, *, for_training: bool = False) -> None:
    group = parser.add_argument_group("reading the data", "What is not given is found from the file.")
    helps = field_docs(ReadOptions)
    if for_training:
        group.add_argument(
            "--valid-range",
            dest="valid_ranges",
            metavar="COL=LOW:HIGH",
            type=_valid_range,
            action="append",
            default=SUPPRESS,
            help=helps["valid_ranges"],
        )
    left_out = ("valid_ranges",) if for_training else _FOR_TRAINING_ONLY
    add_fields(group, ReadOptions, {name: text for name, text in helps.items() if name not in left_out})


def read_options(arguments: Namespace) -> dict[str, Any]:
    options = given(arguments, (each.name for each in fields(ReadOptions)))
    if "valid_ranges" in options:
        options["valid_ranges"] = dict(options["valid_ranges"])
    return options


def read(
    arguments: Namespace, target: str | None = None, schema: Schema | None = None, told: Sequence[str] = ()
) -> Table:
    """Read DATA, and pass on what the reader has to say unless the user has been ``told`` it."""
    with terminal.progress() as show:
        show(f"Reading {arguments.data}", None)
        table = read_table(arguments.data, target, schema=schema, **read_options(arguments))
    terminal.notify(each for each in table.notices if each not in told)
    return table


def description(path: str, table: Table) -> str:
    schema, span = table.schema, time_span(table.times)
    text = (
        f"Read {printable(path)}: {counted(table.n_rows, 'row')}, {counted(len(schema.columns), 'input')}, "
        f"{counted(len(schema.classes), 'class')} of {quoted(schema.target)}."
    )
    return f"{text}\nTime column {quoted(schema.time)}: {span}." if span else text


def _valid_range(text: str) -> tuple[str, tuple[float, float]]:
    name, _, bounds = text.rpartition("=")
    try:
        low, high = map(float, bounds.split(":"))
    except ValueError:
        name = ""
    if not name:
        raise ArgumentTypeError(f'write it as "Bed 1 inlet=300:700", not {quoted(text)}')
    return name, (low, high)

"""The ``hider`` command. This package parses arguments and prints results, and does nothing else."""

import signal
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from hider_c import __version__
from hider_c.cli import terminal
from hider_c.errors import InputError, printable

COMMANDS = {
    "train": "Learn rules from labelled data, validate them and save the model.",
    "predict": "Give each row of a file its class, as CSV.",
    "evaluate": "Score a model on a labelled file.",
    "show": "Print a model's rules.",
    "export": "Write a model as C, Python or Structured Text, or for a controller's tool.",
    "verify": "Check that exported code answers as its model does.",
    "report": "Write a review sheet, as one HTML page.",
    "diff": "Say what changed between two models.",
    "compare": "Run other learners on the same folds.",
}

BAD_INPUT = 2
# A shell reports a death by signal as 128 and the signal's number.
INTERRUPTED, PIPE_CLOSED = 130, 141
_STOPS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{printable(message)}\n  See: {self.prog} --help")


def main(argv: Sequence[str] | None = None) -> int:
    """Run as a program, and return the exit status."""
    terminal.prepare()
    # Under nohup, a hang-up stays ignored.
    for number in _STOPS:
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _stop)
    return run(sys.argv[1:] if argv is None else argv)


def _stop(number: int, _: object) -> NoReturn:
    """Leave by an exception, which removes half-written and temporary files. Nothing may cut that short."""
    for other in _STOPS:
        signal.signal(other, signal.SIG_IGN)
    raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)


def run(argv: Sequence[str]) -> int:
    """Run one command, and turn each failure that a user can cause into a message and a status."""
    try:
        try:
            return _dispatch(argv)
        finally:
            sys.stdout.flush()
    except InputError as error:
        terminal.tell(f"error: {error}")
    except MemoryError:
        terminal.tell("error: out of memory.\n  Use fewer rows, --ignore some columns, or give --jobs 1.")
    except KeyboardInterrupt:
        terminal.tell("Interrupted.")
        return INTERRUPTED
    except BrokenPipeError:
        terminal.discard(sys.stdout)
        return PIPE_CLOSED
    except OSError as error:
        terminal.discard(sys.stdout)
        terminal.tell(f"error: {printable(error.filename or 'standard output')}: {error.strerror or error}.")
    return BAD_INPUT


def _dispatch(argv: Sequence[str]) -> int:
    # Only the chosen command is imported, so that the quick ones never wait for the others' libraries.
    if not argv or argv[0] not in COMMANDS:
        parser = _Parser(
            prog="hider",
            description="Learn a short list of if/else rules from a table, and export it as standalone code.",
            epilog="Each command has its own --help.",
        )
        parser.add_argument("--version", action="version", version=f"hider-c {__version__}")
        commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
        for name, summary in COMMANDS.items():
            commands.add_parser(name, help=summary)
        parser.parse_args(argv)
        parser.error("the command comes first")
    command = import_module(f"{__name__}.commands.{argv[0]}")
    parser = _Parser(prog=f"hider {argv[0]}", description=COMMANDS[argv[0]], allow_abbrev=False)
    command.add_arguments(parser)
    parser.usage = _short_usage(parser)
    return command.run(parser.parse_intermixed_args(argv[1:])) or 0


def _short_usage(parser: ArgumentParser) -> str:
    """Name only what must be given. The full list would fill the first screen of the help."""
    required = [
        " ".join([*action.option_strings[:1], str(action.metavar or f"{{{','.join(action.choices or ())}}}")])
        for action in parser._actions
        if action.required
    ]
    return " ".join([parser.prog, *required, "[options]"])

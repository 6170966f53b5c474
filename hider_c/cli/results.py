"""Results that more than one command prints."""

from argparse import ArgumentParser, Namespace

from hider_c.assess import text
from hider_c.assess.figures import AlarmOptions, Figures
from hider_c.assess.folds import Method
from hider_c.cli import terminal
from hider_c.cli.arguments import add_fields, field_docs, given


def add_alarm_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("alarm figures", "These need a time column.")
    add_fields(group, AlarmOptions, field_docs(AlarmOptions))


def alarm_options(arguments: Namespace) -> AlarmOptions:
    return AlarmOptions(**given(arguments, AlarmOptions.__annotations__))


def figures_text(figures: Figures) -> str:
    parts = [terminal.table(text.summary_rows(figures)), terminal.table(text.class_rows(figures))]
    if figures.alarms:
        parts += [text.alarm_heading(figures), terminal.table(text.alarm_rows(figures))]
    if verdict := text.verdict(figures):
        parts.append(verdict)
    return "\n\n".join(parts)


def folds_text(method: Method, n_folds: int) -> str:
    kind = {
        "time blocks": "blocks of time",
        "file blocks": "blocks in file order",
        "shuffled": "shuffled folds",
    }
    return f"{n_folds} {kind[method]}, each held out in turn"

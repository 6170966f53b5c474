"""Figures as people read them, for the terminal and the report. A table's first row is its heading."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from hider_c.data.schema import Column, NumericColumn, number_text
from hider_c.errors import printable

if TYPE_CHECKING:
    from hider_c.assess.figures import Figures

Rows = list[list[str]]

MOST_CLASSES_IN_A_MATRIX = 12
TRAINING_DATA_WARNING = (
    "These are the rows that the model was trained on, so the figures flatter it. "
    "Judge it by the validation that hider train prints, or on later data."
)

_MOST_NAMES = 12


def percent(share: float | None) -> str:
    """Round a share, but never to 0% or 100% unless it is exactly that."""
    if share is None:
        return "-"
    if 0 < share < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= share < 1 else f"{share:.1%}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    for unit, length in (("days", 86_400), ("h", 3_600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.1f}".removesuffix(".0") + f" {unit}"
    return f"{seconds:.3g} s"


def moment(time: np.datetime64) -> str:
    return "no time" if np.isnat(time) else np.datetime_as_string(time, "s").replace("T", " ")


def time_span(times: NDArray[np.datetime64] | None) -> str | None:
    if times is None or np.isnat(times).all():
        return None
    return f"{moment(np.nanmin(times))} to {moment(np.nanmax(times))}"


def verdict(figures: Figures) -> str | None:
    """Warn if the figures could be luck."""
    if figures.has_skill:
        return None
    if sum(each.n_rows > 0 for each in figures.classes) < 2:
        return "These rows hold one class only, so they cannot show skill."
    return "No skill: on these rows the rules do not beat a constant answer by more than luck would."


def summary_rows(figures: Figures) -> Rows:
    baseline = figures.baseline
    rows = [
        ["", "Rules", f"Baseline (always {printable(baseline.label)})"],
        ["Error", percent(figures.error), percent(baseline.error)],
        ["Balanced error", percent(figures.balanced_error), percent(baseline.balanced_error)],
        ["Undecided rows", percent(figures.undecided), percent(0)],
    ]
    if figures.undecided:
        rows.append(
            ["Error if those are guessed", percent(figures.error_with_guesses), percent(baseline.error)]
        )
    return rows


def class_rows(figures: Figures) -> Rows:
    return [["Class", "Rows", "Recall", "Precision", "Undecided"]] + [
        [
            printable(each.label),
            f"{each.n_rows:,}",
            *map(percent, (each.recall, each.precision, each.undecided)),
        ]
        for each in figures.classes
    ]


def alarm_rows(figures: Figures) -> Rows:
    columns = [
        {
            "": "No debounce" if each.debounce == 1 else f"Debounce {each.debounce}",
            "Episodes detected": f"{each.n_detected:,} of {each.n_episodes:,}",
            "With the right class": f"{each.n_identified:,} of {each.n_episodes:,}",
            "Median delay": duration(each.median_delay_seconds),
            "Longest delay": duration(each.longest_delay_seconds),
            "False alarms per day": f"{each.false_alarms_per_day:,.2f}",
            "Normal time in alarm": percent(each.false_alarm_share),
        }
        for each in figures.alarms
    ]
    return [[name, *(column[name] for column in columns)] for name in columns[0]]


def alarm_heading(figures: Figures) -> str:
    alarms = figures.alarms[0]
    covered = duration(alarms.days * 86_400)
    return f"An alarm is any class but {printable(alarms.normal)}. The rows cover {covered}."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def valid_text(column: Column) -> str:
    """Say which readings of an input count as good."""
    if isinstance(column, NumericColumn):
        return printable(f"{' to '.join(map(number_text, column.valid_range or ()))} {column.unit}".strip())
    shown = ", ".join(map(printable, column.categories[:_MOST_NAMES]))
    return shown + (
        f" and {len(column.categories) - _MOST_NAMES:,} more" * (len(column.categories) > _MOST_NAMES)
    )


def confusion_rows(figures: Figures) -> Rows:
    """Give the confusion matrix, or its largest errors where it would be too wide to read."""
    names = [*(printable(each.label) for each in figures.classes), "(undecided)"]
    if len(figures.classes) <= MOST_CLASSES_IN_A_MATRIX:
        rows = zip(names, figures.confusion, strict=False)
        return [
            ["True class \\ answer", *names],
            *([name, *(f"{each:,}" for each in row)] for name, row in rows),
        ]
    errors = np.array(figures.confusion)
    np.fill_diagonal(errors, 0)
    largest = np.argsort(-errors, axis=None, kind="stable")[: min(20, np.count_nonzero(errors))]
    return [["Commonest errors: true class -> answer", "Rows"]] + [
        [f"{names[truth]} -> {names[given]}", f"{errors[truth, given]:,}"]
        for truth, given in zip(*np.unravel_index(largest, errors.shape), strict=True)
    ]

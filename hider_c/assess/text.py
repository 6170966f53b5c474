"""Figures as people read them, for the terminal and the report. A table's first row is its heading."""

import unicodedata
from collections.abc import Sequence

import numpy as np

from hider_c.errors import counted, listed, printable, quoted
from hider_c.learn.registry import LEARNERS
from hider_c.model.text import EDITED
from hider_c.model.tree_text import tree_text
from hider_c.table.dataset import Dataset
from hider_c.table.durations import duration_text
from hider_c.table.ranges import USUAL_MARKERS
from hider_c.table.schema import Clock, Column, NumericColumn, Range, number_text
from hider_c.table.series import entry
lazy from hider_c.assess.figures import Figures
lazy from hider_c.model.rule_list import RuleList
lazy from hider_c.model.rules import Validated

Rows = list[list[str]]

MOST_CLASSES_IN_A_MATRIX = 12
TRAINING_DATA_WARNING = (
    "These are the rows that the model was trained on, so the figures flatter it. "
    "Judge it by the validation that hider train prints, or on later data."
)

NO_SKILL = "No skill: the rules do not beat a constant answer by more than luck would."

_MOST_NAMES = 12
# The rule of three: seeing none bounds a rate, at 95%, only over a time in which it would give this many.
_FEWEST_ALARMS = 3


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


def place(data: Dataset, row: int) -> str:
    if data.times is not None:
        return moment(entry(data.times, row).view("datetime64[us]"))
    return f"row {(row if data.rows is None else entry(data.rows, row)) + 1:,}"


def time_span(data: Dataset) -> str | None:
    if data.times is None:
        return None
    ends = data.times[np.r_[data.run_starts, data.run_starts[1:] - 1, data.n_rows - 1]].view("datetime64[us]")
    return f"{moment(ends.min())} to {moment(ends.max())}"


def warnings(figures: Figures) -> list[str]:
    """Warn if the figures could be luck, or if the alarm is stuck on."""
    found = [
        f"Stuck alarm: it is on for {percent(alarms.false_alarm_share)} of normal running, "
        "so it tells an operator little."
        for alarms in figures.alarms[-1:]
        if alarms.is_stuck
    ]
    if sum(label.n_rows > 0 for label in figures.classes) < 2:
        return [*found, "These rows hold one class only, so they cannot show skill."]
    return found + [NO_SKILL] * (not figures.has_skill)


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
            printable(own.label),
            f"{own.n_rows:,}",
            *map(percent, (own.recall, own.precision, own.undecided)),
        ]
        for own in figures.classes
    ]


def alarm_rows(figures: Figures) -> Rows:
    columns = [
        {
            "": filter_text(alarms.debounce, alarms.off_delay).capitalize(),
            "Episodes detected": f"{alarms.n_detected:,} of {alarms.n_episodes:,}",
            "With the right class": f"{alarms.n_identified:,} of {alarms.n_episodes:,}",
            **(
                {"Under a stuck alarm": f"{alarms.n_stuck:,}"}
                if any(own.n_stuck for own in figures.alarms)
                else {}
            ),
            "Repeated alarms": f"{alarms.n_repeats:,}",
            "Median delay": duration(alarms.median_delay_seconds),
            "Longest delay": duration(alarms.longest_delay_seconds),
            "False alarms per day": f"{alarms.false_alarms_per_day:,.2f}",
            "Normal time in alarm": percent(alarms.false_alarm_share),
        }
        for alarms in figures.alarms
    ]
    return [[name, *(column[name] for column in columns)] for name in columns[0]]


def filter_text(debounce: int, off_delay: int) -> str:
    if off_delay == debounce:
        return "no debounce" if debounce == 1 else f"debounce {debounce}"
    return f"debounce {debounce}, off-delay {off_delay}"


def alarm_heading(figures: Figures) -> str:
    alarms = figures.alarms[0]
    covered = duration(alarms.days * 86_400)
    return f"An alarm is any class but {printable(alarms.normal)}. The rows cover {covered}."


def description(data: Dataset, whose: str = "a") -> str:
    """Say what was read. Rows that were read for a model have its period."""
    schema, span = data.schema, time_span(data)
    source = (
        counted(len(data.paths), "file")
        if len(data.paths) > 1
        else printable(next(iter(data.paths), "the data"))
    )
    parts = [counted(data.n_rows, "row"), counted(len(schema.columns), "input")]
    parts += [f"{counted(len(schema.classes), 'class')} of {quoted(schema.target)}"] * (
        data.labels is not None
    )
    lines = [f"Read {source}: {', '.join(parts)}."]
    if span and schema.clock:
        runs = counted(len(data.whole.breaks(schema.clock)), "run")
        where = (
            f"Time column {quoted(schema.time)}: {span}"
            if schema.time
            else "The rows have no times of their own"
        )
        lines.append(
            f"{where}. {runs.capitalize()}, with {whose} period of {duration_text(schema.clock.period_ms)}."
        )
    return "\n".join(lines)


def model_text(rules: RuleList) -> str:
    learner = LEARNERS.get(str(rules.training.options.get("learner")))
    return tree_text(rules) if learner and learner.gives == "tree" else str(rules)


def disagreements(rules: RuleList) -> dict[int, str]:
    """Say, by rule number, where the training rows gainsay a pinned rule or have nothing to say of it."""
    found = {}
    for number, rule in enumerate(() if rules.is_edited else rules.rules, start=1):
        others = dict(zip(rules.schema.classes, rule.counts, strict=True))
        n_rows, n_right = sum(rule.counts), others.pop(rule.label)
        if rule.is_pinned and not n_rows:
            found[number] = "no row reached it."
        elif rule.is_pinned and n_right < n_rows:
            largest = sorted(others, key=lambda label: -others[label])
            labels = listed([f"{others[label]:,.0f} {label}" for label in largest if others[label]], 3)
            found[number] = (
                f"the data disagree on {n_rows - n_right:,.0f} of its {n_rows:,.0f} rows: {labels}."
            )
    return found


def input_rows(rules: RuleList) -> Rows:
    return [["Input", "Valid readings", "Normal running", "Frozen after"]] + [
        [printable(column.name), valid_text(column), *normal_texts(column, rules.schema.clock)]
        for column in rules.inputs.columns
    ]


def normal_texts(column: Column, clock: Clock | None) -> tuple[str, str]:
    """Say which readings the normal class can rest on, and for how long one may stand still."""
    if not isinstance(column, NumericColumn):
        return "-", "-"
    seconds = column.max_still * clock.period_ms / 1000 if clock and column.max_still else None
    return range_text(column.normal_range, column.unit), duration(seconds)


def figures_text(figures: Figures) -> str:
    parts = [aligned(summary_rows(figures)), aligned(class_rows(figures))]
    if figures.alarms:
        parts += [alarm_heading(figures), aligned(alarm_rows(figures))]
    return "\n\n".join([*parts, *warnings(figures)])


def folds_text(method: str, n_folds: int) -> str:
    kinds = {
        "time blocks": "blocks of time",
        "file blocks": "blocks in file order",
        "shuffled": "shuffled folds",
    }
    return f"{n_folds} {kinds.get(method, printable(method))}, each held out in turn"


def validated_text(rules: RuleList) -> list[str]:
    """Say in a few sentences how far a model can be trusted."""
    found = rules.training.validation
    if rules.is_edited or found is None:
        return [EDITED if rules.is_edited else "Not validated."]
    lines = [
        f"Validated on {folds_text(found.method, found.n_folds)}: error {percent(found.error)}, "
        f"against {percent(found.baseline_error)} for a constant answer."
    ]
    by_filter = {
        (1, 1): (found.n_detected_unfiltered, found.false_alarms_per_day_unfiltered),
        (found.debounce or 1, found.off_delay or 1): (found.n_detected, found.false_alarms_per_day),
    }
    lines += [
        f"With {filter_text(*delays)}: {n_detected:,} of {counted(found.n_episodes or 0, 'episode')} "
        f"detected, and {per_day:,.2f} false alarms a day."
        for delays, (n_detected, per_day) in by_filter.items()
        if n_detected is not None and per_day is not None
    ]
    return lines + budget_text(found) + [NO_SKILL] * (not found.has_skill) + untested_text(found.untested)


def budget_text(found: Validated) -> list[str]:
    if found.budget_per_day is None:
        return []
    budget = f"The budget of {found.budget_per_day:.3g} false alarm{'s' * (found.budget_per_day != 1)} a day"
    chosen = "The weights and delays were chosen on the same held-out rows."
    if found.meets_budget and found.days is not None and found.days * found.budget_per_day < _FEWEST_ALARMS:
        needed = duration(_FEWEST_ALARMS / found.budget_per_day * 86_400) if found.budget_per_day else None
        return [
            f"{budget} held for {duration(found.days * 86_400)}, which is too short to show that it is met. "
            f"{f'That takes {needed} or more.' if needed else 'Any log is.'} {chosen}"
        ]
    if found.meets_budget:
        return [f"{budget} is met. {chosen}"]
    return [f"{budget} cannot be met by an alarm that detects episodes. This one comes nearest."]


def untested_text(share: float) -> list[str]:
    return [
        f"These figures are too gloomy: {percent(share)} of the rows are of classes that happened only once. "
        "Those cannot be both learnt and held out, so they count as missed."
    ] * (share >= 0.05)


def aligned(rows: Sequence[Sequence[str]], n_text_columns: int = 1) -> str:
    """Line up cells: text to the left, and then numbers to the right."""
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]

    def padded(index: int, cell: str) -> str:
        padding = " " * (widths[index] - _width(cell))
        return cell + padding if index < n_text_columns else padding + cell

    return "\n".join("  " + "   ".join(padded(*cell) for cell in enumerate(row)).rstrip() for row in rows)


def _width(text: str) -> int:
    return sum(
        0 if unicodedata.combining(char) else 1 + (unicodedata.east_asian_width(char) in "WF")
        for char in text
    )


def range_text(ends: Range | None, unit: str = "") -> str:
    return "any" if ends is None else printable(f"{' to '.join(map(number_text, ends))} {unit}".strip())


def valid_text(column: Column) -> str:
    """Say which readings of an input count as good."""
    if isinstance(column, NumericColumn):
        markers = [number_text(marker) for marker in column.markers if marker not in USUAL_MARKERS]
        markers += ["the usual markers"] * (len(markers) < len(column.markers))
        return range_text(column.valid_range, column.unit) + (
            f", but not {listed(markers)}" if markers else ""
        )
    shown = ", ".join(map(printable, column.categories[:_MOST_NAMES]))
    return shown + (
        f" and {len(column.categories) - _MOST_NAMES:,} more" * (len(column.categories) > _MOST_NAMES)
    )


def confusion_rows(figures: Figures) -> Rows:
    """Give the confusion matrix, or its largest errors where it would be too wide to read."""
    names = [*(printable(own.label) for own in figures.classes), "(undecided)"]
    if len(figures.classes) <= MOST_CLASSES_IN_A_MATRIX:
        rows = zip(names, figures.confusion, strict=False)
        return [
            ["True class \\ answer", *names],
            *([name, *(f"{count:,}" for count in row)] for name, row in rows),
        ]
    errors = np.array(figures.confusion)
    np.fill_diagonal(errors, 0)
    largest = np.argsort(-errors, axis=None, kind="stable")[: min(20, np.count_nonzero(errors))]
    return [["Commonest errors: true class -> answer", "Rows"]] + [
        [f"{names[truth]} -> {names[given]}", f"{errors[truth, given]:,}"]
        for truth, given in zip(*np.unravel_index(largest, errors.shape), strict=True)
    ]

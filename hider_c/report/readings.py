"""The inputs and signals that the rules read, as the sheet shows them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from hider_c.assess import text
from hider_c.assess.answers import Answers
from hider_c.assess.figures import share
from hider_c.errors import printable
from hider_c.model.monitor import Monitor, along
from hider_c.model.rule_list import RuleList
from hider_c.model.rules import Condition
from hider_c.report import charts
from hider_c.report.timeline import Axis, Trace
from hider_c.signals.values import good_readings
from hider_c.table.dataset import Dataset
from hider_c.table.schema import CategoricalColumn, Column, Schema, number_text
from hider_c.table.series import Series, Writer, count_where, mapped, parts
from hider_c.table.table import Indexes, category_codes

_MOST_CHARTED_CATEGORIES = 8


@dataclass(frozen=True, eq=False)
class Reading:
    """A failed value is NaN. ``tests`` are by rule number; one that feeds a signal may have none."""

    column: Column
    is_signal: bool
    values: Series
    tests: dict[int, Condition]

    @property
    def name(self) -> str:
        return printable(self.column.name)

    @property
    def unit(self) -> str:
        return printable(getattr(self.column, "unit", ""))

    @property
    def failed(self) -> float:
        return count_where(lambda part: np.isnan(self.values[part]), parts(self.values)) / len(self.values)

    @property
    def thresholds(self) -> list[float]:
        bounds = {bound for test in self.tests.values() for bound in (test.at_least, test.below)}
        return sorted(bound for bound in bounds if bound is not None)

    def trace(self, axis: Axis) -> Trace:
        names = list(map(printable, getattr(self.column, "categories", ())))
        return axis.trace(self.name, self.values, self.thresholds, names)

    def distribution(self, answers: Answers, sample: Indexes, classes: Sequence[int]) -> charts.Distribution:
        return charts.distribution(self.values, answers, sample, classes, self.thresholds)

    def shares(
        self, schema: Schema, answers: Answers, classes: Sequence[int]
    ) -> dict[str, list[float | None]]:
        """Give each class's share in the categories that rules name, and then in the commonest."""
        assert isinstance(self.column, CategoricalColumn)
        names, codes = self.column.categories, mapped(category_codes, self.values)
        named = {name for test in self.tests.values() for name in test.shorter_side(schema)[1]}
        counts = charts.counts_by_class(answers, classes, codes, len(names))
        totals, sizes = counts.sum(axis=0), counts.sum(axis=1)
        order = sorted(range(len(totals)), key=lambda code: (names[code] not in named, -totals[code]))
        shown = {printable(names[code]): counts[:, code] for code in order[:_MOST_CHARTED_CATEGORIES]}
        if rest := order[_MOST_CHARTED_CATEGORIES:]:
            shown[f"({len(rest):,} others)"] = counts[:, rest].sum(axis=1)
        return {name: list(map(share, own, sizes, strict=True)) for name, own in shown.items()}


def readings_of(rules: RuleList, data: Dataset) -> list[Reading]:
    """Give the inputs and then the signals, as the step function works them out."""
    inputs, monitor = rules.inputs, Monitor(rules, None, guess=True)
    writers = [Writer() for _ in inputs.signals]
    for _, signals in along(
        rules, data, lambda arrays, _, elapsed_ms: monitor.signals(arrays, monitor.ticks(elapsed_ms))
    ):
        for writer, own in zip(writers, signals, strict=True):
            writer.add(own)
    values = [
        *(
            mapped(partial(good_readings, column), own)
            for column, own in zip(inputs.columns, data.inputs(inputs), strict=True)
        ),
        *(writer.series for writer in writers),
    ]
    tests: dict[str, dict[int, Condition]] = {name: {} for name in (*inputs.positions, *inputs.signal_names)}
    for number, rule in enumerate(rules.rules, start=1):
        for test in rule.conditions:
            tests[test.column][number] = test
    return [
        Reading(inputs.column(name), name in inputs.signal_names, own, tests[name])
        for name, own in zip(tests, values, strict=True)
    ]


def fading_text(test: Condition, schema: Schema) -> str | None:
    """Say how long a test on a change holds after a step. It sees no level, so its alarm may end too soon."""
    signal = schema.signal_names.get(test.column)
    if signal is None or schema.clock is None or signal.kind in ("difference", "average"):
        return None
    # What a step leaves in the signal shrinks by one part in its span with each period.
    halving = math.log(2) / -math.log1p(-1 / signal.span) * schema.clock.period_ms / 1000
    bound = test.at_least if (test.at_least or 0) > 0 else test.below if (test.below or 0) < 0 else None
    name = printable(signal.name)
    if bound is None:
        return None
    if signal.kind != "change":
        return f"{name} sees movement only, and halves every {text.duration(halving)} once that stops."
    twice, tenfold = (number_text(float(f"{factor * bound:.3g}")) for factor in (2, 10))
    return (
        f"{name} sees a change only. After a step of {twice} it holds for "
        f"{text.duration(halving)}, and after one of {tenfold} for {text.duration(halving * math.log2(10))}, "
        "though the fault may go on."
    )

"""How later rows differ from those of training. It needs no labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from hider_c.assess import text
from hider_c.errors import printable
from hider_c.learn.memory import Floats, run_starts
from hider_c.model.monitor import Monitor
from hider_c.model.rule_list import RuleList
from hider_c.table.frames import select_inputs
from hider_c.table.schema import NumericColumn, Range, as_float32, number_text
from hider_c.table.table import Table, Values
from hider_c.table.timeline import timeline_of

# An input has drifted where more than this share of its readings are new to the model, by this many readings.
_STRAY_SHARE, _STRAY_READINGS = 0.2, 20
# A rule has drifted when its odds change by this factor, with this log likelihood ratio in whole episodes.
_ODDS_FACTOR, _LEAST_EVIDENCE = 3, 8


@dataclass(frozen=True)
class InputDrift:
    """From ``since``, a time or a row, the ``share`` of the readings lay outside ``training_range``.

    ``until`` is None if the drift lasts to the end.
    """

    name: str
    training_range: Range
    farthest: float
    share: float
    since: str
    until: str | None


@dataclass(frozen=True)
class RuleDrift:
    """From ``since``, the rule with this number answered ``share`` of the rows."""

    rule: int
    label: str
    training_share: float
    share: float
    since: str


@dataclass(frozen=True)
class Drift:
    """``rules`` is None for a model that was edited, since the counts of training are not its own."""

    inputs: tuple[InputDrift, ...]
    rules: tuple[RuleDrift, ...] | None

    def __bool__(self) -> bool:
        return bool(self.inputs or self.rules)

    def __str__(self) -> str:
        return "\n\n".join(
            "\n".join([sentence, *([text.aligned(rows, 2)] if rows else [])])
            for sentence, rows in self.parts()
        )

    def parts(self) -> Iterator[tuple[str, text.Rows]]:
        """Give a sentence and a table, which may be empty, for the inputs and then for the rules."""
        inputs = [
            [
                printable(drift.name),
                drift.since + (f" to {drift.until}" if drift.until else ""),
                text.range_text(drift.training_range),
                text.percent(drift.share),
                number_text(drift.farthest),
            ]
            for drift in self.inputs
        ]
        rules = [
            [
                f"{drift.rule}. {printable(drift.label)}",
                drift.since,
                *map(text.percent, (drift.training_share, drift.share)),
            ]
            for drift in self.rules or ()
        ]
        if inputs:
            heading = ["Input", "Since", "In training", "Readings outside", "Farthest"]
            yield "Drift: these inputs have left their training range.", [heading, *inputs]
        else:
            yield "No input that the rules read has left its training range.", []
        if rules:
            heading = ["Rule", "Since", "Rows in training", "Rows since"]
            yield "Drift: these rules fire far more or less often than in training.", [heading, *rules]
        elif self.rules is not None:
            yield "No rule fires far more or less often than in training.", []


@dataclass(frozen=True)
class Unlabelled:
    """What can be said of rows without labels. ``answers`` has the share of the rows that got each class."""

    n_rows: int
    answers: dict[str, float]
    undecided: float
    drift: Drift
    description: str
    notices: tuple[str, ...]

    def __str__(self) -> str:
        shares = {**self.answers, "(undecided)": self.undecided}
        rows = [[printable(label), text.percent(share)] for label, share in shares.items()]
        return "\n\n".join([self.description, text.aligned([["Answer", "Rows"], *rows]), str(self.drift)])


def drift_of(rules: RuleList, table: Table) -> Drift:
    order = timeline_of(table).order

    def place(rank: Any) -> str:
        return text.place(table, order[rank])

    inputs = []
    for column, values in zip(
        rules.inputs.columns, select_inputs(table, rules.schema, rules.inputs)[0], strict=True
    ):
        if isinstance(column, NumericColumn) and (found := _stray_stretch(column, values[order])):
            first, last, share, farthest = found
            ends = column.training_range or column.good_range
            inputs.append(InputDrift(column.name, ends, farthest, share, place(first), last and place(last)))
    if rules.is_edited:
        return Drift(tuple(inputs), None)
    fired, changed = Monitor(rules, None, guess=True).match(table).rule[order], []
    counts = np.array([rule.counts for rule in rules.rules], dtype=np.float64)
    burst = _episode_rows(rules, counts)
    for index, share in enumerate(counts.sum(axis=1) / (counts.sum() or 1)):
        fires = fired == index
        if (start := _change_point(fires, share, rules.training.n_rows, burst)) is not None:
            label = str(rules.rules[index].label)
            changed.append(
                RuleDrift(index + 1, label, float(share), float(fires[start:].mean()), place(start))
            )
    return Drift(tuple(inputs), tuple(changed))


def _stray_stretch(column: NumericColumn, values: Values) -> tuple[int, Any, float, float] | None:
    """Find the stretch with the most strays to spare, by Page's cumulative sum."""
    low, high = np.array(column.training_range or column.good_range, dtype=np.float32)
    # A model of version 1 has what it saw in training as its valid range.
    is_judged = (column if column.training_range else structs.replace(column, valid_range=None)).is_good(
        values
    )
    excess = np.where(is_judged, np.maximum(low / 2 - values / 2, values / 2 - high / 2), 0)
    is_stray = excess > 0
    sums = np.r_[0, np.cumsum(is_stray - _STRAY_SHARE * is_judged)]
    gains = sums - np.minimum.accumulate(sums)
    end = int(gains.argmax())
    if gains[end] < np.clip(is_judged.sum() / 4, 4, _STRAY_READINGS):
        return None
    first = end - int(sums[end::-1].argmin())
    farthest = as_float32(float(values[first + excess[first:end].argmax()]))
    # It has ended only if what follows is long enough to show that.
    has_ended = sums[end] - sums[-1] > max(_STRAY_READINGS, gains[end] / 20)
    share = float(is_stray[first:end].sum() / is_judged[first:end].sum())
    return (
        first,
        end - 1 if has_ended else None,
        share,
        farthest,
    )


def _episode_rows(rules: RuleList, counts: Floats) -> float:
    """Give the rows that made one observation in training: those of an episode, in a log."""
    found, simplicity = rules.training.validation, rules.training.options.get("simplicity")
    if found and found.n_episodes:
        return float(
            max(
                (1 - counts[:, rules.normal_index].sum() / counts.sum())
                * rules.training.n_rows
                / found.n_episodes,
                1,
            )
        )
    rows = max(simplicity, 1) if isinstance(simplicity, int | float) else 1
    return rows * (1 if rules.schema.clock is None else 10)


def _change_point(fires: NDArray[np.bool_], share: float, n_trained: int, burst: float) -> int | None:
    """Give the row from which the rate differs most surely from that in training, if it does so by much."""
    # The likelihood peaks where the rule starts or stops firing.
    starts = run_starts(fires)
    lengths = np.diff(starts, append=len(fires))
    n_rows, n_fired = len(fires) - starts, np.cumsum((lengths * fires[starts])[::-1])[::-1]
    # Some faults last longer than the usual one. The longest stretch may be the drift itself.
    if len(own := np.sort(lengths[fires[starts] == (share < 0.5)])[:-1]):
        burst = max(burst, float(np.median(own)))
    n_before = share * n_trained
    evidence = (
        _log_likelihood(n_fired, n_rows)
        + _log_likelihood(n_before, n_trained)
        - _log_likelihood(n_fired + n_before, n_rows + n_trained)
    )
    odds = (n_fired + 0.5) / (n_rows - n_fired + 0.5) * (n_trained - n_before + 0.5) / (n_before + 0.5)
    evidence[np.maximum(odds, 1 / odds) < _ODDS_FACTOR] = 0
    return int(starts[evidence.argmax()]) if evidence.max() > _LEAST_EVIDENCE * burst else None


def _log_likelihood(n_fired: Any, n_rows: Any) -> Any:
    return sum(count * np.log(np.maximum(count, 1e-300) / n_rows) for count in (n_fired, n_rows - n_fired))

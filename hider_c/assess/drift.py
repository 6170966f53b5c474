"""How later rows differ from those of training. It needs no labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from hider_c.assess import text
from hider_c.assess.answers import Answers
from hider_c.errors import printable
from hider_c.learn.autocorrelation import Floats
from hider_c.model.rule_list import RuleList
from hider_c.table.dataset import Dataset, class_sizes
from hider_c.table.schema import NumericColumn, Range, as_float32, number_text
from hider_c.table.series import Series, mapped, n_true, parts, parts_within
from hider_c.table.stretches import Tally, stretches

# An input has drifted where more than one in this many of its readings are new to the model, by this many.
_READINGS_A_STRAY, _STRAY_READINGS = 5, 20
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


def drift_of(rules: RuleList, data: Dataset, answers: Answers) -> Drift:
    inputs = []
    for column, values in zip(rules.inputs.columns, data.inputs(rules.inputs), strict=True):
        if isinstance(column, NumericColumn) and (found := _input_drift(column, values, data)):
            inputs.append(found)
    if rules.is_edited or answers.rule is None or not rules.training.n_rows:
        return Drift(tuple(inputs), None)
    counts, changed = np.array([rule.counts for rule in rules.rules], dtype=np.float64), []
    burst, n_fired = _episode_rows(rules, counts), class_sizes(answers.rule, rules.n_rules)
    for index, share in enumerate(counts.sum(axis=1) / (counts.sum() or 1)):
        fires = mapped(partial(np.equal, index), answers.rule)
        if change := _change_point(fires, n_fired[index], share, rules.training.n_rows, burst):
            (start, share_since), label = change, str(rules.rules[index].label)
            changed.append(RuleDrift(index + 1, label, float(share), share_since, text.place(data, start)))
    return Drift(tuple(inputs), tuple(changed))


def _input_drift(column: NumericColumn, values: Series, data: Dataset) -> InputDrift | None:
    """Find the stretch with the most strays to spare, by Page's cumulative sum."""
    ends = column.training_range or column.good_range
    low, high = np.array(ends, dtype=np.float32)
    # A model of version 1 has what it saw in training as its valid range.
    judge = column if column.training_range else structs.replace(column, valid_range=None)

    def strays(part: slice) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        is_judged = judge.is_good(own := values[part])
        return is_judged, is_judged & ((own < low) | (own > high))

    total = lowest = lowest_at = gain = first = end = total_at_end = n_judged = 0
    for part in parts(values):
        is_judged, is_stray = strays(part)
        sums = np.r_[
            total, total + np.cumsum(np.int8(_READINGS_A_STRAY) * is_stray - is_judged, dtype=np.int64)
        ]
        floors = np.minimum(np.minimum.accumulate(sums), lowest)
        at_floor = np.r_[lowest_at, part.start + np.flatnonzero(sums == floors)]
        if (sums - floors)[peak := int((sums - floors).argmax())] > gain:
            gain, end, total_at_end = sums[peak] - floors[peak], part.start + peak, sums[peak]
            first = at_floor[at_floor.searchsorted(end) - 1]
        total, lowest, lowest_at, n_judged = (
            sums[-1],
            floors[-1],
            at_floor[-1],
            n_judged + n_true(is_judged),
        )
    if gain / _READINGS_A_STRAY < np.clip(n_judged / 4, 4, _STRAY_READINGS):
        return None
    n_judged, n_strays, extremes = 0, 0, list[float]()
    for part in parts_within(parts(values), first, end):
        is_judged, is_stray = strays(part)
        n_judged, n_strays = n_judged + n_true(is_judged), n_strays + n_true(is_stray)
        if len(own := values[part][is_stray]):
            extremes += [float(own.min()), float(own.max())]
    farthest = max(extremes, key=lambda reading: (max(float(low) - reading, reading - float(high)), reading))
    # It has ended only if what follows is long enough to show that.
    has_ended = total_at_end - total > max(_STRAY_READINGS * _READINGS_A_STRAY, gain / 20)
    until = text.place(data, end - 1) if has_ended else None
    return InputDrift(
        column.name, ends, as_float32(farthest), n_strays / n_judged, text.place(data, first), until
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


def _change_point(
    fires: Series, n_left: int, share: float, n_trained: int, burst: float
) -> tuple[int, float] | None:
    """Give the row from which the rate differs most surely from that in training, if by much, and that rate.

    ``n_left`` is the number of rows that the rule fires on.
    """
    best, change, lengths, n_before = 0.0, None, Tally(), share * n_trained
    # The likelihood peaks where the rule starts or stops firing.
    for found in (found for found in stretches(fires) if len(found.firsts)):
        own = found.lengths * found.values
        n_rows, n_fired, n_left = len(fires) - found.firsts, n_left - own.cumsum() + own, n_left - own.sum()
        lengths = lengths.plus(found.lengths[found.values == (share < 0.5)])
        odds = (n_fired + 0.5) / (n_rows - n_fired + 0.5) * (n_trained - n_before + 0.5) / (n_before + 0.5)
        differs = np.maximum(odds, 1 / odds) >= _ODDS_FACTOR
        n_rows, n_fired = n_rows[differs], n_fired[differs]
        evidence = (
            _log_likelihood(n_fired, n_rows)
            + _log_likelihood(n_before, n_trained)
            - _log_likelihood(n_fired + n_before, n_rows + n_trained)
        )
        if evidence.max(initial=0) > best:
            peak = evidence.argmax()
            best, change = (
                evidence[peak],
                (int(found.firsts[differs][peak]), float(n_fired[peak] / n_rows[peak])),
            )
    # Some faults last longer than the usual one. The longest stretch may be the drift itself.
    lengths.counts[-1:] -= 1
    return change if best > _LEAST_EVIDENCE * max(burst, lengths.median()) else None


def _log_likelihood(n_fired: Any, n_rows: Any) -> Any:
    return sum(count * np.log(np.maximum(count, 1e-300) / n_rows) for count in (n_fired, n_rows - n_fired))

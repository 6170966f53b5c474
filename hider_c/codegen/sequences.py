"""Test vectors for signals and the step function: short runs of readings, each from a fresh start."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hider_c.learn.shuffling import hashes
from hider_c.model.monitor import Monitor
from hider_c.model.rule_list import RuleList
from hider_c.model.rules import AlarmFilter
from hider_c.table.schema import NumericColumn
from hider_c.table.table import Table
from hider_c.table.timeline import RESTART

_N_TRIES, _N_HALVINGS, _N_WANDERING = 3000, 26, 40
_MOST_ANSWERS_FILTERED, _MOST_FILTER_CALLS = 4, 300


class Calls(NamedTuple):
    """Readings in the order of the calls. ``elapsed_ms`` is None for a model that has no clock."""

    table: Table
    elapsed_ms: NDArray[np.uint32] | None


def signal_edges(rules: RuleList, edges: Table) -> Calls:
    """Find runs that reach each rule, and pairs of runs that lie just either side of a signal's threshold.

    Each run comes from elsewhere to end at one of the ``edges``, which suit the rules' plain conditions.
    """
    inputs, length = rules.inputs, 3 if rules.inputs.needs_times else 1
    sources = [inputs.positions[name] for name in inputs.sources]
    random = _uniform((4, _N_TRIES, length, len(inputs.columns)), 0)
    ends = np.column_stack(edges.values)[np.arange(_N_TRIES) % edges.n_rows, None, :].astype(np.float64)
    offsets = np.zeros((_N_TRIES, length, len(inputs.columns)))
    for position in sources:
        own = [signal.name for signal in inputs.signals if inputs.columns[position].name in signal.inputs]
        bounds = [
            bound
            for rule in rules.rules
            for test in rule.conditions
            if test.column in own
            for bound in (test.at_least, test.below)
            if bound
        ]
        low, high = _middle(inputs.columns[position])
        sizes = np.take(
            [*np.abs(bounds), high - low], (random[0, :, :1, position] * (len(bounds) + 1)).astype(np.intp)
        )
        offsets[:, :, position] = (
            sizes * 2 ** (8 * random[1, :, :1, position] - 4) * (2 * random[2, :, :, position] - 1)
        )
        # Half of the runs end where the plain conditions want them, and half anywhere in normal running.
        is_free = random[3, :, 0, position] < 0.5
        ends[is_free, 0, position] = low + (high - low) * 2 * random[3, is_free, 0, position]
        offsets[~is_free, -1, position] = 0

    def outcomes(runs: NDArray[Any]) -> NDArray[Any]:
        rule, failed = _answers(rules, _joined(rules, runs))
        return (rule * (len(inputs.columns) + 1) + failed + 1)[length - 1 :: length]

    runs = ends + offsets
    reached = outcomes(runs)
    pairs = []
    for position, factor in ((position, factor) for position in sources for factor in (0, 16)):
        step = np.zeros_like(offsets)
        step[:, :, position] = (factor - 1) * offsets[:, :, position]
        other = outcomes(runs + step)
        tries = np.flatnonzero((other != reached) & (reached % (len(inputs.columns) + 1) == 0))
        tries = tries[np.unique(reached[tries], return_index=True)[1]]
        pairs.append((runs[tries], runs[tries] + step[tries], reached[tries]))
    near, far, wanted = map(np.concatenate, zip(*pairs, strict=True))
    for _ in range(_N_HALVINGS if len(near) else 0):
        middle = (near + far) / 2
        is_same = (outcomes(middle) == wanted)[:, None, None]
        near, far = np.where(is_same, middle, near), np.where(is_same, far, middle)
    return _joined(rules, np.concatenate([runs[np.unique(reached, return_index=True)[1]], near, far]))


def step_calls(rules: RuleList, edges: Calls, delays: AlarmFilter | None) -> Calls:
    """Go on from the edges through the alarm filter, frozen sensors, uneven times and failed readings."""
    inputs, clock = rules.inputs, rules.schema.clock
    rows = np.array(edges.table.values, dtype=np.float32).reshape(-1, edges.table.n_rows).T
    period, gap = (clock.period_ms, clock.max_gap_ms) if clock else (1, 1)
    calls: list[tuple[NDArray[np.float32], int]] = []
    rule, failed = _answers(rules, edges)
    kinds = np.where(failed < 0, rules.rule_classes[rule], -1)
    shown = [rows[row] for row in np.unique(kinds, return_index=True)[1][:_MOST_ANSWERS_FILTERED]]

    def hold(row: NDArray[np.float32], n_periods: int) -> None:
        calls.append((row, period))
        late = [gap // period] * ((n_periods - 1) // (gap // period)) + [(n_periods - 1) % (gap // period)]
        calls.extend((row, n_late * period) for n_late in late[:_MOST_FILTER_CALLS] if n_late)

    if inputs.needs_times and edges.elapsed_ms is not None:
        for row, elapsed, is_last in zip(
            rows, edges.elapsed_ms.tolist(), np.arange(len(rows)) % 3 == 2, strict=True
        ):
            calls.append((row, elapsed))
            # The filter shows an answer only once it has lasted.
            calls += [(row, min(delays.debounce * period, gap))] if delays and is_last else []
    for row, other in zip(shown, shown[1:] + shown[:1], strict=True):
        calls.append((row, RESTART))
        for n_periods in {delays.debounce, delays.off_delay} if delays else ():
            for own in (row, other, row, other):
                hold(own, max(n_periods - 1, 1))
                calls.append((own, period))
            calls += [(own, period) for own in shown * min(n_periods, 4)]
    normal = rows[np.argmax(kinds == rules.normal_index)]
    for longest in (
        sorted({getattr(column, "max_still", None) or 0 for column in inputs.columns} - {0}) if clock else ()
    ):
        calls.append((normal, RESTART))
        hold(normal, longest)
        calls += [(normal, period)] * 2
    for n_samples in set(rules.warm_ups.values()):
        for row in shown:
            calls.append((row, RESTART))
            hold(row, n_samples - 2)
            calls.append((row, period))
    random = _uniform((3, _N_WANDERING, max(len(inputs.columns), 1)), 1)
    steps = (
        period,
        period,
        0,
        period // 3,
        period - period // 3,
        period + 1,
        gap,
        gap + 1,
        2 * period,
        period,
    )
    for call in range(_N_WANDERING):
        row = normal.copy() if call % 4 else rows[int(random[2, call, 0] * len(rows))].copy()
        for position, column in enumerate(inputs.columns):
            if isinstance(column, NumericColumn) and (column.name in inputs.sources or column.max_still):
                low, high = _middle(column)
                is_lost = random[1, call, position] < 0.1 and call < _N_WANDERING - 1
                row[position] = np.nan if is_lost else low + (high - low) * random[0, call, position]
        calls.append((row, steps[call % len(steps)] if call < _N_WANDERING / 2 else period))
    values, elapsed_ms = (
        np.array([row for row, _ in calls]),
        np.array([elapsed for _, elapsed in calls], dtype=np.uint32),
    )
    return Calls(Table(inputs, tuple(values.T), len(calls)), elapsed_ms if clock else None)


def _answers(rules: RuleList, calls: Calls) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    return Monitor(rules, None, guess=False).step(calls.table.values, calls.table.n_rows, calls.elapsed_ms)


def _joined(rules: RuleList, runs: NDArray[Any]) -> Calls:
    """Lay runs end to end. The first reading of each is held to fill the short averages, and to warm up."""
    with np.errstate(over="ignore"):
        values = runs.reshape(-1, runs.shape[2]).astype(np.float32)
    table, clock = Table(rules.inputs, tuple(values.T), len(values)), rules.schema.clock
    if clock is None or not rules.inputs.needs_times:
        return Calls(table, None)
    late = min(clock.max_gap_ms, max(rules.warm_ups.values(), default=4) * clock.period_ms)
    return Calls(table, np.tile(np.array([RESTART, late, clock.period_ms], dtype=np.uint32), len(runs)))


def _middle(column: Any) -> tuple[float, float]:
    """Give a stretch of an input's good readings, those of normal running if it has such."""
    low, high = (
        column.usual_range if column.normal_range or not column.training_range else column.training_range
    )
    return max(low, -1e29), min(high, 1e29)


def _uniform(shape: tuple[int, ...], seed: int) -> NDArray[np.float64]:
    return (hashes(int(np.prod(shape)), seed) >> np.uint64(11)).reshape(shape) / 2.0**53

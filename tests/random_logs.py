"""Seeded random models that read signals, and the calls that a hard life would bring them."""

import numpy as np
from msgspec import structs
from random_models import model_of

from hider_c.codegen.sequences import Calls
from hider_c.model.monitor import Monitor
from hider_c.model.rule_list import RuleList
from hider_c.model.rules import AlarmFilter, Condition, Rule
from hider_c.signals.definition import new_signal
from hider_c.table.schema import CategoricalColumn, Clock, NumericColumn, Schema, as_float32
from hider_c.table.table import Table
from hider_c.table.timeline import RESTART

CLASSES = ("leak", "normal", "surge")
KINDS = ("difference", "average", "change", "swing", "jitter")


def random_log_model(seed, n_signals=6, n_rules=6):
    """Thresholds are values that the signals take, so an answer turns on the last bit."""
    rng = np.random.default_rng(seed)
    period = int(rng.choice([7, 1000, 60_000]))
    columns = [*(_sensor(rng, f"FI-{index}") for index in range(3)), CategoricalColumn("mode", ("a", "b"))]
    schema = Schema(tuple(columns), "state", CLASSES, "time", "normal", clock=Clock(period, 16 * period))
    signals = {}
    for index in range(seed, seed + n_signals):
        kind, (name, other) = (
            KINDS[index % 5],
            rng.choice(["FI-0", "FI-1", "FI-2"], 2, replace=False).tolist(),
        )
        pair = (other, rng.choice([1, 0.82, -3.7])) if kind == "difference" or rng.random() < 0.2 else ()
        signal = new_signal(
            kind, name, int(rng.choice([2, 5, 16, 300])) * (kind != "difference"), schema, *pair
        )
        signals[signal.name] = signal
    schema = structs.replace(schema, signals=tuple(signals.values()))
    names = [*schema.positions, *signals]
    reads_all = _listed(schema, [Rule((_any_test(name),), "leak") for name in names])
    calls, monitor = rough_calls(reads_all, 0), Monitor(reads_all, None, guess=False)
    values = [
        *calls.table.values,
        *monitor.signals(calls.table.values, monitor.tracker.ticks(calls.elapsed_ms)),
    ]

    def condition(index):
        if names[index] == "mode":
            return _any_test("mode")
        taken = values[index][abs(values[index]) < 1e20]
        is_low = bool(rng.integers(2))
        threshold = as_float32(np.quantile(taken, 0.3 if is_low else 0.7, method="lower"))
        bounds = (None, threshold) if is_low else (threshold, None)
        return Condition(names[index], *bounds, or_missing=bool(rng.integers(2)))

    order = np.resize(rng.permutation(len(names)), (n_rules, 2))
    rules = [Rule(tuple(map(condition, tests)), CLASSES[rng.integers(3)]) for tests in order]
    delays = AlarmFilter(*rng.integers(1, 5, 2).tolist()) if seed % 2 else None
    return _listed(schema, rules, delays)


def rough_calls(rules, seed, n_calls=1500):
    """Draw uneven times and holes, with readings that wander, freeze, fail and leap to any size."""
    rng = np.random.default_rng(seed)
    period, gap = rules.schema.clock.period_ms, rules.schema.clock.max_gap_ms
    steps = [period, 0, period // 10, period // 2, period + 1, 3 * period, gap, gap + 1, RESTART]
    elapsed = rng.choice(steps, n_calls, p=[0.7, 0.02, 0.12, 0.05, 0.05, 0.04, 0.01, 0.005, 0.005])
    values = []
    for column in rules.inputs.columns:
        # Each input has its own stream, so it reads the same whichever others a model has.
        rng = np.random.default_rng([seed, *column.name.encode()])
        own, odd = rng.integers(2, size=n_calls).astype(float), [np.nan]
        if isinstance(column, NumericColumn):
            low, high = column.training_range
            own = low + (high - low) * (0.5 + 0.5 * np.sin(rng.normal(0, 0.3, n_calls).cumsum()))
            own = own[np.maximum.accumulate(np.where(np.arange(n_calls) % 200 > 180, 0, np.arange(n_calls)))]
            odd = [
                np.nan,
                np.inf,
                -np.inf,
                0,
                -9999,
                1e29,
                -1e29,
                3e38,
                3 * high,
                100 * low,
                *column.usual_range,
            ]
        values.append(np.where(rng.random(n_calls) < 0.03, rng.choice(odd, n_calls), own).astype(np.float32))
    return Calls(Table(rules.inputs, tuple(values), n_calls), elapsed.astype(np.uint32))


def _sensor(rng, name):
    scale, middle = 10.0 ** rng.integers(-4, 7), rng.choice([-3, 0, 40])
    ranges = [
        (as_float32((middle - half) * scale), as_float32((middle + half) * scale)) for half in (9, 2, 1)
    ]
    valid, normal = (
        ends if rng.random() < share else None for ends, share in zip(ranges, (0.3, 0.8), strict=False)
    )
    return NumericColumn(name, "", valid, (-9999.0,), normal, ranges[2], [None, 9][rng.integers(2)])


def _any_test(name):
    return Condition(name, one_of=("a",)) if name == "mode" else Condition(name, at_least=0.0)


def _listed(schema, rules, delays=None):
    rules = (*rules, Rule((), "normal"))
    read = schema.only(test.column for rule in rules for test in rule.conditions)
    training = model_of([], [([], "a")], "a").training
    return RuleList(structs.replace(schema, signals=read.signals), rules, training, delays)

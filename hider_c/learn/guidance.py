"""What the user knows, and what a reviewer expects, as prices and limits for the search."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hider_c.errors import InputError, quoted
from hider_c.learn.draft import Draft, DraftRule, Test
from hider_c.learn.examples import Prepared
from hider_c.learn.options import Options
from hider_c.model.rules import Condition, Rule
from hider_c.table.names import Names
from hider_c.table.schema import CategoricalColumn, NumericColumn, Schema, SignalKind, is_called_normal

# In rows, and more than any table has.
FORBIDDEN = 1e18
# The share of its class that a signal must put right beyond what a plain reading does. An alarm on a change
# or a swing may fade while its fault lasts, so a few rows by which it is quicker are not enough. A change is
# the likeliest to, and must also gain more than luck would.
_SIGNAL_SHARES: dict[SignalKind, float] = {
    "difference": 0,
    "average": 0.005,
    "change": 0.01,
    "swing": 0.01,
    "jitter": 0.01,
}


def guided(prepared: Prepared, options: Options, start: tuple[Rule, ...] | None) -> Prepared:
    """Add the costs of each side, the fewest rows of a rule, the last class and the rules to start from."""
    examples, schema = prepared.examples, prepared.schema
    totals, normal = examples.class_totals(), schema.classes.index(schema.normal)
    side_costs = None
    if schema.needs_times or options.high or options.low or options.no_negation:
        side_costs = np.zeros((examples.n_classes, len(prepared.attributes), 2))
        # A rule for the normal class is worth only the faults that it keeps from being missed.
        minority = np.minimum(totals, totals.sum() - totals)
        wanted = directions(schema, options)
        for index, column in enumerate(prepared.attributes):
            signal = schema.signal_names.get(column.name)
            if signal is not None and signal.name not in prepared.given_signals:
                luck = (signal.kind == "change") * np.sqrt(minority) / 2
                side_costs[:, index] = (_SIGNAL_SHARES[signal.kind] * minority + luck)[:, None]
            is_barred = barred_sides(column.name, schema, wanted)
            side_costs[np.arange(len(totals)) != normal, index] += FORBIDDEN * is_barred
            side_costs[normal, index] += FORBIDDEN * is_barred[::-1]
            if options.no_negation and isinstance(column, CategoricalColumn):
                side_costs[:, index, 1] = FORBIDDEN
    pair_names = {signal.name for signal in schema.signals if signal.other}
    ends_on_normal = is_called_normal(schema.classes[normal]) or options.min_rows
    guidance = examples.guidance._replace(
        side_costs=side_costs,
        paired=tuple(index for index, own in enumerate(prepared.attributes) if own.name in pair_names),
        least_weights=(options.min_rows or 0) * totals / np.maximum(prepared.class_sizes, 1e-30),
        last_class=normal if ends_on_normal and totals[normal] else None,
        start=None if start is None else _draft(start, prepared),
    )
    return replace(prepared, examples=replace(examples, guidance=guidance))


def directions(schema: Schema, options: Options) -> dict[str, int]:
    """Give 1 for each input of ``high``, and -1 for each of ``low``."""
    names, found = Names(list(schema.positions), "input"), dict[str, int]()
    for flag, direction, given in ("--high", 1, options.high), ("--low", -1, options.low):
        for name in names.split(given):
            column = schema.columns[names.find(name, f"for {flag}")]
            if not isinstance(column, NumericColumn):
                raise InputError(
                    f"{flag}: {quoted(column.name)} holds categories, which are not high or low."
                )
            if found.setdefault(column.name, direction) != direction:
                raise InputError(f"{quoted(column.name)} is given for both --high and --low. Choose one.")
    return found


def barred_sides(name: str, schema: Schema, wanted: dict[str, int]) -> NDArray[np.bool_]:
    """Say whether a fault's rule may not bound this from below, and from above. For normal, reverse it."""
    signal, slopes = schema.signal_names.get(name), {name: 1.0}
    if signal is not None:
        slopes = dict(zip(signal.inputs, (1, -signal.coefficient), strict=False))
    moves = [slope * wanted[own] for own, slope in slopes.items() if own in wanted]
    if moves and signal is not None and signal.kind not in ("difference", "average"):
        return np.array([True, True])
    return np.array([any(move < 0 for move in moves), any(move > 0 for move in moves)])


def _draft(rules: tuple[Rule, ...], prepared: Prepared) -> Draft:
    """Leave out a rule on an input that has ceased to vary."""
    positions = {column.name: index for index, column in enumerate(prepared.attributes)}

    def test(condition: Condition) -> Test:
        index, codes = positions[condition.column], None
        if isinstance(column := prepared.attributes[index], CategoricalColumn):
            codes = [code for code, name in enumerate(column.categories) if name in (condition.one_of or ())]
        return index, condition.at_least, condition.below, codes, condition.or_missing

    return [
        DraftRule(prepared.schema.classes.index(rule.label), list(map(test, rule.conditions)))
        for rule in rules
        if all(condition.column in positions for condition in rule.conditions)
    ]

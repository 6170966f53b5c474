"""What a retraining takes over from the model that it starts from."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from msgspec import structs

from hider_c.errors import listed, quoted
from hider_c.model.rule_list import RuleList
from hider_c.table.names import Names
from hider_c.table.schema import category_text
from hider_c.table.table import Table

_LIMITS = (
    "max_rules",
    "max_conditions",
    "signals",
    "pairs",
    "derive",
    "high",
    "low",
    "min_rows",
    "no_negation",
)


def learning_settings(earlier: RuleList) -> dict[str, Any]:
    """Give the limits, weights and pinned rules, so that none is lost by leaving out its flag."""
    recorded, weights = earlier.training.options, earlier.training.class_weights
    return {name: recorded[name] for name in _LIMITS if recorded.get(name) is not None} | {
        "start": earlier,
        **({"class_weight": dict(zip(earlier.schema.classes, weights, strict=True))} if weights else {}),
        **({"pinned": earlier} if any(rule.is_pinned for rule in earlier.rules) else {}),
    }


def reading_settings(earlier: RuleList) -> dict[str, Any]:
    """Give what the files cannot say for themselves."""
    schema = earlier.schema
    settings = structs.asdict(schema.dialect) | {"ahead": schema.labelling.ahead}
    return {name: value for name, value in settings.items() if value and name != "holds"}


def as_before(table: Table, earlier: RuleList, kept: Sequence[str], *, keeps_normal: bool) -> Table:
    """Keep the inputs, valid ranges, period and normal class of the earlier model.

    A column that it lacks may have been left out for giving away the answer, so it stays out unless ``kept``.
    """
    old, names = earlier.schema, Names(list(table.schema.positions))
    renamed = {index: column for column in old.columns for index in names.matches(column.name)[:1]}
    wanted = {*renamed, *(index for name in kept for index in names.matches(name))}
    columns = list(table.schema.columns)
    for index, was in renamed.items():
        columns[index] = structs.replace(columns[index], name=was.name)
        # The ranges of version 1 were learnt, and would make a worse fault a failed reading.
        is_given = getattr(was, "valid_range", None) and not earlier.training.version_1_sha256
        if is_given and getattr(columns[index], "valid_range", ()) is None:
            columns[index] = structs.replace(columns[index], valid_range=was.valid_range)  # type: ignore[union-attr]
    schema = structs.replace(table.schema, columns=tuple(columns))
    if keeps_normal:
        same = (label for label in schema.classes if category_text(label) == category_text(old.normal))
        schema = structs.replace(schema, normal=next(same, schema.normal))
    if old.clock and schema.clock and 0.8 < old.clock.period_ms / schema.clock.period_ms < 1.25:
        schema = structs.replace(schema, clock=old.clock)
    new = [name for index, name in enumerate(names.names) if index not in wanted]
    notice = f"Left out, as the earlier model has no such input: {listed(list(map(quoted, new)))}."
    recording = table.recording and (replace(table.recording[0], schema=schema), table.recording[1])
    return replace(
        table,
        schema=schema,
        recording=recording,
        left_out={**table.left_out, **dict.fromkeys(new, "not in the earlier model")},
        notices=(*table.notices, *[f"{notice} To use one, add --keep NAME."] * bool(new)),
    ).only(columns[index].name for index in wanted)

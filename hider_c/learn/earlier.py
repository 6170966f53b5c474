"""What a retraining takes over from the model that it starts from."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from msgspec import structs

from hider_c.errors import InputError, listed, quoted
from hider_c.learn.guidance import directions
from hider_c.learn.options import ClassWeight, Options
from hider_c.model.rule_list import RuleList
from hider_c.readers.options import ReadOptions
from hider_c.signals.definition import parse_signal
from hider_c.table.dataset import Dataset
from hider_c.table.encoder import category_key, spelling
from hider_c.table.names import Names
from hider_c.table.schema import CategoricalColumn, Schema, category_text
from hider_c.table.words import is_failure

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
    recorded = earlier.training.options
    settings = {name: recorded[name] for name in _LIMITS if recorded.get(name) is not None}
    # Found later, a fault in these would be blamed on a flag that nobody gave.
    try:
        options = Options.checked(**settings)
        directions(earlier.schema, options)
        for text in options.derive:
            parse_signal(text, earlier.schema)
    except InputError as error:
        raise InputError(f"field training.options: {error}") from error
    return settings | {
        "start": earlier,
        **({"pinned": earlier} if any(rule.is_pinned for rule in earlier.rules) else {}),
    }


def class_weight(earlier: RuleList, schema: Schema) -> ClassWeight:
    """Give the classes their earlier weights. A new one gets the mean of the earlier faults'."""
    if earlier.training.options.get("class_weight") == "balanced":
        return "balanced"
    if earlier.training.class_weights is None:
        return None
    weights = dict(
        zip(map(category_text, earlier.schema.classes), earlier.training.class_weights, strict=True)
    )
    faults = [weight for label, weight in weights.items() if label != category_text(earlier.schema.normal)]
    return {label: weights.get(category_text(label), fmean(faults or [1])) for label in schema.classes}


def typed_as_before(earlier: RuleList, options: ReadOptions) -> ReadOptions:
    """Read codes as codes again, and keep any input that looks like a counter."""
    columns = [column for column in earlier.schema.columns if column.name not in options.ignore]
    coded = [column.name for column in columns if isinstance(column, CategoricalColumn)]
    kept = [column.name for column in columns if column.name not in coded or _was_kept_as_spelt(column)]
    return replace(options, categorical=(*options.categorical, *coded), keep=(*options.keep, *kept))


def _was_kept_as_spelt(column: Any) -> bool:
    keys = {category_key(spelling(name)) for name in column.categories}
    return len(keys) < len(column.categories) or any(map(is_failure, column.categories))


def reading_settings(earlier: RuleList, *, has_files: bool) -> dict[str, Any]:
    """Give what the files cannot say for themselves."""
    schema = earlier.schema
    settings = structs.asdict(schema.dialect) | {"ahead": schema.labelling.ahead}
    settings["time"] = (schema.time or "none") if has_files else None
    return {name: value for name, value in settings.items() if value and name != "holds"}


def as_before(data: Dataset, earlier: RuleList, kept: Sequence[str], *, keeps_normal: bool) -> Dataset:
    """Keep the inputs, valid ranges, period and normal class of the earlier model.

    A column that it lacks may have been left out for giving away the answer, so it stays out unless ``kept``.
    """
    old, names = earlier.schema, Names(list(data.schema.positions))
    renamed = {index: column for column in old.columns for index in names.matches(column.name)[:1]}
    wanted = {*renamed, *(index for name in kept for index in names.matches(name))}
    if not wanted:
        raise InputError(
            f"these data have none of the earlier model's inputs: {listed(list(old.positions))}."
        )
    columns = list(data.schema.columns)
    for index, was in renamed.items():
        columns[index] = structs.replace(columns[index], name=was.name)
        # The ranges of version 1 were learnt, and would make a worse fault a failed reading.
        is_given = getattr(was, "valid_range", None) and not earlier.training.version_1_sha256
        if is_given and getattr(columns[index], "valid_range", ()) is None:
            columns[index] = structs.replace(columns[index], valid_range=was.valid_range)  # type: ignore[union-attr]
    schema = structs.replace(data.schema, columns=tuple(columns))
    if keeps_normal:
        same = (label for label in schema.classes if category_text(label) == category_text(old.normal))
        schema = structs.replace(schema, normal=next(same, schema.normal))
    if old.clock and schema.clock and 0.8 < old.clock.period_ms / schema.clock.period_ms < 1.25:
        schema = structs.replace(schema, clock=old.clock)
    new = [name for index, name in enumerate(names.names) if index not in wanted]
    notice = f"Left out, as the earlier model has no such input: {listed(list(map(quoted, new)))}."
    recording = data.recording and replace(data.recording, schema=schema)
    return replace(
        data,
        schema=schema,
        recording=recording,
        left_out={**data.left_out, **dict.fromkeys(new, "not in the earlier model")},
        notices=(*data.notices, *[f"{notice} To use one, add --keep NAME."] * bool(new)),
    ).only(columns[index].name for index in wanted)

"""Version 1 of the model file, and what it becomes. A migrated model keeps its answers."""

import hashlib
from typing import Any

import msgspec
import numpy as np

from hider_c.errors import InputError
from hider_c.model.rules import Condition, Rule, Training
from hider_c.table.columns import markers_of
from hider_c.table.schema import (
    CategoricalColumn,
    Dialect,
    Label,
    NumericColumn,
    Record,
    Schema,
)


class _Number(Record, frozen=True, tag_field="type", tag="number"):
    name: str
    unit: str = ""
    valid_range: tuple[float, float] | None = None


class _Schema(Record, frozen=True):
    columns: tuple[_Number | CategoricalColumn, ...]
    target: str
    classes: tuple[Label, ...]
    time: str | None = None
    missing: tuple[str, ...] = ()
    good_quality: tuple[str, ...] = ()
    max_age: str | None = None


class _Rule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    conditions: tuple[Condition, ...]
    label: Label
    counts: tuple[int | float, ...]


class _Training(Record, frozen=True):
    hider_version: str
    n_rows: int
    data_sha256: str
    options: dict[str, str | bool | int | float | None]
    class_weights: tuple[float, ...] | None = None


class _Version1(Record, frozen=True):
    format: str
    format_version: int
    rules: tuple[_Rule, ...]
    schema: _Schema
    training: _Training


def from_version_1(content: bytes) -> tuple[Schema, tuple[Rule, ...], Training]:
    """Its ranges become ranges that the user gave. It has no normal range, and no usual markers."""
    model = msgspec.json.decode(content, type=_Version1)
    old, sizes = model.schema, np.zeros(len(model.schema.classes))
    for rule in model.rules:
        if len(rule.counts) == len(sizes):
            sizes += np.clip(np.array(rule.counts, dtype=object), 0, 1e100).astype(np.float64)
    dialect = Dialect(missing=old.missing, good_quality=old.good_quality, max_age=old.max_age or "10min")
    columns: list[Any] = []
    for index, column in enumerate(old.columns):
        if isinstance(column, _Number) and column.valid_range is None:
            raise InputError(
                f"field schema.columns[{index}].valid_range: "
                "give the lowest and then the highest valid reading."
            )
        if isinstance(column, _Number):
            columns.append(NumericColumn(**msgspec.structs.asdict(column), markers=markers_of(dialect)))
        else:
            columns.append(column)
    normal = old.classes[Schema((), old.target, old.classes).normal_index(sizes)] if old.classes else None
    # Exports and signed sheets carry this hash.
    saved = msgspec.json.format(msgspec.json.encode(model), indent=2) + b"\n"
    training = Training(
        **msgspec.structs.asdict(model.training), version_1_sha256=hashlib.sha256(saved).hexdigest()
    )
    rules = tuple(Rule(*msgspec.structs.astuple(rule)) for rule in model.rules)
    return Schema(tuple(columns), old.target, old.classes, old.time, normal, dialect), rules, training

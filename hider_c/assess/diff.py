"""What changed from one model to another: its rules, its inputs and its answers."""

from bisect import bisect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from msgspec.structs import replace

from hider_c.assess.answers import Indexes, class_names, cross_count, decide
from hider_c.data.schema import CategoricalColumn, Column, Schema, category_text, number_text
from hider_c.data.table import Table
from hider_c.errors import printable
from hider_c.model.rule_list import RuleList
from hider_c.model.rules import Condition, Rule
from hider_c.model.text import condition_text


@dataclass(frozen=True)
class RuleChange:
    """``old`` and ``new`` are rule numbers from 1. A rule has ``moved`` if it has passed another one."""

    kind: Literal["added", "removed", "changed", "moved"]
    old: int | None
    new: int | None
    rule: str
    details: tuple[str, ...] = ()


@dataclass(frozen=True)
class Transition:
    """None is undecided."""

    old: str | None
    new: str | None
    n_rows: int


@dataclass(frozen=True, eq=False)
class RowChanges:
    """``rows`` are the indexes whose answer differs. ``old`` and ``new`` are their indexes into ``names``."""

    names: tuple[str | None, ...]
    rows: Indexes
    old: Indexes
    new: Indexes

    def transitions(self) -> list[Transition]:
        """Count each kind of change, the commonest first."""
        counts = cross_count(self.old, len(self.names), self.new, len(self.names))
        found = [Transition(self.names[a], self.names[b], int(counts[a, b])) for a, b in np.argwhere(counts)]
        return sorted(found, key=lambda each: -each.n_rows)


def rule_changes(old: RuleList, new: RuleList) -> list[RuleChange]:
    """List the rules that differ, in the new order and then those removed. Training counts do not count."""
    partners = _partners(old.rules, new.rules)
    in_order = _longest_rising(partners[index] for index in sorted(partners))
    changes = []
    for index, rule in enumerate(new.rules):
        if index not in partners:
            changes.append(RuleChange("added", None, index + 1, _rule_text(rule, new.schema)))
            continue
        was = partners[index]
        details = list(_rule_details(old.rules[was], old.schema, rule, new.schema))
        kind: Literal["changed", "moved"] = "changed" if details else "moved"
        if was not in in_order:
            details.append("its place in the order changed")
        if details:
            changes.append(RuleChange(kind, was + 1, index + 1, _rule_text(rule, new.schema), tuple(details)))
    for index in sorted(set(range(old.n_rules)) - set(partners.values())):
        changes.append(RuleChange("removed", index + 1, None, _rule_text(old.rules[index], old.schema)))
    return changes


def schema_changes(old: RuleList, new: RuleList) -> list[str]:
    """List what else changes answers or the exported interface: the target, classes and inputs."""
    changes = []
    if old.schema.target != new.schema.target:
        changes.append(f"target: {old.schema.target} -> {new.schema.target}")
    changes += _set_changes("class", class_names(old.schema.classes), class_names(new.schema.classes))
    changes += _set_changes("input", old.inputs.positions, new.inputs.positions)
    for column in new.inputs.columns:
        if column.name in old.inputs.positions:
            details = _column_details(old.inputs.column(column.name), column)
            changes += [f"{column.name}: {detail}" for detail in details]
    return [printable(each) for each in changes]


def row_changes(old: RuleList, old_table: Table, new: RuleList, new_table: Table) -> RowChanges:
    """Compare decisions on the same rows, which each model has read with its own schema."""
    classes = class_names(old.schema.classes, new.schema.classes)
    before, after = decide(old, old_table, classes), decide(new, new_table, classes)
    rows = np.flatnonzero(before != after)
    # UNDECIDED is -1, so it picks the last name.
    return RowChanges((*classes, None), rows, before[rows], after[rows])


def _partners(old: tuple[Rule, ...], new: tuple[Rule, ...]) -> dict[int, int]:
    """Pair each new rule with the old one that it grew from: equal rules first, then the most alike."""
    partners = {len(new) - 1: len(old) - 1}
    free = dict(enumerate(old[:-1]))
    for key in (
        lambda rule: (frozenset(rule.conditions), category_text(rule.label)),
        lambda rule: frozenset(rule.conditions),
    ):
        waiting: dict[object, list[int]] = {}
        for index, rule in reversed(free.items()):
            waiting.setdefault(key(rule), []).append(index)
        for index, rule in enumerate(new):
            if index not in partners and waiting.get(key(rule)):
                partners[index] = waiting[key(rule)].pop()
                del free[partners[index]]
    unpaired = {index: _traits(rule) for index, rule in enumerate(new) if index not in partners}
    # Every pair is scored, which for two unrelated trees would take long and tell nothing.
    if len(unpaired) * len(free) <= 1_000_000:
        earlier = {index: _traits(rule) for index, rule in free.items()}
        pairs = [
            (-len(traits & others) / len(traits | others), abs(index - was), index, was)
            for index, (label, traits) in unpaired.items()
            for was, (other_label, others) in earlier.items()
            if label == other_label and traits & others
        ]
        for _, _, index, was in sorted(pairs):
            if index not in partners and was in free:
                partners[index] = was
                del free[was]
    return partners


def _traits(rule: Rule) -> tuple[str, set[object]]:
    """Give the class, and each column, each side that is bounded and each whole condition."""
    sides = [(each.column, each.at_least is None, each.below is None) for each in rule.conditions]
    return category_text(rule.label), {*(each.column for each in rule.conditions), *sides, *rule.conditions}


def _longest_rising(numbers: Iterable[int]) -> set[int]:
    """Find the most rules that have kept their order. The others are the ones that moved."""
    ends: list[int] = []
    previous: dict[int, int | None] = {}
    for number in numbers:
        length = bisect(ends, number)
        previous[number] = ends[length - 1] if length else None
        ends[length : length + 1] = [number]
    kept, last = set(), ends[-1] if ends else None
    while last is not None:
        kept.add(last)
        last = previous[last]
    return kept


def _rule_details(old: Rule, old_schema: Schema, new: Rule, new_schema: Schema) -> Iterator[str]:
    if category_text(old.label) != category_text(new.label):
        yield printable(f"class: {old.label} -> {new.label}")
    before = {each.column: each for each in old.conditions}
    for condition in new.conditions:
        was = before.pop(condition.column, None)
        if was is None:
            yield f"added: {condition_text(condition, new_schema)}"
        elif _meaning(was) != _meaning(condition):
            yield f"{condition_text(was, old_schema)}  ->  {condition_text(condition, new_schema)}"
    for condition in before.values():
        yield f"dropped: {condition_text(condition, old_schema)}"


def _meaning(condition: Condition) -> Condition:
    return replace(condition, one_of=tuple(sorted(condition.one_of or ())))


def _rule_text(rule: Rule, schema: Schema) -> str:
    tests = " and ".join(condition_text(each, schema) for each in rule.conditions)
    return f"{f'if {tests} then' if tests else 'else'} {printable(rule.label)}"


def _column_details(old: Column, new: Column) -> list[str]:
    if isinstance(old, CategoricalColumn) and isinstance(new, CategoricalColumn):
        return _set_changes("category", old.categories, new.categories)
    if isinstance(old, CategoricalColumn) or isinstance(new, CategoricalColumn):
        return [f"now holds {'categories' if isinstance(new, CategoricalColumn) else 'numbers'}"]
    details = []
    if old.unit != new.unit:
        details.append(f"unit {old.unit or '(none)'} -> {new.unit or '(none)'}")
    if old.valid_range != new.valid_range:
        was, now = (" to ".join(map(number_text, each.valid_range or ())) for each in (old, new))
        details.append(f"valid range {was} -> {now}")
    return details


def _set_changes(noun: str, old: Iterable[str], new: Iterable[str]) -> list[str]:
    """Order counts too, because exports number classes and categories and lay out inputs by it."""
    before, after = dict.fromkeys(old), dict.fromkeys(new)
    changes = [f"{noun} added: {name}" for name in after if name not in before]
    changes += [f"{noun} removed: {name}" for name in before if name not in after]
    if [name for name in before if name in after] != [name for name in after if name in before]:
        changes.append(f"{noun} order changed")
    return changes

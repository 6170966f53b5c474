"""What changed from one model to another: its rules, its inputs and its answers."""

from bisect import bisect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from msgspec.structs import asdict, replace
from numpy.typing import NDArray

from hider_c.assess import text
from hider_c.assess.answers import class_names, cross_count, decisions
from hider_c.errors import counted, listed, printable
from hider_c.model.rule_list import RuleList
from hider_c.model.rules import Condition, Rule
from hider_c.model.text import condition_text
from hider_c.table.schema import CategoricalColumn, Column, Schema, category_text, number_text
from hider_c.table.table import Indexes, Table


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
    old: NDArray[np.int32]
    new: NDArray[np.int32]

    def transitions(self) -> list[Transition]:
        """Count each kind of change, the commonest first."""
        counts = cross_count(self.old, len(self.names), self.new, len(self.names))
        found = [Transition(self.names[a], self.names[b], int(counts[a, b])) for a, b in np.argwhere(counts)]
        return sorted(found, key=lambda kind: -kind.n_rows)


@dataclass(frozen=True)
class DataChanges:
    """``rows`` are the data rows whose answer differs, counted from 1."""

    n_rows: int
    n_changed: int
    transitions: list[Transition]
    rows: list[int]


@dataclass(frozen=True)
class Difference:
    """What changed in the rules, in the rest of the model, and in the answers on some data."""

    rules: list[RuleChange]
    schema: list[str]
    data: DataChanges | None
    notices: tuple[str, ...]
    text: str

    def __str__(self) -> str:
        return self.text


def difference(
    old: RuleList, new: RuleList, tables: tuple[Table, Table] | None = None, n_listed: int = 10
) -> Difference:
    """``tables`` hold the same rows, as each model has read them. The text lists ``n_listed`` that change."""
    rules, others, data = rule_changes(old, new), schema_changes(old, new), None
    paragraphs = [
        " -> ".join(
            f"{counted(own.n_rules, 'rule')} and {counted(own.n_conditions, 'condition')}"
            for own in (old, new)
        ),
        "\n".join(map(_change_text, rules)) or "The rules are the same.",
        *["\n  ".join(["Other changes:", *others])] * bool(others),
    ]
    if tables is not None:
        changes = row_changes(old, tables[0], new, tables[1])
        data = DataChanges(
            tables[1].n_rows, len(changes.rows), changes.transitions(), (changes.rows + 1).tolist()
        )
        paragraphs += _data_paragraphs(changes, tables[1], n_listed)
    notices = tuple(dict.fromkeys(notice for table in tables or () for notice in table.notices))
    return Difference(rules, others, data, notices, "\n\n".join(paragraphs))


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
    """List what else changes answers or the exported interface: all of the contract."""
    changes = []
    if old.schema.target != new.schema.target:
        changes.append(f"target: {old.schema.target} -> {new.schema.target}")
    changes += _set_changes("class", class_names(old.schema.classes), class_names(new.schema.classes))
    changes += _set_changes("input", old.inputs.positions, new.inputs.positions)
    for column in new.inputs.columns:
        if column.name in old.inputs.positions:
            details = _column_details(old.inputs.column(column.name), column)
            changes += [f"{column.name}: {detail}" for detail in details]
    changes += _field_changes({"normal class": old.schema.normal}, {"normal class": new.schema.normal})
    for part in ("dialect", "labelling", "clock"):
        changes += _field_changes(*(_fields(getattr(rules.schema, part)) for rules in (old, new)))
    changes += _field_changes(_fields(old.alarm_filter), _fields(new.alarm_filter))
    for name, signal in new.inputs.signal_names.items():
        was = old.inputs.signal_names.get(name, signal)
        changes += [f"{name}: {change}" for change in _field_changes(asdict(was), asdict(signal))]
    changes += ["the new model was edited by hand"] * (new.is_edited and not old.is_edited)
    return list(map(printable, changes))


def _fields(record: Any) -> dict[str, object]:
    return {} if record is None else asdict(record)


def _field_changes(old: dict[str, object], new: dict[str, object]) -> list[str]:
    def shown(value: object) -> str:
        if isinstance(value, tuple):
            return listed([" ".join(item) if isinstance(item, tuple) else item for item in value]) or "(none)"
        return "(none)" if value is None else str(value)

    return [
        f"{name.replace('_', ' ')}: {shown(old.get(name))} -> {shown(new.get(name))}"
        for name in old | new
        if old.get(name) != new.get(name)
    ]


def row_changes(old: RuleList, old_table: Table, new: RuleList, new_table: Table) -> RowChanges:
    """Compare decisions on the same rows, which each model has read with its own schema."""
    classes = class_names(old.schema.classes, new.schema.classes)
    before, after = (
        decisions(old, old.match(old_table), classes),
        decisions(new, new.match(new_table), classes),
    )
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
    sides = [(test.column, test.at_least is None, test.below is None) for test in rule.conditions]
    return category_text(rule.label), {*(test.column for test in rule.conditions), *sides, *rule.conditions}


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
    if old.is_pinned != new.is_pinned:
        yield "now pinned" if new.is_pinned else "no longer pinned"
    before = {test.column: test for test in old.conditions}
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
    tests = " and ".join(condition_text(test, schema) for test in rule.conditions)
    return f"{f'if {tests} then' if tests else 'else'} {printable(rule.label)}"


def _column_details(old: Column, new: Column) -> list[str]:
    if isinstance(old, CategoricalColumn) and isinstance(new, CategoricalColumn):
        return _set_changes("category", old.categories, new.categories)
    if isinstance(old, CategoricalColumn) or isinstance(new, CategoricalColumn):
        return [f"now holds {'categories' if isinstance(new, CategoricalColumn) else 'numbers'}"]
    details = []
    if old.unit != new.unit:
        details.append(f"unit {old.unit or '(none)'} -> {new.unit or '(none)'}")
    for name, was, now in (
        ("valid", old.valid_range, new.valid_range),
        ("normal", old.normal_range, new.normal_range),
    ):
        if was != now:
            details.append(f"{name} range {text.range_text(was)} -> {text.range_text(now)}")
    details += _set_changes("marker", *(map(number_text, sorted(column.markers)) for column in (old, new)))
    return details + _field_changes(
        {"frozen after periods": old.max_still}, {"frozen after periods": new.max_still}
    )


def _set_changes(noun: str, old: Iterable[str], new: Iterable[str]) -> list[str]:
    """Order counts too, because exports number classes and categories and lay out inputs by it."""
    before, after = dict.fromkeys(old), dict.fromkeys(new)
    changes = [f"{noun} added: {name}" for name in after if name not in before]
    changes += [f"{noun} removed: {name}" for name in before if name not in after]
    if [name for name in before if name in after] != [name for name in after if name in before]:
        changes.append(f"{noun} order changed")
    return changes


def _change_text(change: RuleChange) -> str:
    sign = {"added": "+", "removed": "-", "changed": "~", "moved": "~"}[change.kind]
    number = f"old rule {change.old}" if change.new is None else f"rule {change.new}"
    if change.new and change.old not in (None, change.new):
        number += f" (was {change.old})"
    return "\n      ".join([f"{sign} {number} {change.kind}: {change.rule}", *change.details])


def _data_paragraphs(changes: RowChanges, table: Table, n_listed: int) -> Iterator[str]:
    n_changed = len(changes.rows)
    share = text.percent(n_changed / table.n_rows)
    yield f"{n_changed:,} of {counted(table.n_rows, 'row')} change class ({share})."
    if not n_changed:
        return
    kinds = [[_name(kind.old), _name(kind.new), f"{kind.n_rows:,}"] for kind in changes.transitions()]
    yield text.aligned([["Old", "New", "Rows"], *kinds], 2)
    if n_changed > n_listed:
        yield f"The first {n_listed:,}, with data rows counted from 1:"
    lines = [["Row", "Time" if table.times is not None else "", "Old", "New"]]
    for row, old, new in zip(changes.rows[:n_listed], changes.old, changes.new, strict=False):
        time = "" if table.times is None else text.moment(table.times[row])
        lines.append([str(row + 1), time, _name(changes.names[old]), _name(changes.names[new])])
    yield text.aligned(lines, 4)


def _name(label: str | None) -> str:
    return "(undecided)" if label is None else printable(label)

"""The rules in C, in either of two forms: an if/else chain, or a table that a short loop walks."""

from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from hider_c import limits
from hider_c.codegen.channels import NO_READING
from hider_c.codegen.plan import Constant, Input, Plan, Test
from hider_c.signals.definition import Source
from hider_c.table.schema import NumericColumn

# A compiler's time grows faster than a function's length, so a longer list is always a table.
_LONGEST_CHAIN = 2000
_LONGEST_SPELT_SET = 4


class _Set(NamedTuple):
    """A function that says whether a category is one of many."""

    name: str
    input: Input
    members: tuple[Constant, ...]


class _Row(NamedTuple):
    test: Test
    kind: str
    threshold: str
    note: str


def rules_context(plan: Plan) -> dict[str, object]:
    """Return what the classifier's template needs to lay out the rules and the checks on categories."""
    writer = _Writer(plan)
    is_table = plan.form == "compact" or plan.rules.n_conditions > _LONGEST_CHAIN
    return (writer.table() if is_table else writer.chain()) | {
        "is_table": is_table,
        "validity": [(each, writer.is_known(each)) for each in plan.categoricals],
        "sets": writer.sets.values(),
        "number": _number,
        "whole": writer.whole,
        "no_reading": NO_READING,
        "max_still": limits.MAX_STILL,
        **_marker_table(plan),
    }


class _Writer:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.sets: dict[tuple[Constant, ...], _Set] = {}

    def chain(self) -> dict[str, object]:
        branches = self.plan.branches
        chain = [(each, [line for test in each.tests for line in self._lines(test)]) for each in branches]
        code = "".join(code for _, lines in chain for code, _ in lines)
        return {
            "chain": chain,
            "read_ends": list(accumulate((len(branch.reads) for branch in branches), initial=0)),
            "uses": lambda helper: f"{self.plan.name}_{helper}(" in code,
        }

    def table(self) -> dict[str, object]:
        """A row's kind says how to compare a number, or which set of categories passes."""
        plan, prefix = self.plan, self.plan.name.upper()
        below, at_least = f"{prefix}_BELOW", f"{prefix}_ATLEAST"
        set_kinds: dict[str, str] = {}

        def rows(test: Test) -> Iterator[_Row]:
            for kind, threshold in (at_least, test.at_least), (below, test.below):
                if threshold is not None:
                    yield _Row(test, kind, _number(threshold), _note(test))
            if test.members:
                code = (" && " if test.negated else " || ").join(self._category_terms(test))
                kind = set_kinds.setdefault(code, f"{prefix}_SET{len(set_kinds) + 1}")
                yield _Row(test, kind, "0.0f", _set_note(test))

        table = [(each, [row for test in each.tests for row in rows(test)]) for each in plan.branches[:-1]]
        used = Counter(row.kind for _, its_rows in table for row in its_rows)
        number_kinds = [below] * bool(plan.numbers) + [at_least] * (at_least in used)
        labels = [each.value for each in plan.classes.values()]
        is_signed, no_label = min(labels) < 0, max(0, *labels) + 1
        return {
            "table": table,
            "n_rows": used.total(),
            "number_kinds": number_kinds,
            "set_kinds": set_kinds,
            "no_label": no_label,
            "has_negative_label": is_signed,
            "widths": {
                "label": max(no_label, -min(labels)).bit_length() + is_signed,
                "input": max(len(plan.inputs) + len(plan.signals) - 1, 1).bit_length(),
                "kind": max(len(number_kinds) + len(set_kinds) - 1, 1).bit_length(),
            },
        }

    def whole(self, source: Source) -> str:
        name, inputs = self.plan.name, self.plan.by_name
        text = f"{name}_whole(in, {inputs[source.input].constant.identifier}, {source.shift})"
        if source.other is None:
            return text
        other = f"{name}_whole(in, {inputs[source.other].constant.identifier}, {source.other_shift})"
        return f"{name}_less({text}, {other}, {source.ratio.numerator}, {source.ratio.denominator})"

    def is_known(self, each: Input) -> str:
        known = sorted(each.categories.values(), key=lambda category: category.value)
        if each.has_gaps:
            return self._among(each, tuple(known))
        return (
            f"(in->{each.member} >= {known[0].identifier}) && (in->{each.member} <= {known[-1].identifier})"
        )

    def _lines(self, test: Test) -> Iterator[tuple[str, str]]:
        """Give the expressions that a condition adds to its rule's &&, each with its comment."""
        name, key = self.plan.name, f"&x[{test.input.constant.identifier}]"
        for helper, threshold in ("at_least", test.at_least), ("below", test.below):
            if threshold is not None:
                yield f"{name}_{helper}({key}, {_number(threshold)})", _note(test)
        if test.negated:
            # A failed category equals none of the known ones, so it passes these as it should.
            yield from ((term, _note(test)) for term in self._category_terms(test))
        elif test.members:
            yield f"({' || '.join(self._category_terms(test))} || {name}_failed({key}))", _note(test)
        if self.plan.guess and not test.or_missing:
            yield f"!((pass == {name.upper()}_ANY) && {name}_failed({key}))", ""

    def _category_terms(self, test: Test) -> list[str]:
        if len(test.members) > _LONGEST_SPELT_SET:
            return ["!" * test.negated + self._among(test.input, test.members)]
        sign = "!=" if test.negated else "=="
        return [f"(in->{test.input.member} {sign} {each.identifier})" for each in test.members]

    def _among(self, each: Input, members: tuple[Constant, ...]) -> str:
        new = _Set(f"{self.plan.name}_in_set_{len(self.sets) + 1}", each, members)
        return f"{self.sets.setdefault(members, new).name}(in->{each.member})"


def _marker_table(plan: Plan) -> dict[str, object]:
    """Lay out all markers, and each number's stretch of them. Most inputs have the same, or the first few."""
    columns = [number.column for number in plan.numbers if isinstance(number.column, NumericColumn)]
    table: list[float] = []
    spans: dict[tuple[float, ...], tuple[int, int]] = {}
    for own in sorted({column.markers for column in columns}, key=lambda own: (-len(own), own)):
        starts = (start for start, _ in spans.values() if tuple(table[start : start + len(own)]) == own)
        start = next(starts, len(table))
        table += own if start == len(table) else ()
        spans[own] = start, start + len(own)
    is_usual = (
        low <= marker <= high
        for column in columns
        for low, high in [column.usual_range]
        for marker in column.markers
    )
    return {
        "markers": table,
        "marker_spans": [spans[column.markers] for column in columns] if len(spans) > 1 else None,
        "has_usual_markers": not plan.has_doubt or any(is_usual),
        "valid_ranges": [column.good_range for column in columns],
    }


def _note(test: Test) -> str:
    """Give the input's own name and unit, unless its identifier already says all of that."""
    return "" if test.input.comment.lower() == f'"{test.input.member}"' else test.input.comment


def _set_note(test: Test) -> str:
    names = ", ".join(each.comment for each in test.members[:_LONGEST_SPELT_SET])
    more = ", ..." * (len(test.members) > _LONGEST_SPELT_SET)
    return f"{test.input.comment} is {'none' if test.negated else 'one'} of {names}{more}"


def _number(value: float) -> str:
    return f"{value!r}f"

"""The rules in C, in either of two forms: an if/else chain, or a table that a short loop walks."""

from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from hider_c.codegen.channels import NO_READING, whole_threshold
from hider_c.codegen.plan import Constant, Input, Plan, Test
from hider_c.errors import listed
from hider_c.table.schema import NumericColumn, number_text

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
        "validity": [(read, writer.is_known(read)) for read in plan.categoricals],
        "sets": writer.sets.values(),
        "number": _number,
        "key": _key,
        "no_reading": NO_READING,
        **_range_tables(plan),
    }


class _Writer:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.sets: dict[tuple[Constant, ...], _Set] = {}

    def chain(self) -> dict[str, object]:
        branches = self.plan.branches
        chain = [
            (branch, [line for test in branch.tests for line in self._lines(test)]) for branch in branches
        ]
        code = "".join(code for _, lines in chain for code, _ in lines)
        return {
            "chain": chain,
            "uses_guess": "(is_guess " in code,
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
                if threshold is not None and plan.signals:
                    signal = test.input.signal
                    key = (
                        f"0x{2**31 + whole_threshold(threshold, signal):08X}U" if signal else _key(threshold)
                    )
                    yield _Row(test, kind, key, _bound_note(test, threshold, is_below=kind == below))
                elif threshold is not None:
                    yield _Row(test, kind, _number(threshold), _note(test))
            if test.members:
                code = (" && " if test.negated else " || ").join(self._category_terms(test))
                kind = set_kinds.setdefault(code, f"{prefix}_SET{len(set_kinds) + 1}")
                yield _Row(test, kind, "0U" if plan.signals else "0.0f", _set_note(test))

        table = [
            (branch, [row for test in branch.tests for row in rows(test)]) for branch in plan.branches[:-1]
        ]
        used = Counter(row.kind for _, its_rows in table for row in its_rows)
        number_kinds = [below] * bool(plan.numbers) + [at_least] * (at_least in used)
        labels = [code.value for code in plan.classes.values()]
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

    def is_known(self, read: Input) -> str:
        known = sorted(read.categories.values(), key=lambda category: category.value)
        if read.has_gaps:
            return self._among(read, tuple(known))
        return (
            f"(in->{read.member} >= {known[0].identifier}) && (in->{read.member} <= {known[-1].identifier})"
        )

    def _lines(self, test: Test) -> Iterator[tuple[str, str]]:
        """Give the expressions that a condition adds to its rule's &&, each with its comment."""
        name, key = self.plan.name, f"&x[{test.input.constant.identifier}]"
        for helper, threshold in ("at_least", test.at_least), ("below", test.below):
            if threshold is not None and (signal := test.input.signal):
                note = _bound_note(test, threshold, is_below=helper == "below")
                yield f"{name}_signal_{helper}({key}, {whole_threshold(threshold, signal)}L)", note
            elif threshold is not None:
                yield f"{name}_{helper}({key}, {_number(threshold)})", _note(test)
        if test.negated:
            # A failed category equals none of the known ones, so it passes these as it should.
            yield from ((term, _note(test)) for term in self._category_terms(test))
        elif test.members:
            yield f"({' || '.join(self._category_terms(test))} || {name}_failed({key}))", _note(test)
        if self.plan.guess and not test.or_missing:
            yield f"!(is_guess && {name}_failed({key}))", ""

    def _category_terms(self, test: Test) -> list[str]:
        if len(test.members) > _LONGEST_SPELT_SET:
            return ["!" * test.negated + self._among(test.input, test.members)]
        sign = "!=" if test.negated else "=="
        return [f"(in->{test.input.member} {sign} {code.identifier})" for code in test.members]

    def _among(self, read: Input, members: tuple[Constant, ...]) -> str:
        new = _Set(f"{self.plan.name}_in_set_{len(self.sets) + 1}", read, members)
        return f"{self.sets.setdefault(members, new).name}(in->{read.member})"


def _range_tables(plan: Plan) -> dict[str, object]:
    """Lay out all markers in the order of their bits, and for each number a bit for each that it has."""
    columns = [number.column for number in plan.numbers if isinstance(number.column, NumericColumn)]
    markers = sorted({marker for column in columns for marker in column.markers}, key=_bits)
    masks = [
        (
            np.packbits([marker in column.markers for marker in markers], bitorder="little").tolist(),
            listed([number_text(marker) for marker in markers if marker not in column.markers], 12),
        )
        for column in columns
        if markers
    ]
    usual_markers = [
        int(any(column.usual_range[0] <= marker <= column.usual_range[1] for marker in column.markers))
        for column in columns
    ]
    return {
        "markers": markers,
        "marker_masks": masks if any(others for _, others in masks) else None,
        "usual_markers": usual_markers,
        "valid_ranges": [column.good_range for column in columns],
    }


def _bits(value: float) -> int:
    return int(np.float32(value).view(np.uint32))


def _key(value: float) -> str:
    """Give what the export's own key function does."""
    return f"0x{2**31 + _bits(value) if _bits(value) < 2**31 else 2**32 - _bits(value):08X}U"


def _note(test: Test) -> str:
    """Give the input's own name and unit, unless its identifier already says all of that."""
    return "" if test.input.comment.lower() == f'"{test.input.member}"' else test.input.comment


def _bound_note(test: Test, threshold: float, *, is_below: bool) -> str:
    return f"{test.input.comment} {'<' if is_below else '>='} {number_text(threshold)}"


def _set_note(test: Test) -> str:
    names = ", ".join(code.comment for code in test.members[:_LONGEST_SPELT_SET])
    more = ", ..." * (len(test.members) > _LONGEST_SPELT_SET)
    return f"{test.input.comment} is {'none' if test.negated else 'one'} of {names}{more}"


def _number(value: float) -> str:
    return f"{value!r}f"

"""The C target: a header, the classifier and its self-test."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hider_c.codegen.plan import Branch, Constant, Input, Plan, Test
from hider_c.codegen.vectors import edge_vectors
from hider_c.data.table import Table
from hider_c.rendering import render

# A compiler's time grows faster than a function's length, so a long chain is cut into parts.
_LONGEST_CHAIN = 600
_PART_LENGTH = 150
_LONGEST_SPELT_SET = 4
# At four bytes a character, this keeps within the 4,095 bytes that C99 allows a string.
_LONGEST_STRING = 1000


class _Set(NamedTuple):
    """A function that says whether a category is one of many."""

    name: str
    input: Input
    members: tuple[Constant, ...]


_Sets = dict[tuple[Constant, ...], _Set]
_Line = tuple[str, str]
"""One of the expressions that a rule joins with &&, and its comment."""


class _Part(NamedTuple):
    """A function that holds the chain, or a stretch of a long one."""

    chain: list[tuple[Branch, list[_Line]]]
    unused: list[str]


class _Step(NamedTuple):
    """A line of the self-test: an input's next value, and the rule, label and failed input to expect."""

    input: str
    bits: str
    note: str
    answer: tuple[str, str, str]


def sources(plan: Plan) -> dict[str, str]:
    sets: _Sets = {}
    parts = [_part(branches, plan, sets) for branches in _stretches(plan.branches)]
    validity = [(each, _is_known(each, plan, sets)) for each in plan.categoricals]
    code = "".join(_code(part.chain) for part in parts)
    classifier = _render(
        "classifier.c",
        plan,
        parts=parts,
        validity=validity,
        sets=sets.values(),
        read_ends=list(accumulate((len(branch.tests) for branch in plan.branches), initial=0)),
        uses=lambda helper: f"{plan.name}_{helper}(" in code,
        number=_number,
        string=_string,
    )
    return {
        f"{plan.name}.h": _render("classifier.h", plan),
        f"{plan.name}.c": classifier,
        f"{plan.name}_selftest.c": selftest(plan, edge_vectors(plan.rules)),
    }


def selftest(plan: Plan, vectors: Table) -> str:
    """Return a program that holds the C to the model's answers on these rows."""
    return _render("selftest.c", plan, steps=list(_steps(plan, vectors)))


def driver(plan: Plan) -> str:
    """Return a program that reads rows of ``input_words`` from one file and writes answers to another."""
    return _render("driver.c", plan)


def input_words(plan: Plan, table: Table) -> NDArray[np.uint32]:
    """Return each input as 32 bits: a float's own, or a category's value. The table has the model's codes."""
    words = np.zeros((table.n_rows, max(len(plan.inputs), 1)), dtype=np.uint32)
    for index, each in enumerate(plan.inputs):
        values = table[each.column.name]
        if each.unknown is not None:
            codes = np.array([c.value for c in (*each.categories.values(), each.unknown)], dtype=np.int32)
            values = codes.view(np.float32)[np.nan_to_num(values, nan=-1).astype(np.intp)]
        words[:, index] = values.view(np.uint32)
    return words


def _render(template: str, plan: Plan, **context: object) -> str:
    common = {"plan": plan, "name": plan.name, "NAME": plan.name.upper(), "unsigned": _unsigned}
    return render(f"c/{template}.jinja", **common, **context)


def _stretches(branches: Sequence[Branch]) -> Iterator[Sequence[Branch]]:
    start = length = 0
    if sum(len(branch.tests) for branch in branches) > _LONGEST_CHAIN:
        for index, branch in enumerate(branches[:-1]):
            if length >= _PART_LENGTH:
                yield branches[start:index]
                start, length = index, 0
            length += len(branch.tests)
    yield branches[start:]


def _part(branches: Sequence[Branch], plan: Plan, sets: _Sets) -> _Part:
    chain = [(each, [line for test in each.tests for line in _lines(test, plan, sets)]) for each in branches]
    code = _code(chain)
    uses = {"in": "in->" in code, "x": "(x, " in code, "guessing": "(guessing " in code or not plan.guess}
    return _Part(chain, [parameter for parameter, used in uses.items() if not used])


def _code(chain: list[tuple[Branch, list[_Line]]]) -> str:
    return "".join(code for _, lines in chain for code, _ in lines)


def _lines(test: Test, plan: Plan, sets: _Sets) -> Iterator[_Line]:
    reading = f"x, {test.input.constant.identifier}"
    failed = f"{plan.name}_failed({reading})"
    note = "" if test.input.comment.lower() == f'"{test.input.member}"' else test.input.comment
    for helper, threshold in ("at_least", test.at_least), ("below", test.below):
        if threshold is not None:
            yield f"{plan.name}_{helper}({reading}, {_number(threshold)})", note
    if test.members:
        member = f"in->{test.input.member}"
        if len(test.members) > _LONGEST_SPELT_SET:
            terms = ["!" * test.negated + _among(test.input, test.members, plan, sets)]
        else:
            terms = [f"({member} {'!=' if test.negated else '=='} {c.identifier})" for c in test.members]
        if test.negated:
            # A failed category equals none of the known ones, so it passes these as it should.
            yield from ((term, note) for term in terms)
        else:
            yield f"({' || '.join([*terms, failed])})", note
    if plan.guess and not test.or_missing:
        yield f"!(guessing && {failed})", ""


def _is_known(each: Input, plan: Plan, sets: _Sets) -> str:
    member, known = f"in->{each.member}", sorted(each.categories.values(), key=lambda c: c.value)
    if each.has_gaps:
        return _among(each, tuple(known), plan, sets)
    return f"({member} >= {known[0].identifier}) && ({member} <= {known[-1].identifier})"


def _among(each: Input, categories: tuple[Constant, ...], plan: Plan, sets: _Sets) -> str:
    function = sets.setdefault(categories, _Set(f"{plan.name}_in_set_{len(sets) + 1}", each, categories))
    return f"{function.name}(in->{each.member})"


def _steps(plan: Plan, vectors: Table) -> Iterator[_Step]:
    """Write each vector as its changes from the one before, which keeps the table small enough for an AVR."""
    if not plan.inputs:
        answer = "1U", plan.branches[0].constant.identifier, plan.no_input.identifier
        yield _Step("0", "0U", "no input is read", answer)
        return
    words = input_words(plan, vectors)
    rules, failed = plan.rules.match(vectors, guess=plan.guess)
    by_name = {each.column.name: each.constant for each in plan.inputs}
    failures = [*(by_name[each.name] for each in plan.rules.inputs.columns), plan.no_input]
    changed = np.ones(words.shape, dtype=bool)
    changed[1:] = words[1:] != words[:-1]
    rows, positions = np.nonzero(changed)
    is_last = np.diff(rows, append=len(words)) > 0
    names = [{c.value & 0xFFFFFFFF: c.identifier for c in each.categories.values()} for each in plan.inputs]
    values = words[rows, positions]
    for row, position, word, number, last in zip(
        rows.tolist(), positions.tolist(), values.tolist(), values.view(np.float32), is_last, strict=True
    ):
        answer = "0U", "0", "0"
        if last:
            branch = plan.branches[rules[row]]
            label = branch.constant if plan.guess or failed[row] < 0 else plan.undecided
            answer = f"{branch.number}U", label.identifier, failures[failed[row]].identifier
        note = names[position].get(word, "failed") if names[position] else str(number)
        yield _Step(plan.inputs[position].constant.identifier, f"0x{word:08X}U", note, answer)


def _number(value: float) -> str:
    return f"{value!r}f"


def _unsigned(largest: int) -> str:
    return next(f"uint{bits}_t" for bits in (8, 16, 32) if largest < 2**bits)


def _string(text: str) -> str:
    """Write a UTF-8 string literal. MISRA wants each run of octal escapes to end its literal."""
    runs = re.findall(
        rb"([ !#-)+-.0->@-\[\]-~]*)([^ !#-)+-.0->@-\[\]-~]*)", text[:_LONGEST_STRING].encode(errors="replace")
    )
    literals = (plain.decode() + "".join(f"\\{byte:03o}" for byte in other) for plain, other in runs)
    return " ".join(f'"{each}"' for each in literals if each) or '""'

"""The C target: a header, the classifier and its self-test."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hider_c.codegen.c_rules import rules_context
from hider_c.codegen.plan import Plan
from hider_c.codegen.vectors import edge_vectors
from hider_c.data.table import Table
from hider_c.rendering import render

# At four bytes a character, this keeps within the 4,095 bytes that C99 allows a string.
_LONGEST_STRING = 1000


class _Step(NamedTuple):
    """A line of the self-test: an input's next value, and the rule, label and failed input to expect."""

    input: str
    bits: str
    note: str
    answer: tuple[str, str, str]


def sources(plan: Plan) -> dict[str, str]:
    return {
        f"{plan.name}.h": _render("classifier.h", plan),
        f"{plan.name}.c": _render("classifier.c", plan, string=_string, **rules_context(plan)),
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


def _unsigned(largest: int) -> str:
    return next(f"uint{bits}_t" for bits in (8, 16, 32) if largest < 2**bits)


def _string(text: str) -> str:
    """Write a UTF-8 string literal. MISRA wants each run of octal escapes to end its literal."""
    runs = re.findall(
        rb"([ !#-)+-.0->@-\[\]-~]*)([^ !#-)+-.0->@-\[\]-~]*)", text[:_LONGEST_STRING].encode(errors="replace")
    )
    literals = (plain.decode() + "".join(f"\\{byte:03o}" for byte in other) for plain, other in runs)
    return " ".join(f'"{each}"' for each in literals if each) or '""'

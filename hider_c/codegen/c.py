"""The C target: a header, the classifier and its self-test."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hider_c.codegen.c_rules import rules_context
from hider_c.codegen.expected import Expected
from hider_c.codegen.plan import Plan
from hider_c.codegen.sequences import Calls
from hider_c.rendering import render
from hider_c.table.table import Table, category_codes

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
        f"{plan.name}.h": _render("classifier.h", plan, state_bytes=_state_bytes(plan)),
        f"{plan.name}.c": _render("classifier.c", plan, string=_string, **rules_context(plan)),
        f"{plan.name}_selftest.c": selftest(
            plan, plan.edges.table if plan.has_classify else None, plan.calls
        ),
    }


def selftest(plan: Plan, rows: Table | None, calls: Calls | None = None) -> str:
    """Return a program that holds the C to the model's answers, on each of ``rows`` and along ``calls``."""
    unchecked = plan.undecided.value - 1
    steps = [] if rows is None else list(_steps(plan, Calls(rows, None), unchecked, is_stepped=False))
    n_classified, words = len(steps), []
    if calls is not None:
        steps += _steps(plan, calls, unchecked, is_stepped=True)
        words = Expected(plan, calls, is_stepped=True).words
    return _render(
        "selftest.c", plan, steps=steps, n_classified=n_classified, unchecked=unchecked, words=words
    )


def driver(plan: Plan) -> str:
    """Return a program that reads rows of ``input_words`` from one file and writes answers to another."""
    return _render("driver.c", plan)


def input_words(plan: Plan, calls: Calls) -> NDArray[np.uint32]:
    """Return each input as 32 bits, a float's own or a category's value, and then the elapsed time."""
    table = calls.table
    words = np.zeros((table.n_rows, len(plan.inputs) + 1), dtype=np.uint32)
    words[:, -1] = 0 if calls.elapsed_ms is None else calls.elapsed_ms
    for index, read in enumerate(plan.inputs):
        values = table[read.column.name]
        if read.unknown is not None:
            codes = np.array(
                [code.value for code in (*read.categories.values(), read.unknown)], dtype=np.int32
            )
            values = codes.view(np.float32)[category_codes(values)]
        words[:, index] = values.view(np.uint32)
    return words


def _render(template: str, plan: Plan, **context: object) -> str:
    common = {"plan": plan, "name": plan.name, "NAME": plan.name.upper(), "unsigned": _unsigned}
    return render(f"c/{template}.jinja", **common, **context)


def _steps(plan: Plan, calls: Calls, unchecked: int, *, is_stepped: bool) -> Iterator[_Step]:
    """Write each vector as its changes from the one before, which keeps the table small enough for an AVR."""
    words, answers = input_words(plan, calls), Expected(plan, calls, is_stepped=is_stepped).constants
    changed = np.ones(words.shape, dtype=bool)
    changed[1:] = words[1:] != words[:-1]
    changed[:, -1] &= calls.elapsed_ms is not None
    changed[:, -1] |= ~changed.any(axis=1)
    rows, positions = np.nonzero(changed)
    is_last, values = np.diff(rows, append=len(words)) > 0, words[rows, positions]
    names = [
        {code.value & 0xFFFFFFFF: code.identifier for code in read.categories.values()}
        for read in plan.inputs
    ]
    for row, position, word, number, last in zip(
        rows.tolist(), positions.tolist(), values.tolist(), values.view(np.float32), is_last, strict=True
    ):
        rule, label, failed = answers[row]
        answer = (f"{rule}U", label.identifier, failed.identifier) if last else ("0U", str(unchecked), "0")
        if position == len(plan.inputs):
            yield _Step("-1", f"{word}U", "ms" if calls.elapsed_ms is not None else "again", answer)
        else:
            note = names[position].get(word, "failed") if names[position] else str(number)
            yield _Step(plan.inputs[position].constant.identifier, f"0x{word:08X}U", note, answer)


def _state_bytes(plan: Plan) -> int:
    """Count the step's state where an enum takes four bytes, which is the most."""
    n_slots = len(plan.lowered.followed) + len(plan.freezable)
    return 4 + 4 * len(plan.lowered.words) + 8 * n_slots + (28 if plan.delays else 0)


def _unsigned(largest: int) -> str:
    return next(f"uint{bits}_t" for bits in (8, 16, 32) if largest < 2**bits)


def _string(text: str) -> str:
    """Write a UTF-8 string literal. MISRA wants each run of octal escapes to end its literal."""
    runs = re.findall(
        rb"([ !#-)+-.0->@-\[\]-~]*)([^ !#-)+-.0->@-\[\]-~]*)", text[:_LONGEST_STRING].encode(errors="replace")
    )
    literals = (plain.decode() + "".join(f"\\{byte:03o}" for byte in other) for plain, other in runs)
    return " ".join(f'"{literal}"' for literal in literals if literal) or '""'

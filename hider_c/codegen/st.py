"""A function block in plain IEC 61131-3 Structured Text, and one that tests it. Dialects rewrite both."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from hider_c.codegen.c import input_words
from hider_c.codegen.channels import NO_READING, whole_threshold
from hider_c.codegen.expected import Expected
from hider_c.codegen.plan import Constant, Input, Plan, Test
from hider_c.codegen.sequences import Calls
from hider_c.model.rules import round_number_under
from hider_c.rendering import render
from hider_c.table.schema import Range, as_float32
from hider_c.table.table import Table
from hider_c.table.timeline import RESTART

Section = Literal["input", "output", "constant", "local"]

_TERMS_PER_LINE = 3
_MOST_VECTORS = 400


class Variable(NamedTuple):
    section: Section
    name: str
    type: str
    start: int | None = None
    comment: str = ""


class Block(NamedTuple):
    """``restart`` holds the statements that clear the state."""

    name: str
    variables: list[Variable]
    body: str
    restart: str

    def section(self, section: Section) -> list[Variable]:
        return [variable for variable in self.variables if variable.section == section]


def classifier(plan: Plan, dialect: object) -> Block:
    def line(test: Test) -> tuple[str, str]:
        good, holds = f"ok_{test.input.member}", _holds(test)
        bounds = [
            f" {sign} {bound!r}"
            for sign, bound in ((">=", test.at_least), ("<", test.below))
            if bound is not None
        ]
        note = test.input.comment + (",".join(bounds) if test.input.signal else "")
        if plan.guess and not test.or_missing:
            return f"(({good} AND {holds}) OR (NOT {good} AND (attempt < 3)))", note
        return f"(NOT {good} OR {holds})", note

    followed = plan.lowered.followed
    keeps_time = plan.clock is not None and bool(followed or plan.freezable or plan.delays)
    restart = [
        *["wait_ms := 0;"] * keeps_time,
        *(f"samples_{channel.slot} := 0;" for channel in followed),
        *(f"still_{number.member} := -1;" for number in plan.freezable),
        *["held_rule := 0;", "repeats := 0;"] * (plan.delays is not None),
    ]
    body = render(
        "st/body.st.jinja",
        plan=plan,
        dialect=dialect,
        chain=[(branch, [line(test) for test in branch.tests]) for branch in plan.branches],
        real=_real,
        is_known=_is_known,
        within=_within,
        no_reading=NO_READING,
        keeps_time=keeps_time,
        restart=restart,
    )
    return Block(f"FB_{plan.name}", list(_variables(plan)), body.strip(), "\n".join(restart))


def selftest(plan: Plan, tested: Block, dialect: object) -> Block:
    """Feed the block the C's vectors, one a call. A reading that is not finite is passed as marked bad."""
    calls = _vectors(plan)
    words, vectors, last = input_words(plan, calls), [], dict[str, object]()
    for row, (rule, label, failed) in zip(
        words, Expected(plan, calls, is_stepped=True).constants, strict=True
    ):
        values: dict[str, object] = {
            "wanted_rule": rule,
            "wanted_label": label.value,
            "wanted_failed": failed.value,
        }
        for read, number, code in zip(
            plan.inputs, row.view(np.float32).tolist(), row.view(np.int32).tolist(), strict=False
        ):
            if not read.categories:
                values[f"bad_{read.member}"] = "TRUE" if np.isnan(number) else "FALSE"
            values[f"in_{read.member}"] = (
                code if read.categories else _real(0.0 if np.isnan(number) else number)
            )
        values |= {"elapsed_ms": int(row.view(np.int32)[-1])} if plan.clock else {}
        vectors.append(
            [(name, value) for name, value in values.items() if last.get(name) != value]
            or [("wanted_rule", rule)]
        )
        last = values
    inputs = [variable._replace(section="local") for variable in tested.section("input")]
    variables = [
        Variable("output", "finished", "BOOL"),
        Variable("output", "passed", "BOOL", comment="True once every vector has given its answer."),
        Variable("output", "wrong_vector", "DINT", comment="The first vector that did not, or 0."),
        Variable("local", "tested", tested.name),
        *(
            Variable("local", name, "DINT")
            for name in ("vector", "wanted_rule", "wanted_label", "wanted_failed")
        ),
        *inputs,
    ]
    names = [variable.name for variable in inputs]
    body = render(
        "st/selftest.st.jinja", plan=plan, dialect=dialect, vectors=vectors, inputs=names, block=tested.name
    )
    return Block(
        f"{tested.name}_test", variables, body.strip(), "finished := FALSE;\nvector := 0;\nwrong_vector := 0;"
    )


def _vectors(plan: Plan) -> Calls:
    parts = [plan.edges] * (plan.has_classify and not plan.delays) + [
        calls for calls in [plan.calls] if calls
    ]
    columns = [np.concatenate(column) for column in zip(*(part.table.values for part in parts), strict=True)]
    elapsed = np.concatenate(
        [
            np.full(len(part.table), RESTART, np.uint32) if part.elapsed_ms is None else part.elapsed_ms
            for part in parts
        ]
    )
    rows = np.arange(len(elapsed))
    rows = (
        rows if len(rows) <= _MOST_VECTORS else np.r_[rows[: _MOST_VECTORS // 2], rows[-_MOST_VECTORS // 2 :]]
    )
    # Controllers differ on infinities and on the tiniest numbers, and some have no literal for the largest.
    values = [
        np.where(abs(column) < 3e38, column * (abs(column) > 1e-37), np.float32(np.nan))
        for column in map(np.nan_to_num, columns)
    ]
    values = [
        np.where(np.isnan(column), column, own)[rows] for column, own in zip(columns, values, strict=True)
    ]
    return Calls(Table(plan.rules.inputs, tuple(values), len(rows)), elapsed[rows] if plan.clock else None)


def _variables(plan: Plan) -> Iterator[Variable]:
    for read in plan.inputs:
        if read.unknown is not None:
            yield Variable(
                "input",
                f"in_{read.member}",
                "DINT",
                read.unknown.value,
                f"{read.comment}: one of its categories",
            )
        else:
            yield Variable("input", f"in_{read.member}", "REAL", None, read.comment)
    yield from (
        Variable("input", f"bad_{read.member}", "BOOL", None, f"Set it while {read.comment} is bad or NaN.")
        for read in plan.numbers
    )
    if plan.clock:
        yield Variable(
            "input", "elapsed_ms", "DINT", plan.clock.period_ms, "The time since the last call. Wire it."
        )
    undecided, no_input = plan.undecided, plan.no_input
    meaning = "a guess" if plan.guess else undecided.identifier
    yield Variable(
        "output", "label", "DINT", undecided.value, f"A class; {meaning} if failed_input names an input."
    )
    yield Variable("output", "rule", "DINT", None, "The rule that answered, counted from 1.")
    yield Variable(
        "output",
        "failed_input",
        "DINT",
        no_input.value,
        f"{no_input.identifier}, or a failed input that the answer needed.",
    )
    if plan.delays:
        yield Variable(
            "output", "steady_label", "DINT", undecided.value, "The label, after the alarm filter."
        )
        yield Variable("output", "steady_rule", "DINT", None, "The rule that gave steady_label, or 0.")
    constants = [undecided, *plan.classes.values(), no_input, *(read.constant for read in plan.inputs)]
    constants += [
        code for read in plan.categoricals for code in (read.unknown, *read.categories.values()) if code
    ]
    yield from (
        Variable("constant", code.identifier, "DINT", code.value, code.comment if code.text else "")
        for code in constants
    )

    counters = (
        "found_rule found_label found_failed attempt wait_ms slack ticks due parts reading sample distance"
    )
    counters += " bit_pattern repeats held_label held_rule previous_label previous_rule"
    local = {**dict.fromkeys(counters.split(), "DINT"), "counts_normal": "BOOL"}
    for read in (*plan.inputs, *plan.signals):
        local |= {f"{prefix}_{read.member}": "BOOL" for prefix in ("ok", "good", "there")}
        local |= {
            f"x_{read.member}": "DINT" if read.signal else "REAL",
            f"last_{read.member}": "REAL",
            f"still_{read.member}": "DINT",
        }
    local |= {
        f"{prefix}_{channel.slot}": "DINT"
        for channel in plan.lowered.followed
        for prefix in ("samples", "held")
    }
    local |= {f"word_{word}": "DINT" for word in range(len(plan.lowered.words))}
    yield from (Variable("local", name, kind) for name, kind in local.items())


def _holds(test: Test) -> str:
    if test.members:
        return "NOT " * test.negated + _among(test.input, test.members)
    signal, terms = test.input.signal, []
    for sign, other_sign, bound in (">=", ">", test.at_least), ("<", "<=", test.below):
        if bound is not None:
            # The number just over 0 is 0 to some controllers.
            under = None if signal else round_number_under(bound)
            number = whole_threshold(bound, signal) if signal else _real(bound if under is None else under)
            terms.append(f"(x_{test.input.member} {sign if under is None else other_sign} {number})")
    return _joined(terms, "AND")


def _within(read: Input, ends: Range) -> str:
    return f"(x_{read.member} >= {_real(ends[0])}) AND (x_{read.member} <= {_real(ends[1])})"


def _is_known(read: Input) -> str:
    known = sorted(read.categories.values(), key=lambda category: category.value)
    if read.has_gaps:
        return _among(read, tuple(known))
    return f"(in_{read.member} >= {known[0].identifier}) AND (in_{read.member} <= {known[-1].identifier})"


def _among(read: Input, members: tuple[Constant, ...]) -> str:
    return _joined([f"(in_{read.member} = {member.identifier})" for member in members], "OR")


def _joined(terms: list[str], operator: str) -> str:
    rows = (terms[start : start + _TERMS_PER_LINE] for start in range(0, len(terms), _TERMS_PER_LINE))
    joined = f"\n{operator} ".join(f" {operator} ".join(row) for row in rows)
    return joined if len(terms) == 1 else f"({joined})"


def _real(number: float) -> str:
    """A literal without its type may be compared as an LREAL, and one without a point is not a real."""
    digits, _, exponent = repr(as_float32(number)).partition("e")
    return f"REAL#{digits}{'' if '.' in digits else '.0'}{'E' * bool(exponent)}{exponent}"

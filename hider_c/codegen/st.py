"""The Structured Text target (IEC 61131-3): one function block."""

from hider_c.codegen.plan import Constant, Input, Plan, Test
from hider_c.rendering import render

_TERMS_PER_LINE = 3


def sources(plan: Plan) -> dict[str, str]:
    def line(test: Test) -> tuple[str, str]:
        good, holds = f"ok_{test.input.member}", _holds(test)
        if plan.guess and not test.or_missing:
            return f"(({good} AND {holds}) OR (NOT {good} AND NOT guessing))", test.input.comment
        return f"(NOT {good} OR {holds})", test.input.comment

    chain = [(each, [line(test) for test in each.tests]) for each in plan.branches]
    source = render("st/classifier.st.jinja", plan=plan, chain=chain, real=_real, is_known=_is_known)
    return {f"{plan.name}.st": source}


def _holds(test: Test) -> str:
    if test.members:
        return "NOT " * test.negated + _among(test.input, test.members)
    bounds = (">=", test.at_least), ("<", test.below)
    terms = [f"(in_{test.input.member} {sign} {_real(bound)})" for sign, bound in bounds if bound is not None]
    return _joined(terms, "AND")


def _is_known(each: Input) -> str:
    known = sorted(each.categories.values(), key=lambda category: category.value)
    if each.has_gaps:
        return _among(each, tuple(known))
    return f"(in_{each.member} >= {known[0].identifier}) AND (in_{each.member} <= {known[-1].identifier})"


def _among(each: Input, members: tuple[Constant, ...]) -> str:
    return _joined([f"(in_{each.member} = {member.identifier})" for member in members], "OR")


def _joined(terms: list[str], operator: str) -> str:
    rows = (terms[start : start + _TERMS_PER_LINE] for start in range(0, len(terms), _TERMS_PER_LINE))
    joined = f"\n{operator} ".join(f" {operator} ".join(row) for row in rows)
    return joined if len(terms) == 1 else f"({joined})"


def _real(number: float) -> str:
    """A literal without its type may be compared as an LREAL, and one without a point is not a real."""
    digits, _, exponent = repr(number).partition("e")
    return f"REAL#{digits}{'' if '.' in digits else '.0'}{'E' * bool(exponent)}{exponent}"

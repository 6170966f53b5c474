"""The Python target: one module that also runs on MicroPython."""

from math import isfinite

from hider_c.codegen.plan import Plan, Test
from hider_c.data.schema import BOOLEANS, Label
from hider_c.errors import printable
from hider_c.rendering import render


def sources(plan: Plan) -> dict[str, str]:
    def lines(test: Test) -> list[str]:
        reading = f"x[{_literal(test.input.column.name)}]"
        missing = f", {'True' if test.or_missing else 'not guessing'}" if plan.guess else ""
        if test.members:
            members = _tuple([each.text for each in test.members])
            return [f"_{'none' if test.negated else 'one'}_of({reading}, {members}{missing})"]
        bounds = ("at_least", test.at_least), ("below", test.below)
        return [f"_{helper}({reading}, {bound!r}{missing})" for helper, bound in bounds if bound is not None]

    chain = [(each, [line for test in each.tests for line in lines(test)]) for each in plan.branches]
    writers = {"literal": _literal, "literals": _literals, "tuple": _tuple}
    has_booleans = any(tuple(each.categories) == BOOLEANS for each in plan.categoricals)
    text = render("python/classifier.py.jinja", plan=plan, chain=chain, has_booleans=has_booleans, **writers)
    return {f"{plan.name}.py": text}


def _literal(value: Label) -> str:
    if isinstance(value, str):
        return '"' + printable(value.replace("\\", "\\\\").replace('"', '\\"')) + '"'
    return f'float("{value}")' if isinstance(value, float) and not isfinite(value) else repr(value)


def _literals(texts: list[str]) -> str:
    return ", ".join(map(_literal, texts))


def _tuple(texts: list[str]) -> str:
    return f"({_literals(texts)}{',' * (len(texts) == 1)})"

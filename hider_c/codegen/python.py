"""The Python target: one module that also runs on MicroPython."""

from importlib import resources
from math import isfinite

from hider_c.codegen.channels import whole_threshold
from hider_c.codegen.plan import Plan, Test
from hider_c.errors import printable
from hider_c.rendering import render
from hider_c.signals.definition import Source


def sources(plan: Plan) -> dict[str, str]:
    def lines(test: Test) -> list[tuple[str, str]]:
        reading = f"x[{_literal(test.input.column.name)}]"
        missing = f", {'True' if test.or_missing else 'not guessing'}" if plan.guess else ""
        if test.members:
            members = _tuple([member.text for member in test.members])
            return [(f"_{'none' if test.negated else 'one'}_of({reading}, {members}{missing})", "")]
        bounds = [
            (helper, bound)
            for helper, bound in (("at_least", test.at_least), ("below", test.below))
            if bound is not None
        ]
        if (signal := test.input.signal) is not None:
            return [
                (f"_{helper}({reading}, {whole_threshold(bound, signal)}{missing})", f"  # {bound!r}")
                for helper, bound in bounds
            ]
        return [(f"_{helper}({reading}, _float32({bound!r}){missing})", "") for helper, bound in bounds]

    def whole(source: Source) -> str:
        text = f"_whole(good[{_literal(source.input)}], {source.shift})"
        if source.other is None:
            return text
        other = f"_whole(good[{_literal(source.other)}], {source.other_shift})"
        return f"_less({text}, {other}, {source.multiplier})"

    chain = [(branch, [line for test in branch.tests for line in lines(test)]) for branch in plan.branches]
    encoder = (
        resources.files("hider_c.table").joinpath("encoder.py").read_text(encoding="utf-8").split('"""', 2)[2]
    )
    text = render(
        "python/classifier.py.jinja",
        plan=plan,
        chain=chain,
        encoder=encoder.strip(),
        whole=whole,
        literal=_literal,
        tuple=_tuple,
    )
    return {f"{plan.name}.py": text}


def _literal(value: object) -> str:
    if isinstance(value, str):
        return '"' + printable(value.replace("\\", "\\\\").replace('"', '\\"')) + '"'
    return f'float("{value}")' if isinstance(value, float) and not isfinite(value) else repr(value)


def _tuple(texts: list[str]) -> str:
    return f"({', '.join(map(_literal, texts))}{',' * (len(texts) == 1)})"

"""The files that controllers' tools import. A dialect is its names, its literals and its wrapper."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from hider_c.codegen import st
from hider_c.codegen.names import Namespace
from hider_c.codegen.plan import Plan
from hider_c.errors import InputError
from hider_c.rendering import render

_TOKEN = re.compile(r"(?s)\(\*.*?\*\)|REAL#[-\d.E+]+|16#\w+|\.?[A-Za-z_]\w*")
_SIEMENS_RANGE = 1.175495e-38, 3.402823e38


class Dialect(NamedTuple):
    """``bits`` copies the bits of a REAL, less its sign, where a dialect can do that with no conversion."""

    name: str
    suffix: str
    longest_name: int = 120
    bits: str | None = None
    prefix: str = ""
    renamed: Mapping[str, str] = {}
    is_windows_text: bool = False

    def literal(self, text: str) -> str:
        if self.name in ("scl", "l5x") and text.startswith("REAL#"):
            number = float(text[5:])
            if 0 < abs(number) < _SIEMENS_RANGE[0]:
                raise InputError(
                    f"the number {number} is too small for this controller's REAL. "
                    "Scale that input, and train again."
                )
            text = text if abs(number) <= _SIEMENS_RANGE[1] else f"REAL#{'-' * (number < 0)}3.402823E+38"
        return (
            {"TRUE": "1", "FALSE": "0"}.get(text, text.removeprefix("REAL#")) if self.name == "l5x" else text
        )


DIALECTS = {
    "st": Dialect("st", ".st"),
    "plcopen": Dialect("plcopen", ".xml"),
    "scl": Dialect(
        "scl",
        ".scl",
        bits="bit_pattern := DWORD_TO_DINT(REAL_TO_DWORD(%s) AND 16#7FFFFFFF);",
        prefix="#",
        renamed={"label": "out_label"},
        is_windows_text=True,
    ),
    "l5x": Dialect(
        "l5x",
        ".L5X",
        40,
        "COP(%s, bit_pattern, 1); bit_pattern := bit_pattern AND 16#7FFFFFFF;",
        is_windows_text=True,
    ),
}


def sources(plan: Plan, to: str) -> dict[str, str]:
    dialect, files = DIALECTS[to], {}
    for suffix, block in zip(("", "_selftest"), blocks(plan, dialect), strict=False):
        heading = render("common/opening.jinja", plan=plan, suffix=suffix + dialect.suffix).strip()
        text = render(f"st/block.{to}.jinja", plan=plan, block=block, heading=heading, flavour=plan.form)
        files[f"{plan.name}{suffix}{dialect.suffix}"] = (
            "\ufeff" + text.replace("\n", "\r\n") if dialect.is_windows_text else text
        )
    return files


def blocks(plan: Plan, dialect: Dialect) -> list[st.Block]:
    """Give the classifier in the dialect's words, and its self-test if a tool imports that dialect."""
    classifier = _without_unused(st.classifier(plan, dialect))
    found = [classifier, *([st.selftest(plan, classifier, dialect)] if dialect.name != "st" else [])]
    # Case does not tell names apart. The interface claims first, so that its names are the last to change.
    space, names = Namespace(dialect.longest_name, (block.name.lower() for block in found)), dict[str, str]()
    for name in dict.fromkeys(variable.name for block in found for variable in block.variables):
        claimed = space.claim(dialect.renamed.get(name, name).lower())
        names[name] = claimed.upper() if name.isupper() else claimed

    def rewritten(token: re.Match[str]) -> str:
        if token[0].startswith("."):
            # After a point it is a member of an instance, or with nothing before the point, a parameter.
            is_member = token.string[token.start() - 1].isalnum()
            return "." * is_member + names[token[0][1:]]
        return dialect.prefix + names[token[0]] if token[0] in names else dialect.literal(token[0])

    return [
        st.Block(
            block.name,
            [variable._replace(name=names[variable.name]) for variable in block.variables],
            _TOKEN.sub(rewritten, block.body),
            _TOKEN.sub(rewritten, block.restart),
        )
        for block in found
    ]


def _without_unused(block: st.Block) -> st.Block:
    used = set(_TOKEN.findall(block.body))
    return block._replace(
        variables=[
            variable for variable in block.variables if variable.section != "local" or variable.name in used
        ]
    )

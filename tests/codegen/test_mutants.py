"""Change each constant and operator of an export in turn. verify must notice every one."""

import re
from importlib import import_module
from unittest.mock import Mock

import pytest
from codegen.harness import need
from random_logs import random_log_model

from hider_c import export, verify
from hider_c.codegen import generate

RULES = random_log_model(1, n_signals=5, n_rules=4)
CHECKING = import_module("hider_c.codegen.verify")
REMARKS = {
    "c": r"/\*.*?\*/",
    "python": r"#[^\n]*",
    "st": r"\(\*.*?\*\)|//[^\n]*",
    "xml": r'\(\*.*?\*\)|<!--.*?-->|</?\w+(?: Number="\d+")?|<!\[CDATA\[|\]\]>|(?<=["\w/])>',
}
SWAPS = {"<": "<=", "<=": "<", ">": ">=", ">=": ">", "==": "!=", "!=": "==", "<>": "=", "+": "-", "-": "+"}
SWAPS |= {"*": "+", "/": "*", "&&": "||", "||": "&&", "<<": ">>", ">>": "<<", "&": "|", "|": "&", "!": ""}
SWAPS |= {"+=": "-=", "-=": "+=", "++": "--", "--": "++", "&lt;": "&gt;", "&gt;": "&lt;", "leak": "surge"}
for one, other in ("and", "or"), ("true", "false"):
    for case in str.lower, str.upper, str.title:
        SWAPS |= {case(one): case(other), case(other): case(one)}
SPOTS = "|".join(
    rf"\b{word}\b" if word.isalpha() else re.escape(word) for word in sorted(SWAPS, key=len, reverse=True)
)


def mutants(text, language):
    """A controller's file may end with its self-test, whose vectors are thousands and alter no answer."""
    block = re.split(r"""(?im)(?:name=|^FUNCTION_BLOCK )"?m_selftest""", text)[0]
    for found in re.finditer(rf"(?s){REMARKS[language]}|(\d+|{SPOTS})", block):
        if word := found[1]:
            yield text[: found.start()] + SWAPS.get(word, word + "1") + text[found.end() :]


def survivors(path, language, step=1):
    text, n_tried, passed = path.read_bytes().decode(), 0, []
    for mutant in list(mutants(text, language))[::step]:
        path.write_bytes(mutant.encode())
        n_tried += 1
        passed += [mutant] * verify(RULES, path.parent).passed
    path.write_bytes(text.encode())
    assert verify(RULES, path.parent).passed
    assert n_tried > 5
    return passed


@pytest.mark.parametrize(
    ("to", "file", "language", "compact"),
    [
        ("c", "m.h", "c", False),
        ("c", "m.c", "c", False),
        ("c", "m.c", "c", True),
        ("python", "m.py", "python", False),
        ("st", "m.st", "st", False),
        ("scl", "m.scl", "st", False),
        ("plcopen", "m.xml", "xml", False),
        ("l5x", "m.L5X", "xml", False),
    ],
)
def test_every_mutant_fails_even_without_being_run(to, file, language, compact, tmp_path, monkeypatch):
    """Running can only find more, and would take an hour."""
    for path in export(RULES, to, "m", tmp_path, compact=compact):
        if "selftest" in path.name:
            path.unlink()
    for name in "CompiledC", "LoadedPython", "_compare", "user_compiler":
        monkeypatch.setattr(CHECKING, name, Mock())
    fresh = generate(RULES, to, "m", compact=compact)
    monkeypatch.setattr(CHECKING, "make_plan", Mock())
    monkeypatch.setattr(CHECKING, "sources_of", lambda *_: fresh)
    assert verify(RULES, tmp_path).passed
    assert survivors(tmp_path / file, language) == []


def test_a_sample_of_mutants_fails_when_run(tmp_path):
    need("cc")
    export(RULES, "c", "m", tmp_path)
    assert survivors(tmp_path / "m.c", "c", step=60) == []


@pytest.mark.parametrize(("to", "file"), [("c", "m.h"), ("c", "m_selftest.c")])
def test_a_folder_that_mixes_two_exports_fails(to, file, tmp_path):
    export(RULES, to, "m", tmp_path / "one", debounce=2)
    export(RULES, to, "m", tmp_path / "other", debounce=9)
    (tmp_path / "other" / file).replace(tmp_path / "one" / file)
    assert "is from another export" in str(verify(RULES, tmp_path / "one"))

"""Run the commands and code that the manual shows.

A page's ``sh`` and ``python`` blocks run in order, in an empty folder with a copy of ``examples``. Python
blocks share their names. A block right after ``<!-- not run -->`` is left out.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from hider_c import cli
from hider_c.model.rule_list import from_json

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", "docs/walk-through.md", "docs/python.md"]

BLOCK = re.compile(r"^(<!-- not run -->\s*)?```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def run_line(line):
    words = shlex.split(line, comments=True)
    if words[:1] == ["cd"]:
        os.chdir(words[1])
    elif words[:1] == ["hider"] and not re.search(r"[|<>&;$*]", line):
        # In this process, which saves the start-up of each.
        assert cli.run(words[1:]) == 0, line
    else:
        subprocess.run(["bash", "-e", "-o", "pipefail", "-c", line], check=True)


@pytest.mark.parametrize("page", PAGES)
def test_what_a_page_shows_runs(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    blocks = [
        (language, code)
        for skipped, language, code in BLOCK.findall((ROOT / page).read_text(encoding="utf-8"))
        if language in ("sh", "python") and not skipped
    ]
    assert blocks
    names = {}
    for language, code in blocks:
        if language == "python":
            exec(compile(code, page, "exec"), names)
        else:
            for line in code.replace("\\\n", "").splitlines():
                run_line(line)


@pytest.mark.parametrize(
    "page", ["README.md", *sorted(f"docs/{each.name}" for each in ROOT.glob("docs/*.md"))]
)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", (ROOT / page).read_text(encoding="utf-8"))
    assert [each for each in targets if not (ROOT / page).parent.joinpath(each).exists()] == []


def test_the_model_file_that_is_shown_loads():
    (content,) = (
        code for _, _, code in BLOCK.findall((ROOT / "docs/model-file.md").read_text(encoding="utf-8"))
    )
    assert from_json(content.encode()).n_conditions == 3

import shlex
from pathlib import Path
from typing import NamedTuple

import pytest
from plant_logs import faults_at
from random_models import model_of

from hider_c import cli, export
from hider_c.model.rules import Condition
from hider_c.table.schema import NumericColumn


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def hider(capsys):
    """Run a command in this process, where an error that is not handled fails the test."""

    def run(command, status=0):
        outcome = Outcome(cli.run(shlex.split(command)), *capsys.readouterr())
        assert status is None or outcome.status == status, outcome
        return outcome

    return run


@pytest.fixture(scope="session")
def log_text():
    return faults_at([50, 150, 250, 350], n_rows=400, length=20).to_frame().round(2).to_csv()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, log_text):
    """Work in a folder that holds log.csv, a model for it in old.json, and that model's export in py."""
    monkeypatch.chdir(tmp_path)
    Path("log.csv").write_text(log_text)
    columns = [NumericColumn("x0", "", (-20, 20))]
    rules = model_of(columns, [([Condition("x0", at_least=5)], "fault"), ([], "normal")], ("fault", "normal"))
    rules.save("old.json")
    export(rules, "python", "plant", "py")
    return tmp_path

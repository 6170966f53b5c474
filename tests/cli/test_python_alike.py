"""Python does all that the command line does, and gives the same bytes."""

from pathlib import Path

import pandas as pd
import pytest

import hider_c


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("", {}),
        ("--no-validate --signals none --seed 3", {"no_validate": True, "signals": "none", "seed": 3}),
        ("--class-weight fault=2.5 --ignore x3", {"class_weight": {"fault": 2.5}, "ignore": "x3"}),
        ("--valid-range x0=-50:50 --missing -1", {"valid_range": {"x0": (-50, 50)}, "missing": [-1]}),
        ("--simplicity 2 --effort 1 --derive x0-x1", {"simplicity": 2, "effort": 1, "derive": "x0-x1"}),
        ("--learner c45 --ahead 5min", {"learner": "c45", "ahead": "5min"}),
    ],
)
def test_train_gives_the_commands_bytes(hider, flags, keywords):
    printed = hider(f"train log.csv --target state -o m.json {flags}").out
    result = hider_c.train("log.csv", target="state", **keywords)
    assert result.rules.to_json() == Path("m.json").read_bytes()
    assert str(result) in printed


def test_a_path_a_list_a_frame_and_a_table_give_one_model(hider):
    table = hider_c.read_table("log.csv", "state")
    ways = "log.csv", [Path("log.csv")], "l*.csv", pd.read_csv("log.csv"), table, table.to_frame()
    assert len({hider_c.train(data, "state").rules.to_json() for data in ways}) == 1


def test_the_other_jobs_say_the_same(hider):
    hider("train log.csv --target state -o a.json")
    hider("train log.csv --target state -o b.json --learner c45 --ignore x0")
    assert hider("evaluate a.json log.csv").out == f"{hider_c.evaluate('a.json', 'log.csv')}\n"
    assert (
        hider("diff a.json b.json --data log.csv").out == f"{hider_c.diff('a.json', 'b.json', 'log.csv')}\n"
    )
    hider_c.export(hider_c.load("a.json"), "python", "m", "out")
    assert hider("verify a.json out").out == f"{hider_c.verify('a.json', 'out')}\n"
    for job in "predict", "report":
        hider(f"{job} a.json log.csv -o one")
        getattr(hider_c, job)("a.json", "log.csv", "other")
        assert Path("one").read_bytes() == Path("other").read_bytes()
    compared = hider_c.compare("log.csv", target="state", learners="c45")
    assert f"{compared.learners[0].error:.2%}" in hider("compare log.csv --target state --learners c45").out


def test_an_unknown_keyword_gets_a_suggestion(hider):
    with pytest.raises(hider_c.InputError, match='Did you mean "max_conditions"'):
        hider_c.train("log.csv", "state", max_condition=3)

import json
import re
from dataclasses import fields
from pathlib import Path

import pytest
from plant_logs import faults_at, random_blocks

from hider_c import cli, load
from hider_c.learn.options import SETTING_NAMES
from hider_c.readers.options import ReadOptions

TRAIN = "train log.csv --target state --learner c45-rules"


def help_of(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        cli.run([command, "--help"])
    return capsys.readouterr().out


def flags(names):
    return {"--" + name.replace("valid_ranges", "valid_range").replace("_", "-") for name in names}


def test_train_prints_the_data_the_rules_and_validated_figures(hider):
    out = hider(TRAIN).out
    assert "Read log.csv: 400 rows, 4 inputs, 2 classes" in out
    assert str(load("model.json")) in out
    assert "Validated on 5 blocks of time" in out
    assert re.search(r"Baseline \(always normal\)\n +Error +0.0% +20.0%", out)
    assert re.search(r"Episodes detected +4 of 4 +4 of 4", out)
    assert "No skill" not in out


def test_random_labels_get_no_skill_even_with_a_row_counter(hider):
    frame = random_blocks(0, n_rows=10_000).to_frame()
    frame.assign(row=range(len(frame))).to_csv("random.csv")
    outcome = hider("train random.csv --target state --effort 0.2")
    assert "No skill" in outcome.out
    assert "No skill" in hider("show model.json").out
    assert "row" not in load("model.json").schema.positions


def test_a_given_simplicity_is_not_searched_for(hider):
    result = json.loads(hider("train log.csv --target state --simplicity 2 --no-validate --json").out)
    assert (result["size_choice"], result["validation"]) == (None, None)
    assert load("model.json").training.options["simplicity"] == 2


def test_train_as_json(hider):
    result = json.loads(hider(f"{TRAIN} --json --debounce 5 --ignore x3 --valid-range x0=-30:30").out)
    assert result["data"]["inputs"] == ["x0", "x1", "x2"]
    assert result["validation"]["figures"]["confusion"] == [[80, 0, 0], [0, 320, 0]]
    assert [each["debounce"] for each in result["validation"]["figures"]["alarms"]] == [1, 5]
    assert load("model.json").schema.column("x0").valid_range == (-30, 30)


@pytest.mark.parametrize(("weight", "expected"), [("fault=7", (7, 1)), ("balanced", (2.5, 0.625))])
def test_class_weights(hider, weight, expected):
    hider(f"{TRAIN} --class-weight {weight}")
    assert load("model.json").training.class_weights == expected


def test_a_constant_model_gets_a_notice_and_goes_through_every_command(hider):
    assert 'No rule gives "fault"' in hider("train log.csv --target state --max-rules 1").err
    assert hider("predict model.json log.csv").out.count(",normal,1,\n") == 400
    assert "No skill" in hider("evaluate model.json log.csv").out
    assert "80 of 400 rows change" in hider("diff model.json old.json --data log.csv").out
    hider("report model.json log.csv -o sheet.html")
    hider("export model.json --to python --name constant -o constant")
    hider("verify model.json constant --data log.csv")


def test_a_tree_prints_as_a_tree(hider):
    trained = hider("train log.csv --target state --learner c45").out
    tree = hider("show model.json").out
    assert re.match(r"x0 < .*normal.*\nx0 >= .*fault", tree)
    assert tree.partition("#")[0] in trained
    assert hider("show model.json --rules").out.startswith(f"{load('model.json')}\n# Validated")


def test_show_lists_the_inputs(hider):
    assert re.search(r"x0 +-20 to 20", hider("show old.json --inputs").out)


def test_an_unnamed_output_loses_nothing(hider):
    Path("model.json").write_bytes(Path("old.json").read_bytes())
    hider(TRAIN)
    hider(TRAIN)
    assert load("model.previous.json") == load("old.json")
    assert "would be lost" in hider(f"{TRAIN} --from model.previous.json", 2).err
    assert load("model.previous.json") == load("old.json")
    assert "would be lost" in hider("train log.csv --from old.json -o old.json", 2).err
    Path("model.json").write_text("my notes")
    assert "Name the output" in hider(TRAIN, 2).err
    assert Path("model.json").read_text() == "my notes"


def test_predict(hider):
    Path("new.csv").write_text("spare,x0\n1,9\n2,0.5\n3,I/O Timeout\n4,99\n")
    outcome = hider("predict old.json new.csv")
    assert outcome.out == "prediction,rule,failed_input\nfault,1,\nnormal,2,\n,1,x0\n,1,x0\n"
    assert '2 of 4 rows are undecided for a failed input: "x0"' in outcome.err
    assert hider("predict old.json new.csv -o out.csv --on-failed-input guess").out == ""
    assert Path("out.csv").read_text().endswith("normal,2,x0\nfault,1,x0\n")


def test_predict_puts_the_time_first(hider):
    hider(TRAIN)
    lines = hider("predict model.json log.csv").out.splitlines()
    assert lines[0] == "time,prediction,rule,failed_input"
    assert lines[51].startswith("2025-01-01 00:50:00,fault,")
    assert len(lines) == 401


def test_evaluate_tells_training_data_from_later_data(hider):
    hider(TRAIN)
    assert "trained on" in hider("evaluate model.json log.csv").out
    faults_at([90], seed=1, n_rows=300).to_frame().rename(columns={"state": "truth"}).to_csv("later.csv")
    result = json.loads(hider("evaluate model.json later.csv --target truth --json").out)
    assert not result["is_training_data"]
    assert [each["n_rows"] for each in result["classes"]] == [60, 240]
    assert result["alarms"][0]["n_detected"] == 1


def test_export_and_verify(hider):
    assert hider("export old.json --to st --name plant -o st --debounce 2").out == f"{Path('st/plant.st')}\n"
    assert "400 data rows" in hider("verify old.json py --data log.csv").out
    hider(TRAIN)
    assert "FAILED" in hider("verify model.json py", 1).out


def test_report(hider):
    hider("report old.json log.csv -o sheet.html --normal fault --time time")
    assert "An alarm is any class but fault" in Path("sheet.html").read_text(encoding="utf-8")


def test_diff(hider):
    assert "The rules are the same" in hider("diff old.json old.json").out
    Path("new.json").write_text(Path("old.json").read_text().replace('"at_least": 5.0', '"at_least": 19.0'))
    out = hider("diff old.json new.json --data log.csv --time time --rows 1").out
    assert "x0 >= 5  ->  x0 >= 19" in out
    assert "80 of 400 rows change class" in out
    assert re.search(r"51 +2025-01-01 00:50:00 +fault +normal\n$", out)
    data = json.loads(hider("diff old.json new.json --data log.csv --json").out)["data"]
    assert data["transitions"] == [{"old": "fault", "new": "normal", "n_rows": 80}]
    assert data["rows"][:2] == [51, 52]


def test_compare(hider):
    command = "compare log.csv --target state --learners c45,forest --with knn"
    out = hider(command).out
    assert "5 blocks of time" in out
    assert re.search(r"c45 +0.00% +0.00% +0.00% +2.0 +1.0 +[\d.]+ s", out)
    names = [each["learner"] for each in json.loads(hider(f"{command} --json").out)["learners"]]
    assert names == ["c45", "forest", "knn", "majority"]


def test_every_setting_has_a_flag(capsys):
    reading = flags(each.name for each in fields(ReadOptions))
    assert flags(SETTING_NAMES) | reading <= set(help_of("train", capsys).split())
    assert reading <= set(help_of("compare", capsys).split())
    for command in ("predict", "evaluate", "verify", "report", "diff"):
        absent = {"--ignore", "--categorical", "--valid-range"}
        absent |= (
            set()
            if command in ("evaluate", "report")
            else {"--events", "--label-from", "--ahead", "--normal"}
        )
        assert reading - set(help_of(command, capsys).split()) == absent


def test_the_manual_names_every_flag(capsys):
    docs = Path(__file__).parents[2] / "docs"
    manual = "".join(
        (docs / page).read_text(encoding="utf-8")
        for page in ("command-line.md", "data-files.md", "logs.md", "embedding.md")
    )
    for command in cli.COMMANDS:
        found = set(re.findall(r"--[a-z-]+\b", help_of(command, capsys))) - {"--output"}
        assert {each for each in found if each not in manual} == set()

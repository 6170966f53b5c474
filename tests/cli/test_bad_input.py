"""Bad input gets the right result, or status 2 with a message. Nothing is lost either way."""

import csv
import json
import os
import re
from pathlib import Path

import pytest

TRAINERS = [
    "train {} --target state -o kept --learner c45",
    "compare {} --target state --learners c45",
]
SCORERS = ["evaluate old.json {}", "report old.json {} -o kept"]
RUNNERS = ["predict old.json {} -o kept", "verify old.json py --data {}", "diff old.json old.json --data {}"]
MODEL_READERS = [
    "show {}",
    "predict {} log.csv -o kept",
    "evaluate {} log.csv",
    "export {} --to c --name plant -o c",
    "verify {} py",
    "report {} log.csv -o kept",
    "diff {} old.json",
    "diff old.json {}",
]
WRITERS = ["train log.csv --target state -o", "predict old.json log.csv -o", "report old.json log.csv -o"]

ROWS = "".join(f"{index % 2 * 9}.{index % 7},{'fault' if index % 2 else 'normal'}\n" for index in range(20))
UNREADABLE = {
    "empty": (b"", "empty"),
    "header alone": (b"x0,state\n", "no rows"),
    "repeated names": (b"x0,x0,state\n1,2,fault\n3,4,normal\n", "x0"),
    "ragged": (f"x0,state\n{ROWS}1,normal,7,8\n".encode(), "line 22"),
    "binary": (b"\x7fELF\x02\x01\x01" + bytes(range(256)) * 20, "binary"),
}


@pytest.fixture
def refused(hider):
    """Run a command that must fail, and check that it leaves every file as it was."""

    def files():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    def run(command):
        Path("kept").write_text("an earlier output")
        before = files()
        outcome = hider(command, 2)
        assert outcome.out == ""
        assert files() == before
        return outcome.err[outcome.err.index("error: ") :]

    return run


@pytest.mark.parametrize("command", TRAINERS + SCORERS + RUNNERS)
@pytest.mark.parametrize("fault", UNREADABLE)
def test_a_file_that_cannot_be_read(refused, command, fault):
    content, cause = UNREADABLE[fault]
    Path("bad.csv").write_bytes(content)
    message = refused(command.format("bad.csv"))
    assert "bad.csv" in message
    assert cause in message


@pytest.mark.parametrize("command", TRAINERS + SCORERS + RUNNERS + MODEL_READERS)
@pytest.mark.parametrize("path", ["absent.csv", "py"])
def test_a_path_that_is_no_file(refused, command, path):
    assert path in refused(command.format(path))


@pytest.mark.parametrize("rows", ["9,fault\n", "9,fault\n8,fault\n7.5,fault\n"], ids=["one row", "one class"])
def test_too_little_to_learn_from_is_enough_to_predict(hider, refused, rows):
    Path("few.csv").write_text(f"x0,state\n{rows}")
    for command in TRAINERS:
        assert "few.csv" in refused(command.format("few.csv"))
    for command in SCORERS + RUNNERS:
        hider(command.format("few.csv"))
    assert Path("kept").read_text().splitlines()[1:] == ["fault,1,"] * rows.count("\n")


def test_a_stray_word_stops_training_and_is_a_failed_input_after_it(hider, refused):
    Path("bad.csv").write_text(f"x0,state\n{ROWS}oops,normal\n")
    for command in TRAINERS:
        assert 'line 22, column "x0"' in refused(command.format("bad.csv"))
    for command in SCORERS + RUNNERS:
        assert '"oops"' in hider(command.format("bad.csv")).err
    assert Path("kept").read_text().endswith("\n,1,x0\n")


def test_two_rows_train_without_figures(hider, refused):
    Path("two.csv").write_text("x0,state\n9.5,fault\n1.5,normal\n")
    assert "too few to validate" in hider("train two.csv --target state").err
    assert "cannot be split" in refused("compare two.csv --target state")


@pytest.mark.parametrize("command", TRAINERS + SCORERS + RUNNERS)
def test_constant_and_empty_columns_change_nothing(hider, command):
    def result(content):
        Path("data.csv").write_text(content)
        lines = hider(command.format("data.csv")).out.splitlines()
        return [re.sub(r"[\d.]+ s$", "", line) for line in lines if not line.startswith("Read")]

    assert result("same,none,x0,state\n" + re.sub("(?m)^(?=.)", "1,,", ROWS)) == result(f"x0,state\n{ROWS}")


@pytest.mark.parametrize("command", SCORERS + RUNNERS)
def test_a_missing_column_gets_the_nearest_name(refused, command):
    Path("data.csv").write_text(f"x00,state\n{ROWS}")
    assert 'Did you mean "x00"?' in refused(command.format("data.csv"))


@pytest.mark.filterwarnings("error")
def test_infinities_and_1e300_are_failed_inputs(hider):
    Path("data.csv").write_text(f"x0,state\n{ROWS}inf,fault\n-inf,normal\n1e300,fault\n")
    for command in TRAINERS + SCORERS + RUNNERS:
        hider(command.format("data.csv"))
    assert Path("kept").read_text().splitlines()[-4:] == ["fault,1,"] + [",1,x0"] * 3


@pytest.mark.parametrize("command", MODEL_READERS)
@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda text: text[: len(text) // 2], "not a whole, valid model"),
        (lambda text: "", "not a whole, valid model"),
        (lambda text: "[" * 100_000, "not a whole, valid model"),
        (lambda text: text.replace('"column": "x0"', '"column": "x9"'), "rules[0].conditions[0].column"),
        (lambda text: text.replace('"at_least"', '"atleast"'), "atleast"),
        (lambda text: text.replace('"at_least": 5.0', '"at_least": 1e300'), "float32"),
    ],
    ids=["truncated", "empty", "nested", "unknown column", "misspelt field", "huge threshold"],
)
def test_a_damaged_model(refused, command, edit, cause):
    Path("bad.json").write_text(edit(Path("old.json").read_text()))
    message = refused(command.format("bad.json"))
    assert "bad.json" in message
    assert cause in message


@pytest.mark.parametrize("command", WRITERS)
@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("log.csv", "also an input"),
        ("py/../log.csv", "also an input"),
        ("symbolic", "also an input"),
        ("hard", "also an input"),
        ("py", "is a folder"),
        ("new/", "a folder"),
        ("absent/out", "does not exist"),
        ("log.csv/out", "cannot write"),
        ("x" * 300, "cannot write"),
    ],
    ids=lambda each: each[:20],
)
def test_a_bad_output_is_refused_before_the_data_is_read(refused, command, output, cause):
    Path("log.csv").write_text("")
    Path("symbolic").symlink_to("log.csv")
    os.link("log.csv", "hard")
    assert cause in refused(f"{command} {output}")


def test_the_model_and_the_other_half_of_a_c45_table_are_inputs_too(refused):
    for command in WRITERS[1:]:
        assert "also an input" in refused(f"{command} old.json")
    Path("set.names").write_text("a, b.\nx: continuous.\n")
    Path("set.data").write_text("1,a\n2,b\n")
    assert "also an input" in refused("train set.data --target class -o set.names")


def test_export_replaces_nothing_of_the_users(refused):
    Path("plant.c").write_text("int mine;")
    assert "will not be replaced" in refused("export old.json --to c --name plant -o .")
    assert "log.csv" in refused("export old.json --to c --name plant -o log.csv")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("", "COMMAND"),
        ("trian", "train"),
        ("train log.csv", "--target"),
        ("train log.csv --target stat", 'Did you mean "state"?'),
        ("train log.csv --target x1", "x1"),
        *(
            (f"train log.csv --target state {option}", cause)
            for option, cause in {
                "--max-rule 3": "--max-rule",
                "--max-rules 0": "--max-rules",
                "--seed -1": "--seed",
                "--simplicity nan": "--simplicity",
                "--jobs 0": "--jobs",
                "--population 50": "--preset paper",
                "--learner c45 --effort 2": "default preset",
                "--class-weight 3": "FAULT=10",
                "--class-weight fault=-1": "--class-weight",
                "--class-weight falt=2": 'Did you mean "fault"?',
                "--class-weight balanced --class-weight fault=2": "not both",
                "--valid-range x0=1-2": "300:700",
                "--valid-range x0=2:1": "x0",
                "--normal norml": 'Did you mean "normal"?',
                "--debounce 0": "--debounce",
                "--encoding klingon": "klingon",
            }.items()
        ),
        ("compare log.csv --target state --learners c50", "c45-rules"),
        ("compare log.csv --target state --folds 2", "3 folds or more"),
        ("export old.json --to c --name 'my model' -o c", "my model"),
        ("verify old.json .", "no export here"),
    ],
)
def test_bad_usage(refused, command, cause):
    assert cause in refused(command)


def test_labels_stay_text_in_a_spreadsheet(hider):
    labels = ["=SUM(A1)", "-1", "+"]
    Path("odd.csv").write_text("x,y\n" + "".join(f"{row % 3}.5,{labels[row % 3]}\n" for row in range(30)))
    hider("train odd.csv --target y --learner c45")
    rows = list(csv.reader(hider("predict model.json odd.csv").out.splitlines()))
    assert [row[0] for row in rows[1:4]] == ["'=SUM(A1)", "-1", "+"]


def test_control_characters_never_reach_the_terminal_and_markup_is_text(hider):
    name = "[bold]\x1b[2J\x9b\x07\u202e"
    rows = "".join(f"{name}{row % 2},{name}{row % 2}\n" for row in range(30))
    Path(f"{name}.csv").write_text(f"in{name},{name}\n{rows},{name}0\n", encoding="utf-8")
    data = f"'{name}.csv'"
    commands = [
        f"train {data} --target '{name}' --learner c45 -o '{name}'",
        f"train {data} --target '{name}' --json --max-rules 1 --no-validate",
        f"train {data} --target absent",
        f"compare {data} --target '{name}' --learners c45",
        f"show '{name}' --inputs",
        f"predict '{name}' {data}",
        f"predict '{name}' log.csv",
        f"evaluate '{name}' {data}",
        f"export '{name}' --to python --name odd -o 'to{name}'",
        f"verify model.json 'to{name}'",
        f"report '{name}' {data} -o '{name}.html'",
        f"diff '{name}' model.json --data {data}",
        f"show old.json '--{name}'",
    ]
    outcomes = [hider(command, None) for command in commands]
    assert [each.status for each in outcomes] == [0, 0, 2, 0, 0, 0, 2, 0, 0, 1, 0, 0, 2]
    for outcome in outcomes:
        assert (outcome.out + outcome.err).replace("\n", "").isprintable()
        assert "[bold]" in outcome.out + outcome.err
    assert json.loads(outcomes[1].out)["data"]["target"] == name


def test_a_dash_does_not_become_a_file(refused):
    assert "standard output" in refused("train log.csv --target state -o -")
    assert not Path("-").exists()

"""A raw value means the same in a file, a frame, an array and the exports."""

import csv
import runpy

import numpy as np
import pandas as pd
import pytest
from codegen.harness import need

import hider_c
from hider_c import HiderClassifier, InputError

NUMBERS = [
    *(
        "",
        " ",
        "?",
        "NaN",
        "I/O Timeout",
        "Bad Input",
        "Tripped",
        "-",
        "inf",
        "-inf",
        "1e30",
        "9.9e37",
        "1e300",
    ),
    *("-9999", "-9999.0", "-1", "65535", "0", "-0", " 47.5 ", "4.75e1", "+55", "5000", "(3)", "60-", "TRUE"),
]
MODES = [
    "RUN",
    "run",
    " Run ",
    "run.",
    "STOP",
    "stop",
    "Comm Fail",
    "I/O Timeout",
    "",
    "purge",
    "1",
    "Failed",
]
TRUTHS = ["True", "TRUE", "true", "False", "false", "1", "0", "1.0", "", "maybe"]


def plant(n_rows=600, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "temp": rng.uniform(40, 60, n_rows).round(1),
            "mode": rng.choice(["RUN", "STOP", "Failed"], n_rows),
            "pump": rng.random(n_rows) < 0.5,
        }
    )
    is_dry = (frame["mode"] == "RUN") & ~frame["pump"]
    return frame.assign(state=np.where(frame["temp"] > 56, "hot", np.where(is_dry, "dry", "normal")))


def answers(decisions):
    return list(zip(*(each.tolist() for each in decisions), strict=True))


@pytest.fixture(scope="module")
def rules():
    return hider_c.train(plant(), "state", missing="-1", validate=False).rules


@pytest.mark.parametrize("mode", ["undecided", "guess"])
@pytest.mark.parametrize("seed", range(4))
def test_file_frame_array_python_and_c_agree_on_dirty_rows(rules, seed, mode, tmp_path):
    need("cc")
    rng, dirty = np.random.default_rng(seed), plant(400, seed).drop(columns="state").astype(str)
    for name, cells in zip(dirty, (NUMBERS, MODES, TRUTHS), strict=True):
        dirty[name] = np.where(rng.random(400) < 0.4, rng.choice(cells, 400), dirty[name])
    dirty.to_csv(path := tmp_path / "dirty.csv", index=False)

    wanted = answers(hider_c.predict(rules, path, on_failed_input=mode))
    assert len(set(wanted)) > 5
    for rows in dirty, dirty.astype("category"), dirty.to_numpy(), pd.read_csv(path):
        assert answers(rules.decide(rows, guess=mode == "guess")) == wanted
    assert answers(hider_c.predict(rules, dirty, on_failed_input=mode)) == wanted
    (module,) = hider_c.export(rules, "python", "plant", tmp_path, on_failed_input=mode)
    with path.open(newline="") as lines:
        assert list(map(runpy.run_path(module)["classify"], csv.DictReader(lines))) == wanted
    hider_c.export(rules, "c", "plant", tmp_path, on_failed_input=mode)
    assert [check.passed for check in hider_c.verify(rules, tmp_path, path).checks] == [True, True]


@pytest.mark.parametrize(
    ("row", "label", "failed"),
    [
        (("50", "run", "FALSE"), "dry", None),
        (("50", " Run ", "0"), "dry", None),
        (("-1", "STOP", "True"), None, "temp"),
        ((-1.0, "STOP", True), None, "temp"),
        (("I/O Timeout", "STOP", "True"), None, "temp"),
        (("50", "Comm Fail", "False"), None, "mode"),
        (("50", "Failed", "False"), "normal", None),
    ],
)
def test_what_they_agree_on(rules, row, label, failed):
    decisions = rules.decide(pd.DataFrame([row], columns=["temp", "mode", "pump"]))
    assert (decisions.label[0], decisions.failed_input[0]) == (label, failed)


def test_verify_feeds_the_exports_raw_cells(rules, tmp_path):
    (path,) = hider_c.export(rules, "python", "plant", tmp_path)
    spy = "    assert inputs['temp'] != -1 or inputs['mode'] != 'run.', 'raw'\n    return _answer("
    path.write_text(path.read_text(encoding="utf-8").replace("    return _answer(", spy), encoding="utf-8")
    (tmp_path / "rows.csv").write_text("temp,mode,pump\n-1,run.,True\n")
    assert "AssertionError: raw" not in str(hider_c.verify(rules, tmp_path))
    assert "AssertionError: raw" in str(hider_c.verify(rules, tmp_path, tmp_path / "rows.csv"))


def test_the_estimator_reads_a_frame_as_the_command_reads_its_file(tmp_path):
    frame = plant().astype({"temp": object})
    frame.loc[::50, "temp"], frame.loc[1::7, "mode"] = "I/O Timeout", frame["mode"].str.lower()
    frame.to_csv(tmp_path / "plant.csv", index=False)
    from_file = hider_c.train(tmp_path / "plant.csv", "state", validate=False).rules
    from_frame = HiderClassifier().fit(frame.drop(columns="state"), frame["state"]).rules_
    assert (from_frame.rules, from_frame.schema.columns) == (from_file.rules, from_file.schema.columns)


def test_no_marker_or_status_word_deletes_a_label():
    labels = ["0", "bad_weld", "Bad Seal", "-9999"] * 5
    table = hider_c.read_table(
        pd.DataFrame({"x": [0.5, 1, 2, 3] * 5, "state": labels}), "state", missing=[0, -9999]
    )
    assert table.to_frame()["state"].tolist() == labels


def test_a_dead_category_and_one_called_failed_have_different_constants(rules, tmp_path):
    header = hider_c.export(rules, "c", "plant", tmp_path)[0].read_text(encoding="utf-8")
    assert "PLANT_MODE_FAILED = 32767\n" in header
    assert 'PLANT_MODE_FAILED_2 = 1, /* "Failed" */' in header


def test_the_model_remembers_the_decimal_mark(tmp_path):
    (tmp_path / "old.csv").write_text("x;state\n" + "1,250;ok\n2,750;high\n" * 10)
    (tmp_path / "new.csv").write_text("x;state\n1,250;ok\n2,750;high\n")
    rules = hider_c.train(tmp_path / "old.csv", "state", decimal=",").rules
    assert hider_c.predict(rules, tmp_path / "new.csv").label.tolist() == ["ok", "high"]
    (module,) = hider_c.export(rules, "python", "plant", tmp_path)
    assert runpy.run_path(module)["classify"]({"x": "1,250"}).label == "ok"


@pytest.mark.parametrize(("names", "normal"), [(("idle", "trip"), "idle"), (("OK", "trip"), None)])
def test_evaluate_keeps_the_normal_class_where_a_fault_is_commoner(names, normal):
    times = pd.date_range("2025-01-01", periods=300, freq="min")
    level = (np.arange(300) % 30 >= 10) + np.random.default_rng(0).random(300) / 10
    log = pd.DataFrame({"time": times, "x": level, "state": np.take(names, level.astype(int))})
    rules = hider_c.train(log, "state", normal=normal).rules
    assert hider_c.evaluate(rules, log).alarms[0].normal == names[0]


def test_a_remembered_good_quality_is_never_applied_to_another_column(tmp_path):
    def export(heading, good):
        lines = (
            f"{tag},2025-01-13 00:{minute:02},{value},{good}\n"
            for minute in range(40)
            for tag, value in (("x", minute % 2), ("state", "ab"[minute % 2]))
        )
        (path := tmp_path / f"{heading}.csv").write_text(f"Tag,Time,Value,{heading}\n" + "".join(lines))
        return path

    rules = hider_c.train(export("Quality", 0), "state", good_quality="0").rules
    assert hider_c.evaluate(rules, export("Quality", 0)).error == 0
    assert hider_c.evaluate(rules, export("OPCQuality", 192)).error == 0
    for heading, code in ("OPCQuality", 0), ("Quality", 192):
        with pytest.raises(InputError, match="--good-quality"):
            hider_c.evaluate(rules, export(heading, code))


def test_predict_gives_a_line_for_a_row_of_empty_cells(rules, tmp_path):
    (tmp_path / "rows.csv").write_text("temp,mode,pump\n58,RUN,True\n,,\n50,STOP,True\n")
    assert hider_c.predict(rules, tmp_path / "rows.csv").label.tolist() == ["hot", None, "normal"]

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from random_models import probing_rows, random_model

from hider_c import InputError, limits, load
from hider_c.model.rule_list import from_json

VERSION_1 = Path(__file__).with_name("version-1.json")
VERSION_2 = Path(__file__).with_name("version-2.json")


def edited(path, value, file=VERSION_1):
    content = place = json.loads(file.read_bytes())
    for key in path[:-1]:
        place = place[key]
    place[path[-1]] = value
    return json.dumps(content).encode()


@pytest.mark.parametrize("path", [VERSION_1, VERSION_2], ids=lambda path: path.stem)
def test_a_released_version_gives_its_answers(path):
    cases = pd.read_csv(path.with_suffix(".csv"))
    rules = load(path)
    decisions = rules.decide(cases)
    assert [each or "-" for each in decisions.label] == cases["decision"].tolist()
    assert decisions.rule.tolist() == cases["rule"].tolist()
    assert [each or "-" for each in decisions.failed_input] == cases["failed_input"].tolist()
    assert rules.predict(cases).tolist() == cases["guess"].tolist()


def test_version_1_opens_whole():
    old, new = json.loads(VERSION_1.read_bytes()), json.loads(load(VERSION_1).to_json())
    dialect = {name: old["schema"].pop(name) for name in ("missing", "good_quality", "max_age")}
    assert new["schema"] == old["schema"] | {"dialect": dialect, "normal": "normal"}
    assert new["rules"] == old["rules"]
    assert new["training"].items() > old["training"].items()
    assert from_json(load(VERSION_1).to_json()) == load(VERSION_1)


def test_version_2_opens_whole():
    assert json.loads(load(VERSION_2).to_json()) == json.loads(VERSION_2.read_bytes())
    assert not load(VERSION_2).is_edited


@pytest.mark.parametrize("seed", range(10))
def test_round_trip(tmp_path, seed):
    rules = random_model(seed)
    rules.save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    assert (loaded, loaded.to_json()) == (rules, rules.to_json())
    assert list(map(type, loaded.schema.classes)) == list(map(type, rules.schema.classes))


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (("format_version",), 3, "format_version.*upgrade"),
        (("format",), "other", "not a model file"),
        (
            ("rules", 0, "conditions", 0, "column"),
            "bed 1 outlte",
            r'conditions\[0\].column.*mean "bed 1 outlet"',
        ),
        (("rules", 0, "conditions", 0, "at_least"), "630", r"rules\[0\].conditions\[0\].at_least"),
        (("rules", 0, "conditions", 0, "at_least"), 1e39, "at_least.*float32"),
        (("rules", 0, "conditions", 0, "at_least"), None, "holds numbers"),
        (("rules", 0, "conditions", 0, "below"), 600, "less than below"),
        (("rules", 0, "conditions", 0, "belwo"), 700, "belwo"),
        (("rules", 0, "conditions", 1, "one_of"), ["runn"], 'one_of.*mean "run"'),
        (("rules", 0, "conditions", 1, "one_of"), [], "at least one"),
        (("rules", 0, "conditions", 1), {"column": "bed 1 outlet", "below": 1}, "more than once"),
        (("rules", 0, "conditions"), [], "only the last"),
        (("rules", 0, "label"), "cold", r"rules\[0\].label"),
        (("rules", 0, "counts"), [1, 1, -1], r"rules\[0\].counts"),
        (("rules",), [], "default rule"),
        (("schema", "columns", 0, "valid_range"), [5, 1], "valid_range"),
        (("schema", "classes"), ["hot", "hot", "normal"], "schema.classes"),
        (("training", "n_rows"), 10**18, "training.n_rows"),
        (("training", "class_weights"), [1, -1, 1], "class_weights"),
    ],
)
def test_a_bad_edit_names_its_field(path, value, message):
    with pytest.raises(InputError, match=f"(?s){message}"):
        from_json(edited(path, value))


def test_an_edited_threshold_prints_as_it_is_tested():
    rules = from_json(edited(("rules", 0, "conditions", 0, "at_least"), 612.123456789))
    assert "612.1235 " in str(rules)


def test_a_byte_order_mark_is_no_damage():
    assert from_json(b"\xef\xbb\xbf" + VERSION_1.read_bytes().replace(b"\n", b"\r\n")) == load(VERSION_1)


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: content[:-30],
        lambda content: b"",
        lambda content: content.decode().encode("utf-16"),
        lambda content: content.replace(b"normal", b"norm\xff"),
        lambda content: content.replace(b'"at_least"', b'"at_least": 1, "at_least"', 1),
        lambda content: content.replace(b'"rules"', b'"x": ' + b"[" * 10**6, 1),
        lambda content: content.replace(b"630.1", b"9" * 5000),
    ],
)
def test_a_damaged_file_is_refused_by_name(tmp_path, damage):
    (tmp_path / "model.json").write_bytes(damage(VERSION_1.read_bytes()))
    with pytest.raises(InputError, match=r"model\.json: "):
        load(tmp_path / "model.json")


def test_size_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_MODEL_BYTES", 100)
    with pytest.raises(InputError, match="at most"):
        load(VERSION_1)


def paths(content, path=()):
    keys = content if isinstance(content, dict) else range(len(content)) if isinstance(content, list) else ()
    return [each for key in keys for each in [(*path, key), *paths(content[key], (*path, key))]]


SCALARS = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=4)
    | st.sampled_from(["run", "mode"])
)


@settings(max_examples=int(os.environ.get("HIDER_FUZZ", 400)), derandomize=True, deadline=None, database=None)
@given(st.sampled_from(paths(json.loads(VERSION_1.read_bytes()))), SCALARS | st.lists(SCALARS, max_size=3))
def test_any_edit_works_or_is_refused(path, value):
    try:
        rules = from_json(edited(path, value))
    except InputError:
        return
    shares = rules.predict_proba(probing_rows(rules, 0, n_rows=20))
    assert shares.sum(axis=1) == pytest.approx(1)
    assert len(str(rules).splitlines()) == 2 * rules.n_rules - 1
    assert from_json(rules.to_json()) == rules


@settings(max_examples=int(os.environ.get("HIDER_FUZZ", 400)), derandomize=True, deadline=None, database=None)
@given(st.sampled_from(paths(json.loads(VERSION_2.read_bytes()))), SCALARS | st.lists(SCALARS, max_size=3))
def test_any_edit_of_a_model_of_a_log_works_or_is_refused(path, value):
    cases = pd.read_csv(VERSION_2.with_suffix(".csv"))
    with suppress(InputError):
        rules = from_json(edited(path, value, VERSION_2))
        assert from_json(rules.to_json()) == rules
        assert len(rules.decide(cases).rule) == len(rules.predict(cases)) == len(cases)


@pytest.mark.skipif(sys.platform == "win32", reason="needs /dev/stdout")
def test_saving_to_standard_output_keeps_the_log_behind_it(tmp_path):
    log = tmp_path / "log"
    log.write_bytes(b"earlier\n")
    with log.open("ab") as stream:
        program = f"import hider_c; hider_c.load({str(VERSION_1)!r}).save('/dev/stdout')"
        subprocess.run([sys.executable, "-c", program], stdout=stream, check=True)
    assert log.read_bytes() == b"earlier\n" + load(VERSION_1).to_json()


def test_a_failed_save_leaves_the_earlier_file(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "model.json").write_text("earlier")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(InputError, match="No space"):
        load(VERSION_1).save(tmp_path / "model.json")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]

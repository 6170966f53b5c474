import ast
import json
import runpy

import numpy as np
import pandas as pd
import pytest
from codegen.boards import run
from codegen.harness import (
    DEBOUNCE_IN,
    DEBOUNCE_OUT,
    DEBOUNCE_READINGS,
    MODES,
    assert_agrees,
    awkward_model,
    library_answers,
    model_shapes,
    need,
    plant_model,
    two_level_model,
)
from random_models import LABEL_SETS, model_of, random_model, random_tree

from hider_c.codegen import export, generate
from hider_c.codegen.running import LoadedPython, readings
from hider_c.codegen.vectors import edge_vectors
from hider_c.model.rules import Condition
from hider_c.table.schema import CategoricalColumn

MODELS = model_shapes() | {"awkward": awkward_model()} | {f"seed {n}": random_model(n) for n in range(5, 20)}


def module_of(rules, folder, **options):
    return runpy.run_path(export(rules, "python", "model", folder, **options)[0])


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("rules", MODELS.values(), ids=MODELS)
def test_agrees_with_the_library(rules, mode, tmp_path):
    (path,) = export(rules, "python", "model", tmp_path, on_failed_input=mode)
    assert_agrees(LoadedPython(path), rules, mode, n_rows=500)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", ["mixed", "default_only", "awkward", "seed 7", "seed 8", "seed 9"])
def test_agrees_on_micropython(name, mode, tmp_path):
    need("micropython")
    rules = MODELS[name]
    export(rules, "python", "model", tmp_path, on_failed_input=mode, debounce=1)
    vectors = edge_vectors(rules)
    # Numbers go as text, since JSON has no NaN. That is also how the csv module would give them.
    rows = ([each if each is None else str(each) for each in row.values()] for row in readings(vectors))
    lines = (json.dumps(each, ensure_ascii=False) for each in (list(rules.inputs.positions), *rows))
    (tmp_path / "rows").write_text("\n".join(lines), encoding="utf-8")
    script = (
        "import json, model\n"
        "rows = map(json.loads, open('rows'))\n"
        "names, state = next(rows), model.Debounce()\n"
        "for row in rows: print(json.dumps(list(state.update(model.classify(dict(zip(names, row)))))))"
    )
    printed = run("micropython", "-c", script, cwd=tmp_path).split("\n")[:-1]
    assert [tuple(json.loads(line)) for line in printed] == library_answers(rules, vectors, mode)


def test_thousands_of_rules_load(tmp_path):
    rules = random_tree(0, 4000, n_numbers=3)
    classify = module_of(rules, tmp_path)["classify"]
    rows = np.random.default_rng(0).random((20, 3))
    answers = [classify(dict(zip(["x0", "x1", "x2"], row, strict=True))) for row in rows]
    assert answers == library_answers(rules, rows, "undecided")


def test_it_needs_only_what_micropython_has():
    tree = ast.parse(generate(awkward_model(), "python", "model")["model.py"])
    imports = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    assert [node.module for node in imports] == ["array", "collections"]


@pytest.mark.parametrize("classes", LABEL_SETS)
def test_labels_come_back_as_given(classes, tmp_path):
    result = module_of(model_of([], [([], classes[1])], classes), tmp_path)["classify"]({})
    assert result._asdict() == {"label": classes[1], "rule": 1, "failed_input": None}
    assert type(result.label) is type(classes[1])


@pytest.mark.parametrize("dead", [None, np.nan, np.inf, pd.NA, "I/O Timeout", "", 1e300, 10**400, -1, [1]])
def test_a_dead_sensor_is_undecided_only_where_it_matters(dead, tmp_path):
    classify = module_of(plant_model(), tmp_path)["classify"]
    assert classify({"T inlet": dead, "Mode": "auto", "FIC-101.PV": 0}) == (None, 1, "T inlet")
    assert classify({"T inlet": dead, "Mode": "purge", "FIC-101.PV": 0}) == ("normal", 3, None)
    assert classify({"T inlet": 400, "Mode": dead, "FIC-101.PV": 0}) == (None, 1, "Mode")
    assert classify({"T inlet": 500}) == (None, 2, "FIC-101.PV")


def test_inputs_are_rounded_to_float32_once(tmp_path):
    rules = plant_model()
    classify = module_of(rules, tmp_path)["classify"]
    frame = pd.DataFrame(
        {"T inlet": 500.0, "Mode": "auto", "FIC-101.PV": np.linspace(1200.0998, 1200.1001, 50)}
    )
    answers = [classify(row) for _, row in frame.iterrows()]
    assert answers == library_answers(rules, frame, "undecided")
    assert {answer.label for answer in answers} == {"normal", "surge"}


def test_categories_are_named_as_in_training(tmp_path):
    known = ("3", "2.5", "True", "None", "nan", "other")
    rules = model_of(
        [CategoricalColumn("c", known)], [([Condition("c", one_of=known[:5])], 1), ([], 0)], [0, 1]
    )
    classify = module_of(rules, tmp_path)["classify"]
    for value in 3, 3.0, "3", np.int8(3), np.float32(3), 2.5, True, np.True_, "None", "nan", "TRUE":
        assert classify({"c": value}) == (1, 1, None)
    for value in None, np.nan, np.float32("nan"), np.inf, 4, "Another":
        assert classify({"c": value}) == (None, 1, "c")


def test_debounce(tmp_path):
    module = module_of(two_level_model(), tmp_path, debounce=3)
    state = module["Debounce"]()
    steady = [state.update(module["classify"]({"level": DEBOUNCE_READINGS[each]})) for each in DEBOUNCE_IN]
    assert "".join(each.label or "?" for each in steady) == DEBOUNCE_OUT


def test_booleans_may_come_as_numbers(tmp_path):
    rules = [([Condition("on", one_of=("True",))], "up"), ([], "down")]
    model = model_of([CategoricalColumn("on", ("False", "True"))], rules, ("down", "up"))
    classify = module_of(model, tmp_path)["classify"]
    for reading, label in (True, "up"), (1, "up"), (0.0, "down"), (2, None):
        assert classify({"on": reading}).label == model.decide([[reading]]).label[0] == label


def test_it_refuses_to_load_where_floats_have_30_bits(tmp_path, monkeypatch):
    (path,) = export(plant_model(), "python", "m", tmp_path)

    def short_array(code, numbers):
        return (np.array(numbers, dtype=code).view(np.uint32) & ~np.uint32(3)).view(code).tolist()

    monkeypatch.setattr("array.array", short_array)
    with pytest.raises(ImportError, match="32"):
        runpy.run_path(path)

"""Every dialect of Structured Text, run by its own rules."""

from pathlib import Path

import blark
import l5x
import numpy as np
import pytest
from codegen.harness import (
    DEBOUNCE_IN,
    DEBOUNCE_OUT,
    DEBOUNCE_READINGS,
    MODES,
    assert_agrees,
    assert_steps_agree,
    awkward_model,
    model_shapes,
    plan_of,
    plant_model,
    two_level_model,
)
from codegen.st_machine import FunctionBlock, declared
from plcopen import Project
from random_logs import random_log_model
from random_models import model_of, random_model
from xsdata.formats.dataclass.parsers import XmlParser

from hider_c import InputError, export
from hider_c.codegen import generate
from hider_c.codegen.running import readings
from hider_c.model.rules import Condition
from hider_c.table.schema import NumericColumn

EVERY_DIALECT = pytest.mark.parametrize("dialect", ["st", "plcopen", "scl", "l5x"])
IMPORTED = pytest.mark.parametrize("dialect", ["plcopen", "scl", "l5x"])
MODELS = {
    "mixed": random_model(7, n_rules=12, n_numbers=3),
    "categories": model_shapes()["categories"],
    "default_only": model_shapes()["default_only"],
    "awkward": awkward_model(),
}


def blocks_of(rules, dialect, **options):
    classifier, *tests = generate(rules, dialect, "model", **options).values()
    block = FunctionBlock(classifier, dialect)
    return block, *(FunctionBlock(text, dialect, tested=block) for text in tests)


def classifier_of(rules, dialect, mode="undecided", *, marks_nan=True):
    """Pins are found by their order, since a dialect may shorten their names."""
    block, plan = blocks_of(rules, dialect, on_failed_input=mode)[0], plan_of(rules, mode)
    block.traps_nan = marks_nan or dialect != "st"
    pins = [name for name, section in block.sections.items() if section == "VAR_INPUT"]
    labels = {code.value: label for label, code in [*plan.classes.items(), (None, plan.undecided)]}
    names = {read.constant.value: read.column.name for read in plan.inputs} | {plan.no_input.value: None}
    answer = ["out_label" if dialect == "scl" else "label", "rule", "failed_input"]
    answer[:2] = ["steady_label", "steady_rule"] if rules.alarm_filter else answer[:2]

    def call(row, elapsed_ms):
        values = [row[read.column.name] for read in plan.numbers]
        values += [
            read.categories.get(row[read.column.name], read.unknown).value for read in plan.categoricals
        ]
        values += [marks_nan and np.isnan(value) for value in values[: len(plan.numbers)]]
        outputs = block(**dict(zip(pins, [*values, elapsed_ms], strict=False)))
        label, rule, failed = (outputs[name] for name in answer)
        return labels[label], rule, names[failed]

    def run(calls, is_stepped):
        elapsed = calls.elapsed_ms.view(np.int32).tolist() if is_stepped else [0] * len(calls.table)
        return list(map(call, readings(calls.table), elapsed, strict=True))

    return run


@EVERY_DIALECT
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("rules", MODELS.values(), ids=MODELS)
def test_agrees_with_the_library(rules, mode, dialect):
    assert_agrees(classifier_of(rules, dialect, mode), rules, mode, n_rows=100, denormals=False)


@pytest.mark.parametrize("seed", range(5))
def test_plain_text_is_exact_on_the_smallest_and_largest_numbers(seed):
    rules = random_model(seed)
    assert_agrees(classifier_of(rules, "st"), rules, n_rows=300)


@EVERY_DIALECT
@pytest.mark.parametrize("seed", range(6))
def test_steps_agree_with_the_library(seed, dialect):
    rules, mode = random_log_model(seed), MODES[seed // 2 % 2]
    assert_steps_agree(classifier_of(rules, dialect, mode), rules, mode, n_calls=600)


@pytest.mark.parametrize("dialect", ["st", "scl", "l5x"])
def test_a_nan_that_is_not_marked_bad_has_failed_too(dialect):
    rules = random_log_model(1)
    assert_steps_agree(classifier_of(rules, dialect, marks_nan=False), rules, n_calls=300)


@EVERY_DIALECT
def test_debounce(dialect):
    block = blocks_of(two_level_model(), dialect, debounce=3)[0]
    steady = [block(in_level=DEBOUNCE_READINGS[each])["steady_label"] for each in DEBOUNCE_IN]
    assert "".join("ab?"[code] for code in steady) == DEBOUNCE_OUT


def outcome(selftest):
    for _ in range(500):
        outputs = selftest()
    assert outputs["finished"]
    return outputs["passed"], outputs["wrong_vector"]


@IMPORTED
@pytest.mark.parametrize("rules", [plant_model(), MODELS["mixed"], *map(random_log_model, range(3))])
def test_the_selftest_passes(rules, dialect):
    assert outcome(blocks_of(rules, dialect)[1]) == (True, 0)


@IMPORTED
def test_the_selftest_fails_if_a_threshold_moves_one_step(dialect):
    classifier, selftest = generate(plant_model(), dialect, "model").values()
    moved = FunctionBlock(classifier.replace("1200.1", "1200.1001"), dialect)
    passed, wrong_vector = outcome(FunctionBlock(selftest, dialect, tested=moved))
    assert not passed
    assert wrong_vector > 0


def test_logix_clears_its_state_on_a_restart():
    """Its tags survive a power cycle."""
    block = blocks_of(two_level_model(), "l5x", debounce=2)[0]
    assert [block(in_level=10)["steady_label"] for _ in range(2)] == [-1, 1]
    block.routines["Prescan"]()
    assert block(in_level=10)["steady_label"] == -1


@pytest.mark.parametrize("dialect", ["scl", "l5x"])
def test_a_threshold_that_the_controller_would_take_as_zero_is_refused(dialect):
    rules = model_of([NumericColumn("x")], [([Condition("x", below=1e-40)], "a"), ([], "b")], "ab")
    with pytest.raises(InputError, match="too small"):
        generate(rules, dialect, "model")


def test_an_independent_parser_takes_the_plain_text():
    # blark is slow, so this takes only the texts that mean something in Structured Text.
    texts = [
        "(* a",
        "a *) b",
        "{pragma}",
        "a//b",
        "line\nbreak",
        "END_IF",
        "__both__",
        "温度",
        "2nd",
        "it's",
        "",
    ]
    for rules in awkward_model(texts), random_log_model(1, n_signals=2, n_rules=3):
        parsed = blark.parse_source_code(generate(rules, "st", "model")["model.st"])
        assert parsed.exception is None
        assert len(parsed.transform().items) == 1


def test_an_independent_parser_takes_the_plcopen_file(tmp_path):
    for path in export(awkward_model(), "plcopen", "model", tmp_path, flavour="beremiz"):
        (pou,) = XmlParser().from_path(path, Project).types.pous.pou
        assert (pou.name, pou.pou_type.value) in {
            (name, "functionBlock") for name in ("FB_model", "FB_model_test")
        }


def test_the_flavours_differ_only_in_their_wrapper():
    codesys, beremiz = (
        generate(awkward_model(), "plcopen", "model", flavour=flavour)["model.xml"]
        for flavour in ("codesys", "beremiz")
    )
    assert "tc6_0200" in codesys
    assert "tc6_0201" in beremiz
    one, other = declared(codesys, "plcopen"), declared(beremiz, "plcopen")
    assert one[:2] == other[:2]
    assert one[2]["Logic"].partition("\n *)\n")[2] == other[2]["Logic"].partition("\n *)\n")[2] != ""


def test_an_independent_parser_takes_the_logix_file(tmp_path):
    path = export(awkward_model(), "l5x", "model", tmp_path)[0]
    assert l5x.Project(str(path)).doc.get("TargetName") == "FB_model"


@pytest.mark.parametrize("dialect", ["scl", "l5x"])
def test_windows_tools_get_a_byte_order_mark_and_their_own_line_ends(dialect, tmp_path):
    content = Path(export(plant_model(), dialect, "model", tmp_path)[0]).read_bytes()
    assert content.startswith(b"\xef\xbb\xbf")
    assert content.count(b"\n") == content.count(b"\r\n") > 0

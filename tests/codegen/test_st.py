import pytest
from codegen.harness import (
    DEBOUNCE_IN,
    DEBOUNCE_OUT,
    DEBOUNCE_READINGS,
    MODES,
    assert_agrees,
    awkward_model,
    model_shapes,
    plan_of,
    two_level_model,
)
from codegen.st_machine import FunctionBlock
from random_models import random_model

from hider_c.codegen import generate
from hider_c.codegen.running import readings

MODELS = {
    "mixed": random_model(3, n_rules=6, max_tests=2),
    "other mixed": random_model(4, n_rules=4, max_tests=3),
    "default_only": model_shapes()["default_only"],
}


def classifier_of(rules, mode):
    block = FunctionBlock(generate(rules, "st", "model", on_failed_input=mode)["model.st"])
    plan = plan_of(rules, mode)

    def constant(each):
        return block.values[each.identifier.lower()]

    labels = {constant(each): label for label, each in [*plan.classes.items(), (None, plan.undecided)]}
    names = {constant(each.constant): each.column.name for each in plan.inputs} | {
        constant(plan.no_input): None
    }

    def classify(row):
        inputs = {}
        for each in plan.inputs:
            value = row[each.column.name]
            inputs[f"in_{each.member}"] = (
                constant(each.categories.get(value, each.unknown)) if each.categories else value
            )
        outputs = block(**inputs)
        return labels[outputs["label"]], outputs["rule"], names[outputs["failed_input"]]

    return lambda table: [classify(row) for row in readings(table)]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("rules", MODELS.values(), ids=MODELS)
def test_agrees_with_the_library(rules, mode):
    assert_agrees(classifier_of(rules, mode), rules, mode, n_rows=300)


def test_any_name_is_safe():
    # blark is slow, so this takes only the texts that mean something in Structured Text.
    rules = awkward_model(
        [
            "(* a",
            "a *) b",
            "{pragma}",
            "a//b",
            "line\nbreak",
            "END_IF",
            "__both__",
            "Temp",
            "TEMP",
            "温度",
            "2nd",
            "it's",
            "",
        ]
    )
    assert_agrees(classifier_of(rules, "undecided"), rules, n_rows=10)


def test_debounce():
    block = FunctionBlock(generate(two_level_model(), "st", "m", debounce=3)["m.st"])
    steady = [block(in_level=DEBOUNCE_READINGS[each])["steady_label"] for each in DEBOUNCE_IN]
    assert "".join("ab?"[code] for code in steady) == DEBOUNCE_OUT

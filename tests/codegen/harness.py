"""What the tests of every target share."""

import platform
import shutil
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pytest
from codegen.boards import run
from random_logs import rough_calls
from random_models import model_of, probing_rows, random_model

from hider_c.codegen import export
from hider_c.codegen.expected import Expected
from hider_c.codegen.plan import make_plan
from hider_c.codegen.running import CompiledC
from hider_c.codegen.sequences import Calls
from hider_c.codegen.vectors import edge_vectors
from hider_c.model.rules import Condition
from hider_c.table.schema import CategoricalColumn, NumericColumn

STRICT = ["-Wall", "-Wextra", "-Wconversion", "-Wdouble-promotion", "-Wshadow", "-pedantic", "-Werror"]
MODES = ["undecided", "guess"]
BOTH_FORMS = pytest.mark.parametrize("compact", [False, True], ids=["chain", "table"])
X86_BUILDS = [
    "gcc -std=c99 -O2 -mfpmath=387",
    "gcc -std=gnu99 -O3 -mfpmath=387 -ffast-math",
    "gcc -std=c99 -O0 -m32",
]
BUILDS = [
    "gcc -std=c99 -O0",
    "gcc -O3 -ffast-math",  # Linking with this flag also makes the CPU flush denormals to zero.
    "gcc -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fshort-enums",
    "clang -O3 -ffast-math",
    "g++ -x c++ -O2",
    *(X86_BUILDS if platform.machine() == "x86_64" else []),
]

AWKWARD_TEXTS = [
    *("FIC-101.PV", "T inlet (°C)", "2nd bed", "温度", "压力", "Temp", "temp", "TEMP", "t.e", "t-e", "t_e"),
    *("a*/b", "/* a", "a//b", "??/", "what??", "(* a", "a *) b", "{pragma}", "line\nbreak", "cr\rhere"),
    *("trailing\\", '"quoted"', "it's", '"""', "nul\0byte", "\u202ereversed", "\u2028", "{{ 7 * 7 }}", "%s"),
    *(
        "switch",
        "NULL",
        "class",
        "None",
        "none",
        "input",
        "inputs",
        "undecided",
        "failed",
        "errno",
        "int32_t",
    ),
    *("END_IF", "__both__", "", " ", "+", "-", "SP", "x" * 300, "x" * 301, "é" * 5000, "🔥", "coding: utf-7"),
    *("]]>", "<b>&amp;", "END_VAR", "x : REAL;"),
    "*/ int main(void) { return 1; } /*",
]

# Three answers change the label. "?" is undecided, which shows at once and pauses the count.
DEBOUNCE_IN = "aaaabbabbba?aa?b?b?b"
DEBOUNCE_OUT = "??aaaaaaabb?ba?a?a?b"
DEBOUNCE_READINGS = {"a": 0.0, "b": 10.0, "?": 1000.0}


def need(*tools):
    for tool in tools:
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not installed")


def plant_model(threshold=412.5):
    columns = [
        NumericColumn("T inlet", "°C", (0.0, 900.0)),
        NumericColumn("Unread", "", (0.0, 1.0)),
        CategoricalColumn("Mode", ("auto", "manual", "purge")),
        NumericColumn("FIC-101.PV", "Nm3/h", (-10.0, 5000.0)),
    ]
    rules = [
        ([Condition("T inlet", below=threshold), Condition("Mode", one_of=("auto",))], "cold bed"),
        ([Condition("FIC-101.PV", at_least=1200.1)], "surge"),
        ([], "normal"),
    ]
    return model_of(columns, rules, ["cold bed", "normal", "surge"])


def two_level_model():
    rules = [([Condition("level", below=5.0)], "a"), ([], "b")]
    return model_of([NumericColumn("level", "", (0.0, 10.0))], rules, "ab")


def awkward_model(texts=AWKWARD_TEXTS):
    """Each text is a number's name and unit, a category and a class."""
    columns = [NumericColumn(text, text, (0.0, 9.0)) for text in texts]
    columns += [CategoricalColumn(name, tuple(texts)) for name in ("Class", "Input", "*/?\\")]
    rules = [
        ([Condition(text, at_least=5.0), Condition(columns[-1 - index % 3].name, one_of=(text,))], text)
        for index, text in enumerate(texts)
    ]
    return model_of(columns, [*rules, ([], texts[0])], texts)


def model_shapes():
    """Between them, these take every branch of the templates that a short list can."""
    return {
        "mixed": random_model(0, n_rules=14),
        "numbers": random_model(3, n_categoricals=0),
        "categories": random_model(2, n_numbers=0),
        "one_test": two_level_model(),
        "default_only": random_model(1, n_rules=0),
    }


def plan_of(rules, mode="undecided", name="model"):
    return make_plan(rules, name, guess=mode == "guess", delays=rules.alarm_filter)


def compiled(rules, folder, mode="undecided", compiler=("cc", "-O1"), compact=False):
    need(compiler[0])
    export(rules, "c", "model", folder, on_failed_input=mode, compact=compact)
    return CompiledC(plan_of(rules, mode), folder, Path(mkdtemp(dir=folder)), compiler)


def library_answers(rules, table, mode):
    return list(zip(*(each.tolist() for each in rules.decide(table, guess=mode == "guess")), strict=True))


def assert_agrees(classifier, rules, mode="undecided", n_rows=2000, *, denormals=True):
    for table in edge_vectors(rules), probing_rows(rules, 0, n_rows):
        for values in () if denormals else table.values:
            values[abs(values) < np.finfo(np.float32).tiny] = 0
        assert classifier(Calls(table, None), False) == library_answers(rules, table, mode)


def assert_steps_agree(classifier, rules, mode="undecided", n_calls=1500):
    calls = rough_calls(rules, 0, n_calls)
    expected = Expected(plan_of(rules, mode), calls, is_stepped=True).answers
    assert len(set(expected)) > 3
    assert classifier(calls, True) == expected


def run_program(folder, source, *others):
    """Build a C program under the strict warnings, and return what it prints."""
    need("cc")
    (folder / "main.c").write_text(source)
    run("cc", "-std=c99", *STRICT, "main.c", *others, "-o", "main", cwd=folder)
    return run(folder / "main")

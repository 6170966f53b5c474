import re
from pathlib import Path

import pytest
from codegen.boards import run
from codegen.harness import (
    AWKWARD_TEXTS,
    BOTH_FORMS,
    BUILDS,
    DEBOUNCE_IN,
    DEBOUNCE_OUT,
    MODES,
    STRICT,
    assert_agrees,
    awkward_model,
    compiled,
    model_shapes,
    need,
    plant_model,
    run_program,
    two_level_model,
)
from random_logs import random_log_model
from random_models import AWKWARD_NUMBERS, model_of, random_model, random_tree

from hider_c import load
from hider_c.codegen import export, generate
from hider_c.model.rules import Condition
from hider_c.table.schema import CategoricalColumn, NumericColumn

ROOT = Path(__file__).parents[2]


def edge_model():
    """A threshold at each awkward float, in both directions."""
    columns = [NumericColumn(name, "", (-3.2e38, 3.2e38)) for name in "xy"]
    cuts = sorted([*AWKWARD_NUMBERS, 0.1, -0.1, 412.3])
    rules = [
        ([Condition("x", below=low), Condition("y", at_least=high)], "a")
        for low, high in zip(cuts, reversed(cuts), strict=True)
    ]
    return model_of(columns, [*rules, ([], "b")], "ab")


@pytest.fixture(scope="module")
def every_shape(tmp_path_factory):
    """A folder with every kind of model under every option."""
    folder = tmp_path_factory.mktemp("shapes")
    for shape, rules in model_shapes().items():
        export(rules, "c", shape, folder)
        export(rules, "c", f"{shape}_guess", folder, on_failed_input="guess", debounce=3)
        for mode in MODES:
            export(rules, "c", f"{shape}_table_{mode}", folder, on_failed_input=mode, compact=True)
            (folder / f"{shape}_table_{mode}_selftest.c").unlink()  # The chain's is the same.
    export(awkward_model(), "c", "awkward", folder)
    export(edge_model(), "c", "edges", folder)
    export(random_log_model(1, n_signals=8), "c", "signals", folder)
    export(random_log_model(2), "c", "signals_table", folder, on_failed_input="guess", compact=True)
    export(random_log_model(0, n_signals=1), "c", "difference", folder)
    export(random_log_model(4, n_signals=0), "c", "clock", folder)
    return folder


@pytest.mark.parametrize("mode", MODES)
@BOTH_FORMS
@pytest.mark.parametrize("seed", range(8))
def test_random_models_agree_with_the_library(seed, mode, compact, tmp_path):
    rules = random_model(seed, n_numbers=seed, n_rules=5 + 3 * seed)
    assert_agrees(compiled(rules, tmp_path, mode, compact=compact), rules, mode)


@pytest.mark.parametrize("build", BUILDS)
@BOTH_FORMS
def test_no_compiler_flag_changes_an_answer(build, compact, tmp_path):
    for rules, mode in (edge_model(), "undecided"), (random_model(4, n_rules=20), "guess"):
        classifier = compiled(rules, tmp_path, mode, build.split(), compact)
        assert_agrees(classifier, rules, mode)
    assert classifier.selftest() == 0


@BOTH_FORMS
def test_compilers_without_gnu_builtins_get_the_same_answers(compact, tmp_path):
    need("clang")
    export(edge_model(), "c", "model", tmp_path, compact=compact)
    run(
        "clang",
        "-U__GNUC__",
        "-O2",
        *STRICT,
        "-ffreestanding",
        "-c",
        "model.c",
        "model_selftest.c",
        cwd=tmp_path,
    )
    run("clang", "model.o", "model_selftest.o", "-o", "selftest", cwd=tmp_path)
    assert run(tmp_path / "selftest") == ""


@pytest.mark.parametrize(
    "compiler",
    [
        "gcc -std=c99 -O2",
        "gcc -std=gnu2x -O0",
        "clang -std=c99 -O1",
        "g++ -x c++ -std=c++11 -fsyntax-only",
        "clang++ -x c++ -std=c++20 -fsyntax-only",
        "avr-gcc -mmcu=atmega328p -std=c99 -Os",
        "avr-g++ -mmcu=atmega328p -x c++ -std=gnu++11 -fsyntax-only",
        "arm-none-eabi-gcc -std=c99 -fsyntax-only",
    ],
)
def test_no_warnings(compiler, every_shape, tmp_path):
    need(compiler.split()[0])
    assert run(*compiler.split(), *STRICT, "-c", *every_shape.glob("*.c"), cwd=tmp_path) == ""


def test_no_misra_findings(every_shape):
    need("cppcheck")
    # The addon takes a second or so for each file, so these are the fewest that hold every construct.
    sources = "mixed_guess one_test default_only awkward mixed_table_guess"
    sources += " categories_table_undecided signals signals_selftest signals_table"
    assert not any("suppress" in path.read_text(encoding="utf-8") for path in every_shape.glob("*.[ch]"))
    cppcheck = "cppcheck", "-q", "--std=c99", "--enable=style", "--addon=misra", "--error-exitcode=1"
    assert run(*cppcheck, *(f"{each}.c" for each in sources.split()), cwd=every_shape) == ""


def test_code_is_freestanding_and_keeps_no_state(every_shape, tmp_path):
    need("gcc", "nm")
    sources = [path for path in every_shape.glob("*.c") if "_selftest" not in path.name]
    run("gcc", "-O0", "-ffreestanding", "-fno-pie", "-fno-stack-protector", "-c", *sources, cwd=tmp_path)
    kinds = {line.split()[2] for line in run("nm", "-AP", *tmp_path.glob("*.o")).splitlines()}
    assert kinds == {"T", "t", "r"}  # Code and constants: nothing undefined and nothing writable.
    text = "".join(generate(model_shapes()["mixed"], "c", "model").values())
    assert "double" not in text
    assert set(re.findall("#include <(.*)>", text)) == {"stdbool.h", "stddef.h", "stdint.h", "avr/pgmspace.h"}


def test_the_code_shows_the_users_names_units_thresholds_and_counts():
    header, source, _ = generate(plant_model(), "c", "acid").values()
    assert '    float t_inlet; /* "T inlet", °C */\n    float fic_101_pv;' in header
    assert "unread" not in header.lower()
    assert (
        '    if (acid_below(&x[ACID_INPUT_T_INLET], 412.5f) && /* "T inlet", °C */\n'
        "        ((in->mode == ACID_MODE_AUTO) || acid_failed(&x[ACID_INPUT_MODE]))) {\n"
        "        /* Right on 9 of 11 training rows. */\n"
        "        result.rule = 1U;\n"
        "        result.label = ACID_CLASS_COLD_BED;\n"
        "    } else if (acid_at_least(&x[ACID_INPUT_FIC_101_PV], 1200.1f)) {"
    ) in source


def test_stray_category_values_and_a_zeroed_one_are_failed_inputs(tmp_path):
    export(plant_model(), "c", "acid", tmp_path)
    source = """#include <stdio.h>
        #include "acid.h"
        int main(void) {
            static const int raw[] = {1, 0, 4, -1, 257, ACID_MODE_FAILED};
            for (int i = 0; i < 6; i++) {
                acid_inputs_t in = {400.0f, 0.0f, (acid_mode_t)raw[i]};
                acid_result_t result = acid_classify(&in);
                printf("%s/%s,", acid_label_text(result.label), acid_input_text(result.failed_input));
            }
            return 0;
        }"""
    assert run_program(tmp_path, source, "-fshort-enums", "acid.c") == "cold bed/," + "/Mode," * 5


def test_whole_number_labels_and_categories_are_their_own_codes(tmp_path):
    rules = [([Condition("gear", one_of=("5",))], 20), ([], -1)]
    export(model_of([CategoricalColumn("gear", ("0", "10", "5"))], rules, [-1, 20]), "c", "box", tmp_path)
    source = """#include <stdio.h>
        #include "box.h"
        int main(void) {
            for (int gear = 0; gear <= 5; gear++) {
                box_inputs_t in = {(box_gear_t)gear};
                printf("%d ", (int)box_classify(&in).label);
            }
            return 0;
        }"""
    assert run_program(tmp_path, source, "box.c") == "-1 -2 -2 -2 -2 20 "


def test_any_name_is_safe_and_comes_back_as_given(tmp_path):
    rules = awkward_model()
    assert_agrees(compiled(rules, tmp_path), rules)
    source = f"""#include <errno.h>
        #include <math.h>
        #include <stdio.h>
        #include "model.h"
        int main(void) {{
            for (int i = 0; i < {len(AWKWARD_TEXTS)}; i++) {{
                for (const char *c = model_label_text((model_class_t)i); *c; c++) printf("%02x", *c & 255);
                puts("");
            }}
            return 0;
        }}"""
    texts = [bytes.fromhex(line).decode() for line in run_program(tmp_path, source, "model.c").splitlines()]
    assert texts == [text[:1000].partition("\0")[0] for text in AWKWARD_TEXTS]


@pytest.mark.parametrize("includes", ["a.h a.h b.h", "a.c b.c"])
def test_two_models_share_a_program_or_even_a_file(includes, tmp_path):
    export(plant_model(412.5), "c", "a", tmp_path, debounce=2)
    export(plant_model(300.0), "c", "b", tmp_path, debounce=2, compact=True)
    source = "".join(f'#include "{each}"\n' for each in includes.split())
    source += """#include <stdio.h>
        int main(void) {
            a_inputs_t a = {400.0f, 0.0f, A_MODE_AUTO};
            b_inputs_t b = {400.0f, 0.0f, B_MODE_AUTO};
            return printf("%d %d", a_classify(&a).rule, b_classify(&b).rule) < 0;
        }"""
    assert run_program(tmp_path, source, *(["a.c", "b.c"] if "h" in includes else [])) == "1 3"


def test_debounce(tmp_path):
    export(two_level_model(), "c", "m", tmp_path, debounce=3)
    source = f"""#include <stdio.h>
        #include "m.h"
        int main(void) {{
            static m_debounce_t state;
            for (const char *c = "{DEBOUNCE_IN}"; *c; c++) {{
                m_inputs_t in = {{*c == 'a' ? 0.0f : *c == 'b' ? 10.0f : 1000.0f}};
                m_result_t steady = m_debounce(&state, m_classify(&in));
                if ((steady.failed_input == M_INPUT_LEVEL) != (*c == '?')) return 1;
                putchar(steady.label == M_UNDECIDED ? '?' : *m_label_text(steady.label));
            }}
            return 0;
        }}"""
    assert run_program(tmp_path, source, "m.c") == DEBOUNCE_OUT


@pytest.mark.parametrize(
    "make",
    [
        pytest.param(lambda: random_model(1, n_rules=0), id="only the default rule"),
        pytest.param(lambda: random_model(0, n_numbers=400, n_rules=105, max_tests=8), id="300 inputs"),
        pytest.param(
            lambda: random_model(0, n_categoricals=0, n_rules=280, max_tests=2, classes=range(300)),
            id="300 classes",
        ),
    ],
)
@BOTH_FORMS
def test_extreme_models(make, compact, tmp_path):
    rules = make()
    classifier = compiled(rules, tmp_path, compiler=["cc", "-O0", *STRICT], compact=compact)
    assert_agrees(classifier, rules)
    assert classifier.selftest() == 0


def test_thousands_of_rules_become_a_table(tmp_path):
    rules = random_tree(0, 2000, n_numbers=3)
    assert_agrees(compiled(rules, tmp_path, compiler=["cc", "-O2", *STRICT]), rules)
    assert "model_test_t tests[" in (tmp_path / "model.c").read_text(encoding="utf-8")


def test_a_huge_set_of_categories(tmp_path):
    names = tuple(f"lot {index}" for index in range(10_000))
    rules = [([Condition("lot", one_of=names[::3])], "a"), ([Condition("lot", one_of=names[99:])], "b")]
    model = model_of([CategoricalColumn("lot", names)], [*rules, ([], "c")], "abc")
    assert_agrees(compiled(model, tmp_path, compiler=["cc", "-O2", *STRICT]), model)


@pytest.mark.parametrize(("compact", "block"), [(False, 1), (True, 2)])
def test_the_manual_shows_real_rules(compact, block):
    shown = re.findall("```c\n(.*?)```", (ROOT / "docs/embedding.md").read_text(encoding="utf-8"), re.DOTALL)
    source = generate(load(ROOT / "examples/scan_loop/model.json"), "c", "bed", compact=compact)["bed.c"]
    assert " ".join(shown[block].split()) in " ".join(source.split())


def test_the_scan_loop_example(tmp_path):
    example = ROOT / "examples/scan_loop"
    export(load(example / "model.json"), "c", "bed", tmp_path, debounce=3)
    printed = run_program(tmp_path, (example / "scan_loop.c").read_text(encoding="utf-8"), "bed.c")
    assert printed in (example / "README.md").read_text(encoding="utf-8")
    assert "cold bed" in printed

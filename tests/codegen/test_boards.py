import pytest
from codegen.boards import BOARDS, link_alone, run, run_selftest
from codegen.harness import BOTH_FORMS, need, plan_of, plant_model
from random_models import probing_rows, random_model, random_tree

from hider_c.codegen import c, export


@pytest.fixture(params=BOARDS)
def board(request):
    board = BOARDS[request.param]
    need(board.compiler[0], board.emulator[0])
    return board


@pytest.mark.parametrize(
    ("seed", "mode", "flags"),
    [(3, "undecided", "-Os"), (4, "guess", "-O3 -ffast-math"), (5, "undecided", "-O0 -std=c99")],
)
@BOTH_FORMS
def test_exact_on_the_board(board, seed, mode, flags, compact, tmp_path):
    rules = random_model(seed, n_rules=15)
    export(rules, "c", "model", tmp_path, on_failed_input=mode, compact=compact)
    assert run_selftest(board, tmp_path, "model", flags.split()) == 0
    (tmp_path / "model_selftest.c").write_text(c.selftest(plan_of(rules, mode), probing_rows(rules, 0, 250)))
    assert run_selftest(board, tmp_path, "model", flags.split()) == 0


def test_the_selftest_of_200_conditions_fits_and_passes(board, tmp_path):
    rules = random_tree(0, 40, n_numbers=30)
    assert rules.n_conditions > 200
    export(rules, "c", "model", tmp_path)
    assert run_selftest(board, tmp_path, "model") == 0


def test_the_selftest_names_the_rule_whose_threshold_moved_one_step(board, tmp_path):
    source = export(plant_model(), "c", "model", tmp_path)[1]
    source.write_bytes(source.read_bytes().replace(b"1200.1f", b"1200.1001f"))
    assert run_selftest(board, tmp_path, "model") == 2


@pytest.mark.parametrize("level", ["-O0", "-Os"])
@BOTH_FORMS
def test_no_floating_point_code_is_linked(board, level, compact, tmp_path):
    source = export(random_model(0), "c", "model", tmp_path, on_failed_input="guess", compact=compact)[1]
    image = link_alone(board, source, "model_classify", [level])
    symbols = run(board.compiler[0].replace("gcc", "nm"), image)
    assert "model_classify" in symbols
    assert not any(mark in symbols for mark in ("sf2", "sf3", "__aeabi_f", "__aeabi_d", "__fp_"))

"""The step function of the C and the Python, beside the library's."""

import runpy

import numpy as np
import pytest
from codegen.boards import BOARDS, run_selftest
from codegen.harness import BOTH_FORMS, BUILDS, MODES, assert_steps_agree, compiled, need, plan_of
from random_logs import random_log_model, rough_calls

from hider_c import export, verify
from hider_c.codegen import c, generate
from hider_c.codegen.expected import Expected
from hider_c.codegen.running import LoadedPython
from hider_c.codegen.sequences import Calls


@pytest.mark.parametrize("seed", range(12))
def test_random_models_step_alike(seed, tmp_path):
    rules, mode = random_log_model(seed, n_signals=1 + seed), MODES[seed // 2 % 2]
    assert_steps_agree(compiled(rules, tmp_path, mode, compact=seed % 3 == 2), rules, mode)
    (path,) = export(rules, "python", "model", tmp_path, on_failed_input=mode)
    assert_steps_agree(LoadedPython(path), rules, mode)


@pytest.mark.parametrize("build", BUILDS)
def test_no_compiler_flag_changes_a_step_of_a_long_run(build, tmp_path):
    rules = random_log_model(3, n_signals=10, n_rules=8)
    classifier = compiled(rules, tmp_path, compiler=build.split())
    assert_steps_agree(classifier, rules)
    # With no restart, and for longer than a 16-bit count lasts.
    table, elapsed = rough_calls(rules, 1, 70_000)
    calls = Calls(table, np.minimum(elapsed, rules.schema.clock.max_gap_ms))
    assert classifier(calls, True) == Expected(plan_of(rules), calls, is_stepped=True).answers
    assert classifier.selftest() == 0


@pytest.mark.parametrize("name", BOARDS)
@BOTH_FORMS
def test_steps_are_exact_on_the_board(name, compact, tmp_path):
    board, rules = BOARDS[name], random_log_model(1 + compact)
    need(board.compiler[0], board.emulator[0])
    export(rules, "c", "model", tmp_path, compact=compact)
    assert run_selftest(board, tmp_path, "model") == 0
    (tmp_path / "model_selftest.c").write_text(c.selftest(plan_of(rules), None, rough_calls(rules, 0, 600)))
    assert run_selftest(board, tmp_path, "model", ["-O3", "-ffast-math"]) == 0


def test_a_fast_scan_behaves_as_the_rows_that_were_validated(tmp_path):
    """A controller reads each one-minute value 600 times."""
    rules = next(
        each for each in map(random_log_model, range(1, 99, 2)) if each.schema.clock.period_ms == 60_000
    )
    rows = rough_calls(rules, 0, 200).table
    minutes = Calls(rows, np.full(200, 60_000, dtype=np.uint32))
    scans = Calls(rows.take(np.arange(200).repeat(600)), np.full(120_000, 100, dtype=np.uint32))
    validated = Expected(plan_of(rules), minutes, is_stepped=True).answers
    assert len(set(validated)) > 3
    assert compiled(rules, tmp_path)(scans, True)[::600] == validated


def test_classify_exists_only_while_no_rule_reads_a_signal_in_time(tmp_path):
    for seed, has_classify in (0, True), (1, False):
        rules = random_log_model(seed, n_signals=1)
        header, module = (
            generate(rules, "c", "m")["m.h"],
            runpy.run_path(export(rules, "python", "m", tmp_path)[0]),
        )
        assert ("m_classify(" in header) == ("classify" in module) == has_classify
        assert "m_step(" in header
        assert "Monitor" in module


def test_every_export_of_a_log_model_verifies(tmp_path):
    need("cc")
    for to in "c", "python", "st", "plcopen", "scl", "l5x":
        export(random_log_model(1), to, "m", tmp_path)
    assert [check.passed for check in verify(random_log_model(1), tmp_path).checks] == [True] * 6

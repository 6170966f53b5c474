"""Rules that are printed read back the same, and typed ones as they were meant."""

from contextlib import suppress

import numpy as np
import pytest
from msgspec import structs
from random_logs import random_log_model
from random_models import model_of, random_model

from hider_c import InputError
from hider_c.model.parsing import parse_rules
from hider_c.model.rules import Condition, just_over
from hider_c.table.schema import CategoricalColumn, Clock, NumericColumn, Schema

SCHEMA = Schema(
    (
        NumericColumn("Bed temp", "°C"),
        NumericColumn("FT-1"),
        CategoricalColumn("Mode", ("RUN", "START", "STOP")),
    ),
    "State",
    ("HOT", "NORMAL"),
    clock=Clock(60_000, 960_000),
)
PIECES = [
    *"<>=!(){}[],;:#'\"\\-*/&|%\u2264\u201c\n\t",
    " ",
    " ",
    "a",
    "B",
    "1",
    "°",
    "if",
    "and",
    "or",
    "then",
    "else",
]
PIECES += [" and ", " then ", " in ", " is ", " or missing", "not", "[pinned]", "1."]


def assert_reads_back(rules):
    read, _ = parse_rules(str(rules), rules.schema)
    assert read == tuple(structs.replace(rule, counts=(), is_pinned=False) for rule in rules.rules), str(
        rules
    )


@pytest.mark.parametrize("seed", range(25))
def test_printed_rules_read_back(seed):
    assert_reads_back(random_model(seed))
    assert_reads_back(random_log_model(seed))


@pytest.mark.parametrize("seed", range(20))
def test_they_do_whatever_the_names(seed):
    rng = np.random.default_rng(seed)
    for _ in range(40):
        names = ["".join(rng.choice(PIECES, rng.integers(1, 4))) for _ in range(8)]
        if len(set(names)) < 8:
            continue
        columns = NumericColumn(names[0], names[1]), CategoricalColumn(names[2], (*names[3:6], "x", "y"))
        tests = [
            Condition(
                names[0], *[(1.5, None), (None, 2.0), (-1.0, 3.0)][rng.integers(3)], None, rng.random() < 0.3
            ),
            Condition(
                names[2], one_of=columns[1].categories[: rng.integers(1, 5)], or_missing=rng.random() < 0.3
            ),
        ]
        assert_reads_back(
            model_of(columns, [(tests, names[6]), (tests[::-1], "z"), ([], names[7])], (*names[6:], "z"))
        )


@pytest.mark.parametrize(
    "text",
    [
        "if Bed temp >= 630.5 and Mode != STOP then State = HOT",
        "1. if Bed temp >= 630.5 °C and Mode in {RUN, START}\r\n   then State = HOT  [right on 4 of 5]\r\n",
        "# The trip\n\nIF bed_temp \u2265 630,5°C AND mode <> stop THEN state := hot;  // from the manual",
        "- if (630.5 <= \u201cBed temp\u201d) && (Mode is not 'STOP'), then HOT",
        "if Bed temp >= 600 and Mode not in {STOP} and Bed temp >= 6.305e2 then HOT",
    ],
)
def test_typed_forms_mean_the_same(text):
    (rule,), schema = parse_rules(text, SCHEMA)
    assert rule.conditions == (Condition("Bed temp", 630.5), Condition("Mode", one_of=("RUN", "START")))
    assert (rule.label, schema) == ("HOT", SCHEMA)


@pytest.mark.parametrize("typed", ["5 m3/h", "5%", "5 °C", "5 bar"])
def test_a_unit_may_be_typed_where_the_log_has_none(typed):
    assert parse_rules(f"if FT-1 >= {typed} then HOT", SCHEMA)[0][0].conditions == (Condition("FT-1", 5),)


def test_half_a_surrogate_pair_stays_as_it_was_typed():
    assert parse_rules(r'if FT-1 > 5 then "\ud800"', SCHEMA)[0][0].label == r"\ud800"


def test_a_rule_may_bring_a_signal_and_a_class():
    (rule,), schema = parse_rules("if change(FT-1, 60min) > 4 and Bed temp - FT-1 <= 2 then LEAK", SCHEMA)
    assert rule.conditions == (
        Condition("change(FT-1, 1h)", just_over(4)),
        Condition("Bed temp - FT-1", None, just_over(2)),
    )
    assert (schema.classes[-1], len(schema.signals)) == ("LEAK", 2)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("if Bed tmp > 5 then HOT", 'Did you mean "Bed temp"'),
        ("if Mode = STPO then HOT", 'Did you mean "STOP"'),
        ("if Bed temp > 5 K then HOT", 'is in "°C"'),
        *(
            (f"if FT-1 > {typo} then HOT", "has no unit")
            for typo in ("1O0", "2k", "0x10", "3e", "1/2", "3 and")
        ),
        ("if Bed temp > 1,200 then HOT", "decimals or thousands"),
        ("if Bed temp > high then HOT", "holds numbers"),
        ("if Bed temp > 1e39 then HOT", "float32"),
        ("if Mode > 2 then HOT", "holds categories"),
        ("if FT-1 > 5 or FT-1 < 1 then HOT", "two rules"),
        ("if FT-1 > 5 and FT-1 < 1 then HOT", "never both hold"),
        ("if FT-1 > 5 HOT", 'one "then"'),
        ("if FT-1 > 5 then", "give one class"),
        ("if FT-1 > 5 then Stat3 = HOT", 'the target is "State"'),
        ("if FT-1 > 5 then HOT else NORMAL", "give one class"),
        ("if FT-1 then HOT", "not one test"),
    ],
)
def test_a_mistake_gets_its_line_and_its_cause(rule, message):
    with pytest.raises(InputError, match=f"^line 3: .*{message}"):
        parse_rules(f"if FT-1 < 0 then HOT\n\n{rule}", SCHEMA)


def test_a_rule_after_the_else_is_refused():
    with pytest.raises(InputError, match=r"line 2: .*could never answer"):
        parse_rules("else NORMAL\nif FT-1 < 0 then HOT", SCHEMA)


@pytest.mark.parametrize("seed", range(10))
def test_any_damage_gives_rules_that_read_back_or_a_clear_error(seed):
    rng, rules = np.random.default_rng(seed), random_log_model(seed, n_rules=2)
    n_read = 0
    for _ in range(150):
        text = str(rules)
        at = rng.integers(len(text))
        with suppress(InputError):
            read, schema = parse_rules(
                text[:at] + rng.choice(PIECES) + text[at + rng.integers(4) :], rules.schema
            )
            n_read += 1
            if not read[-1].conditions:
                assert_reads_back(
                    type(rules)(schema, read, structs.replace(rules.training, rules_sha256=None))
                )
    assert 0 < n_read < 150

import csv
import io
from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs
from random_models import probing_rows, random_model

from hider_c.report.predictions import PredictionWriter, cell


@pytest.mark.parametrize("text", ["-1", "+", "-", "+1.5e3", "--", "<=50K", "a=b", "é", "a\xa0b"])
def test_harmless_text_is_written_as_it_is(text):
    assert cell(text) == text


@pytest.mark.parametrize("text", ["=SUM(A1)", "+A1", "-1+A1", "@cmd", " =1", "=", "-high", '=A1,"x"'])
def test_a_formula_stays_text(text):
    assert next(csv.reader([cell(text)])) == [f"'{text}"]


def test_control_characters_and_other_locales_separators():
    assert cell("\t=1\r\n\x1b[2J\u202e") == r"\t=1\r\n\x1b[2J\u202e"
    assert cell("a;=1") == '"a;=1"'


@pytest.mark.parametrize("guess", [False, True])
@pytest.mark.parametrize("odd_time", ["", "2025-01-01T10:00+01:00", "=1", "-A1", "1,5", "a\nb", " +B2"])
def test_the_text_is_what_decide_gives(guess, odd_time):
    rules = random_model(0)
    table = probing_rows(rules, 0, n_rows=300)
    times = np.array([*["01.02.2025 10:00"] * 299, odd_time], dtype=object)
    table = replace(table, schema=structs.replace(table.schema, time="=when"), time_texts=times)
    writer = PredictionWriter(rules, guess=guess)
    text = "".join(writer.text(table.take(rows)) for rows in np.split(np.arange(300), [0, 100]))

    decisions = rules.decide(table, guess=guess)
    expected = [
        [next(csv.reader([cell(time) + ","]))[0], label or "", str(rule), failed or ""]
        for time, label, rule, failed in zip(times, *decisions, strict=True)
    ]
    assert list(csv.reader(io.StringIO(text))) == [
        ["'=when", "prediction", "rule", "failed_input"],
        *expected,
    ]
    assert writer.notices()[0].startswith(f"{sum(map(bool, decisions.failed_input)):,} of")

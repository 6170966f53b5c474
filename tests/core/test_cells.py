import csv
import io
import math
import random
import re

import numpy as np
import pytest

from hider_c._core.cells import split


def slow_number(text, decimal):
    mark = re.escape(decimal) if decimal else "(?!)"
    is_plain = re.fullmatch(rf" *[+-]?(\d+({mark}\d*)?|{mark}\d+)([eE][+-]?\d{{1,3}})? *", text)
    return float(text.replace(",", ".")) if is_plain else math.nan


def column_of(texts):
    return split("".join(f"{each}\n" for each in texts).encode(), ord(";"), 1, 1000, True)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_cells_are_those_of_the_csv_module(line_end):
    draw, n_regular = random.Random(0), 0
    choices = ["1", "", "wörd" * 20, '"a,b"', '"c""d,"', '""', 'e"f', '"g\nh"', '"', ",", "\r", "\0", '"i"j']
    for _ in range(1000):
        rows = [draw.choices(choices, [30] + [9] * 5 + [1] * 7, k=3) for _ in range(draw.randint(1, 6))]
        text = "".join(",".join(row) + line_end for row in rows)
        data = text.encode()
        cells = split(data, ord(","), 3, 200, True)
        if all(cell in choices[:6] for row in rows for cell in row):
            assert cells is not None
        if cells is None:
            continue
        n_regular += 1
        assert cells.line_starts().tolist() == [0, *(each.end() for each in re.finditer(b"\n", data[:-1]))]
        columns = list(zip(*csv.reader(io.StringIO(text, newline=None)), strict=True))
        assert len(columns) == 3
        for index, expected in enumerate(columns):
            codes, texts = cells.texts(index)
            assert texts == [each for each in dict.fromkeys(expected) if each]
            assert tuple([*texts, ""][code] for code in codes) == expected
            assert cells.padded(index, 4).tolist() == [
                each.replace('"', '""').encode()[:4] for each in expected
            ]
    assert 300 < n_regular < 800


@pytest.mark.parametrize("decimal", [".", ",", None])
def test_only_plain_numbers_are_read(decimal):
    draw = random.Random(1)
    texts = [
        "".join(draw.choices("0123456789" * 2 + " +-.,eE_x", k=draw.randint(0, 6))) for _ in range(20_000)
    ]
    texts = [each for each in texts if not re.search(r"[eE][+-]?\d{3}", each)]
    cells = column_of(texts)
    (numbers,), (n_texts,) = cells.numbers([0], ord(decimal) if decimal else -1)
    np.testing.assert_allclose(numbers, [slow_number(each, decimal) for each in texts], rtol=1e-15)
    words = [text for text, number in zip(texts, numbers, strict=True) if text and np.isnan(number)]
    assert n_texts == len(words)
    assert cells.texts(0, numbers)[1] == list(dict.fromkeys(words))


@pytest.mark.parametrize(
    ("spelling", "error"),
    [("{:.3f}", 0), ("{:.14E}", 0), ("{!r}", 4e-16), ("{:.40f}", 4e-16), ("{:040.0f}", 0)],
)
def test_numbers_are_those_of_python(spelling, error):
    rng = np.random.default_rng(2)
    values = rng.choice([-1, 1], 5000) * 10 ** rng.uniform(-7, 11, 5000)
    texts = list(map(spelling.format, values.tolist()))
    (numbers,), _ = column_of(texts).numbers([0], ord("."))
    np.testing.assert_allclose(numbers, list(map(float, texts)), rtol=error)


def test_extremes():
    texts = ["1e999", "-1e-999", "1e99999999999999999999", "9" * 30, "3.4028235e38", "1.4e-45"]
    (numbers,), _ = column_of(texts).numbers([0], ord("."))
    np.testing.assert_allclose(numbers, [math.inf, 0, math.nan, 1e30, 3.4028235e38, 1.4e-45], rtol=1e-15)


def test_misfits_are_refused():
    for text, width in [
        (b"", 1),
        (b"1", 1),
        (b"1\n", 0),
        (b"1\n", 2**62),
        (b"1;2;3\n4\n", 2),
        (b"1234\n", 1),
    ]:
        assert split(text, ord(";"), width, 3, True) is None
    with pytest.raises(IndexError):
        column_of(["1"]).numbers([1], -1)
    with pytest.raises(ValueError, match="each row"):
        column_of(["1"]).texts(0, np.zeros(2))

"""Long exports, in the form of each historian. The readings are made up."""

import random
from datetime import datetime, timedelta

import numpy as np
import pytest
from readers.samples import cells, labels, predict, read, times

from hider_c import InputError

# Minute, tag, value, and whether the quality is good.
READINGS = [
    (0, "TI101", "3.88", True),
    (0, "state", "0", True),
    (1, "FI102", "120.5", True),
    (2, "TI101", "0", False),
    (3, "TI101", "4.5", True),
    (3, "state", "1", True),
    (12, "state", "0", True),
]
FORMS = {
    "WinCC": (
        '"VarName";"TimeString";"VarValue";"Validity";"Time_ms"',
        '"{tag}";"13.04.98 11:{minute:02}:00";{comma};{quality};35898460324,1',
        (1, 0),
    ),
    "Wonderware": (
        "TagName,DateTime,Value,Quality,OPCQuality",
        "{tag},4/13/1998 11:{minute:02}:00 AM,{double},0,{quality}",
        (192, 24),
    ),
    "IP.21": (
        "NAME,IP_TREND_TIME,IP_TREND_VALUE,IP_TREND_QSTATUS",
        "{tag},13-APR-98 11:{minute:02}:00.0,{value},{quality}",
        ("Good", "Suspect"),
    ),
    "GE": (
        "Tagname,TimeStamp,Value,DataQuality",
        "{tag},1998-04-13 11:{minute:02}:00,{value},{quality}",
        ("Good", "Bad"),
    ),
}


def export(form, readings=READINGS):
    header, row, (good, bad) = FORMS[form]
    lines = [
        row.format(
            minute=minute,
            tag=tag,
            value=value,
            comma=value.replace(".", ","),
            double=float(np.float32(value)),
            quality=good if is_good else bad,
        )
        for minute, tag, value, is_good in readings
    ]
    if form == "WinCC":
        lines += ['"$RT_OFF$";"13.04.98 11:30:00";0;2;35898479166,7', '"$RT_COUNT$";9']
    return "\r\n".join([header, *lines, ""])


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("readings", [READINGS, sorted(READINGS, key=lambda each: each[1]), READINGS[::-1]])
def test_each_historian(tmp_path, form, readings):
    table = read(tmp_path, export(form, readings))
    assert times(table) == [f"1998-04-13 11:{minute:02}:00" for minute in (0, 1, 2, 3, 12)]
    assert cells(table, "TI101") == [3.88, 3.88, None, 4.5, 4.5]
    assert cells(table, "FI102") == [None, 120.5, 120.5, 120.5, None]
    assert labels(table) == ["0", "0", "0", "1", "0"]
    assert 'too old count as missing: "FI102" (1 past 10min)' in table.notices[-1]


def test_ignition_is_wide_with_uneven_rows(tmp_path):
    content = "t_stamp,[default]Acid/State,[default]Acid/TI101\n"
    content += "2026-01-01 10:00:00.120,ok,4.5\n2026-01-01 10:00:07.003,trip\n"
    table = read(tmp_path, content, "[default]Acid/State")
    assert (table.schema.time, cells(table, "[default]Acid/TI101")) == ("t_stamp", [4.5, None])


def test_the_model_remembers_the_age_and_the_good_quality(tmp_path):
    content = export("GE").replace("Good", "0")
    with pytest.raises(InputError, match='--good-quality "0"'):
        read(tmp_path, content)
    schema = read(tmp_path, content, max_age="1 min", good_quality="0").schema
    (piece,) = predict(tmp_path, content, schema.only(["FI102"]))
    assert cells(piece, "FI102") == [None, 120.5, 120.5, None, None]
    assert piece.time_texts[-1] == "1998-04-13 11:12:00"


def test_unknown_headings_need_the_layout(tmp_path):
    table = read(tmp_path, export("GE").replace(FORMS["GE"][0], "Punkt,Wann,Zahl,Güte"), layout="long")
    assert cells(table, "TI101") == [3.88, 3.88, None, 4.5, 4.5]


def test_labels_and_units_in_columns_of_their_own(tmp_path):
    rows = [
        ("a", 0, 1, "bar", "ok"),
        ("b", 0, "Open", "", "ok"),
        ("a", 1, 3, "bar", "trip"),
        ("b", 1, "Shut", "", "trip"),
    ]
    content = "tag,time,value,unit,state\n" + "".join(
        "{},2026-01-01 10:0{},{},{},{}\n".format(*row) for row in rows
    )
    table = read(tmp_path, content)
    assert (cells(table, "a"), cells(table, "b"), labels(table)) == ([1, 3], ["Open", "Shut"], ["ok", "trip"])
    assert table.schema.column("a").unit == "bar"
    assert list(read(tmp_path, content, layout="wide", ignore="value").schema.positions) == ["tag", "unit"]


def test_a_stray_word_names_its_line_and_tag(tmp_path):
    with pytest.raises(InputError, match='line 6, column "TI101": "oops"'):
        read(tmp_path, export("GE").replace("4.5", "oops"))


@pytest.mark.parametrize("by_tag", [False, True])
def test_the_repeated_hour_loses_no_reading(tmp_path, by_tag):
    clocks = ["01:50", "02:10", "02:50", "02:10", "02:50", "03:10"]
    rows = [(tag, clock, step % 4) for step, clock in enumerate(clocks) for tag in ("x", "y", "state")]
    rows = sorted(rows, key=lambda row: row[0]) if by_tag else rows
    table = read(tmp_path, "tag,time,value\n" + "".join("{},2026-10-25 {},{}\n".format(*row) for row in rows))
    assert cells(table, "x") == cells(table, "y") == [0, 1, 2, 3, 0, 1]


def test_the_pivot_agrees_with_a_replay(tmp_path):
    draw = random.Random(0)
    readings = [
        (draw.randrange(900), draw.choice("abc"), draw.randrange(99), draw.random() < 0.9) for _ in range(400)
    ]
    start = datetime(2026, 1, 1, 12)
    lines = [
        f"{tag},{start + timedelta(seconds=at)},{value},{192 * good}\n" for at, tag, value, good in readings
    ]
    content = "tag,time,value,quality\n" + "".join(lines)
    table = read(tmp_path, content, None, max_age="8s")
    pieces = predict(tmp_path, content, table.schema)
    for tag in "abc":
        own = sorted((each for each in readings if each[1] == tag), key=lambda each: each[0])
        expected = []
        for now in sorted({each[0] for each in readings}):
            at, _, value, good = next((each for each in own[::-1] if each[0] <= now), (0, tag, None, False))
            expected.append(value if good and now - at <= 8 else None)
        assert cells(table, tag) == [each for piece in pieces for each in cells(piece, tag)] == expected


def test_tags_that_differ_only_in_spelling_are_reported(tmp_path):
    readings = [("TI1", 5), ("ti1", 6), ("TI2", 7), ("state", 0), ("state", 1)]
    lines = [f"{tag},2026-01-13 00:0{minute},{value}\n" for minute, (tag, value) in enumerate(readings)]
    table = read(tmp_path, "".join(["Tag,Time,Value\n", *lines]))
    assert list(table.schema.positions) == ["TI1", "ti1", "TI2"]
    assert any('kept apart: "TI1", "ti1". ' in each for each in table.notices)

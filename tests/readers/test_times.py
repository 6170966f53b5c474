from datetime import datetime, timedelta

import numpy as np
import pytest
from readers.samples import cells, predict, read, times

from hider_c import InputError
from hider_c.readers.formats import streams
from hider_c.table.schema import NumericColumn, Schema

MOMENTS = [datetime(2026, 1, 9) + step * timedelta(days=1, hours=6, seconds=61) for step in range(60)]
MODEL = Schema((NumericColumn("x"),), "state", ("a", "b"), time="Time")


def file_of(texts, name="Time"):
    return f"{name};x;state\n" + "".join(
        f"{text};{row % 3};{'ab'[row % 2]}\n" for row, text in enumerate(texts)
    )


SPELLINGS = [
    *(
        lambda moment, pattern=pattern: moment.strftime(pattern)
        for pattern in (
            "%Y-%m-%dT%H:%M:%SZ",
            "%Y/%m/%d %H:%M:%S.%f",
            "%d.%m.%y %H:%M:%S",
            "%d.%m.%Y, %H:%M:%S,000",
            "%d/%m/%Y %H.%M.%S",
            "%m/%d/%y %I:%M:%S %p",
            "%y-%m-%d %H:%M:%S",
            "%d-%b-%y %H:%M:%S.0",
            "%d%b%Y %H:%M:%S CET",
            "%A, %B %d, %Y %H:%M:%S",
            "%Y-%b-%d %H:%M:%S",
            "%Y%m%dT%H%M%S",
            "%Y%m%d%H%M%S",
        )
    ),
    lambda moment: f"{moment.month}/{moment.day}/{moment.year} {moment.hour}:{moment:%M:%S}",
    lambda moment: f"{moment - timedelta(hours=3, minutes=30)}-03:30",
    lambda moment: f"{(moment - datetime(1899, 12, 30)) / timedelta(days=1):.10f}",
    lambda moment: (moment - datetime(1970, 1, 1)) // timedelta(seconds=1),
    lambda moment: (moment - datetime(1970, 1, 1)) // timedelta(milliseconds=1),
]


@pytest.mark.parametrize("spell", SPELLINGS, ids=[str(spell(MOMENTS[2])) for spell in SPELLINGS])
def test_every_spelling_gives_the_same_times(tmp_path, spell):
    table = read(tmp_path, file_of(map(spell, MOMENTS)))
    assert times(table) == list(map(str, MOMENTS))
    assert (table.schema.time, list(table.schema.positions)) == ("Time", ["x"])


@pytest.mark.parametrize("pattern", ["%d/%m/%Y;%H:%M:%S", "%Y-%m-%d 00:00:00;%I:%M:%S %p", "%Y%m%d;%H:%M:%S"])
def test_a_logger_with_a_date_column_and_a_time_column(tmp_path, pattern):
    header, body = file_of((each.strftime(pattern) for each in MOMENTS), "Date;Time").split("\n", 1)
    content = f"{header}\ndate;hh:mm:ss;°C;\nLocal date;Local time;Bed 1 outlet;Label\n{body}"
    table = read(tmp_path, content.replace(";", "\t").encode("utf-16"))
    assert times(table) == list(map(str, MOMENTS))
    assert (table.schema.time, table.schema.columns) == ("Date+Time", (NumericColumn("x", "°C"),))
    assert predict(tmp_path, content, table.schema)[0].time_texts[1] == MOMENTS[1].strftime(pattern).replace(
        ";", " "
    )


def test_day_and_month_are_asked_about_only_when_it_matters(tmp_path):
    content = file_of(["01/02/2026 10:00", "02/01/2026 10:00"])
    with pytest.raises(InputError, match="--date-order dmy or --date-order mdy"):
        read(tmp_path, content)
    assert times(read(tmp_path, content, date_order="mdy"))[0] == "2026-01-02 10:00:00"
    assert read(tmp_path, content, time="none").times is None
    assert predict(tmp_path, content, MODEL)[0].time_texts.tolist() == [
        "01/02/2026 10:00",
        "02/01/2026 10:00",
    ]
    evaluated = read(tmp_path, content, schema=MODEL)
    assert evaluated.times is None
    assert "--date-order" in evaluated.notices[0]


@pytest.mark.parametrize(
    ("texts", "last"),
    [
        (["01.02.2026", "01.03.2026"], "2026-03-01 00:00:00"),
        (["01/02/2026 10:00", "01/02/2026 11:00"], "2026-02-01 11:00:00"),
        (["01/02/2026 23:00", "01/03/2026 00:00"], "2026-01-03 00:00:00"),
        (["31.12.98 23:00", "31.12.98 24:00"], "1999-01-01 00:00:00"),
        (["23:59:30", "00:00:30"], "1970-01-02 00:00:30"),
        (["0", "0.5", "90"], "1970-01-01 00:01:30"),
    ],
)
def test_the_file_can_settle_the_reading(tmp_path, texts, last):
    assert times(read(tmp_path, file_of(texts)))[-1] == last


def test_elapsed_time_takes_its_unit_from_the_name(tmp_path):
    assert times(read(tmp_path, file_of([0, 3, 6], "Time (min)")))[-1] == "1970-01-01 00:06:00"


@pytest.mark.parametrize("step", [1, -1])
def test_rows_keep_their_order_when_clocks_go_back(tmp_path, step):
    clocks = ["01:40", "02:00", "02:20", "02:40", "02:00", "02:20", "02:40", "03:00"]
    table = read(tmp_path, file_of([f"2026-10-25 {each}" for each in clocks][::step]))
    assert (np.diff(table.times[::step]) > np.timedelta64(0, "s")).all()
    assert times(table)[::step][::7] == ["2026-10-25 01:40:00", "2026-10-25 03:00:00"]


def test_other_times_are_left_out(tmp_path):
    content = file_of((f"{each:%F};{each}" for each in MOMENTS), "Calibrated;Timestamp")
    table = read(tmp_path, content)
    assert (table.schema.time, list(table.schema.positions)) == ("Timestamp", ["x"])
    assert '"Calibrated"' in table.notices[1]
    assert read(tmp_path, content, time="calibrated").schema.time == "Calibrated"


@pytest.mark.parametrize("fault", ["soon", "2026-02-30 10:00:00", "2026-01-01 25:00:00"])
def test_a_time_that_cannot_be_read_is_named(tmp_path, fault):
    with pytest.raises(InputError, match=f'line 5, column "Time": "{fault[:10]}.*" is not a date'):
        read(tmp_path, file_of([*MOMENTS[:3], fault, *MOMENTS[3:]]))


def test_a_row_without_a_time_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 200)
    table = read(tmp_path, file_of([*MOMENTS, "#N/A", *[""] * 100]))
    assert times(table) == [*map(str, MOMENTS), *["None"] * 101]


@pytest.mark.parametrize(
    "texts", [["10-14", "15-19"], ["1.2.3", "1.2.4"], ["mar", "apr"], ["1:2", "1:3"], ["may 10", "may 11"]]
)
def test_categories_that_resemble_times_stay(tmp_path, texts):
    assert cells(read(tmp_path, file_of(texts, "grade")), "grade") == texts

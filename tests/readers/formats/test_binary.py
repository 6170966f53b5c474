"""Workbooks and Parquet."""

import subprocess
import sys
from datetime import date, datetime, time
from decimal import Decimal

import numpy as np
import openpyxl
import pytest
from readers.samples import CLEAN, NAMES, ROWS, as_csv, cells, content, labels, read, times, write

from hider_c import InputError, read_table
from hider_c.readers.reading import read_pieces

TYPED = [
    [datetime.fromisoformat(when), float(x) if x else None, float(flow), mode, running == "True", state]
    for when, x, flow, mode, running, state in ROWS
]


def workbook(folder, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(folder / "plant.xlsx")
    return folder / "plant.xlsx"


def parquet(folder, columns):
    arrow = pytest.importorskip("pyarrow")
    pytest.importorskip("pyarrow.parquet").write_table(arrow.table(columns), folder / "plant.parquet")
    return folder / "plant.parquet"


def test_a_workbook_reads_as_the_csv_does(tmp_path):
    table = [[], [None, "Daily report"], *([None, *row] for row in [NAMES, *TYPED])]
    path = workbook(tmp_path, Notes=[["some", "words"]] * 50, Empty=[], Data=table)
    assert content(read_table(path, "state")) == content(read(tmp_path, CLEAN))


def test_parquet_reads_as_the_csv_does(tmp_path):
    path = parquet(tmp_path, dict(zip(NAMES, map(list, zip(*TYPED, strict=True)), strict=True)))
    clean = read(tmp_path, CLEAN)
    assert content(read_table(path, "state")) == content(clean)
    (piece,) = read_pieces(path, schema=clean.schema)
    np.testing.assert_array_equal(piece.values, clean.values)
    assert piece.time_texts.tolist() == [row[0] for row in ROWS]


def test_a_datalink_workbook(tmp_path):
    rows = [
        ["Start time", datetime(2026, 1, 1)],
        ["Interval", "1m"],
        [],
        [None, "TI101.PV", "FI102.PV", "state"],
        [None, "°C", "m3/h"],
        [datetime(2026, 1, 1), 410.5, "I/O Timeout", "normal"],
        [datetime(2026, 1, 1, 0, 1), "#N/A", 1.234, "fault"],
        [datetime(2026, 1, 1, 0, 2), "[-11059] No Good Data For Calculation", "12,5", "fault"],
    ]
    table = read_table(workbook(tmp_path, Data=rows), "state")
    assert (cells(table, "TI101.PV"), cells(table, "FI102.PV")) == ([410.5, None, None], [None, 1.234, 12.5])
    assert table.schema.column("TI101.PV").unit == "°C"
    assert times(table)[:2] == ["2026-01-01 00:00:00", "2026-01-01 00:01:00"]
    assert '"#N/A" (1)' in " ".join(table.notices)


def test_a_workbook_fault_names_the_row_on_the_sheet(tmp_path):
    path = workbook(tmp_path, Data=[[], [], ["x", "state"], [1, "a"], [2, "b"], ["oops", "a"]])
    with pytest.raises(InputError, match='row 6, column "x"'):
        read_table(path, "state")


def test_date_and_time_cells_are_joined(tmp_path):
    rows = [
        ["Day", "At", "x", "state"],
        [date(2026, 1, 2), time(23, 59), 1, "a"],
        [date(2026, 1, 3), time(0), 2, "b"],
    ]
    assert times(read_table(workbook(tmp_path, Data=rows), "state")) == [
        "2026-01-02 23:59:00",
        "2026-01-03 00:00:00",
    ]


def test_the_sheet_can_be_given(tmp_path):
    path = workbook(tmp_path, May=[NAMES, *TYPED], June=[NAMES, *TYPED[:2]])
    assert len(read_table(path, "state", sheet="june")) == 2
    with pytest.raises(InputError, match='Did you mean "June"'):
        read_table(path, "state", sheet="Jun")


@pytest.mark.parametrize("corner", ["XFD1048576", "CB1000000"])
def test_a_stray_cell_far_away_is_refused(tmp_path, corner):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active[corner] = "state"
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(InputError, match="limit"):
        read_table(tmp_path / "far.xlsx", "state")


@pytest.mark.parametrize(
    ("given", "spelt"),
    [([1, 20], ["1", "20"]), ([1.0, 2.5], ["1", "2.5"]), ([True, False], ["True", "False"])],
)
def test_labels_and_codes_are_spelt_alike_in_every_format(tmp_path, given, spelt):
    rows = [["code", "state"], *([each, each] for each in given)]
    columns = {"code": given, "state": given}
    for path in (write(tmp_path, as_csv(rows)), workbook(tmp_path, Data=rows), parquet(tmp_path, columns)):
        table = read_table(path, "state", categorical="code")
        assert labels(table) == cells(table, "code") == spelt


def test_parquet_types(tmp_path):
    arrow = pytest.importorskip("pyarrow")
    columns = {
        "when": arrow.array([0, 3600], arrow.timestamp("s", tz="+02:00")),
        "exact": [Decimal("0.10"), None],
        "small": np.float32([0.1, 2]),
        "count": [None, 3],
        "grade": arrow.DictionaryArray.from_arrays([2, 0], ["1", "unused", "3"]),
        "spectrum": [[1], [2]],
        "state": ["a", "b"],
    }
    table = read_table(parquet(tmp_path, columns), "state")
    assert {name: cells(table, name) for name in table.schema.positions} == {
        "exact": [0.1, None],
        "small": [0.1, 2],
        "count": [None, 3],
        "grade": ["3", "1"],
    }
    assert table.schema.column("grade").categories == ("1", "3")
    assert times(table) == ["1970-01-01 00:00:00", "1970-01-01 01:00:00"]


def test_parquet_without_pyarrow_says_what_to_install(tmp_path):
    (tmp_path / "log.parquet").write_bytes(b"PAR1")
    script = "import sys; sys.modules['pyarrow'] = None; import hider_c.__main__"
    command = [sys.executable, "-c", script, "train", "log.parquet", "--target", "state"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2
    assert "pip install pyarrow" in done.stderr

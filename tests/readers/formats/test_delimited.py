import bz2
import csv
import gzip
import io
import lzma
import os
import random
import threading
import unicodedata
import zipfile
from compression import zstd

import numpy as np
import pytest
from readers.samples import CLEAN, NAMES, ROWS, as_csv, cells, content, labels, predict, read, times

from hider_c import InputError, read_table
from hider_c.readers import reading
from hider_c.readers.formats import streams

HEADER, *LINES = CLEAN.splitlines(keepends=True)
BODY = "".join(LINES)


def respelt(*swaps, **dialect):
    def cell(text):
        return dict(swaps).get(text, text)

    return as_csv([NAMES, *([cell(each) for each in row] for row in ROWS)], **dialect)


def zipped(content):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        writer.writestr("plant.csv", content)
    return archive.getvalue()


COMMAS = [("412.5", "412,5"), ("-3.25", "-3,25"), ("0.1", "0,1"), ("1.234", "1,234")]
SAME = {
    "semicolons": as_csv(delimiter=";"),
    "tabs": as_csv(delimiter="\t"),
    "bars": as_csv(delimiter="|"),
    "spaces": as_csv(delimiter=" ", quoting=csv.QUOTE_ALL).replace('" "', '"   "'),
    "all quoted": as_csv(quoting=csv.QUOTE_ALL),
    "CRLF": as_csv(lineterminator="\r\n"),
    "CR": as_csv(lineterminator="\r"),
    "CRCRLF": as_csv(lineterminator="\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "Ctrl-Z": CLEAN + "\x1a",
    "NUL padding": CLEAN.replace("None", "None\0"),
    "stray spaces": "".join(" , ".join(f'"{each}"' for each in row) + " \n" for row in [NAMES, *ROWS]),
    "trailing separators": as_csv(lineterminator=",\n"),
    "trailing separators on rows": HEADER + as_csv(ROWS, lineterminator=",\n"),
    "empty rows": HEADER + "\n".join(LINES) + "  \n",
    "bare separators": HEADER + ",,,,,\n".join(LINES) + '"","","","","",""\n',
    "titles": 'Acid plant,,,,,\n\nTarget,state\nFrom,2026-01-30,To,2026-02-03\n"6" line\n' + CLEAN,
    "group names": "When,Readings,,Modes,,Label\n" + CLEAN,
    "sep line": "sep=;\n" + as_csv(delimiter=";"),
    "comments": HEADER + "# restarted\n".join(LINES),
    "joined exports": HEADER + HEADER.join(LINES),
    "totals": CLEAN + "Total,410.6,128492,,,\nEnd of report,,,,,\n",
    "row count": CLEAN + "\n(5 rows affected)\n",
    "line break in a cell": CLEAN.replace(", à", ",\nà"),
    "separate accents": unicodedata.normalize("NFD", CLEAN),
    "decimal commas": respelt(*COMMAS, ("125000.25", "125000,25"), ("1300.75", "1300,75"), delimiter=";"),
    "thousands points": respelt(
        *COMMAS, ("125000.25", "125.000,25"), ("1234", "1.234"), ("1300.75", "1 300,75"), delimiter=";"
    ),
    "thousands commas": respelt(("125000.25", "125,000.25"), ("1234", "1,234")),
    "other spellings": respelt(
        ("412.5", "4.125E+02"), ("-3.25", "\u22123.25"), ("7", "\uff17"), ("True", "TRUE")
    ),
    "accountants' minus": respelt(("-3.25", "(3.25)")),
    "trailing minus": respelt(("-3.25", "3.25-")),
    "float32 as a double": respelt(("0.1", "0.10000000149011612")),
    "status text": respelt(("", "I/O Timeout")),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")},
    **{
        pack.__module__: pack(CLEAN.encode())
        for pack in (gzip.compress, bz2.compress, lzma.compress, zstd.compress)
    },
    "zip": zipped(CLEAN),
}


def test_the_clean_file(tmp_path):
    table = read(tmp_path, CLEAN)
    assert list(table.schema.positions) == ["Température", "flow", "mode", "running"]
    assert cells(table, "Température") == [412.5, -3.25, 0.1, None, 1.234]
    assert cells(table, "mode") == ["Auto", "Arrêt, à chaud", "None", "NA", "Auto"]
    assert labels(table) == [row[-1] for row in ROWS]
    assert times(table) == [row[0] for row in ROWS]


@pytest.mark.parametrize("name", SAME)
def test_a_file_saved_another_way_reads_the_same(tmp_path, name):
    clean = read(tmp_path, CLEAN)
    assert content(read(tmp_path, SAME[name])) == content(clean)
    (piece,) = predict(tmp_path, SAME[name], clean.schema)
    # A line of empty cells is a row to predict, so that the lines of the answers match the file's.
    piece = piece.take(np.arange(0, 10, 2)) if name == "bare separators" else piece
    np.testing.assert_array_equal(piece.values, clean.values)
    assert piece.time_texts.tolist() == [row[0] for row in ROWS]


def test_units_are_kept_and_descriptions_skipped(tmp_path):
    described = "Clock,Bed 1 outlet temperature,Feed gas flow to the converter,Control mode,Blower,\n"
    table = read(tmp_path, HEADER + described + ",[°C],Nm3/h,-,-,\n" + BODY)
    assert [each.unit for each in table.schema.columns[:2]] == ["°C", "Nm3/h"]
    assert len(table) == len(ROWS)


@pytest.mark.parametrize("first", ["Bad Input,No Data,a", "oops,oops,a"])
def test_a_first_row_of_words_is_not_taken_for_units(tmp_path, first):
    table = read(tmp_path, f"x,y,state\n{first}\n1,2,a\n3,4,b\n", missing="oops")
    assert cells(table, "x") == [None, 1, 3]


def test_a_category_called_average_is_not_a_total(tmp_path):
    table = read(tmp_path, "grade,x,state\nHigh,1,a\nLow,2,b\nAverage,3,a\n")
    assert cells(table, "grade") == ["High", "Low", "Average"]


def test_numbers_may_name_columns(tmp_path):
    table = read(tmp_path, "Spectra\n400,410.5,state\n0.5,0.6,a\n0.7,0.8,b\n")
    assert cells(table, "410.5") == [0.6, 0.8]


def test_the_header_line_can_be_given(tmp_path):
    with pytest.raises(InputError, match="--header-line 0"):
        read(tmp_path, "1.5,a\n2.5,b\n", "x1")
    assert cells(read(tmp_path, "1.5,a\n2.5,b\n", "x1", header_line=0), "x0") == [1.5, 2.5]
    assert cells(read(tmp_path, "y:state\nx:state\n1:a\n2:b\n", header_line=2, separator=":"), "x") == [1, 2]


def test_an_accent_late_in_a_file_still_decides_the_encoding(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 256)
    text = "x,state\n" + "1,normal\n" * 200 + "2,Störung\n"
    assert read(tmp_path, text.encode("cp1252")).schema.classes == ("Störung", "normal")


@pytest.mark.parametrize("name", ["Temp °C", "µm", "m³/h", "Presión", "Température", "Größe"])
def test_one_accent_is_enough_for_windows_text(tmp_path, name):
    table = read(tmp_path, f"{name},state\n1,a\n2,b\n".encode("cp1252"))
    assert table.schema.columns[0].name == name


def test_the_encoding_can_be_given(tmp_path):
    text = "Θ,state\n1,a\n2,b\n".encode("cp737")
    assert cells(read(tmp_path, text, encoding="cp737"), "Θ") == [1, 2]
    with pytest.raises(InputError, match="--encoding"):
        read(tmp_path, text, encoding="utf-8")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_can_be_read(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[gzip.compress(CLEAN.encode())], daemon=True).start()
    assert content(read_table(pipe, "state")) == content(read(tmp_path, CLEAN))


def untidy_file(seed):
    """A file with a few oddities, its rows, and the line that comes after them."""
    draw = random.Random(seed)
    rows = [
        [
            draw.choices([str(draw.randint(-999, 999) / 8), "", "Bad Input", "1,234.5"], [60, 5, 2, 0.3])[0],
            draw.choices(["a", "Bad", "b,c", 'd"e', "f\ng", ""], [40, 9, 3, 1, 0.5, 2])[0],
            draw.choice("pq"),
        ]
        for _ in range(400)
    ]
    end = draw.choice(["\n", "\r\n"])
    lines = [
        as_csv([row], lineterminator=end) + draw.choices(["", end, ",," + end], [200, 1, 1])[0]
        for row in rows
    ]
    text = "x,mode,state" + end + "".join(lines)
    return text, rows, text.count("\n") + 1


@pytest.mark.parametrize("seed", range(6))
def test_blocks_of_any_size_give_the_rows_that_were_written(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 300 + 41 * seed)
    text, rows, next_line = untidy_file(seed)
    table = read(tmp_path, text)
    numbers = [None if x in ("", "Bad Input") else float(x.replace(",", "")) for x, _, _ in rows]
    assert cells(table, "x") == numbers
    assert cells(table, "mode") == [mode.replace("\n", " ") or None for _, mode, _ in rows]
    assert f'"Bad Input" ({text.count("Bad Input")})' in table.notices[0]
    monkeypatch.setattr(reading, "_PIECE_CELLS", 100)
    pieces = predict(tmp_path, text.replace("\n,,\r\n", "\n").replace("\n,,\n", "\n"), table.schema)
    assert len(pieces) > 5
    assert [each for piece in pieces for each in cells(piece, "x")] == numbers
    assert [each for piece in pieces for each in cells(piece, "mode")] == cells(table, "mode")
    for fault in ("oops,a,p\n", "1,p\n", "1,a,p,q\n", '1,"a,p\n'):
        with pytest.raises(InputError, match=f"line {next_line}[,:]"):
            read(tmp_path, text + fault + "1,a,p\n")

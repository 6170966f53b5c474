import gzip
import random
import re
import subprocess
import sys
import tracemalloc
import zipfile

import pytest
from readers.formats.test_declared import ARFF, NAMES_FILE
from readers.samples import CLEAN, predict, read, write
from readers.test_long import export

from hider_c import InputError, limits, read_table
from hider_c.readers import reading
from hider_c.readers.formats import streams
from hider_c.readers.reading import read_pieces

TWO_ROWS = "x,mode,state\n1,p,a\n2,q,b\n"


def column_of(texts):
    return "x,state\n" + "".join(f"{row % 7},{text}\n" for row, text in enumerate(texts))


BAD = {
    "empty": ("", "the file is empty"),
    "blank": ("\n,,\n", "the file is empty"),
    "header alone": ("x,state\n", "no rows"),
    "one row": ("x,state\n1,a\n", 'every row has the class "a"'),
    "no labels": ("x,state\n1,\n", "no row has a label"),
    "no inputs": ("state\na\nb\n", "no column is left"),
    "misspelt target": ("x,stat\n1,a\n", 'Did you mean "stat"'),
    "repeated name": ("x,x,state\n1,2,a\n3,4,b\n", 'columns 1 and 2 are both called "x"'),
    "repeated target": ("state,x,state\na,1,a\n", "columns 1 and 3"),
    "short row": (TWO_ROWS + "3,a\n4,p,b\n", "line 4: there are 2 cells, but 3 columns"),
    "long first row": ("x,state\n1,5,a\n2,b\n", "line 2: there are 3 cells"),
    "cut off": (TWO_ROWS + "3", "line 4: there are 1 cells"),
    "open quote": (TWO_ROWS + '3,p,"a\n4,q,b\n', "line 4: a quote is not closed"),
    "two open quotes": (TWO_ROWS + '3,p,"a\n4,q,"b\n', "line 4: a quote is not closed"),
    "binary": (random.Random(0).randbytes(2000), "binary"),
    "cut gzip": (gzip.compress(CLEAN.encode())[:-20], "damaged or cut off"),
    "cut zip": (b"PK\x03\x04" + bytes(40), "damaged or cut off"),
    "cut workbook": (b"\xd0\xcf\x11\xe0" + bytes(40), "cannot read this workbook"),
    "cut Parquet": (b"PAR1" + bytes(40), "damaged|pyarrow"),
    "continuous": (column_of(row / 8 for row in range(40)), "continuous"),
    "continuous, whole": (column_of(range(0, 400, 7)), "continuous"),
    "classes": (column_of(f"c{row}" for row in range(1001)), "1,001 classes, and the limit"),
    "columns": ("c," * 20_000 + "state\n", "20,001 columns, and the limit"),
    "early cell": (TWO_ROWS + f"3,{'p' * 10_001},a\n", "line 4: a cell has 10,001 characters"),
    "late cell": (TWO_ROWS + "3,p,a\n" * 2000 + f"3,{'p' * 10_001},a\n", "line 2004: a cell has 10,001"),
    "categories": (
        "x,state\n" + "".join(f"c{row},a\nc{row},b\n" for row in range(50_001)),
        "50,001 categories",
    ),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_gets_a_message(tmp_path, name):
    content, message = BAD[name]
    with pytest.raises(InputError, match=f"plant.csv.*({message})"):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ignore": ["mod"]}, 'no column "mod" to ignore. Did you mean "mode"'),
        ({"time": "state"}, "both the target and the time"),
        ({"time": "mode"}, '"p" is not a date'),
        ({"valid_ranges": {"mode": (0, 1)}}, "no valid range"),
        ({"valid_ranges": {"x": (1, 0)}}, "lowest"),
        ({"encoding": "zlib"}, "no encoding"),
        ({"separator": "ab"}, "separator must be"),
        ({"decimal": ";"}, "decimal must be"),
        ({"max_age": "10"}, "needs a number and a unit"),
        ({"header_line": 9}, "nothing at line 9"),
        ({"sheet": "Data"}, "not a workbook"),
        ({"layout": "long"}, "needs a tag, a time and a value"),
    ],
)
def test_a_bad_option_gets_a_message(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, TWO_ROWS, **options)


def test_a_path_that_is_no_file(tmp_path):
    for path, message in (tmp_path, "no data file here"), (tmp_path / "absent.csv", "cannot read this file"):
        with pytest.raises(InputError, match=message):
            read_table(path, "state")


def test_a_missing_input_is_named(tmp_path):
    with pytest.raises(InputError, match=r'no column "mode" for the model to read\. Did you mean "modes"'):
        predict(tmp_path, "x,modes\n1,p\n", read(tmp_path, TWO_ROWS).schema)


def test_too_many_cells_are_refused_whole_but_read_in_pieces(tmp_path, monkeypatch):
    schema = read(tmp_path, TWO_ROWS).schema
    monkeypatch.setattr(limits, "MAX_CELLS", 1000)
    monkeypatch.setattr(streams, "BLOCK_BYTES", 300)
    monkeypatch.setattr(reading, "_PIECE_CELLS", 100)
    content = "x,mode,state\n" + "1.5,p,a\n" * 1000
    with pytest.raises(InputError, match="limit of 1,000 cells"):
        read(tmp_path, content)
    assert sum(map(len, predict(tmp_path, content, schema))) == 1000


def test_pieces_need_no_more_memory_for_a_longer_file(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 2**15)
    monkeypatch.setattr(reading, "_PIECE_CELLS", 2**15)
    monkeypatch.setattr("os.cpu_count", lambda: 1)
    schema, peaks = read(tmp_path, TWO_ROWS).schema, []
    for n_rows in (30_000, 300_000):
        path = write(tmp_path, "x,mode,state\n" + "1.5,p,a\n" * n_rows)
        tracemalloc.start()
        assert sum(map(len, read_pieces(path, schema=schema))) == n_rows
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


CAPPED = """
import os, resource, sys
import chardet, python_calamine
from hider_c import InputError, read_table
os.cpu_count = lambda: 2
room = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + 2**30
resource.setrlimit(resource.RLIMIT_AS, (room, room))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for path in sys.argv[1:]:
    try:
        read_table(path, "state")
    except InputError as error:
        print(repr(str(error)))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")
def test_files_that_unpack_without_end_are_refused_under_a_cap(tmp_path):
    # Members of a gzip file follow one another, so each of these holds 2 GiB.
    paths = [
        write(
            tmp_path,
            gzip.compress(TWO_ROWS.encode()) + gzip.compress(filler * (2**22 // len(filler))) * 512,
            f"{index}.gz",
        )
        for index, filler in enumerate([b"x", b",", b"\n", b"1,p,a\n"])
    ]
    with zipfile.ZipFile(tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", bytes(2**24))
    arguments = [*paths, tmp_path / "bomb.xlsx"]
    result = subprocess.run(
        [sys.executable, "-c", CAPPED, *arguments], capture_output=True, text=True, check=True
    )
    assert ["limit" in line for line in result.stdout.splitlines()] == [True] * len(arguments)


MARKS = ",;\t\"'\n\r\0 {}%?|\\.:-+e@$\x1f1"
CELLS = [
    "",
    " ",
    "9" * 30,
    "1,234",
    "1.234",
    "nan",
    "inf",
    "-1e999",
    "TRUE",
    "Total",
    "Time",
    "state",
    "10:00",
]
SAMPLES = [CLEAN, CLEAN.replace(",", ";"), TWO_ROWS, ARFF, export("WinCC"), export("GE"), NAMES_FILE]
C45_ROWS = "2026-01-01,1,2,Auto,true,b,normal.\n2026-01-02,3,4,NA,true,b,fault.\n"


def mutated(draw, text):
    for _ in range(draw.choice([1, 1, 2, 4, 10])):
        if draw.random() < 0.6:
            parts = re.split("([,;\n])", text)
            parts[draw.randrange(0, len(parts), 2)] = draw.choice(
                [draw.choice(CELLS), draw.choice(parts[::2])]
            )
            text = "".join(parts)
        else:
            at = draw.randrange(len(text) + 1)
            text = text[:at] + draw.choice(MARKS) + text[at + draw.choice([0, 0, 1, 1, 3, 20, 200]) :]
    return text


def fuzz(folder, seed):
    """Read a damaged file, and say whether that gave a table. Any error but InputError is a fault."""
    draw = random.Random(seed)
    clean = draw.choice(SAMPLES)
    name, target = ("plant.names", "class") if clean is NAMES_FILE else ("plant.csv", "state")
    write(folder, C45_ROWS, "plant.data")
    schema = read_table(write(folder, clean, name), target, encoding="utf-8").schema if seed % 2 else None
    write(folder, mutated(draw, C45_ROWS) if seed % 3 else C45_ROWS, "plant.data")
    path = write(folder, mutated(draw, clean), name)
    try:
        tables = [*read_pieces(path, schema=schema, encoding="utf-8")] if schema else []
        tables.append(read_table(path, target, schema=schema, encoding="utf-8"))
    except InputError as error:
        assert str(error).replace("\n", "").isprintable()  # noqa: PT017
        return False
    for table in tables:
        parts = [*table.values, table.labels, table.times, table.time_texts]
        assert {len(each) for each in parts if each is not None} <= {len(table)}
        assert all(notice.isprintable() for notice in table.notices)
    return True


@pytest.mark.filterwarnings("error")
def test_damaged_files_give_a_table_or_a_message(tmp_path):
    outcomes = [fuzz(tmp_path, seed) for seed in range(200)]
    assert 30 < sum(outcomes) < 180

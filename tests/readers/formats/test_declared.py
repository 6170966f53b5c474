import pytest
from readers.samples import CLEAN, ROWS, cells, content, labels, read, write

from hider_c import InputError, read_table
from hider_c.readers.formats import streams

ARFF = """\
% A simulated plant
@RELATION 'acid plant'
@attribute Time date "yyyy-MM-dd HH:mm:ss"
@attribute 'Température' real [-5, 500]
@attribute flow\tNUMERIC % Nm3/h
@attribute mode {None, Auto, 'Arrêt, à chaud', NA, Absent}
@attribute running{true,false}
@attribute state {unused, normal, fault}
@data
""" + "".join(
    ", ".join(f"'{cell}'" if " " in cell else cell or "?" for cell in row) + " % note\n" for row in ROWS
)

NAMES_FILE = """\
; Free text: not a comment
   See the plant's manual.

normal,
fault.   | classes
Time: timestamp.
Température: continuous.
flow: continuous
mode: Auto, None, NA,
      Arrêt\\, à chaud.
running: true, false.
batch: ignore.
"""


def test_arff_reads_as_the_csv_does(tmp_path):
    assert content(read_table(write(tmp_path, ARFF, "plant.arff"), "state")) == content(read(tmp_path, CLEAN))


@pytest.mark.parametrize("name", ["plant.data", "plant.names"])
def test_c45_reads_as_the_csv_does(tmp_path, name):
    rows = ([cell.replace(",", "\\,") or "?" for cell in (*row[:-1], "b7", row[-1])] for row in ROWS)
    write(tmp_path, "".join(",".join(row) + ".|17\r\n" for row in rows), "plant.data")
    write(tmp_path, NAMES_FILE, "plant.names")
    assert content(read_table(tmp_path / name, "class")) == content(
        read(tmp_path, CLEAN.replace("state", "class"), "class")
    )


def test_a_names_file_of_prose_is_passed_over(tmp_path):
    write(
        tmp_path,
        "1. Title: Some plants\n2. Class Distribution: half, half of each.\n3. Source: a, b\n",
        "p.names",
    )
    assert labels(read_table(write(tmp_path, "1.5,a\n2.5,b\n", "p.data"), "x1", header_line=0)) == ["a", "b"]


def test_keel_keeps_declared_codes_and_only_its_inputs(tmp_path):
    text = (
        "@relation r\n@attribute a integer[1,9]\n@attribute b {1,2}\n@attribute c real\n@attribute y {0,1}\n"
        "@inputs a, b\n@outputs y\n@data\n3, 2, 0.5, 0\n<null>, 1.0, 0.5, 1\n"
    )
    table = read(tmp_path, text, "y")
    assert list(table.schema.positions) == ["a", "b"]
    assert (cells(table, "a"), cells(table, "b"), labels(table)) == ([3, None], ["2", "1"], ["0", "1"])


START = "@relation r\n@attribute x real\n@attribute state {'a b', 'it\\'s'}\n@data\n"


def test_sparse_rows_leave_out_zeros_and_first_categories(tmp_path):
    table = read(tmp_path, START + "{0 2.5, 1 'it\\'s'}\n{}\n")
    assert (cells(table, "x"), labels(table)) == ([2.5, 0], ["it's", "a b"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (START + "1,'a b\n", "line 5: the quote"),
        (START + "1,a,b\n", "line 5: there are 3 cells"),
        (START + "{7 1}\n", "line 5: a sparse row"),
        (START + "{0 1\n", "line 5: a sparse row"),
        (START + "1,a,{2}\n", "line 5: row weights"),
        (START, "no rows"),
        ("@relation r\n@attribute x\n", "line 2: cannot read the attribute"),
        ("@relation r\n@attribute bag relational\n", "line 2: cannot read the attribute"),
        ("@relation r\n1,2\n", "line 2: expected @attribute"),
        ("@relation r\n@data\n1\n", "no @attribute"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize("odd", ["", "1,2,b", "'1', 2, 'b' % remark"])
@pytest.mark.parametrize("kind", ["arff", "c45"])
def test_a_long_file_reads_alike_in_its_plain_and_its_marked_blocks(kind, odd, tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 512)
    rows = [f"{index % 7}.5,{index % 3},a" for index in range(900)]
    rows[500] = odd if kind == "arff" else odd.replace("'", "").replace("%", ". |")
    path = tmp_path / ("a.arff" if kind == "arff" else "a.data")
    heading = "@relation r\n@attribute x real\n@attribute y real\n@attribute class {a,b}\n@data\n"
    if kind == "c45":
        path.with_suffix(".names").write_text("a, b.\nx: continuous.\ny: continuous.\n")
        heading, rows = "", [row + "." * (index % 2) for index, row in enumerate(rows)]
    rows[0] = "9,9,b"
    path.write_text(heading + "\n".join(rows) + "\n")
    table = read_table(path, "class")
    assert (table.n_rows, table.labels.sum(), table["x"][-1]) == (
        899 + bool(odd),
        1 + bool(odd),
        899 % 7 + 0.5,
    )
    path.write_text(heading + "\n".join([*rows, "1,2,3,a"]) + "\n")
    with pytest.raises(InputError, match=f"line {901 + heading.count(chr(10))}:"):
        read_table(path, "class")

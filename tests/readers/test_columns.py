import numpy as np
import pytest
from readers.samples import cells, labels, predict, read

import hider_c
from hider_c import InputError
from hider_c.table.schema import CategoricalColumn, NumericColumn, Schema

STATUS_TEXTS = [
    *("I/O Timeout", "Bad Input", "No Data", "Scan Off", "Over Range", "Under Range", "Arc Off-line"),
    *("Calc Failed", "[-11059] No Good Data For Calculation", "Bad", "Shutdown", "Pt Created", "Comm Fail"),
    *("Intf Shut", "Configure", "#N/A", "#REF!", "NaN", "n/a", "NULL", "?", "-"),
]


def file_of(texts, name="x", separator=","):
    rows = (f'"{text}"{separator}{"ab"[row % 2]}\n' for row, text in enumerate(texts))
    return f"{name}{separator}state\n" + "".join(rows)


def model_of(*columns, **fields):
    return Schema(columns, "state", ("a", "b"), **fields)


def test_status_text_is_a_missing_reading_and_is_counted(tmp_path):
    table = read(tmp_path, file_of(["1.5", *STATUS_TEXTS, "Bad", ""]))
    assert cells(table, "x") == [1.5] + [None] * (len(STATUS_TEXTS) + 2)
    assert table.notices[0].startswith('Column "x" has missing readings: "Bad" (2), ')


@pytest.mark.parametrize(
    "texts", [["1", "2", "Tripped", "3"], ["0", "0", "Tripped"], [*"01", *["Tripped"] * 50]]
)
def test_a_stray_word_is_named_with_both_ways_out(tmp_path, texts):
    with pytest.raises(InputError, match=r'(?s)line 4, column "x": "Tripped".*--missing.*--categorical'):
        read(tmp_path, file_of(texts))
    assert cells(read(tmp_path, file_of(texts), missing=["tripped"]), "x")[2] is None
    assert cells(read(tmp_path, file_of(texts), categorical=["x"]), "x") == texts


@pytest.mark.parametrize(
    "texts",
    [
        ["None", "NA", "Auto"],
        ["None", "Shutdown"],
        ["Good", "Bad"],
        ["0", "0", "a", "b"],
        ["1A", "2A"],
        ["007", "A12", "B"],
    ],
)
def test_states_stay_states(tmp_path, texts):
    assert cells(read(tmp_path, file_of(texts)), "x") == texts


def test_a_failure_is_never_a_state(tmp_path):
    assert cells(read(tmp_path, file_of(["Open", "I/O Timeout", "?"])), "x") == ["Open", None, None]


def test_a_number_can_mark_a_failed_reading_and_the_model_remembers(tmp_path):
    table = read(tmp_path, file_of(["1", "-9999.0", "Off"]), missing=["Off", -9999])
    assert cells(table, "x") == [1, None, None]
    assert cells(predict(tmp_path, "x\n-9999\n", table.schema)[0], "x") == [None]


@pytest.mark.parametrize(
    ("spelling", "unit"), [("{} °C", "°C"), ("{}%", "%"), ("{}bar", "bar"), ("${}", "$")]
)
def test_a_unit_typed_in_every_cell(tmp_path, spelling, unit):
    table = read(tmp_path, file_of([spelling.format(each) for each in (1.5, -2.5, 30.5)]))
    assert (table.schema.columns[0].unit, cells(table, "x")) == (unit, [1.5, -2.5, 30.5])


def test_another_unit_in_one_cell_is_refused(tmp_path):
    with pytest.raises(InputError, match='"500 kPa" is in the unit "kPa"'):
        read(tmp_path, file_of(["1 bar", "2 bar", "3 bar", "500 kPa"]))


@pytest.mark.parametrize(
    ("text", "separator"), [("1,234", ","), ("1,234", ";"), ("1.234", ";"), ("1.234", "\t")]
)
def test_an_ambiguous_mark_is_asked_about(tmp_path, text, separator):
    content = file_of(["950", text], separator=separator)
    with pytest.raises(InputError, match=r'(?s)line 3, column "x".*--decimal'):
        read(tmp_path, content)
    with pytest.raises(InputError, match="--decimal"):
        predict(tmp_path, content, model_of(NumericColumn("x")))
    assert cells(read(tmp_path, content, decimal=text[1]), "x") == [950, 1.234]
    assert cells(read(tmp_path, content, decimal=".,".replace(text[1], "")), "x") == [950, 1234]


def test_a_late_cell_can_prove_the_mark(tmp_path):
    table = read(tmp_path, file_of(["1.234", *"5" * 1500, "2,5"], separator=";"))
    assert cells(table, "x")[::1501] == [1234, 2.5]


def test_every_spelling_gives_the_nearest_float32(tmp_path):
    random = np.random.default_rng(0)
    numbers = np.float32(random.normal(size=300) * 10.0 ** random.integers(-25, 25, size=300))
    for spell in (
        str,
        lambda each: repr(float(each)),
        lambda each: f"{each:.40f}",
        lambda each: f"{each:,.40f}",
    ):
        np.testing.assert_array_equal(read(tmp_path, file_of(map(spell, numbers)))["x"], numbers)


def test_infinite_and_huge_readings_are_reported(tmp_path):
    table = read(tmp_path, file_of(["1", "1e300", "-inf", "1e999", "9" * 50]))
    assert cells(table, "x") == [1, np.inf, -np.inf, np.inf, np.inf]
    assert "count as failed: 4." in table.notices[0]


def test_spellings_of_a_label_are_merged_and_reported(tmp_path):
    content = "x,state\n1,Bed cold\n2,bed  cold \n3,Bed cold\n4,BedCold.\n5,1.0\n6,1\n7,\n8,#N/A\n"
    table = read(tmp_path, content)
    assert labels(table) == ["Bed cold"] * 4 + ["1"] * 2
    assert "without a label: 2 of 8" in table.notices[0]
    assert '"bed cold" (1)' in " ".join(table.notices)
    assert len(read(tmp_path, content, keep="state").schema.classes) == 5


def test_single_letters_keep_their_case_and_say_so(tmp_path):
    table = read(tmp_path, "x,state\n1,a\n2,A\n")
    assert labels(table) == ["a", "A"]
    assert "differ only in case" in table.notices[0]


def test_a_category_of_unlabelled_rows_alone_is_unknown_to_the_model(tmp_path):
    rules = hider_c.train(read(tmp_path, "x,state\np,a\nq,\nr,b\n")).rules
    assert rules.schema.columns[0].categories == ("p", "r")


def test_the_model_decides_the_types_of_a_small_file(tmp_path):
    schema = model_of(NumericColumn("Drum level"), CategoricalColumn("code", ("007", "3", "Hand")))
    for row, level, code in [
        ("Scan Off,3.0", None, "3"),
        ("Tripped,7", None, "007"),
        ("1,HAND", 1, "Hand"),
        ("TRUE,9", 1, "9"),
    ]:
        (piece,) = predict(tmp_path, f"DRUM_LEVEL,code,extra,extra\n{row},x,y\n", schema)
        assert (cells(piece, "Drum level"), cells(piece, "code")) == ([level], [code])
    (piece,) = predict(tmp_path, "DRUM_LEVEL,code\nTripped,9\n", schema)
    assert "not numbers, and count as failed" in piece.notices[1]
    assert 'not seen in training: "9"' in piece.notices[2]


def test_labels_are_spelt_as_the_models_classes(tmp_path):
    schema = Schema((NumericColumn("x"),), "state", (1.0, 2.0, "Fault"))
    assert labels(read(tmp_path, "x,state\n1,1.0\n2,FAULT\n3,new\n4,\n", schema=schema)) == [
        "1",
        "Fault",
        "new",
    ]


def test_a_model_that_reads_nothing_still_gets_its_rows(tmp_path):
    assert [len(piece) for piece in predict(tmp_path, "x\n1\n2\n", model_of())] == [2]


def test_one_column_cannot_stand_for_two_inputs(tmp_path):
    with pytest.raises(InputError, match="twice"):
        predict(tmp_path, "t\n1\n", model_of(NumericColumn("t"), NumericColumn("T")))


def test_valid_ranges(tmp_path):
    table = read(tmp_path, file_of(["1", "900"]), valid_ranges={"x": (0.1, 500)})
    assert table.schema.columns[0].valid_range == (0.1, 500)
    assert "outside its valid range: 1" in table.notices[0]


def two_inputs(name, values):
    return f"{name},y,state\n" + "".join(
        f"{each},{row % 3},{'ab'[row % 2]}\n" for row, each in enumerate(values)
    )


SHUFFLED = np.random.default_rng(0).permutation(300)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("n", range(1, 31)),
        ("", range(5)),
        ("Row", [1, 2, 4]),
        ("rec", [each for each in range(5000, 5300) if each % 17]),
        ("rec", range(20_260_000, 20_260_300)),
        ("PartID", SHUFFLED + 10**9),
        ("batch_id", np.arange(300) // 5),
        ("product", [f"M{each}" for each in SHUFFLED]),
    ],
)
def test_counters_and_ids_are_left_out(tmp_path, name, values):
    table = read(tmp_path, two_inputs(name, values))
    assert list(table.schema.positions) == ["y"]
    assert "counters or ids" in table.notices[0]
    assert len(read(tmp_path, two_inputs(name, values), keep=name or "x0").values) == 2


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("temperature", range(400, 450)),
        ("setpoint", range(0, 3000, 10)),
        ("pressure", np.sort(SHUFFLED) / 8),
        ("speed", SHUFFLED),
        ("Reynolds number", SHUFFLED * 7),
        ("acid", SHUFFLED),
        ("tool wear", np.arange(300) % 100),
        ("Pipe ID", SHUFFLED % 4),
        ("time", SHUFFLED / 4),
        ("constant", [1] * 30),
        ("empty", [""] * 30),
    ],
)
def test_measurements_are_kept(tmp_path, name, values):
    assert list(read(tmp_path, two_inputs(name, values)).schema.positions) == [name, "y"]


def test_many_whole_numbers_can_be_classes(tmp_path):
    content = "x,state\n" + "".join(f"{row % 7},{row % 200}\n" for row in range(2000))
    assert len(read(tmp_path, content).schema.classes) == 200


def test_an_exponent_is_not_a_unit(tmp_path):
    table = read(tmp_path, "x,state\n5.8E+01,a\nNo Data,b\n4.25E+01,a\n3.0E+01,b\n")
    assert table.schema.column("x").unit == ""
    assert cells(table, "x") == [58, None, 42.5, 30]


def test_whole_number_classes_are_in_numeric_order(tmp_path):
    table = read(tmp_path, "x,state\n5,10\n3,2\n4,\u22121\n1,\u22121\n")
    assert table.schema.classes == ("-1", "2", "10")
    assert labels(table) == ["10", "2", "-1", "-1"]


def test_a_comma_lists_columns_unless_it_is_in_a_name(tmp_path):
    text = 'a,b,"a,b",c,state\n5,2,3,4,p\n1,2,3,4,q\n'
    assert list(read(tmp_path, text, ignore=["a,b"]).schema.positions) == ["a", "b", "c"]
    assert list(read(tmp_path, text, ignore=["a, c"]).schema.positions) == ["b", "a,b"]

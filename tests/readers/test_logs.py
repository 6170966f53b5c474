"""Many files, runs, and labels that no column holds."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from readers.samples import cells, content, labels

import hider_c
from hider_c import InputError, limits, read_table
from hider_c.table.timeline import timeline_of


def log(start="2025-01-13", n_rows=60, seed=0):
    x = np.random.default_rng(seed).normal(size=(2, n_rows)).round(2)
    times = pd.date_range(start, periods=n_rows, freq="min")
    return pd.DataFrame({"time": times, "x": x[0], "y": x[1], "state": np.where(x[0] > 0.5, "high", "ok")})


def save(frame, name):
    Path(name).parent.mkdir(exist_ok=True)
    writers = {".parquet": frame.to_parquet, ".xlsx": frame.to_excel}
    writers.get(Path(name).suffix, frame.to_csv)(name, index=False)
    return name


def run_lengths(table):
    return np.diff(np.flatnonzero(timeline_of(table, table.schema.clock).starts), append=len(table)).tolist()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("data", ["days", "days/*", ["days/10.xlsx", "days/2.parquet", "days/1.csv"]])
def test_any_mix_of_formats_and_column_orders_reads_as_one_file(data):
    whole = log()
    save(whole[:20], "days/1.csv")
    save(whole[20:40].iloc[:, ::-1], "days/2.parquet")
    save(whole[40:].rename(columns={"x": "X"}), "days/10.xlsx")
    table = read_table(data, "state")
    table = table.to_frame().rename(columns=str.lower)
    pd.testing.assert_frame_equal(
        table, read_table(save(whole, "whole.csv"), "state").to_frame(), check_like=True
    )


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(".", ","),
        lambda text: "Export of 2025-01-14\n" + text,
        lambda text: text.replace("state\n", "state\n-;bar;bar;-\n"),
        lambda text: text.replace("2025-01-13", "13.01.2025"),
    ],
    ids=["decimal commas", "a title", "units", "other dates"],
)
def test_a_file_with_the_same_header_may_still_be_written_another_way(change):
    Path("a.csv").write_text(log()[:30].to_csv(index=False, sep=";"))
    Path("b.csv").write_text(change(log()[30:].to_csv(index=False, sep=";")))
    assert content(read_table(["a.csv", "b.csv"], "state"))[1:] == content(read_table(log(), "state"))[1:]


def test_a_column_that_a_file_lacks_is_missing_there():
    table = read_table([save(log()[:30], "a.csv"), save(log()[30:].drop(columns="y"), "b.csv")], "state")
    assert cells(table, "y") == [*log()["y"][:30], *[None] * 30]
    assert any(
        'lack a column, which is missing in their rows: "y" (1 file)' in each for each in table.notices
    )


def test_files_that_overlap_count_a_row_once():
    table = read_table(
        [save(log()[:40], "a.csv"), save(log()[25:], "b.csv"), save(log()[5:9], "c.csv")], "state"
    )
    assert content(table) == content(read_table(save(log(), "whole.csv"), "state"))


@pytest.mark.parametrize(
    ("second", "lengths"),
    [
        ("2025-01-13 01:00", [120]),
        ("2025-01-13 01:10", [120]),
        ("2025-01-14", [60, 60]),
        ("2025-01-13", [60, 60]),
    ],
    ids=["carries on", "a short gap", "a hole", "the clock restarts"],
)
def test_where_a_run_ends(second, lengths):
    parts = log(), log(second, seed=1)
    assert run_lengths(read_table([save(parts[0], "a.csv"), save(parts[1], "b.csv")], "state")) == lengths
    assert run_lengths(read_table(pd.concat(parts), "state")) == lengths


def test_two_units_with_the_same_times_are_never_interleaved():
    units = pd.concat([log().assign(unit="A"), log(seed=1).assign(unit="B")]).sort_values(
        "time", kind="stable"
    )
    with pytest.raises(InputError, match='--run "unit"'):
        read_table(units, "state")
    table = read_table(units, "state", run="unit")
    assert list(table.schema.positions) == ["x", "y"]
    assert (
        table["x"][timeline_of(table).order].tolist() == np.float32([*log()["x"], *log(seed=1)["x"]]).tolist()
    )


def test_one_late_row_is_no_clock_change_and_no_new_run():
    table = read_table(log().iloc[[*range(20), *range(21, 40), 20, *range(40, 60)]], "state")
    assert (run_lengths(table), sorted(table.times)) == ([60], log()["time"].tolist())


def test_a_period_gives_times_to_each_file():
    files = [save(log(seed=seed).drop(columns="time"), f"{seed}.csv") for seed in range(2)]
    table = read_table(files, "state", period="2s")
    assert (table.schema.clock.period_ms, run_lengths(table)) == (2000, [60, 60])


def test_predict_says_which_file_a_row_came_from():
    files = [save(log()[:2], "a.csv"), save(log()[2:3], "b.csv")]
    hider_c.predict(hider_c.train(log(), "state").rules, files, "out.csv")
    assert pd.read_csv("out.csv")["file"].tolist() == ["a.csv", "a.csv", "b.csv"]


def test_an_empty_path_is_not_the_current_folder():
    save(log(), "log.csv")
    with pytest.raises(InputError, match="path of the data is empty"):
        read_table("", "state")


def test_a_link_to_itself_is_named():
    Path("loop.csv").symlink_to("loop.csv")
    with pytest.raises(InputError, match=r"loop\.csv: cannot read"):
        read_table(".", "state")


def test_a_log_without_headings_keeps_its_first_row():
    log().to_csv("log.csv", index=False, header=False)
    assert len(read_table("log.csv", "x3")) == 60


def test_too_many_files_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILES", 2)
    with pytest.raises(InputError, match="over 2 files"):
        read_table([save(log(), f"{number}.csv") for number in range(3)], "state")


def with_events(text, **options):
    Path("events.csv").write_text(text, encoding="utf-8")
    return read_table(log(n_rows=12).drop(columns="state"), events="events.csv", **options)


def letters(table):
    return "".join(label[0] for label in labels(table))


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("start,end\n2025-01-13 00:02,2025-01-13 00:04\n", "nneeennnnnnn"),
        ("Fault;Until;From\nleak;13.01.2025 00:04;13.01.2025 00:02\n", "nnlllnnnnnnn"),
        ("Date,From,To,Comment,Type\n1/13/2025,00:02,00:04,oh dear,leak\n", "nnlllnnnnnnn"),
        (
            "id,a,b,c\n1,2025-01-13 00:00,2025-01-13 00:02,leak\n2,2025-01-13 00:02,2025-01-13 00:03,trip\n",
            "llttnnnnnnnn",
        ),
        ("start,end\n2025-01-13 00:02,2025-01-13 00:06\n2025-01-13 00:03,2025-01-13 00:04\n", "nneeeeennnnn"),
        ("start,end\n2025-01-12 10:00,2025-01-13 00:01:30\n", "eennnnnnnnnn"),
    ],
    ids=["plain", "German", "one date", "one follows another", "nested", "from before the log"],
)
def test_an_event_list_labels_the_rows(text, wanted):
    assert letters(with_events(text)) == wanted


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["00:04,00:02,leak"], "events.csv, line 2: this event ends before it starts"),
        (["00:01,00:05,leak", "00:03,00:08,trip"], "lines 2 and 3 overlap"),
        (["00:01,00:02,leak", "00:03,,trip"], "line 3: this event has no end"),
        (["09:00,10:00,leak"], "every event lies outside the log"),
        (["00:01,00:02,leak", "00:03,soon,trip"], "line 3"),
        ([], "no events"),
    ],
)
def test_a_bad_event_list_is_named(lines, message):
    with pytest.raises(InputError, match=message):
        with_events("date,start,end,class\n" + "".join(f"2025-01-13,{line}\n" for line in lines))


def test_an_event_outside_the_log_gets_a_notice():
    table = with_events("start,end\n2025-01-13 00:02,2025-01-13 00:04\n2025-03-13 00:02,2025-03-13 00:04\n")
    assert any("1 of 2 events lie outside the log" in each for each in table.notices)


def test_ahead_warns_before_a_fault():
    assert (
        letters(with_events("start,end\n2025-01-13 00:05,2025-01-13 00:06\n", ahead="2min")) == "nnneeeennnnn"
    )


def test_a_limit_is_a_target_and_its_column_is_no_input():
    frame = log().drop(columns="state")
    frame.loc[3, "x"] = np.nan
    rules = hider_c.train(frame.assign(y=frame["x"]), "x > 0.5", signals="none").rules
    table = read_table(frame, "x > 0.5")
    assert list(table.schema.positions) == ["y"]
    assert labels(table) == ["high" if x > 0.5 else "normal" for x in frame["x"].dropna()]
    assert hider_c.evaluate(rules, frame.assign(y=frame["x"])).error == 0


@pytest.mark.parametrize(("way", "classes"), [("folder", ("leak", "ok")), ("file", ("a", "b"))])
def test_labels_from_the_paths(way, classes):
    files = [save(log(seed=len(name)).drop(columns="state"), name) for name in ("leak/a.csv", "ok/b.csv.gz")]
    assert labels(read_table(files, label_from=way)) == [classes[0]] * 60 + [classes[1]] * 60


def test_evaluate_asks_for_the_events_again():
    rules = hider_c.train(with_events("start,end\n2025-01-13 00:02,2025-01-13 00:04\n")).rules
    assert "--events" in hider_c.evaluate(rules, log()).notices[0]
    assert hider_c.evaluate(rules, log(), events="events.csv").alarms[0].n_episodes == 1


def test_every_column_is_accounted_for():
    frame = log(n_rows=400).assign(
        row=range(400),
        total=np.random.default_rng(0).random(400).cumsum(),
        x_quality="Good",
        note="a",
        batch="b",
    )
    data = hider_c.train(frame, "state", ignore="note", run="batch", validate=False).data
    assert sorted([*data.inputs, data.target, data.time, data.run, *data.left_out]) == sorted(frame)
    assert data.left_out == {"row": "an id", "total": "a total", "x_quality": "a quality", "note": "ignored"}


def test_a_column_that_a_table_is_sorted_by_is_an_input():
    assert "x" in read_table(log(n_rows=400).drop(columns="time").sort_values("x"), "state").schema.positions


@pytest.mark.parametrize("name", ["millis", "Timestamp", "ticks"])
def test_a_counter_that_wraps_is_never_an_input(name):
    frame = (
        log(n_rows=400).drop(columns="time").assign(**{name: (2**32 + 1000 * np.arange(-200, 200)) % 2**32})
    )
    assert list(read_table(frame, "state").schema.positions) == ["x", "y"]


def test_a_time_that_cannot_be_read_is_never_dropped_as_an_id():
    frame = log().assign(time=log()["time"].dt.strftime("day %j of %Y at %Hh%M"))
    with pytest.raises(InputError, match="--time-format"):
        read_table(frame, "state")
    assert (
        read_table(frame, "state", time_format="day %j of %Y at %Hh%M").times.tolist()
        == log()["time"].tolist()
    )


def test_a_wide_file_may_have_columns_called_name_value_and_ts():
    frame = log().assign(Name="pump 1", Value=log()["y"] * 2, TS=log()["y"] + 40)
    assert list(read_table(frame, "state").schema.positions) == ["x", "y", "Name", "Value", "TS"]


def test_a_power_is_not_read_as_more_digits():
    with pytest.raises(InputError, match='"10³" is not a number'):
        read_table(log().astype({"x": str}).replace({"x": {"0.13": "10³"}}), "state")


def test_a_tag_that_is_logged_every_eight_hours_is_held_that_long():
    times = pd.date_range("2025-01-13", periods=200, freq="h")
    rows = [("state", time, "ab"[index % 2]) for index, time in enumerate(times)]
    rows += [("level", time, index) for index, time in enumerate(times[::8])]
    table = read_table(
        save(pd.DataFrame(rows, columns=["Tag", "Time", "Value"]), "long.csv"), "state", keep="level"
    )
    assert cells(table, "level") == (np.arange(200) // 8).tolist()


@pytest.mark.parametrize("name", ["Température", "Größe °C", "Débit m³/h", "Año"])
def test_a_small_file_in_the_western_code_page(name):
    Path("small.csv").write_bytes(f"{name},state\n1,a\n2,b\n".encode("cp1252"))
    assert list(read_table("small.csv", "state").schema.positions) == [name]


def test_a_column_that_only_names_each_run_is_no_input():
    frame = pd.concat([log(seed=seed).assign(trial=f"d{seed}", grade="ab"[seed % 2]) for seed in range(4)])
    table = read_table(frame.reset_index(drop=True), "state")
    assert (table.left_out["trial"], list(table.schema.positions)) == ("an id", ["x", "y", "grade"])


def test_overlapping_exports_of_an_uneven_log_are_one_run_in_any_order():
    whole = log(n_rows=200)
    whole["time"] = whole["time"][0] + pd.to_timedelta(
        np.resize([60, 60, 60, 60, 60, 60, 60, 5], 200).cumsum(), "s"
    )
    table = read_table([save(whole[80:], "a.csv"), save(whole[:120], "b.csv")], "state")
    assert run_lengths(table) == [200]

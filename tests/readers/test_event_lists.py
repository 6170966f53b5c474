"""Seeded event lists, whole and damaged."""

import io
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

from hider_c import InputError, read_table

TIMES = pd.date_range("2025-01-13", periods=200, freq="min")
LOG = pd.DataFrame({"time": TIMES, "x": np.sin(np.arange(200))})


def drawn_list(rng):
    """Give a list in one of the ways that people write them, and the class of each row."""
    labels, rows = np.full(len(TIMES), "normal", dtype=object), []
    for start, end in np.sort(rng.choice(len(TIMES), 8, replace=False)).reshape(-1, 2):
        labels[start : end + 1] = name = rng.choice(["leak", "hot bed"])
        rows.append((TIMES[start], TIMES[end], name, "seen, and mended"))
    headings = [("Start", "End", "Fault"), ("From", "To", "Class"), ("Begin time", "Finish time", "Type")]
    frame = pd.DataFrame(rows, columns=[*headings[rng.integers(3)], "Comment"])
    spelling = rng.choice(["%Y-%m-%d %H:%M", "%d.%m.%Y %H:%M:%S", "%m/%d/%Y %I:%M %p", "%Y-%m-%dT%H:%M:%S"])
    text = frame.iloc[rng.permutation(4), rng.permutation(4)].to_csv(
        index=False, sep=str(rng.choice([",", ";", "\t"])), date_format=str(spelling)
    )
    return text, labels.tolist()


def labels_from(text, folder):
    (folder / "events.csv").write_text(text)
    return read_table(LOG, events=folder / "events.csv").to_frame().iloc[:, -1].tolist()


@pytest.mark.parametrize("seed", range(30))
def test_any_usual_form_gives_the_same_labels(seed, tmp_path):
    text, labels = drawn_list(np.random.default_rng(seed))
    assert labels_from(text, tmp_path) == labels


@pytest.mark.parametrize("line", ["{0},{1},{2}", "{2},{0},{1}", "{0};{1};{2}", "{0}\t{1}\t{2}"])
@pytest.mark.parametrize("names", [["leak"], [""], ["", "leak"], ["leak", ""], ["", "leak", "hot bed"]])
@pytest.mark.parametrize("spelling", ["%Y-%m-%d %H:%M", "%d.%m.%Y %H:%M:%S"])
def test_a_list_without_headings_keeps_every_event(line, names, spelling, tmp_path):
    times, lines, labels = TIMES.strftime(spelling), [], ["normal"] * len(TIMES)
    for start, name in zip(range(10, 200, 40), names, strict=False):
        lines.append(line.format(times[start], times[start + 9], name))
        labels[start : start + 10] = [name or "event"] * 10
    assert labels_from("\n".join(lines), tmp_path) == labels


HOURS = pd.DataFrame(
    {"time": pd.date_range("2025-01-13", periods=240, freq="h"), "x": np.sin(np.arange(240))}
)


def hourly(text, path):
    """Give the rows of each class, and the notices."""
    if path.suffix == ".xlsx":
        pd.read_csv(io.StringIO(text)).apply(pd.to_datetime, format="mixed").to_excel(path, index=False)
    else:
        path.write_text(text)
    table = read_table(HOURS, events=path)
    return table.to_frame().iloc[:, -1].value_counts().to_dict(), " ".join(table.notices)


@pytest.mark.parametrize(
    ("line", "n_in_text", "n_in_a_workbook"),
    [
        ("2025-01-15,2025-01-15", 24, 24),
        ("2025-01-15 08:00,2025-01-15", 16, 16),
        ("2025-01-15 08:00,2025-01-16", 40, 17),
        ("2025-01-15 08:00,2025-01-16 00:00", 17, 17),
    ],
)
def test_an_end_that_is_a_date_includes_its_day_beside_ends_with_times(
    line, n_in_text, n_in_a_workbook, tmp_path
):
    text = f"Start,End\n2025-01-13 08:00,2025-01-13 17:00\n{line}\n"
    assert hourly(text, tmp_path / "events.csv")[0]["event"] == 10 + n_in_text
    sizes, notices = hourly(text, tmp_path / "events.xlsx")
    assert (sizes["event"], "23:59" in notices) == (10 + n_in_a_workbook, n_in_a_workbook == 17)


@pytest.mark.parametrize(
    ("heading", "cell", "label", "notice"),
    [
        ("Description", "leak", "event", 'To take classes from "Description"'),
        ("Code", "7", "event", 'To take classes from "Code"'),
        ("Logged by", "shift A", "event", 'To take classes from "Logged by"'),
        ("What", "leak", "leak", 'classes are taken from "What"'),
    ],
)
def test_a_guess_at_the_column_of_classes_is_said(heading, cell, label, notice, tmp_path):
    sizes, notices = hourly(f"Start,End,{heading}\n2025-01-15,2025-01-15,{cell}\n", tmp_path / "events.csv")
    assert sizes == {"normal": 216, label: 24}
    assert notice in notices


@pytest.mark.parametrize(("n_days", "is_stale"), [(5, True), (10, False)])
def test_a_list_that_stops_long_before_the_log_gets_a_notice(n_days, is_stale, tmp_path):
    lines = (f"2025-01-{day} 08:00,2025-01-{day} 12:00\n" for day in range(13, 13 + n_days))
    notices = hourly("Start,End\n" + "".join(lines), tmp_path / "events.csv")[1]
    assert ("The last 55% of the log has no event" in notices, "no event" in notices) == (is_stale, is_stale)


def test_a_mistyped_first_event_is_not_taken_for_the_headings(tmp_path):
    later = "".join(f"2025-01-{day} 08:00,2025-01-{day} 18:00,leak\n" for day in (15, 16))
    with pytest.raises(InputError, match="neither a heading nor a time"):
        hourly(f"2025-01-14 08.00,2025-01-14 18.00,leak\n{later}", tmp_path / "events.csv")


def test_events_that_are_no_path_and_no_frame_are_refused():
    with pytest.raises(InputError, match="a path, or a data frame"):
        read_table(LOG, events=[(TIMES[0], TIMES[9])])


def test_a_list_of_normal_running_alone_is_refused(tmp_path):
    with pytest.raises(InputError, match="List the faults"):
        labels_from(f"Start,End,Class\n{TIMES[10]},{TIMES[19]},normal\n", tmp_path)


@pytest.mark.parametrize("seed", range(10))
def test_any_damage_gives_labels_or_a_clear_error(seed, tmp_path):
    rng, n_read = np.random.default_rng(seed), 0
    for _ in range(30):
        text = drawn_list(rng)[0]
        at, piece = rng.integers(len(text)), rng.choice(["", ",", '"', "\n", "99", "-", " ", "x", "\0", ":"])
        with suppress(InputError):
            n_read += len(labels_from(text[:at] + piece + text[at + rng.integers(12) :], tmp_path)) == len(
                LOG
            )
    assert 0 < n_read < 30


RAGGED = {
    "row names": lambda header, rows: [header, *([str(number), *row] for number, row in enumerate(rows))],
    "rows end in a separator": lambda header, rows: [header, *([*row, ""] for row in rows)],
    "the header ends in a separator": lambda header, rows: [[*header, ""], *rows],
    "comments are cut off": lambda header, rows: [[*header, "Comment"], *rows],
}


@pytest.mark.parametrize("shape", RAGGED)
@pytest.mark.parametrize(("separator", "decimal"), [(",", "."), (";", "."), (";", ","), ("\t", ",")])
def test_a_ragged_log_is_split_without_a_target_to_go_by(shape, separator, decimal, tmp_path):
    text, labels = drawn_list(np.random.default_rng(0))
    (tmp_path / "events.csv").write_text(text)
    rows = [[str(time), f"{x:.6f}".replace(".", decimal)] for time, x in LOG.itertuples(index=False)]
    lines = map(separator.join, RAGGED[shape](["time", "x"], rows))
    (tmp_path / "log.txt").write_text("\n".join(lines))
    frame = read_table(tmp_path / "log.txt", events=tmp_path / "events.csv").to_frame()
    assert frame.iloc[:, -1].tolist() == labels
    np.testing.assert_allclose(frame["x"], LOG["x"], atol=1e-6)

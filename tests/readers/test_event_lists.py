"""Seeded event lists, whole and damaged."""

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

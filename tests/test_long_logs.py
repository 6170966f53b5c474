"""A log that is worked on from disk, in pieces, gives what it would in memory."""

import tempfile
import tracemalloc
from contextlib import contextmanager

import joblib
import msgspec
import numpy as np
import pandas as pd
import pytest
from dask.distributed import Client, get_task_stream
from plant_logs import drifting

import hider_c
from hider_c.learn import folds, following, logs, sampling
from hider_c.readers import reading
from hider_c.readers.formats import streams
from hider_c.readers.options import ReadOptions
from hider_c.table import cells, series

QUICK = {"effort": 0.2}


@contextmanager
def in_pieces(n_rows):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(series, "PIECE_ROWS", n_rows)
        patch.setattr(reading, "HELD_CELLS", 6 * n_rows)
        patch.setattr(streams, "BLOCK_BYTES", 40 * n_rows)
        patch.setattr(following, "_ROWS_A_JOB", 2 * n_rows)
        yield


@pytest.fixture(autouse=True)
def scratch(monkeypatch, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scratch")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def plant(seed, n_rows=3000):
    """A minute's rows over the night on which the clocks go back, with a level fault and a shaking one."""
    rng = np.random.default_rng(seed)
    state = rng.choice(["normal", "hot", "surge"], n_rows // 30, p=[0.8, 0.1, 0.1]).repeat(30)
    flow, heat = drifting(rng, n_rows, 2) + rng.normal(0, 0.3, (2, n_rows)) * (1 + 5 * (state == "surge"))
    times = pd.date_range("2025-10-25 12:00", periods=n_rows, freq="min", tz="Europe/Madrid").tz_localize(
        None
    )
    columns = {"Flow": flow.round(3), "Heat": (heat + 4 * (state == "hot")).round(3)}
    return pd.DataFrame({"time": times, **columns, "Mode": rng.choice(["a", "b"], n_rows), "state": state})


def rough(frame, rng):
    some = rng.random((5, len(frame))) < [[0.01], [0.01], [0.05], [0.003], [0.01]]
    return frame.assign(
        Flow=frame["Flow"].astype(object).mask(some[0], "Bad Input"),
        Heat=frame["Heat"].mask(some[1], -9999),
        state=frame["state"].mask(some[2] | (frame.index // 400 == 6)),
        time=frame["time"].mask(some[3] & (frame.index > 1000)),
        Mode=frame["Mode"].mask(some[4], "A ").mask(frame.index > 2900, "late"),
        Total=np.arange(len(frame)) * 1.5,
        Row=np.arange(len(frame)),
        Late=frame["Flow"].where(frame.index > 2000),
    ).drop(index=range(1500, 1600))


def overlapping(frame, rng):
    files = [frame[start : start + 520] for start in range(0, len(frame), 500)]
    return [files[index].drop(columns=["Mode"] * int(index == 3)) for index in rng.permutation(len(files))]


def units(frame, rng):
    other = plant(99).assign(unit="B")
    return [pd.concat([frame.assign(unit="A"), other]).sort_index(kind="stable")]


def events_of(frame):
    stretches = frame[frame.index > 1000].groupby((frame["state"] != frame["state"].shift()).cumsum())
    events = stretches.agg(Start=("time", "first"), End=("time", "last"), Fault=("state", "first"))
    return events[events["Fault"] != "normal"]


CASES = {
    "rough": (lambda frame, rng: [rough(frame, rng)], {}),
    "overlapping files": (overlapping, {"false_alarms": "2/day"}),
    "newest first": (lambda frame, _: [frame[::-1]], {"ahead": "5min"}),
    "shuffled": (lambda frame, rng: [frame[1000:].sample(frac=1, random_state=rng)], {}),
    "units": (units, {"run": "unit"}),
    "restarts": (
        lambda frame, _: [pd.concat([frame[1000:], plant(7)[1000:]])],
        {"rules": "if Heat > 3 then hot"},
    ),
    "limit": (lambda frame, rng: [rough(frame, rng)], {"target": "Heat > 2"}),
    "events": (lambda frame, _: [frame.drop(columns="state")], {"target": None, "events": events_of}),
    "period": (
        lambda frame, rng: [units(frame, rng)[0].drop(columns="time")],
        {"period": "1s", "run": "unit"},
    ),
    "no times": (lambda frame, rng: [rough(frame, rng).drop(columns="time")], {}),
    "copies": (
        lambda frame, rng: [frame.drop(columns="time").sample(frac=2, replace=True, random_state=rng)],
        {},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_every_result_is_the_same_in_pieces(case, tmp_path, scratch):
    seed, (files_of, options), folder = list(CASES).index(case), CASES[case], tmp_path / "log"
    frame = plant(seed)
    folder.mkdir()
    for number, own in enumerate(files_of(frame, np.random.default_rng(seed))):
        own.to_csv(folder / f"{number}.csv", index=False, date_format="%d/%m/%Y %H:%M")
    labels = {"events": options["events"](frame)} if "events" in options else {}

    def results():
        n_files = []
        trained = hider_c.train(
            folder,
            **{"target": "state", **QUICK, **options, **labels},
            progress=lambda *_: n_files.append(len(list(scratch.glob("hider-*")))),
        )
        evaluation = hider_c.evaluate(trained.rules, folder, **labels)
        hider_c.report(trained.rules, folder, tmp_path / "sheet.html", **labels)
        assert trained.rules.n_rules > 1
        texts = str(trained), trained.notices, (tmp_path / "sheet.html").read_text()
        return (
            max(n_files),
            trained.rules.to_json(),
            msgspec.to_builtins([trained.validation, evaluation]),
            texts,
        )

    in_memory = results()
    with in_pieces(211):
        from_disk = results()
    assert (in_memory[0], from_disk[0] > 3) == (0, True)
    assert from_disk[1:] == in_memory[1:]
    assert not list(scratch.glob("hider-*"))


@pytest.mark.parametrize(
    "cell",
    [
        lambda row: "1,5" if row == 2990 else f"1,{100 + row % 900}",
        lambda row: ["Manual", "Auto", "Cascade"][row % 3] if row % 211 > 100 and row > 1000 else "0",
    ],
)
def test_one_piece_of_a_column_speaks_for_the_others(cell, tmp_path, monkeypatch):
    monkeypatch.setattr(cells, "_SAMPLE_ROWS", 1500)
    plant(0).assign(P=list(map(cell, range(3000)))).to_csv(tmp_path / "log.csv", index=False)

    def column():
        data = reading.Reader(tmp_path / "log.csv", "state", None, ReadOptions()).dataset()
        return data.schema.column("P"), data["P"][:].tolist()

    in_memory = column()
    with in_pieces(211):
        assert column() == in_memory


def test_predictions_carry_on_through_the_hour_in_which_clocks_go_back(tmp_path, monkeypatch):
    plant(0).to_csv(log := tmp_path / "log.csv", index=False)
    rules = hider_c.train(log, "state", validate=False, **QUICK).rules
    assert rules.inputs.needs_times
    whole, pieces = [], []
    hider_c.predict(rules, log, whole.append)
    monkeypatch.setattr(reading, "_PIECE_CELLS", 400)
    with in_pieces(30):
        hider_c.predict(rules, log, pieces.append)
    assert len(pieces) > 20
    assert "".join(pieces) == "".join(whole)


def test_folds_keep_the_lead_in_before_the_first_label():
    frame = plant(0)
    frame.loc[:129, "state"] = None
    data = reading.Reader(frame, "state", None, ReadOptions()).dataset()
    assert 130 not in folds.split(data).training_data(data, 2).whole.run_starts


def test_a_fault_far_down_a_file_is_named_by_its_line_and_leaves_no_file(tmp_path, scratch):
    frame = plant(0).astype({"Flow": object})
    frame.loc[2500, "Flow"] = "oops"
    frame.to_csv(tmp_path / "log.csv", index=False)
    with in_pieces(211), pytest.raises(hider_c.InputError, match='line 2502, column "Flow": "oops"'):
        hider_c.train(tmp_path / "log.csv", "state")
    assert not list(scratch.glob("hider-*"))


@pytest.mark.parametrize("has_times", [True, False])
def test_memory_does_not_grow_with_the_log_and_a_rare_class_is_learnt(has_times, tmp_path, monkeypatch):
    monkeypatch.setattr(series, "PROBED_ROWS", 5000)
    monkeypatch.setattr(sampling, "MAX_EXAMPLES", 2000)
    monkeypatch.setattr(logs, "_SAMPLE_ROWS", 2000)
    monkeypatch.setattr(logs, "_SAMPLE_CELLS", 1)
    monkeypatch.setattr("os.cpu_count", lambda: 1)
    monkeypatch.setattr(cells, "_SAMPLE_ROWS", 2000)

    def peak(n_rows):
        frame = plant(0, n_rows).assign(time=np.arange(n_rows).astype("M8[m]"))
        frame["state"] = frame["state"].replace("surge", "normal")
        for first in 100, n_rows // 2, n_rows - 100:
            frame.loc[first : first + 9, ["Heat", "state"]] = -30 + first / n_rows, "trip"
        frame = frame if has_times else frame.drop(columns="time").sample(frac=1, random_state=0)
        frame.to_csv(tmp_path / "log.csv", index=False)
        tracemalloc.start()
        with in_pieces(3000):
            rules = hider_c.train(tmp_path / "log.csv", "state", jobs=1, **QUICK).rules
            figures = hider_c.evaluate(rules, tmp_path / "log.csv")
        n_bytes = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert sum(sum(rule.counts) for rule in rules.rules) == figures.n_rows == n_rows
        assert next(own.recall for own in figures.classes if own.label == "trip") > 0.8
        return n_bytes

    peak(3000)
    assert peak(90_000) - peak(30_000) < 8 * 60_000


@pytest.mark.parametrize("piece_rows", [10**6, 700])
def test_a_dask_cluster_does_the_work_and_gives_the_same_bytes(piece_rows, tmp_path):
    units(plant(0), None)[0].to_csv(tmp_path / "log.csv", index=False)

    def trained():
        with in_pieces(piece_rows):
            return hider_c.train(tmp_path / "log.csv", "state", run="unit", **QUICK)

    here = trained()
    cluster = Client(n_workers=2, threads_per_worker=1, dashboard_address=None, host="127.0.0.1")
    with cluster, joblib.parallel_config(backend="dask"), get_task_stream() as stream:
        there = trained()
    assert (there.rules.to_json(), there.validation) == (here.rules.to_json(), here.validation)
    assert len({task["worker"] for task in stream.data}) == 2

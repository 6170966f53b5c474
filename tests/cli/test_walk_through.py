"""The manual's walk-through, with what each step must show."""

import json
import runpy
from pathlib import Path

from hider_c import load

SIMULATOR = runpy.run_path(str(Path(__file__).parents[2] / "examples/acid_plant/simulate.py"))


def test_pin_a_limit_meet_a_budget_and_retrain_a_month_later(hider):
    for folder, days, seed, start in ("plant", 60, 1, "2025-01-01"), ("march", 30, 2, "2025-03-02"):
        SIMULATOR["write_days"](SIMULATOR["simulate"](days, seed, start), Path(folder))
    Path("limits.txt").write_text("if Bed 1 outlet >= 640 then State = HOT_BED\n")
    hider("train plant --events plant-events.csv --rules limits.txt --false-alarms 1/day -o acid.json")
    old = load("acid.json")
    assert old.rules[0].is_pinned
    assert old.training.validation.meets_budget
    alarms = json.loads(hider("evaluate acid.json march --events march-events.csv --json").out)["alarms"][-1]
    assert alarms["false_alarms_per_day"] <= 1
    assert alarms["n_detected"] >= 0.9 * alarms["n_episodes"]
    assert "Drift:" not in hider("evaluate acid.json march").out

    march = Path("march-events.csv").read_text().partition("\n")[2]
    Path("events.csv").write_text(Path("plant-events.csv").read_text() + march)
    retrained = hider("train plant march --events events.csv --from acid.json -o next.json").out
    new, changes = load("next.json"), json.loads(hider("diff acid.json next.json --json").out)["rules"]
    assert "Changes from the earlier model" in retrained
    assert len(changes) <= 3
    assert (new.rules[0].conditions, new.alarm_filter) == (old.rules[0].conditions, old.alarm_filter)
    hider("export next.json --to python --name acid -o next")
    hider("verify next.json next --data march")

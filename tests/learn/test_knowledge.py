"""Pinned rules, hard limits and retraining."""

import json

import numpy as np
import pandas as pd
import pytest
from plant_logs import drifting, log_of

import hider_c
from hider_c import HiderClassifier, InputError


def rows(seed=0, n_rows=2000, limit=0.7):
    """A fault where x is high, or where y is in a band and the mode is not idle. A few labels are wrong."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.random((n_rows, 3)).round(3), columns=["x", "y", "z"])
    frame["mode"] = rng.choice(["a", "b", "c", "d", "idle"], n_rows)
    is_fault = (frame["x"] > limit) | (frame["y"].between(0.3, 0.5) & (frame["mode"] != "idle"))
    return frame.assign(state=np.where(is_fault ^ (rng.random(n_rows) < 0.02), "fault", "normal"))


def trained(frame, **options):
    return hider_c.train(frame, "state", validate=False, **options)


def test_pinned_rules_come_first_and_the_learner_explains_the_rest():
    result = trained(rows(), rules="if z > 2 then TRIP\nif x >= 0.65 then fault\nelse fault", max_rules=4)
    first, second, third, last = result.rules.rules
    assert [rule.is_pinned for rule in result.rules.rules] == [True, True, False, False]
    assert (first.label, second.conditions[0].at_least, last.label) == ("TRIP", 0.65, "normal")
    assert {test.column for test in third.conditions} == {"y", "mode"}
    assert result.rules.decide(rows().assign(z=3)).label[0] == "TRIP"
    assert any("Pinned rule 2: the data disagree on" in notice for notice in result.notices)
    assert not result.rules.is_edited


def test_pinning_a_whole_list_gives_it_back(tmp_path):
    rules = trained(rows()).rules
    (tmp_path / "rules.txt").write_text(str(rules), encoding="utf-16")
    again = trained(rows(), rules=tmp_path / "rules.txt").rules
    assert [(rule.conditions, rule.counts) for rule in again.rules] == [
        (rule.conditions, rule.counts) for rule in rules.rules
    ]


def test_a_mistake_names_the_file_and_the_line(tmp_path):
    (tmp_path / "rules.txt").write_text("\nif mod = a then fault")
    with pytest.raises(InputError, match=r'rules.txt, line 2: .*Did you mean "mode"'):
        trained(rows(), rules=tmp_path / "rules.txt")
    (tmp_path / "rules.txt").write_text("")
    with pytest.raises(InputError, match="is empty"):
        trained(rows(), rules=tmp_path / "rules.txt")
    with pytest.raises(InputError, match="cannot read"):
        trained(rows(), rules=tmp_path / "none.txt")
    with pytest.raises(InputError, match="goes against --high"):
        trained(rows(), rules="if x < 0.1 then fault", high="x")


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("flag", "sign"), [("high", 1), ("low", -1)])
def test_moving_an_input_the_bad_way_never_clears_a_fault(flag, sign, seed):
    frame = rows(seed, n_rows=300 * (1 + seed) ** 2)
    earlier = trained(frame).rules if seed % 2 else None
    rules = trained(frame, from_=earlier, **{flag: "y"}).rules
    steps = [
        rules.predict(frame.assign(y=frame["y"] + sign * step)) == "fault" for step in np.linspace(0, 1, 30)
    ]
    assert (np.diff(np.array(steps, dtype=int), axis=0) >= 0).all()
    assert steps[0].any()


@pytest.mark.parametrize("min_rows", [5, 300, 700])
def test_no_rule_answers_fewer_rows_than_asked(min_rows):
    rules = trained(rows(), min_rows=min_rows, simplicity=0.1).rules
    assert rules.n_rules > 1
    assert min(sum(rule.counts) for rule in rules.rules) >= min_rows


def test_negation_can_be_forbidden():
    frame = rows()
    X, y = frame.drop(columns="state"), frame["state"]
    assert "!=" in str(HiderClassifier().fit(X, y).rules_)
    fitted = HiderClassifier(no_negation=True).fit(X, y)
    assert "!=" not in str(fitted.rules_)
    assert "not in" not in str(fitted.rules_)
    assert fitted.score(X, y) > 0.96


def test_a_list_reads_as_faults_and_then_normal_even_if_normal_is_rare():
    rules = trained(rows(limit=0.2)).rules
    assert [rule.label for rule in rules.rules] == ["fault"] * (rules.n_rules - 1) + ["normal"]


def test_no_rule_rests_on_a_sliver():
    frame = rows()
    frame.loc[frame["z"].between(0.5, 0.506), "state"] = "fault"
    assert "<= z <" not in str(trained(frame, simplicity=0.5).rules)
    assert "<= z <" in str(trained(pd.concat([frame] * 5, ignore_index=True), simplicity=0.5).rules)


def test_no_rule_rests_on_a_few_rows_of_one_episode():
    columns, labels = drifting(np.random.default_rng(0), 6000, 2, memory=3), np.full(6000, "normal")
    for start in range(300, 6000, 600):
        columns[0, start : start + 100] += 10
        labels[start : start + 100] = "fault"
    columns[0, 300:330], columns[1, 300:330] = 0, 10
    rules = hider_c.train(log_of(columns, labels), validate=False, signals="none").rules
    assert list(rules.inputs.positions) == ["x0"]


@pytest.mark.parametrize("seed", range(3))
def test_more_of_the_same_changes_nothing(seed):
    old = trained(rows(seed)).rules
    result = hider_c.train(pd.concat([rows(seed), rows(9, 500)], ignore_index=True), from_=old)
    assert (result.difference.rules, result.difference.schema) == ([], [])
    assert "The rules are the same." in str(result)


def test_the_rules_follow_a_real_change_and_only_that():
    result = trained(rows(1, limit=0.55), **{"from": trained(rows()).rules})
    (change,) = result.difference.rules
    assert change.kind == "changed"
    assert "x >= 0.55" in change.rule


def test_retraining_keeps_the_earlier_settings():
    frame = rows().assign(leak=lambda own: own["state"] == "fault")
    settings = {"rules": "if z > 2 then TRIP", "high": "x", "class_weight": {"fault": 2}, "missing": "0.5"}
    old = trained(frame, ignore="leak", valid_range={"x": (0, 5)}, **settings).rules
    result = hider_c.train(frame, from_=old, validate=False)
    assert result.rules.schema == old.schema
    assert result.rules.rules == old.rules
    assert result.rules.training.class_weights == old.training.class_weights
    assert result.rules.training.options["high"] == ("x",)
    assert "leak" in hider_c.train(frame, from_=old, keep="leak", validate=False).rules.schema.positions


@pytest.mark.parametrize("damage", [{"derive": ["x -"]}, {"derive": 5}, {"max_rules": "x"}, {"low": ["w"]}])
def test_a_damaged_setting_of_the_earlier_model_is_blamed_on_its_file(damage, tmp_path):
    model = json.loads(trained(rows()).rules.to_json())
    model["training"]["options"] |= damage
    (tmp_path / "old.json").write_text(json.dumps(model))
    with pytest.raises(InputError, match=r"old\.json: field training\.options: "):
        hider_c.train(rows(), from_=str(tmp_path / "old.json"))


def test_an_earlier_model_that_learnt_noise_by_heart_lends_no_skill():
    frame = rows(n_rows=300).assign(state=np.random.default_rng(1).choice(["fault", "normal"], 300))
    old = trained(frame, learner="id3").rules
    assert not hider_c.train(frame, from_=old, simplicity=0.01).validation.figures.has_skill


def coded_rows(seed=0):
    frame = rows(seed)
    return frame.assign(
        mode=frame["mode"].map({"a": 1, "b": 2, "c": 3, "d": 4, "idle": 0}), id=range(len(frame))
    )


def test_retraining_reads_codes_and_counters_as_before(tmp_path):
    coded_rows().to_csv(tmp_path / "a.csv", index=False)
    old = trained(
        tmp_path / "a.csv", categorical="mode", keep="id", rules="if mode in {1} and id > 1e6 then TRIP"
    ).rules
    assert hider_c.train(tmp_path / "a.csv", from_=old, validate=False).rules.rules == old.rules
    assert "z" not in hider_c.train(coded_rows().drop(columns="z"), from_=old).rules.schema.positions


def test_a_new_category_under_a_pinned_rule_is_asked_about():
    old = trained(rows(), rules="if mode is not idle and z > 2 then TRIP").rules
    with pytest.raises(InputError, match='new category "e"'):
        hider_c.train(rows().replace({"mode": {"a": "e"}}), from_=old)


def test_a_class_that_pinned_rules_answer_keeps_its_balanced_weight():
    frame = rows().assign(state=lambda own: np.where(own["x"] >= 0.9, "hot", "normal"))
    rules = trained(frame, rules="if x >= 0.9 then hot", class_weight="balanced").rules
    assert min(rules.training.class_weights) > 0
    assert hider_c.evaluate(rules, frame).has_skill


@pytest.mark.parametrize("class_weight", ["balanced", {"fault": 3}])
def test_weights_are_inherited_when_the_classes_change(class_weight):
    old = trained(rows(), class_weight=class_weight, rules="if z > 2 then TRIP").rules
    frame = rows().assign(state=lambda own: own["state"].mask(own["z"] > 0.98, "leak"))
    new = hider_c.train(frame, from_=old, validate=False).rules
    assert new.training.class_weights[new.schema.classes.index("leak")] >= 2


def test_what_is_turned_off_or_limited_stays_so_in_a_retraining():
    frame = rows().assign(state=lambda own: np.where(own["x"] + own["y"] > 1, "fault", "normal"))
    assert not trained(frame, from_=(old := trained(frame).rules), pairs="none").rules.inputs.signals
    assert old.inputs.signals
    holed = rows().assign(x=lambda own: own["x"].mask((own["x"] > 0.7) & (own["z"] > 0.5)))
    assert "or missing" in str(old := trained(holed, max_conditions=2).rules)
    assert trained(rows(), from_=old, max_conditions=1).rules.n_conditions == 1


def test_retraining_on_other_inputs_is_refused():
    with pytest.raises(InputError, match="none of the earlier model's inputs"):
        trained(rows().add_prefix("new ").rename(columns={"new state": "state"}), from_=trained(rows()).rules)

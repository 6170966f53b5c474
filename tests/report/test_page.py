import re
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
from msgspec import structs
from plant_logs import faults_at, log_of, random_blocks
from random_models import model_of, probing_rows, random_model

import hider_c
from hider_c.assess.answers import Answers, answer
from hider_c.assess.watch import Watch
from hider_c.learn.options import Options
from hider_c.learn.training import train
from hider_c.model.rules import Condition, Rule
from hider_c.report import charts
from hider_c.report import page as sheet
from hider_c.report.timeline import Axis
from hider_c.table.dataset import Dataset
from hider_c.table.schema import CategoricalColumn, NumericColumn, Schema
from hider_c.table.table import Table

RULES = model_of(
    [NumericColumn("x0", "°C", (-20, 20))],
    [([Condition("x0", at_least=5)], "fault"), ([], "normal")],
    ("fault", "normal"),
)


def report_html(rules, table, **names):
    return sheet.report_html(rules, Dataset.of(table), **names)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.words = set(), [], []
        self.feed(html)
        self.text = " ".join(" ".join(self.words).split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.words.append(data)


def test_the_page_holds_each_part_with_counts_on_the_given_data():
    table = faults_at([1000, 3000])
    table.values[0][:7] = np.nan
    page = Page(report_html(RULES, table, model_name="acid.json", data_name="march.csv"))
    assert "1 x0 >= 5 °C fault 120 100.0% 7 9 of 10" in page.text
    assert "normal 0 5,873 7 99.9% 100.0%" in page.text
    assert "Episodes detected 2 of 2 2 of 2" in page.text
    for words in (
        "over time",
        "Inputs and thresholds",
        "If a sensor dies",
        "acid.json",
        "march.csv",
        "0" * 64,
    ):
        assert words in page.text
    assert "trained on" not in page.text


def test_training_figures_are_called_that():
    table = faults_at([1000, 3000])
    assert "Training error" in report_html(train(table, Options(learner="c45")), table)


def test_user_text_stays_text_and_nothing_is_fetched():
    evil = '</title></style></svg><script src="x">&amp;{{ 1 }}\x1b'
    columns = NumericColumn(f"n{evil}", evil, (0, 9)), CategoricalColumn(evil, (evil, "b"))
    tests = [Condition(f"n{evil}", below=5), Condition(evil, one_of=(evil,))]
    rules = model_of(columns, [(tests, evil), ([], "b")], (evil, "b"))
    rules = replace(
        rules,
        schema=structs.replace(rules.schema, target=evil),
        training=structs.replace(rules.training, hider_version=evil, data_sha256=evil, options={evil: evil}),
    )
    table = log_of([[1, 7, 2], [0, 1, 0]], [evil, "b", evil])
    table = replace(table, schema=Schema(columns, evil, (evil, "b"), evil), notices=(evil[:-1],))
    html = report_html(rules, table, model_name=evil, data_name=evil)
    page = Page(html)
    assert not page.tags & {"script", "link", "img", "iframe"}
    assert not [value for name, value in page.attributes if name in ("href", "src")]
    assert evil[:-1] in page.text
    assert "\x1b" not in html


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_rows", [1, 2, 400])
@pytest.mark.parametrize("seed", range(6))
def test_awkward_models_and_readings_draw_finite_charts(seed, n_rows):
    rules = random_model(seed, classes=tuple(f"c{index}" for index in range(2 + 3 * seed)))
    rows = probing_rows(rules, seed, n_rows)
    labels = np.random.default_rng(seed).integers(len(rules.schema.classes), size=n_rows)
    times = (
        np.datetime64("2025-01-01T00:00:00") + np.arange(n_rows) * np.timedelta64(30**seed, "s")
        if seed
        else None
    )
    page = Page(report_html(rules, Table(rows.schema, rows.values, n_rows, labels, times=times)))
    drawn = [value for name, value in page.attributes if name in ("d", "x", "x1", "style")]
    assert drawn
    assert not re.search("nan|inf", "".join(drawn))


def test_a_model_with_only_a_default_rule():
    page = Page(report_html(model_of([], [([], "normal")], ("normal",)), faults_at([100])))
    assert "No skill" in page.text
    assert "1 always normal 6,000 99.0%" in page.text


def test_the_timeline_puts_an_episode_where_it_happened():
    data = Dataset.of(faults_at([3000], length=600).take(np.random.default_rng(0).permutation(6000)))
    ((truth, answered),) = Axis(data, Watch.of(data, None)).lanes(answer(RULES, data), [0]).classes
    assert truth.most == answered.most == "M500.0 0H600.0V1H500.0Z"


def test_a_threshold_is_drawn_on_the_scale_of_the_axis():
    values = np.linspace(0, 10, 1000, dtype=np.float32)
    answers = Answers(("normal",), *np.zeros((3, 1000), dtype=int))
    chart = charts.distribution(values, answers, np.arange(1000), [0], [4.0])
    assert chart.thresholds[0] in chart.ticks


def test_a_hole_of_a_year_takes_no_room():
    table = faults_at([3000], length=600)
    table.times[1000:] += np.timedelta64(365, "D")
    data = Dataset.of(table)
    axis = Axis(data, Watch.of(data, None))
    assert axis.lanes(answer(RULES, data), [0]).classes[0][0].most == "M500.0 0H600.0V1H500.0Z"
    assert (axis.breaks, axis.ticks[0].text[:4], axis.ticks[-1].text[:4]) == ("M166.7 0V1", "2025", "2026")


def test_missed_episodes_and_false_alarms_get_close_ups():
    table = faults_at([1000, 3000, 5000])
    table.values[0][3000:3060], table.values[0][120:150] = 0, 10
    text = Page(report_html(RULES, table)).text
    assert text.count("Missed:") == text.count("False alarm:") == 1
    assert "Missed: fault 2025-01-03 02:00:00, for 60 min" in text
    assert "False alarm: fault 2025-01-01 02:02:00, for 30 min" in text


def test_a_stuck_alarm_looks_bad():
    table = faults_at([1000, 3000])
    assert "tile bad" not in report_html(RULES, table)
    table.values[0][:] = 9
    html = report_html(RULES, table)
    assert html.count("tile bad") >= 2
    assert "Episodes detected 0 of 2" in Page(html).text


def test_pinned_rules_signals_and_their_fading_are_shown():
    table = faults_at([1000, 3000])
    rules = hider_c.train(table, rules="if change(x0, 1h) >= 1.5 then fault").rules
    text = Page(report_html(rules, table)).text
    assert "pinned change(x0, 1h) >= 1.5 In training, the data disagree on" in text
    assert "After a step of 3 it holds for 41.2 min" in text
    assert text.count("change(x0, 1h)") >= 4
    # That is how long it does hold.
    step = log_of([np.r_[np.zeros(500), np.full(100, 3)]], ["normal"] * 600)
    assert np.count_nonzero(rules.predict(step) == "fault") == 41


def test_the_sheet_carries_the_validation_until_the_model_is_edited():
    table = random_blocks(0)
    rules = hider_c.train(table).rules
    assert re.search("In training: Validated on .* No skill", Page(report_html(rules, table)).text)
    edited = replace(rules, rules=(Rule((Condition("x0", 9.0),), "a", (123, 456)), *rules.rules))
    text = Page(report_html(edited, table)).text
    assert "Edited by hand" in text
    assert "Validated" not in text
    assert "123 of" not in text


def test_without_labels_the_sheet_shows_drift_and_no_score():
    table = faults_at([1000, 3000])
    rules = hider_c.train(table).rules
    table.values[0][4320:] -= 50
    text = Page(report_html(rules, replace(table, labels=None))).text
    assert "x0 2025-01-04 00:00:00" in text
    assert "Confusion" not in text
    assert "Wrong" not in text

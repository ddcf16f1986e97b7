import json
import math
from html.parser import HTMLParser

import pytest
from tiny import staged_documents, write_documents

from modeling_berson import ordering_metrics
from modeling_berson.evaluation.intervals import interval, resample


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.texts.append(data)


def test_the_report_is_self_contained_and_users_text_stays_text(berson, checkpoint, tmp_path):
    hostile = ["<script>alert(1)</script>", '<img src="x"> {{ 7 * 7 }}', "</td> &amp;"]
    data = write_documents(tmp_path / "<i>.jsonl", [hostile, hostile[::-1], *staged_documents(4), []])
    status, out, _ = berson("evaluate", data, "--model", checkpoint, "--json", "--report", tmp_path / "report.html")
    page = Page((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert status == 0
    assert set(hostile) <= set(page.texts)
    assert not page.tags & {"script", "img", "link", "i"}
    assert not page.attributes & {"src", "href"}
    assert {"τ by length", "Calibration", f"{json.loads(out)['kendall_tau']:z.3f}"} <= set(page.texts)
    assert berson("evaluate", data, "--model", checkpoint, "--report", data)[0] == 2


def test_an_interval_is_as_wide_as_theory_says():
    values = resample([[[0, 1]] * 300 + [[1, 0]] * 100], seed=0)["pmr"]
    margin = 1.96 * math.sqrt(0.75 * 0.25 / 400)
    assert values[0] == 0.75
    assert interval(values) == pytest.approx((0.75 - margin, 0.75 + margin), abs=0.007)


def test_seeds_that_disagree_widen_the_interval():
    assert interval(resample([[[0, 1]] * 50, [[1, 0]] * 50], seed=0)["pmr"]) == (0, 1)


def test_the_surveys_measures_give_a_worked_example():
    # In true positions the prediction reads 1 2 0, whose gains are 3, 0 and 15.
    metrics = ordering_metrics([[1, 2, 0]], [[0, 1, 2]], extended=True)
    assert {name: metrics[name] for name in ("rouge_2", "rouge_3", "ndcg", "map", "err")} == pytest.approx(
        {
            "rouge_2": 1 / 2,
            "rouge_3": 0,
            "ndcg": (3 + 15 / 2) / (15 + 3 / math.log2(3)),
            "map": (1 / 1 + 2 / 3) / 2,
            "err": (3 / 16 + 13 / 16 * 15 / 16 / 3) / (15 / 16 + 1 / 16 * 3 / 16 / 2),
        }
    )
    assert set(ordering_metrics(*[[[], [0], [1, 0], range(300)]] * 2, extended=True).values()) == {1}

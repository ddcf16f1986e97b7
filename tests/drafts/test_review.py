import json
import sys
from pathlib import Path

import docx
import pytest

from modeling_berson import pipeline
from modeling_berson.drafts.passages import read_draft
from modeling_berson.drafts.review import Move, findings, judge

DRAFT = Path(__file__).parents[2] / "examples/draft.md"
MARKDOWN = """---
title: One. Two.
---
# A heading. With stops.

It is **bold**. See [the
site](https://example.org/a.B).

```
code. More code.
```

| a. B. | c |
| --- | --- |

- A bullet. Another.

> Quoted. Words.

3. Mix it. Well.
   - with a note
4. Bake it.
"""


class Alphabetical:
    """Finds a text less probable by 2 for each pair that is out of alphabetical order, and an exclamation foreign."""

    def score(self, records, **options):
        texts = (record["sentences"] for record in records)
        return [
            {
                "log_probability": -2 * sum(a > b for k, a in enumerate(text) for b in text[k:]),
                "belongs": [0.01 if "!" in sentence else 0.9 for sentence in text],
            }
            for text in texts
        ]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_only_paragraphs_and_numbered_lists_of_markdown_are_read(ending):
    paragraph, steps = read_draft(MARKDOWN.replace("\n", ending), "en")
    assert (paragraph.line, paragraph.texts, paragraph.units[0]) == (
        6,
        ["It is bold.", "See the site."],
        "It is **bold**.",
    )
    assert (steps.line, steps.units, steps.is_list) == (20, ["Mix it. Well.", "Bake it."], True)


def test_likewise_of_a_word_file(tmp_path):
    document = docx.Document()
    document.add_heading("A heading. With stops.")
    document.add_paragraph("It rained. We left.")
    document.add_table(1, 1).cell(0, 0).text = "A cell. Another."
    for text, style in [
        ("Red.", "List Bullet"),
        ("Blue.", "List Bullet"),
        ("Mix.", "List Number"),
        ("Bake.", "List Number"),
    ]:
        document.add_paragraph(text, style)
    document.save(tmp_path / "a.docx")
    found = [(one.line, one.units, one.is_list) for one in read_draft(tmp_path / "a.docx", "en")]
    assert found == [(2, ["It rained.", "We left."], False), (5, ["Mix.", "Bake."], True)]


def test_only_a_sure_move_is_reported():
    passages = read_draft(
        "Ann came. Cy left. Dee sang. Bo sat.\n\nBo sat. Ann came.\n\n1. Cut.\n2. Eat.\n3. Add.\n\nZed says:", "en"
    )
    moved, unsure, steps, _ = findings(Alphabetical(), passages, {})
    assert (moved["message"], moved["suggestion"]) == (
        "sentence 4 reads better after 1",
        "Ann came. Bo sat. Cy left. Dee sang.",
    )
    assert (unsure, steps["line"], steps["message"], steps["suggestion"]) == (
        None,
        5,
        "item 3 reads better first",
        "1. Add.\n2. Cut.\n3. Eat.",
    )


def test_an_outsider_is_reported_in_place_of_a_move():
    [found] = findings(Alphabetical(), read_draft("Bo sat. Cy left. Dee sang. A sale!", "en"), {})
    assert (found["kind"], found["sentence"], found["score"]) == ("outsider", "A sale!", 0.99)
    assert found["suggestion"] == "Bo sat. Cy left. Dee sang."


def test_a_long_paragraph_is_read_in_windows():
    texts = [chr(ord("a") + index) for index in Move(17, 14).order(23)]
    assert judge(Alphabetical(), texts, {})[0] == Move(14, 17, 6)


def test_the_command_reports_the_sample_drafts_misplaced_sentence(berson, tmp_path):
    (draft := tmp_path / "a.md").write_text(text := DRAFT.read_text(encoding="utf-8") + "\n\\<script>Go\\</script>")
    status, out, _ = berson("review", draft, "--strict", "--html", tmp_path / "a.html")
    assert (status, out.partition(': "')[0]) == (1, f"{draft}:3: sentence 2 reads better after 4")
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert (page.count("<mark>At the end"), "<script" in page, draft.read_text()) == (2, False, text)
    status, out, _ = berson("review", draft, "--json")
    assert (status, json.loads(out)["line"]) == (0, 3)


def test_what_cannot_be_reviewed_is_one_line(berson, tmp_path, monkeypatch):
    (tmp_path / "a.docx").write_text("No zip.")
    assert "no sound Word file" in berson("review", tmp_path / "a.docx")[2]
    assert "is the input" in berson("review", tmp_path / "a.docx", "--html", tmp_path / "a.docx")[2]
    monkeypatch.setitem(sys.modules, "markdown_it", None)
    assert "`review` extra" in berson("review", DRAFT)[2]


def test_the_pipeline_takes_a_text_or_a_path():
    orderer = pipeline("sentence-ordering")
    [finding] = orderer.review(DRAFT)
    assert orderer.review(DRAFT.read_text(encoding="utf-8")) == [finding]
    assert orderer.review(finding["suggestion"]) == orderer.review("") == []

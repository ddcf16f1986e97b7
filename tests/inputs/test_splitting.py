import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modeling_berson.inputs.list_labels import without_labels
from modeling_berson.inputs.options import CallOptions
from modeling_berson.inputs.splitting import one_line, split_text

SENTENCES = ["Dr. Wu paid $3.50 for the old map of New York.", "It was wrong in 4 places.", "Was that a bargain?"]


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(
    st.lists(st.sampled_from(["\n", "\r\n", ". ", "1.", "Ab", " ", '"']) | st.characters(exclude_categories=())),
    st.sampled_from(["sentence", "paragraph"]),
)
def test_splitting_loses_nothing_but_space(parts, unit):
    units = split_text(text := "".join(parts), unit=unit)
    assert all(one and one == one.strip() and one in text for one in units)
    assert "".join("".join(units).split()) == "".join(text.split())


@pytest.mark.parametrize("width", [30, 41, 55, 72])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_wrapping_changes_nothing(width, ending):
    paragraph = ending.join(textwrap.wrap(" ".join(SENTENCES * 2), width))
    assert list(map(one_line, split_text(paragraph))) == SENTENCES * 2
    assert split_text(f"{paragraph}{ending}{ending}{paragraph}", unit="paragraph") == [paragraph] * 2


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("1. Mix it. 2. Bake it.", {}, ["1. Mix it.", "2. Bake it."]),
        ("Mix the flour\nbake the loaf", {}, ["Mix the flour", "bake the loaf"]),
        ("天开始下雨了。他们跑进屋里。", {"language": "zh"}, ["天开始下雨了。", "他们跑进屋里。"]),
        ("Am 3. Mai kam er. Dann ging er.", {"language": "de"}, ["Am 3. Mai kam er.", "Dann ging er."]),
        ("\n".join([" ".join(SENTENCES)] * 3), {"unit": "paragraph"}, [" ".join(SENTENCES)] * 3),
        ("One page. Yes.\fAnother page.", {"unit": "paragraph"}, ["One page. Yes.", "Another page."]),
    ],
)
def test_a_text_is_split_as_a_reader_would(text, options, expected):
    assert split_text(text, **options) == expected


@pytest.mark.parametrize(
    "pair", ["1. |2. ", "1)|2) ", "(B) |(a) ", "P. |Q. ", "iv. |ii. ", "S1: |S6: ", "- |• ", "[1] |10.\t"]
)
def test_labels_are_hidden(pair):
    assert without_labels([f"{label}Go on." for label in pair.split("|")]) == ["Go on."] * 2


@pytest.mark.parametrize(
    "sentences",
    [["3.5 million came.", "2.1 million left."], ["1999. A year.", "2000. Another."], ["1. Go.", "On.", "And on."],
     ["10:30 came.", "11:45 too."], ["U.S. ships came.", "U.K. ones left."], ["3 came.", "9 left."],
     ["-3 is low.", "-9 is lower."]],
)  # fmt: skip
def test_what_only_looks_like_a_label_stays(sentences):
    assert without_labels(sentences) == sentences


@pytest.mark.parametrize(
    "labels",
    ["i. |ii. ", "I. |II. |V. ", "- 1. |- 2. ", "2 |1 ", "1\t|7\t", "1- |2- ", "A - |B - ", "Step 1 |Step 2 ", "A.|B.",
     "**1.** |**2.** ", "1.|2.",
     "1\\. |2\\. ", "A . |B . ", "➊ |➋ ", "ⓐ|ⓑ", "1 ) |2 ) ", "1.) |2.) ", "1\ufe0f\u20e3 |2\ufe0f\u20e3 "],
)  # fmt: skip
def test_rarer_labels_are_hidden_too(labels):
    labels = labels.split("|")
    assert without_labels([f"{label}Go on." for label in labels]) == ["Go on."] * len(labels)


def test_items_without_stops_stay_apart():
    assert split_text("1. Mix the flour 2. Bake it 3. Eat it") == ["1. Mix the flour", "2. Bake it", "3. Eat it"]
    lines = ["Sift the flour into a large bowl", "Beat the eggs and the milk into it", "Fry it until golden brown."]
    assert split_text("\n".join(lines)) == lines


@pytest.mark.parametrize(
    "sentences",
    [
        ["Ana waved to me.", "She had said no.", "We packed tins, rope, etc.", "It was late."],
        ["Lind et al. (2011) found the same.", "We use e.g. Python vs. Java."],
        ['"The tide turned.', "Boats swung round!", 'We left," he said.', '"Who is it?" she asked.'],
        ['Saw off 3" of it.', "Drill a hole.", 'Fit the 2" bolt.'],
        ["(b) and fell asleep", "(a) he lay down", "(c) until noon"],
        ["1) peel it", "2) slice it"],
        ["(a) See rule (f) for that."],
    ],
)
def test_ends_that_the_splitter_alone_would_miss_or_invent(sentences):
    assert split_text(" ".join(sentences)) == sentences


def test_a_language_may_have_three_letters():
    assert CallOptions(language="fil").language == "fil"

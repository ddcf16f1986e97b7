import itertools
import json

import pytest
from tiny import as_csv

from modeling_berson import SentenceOrderingPipeline
from modeling_berson.inputs.exams import read_exam

PARTS = ["By 2.30 it had flown.", "Dr. J. Rao gave it a name.", "A moth was found in 1931.", "It is still rare."]
FRAGMENTS = ["to mend the roof", "the owner hired", "before the rains", "two local builders"]
LEADS = [
    "",
    "Arrange the parts: ",
    "Q1. Rearrange the sentences (P), (Q), (R) and (S) to form a paragraph.\n",
    "1. Sentences A, B, C and D below are jumbled. Put them in order. ",
]
TAILS = [
    "",
    " Level 2, Shift 1",
    "\n\nBoard exam of 2019",
    " Which of the following is the correct sequence?",
    " (SSC CGL 2020)",
]
STYLES = ["({}) ", "{}. ", "{}) ", "{}: ", "[{}] ", "{} - ", "{}.", "({})", "{} : "]


def typed(labels, style="({}) ", parts=PARTS, between=" "):
    return between.join(style.format(label) + part for label, part in zip(labels, parts, strict=True))


@pytest.mark.parametrize(
    "labels",
    ["ABCD", "abcd", "PQRS", "OPQR", "WXYZ", "1234", ["i", "ii", "iii", "iv"], ["S1", "S2", "S3", "S4"]],
    ids="".join,
)
@pytest.mark.parametrize("parts", [PARTS, FRAGMENTS], ids=["sentences", "fragments"])
def test_the_parts_are_found_in_every_style(labels, parts):
    for lead, style, between, tail in itertools.product(LEADS, STYLES, " \n", TAILS):
        exam = read_exam(question := lead + typed(labels, style, parts, between) + tail, None, "It")
        assert (exam.labels, exam.texts, exam.fixed) == (list(labels), parts, {}), question


@pytest.mark.parametrize(
    ("question", "parts"),
    [
        (typed("1234", "Sentence {}: "), PARTS),
        (typed("ABCD", "{}.", between=""), PARTS),
        (" / ".join(map("{} ({})".format, FRAGMENTS, "PQRS")), FRAGMENTS),
        ("Rearrange these: " + " ".join(map("{} ({})".format, FRAGMENTS, "ABCD")) + ".", FRAGMENTS),
    ],
)
def test_a_label_may_have_a_word_before_it_no_space_or_stand_after_its_part(question, parts):
    assert read_exam(question, None, "It").texts == parts


@pytest.mark.parametrize(
    "question",
    [
        f"S1: It began. {typed('PQRS', '{}: ')} S6: It ended.",
        f"S1: It began.\nS6: It ended.\n{typed('PQRS', '{}. ', between=chr(10))}\nThe proper sequence should be",
        f"Order these. 1. It began. {typed('PQRS')} 6. It ended.",
        f"First: It began. {typed('PQRS')} Last: It ended.",
        "The first and last sentences are given in the right place. "
        + typed("ABCDEF", parts=["It began.", *PARTS, "It ended."]),
    ],
)
def test_given_first_and_last_parts_are_fixed(question):
    exam = read_exam(question, None, "It")
    assert (exam.texts, exam.fixed) == (["It began.", *PARTS, "It ended."], {0: 0, 5: -1})
    assert exam.order_in([exam.labels[index] for index in (3, 2, 1, 4)]) == [0, 3, 2, 1, 4, 5]


@pytest.mark.parametrize(
    ("labels", "choices", "tail"),
    [
        ("ABCD", ["CBAD", "ABCD"], ""),
        ("1234", ["3 - 2 - 1 - 4", 1234], ""),
        ("PQRS", {"a": "R, Q, P, S", "b": "P, Q, R and S"}, ""),
        ("ABCD", ["(a) CBAD", "(b) A-B-C-D"], ""),
        ("ABCD", "CBAD | ABCD", ""),
        ("ABCD", "1. CBAD 2. ABCD", ""),
        ("PQRS", None, " Options: (a) RQPS (b) PQRS"),
        ("ABCD", None, "\nA. CBAD\nB. ABCD\nAsked in 2021"),
        ("1234", None, " (1) 3-2-1-4 (2) 1-2-3-4"),
    ],
)
def test_choices_are_read_beside_the_question_or_in_it(labels, choices, tail):
    exam = read_exam(typed(labels) + tail, choices, "It")
    assert (exam.texts, exam.choices) == (PARTS, [[2, 1, 0, 3], [0, 1, 2, 3]])


@pytest.mark.parametrize(
    ("question", "choices", "message"),
    [
        ("Put these in order. (A) One part only.", None, r"\(A\) was found"),
        (typed("ABCD"), ["PQRS"], "parts A, B, C, D"),
    ],
)
def test_what_cannot_be_read_says_what_was_found(question, choices, message):
    with pytest.raises(ValueError, match=message):
        read_exam(question, choices, "It")


def test_the_most_probable_choice_is_taken(model, tokenizer):
    orderer = SentenceOrderingPipeline(model, tokenizer, dtype="float32")
    ranked = orderer(FRAGMENTS, top_k=24)
    keys = ["".join("PQRS"[index] for index in ranked[rank]["order"]) for rank in (9, 3, 20)]
    free, chosen, _ = orderer(
        [{"question": typed("PQRS", parts=FRAGMENTS), "choices": one} for one in (None, [*keys, "None of these"])]
        + [list("abcdef")]
    )
    assert (free["order"], "choice" in free) == (ranked[0]["order"], False)
    assert (chosen["choice"], "".join(chosen["key"]), chosen["sentences"][0][:3]) == (1, keys[1], f"({keys[1][0]})")
    scores = [ranked[rank]["score"] for rank in (9, 3, 20)]
    assert [chosen["score"], *chosen["choice_scores"]] == pytest.approx(
        [scores[1], *(one / sum(scores) for one in scores), 0], abs=1e-4
    )


@pytest.mark.parametrize("answers", [["CBAD", "ABCD"], ["a", "(B)"], [0, 1], [1, 2]], ids=str)
@pytest.mark.parametrize("suffix", ["csv", "json"])
def test_a_file_of_questions_is_ordered_and_evaluated(answers, suffix, berson, checkpoint, tmp_path):
    rows = [{"question": typed("ABCD"), "options": ["CBAD", "ABCD"], "answer": answer} for answer in answers]
    table = as_csv([list(rows[0]), *(row.values() for row in rows)])
    (path := tmp_path / f"a.{suffix}").write_text(table if suffix == "csv" else json.dumps(rows))
    assert berson("order", path, "--model", checkpoint)[1].split("\n")[0] in (
        "# C B A D, choice 1 of 2",
        "# A B C D, choice 2 of 2",
    )
    flags = ["--model", checkpoint, "--json", "--output", outcomes := tmp_path / "outcomes.jsonl"]
    assert json.loads(berson("evaluate", path, *flags)[1])["choice_accuracy"] == 0.5
    # The better of two choices, whatever it has among all 24 orders.
    assert all(json.loads(line)["score"] >= 0.5 for line in outcomes.read_text().splitlines())


def test_answers_that_may_count_from_0_or_from_1_are_refused(berson, checkpoint, tmp_path):
    (path := tmp_path / "a.json").write_text(
        json.dumps({"question": typed("ABCD"), "options": ["CBAD", "ABCD"], "answer": 1})
    )
    assert "from 0 or from 1" in berson("evaluate", path, "--model", checkpoint)[2]


def test_a_text_file_may_hold_a_question(load):
    text = f"Rearrange these sentences:\n{typed('1234', '{}. ', between=chr(10))}\na) 2-1-3-4\nb) 1-2-3-4"
    assert [one[3:] for one in load("a.txt", text)[0]["sentences"]] == PARTS

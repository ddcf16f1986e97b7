import json

import pytest
from tiny import as_csv

TEXT = ["The bell rang.", "Pupils filed out.", "The yard filled.", "Then it emptied."]
SHUFFLED = [TEXT[index] for index in (2, 0, 3, 1)]
ORDER, PLACES = [1, 3, 0, 2], [2, 0, 3, 1]
COLUMNS = ["s1", "s2", "s3", "s4"]
pytestmark = pytest.mark.filterwarnings("ignore:The sentences from")


def table(names, *keys):
    return as_csv([[*COLUMNS, *names], *([*SHUFFLED, *key] for key in keys)])


def jsonl(*records):
    return "\n".join(json.dumps({"sentences": SHUFFLED} | record) for record in records)


@pytest.mark.parametrize(
    "key", ["BDAC", "b, d, a, c", "Q-S-P-R", "B → D → A → C", "(ii) (iv) (i) (iii)", "['B', 'D', 'A', 'C']"]
)
@pytest.mark.parametrize("name", ["answer", "Correct Order", "label"])
def test_a_key_of_letters_is_used_unasked_and_says_so(key, name, load):
    with pytest.warns(UserWarning, match=name):
        assert load("a.csv", table([name], [key])).to_list() == [{"sentences": TEXT}]


@pytest.mark.parametrize(
    "key", [ORDER, "2413", 2413, "1302", "2 - 4 - 1 - 3", "[1, 3, 0, 2]", "S2 S4 S1 S3", [1.0, 3.0, 0.0, 2.0]]
)
def test_numbers_that_may_be_an_order_or_its_inverse_need_a_flag(key, load):
    with pytest.raises(ValueError, match=r"--order-column gold.*--position-column gold"):
        load("a.jsonl", jsonl({"gold": key}))
    assert load("a.jsonl", jsonl({"gold": key}), order_column="gold")[0] == {"sentences": TEXT}
    assert load("a.jsonl", jsonl({"gold": key}), order_column="none")[0]["sentences"] == SHUFFLED


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (table(["pos_1", "pos_2", "pos_3", "pos_4"], PLACES), {"position_column": "pos"}),
        (table(["answer_0", "answer_1", "answer_2", "answer_3"], ORDER), {"order_column": "answer_"}),
        (
            as_csv([["doc_id", "sentence", "rank"], *([1, *row] for row in zip(SHUFFLED, PLACES, strict=True))]),
            {"position_column": "rank"},
        ),
        (as_csv([[*COLUMNS, "key"], [TEXT[0], TEXT[2], TEXT[1], TEXT[3], 213]]), {}),
        (as_csv([[*COLUMNS, "target"], [*SHUFFLED, json.dumps(TEXT)]]), {}),
    ],
)
def test_other_forms_of_key(content, options, load):
    assert load("a.csv", content, **options)[0]["sentences"] == TEXT


def test_a_key_names_sentences_by_their_own_labels(load):
    labelled = [f"({label}) {sentence}" for label, sentence in zip("DCBA", SHUFFLED, strict=True)]
    assert [one[4:] for one in load("a.jsonl", jsonl({"sentences": labelled, "key": "CADB"}))[0]["sentences"]] == TEXT


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (table(["answer"], ["BDAC"], ["BDAA"]), "line 3: 'answer' is 'BDAA'"),
        (table(["answer"], ["1,2,3"]), "does not name each of the 4"),
        (table(["answer"], ["BDAC"], [""]), "line 3"),
        (table(["remark"], ["BDAC"]), "'remark' may hold the true order"),
        (table(["answer", "solution"], ["BDAC", "ABCD"]), "'answer' and 'solution'"),
        (table(["order"], *[["0 1 2 3"]] * 300, ["1 3 0 2"]), "line 302.*two ways"),
    ],
)
def test_a_key_is_never_ignored(content, message, load):
    with pytest.raises(ValueError, match=message):
        load("a.csv", content)


@pytest.mark.parametrize(
    "fields",
    [{"answer": "yes"}, {"answer": 42}, {"answer": "B"}, {"labels": [0, 0, 1, 2]}, {"id": 2413}, {"order_no": 98761}],
)
def test_what_is_no_key_is_left_alone(fields, load):
    assert load("a.jsonl", jsonl(fields))[0] == {"sentences": SHUFFLED} | fields


def test_results_are_read_back_as_they_stand_and_ordering_leaves_a_key_alone(berson, checkpoint, load, tmp_path):
    (source := tmp_path / "in.jsonl").write_text(jsonl({"answer": ORDER}))
    result = json.loads(out := berson("order", source, "--model", checkpoint, "--json")[1])
    assert ([SHUFFLED[index] for index in result["order"]], result.pop("answer")) == (result["sentences"], ORDER)
    assert load("a.jsonl", json.dumps(result | {"order": ORDER}))[0]["sentences"] == result["sentences"]
    assert load("a.jsonl", out, order_column="answer")[0]["sentences"] == TEXT


def test_shuffled_sentences_without_their_key_can_be_ordered_but_not_evaluated(berson, checkpoint, tmp_path):
    (source := tmp_path / "a.jsonl").write_text(json.dumps({"shuf_sents": SHUFFLED}))
    assert [berson(command, source, "--model", checkpoint)[0] for command in ("order", "evaluate")] == [0, 2]

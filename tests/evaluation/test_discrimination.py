import json

import pytest
from tiny import STORY, build_model, write_documents

from modeling_berson import SentenceOrderingPipeline
from modeling_berson.evaluation.discrimination import _orders


def measured(berson, folder, documents, tmp_path):
    data = write_documents(tmp_path / "a.jsonl", documents)
    return berson("evaluate", data, "--model", folder, "--discrimination", "--json", "--dtype", "float32")


def test_it_counts_the_shuffles_that_score_puts_lower(berson, checkpoint, model, tokenizer, tmp_path):
    orderer, documents, outcomes = (
        SentenceOrderingPipeline(model, tokenizer, dtype="float32"),
        [STORY, STORY[:2], ["rain"]],
        [],
    )
    for text in documents:
        true, *others = orderer.score([[text[index] for index in order] for order in _orders(text, 42)])
        outcomes += [true["score"] > one["score"] for one in others if one["sentences"] != text]
    found = json.loads(measured(berson, checkpoint, documents, tmp_path)[1])
    assert (found["trials"], found["discrimination"]) == (len(outcomes), pytest.approx(sum(outcomes) / len(outcomes)))
    assert "no shuffle to tell apart" in measured(berson, checkpoint, [["rain"]], tmp_path)[2]


def test_a_tie_counts_half(berson, tokenizer, tmp_path):
    SentenceOrderingPipeline(build_model(preset="scm"), tokenizer).save_pretrained(tmp_path / "scm")
    assert json.loads(measured(berson, tmp_path / "scm", [STORY[:2]], tmp_path)[1])["discrimination"] == 0.5

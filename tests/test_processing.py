import itertools

import pytest
from tiny import STORY, WORDS
from transformers import BertTokenizer, XLMRobertaTokenizer

from modeling_berson import BersonProcessor, DataCollatorForSentenceOrdering


def test_a_special_token_in_a_sentence_is_only_text(process, tokenizer):
    words = process([["rain [SEP] sun [CLS]"]])["input_ids"][0, 0, 1:-1].tolist()
    assert not set(words) & set(tokenizer.all_special_ids)


def test_a_long_sentence_keeps_its_beginning_and_its_end(process, tokenizer):
    words = [*WORDS, *WORDS[::-1]]
    kept = tokenizer.convert_ids_to_tokens(process([[" ".join(words)]])["input_ids"][0, 0])
    assert kept == ["[CLS]", *words[:18], *words[-6:], "[SEP]"]


def test_the_collators_labels_restore_the_true_order(process):
    batch = DataCollatorForSentenceOrdering(process)([{"sentences": STORY}, STORY[:2]])
    assert batch["input_ids"][0, batch["labels"][0]].equal(process([STORY])["input_ids"][0])
    assert batch["labels"][1, 2:].tolist() == [-100, -100]


def test_the_collators_inputs_say_nothing_of_the_true_order(process):
    collate = DataCollatorForSentenceOrdering(process)
    batches = [collate([list(truth)]) for truth in itertools.permutations(STORY)]
    assert len({str([batch[name].tolist() for name in batch if name != "labels"]) for batch in batches}) == 1


@pytest.mark.parametrize(
    ("documents", "message"),
    [(STORY, "Document 0 must be a list of sentences"), ([["rain", None]], "Document 0, sentence 1 is None")],
)
def test_a_wrong_shape_is_named(documents, message, process):
    with pytest.raises(TypeError, match=message):
        process(documents)


def test_xlm_rs_special_tokens_are_only_text_too(model):
    vocabulary = [(piece, 0.0) for piece in ("<s>", "<pad>", "</s>", "<unk>", "▁", "a", "<mask>")]
    tokenizer = XLMRobertaTokenizer(vocab=vocabulary)
    ids = BersonProcessor(tokenizer, model.config)([["a </s> <s> a"]])["input_ids"][0, 0].tolist()
    assert (ids.count(tokenizer.cls_token_id), ids.count(tokenizer.sep_token_id)) == (1, 1)


def test_a_tokenizer_without_words_is_refused(model):
    with pytest.raises(ValueError, match="has no words"):
        BersonProcessor(BertTokenizer(), model.config)


def test_an_unknown_token_may_have_id_zero(model):
    tokenizer = BertTokenizer(
        vocab={token: index for index, token in enumerate(["[UNK]", "[PAD]", "[CLS]", "[SEP]", "[MASK]", "a"])}
    )
    assert BersonProcessor(tokenizer, model.config)([[""]])["input_ids"].tolist() == [[[2, 0, 3]]]


def test_a_records_labels_give_its_true_order(process):
    collate, shuffled = DataCollatorForSentenceOrdering(process), [STORY[index] for index in (2, 0, 3, 1)]
    for record in ({"sentences": shuffled, "labels": [1, 3, 0, 2]}, {"sentences": STORY, "labels": ["weather"]}):
        assert collate([record])["labels"].equal(collate([STORY])["labels"])
    with pytest.raises(ValueError, match="counting from 0"):
        collate([{"sentences": shuffled, "labels": [2, 4, 1, 3]}])

import sys

import pytest
import spacy
import torch
from tiny import HEAD, STORY, build_model
from transformers import AutoModel

from modeling_berson import BersonForSentenceOrdering, BersonProcessor, SentenceOrderingPipeline
from modeling_berson.inputs import entities


def build(backbone, **settings):
    return BersonForSentenceOrdering.from_encoder_pretrained(backbone, "chen-cbow", **HEAD | settings)


@pytest.mark.parametrize("preset", ["chen-cbow", "chen-cnn", "chen-lstm", "attordernet", "han"])
def test_only_a_bag_is_blind_to_the_order_of_words(preset, tokenizer):
    model = build_model(preset=preset)
    texts = [[text, "rain"] for text in ("the sun came out", "out came sun the")]
    one, other = model(**BersonProcessor(tokenizer, model.config)(texts)).sentence_vectors[:, 0]
    assert torch.allclose(one, other, atol=1e-6) == (preset == "chen-cbow")
    assert [weight.shape for weight in model.backbone.parameters()] == [(len(tokenizer), 8)]


def test_the_table_starts_as_the_encoders_principal_components(backbone):
    table = build(backbone, word_size=5).get_input_embeddings().weight
    source = AutoModel.from_pretrained(backbone).get_input_embeddings().weight
    left, *_ = torch.linalg.svd(source - source.mean(0), full_matrices=False)
    assert torch.cosine_similarity(table, left[:, :5], dim=0).abs().tolist() == pytest.approx([1] * 5, abs=1e-3)
    assert build(backbone, word_size=50).get_input_embeddings().weight[:, 32:].std() > 0.3


@pytest.mark.parametrize(
    "text",
    ["rain 1 2\nzebra 9 9\nsun -2 1\n", "\ufeff3 2\r\nRain 1 2 \r\n. . . 9 9\r\n\r\nsun -2 1"],
    ids=["clean", "saved"],
)
def test_or_as_a_glove_file_whose_folder_is_not_recorded(text, backbone, tokenizer, tmp_path):
    (path := tmp_path / "glove.txt").write_bytes(text.encode())
    model = build(backbone, word_size=2, word_vectors=str(path))
    rows = model.get_input_embeddings().weight[tokenizer.convert_tokens_to_ids(["rain", "sun"])]
    assert (rows / rows[0, 0]).flatten().tolist() == pytest.approx([1, 2, -2, 1])
    assert model.config.word_vectors == "glove.txt"


@pytest.mark.parametrize(
    ("text", "message"),
    [("rain 1 2\nsun 1", "line 2 is not a word and its 2"), ("zebra 1 2", "no word of"), (None, "Name a GloVe")],
)
def test_a_bad_glove_file_is_refused(text, message, backbone, tmp_path):
    if text:
        (tmp_path / "a.txt").write_text(text)
    with pytest.raises(ValueError, match=message):
        build(backbone, word_vectors=str(tmp_path / "a.txt"))


def test_a_parse_gives_lemmas_with_roles_and_dependencies():
    parsed = spacy.tokens.Doc(
        spacy.vocab.Vocab(),
        words=["Flight", "crews", "saw", "it"],
        lemmas=["flight", "crew", "see", "it"],
        pos=["NOUN", "NOUN", "VERB", "PRON"],
        deps=["compound", "nsubj", "ROOT", "dobj"],
        heads=[1, 2, 2, 2],
    )
    assert dict(entities.parsed_mentions(parsed)) == {
        "flight": entities.SUBJECT,
        "crew compound flight": entities.DEPENDENCY,
        "crew": entities.SUBJECT,
        "see nsubj crew": entities.DEPENDENCY,
        "see": entities.VERB,
        "it": entities.OBJECT + entities.PRONOUN,
    }


def test_the_config_records_its_tagger_and_a_missing_one_is_named(tokenizer, monkeypatch):
    assert build_model(preset="entity-grid", entity_tagger=None).config.entity_tagger == entities.best_tagger()
    monkeypatch.setitem(sys.modules, "spacy", None)
    with pytest.raises(ValueError, match="`entities` extra"):
        SentenceOrderingPipeline(build_model(preset="entity-grid", entity_tagger="en_core_web_md"), tokenizer)(STORY)
    with pytest.raises(ValueError, match="Choose one of"):
        build_model(preset="entity-grid", entity_tagger="os")

import itertools

import pytest
import torch
from tiny import FAMILIES, PRESETS, STORY, WORDS, build_model, tokenizer_for
from torch.testing import assert_close
from transcription import attend

from modeling_berson import BersonProcessor, DataCollatorForSentenceOrdering
from modeling_berson.backbones.packing import Packing
from modeling_berson.parts import Sentences

NEEDS_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def stock_layers(model, states, depths):
    for depth in depths:
        states = model.backbone.encoder.layer[depth](states[None])[0]
    return states


def read_alone(model, tokenizer, sentence, segment=0, first_position=0):
    ids = tokenizer(sentence, return_tensors="pt").input_ids
    positions = torch.arange(ids.shape[1])[None] + first_position
    states = model.backbone.embeddings(ids, torch.full_like(ids, segment), positions)[0]
    return stock_layers(model, states, range(2))


def test_shared_layers_read_sentences_alone_and_the_rest_read_pairs(tokenizer, process):
    model = build_model(preset="berson-shared", token_budget=20)
    relations = model(**process([STORY])).relations[0]
    for i, j in itertools.permutations(range(4), 2):
        pair = torch.cat([read_alone(model, tokenizer, STORY[i]), read_alone(model, tokenizer, STORY[j], 1, 32)[1:]])
        assert_close(relations[i, j], stock_layers(model, pair, [2])[0], atol=1e-4, rtol=1e-4)


def test_the_joint_encoder_reads_a_document_as_one_sequence(tokenizer, process):
    model = build_model(preset="berson-joint")
    alone = [read_alone(model, tokenizer, sentence) for sentence in STORY]
    together = stock_layers(model, torch.cat(alone), [2]).split([len(states) for states in alone])
    encoder = model.sentence_encoder
    expected = torch.stack([encoder.projection(attend(encoder.word_attention, list(states))) for states in together])
    assert_close(model(**process([STORY])).sentence_vectors[0], expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("shared_layers", [0, 2])
def test_a_joint_document_may_be_longer_than_the_backbones_positions(family, shared_layers):
    model = build_model(family, "berson-joint", shared_layers=shared_layers)
    document = [f"{word} {STORY[3]} {STORY[1]}" for word in WORDS]
    inputs = BersonProcessor(tokenizer_for(family), model.config)([document])
    assert inputs["attention_mask"].sum() > model.backbone.config.max_position_embeddings
    assert sorted(model.order(**inputs).orders[0].tolist()) == list(range(len(document)))


def test_a_backbone_that_cannot_be_split_says_so():
    with pytest.raises(ValueError, match="'electra' backbone cannot be split"):
        build_model("electra", "berson-shared")


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=NEEDS_GPU)])
def test_recomputed_chunks_give_the_gradients_of_their_own_dropout(preset, device, process):
    model = build_model(preset=preset, token_budget=20).to(device, torch.float64).train()
    model.backbone.config.hidden_dropout_prob = 0.3
    batch = DataCollatorForSentenceOrdering(process)([STORY, STORY[:2]]).to(device)
    weight = model.backbone.embeddings.LayerNorm.bias

    def loss(shift):
        torch.manual_seed(0)
        weight.data[0] += shift
        return model(**batch).loss

    loss(0).backward()
    slope = (loss(1e-2) - loss(-2e-2)) / 2e-2
    assert weight.grad[0].item() == pytest.approx(slope.item(), rel=0.03)


def test_what_the_backbone_keeps_for_the_backward_pass_is_bounded_by_the_budget(model, process):
    def kept(sentences):
        sizes = []

        def note(tensor):
            # Only the backbone's feed-forward layers are this wide.
            sizes.append(len(tensor) if tensor.shape[1:] == (48,) and len(tensor) != 32 else 0)
            return tensor

        with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
            model(**process([[f"{word} {STORY[0]}" for word in WORDS[:sentences]]]))
        return sum(sizes)

    model.config.token_budget = 10_000
    unbounded = kept(12)
    model.config.token_budget = 150
    assert 0 < kept(12) == kept(6) < unbounded / 10


@pytest.mark.parametrize("window", [None, 2])
def test_an_accelerators_padded_attention_equals_the_cpus(window):
    packing = Packing(torch.tensor([9, 9, 4, 1]), torch.device("cpu"))
    heads = torch.randn(3, 23, 2, 4, generator=torch.Generator().manual_seed(0))
    assert_close(packing._attend_padded(*heads, 0, window), packing._attend_by_length(*heads, 0, window))


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_an_encoder_never_reads_a_value_back_from_the_device(preset, family):
    """The meta device holds no values, so it fails wherever a GPU would make the host wait."""
    model = build_model(family, preset, token_budget=20).to("meta")
    separator = torch.zeros(int(family == "roberta"), dtype=torch.long, device="meta")
    mask = torch.tensor([[True, True, True], [True, True, False]])
    sentences = Sentences(torch.zeros(25, dtype=torch.long, device="meta"), torch.arange(3, 8), mask, separator)
    with torch.no_grad():
        vectors = model.sentence_encoder(model.backbone, sentences)
    assert (vectors.sentences.shape, vectors.relations.shape) == ((2, 3, 16), (2, 3, 3, 32))


@NEEDS_GPU
def test_attention_without_padding_equals_the_padded_kind_on_a_gpu():
    packing = Packing(torch.tensor([150, 9, 4, 1]), torch.device("cuda"))
    heads = torch.randn(3, 164, 2, 64, device="cuda", dtype=torch.float16, requires_grad=True)
    found, expected = packing.attend(*heads, 0), packing._attend_padded(*heads.float(), 0, None).flatten(1)
    assert_close(found.float(), expected, atol=5e-3, rtol=5e-3)
    slopes = [torch.autograd.grad(result.float().square().sum(), heads)[0] for result in (found, expected)]
    assert_close(*slopes, atol=3e-2, rtol=1e-2)

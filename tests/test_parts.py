"""The contract that every registered part keeps, and what the registry refuses."""

import itertools
import json

import pytest
import torch
from tiny import STORY, build_model
from torch.testing import assert_close

from modeling_berson import (
    BersonConfig,
    BersonForSentenceOrdering,
    BersonProcessor,
    DataCollatorForSentenceOrdering,
    Decoder,
    ScoreCursor,
    SentenceOrderingPipeline,
    Setting,
    Vectors,
    pipeline,
    register,
    register_preset,
)
from modeling_berson.parts import PARTS
from modeling_berson.presets import PRESETS


def model_with(slot, name):
    """A preset that has this part, or else the first model that can hold it, with the paper's parts where they fit."""
    if slot == "reading":
        return build_model(preset="berson-sparse", max_partners=4)
    if slot == "head":
        # Under another decoder than the default checkpoint's, since a head must work with any.
        head = PARTS[slot][name]
        settings = {head.switch: True if head.settings[head.switch].default is False else 4}
        settings |= {"guide_after": 0} if name == "pair_guide" else {}
        return build_model(preset="ranktxnet" if "embeddings" in head.needs else "pairwise", **settings)
    if preset := next((key for key, one in PRESETS.items() if one.settings.get(slot) == name), None):
        return build_model(preset=preset)
    decoders = [name] if slot == "decoder_type" else ["relational-pointer", "ranker", "pairwise"]
    for decoder, encoder in itertools.product(decoders, ["pairs", *PARTS["sentence_encoder_type"]]):
        try:
            model = build_model(**{"decoder_type": decoder, "sentence_encoder_type": encoder, slot: name})
        except ValueError:
            continue
        if PARTS[slot][name] in model.config.parts():
            return model
    pytest.fail(f"No model can hold {name}.")


@pytest.fixture(params=[(slot, name) for slot in PARTS for name in PARTS[slot]], ids="-".join)
def model(request):
    return model_with(*request.param)


@pytest.fixture
def orderer(model, tokenizer):
    return SentenceOrderingPipeline(model, tokenizer, dtype="float32")


def test_its_orders_are_valid_and_their_probabilities_sum_to_one(orderer):
    results = orderer(STORY, top_k=30)
    assert sorted(tuple(result["order"]) for result in results) == list(itertools.permutations(range(4)))
    assert sum(result["score"] for result in results) == pytest.approx(1, abs=1e-5)
    assert results[0]["score"] > results[-1]["score"]


def test_it_is_blind_to_the_shuffle(orderer):
    results = [orderer(list(shuffle)) for shuffle in itertools.permutations([*STORY[:3], STORY[0]])]
    assert len({(*result["sentences"], result["score"]) for result in results}) == 1


def test_batch_mates_change_nothing_and_may_have_no_sentence_or_one(orderer):
    documents = [STORY[:3], [], [*STORY, "home"], ["rain"]]
    together, alone = orderer(documents, batch_size=4), [orderer(document) for document in documents]
    assert [result["order"] for result in together] == [result["order"] for result in alone]
    assert [result["score"] for result in together] == pytest.approx([result["score"] for result in alone], abs=1e-4)
    assert [(result["order"], result["score"]) for result in alone[1::2]] == [([], 1), ([0], 1)]


def test_every_weight_has_a_gradient(model, tokenizer):
    linked = [
        "the rain came",
        "rain and sun",
        "the sun came out",
        "late rain",
        "sun , wet barn",
        "home barn",
        "barn rain",
    ]
    loss = model.train()(**DataCollatorForSentenceOrdering(tokenizer, model.config)([STORY, linked, [], ["rain"]])).loss
    trained = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    assert loss.isfinite()
    assert loss.requires_grad == bool(trained)
    if trained:
        loss.backward()
    for name, weight in trained.items():
        assert weight.grad is not None, name
        assert weight.grad.isfinite().all(), name
        # A shift of all scores, or of all keys, changes no softmax. The head for `belongs` is fitted by itself.
        assert name.endswith("bias") or name.startswith("heads.belonging") or weight.grad.any(), name


def test_it_is_the_same_after_saving(orderer, tmp_path):
    orderer.save_pretrained(tmp_path)
    assert pipeline("sentence-ordering", model=str(tmp_path), dtype="float32")(STORY) == orderer(STORY)


def test_a_setting_is_saved_only_by_a_model_whose_part_declares_it():
    assert build_model(preset="pairwise", exact_up_to=3).config.to_dict()["exact_up_to"] == 3
    assert "exact_up_to" not in build_model().config.to_dict()
    with pytest.raises(ValueError, match=r"exact_up_to is a setting of the .*'pairwise'.* part"):
        build_model(exact_up_to=3)


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"num_paragraph_layers": -1}, ValueError, "at least 0"),
        ({"pair_loss_weight": -0.1}, ValueError, "at least 0"),
        ({"pair_loss_weight": float("nan")}, ValueError, "at least 0"),
        ({"dropout": "0.1"}, TypeError, "must be a number"),
        ({"use_ordered_module": 1}, TypeError, "true or false"),
        ({"paragraph_encoder_type": "none"}, ValueError, "needs 'in_context'.*'transformer'"),
        ({"decoder_type": "pointy"}, ValueError, "Choose one of: .*pointer"),
    ],
)
def test_bad_settings_are_refused_when_built_and_when_loaded(settings, error, message, checkpoint):
    with pytest.raises(error, match=message):
        BersonConfig(**settings)
    with pytest.raises(error, match=message):
        BersonForSentenceOrdering.from_pretrained(checkpoint, **settings)


def test_a_misspelt_setting_is_refused_unless_it_was_saved(copied):
    with pytest.raises(ValueError, match="Did you mean 'max_sentence_length'"):
        BersonConfig(max_sentence_lenght=3)
    config = json.loads((copied / "config.json").read_text())
    (copied / "config.json").write_text(json.dumps(config | {"max_sentence_lenght": 3, "my_note": "kept"}))
    assert BersonConfig.from_pretrained(copied).my_note == "kept"


def test_a_field_may_be_named_keys():
    assert Vectors(keys=torch.ones(1)).keys.tolist() == [1]


def test_a_preset_is_recorded_unless_its_parts_are_exchanged():
    assert (build_model(preset="erson").config.preset, BersonConfig().preset) == ("erson", "berson")
    assert build_model(preset="ranktxnet", sentence_encoder_type="mean").config.preset is None


def test_only_an_encoder_of_pairs_needs_room_for_two_sentences():
    assert build_model(preset="ranktxnet", max_sentence_length=130).config.max_sentence_length == 130
    with pytest.raises(ValueError, match="at most 67"):
        build_model(max_sentence_length=130)


@pytest.mark.usefixtures("own_registry")
def test_a_decoder_needs_no_linear_layer(tokenizer):
    @register("norm")
    class Norm(Decoder):
        needs = {"sentences"}
        settings = {"sign": Setting(1.0, "Whether long vectors come first.")}

        def forward(self, backbone, vectors):
            return ScoreCursor(self.config.sign * vectors.sentences.norm(dim=-1))

    model = build_model(decoder_type="norm", sign=-1)
    inputs = BersonProcessor(tokenizer, model.config)([STORY])
    assert_close(model.order(**inputs).orders, model(**inputs).sentence_vectors.norm(dim=-1).argsort())
    assert not list(model.paragraph_encoder.parameters())


@pytest.mark.usefixtures("own_registry")
def test_the_registry_refuses_taken_names_and_other_classes():
    with pytest.raises(ValueError, match="is taken"):
        register("pointer")(type("Mine", (Decoder,), {}))
    with pytest.raises(ValueError, match="is taken"):
        register_preset("berson", "Mine")
    with pytest.raises(TypeError, match="must subclass"):
        register("mine")(torch.nn.Linear)

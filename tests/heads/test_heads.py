"""The heads, with the systems that they were not first written for too."""

import random

import pytest
import torch
from safetensors.torch import load_file
from tiny import STAGES, STORY, WORDS, build_model, staged_documents, write_documents
from torch.testing import assert_close

from modeling_berson import BersonProcessor, SentenceOrderingPipeline, pipeline


def assert_a_candidate_gains_its_lead(model, tokenizer, field, setting):
    weight = getattr(model.config, setting)
    with torch.no_grad():
        encoded = model.encode(**BersonProcessor(tokenizer, model.config)([STORY]))
        guided = encoded.score([range(4)]).step_log_probabilities[0, 0]
        setattr(model.config, setting, 0)
        plain = encoded.score([range(4)]).step_log_probabilities[0, 0]
    places = getattr(encoded.vectors, field)[0, encoded.canonical_indices[0]]
    leads = (4 * places - places.sum()) / 3
    assert leads.std() > 0.01
    assert_close(guided, (plain + weight * 4 * leads).log_softmax(0), atol=1e-4, rtol=0)


@pytest.mark.parametrize("preset", ["berson", "ranktxnet", "rewriter"])
def test_the_place_model_adds_its_term_to_any_decoder(preset, tokenizer):
    model = build_model(preset=preset, place_size=8, place_weight=2)
    assert_a_candidate_gains_its_lead(model, tokenizer, "places", "place_weight")


@pytest.mark.parametrize("preset", ["berson-joint", "ranktxnet", "rewriter"])
def test_the_trend_head_adds_its_term_to_any_decoder(preset, tokenizer):
    model = build_model(preset=preset, use_trend=True, trend_weight=0.5)
    model.heads["trend"].direction.data.normal_(std=0.2)
    assert_a_candidate_gains_its_lead(model, tokenizer, "trend", "trend_weight")


@pytest.mark.parametrize(
    ("preset", "settings"), [("ranktxnet", {"guide_weight": 1}), ("entity-grid", {"belongs_size": 4})]
)
def test_a_head_is_refused_where_nothing_gives_what_it_needs(preset, settings):
    with pytest.raises(ValueError, match=f"Leave out {next(iter(settings))}"):
        build_model(preset=preset, **settings)


def test_a_place_model_is_added_to_a_checkpoint_and_guides_it(train, checkpoint, tmp_path):
    data = write_documents(tmp_path / "data.jsonl", staged_documents(300))
    train(
        run := tmp_path / "run",
        model=checkpoint,
        data=data,
        num_train_epochs=0,
        place_size=16,
        place_epochs=15,
        place_weight=3,
    )
    before, after = (load_file(f"{folder}/model.safetensors") for folder in (checkpoint, run))
    assert all(weight.equal(after[name]) for name, weight in before.items())
    documents = staged_documents(20, seed=5)
    right = [
        sum(
            one["sentences"] == text
            for one, text in zip(pipeline("sentence-ordering", model=str(folder))(documents), documents, strict=True)
        )
        for folder in (checkpoint, run)
    ]
    assert right[0] < 12 < 17 < right[1]


@pytest.mark.parametrize("preset", ["berson", "rewriter"])
def test_belongs_finds_an_intruder_and_is_fitted_again_after_training(preset, train, tokenizer, tmp_path):
    SentenceOrderingPipeline(build_model(preset=preset), tokenizer).save_pretrained(checkpoint := tmp_path / "start")
    generator = random.Random(0)

    def about(word):
        return [f"{stage} {word} {word}" for stage in generator.sample(STAGES, 4)]

    data = write_documents(tmp_path / "data.jsonl", [about(generator.choice(WORDS)) for _ in range(150)])
    train(
        run := tmp_path / "run", model=checkpoint, data=data, num_train_epochs=0, belongs_size=16, belongs_samples=150
    )
    orderer, text = pipeline("sentence-ordering", model=str(run), dtype="float32"), about("rain")
    for place in range(5):
        chances = orderer.score([*text[:place], "then barn barn", *text[place:]])["belongs"]
        assert torch.tensor(chances).argmin() == place
    together = orderer.score([text, text[:2], [], [*text, "home"]], batch_size=4)
    assert [one["belongs"] for one in together[:3]] == [
        pytest.approx(orderer.score(text)["belongs"], abs=1e-4),
        [1, 1],
        [],
    ]
    assert pipeline("sentence-ordering", model=str(checkpoint)).score(text)["belongs"] is None

    train(tmp_path / "on", model=run, data=data, max_steps=1, save_steps=1, lora_rank=0, belongs_samples=20)
    chances = pipeline("sentence-ordering", model=str(tmp_path / "on")).score([*text, "then barn barn"])["belongs"]
    assert torch.tensor(chances).argmin() == 4
    # Until it is fitted again, it describes other weights.
    assert pipeline("sentence-ordering", model=str(tmp_path / "on/checkpoint-1")).score(text)["belongs"] is None


def test_an_adapter_keeps_its_head_for_belongs_with_no_flag_asking(train, tmp_path):
    train(tmp_path / "first", lora_rank=2, max_steps=1, eval_strategy="no", belongs_size=4, belongs_samples=4)
    train(tmp_path / "on", model=tmp_path / "first/adapter", lora_rank=2, max_steps=1, eval_strategy="no")
    assert len(pipeline("sentence-ordering", model=str(tmp_path / "on")).score(STORY)["belongs"]) == 4


def test_a_head_that_the_model_lacks_is_named(berson, checkpoint, corpus, tmp_path):
    status, _, err = berson(
        "train", "--model", checkpoint, "--data", corpus, "--belongs-samples=9", "--output-dir", tmp_path
    )
    assert (status, "Add it with --belongs-size" in err) == (2, True)

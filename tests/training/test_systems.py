"""Every preset's way through `berson train`, and the heads that are fitted around a backbone."""

import json

import pytest
import torch
from safetensors.torch import load_file
from tiny import (
    ALL_PRESETS,
    SMALL,
    STORY,
    save_backbone,
    small_settings,
    training_flags,
)

from modeling_berson import BersonConfig, BersonForSentenceOrdering, Decoder, ScoreCursor, pipeline, register
from modeling_berson.paragraph_encoders.constraint_graphs import ConstraintGraphEncoder
from modeling_berson.persistence.card import true_card
from modeling_berson.training.flags import parse_settings


@pytest.mark.parametrize("preset", ALL_PRESETS[ALL_PRESETS.index("erson") :])
def test_a_preset_trains_and_then_keeps_to_constraints(preset, train, backbone, tmp_path):
    sizes = {name: size for name, size in small_settings(preset).items() if name in SMALL}
    encoder = save_backbone(tmp_path / "bart", "bart") if preset in ("re-bart", "rewriter") else backbone
    train(
        run := tmp_path / "run",
        preset=preset,
        encoder=encoder,
        max_steps=2,
        max_train_samples=12,
        max_eval_samples=3,
        eval_strategy="no",
        save_strategy="no",
        **sizes,
    )
    assert BersonConfig.from_pretrained(run).preset == preset
    assert "## Results\n\n| sentences | documents | τ |" in (run / "README.md").read_text(encoding="utf-8")
    # In half precision, which must leave what was fitted whole.
    orderer = pipeline("sentence-ordering", model=str(run), dtype="bfloat16")
    best, second = orderer(STORY, fixed={0: -1}, before=[(3, 1)], top_k=2)
    assert (best["order"][-1], best["order"].index(3) < best["order"].index(1), best["order"] != second["order"]) == (
        0,
        True,
        True,
    )
    assert orderer.score(best["sentences"])["score"] == pytest.approx(best["score"], rel=0.02)


def test_a_preset_brings_its_own_rates_unless_one_is_given(train, tmp_path):
    def rates(name, **settings):
        train(tmp_path / name, preset="han", word_size=8, max_steps=1, eval_strategy="no", **settings)
        run = json.loads((tmp_path / name / "run.json").read_text())
        return run["learning_rate"], run.get("head_learning_rate")

    assert (rates("own"), rates("given", learning_rate=0.1)) == ((2e-3, 3e-4), (0.1, None))


@pytest.mark.parametrize("length", [{"max_steps": 4}, {"minutes": 0.005}])
def test_a_run_takes_its_parts_through_their_stages(length, train, tmp_path, monkeypatch):
    calls = []
    monkeypatch.setattr(ConstraintGraphEncoder, "pace", lambda _, *arguments: calls.append(arguments))
    steps = train(tmp_path, preset="consgraph", eval_strategy="no", **length)["steps"]
    progress, options = zip(*calls, strict=True)
    assert options == ({"classifier_share": 0.3},) * steps
    assert (progress[0], list(progress)) == (0, sorted(set(progress)))
    assert progress[-1] < 1


@pytest.mark.parametrize(
    ("slot", "share"), [({"paragraph_encoder_type": "entity-graph"}, None), ({"decoder_type": "ranker"}, 0.3)]
)
def test_a_presets_stages_go_with_the_part_that_has_them(slot, share):
    flags = [f"--{name}={part}" for name, part in slot.items()]
    settings = parse_settings(["--preset=irse-graph", "--encoder=e", "--data=d", "--output-dir=o", *flags])
    assert settings.fitting.get("classifier_share") == share


def test_a_staged_system_can_have_a_teacher_if_it_has_bersons_decoder(train, berson, backbone, corpus, tmp_path):
    train(teacher := tmp_path / "teacher", max_steps=1, eval_strategy="no")
    flags = {"teacher": teacher, "teacher_cache": tmp_path / "lessons", "max_steps": 4, "eval_strategy": "no"}
    ranker = training_flags(preset="consgraph", encoder=backbone, data=corpus, output_dir=tmp_path / "ranker", **flags)
    status, _, error = berson("train", *ranker)
    assert (status, "Only the berson presets learn from a --teacher" in error) == (2, True)
    assert (
        train(
            tmp_path / "pointer",
            preset="irse-graph",
            decoder_type="relational-pointer",
            sentence_encoder_type="pairs",
            **flags,
        )["steps"]
        == 4
    )


def test_a_batch_norms_statistics_are_saved_in_half_precision_and_in_an_adapter(train, tmp_path):
    train(tmp_path, preset="consgraph", lora_rank=2, max_steps=3, save_dtype="float16", eval_strategy="no")
    for folder in (tmp_path, tmp_path / "adapter"):
        model = BersonForSentenceOrdering.from_pretrained(folder, dtype="auto")
        assert model.paragraph_encoder.networks[0].layers[0][1].running_mean.any()
        assert true_card(model)


@pytest.mark.usefixtures("own_registry")
def test_an_adapter_keeps_the_buffers_of_a_users_part(train, tmp_path):
    @register("counting")
    class Counting(Decoder):
        needs = {"sentences"}

        def __init__(self, config):
            super().__init__(config)
            self.register_buffer("documents", torch.tensor(0))

        def learn(self, examples):
            self.documents += sum(map(len, examples.domains.values()))

        def forward(self, backbone, vectors):
            return ScoreCursor(vectors.sentences[..., 0])

    train(tmp_path, decoder_type="counting", lora_rank=2, max_steps=1, max_train_samples=7, eval_strategy="no")
    assert BersonForSentenceOrdering.from_pretrained(tmp_path / "adapter").decoder.documents == 7


def test_a_run_with_no_step_can_be_run_again(train, tmp_path):
    for dtype in ("float32", "float16"):
        assert train(tmp_path, preset="prank", save_dtype=dtype)["steps"] == 0
        assert json.loads((tmp_path / "config.json").read_text())["dtype"] == dtype


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--preset=feature-ranker", "--lora-rank=2"], "trains none"),
        (["--preset=chen-cbow", "--lora-rank=2"], "trains none"),
        (["--preset=prank", "--freeze-backbone=false"], "fixed features"),
        (["--preset=re-bart", "--num-markers=3", "--max-train-sentences=3"], "markers for 3"),
    ],
)
def test_what_a_preset_cannot_do_is_refused_before_training(flags, message, berson, backbone, corpus, tmp_path):
    encoder = save_backbone(tmp_path / "bart", "bart") if "--preset=re-bart" in flags else backbone
    status, _, err = berson("train", *flags, "--encoder", encoder, "--data", corpus, "--output-dir", tmp_path / "run")
    assert (status, message in err, (tmp_path / "run").exists()) == (2, True, False)


def test_a_frozen_backbone_is_left_as_it_is(train, backbone, tmp_path):
    train(tmp_path, preset="feature-ranker", max_steps=3, eval_strategy="no", weight_decay=0.1)
    before, after = (load_file(f"{folder}/model.safetensors") for folder in (backbone, tmp_path))
    assert all(
        weight.equal(before[name.removeprefix("backbone.")])
        for name, weight in after.items()
        if name.startswith("backbone.")
    )

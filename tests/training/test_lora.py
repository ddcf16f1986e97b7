"""Low-rank runs of the rewriter, and runs that go on from an adapter."""

import json
import shutil

import pytest
import torch
from huggingface_hub import HfApi, constants
from safetensors.torch import load_file
from tiny import STORY

from modeling_berson import BersonForSentenceOrdering, bundled, pipeline
from modeling_berson.persistence.adapters import backbone_source
from modeling_berson.persistence.card import true_card
from modeling_berson.training.lora import LowRankLinear
from modeling_berson.training.trainer import BersonTrainer

QUICK = {"max_steps": 3, "learning_rate": 1e-2, "eval_strategy": "no", "max_report_samples": 4}


def chance(model):
    return pipeline("sentence-ordering", model=str(model), dtype="float32").score(STORY)["log_probability"]


@pytest.fixture
def train_rewriter(berson, bart, corpus):
    def run(folder, **settings):
        start = {} if "model" in settings else {"preset": "rewriter", "encoder": bart, "lora_rank": 2}
        flags = {"data": corpus, "output_dir": folder, "use_cpu": True, "bf16": False} | QUICK | start | settings
        status, _, err = berson("train", *(f"--{name}={value}" for name, value in flags.items()))
        assert status == 0, err

    return run


@pytest.fixture
def steps(monkeypatch):
    """Each training step's model and inputs, as they were then."""
    seen, step = [], BersonTrainer.training_step

    def spy(trainer, model, inputs, *others):
        layers = [module for module in model.modules() if isinstance(module, LowRankLinear)]
        seen.append({"types": {(one.weight.dtype, one.lora_up.dtype) for one in layers}, **inputs})
        return step(trainer, model, inputs, *others)

    monkeypatch.setattr(BersonTrainer, "training_step", spy)
    return seen


def test_frozen_weights_are_held_in_bf16_and_the_saved_model_is_not_rounded_to_it(
    train_rewriter, steps, bart, tmp_path
):
    train_rewriter(tmp_path, bf16=True, learning_rate=0, save_dtype="float32")
    assert steps[0]["types"] == {(torch.bfloat16, torch.float32)}
    name = "decoder.layers.0.fc1.weight"
    saved = load_file(tmp_path / "model.safetensors")[f"backbone.{name}"]
    assert torch.equal(saved, load_file(f"{bart}/model.safetensors")[name])


def test_batches_are_filled_by_tokens_and_cut_only_in_training(train_rewriter, steps, tmp_path):
    train_rewriter(tmp_path, tokens_per_batch=30, max_train_sentence_length=2, max_steps=6)
    sizes = [int((step["attention_mask"].sum(-1) - 2).clamp(min=0).sum()) for step in steps]
    assert max(sizes) <= 30 < sum(sorted(sizes)[-2:])
    assert {step["input_ids"].shape[-1] for step in steps} == {4}
    assert json.loads((tmp_path / "adapter/config.json").read_text())["max_sentence_length"] == 64


@pytest.mark.filterwarnings("error:The model's card is left out")
def test_large_is_fine_tuned_into_another_small_adapter(train_rewriter, tmp_path, monkeypatch):
    train_rewriter(tmp_path / "first")
    monkeypatch.setitem(bundled._FOLDERS, "large", str(tmp_path / "first/adapter"))
    assert chance("large") == chance(tmp_path / "first")

    train_rewriter(tmp_path / "still", model="large", learning_rate=0)
    assert chance(tmp_path / "still") == chance("large")
    train_rewriter(tmp_path / "tuned", model="large")
    assert chance(tmp_path / "tuned") != pytest.approx(chance("large"), abs=1e-3)
    assert [file.name for file in (tmp_path / "tuned").glob("*.safetensors")] == ["adapter.safetensors"]
    assert backbone_source(tmp_path / "tuned") == backbone_source(tmp_path / "first/adapter")
    for dtype in ("auto", "float32"):
        assert true_card(BersonForSentenceOrdering.from_pretrained(tmp_path / "tuned", dtype=dtype))


@pytest.mark.parametrize(("start", "rank", "changes_words"), [("first", 2, False), ("first/adapter", 0, True)])
def test_a_whole_checkpoint_comes_of_a_whole_one_or_of_rank_zero(start, rank, changes_words, train_rewriter, tmp_path):
    train_rewriter(tmp_path / "first")
    train_rewriter(tmp_path / "tuned", model=tmp_path / start, lora_rank=rank)
    before, after = (BersonForSentenceOrdering.from_pretrained(tmp_path / one).backbone for one in ("first", "tuned"))
    assert not list((tmp_path / "tuned").glob("adapter*"))
    assert torch.equal(before.shared.weight, after.shared.weight) != changes_words
    assert not torch.equal(before.decoder.layers[0].fc1.weight, after.decoder.layers[0].fc1.weight)


def test_a_backbone_is_announced_once_and_missed_clearly(hub, train_rewriter, berson, bart, tmp_path, monkeypatch):
    name = HfApi().create_repo("someone/bart").repo_id
    HfApi().upload_folder(repo_id=name, folder_path=bart)
    train_rewriter(tmp_path / "run", encoder=name)
    (tmp_path / "story.txt").write_text("\n".join(STORY))
    order = "order", tmp_path / "story.txt", "--model", tmp_path / "run/adapter"

    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "empty"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    status, out, err = berson(*order)
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert f"hf download {name} --revision {backbone_source(tmp_path / 'run/adapter')['revision']}" in err
    with pytest.raises(OSError, match="not in the cache"):
        pipeline("sentence-ordering", model=str(tmp_path / "run/adapter"))

    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    size = len(hub.repositories[name].files()["model.safetensors"])
    status, out, err = berson(*order)
    assert (status, err) == (0, f"Downloading {name} ({size / 1000:.0f}kB). This happens only once.\n")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert berson(*order) == (0, out, "")


@pytest.mark.parametrize("from_adapter", [False, True])
def test_each_checkpoint_of_a_run_is_an_adapter_that_opens(from_adapter, train_rewriter, tmp_path):
    settings = {"save_steps": 1, "save_total_limit": 3, "max_train_sentence_length": 2, "save_dtype": "float32"}
    if from_adapter:
        train_rewriter(tmp_path / "first", calibrate=True, belongs_size=4, belongs_samples=4)
        settings["model"] = tmp_path / "first/adapter"
    train_rewriter(run := tmp_path / "run", **settings)
    assert chance(run / "checkpoint-3") == chance(run) != chance(run / "checkpoint-1")
    train_rewriter(tmp_path / "onward", model=run / "checkpoint-1", learning_rate=0, save_dtype="float32")
    assert chance(tmp_path / "onward") == chance(run / "checkpoint-1")


def test_a_resumed_adapter_ends_where_an_unbroken_one_does(train_rewriter, tmp_path):
    train_rewriter(tmp_path, save_steps=1, save_total_limit=3)
    unbroken = chance(tmp_path)
    for step in (2, 3):
        shutil.rmtree(tmp_path / f"checkpoint-{step}")
    train_rewriter(tmp_path, save_steps=1, save_total_limit=3)
    assert chance(tmp_path) == unbroken


def test_the_best_adapter_is_kept_and_not_the_last(train_rewriter, tmp_path):
    # With the highest loss taken as best, an early step wins.
    validated = {"eval_strategy": "steps", "eval_steps": 1, "metric_for_best_model": "loss", "greater_is_better": True}
    train_rewriter(tmp_path, save_total_limit=3, save_dtype="float32", **validated)
    best = json.loads((tmp_path / "trainer_state.json").read_text())["best_model_checkpoint"]
    assert chance(tmp_path) == chance(best) != chance(tmp_path / "checkpoint-3")

import json
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from tiny import PRESETS, STORY, save_backbone, staged_documents, training_flags, write_documents
from torch.testing import assert_close

from modeling_berson.training.trainer import BersonTrainer

# Under Adam, a gradient that is only rounding error still moves its weight by a whole step.
SGD = {"optim": "sgd", "learning_rate": 0.1, "max_steps": 3, "eval_strategy": "no", "save_strategy": "no"}


def weights(folder):
    return load_file(Path(folder, "model.safetensors"))


@pytest.mark.parametrize("preset", PRESETS)
def test_a_model_learns_an_order_and_the_best_checkpoint_is_kept(preset, train, berson, corpus, tmp_path):
    summary = train(tmp_path, preset=preset, max_steps=80, learning_rate=3e-3, eval_steps=20)
    history = json.loads((tmp_path / "trainer_state.json").read_text())["log_history"]
    best = max((log for log in history if "eval_kendall_tau" in log), key=lambda log: log["eval_kendall_tau"])
    assert summary["kept_step"] == best["step"] < 80
    assert_close(weights(tmp_path), weights(tmp_path / f"checkpoint-{best['step']}"), atol=0, rtol=0)

    report = json.loads(berson("evaluate", corpus, "--model", tmp_path, "--json", "--dtype", "float32")[1])
    assert report["kendall_tau"] == pytest.approx(summary["kendall_tau"])
    assert report["kendall_tau"] > 0.9


def test_two_processes_make_the_same_update_as_one(train, launch, checkpoint, corpus, tmp_path):
    settings = SGD | {"model": checkpoint, "data": corpus, "eval_strategy": "steps", "eval_steps": 3}
    one = train(tmp_path / "one", **settings)
    flags = training_flags(**settings, per_device_train_batch_size=2, output_dir=tmp_path / "two")
    two = json.loads(launch("-m", "modeling_berson", "train", *flags))
    assert (one["processes"], two["processes"]) == (1, 2)
    assert two["kendall_tau"] == pytest.approx(one["kendall_tau"])
    assert_close(weights(tmp_path / "two"), weights(tmp_path / "one"), atol=1e-5, rtol=1e-4)
    assert not torch.allclose(*(weights(name)["decoder.query.weight"] for name in (checkpoint, tmp_path / "one")))


def test_accumulation_makes_the_same_update_as_a_larger_batch(train, tmp_path):
    settings = SGD | {"max_grad_norm": 0}
    train(tmp_path / "whole", **settings)
    train(tmp_path / "parts", **settings, per_device_train_batch_size=1, gradient_accumulation_steps=4)
    assert_close(weights(tmp_path / "parts"), weights(tmp_path / "whole"), atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("killed_at", [7, 16])
def test_a_resumed_run_ends_where_an_unbroken_one_does(killed_at, train, tmp_path, monkeypatch):
    settings = {
        "encoder": save_backbone(tmp_path / "encoder", hidden_dropout_prob=0.1),
        "dropout": 0.1,
        "max_steps": 18,
        "eval_steps": 3,
        "learning_rate": 1e-3,
        "head_learning_rate": 3e-3,
        "load_best_model_at_end": False,
    }
    train(tmp_path / "unbroken", **settings)

    steps, real_step = [], BersonTrainer.training_step

    def step(self, *args, **kwargs):
        steps.append(self.state.global_step)
        if len(steps) == killed_at + 1:
            raise SystemExit
        return real_step(self, *args, **kwargs)

    monkeypatch.setattr(BersonTrainer, "training_step", step)
    with pytest.raises(SystemExit):
        train(tmp_path / "broken", **settings)
    # As if the kill had come while the next checkpoint was being written.
    saved = killed_at // 3 * 3
    cut = shutil.copytree(tmp_path / f"broken/checkpoint-{saved}", tmp_path / f"broken/checkpoint-{saved + 3}")
    (cut / "trainer_state.json").write_text('{"global_st')
    train(tmp_path / "broken", **settings)

    assert steps[killed_at + 1 :] == list(range(saved, 18))
    assert_close(weights(tmp_path / "broken"), weights(tmp_path / "unbroken"), atol=0, rtol=0)


def test_repeating_a_finished_run_changes_nothing(train, tmp_path):
    first, before = train(tmp_path, max_steps=4), weights(tmp_path)
    before = {name: weight.clone() for name, weight in before.items()}
    assert train(tmp_path, max_steps=4) == first
    assert_close(weights(tmp_path), before, atol=0, rtol=0)


def test_another_runs_folder_is_left_alone(train, berson, checkpoint, corpus, tmp_path):
    train(tmp_path, model=checkpoint, max_steps=1)
    for folder, message in ((tmp_path, "other settings (max_steps)"), (checkpoint, "already holds a model")):
        flags = training_flags(model=checkpoint, data=corpus, max_steps=2, output_dir=folder)
        for more in ([], ["--resume-from-checkpoint", tmp_path / "checkpoint-1"]):
            status, _, err = berson("train", *flags, *more)
            assert status == 2
            assert message in err


def test_a_run_shorter_than_its_validation_delay_is_still_validated(train, tmp_path):
    assert train(tmp_path, max_steps=2, eval_steps=40, eval_delay=280)["kendall_tau"] is not None


@pytest.mark.parametrize(
    ("settings", "is_still"),
    [
        ({"learning_rate": 0, "head_learning_rate": 0.1}, lambda name: name.startswith("backbone")),
        ({"head_learning_rate": 0}, lambda name: not name.startswith("backbone")),
        ({"freeze_word_embeddings": True}, lambda name: "word_embeddings" in name),
    ],
)
def test_each_part_has_its_own_rate(settings, is_still, train, checkpoint, tmp_path):
    train(tmp_path, model=checkpoint, **(SGD | settings))
    before, after = weights(checkpoint), weights(tmp_path)
    for name in before:
        if before[name].ndim == 2:
            assert before[name].equal(after[name]) == is_still(name), name


def test_odd_documents_train_and_validate_in_bf16(train, tmp_path):
    documents = [[], ["rain"], STORY[:2], ["rain", "sun", "rain"], ["a [SEP] b", ""], *staged_documents(3)]
    data = write_documents(tmp_path / "odd.jsonl", documents)
    summary = train(
        tmp_path / "out", data=data, validation_data=data, max_steps=2, bf16=True, per_device_eval_batch_size=1
    )
    assert -1 <= summary["kendall_tau"] <= 1
    assert all(
        weight.isfinite().all() and weight.dtype == torch.float32 for weight in weights(tmp_path / "out").values()
    )

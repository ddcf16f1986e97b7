import shutil
from pathlib import Path

import pytest
from tiny import training_flags, write_documents


@pytest.fixture
def attempt(berson, checkpoint, corpus, tmp_path):
    def run(**settings):
        given = {"model": checkpoint, "data": corpus, "max_steps": 4, "save_steps": 2, "output_dir": tmp_path / "out"}
        status, _, err = berson("train", *training_flags(**(given | settings)))
        return status, err

    return run


@pytest.mark.parametrize(
    ("document", "message"),
    [(["first"], "Check its form."), (["first", "then", "last"], "has 3 sentences, and --max-train-sentences is 2.")],
)
def test_data_with_nothing_to_learn_from_is_refused_with_its_cause(document, message, attempt, tmp_path):
    write_documents(tmp_path / "data.jsonl", [document])
    status, err = attempt(data=tmp_path / "data.jsonl", max_train_sentences=2)
    assert (status, message in err) == (2, True), err


def test_a_damaged_checkpoint_is_never_resumed_from(attempt, tmp_path):
    # The starting model may be the best, and then takes up one of the places.
    assert attempt(save_total_limit=3)[0] == 0
    shutil.rmtree(tmp_path / "out/checkpoint-4")
    for name in ("optimizer.pt", "scheduler.pt", "model.safetensors", "rng_state.pth"):
        whole = (file := tmp_path / "out/checkpoint-2" / name).read_bytes()
        for damage in (file.unlink, lambda file=file, whole=whole: file.write_bytes(whole[: len(whole) // 2])):
            damage()
            status, err = attempt()
            assert (status, f"{name} is damaged or missing" in err) == (2, True)
        file.write_bytes(whole)
    (tmp_path / "out/checkpoint-2/trainer_state.json").write_text("{}")
    assert attempt()[0] == 2


@pytest.mark.parametrize(
    ("lora_rank", "lost", "opens"),
    [(0, "optimizer.pt", True), (0, "model.safetensors", False), (2, "optimizer.pt", False)],
)
def test_a_damaged_checkpoint_is_offered_as_a_start_only_if_it_opens(lora_rank, lost, opens, attempt, tmp_path):
    settings, damaged = {"lora_rank": lora_rank, "eval_strategy": "no"}, tmp_path / "out/checkpoint-2"
    assert attempt(**settings)[0] == 0
    shutil.rmtree(tmp_path / "out/checkpoint-4")
    (damaged / lost).unlink()
    status, err = attempt(**settings)
    assert (status, f"--model {damaged}" in err) == (2, opens)
    assert (attempt(model=damaged, output_dir=tmp_path / "new", eval_strategy="no")[0] == 0) == opens


@pytest.mark.parametrize("max_steps", [1, 2])
def test_a_diverged_run_fails_and_saves_nothing(max_steps, attempt, tmp_path):
    status, err = attempt(learning_rate=1e30, max_steps=max_steps, eval_strategy="no")
    assert (status, "diverged" in err) == (2, True)
    assert not list(tmp_path.rglob("*.safetensors"))


@pytest.mark.parametrize(
    "settings",
    [
        {"pair_loss_weight": -1},
        {"head_learning_rate": -1},
        {"learning_rate": "nan"},
        {"num_train_epochs": 0, "max_steps": -1},
        {"gradient_accumulation_steps": 0},
        {"report_to": "wandb"},
        {"fsdp": "full_shard"},
        {"card": '{"license": "apache2"}'},
    ],
    ids=str,
)
def test_a_setting_that_cannot_work_is_refused(settings, attempt, tmp_path):
    assert attempt(**settings)[0] == 2
    assert not (tmp_path / "out").exists()


def test_a_teacher_must_have_something_to_teach_and_its_cut_cache_is_made_again(attempt, checkpoint, tmp_path):
    taught = {"teacher": checkpoint, "teacher_cache": tmp_path / "cache", "max_steps": 1}
    assert "--max-taught-sentences" in attempt(**taught, max_taught_sentences=1)[1]
    assert attempt(**taught)[0] == 0
    sizes = {file: file.stat().st_size for file in (tmp_path / "cache").rglob("*.safetensors")}
    for file in sizes:
        file.write_bytes(file.read_bytes()[:50])
    assert attempt(**taught, output_dir=tmp_path / "again")[0] == 0
    assert sizes
    assert {file: file.stat().st_size for file in sizes} == sizes


def test_validating_on_the_training_file_is_warned_of(attempt, corpus):
    assert "trained on too" in attempt(validation_data=Path(corpus, "train.jsonl"), max_steps=1)[1]


def test_a_finished_run_stays_finished_with_one_checkpoint_kept(attempt):
    settings = {"save_total_limit": 1, "learning_rate": 0, "save_steps": 1}
    assert attempt(**settings)[0] == 0
    assert "checkpoint-4" in attempt(**settings)[1]

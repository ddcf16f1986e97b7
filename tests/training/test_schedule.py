"""How long a run lasts, and what its batches hold."""

import itertools
import json
import types
from collections import Counter

import pytest
from tiny import staged_documents, training_flags, write_documents

from modeling_berson.training import clock
from modeling_berson.training.corpus import read_corpus
from modeling_berson.training.flags import parse_settings
from modeling_berson.training.trainer import BersonTrainer


@pytest.fixture
def steps(monkeypatch):
    """Each step's learning rate and batch, on a clock by which a step takes a second."""
    taken, step = [], BersonTrainer.training_step

    def spy(self, model, inputs, *args):
        taken.append((self.optimizer.param_groups[0]["lr"], inputs["labels"]))
        return step(self, model, inputs, *args)

    monkeypatch.setattr(BersonTrainer, "training_step", spy)
    monkeypatch.setattr(clock, "time", types.SimpleNamespace(perf_counter=lambda: len(taken)))
    return taken


def test_the_rate_and_the_validations_follow_the_clock(train, steps, tmp_path):
    summary = train(tmp_path, minutes=1 / 3, learning_rate=1e-3, warmup_steps=0.1, eval_steps=0.25)
    assert summary["steps"] == 20
    assert [rate for rate, _ in steps] == pytest.approx([0, 5e-4, *(1e-3 * left / 18 for left in range(18, 0, -1))])
    history = json.loads((tmp_path / "trainer_state.json").read_text())["log_history"]
    assert [log["step"] for log in history if "eval_kendall_tau" in log] == [5, 10, 15, 20]
    assert not any("train_samples_per_second" in log for log in history)


def test_a_resumed_run_has_only_the_time_that_was_left(train, steps, tmp_path, monkeypatch):
    settings, step = {"minutes": 1 / 3, "save_steps": 0.25}, BersonTrainer.training_step
    with monkeypatch.context() as patch:
        patch.setattr(BersonTrainer, "training_step", lambda *given: exit() if len(steps) == 12 else step(*given))
        with pytest.raises(SystemExit):
            train(tmp_path, **settings)
    assert train(tmp_path, **settings)["steps"] == 20
    assert [rate for rate, _ in steps[12:14]] == [rate for rate, _ in steps[10:12]]
    train(tmp_path, **settings)
    assert len(steps) == 12 + 10


def last_count(folder):
    history = json.loads((folder / "trainer_state.json").read_text())["log_history"]
    return next((log["documents_seen"], log["training_seconds"]) for log in history[::-1] if "documents_seen" in log)


def test_documents_and_seconds_are_counted_over_all_parts_of_a_run_but_not_in_validation(
    train, steps, tmp_path, monkeypatch
):
    settings, step = {"max_steps": 6, "save_steps": 3, "max_eval_samples": 2}, BersonTrainer.training_step
    with monkeypatch.context() as patch:
        patch.setattr(BersonTrainer, "training_step", lambda *given: exit() if len(steps) == 5 else step(*given))
        with pytest.raises(SystemExit):
            train(tmp_path, **settings)
    train(tmp_path, **settings)
    assert len(steps) == 5 + 3
    assert last_count(tmp_path) == (6 * 4, 6)


def test_two_processes_stop_together(launch, checkpoint, corpus, tmp_path):
    flags = training_flags(model=checkpoint, data=corpus, minutes=0.01, eval_steps=0.5, output_dir=tmp_path)
    summary = json.loads(launch("-m", "modeling_berson", "train", *flags))
    assert summary["processes"] == 2
    assert last_count(tmp_path)[0] == summary["steps"] * 2 * 4


def test_batches_are_filled_by_sentences(berson, checkpoint, corpus, steps, tmp_path):
    flags = ["--model", checkpoint, "--data", corpus, "--sentences-per-batch", 12, "--num-train-epochs", 1]
    assert berson("train", *flags, "--output-dir", tmp_path)[0] == 0
    assert max(labels.numel() for _, labels in steps) == 12
    lengths = itertools.chain.from_iterable((labels >= 0).sum(1).tolist() for _, labels in steps)
    assert Counter(lengths) == Counter(map(len, staged_documents(48)))


def test_domains_are_read_as_often_as_their_weights_say(tmp_path):
    for name in "abc":
        (tmp_path / name).mkdir()
        write_documents(tmp_path / name / "train.jsonl", staged_documents(10))
    flags = training_flags(model="default", data=tmp_path, output_dir="out", domain_weights='{"a": 2.5, "b": 0.3}')
    training = read_corpus(parse_settings(flags).run, seed=0).training
    assert {name: len(documents) for name, documents in training.items()} == {"a": 25, "b": 3, "c": 10}


def test_a_flag_replaces_the_recipes_rival_setting(tmp_path):
    (recipe := tmp_path / "recipe.yaml").write_text("minutes: 5\nper_device_train_batch_size: 3\nmodel: default")
    settings = parse_settings([str(recipe), "--data=x", "--output-dir=y", "--max-steps=2", "--sentences-per-batch=9"])
    assert (settings.run.minutes, settings.run.sentences_per_batch) == (None, 9)
    assert settings.training == {"output_dir": "y", "max_steps": 2}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"minutes": 0}, "--minutes must be above 0"),
        ({"minutes": 1, "max_steps": 3}, "--minutes stands in place of --max-steps"),
        ({"minutes": 1, "warmup_steps": 10}, "a share of the time"),
        ({"domain_weights": '{"nope": 2}'}, "nope"),
        ({"domain_weights": '{"nope": "two"}'}, "a number above 0"),
        ({"max_shard_size": "small"}, "like 15MB"),
    ],
)
def test_a_slip_is_named(settings, message, berson, checkpoint, corpus, tmp_path):
    status, _, err = berson("train", *training_flags(model=checkpoint, data=corpus, output_dir=tmp_path, **settings))
    assert status == 2
    assert message in err

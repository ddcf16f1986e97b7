"""What a run does with its trained model: rounding, calibration and the card."""

import json
import random
import shutil
from unittest.mock import Mock

import pytest
import torch
from huggingface_hub import ModelCard
from safetensors.torch import load_file
from tiny import STORY, WORDS, staged_documents, training_flags, write_documents
from transformers import AutoConfig, AutoModel

HOSTILE = ["first <script>x</script> | [a](b)", "then `it`\n# began"]


@pytest.fixture
def domains(tmp_path):
    generator = random.Random(0)
    noise = [[" ".join(generator.sample(WORDS, 3)) for _ in range(3)] for _ in range(60)]
    # One of these two must be misordered.
    parts = {"staged": staged_documents(90), "noise": noise, "hostile": [HOSTILE, HOSTILE[::-1]] * 2}
    for name, documents in parts.items():
        (folder := tmp_path / "data" / name).mkdir(parents=True)
        write_documents(folder / "train.jsonl", documents[: len(documents) // 2])
        write_documents(folder / "validation.jsonl", documents[len(documents) // 2 :])
    return tmp_path / "data"


def evaluate(berson, data, model):
    return json.loads(berson("evaluate", data, "--model", model, "--json", "--num-beams", 4)[1])


def test_a_card_holds_the_figures_of_the_saved_model_and_no_private_text(train, berson, domains, tmp_path):
    text = {"license": "mit", "language": "en", "uses": "For toys.", "credits": {"noise": "Made up, CC0"}}
    folder = tmp_path / "toy"
    train(folder, data=domains, max_steps=3, max_train_samples=22, save_dtype="float16", card=json.dumps(text))
    card, report = ModelCard.load(folder / "README.md"), evaluate(berson, domains, folder)

    assert {weight.dtype for weight in load_file(folder / "model.safetensors").values()} == {torch.float16}
    assert (card.data.license, card.data.language, card.data.model_name) == ("mit", "en", "toy")
    assert len(card.data.eval_results) == 3
    for result in card.data.eval_results:
        assert result.metric_value == pytest.approx(report[result.metric_type], abs=1e-4)
    for name, own in report["domains"].items():
        figures = " | ".join(f"{own[key]:z.3f}" for key in ("kendall_tau", "accuracy", "pmr"))
        assert f"| {name} | {own['documents']} | {figures} |" in card.text
    assert f"| **all** | 77 | {report['kendall_tau']:.3f} |" in card.text
    assert "| noise | 10 | 30 | Made up, CC0 |" in card.text
    assert "| hostile | 2 | 2 | not stated |" in card.text
    assert "For toys." in card.text
    assert "max_steps: 3" in card.text
    assert "script" not in card.content
    assert str(tmp_path.parent) not in card.content


def test_quoted_failures_stay_text(train, domains, tmp_path):
    train(tmp_path / "toy", data=domains / "hostile", max_steps=1, card='{"quote_failures": 1}')
    card = (tmp_path / "toy" / "README.md").read_text(encoding="utf-8")
    assert r"| first \<script\>x\</script\> \| \[a\](b) |" in card
    assert r"| then \`it\` \# began |" in card


def test_a_cards_example_runs_as_it_is_written(train, tmp_path, monkeypatch, capfd):
    train(tmp_path / "toy", max_steps=1)
    monkeypatch.chdir(tmp_path)
    exec(ModelCard.load("toy/README.md").text.split("```")[1].removeprefix("python"), {})
    assert "Mia found a seed." in capfd.readouterr().out


def test_a_card_without_validation_claims_nothing_and_an_earlier_one_is_kept(train, corpus, tmp_path):
    (tmp_path / "README.md").write_text("My own words.")
    train(tmp_path, data=f"{corpus}/train.jsonl", max_steps=1)
    assert ModelCard.load(tmp_path / "README.md").data.eval_results is None
    assert (tmp_path / "README.1.md").read_text() == "My own words."


def test_calibration_tames_an_overconfident_model_and_training_on_resets_it(train, berson, domains, tmp_path):
    noise, folder = domains / "noise", tmp_path / "toy"
    settings = {"data": noise, "max_steps": 150, "learning_rate": 3e-3, "eval_strategy": "no", "save_dtype": "float16"}
    train(folder, **settings)
    before = evaluate(berson, noise, folder)["calibration_error"]
    train(folder, **settings, calibrate=True)
    assert AutoConfig.from_pretrained(folder).step_temperature > 1
    assert evaluate(berson, noise, folder)["calibration_error"] < before - 0.1

    train(tmp_path / "tuned", model=folder, max_steps=1, load_best_model_at_end=False)
    tuned = AutoModel.from_pretrained(tmp_path / "tuned", dtype="auto")
    assert tuned.config.step_temperature == 1
    assert {weight.dtype for weight in tuned.parameters()} == {torch.float32}


def test_running_a_finished_run_again_never_harms_its_model(train, berson, checkpoint, corpus, tmp_path, monkeypatch):
    settings = {"model": checkpoint, "max_steps": 2, "save_dtype": "float16"}
    train(tmp_path, **settings)
    before = (tmp_path / "model.safetensors").read_bytes()
    flags = training_flags(**settings, data=corpus, output_dir=tmp_path)
    monkeypatch.setattr("modeling_berson.training.run.assess", Mock(side_effect=KeyboardInterrupt))
    assert berson("train", *flags)[0] == 130
    for folder in tmp_path.glob("checkpoint-*"):
        shutil.rmtree(folder)
    assert "finished model" in berson("train", *flags)[2]
    assert (tmp_path / "model.safetensors").read_bytes() == before
    assert AutoModel.from_pretrained(tmp_path).dtype == torch.float32
    assert AutoModel.from_pretrained(tmp_path, dtype="auto").dtype == torch.float16


def test_each_domain_gets_a_learning_curve(train, berson, domains, tmp_path):
    train(
        folder := tmp_path / "run",
        data=domains,
        max_steps=40,
        eval_steps=20,
        learning_rate=3e-3,
        load_best_model_at_end=False,
    )
    history = json.loads((folder / "trainer_state.json").read_text())["log_history"]
    early, late = (log for log in history if "eval_loss" in log)
    assert late["eval_order_loss/staged"] < min(early["eval_order_loss/staged"], late["eval_order_loss/noise"] / 2)
    for name in ("staged", "noise"):
        found = evaluate(berson, domains / name, folder)["kendall_tau"]
        assert late[f"eval_kendall_tau/{name}"] == pytest.approx(found, abs=1e-3)


def test_documents_that_cannot_be_misordered_do_not_flatter_the_card(train, tmp_path):
    validation = write_documents(tmp_path / "my val (2).jsonl", [*staged_documents(3), ["rain"], []])
    train(tmp_path / "toy", max_steps=1, validation_data=validation)
    card = ModelCard.load(tmp_path / "toy" / "README.md")
    assert "| my val (2).jsonl | 3 |" in card.text
    assert card.data.eval_results[0].dataset_type == "my-val-2-jsonl"


def test_any_training_loop_resets_what_was_chosen_for_the_weights(model, process):
    model.config.step_temperature, model.config.repair_margin = 2.0, 1.5
    model(**process([STORY]), labels=[[0, 1, 2, 3]])
    assert (model.config.step_temperature, model.config.repair_margin) == (2, 1.5)
    model.train()(**process([STORY]), labels=[[0, 1, 2, 3]])
    assert (model.config.step_temperature, model.config.repair_margin) == (1, None)


def test_evaluation_gives_each_domain_its_share_and_its_column(berson, domains, checkpoint):
    report = json.loads(berson("evaluate", domains, "--model", checkpoint, "--json", "--max-samples", 12)[1])
    parts = report["domains"]
    assert {name: part["documents"] for name, part in parts.items()} == {"hostile": 2, "noise": 5, "staged": 5}
    assert report["mean_domain_kendall_tau"] == pytest.approx(sum(part["kendall_tau"] for part in parts.values()) / 3)
    assert berson("evaluate", domains, "--model", checkpoint)[1].split()[:4] == ["all", "hostile", "noise", "staged"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--card", '{"licence": "mit"}'], "Did you mean 'license'"),
        (["--card", '{"quote_failures": "two"}'], "quote_failures"),
        (["--card", '{"license": "MIT License"}'], "like mit"),
        (["--card", '{"language": ["en", "French"]}'], "like en"),
        (["--card", '{"credits_from": "nowhere.yaml"}'], "credits_from cannot be read"),
        (["--card", '{"credits": {"train.json": "Mine"}}'], "Did you mean 'train.jsonl'"),
        (["--card", "mit"], "JSON object"),
        (["--calibrate"], "--validation-data"),
        (["--hub-strategy", "every_save"], "finished model"),
    ],
)
def test_a_slip_is_caught_before_training(flags, message, berson, checkpoint, corpus, tmp_path):
    status, _, err = berson(
        "train", "--model", checkpoint, "--data", f"{corpus}/train.jsonl", "--output-dir", tmp_path, *flags
    )
    assert status == 2
    assert message in err
    assert not list(tmp_path.iterdir())

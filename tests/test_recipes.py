"""The scripts that rebuild the checkpoints in the package."""

import runpy
import sys
from pathlib import Path

import pytest
import torch
from tiny import STORY, build_model, staged_documents, write_documents
from torch.nn.utils import parameters_to_vector

from modeling_berson import BersonForSentenceOrdering, DataCollatorForSentenceOrdering, pipeline
from modeling_berson.data.domains import read_domains
from modeling_berson.persistence.adapters import save_adapter

RECIPES = Path(__file__).parents[1] / "examples/recipes"


@pytest.fixture
def script(monkeypatch):
    def run(name, *flags):
        monkeypatch.syspath_prepend(str((RECIPES / name).parent))
        monkeypatch.setattr(sys, "argv", [name, *map(str, flags)])
        runpy.run_path(str(RECIPES / name), run_name="__main__")

    return run


@pytest.fixture
def save(tokenizer, tmp_path):
    def saved(name, model):
        model.save_pretrained(tmp_path / name)
        tokenizer.save_pretrained(tmp_path / name)
        return tmp_path / name

    return saved


def test_an_average_takes_each_layer_from_the_models_that_have_it(script, save, tmp_path):
    models = {1: build_model(preset="berson-sparse"), 5: build_model()}
    for value, model in models.items():
        for weight in model.parameters():
            weight.data.fill_(value)
    folders = [save(str(value), model) for value, model in models.items()]
    script("average.py", *folders, "--shares", 3, 1, "--output-dir", tmp_path / "mean")
    weights = BersonForSentenceOrdering.from_pretrained(tmp_path / "mean").state_dict()
    assert {(name.startswith("sparse."), *weight.unique().tolist()) for name, weight in weights.items()} == {
        (False, 2),
        (True, 1),
    }


def test_an_average_of_adapters_is_an_adapter(script, train, tmp_path):
    settings = {"lora_rank": 2, "max_steps": 2, "learning_rate": 0.01, "eval_strategy": "no"}
    train(tmp_path / "start", **settings)
    runs = [tmp_path / name for name in ("one", "other")]
    for seed, run in enumerate(runs):
        train(run, model=tmp_path / "start/adapter", seed=seed, **settings)
    script("average.py", *runs, "--output-dir", mean := tmp_path / "mean")
    assert {file.name for file in mean.iterdir()} == {"adapter.safetensors", "config.json"}
    one, other, found = (
        parameters_to_vector(BersonForSentenceOrdering.from_pretrained(run).backbone.parameters())
        for run in [*runs, mean]
    )
    assert (found - (one + other) / 2).norm() < (one - other).norm() / 10


def test_adapters_of_different_backbones_are_not_averaged(script, tmp_path):
    for revision in ("a", "b"):
        save_adapter(tmp_path / revision, {"weight": torch.ones(1)}, build_model().config, "user/encoder", revision)
    with pytest.raises(SystemExit, match="different backbones"):
        script("average.py", tmp_path / "a", tmp_path / "b", "--output-dir", tmp_path / "mean")
    assert not (tmp_path / "mean").exists()


def test_adapters_of_different_ranks_are_not_averaged(script, tmp_path):
    for rank in (1, 2):
        save_adapter(tmp_path / str(rank), {"down": torch.ones(rank, 3)}, build_model().config, "user/encoder", "a")
    with pytest.raises(SystemExit, match="shape of down"):
        script("average.py", tmp_path / "1", tmp_path / "2", "--output-dir", tmp_path / "mean")


def test_checkpoints_with_different_backbones_are_not_averaged(script, save, bart, tmp_path):
    other = BersonForSentenceOrdering.from_encoder_pretrained(bart, "rewriter")
    with pytest.raises(SystemExit, match="different kinds of backbone"):
        script("average.py", save("a", build_model()), save("b", other), "--output-dir", tmp_path / "mean")


def test_a_learning_curve_has_the_uncalibrated_loss_of_the_true_order(script, save, tokenizer, tmp_path, capsys):
    documents = [*staged_documents(2, 3), *staged_documents(2, 6)]
    (domain := tmp_path / "corpus/terse").mkdir(parents=True)
    for split in ("train", "validation"):
        write_documents(domain / f"{split}.jsonl", documents)
    # The real corpus has a domain like this one, without validation documents.
    (outlines := domain.with_name("outlines")).mkdir()
    write_documents(outlines / "train.jsonl", documents)
    models, expected = [build_model().eval(), build_model(preset="berson-joint").eval()], []
    for model in models:
        collate = DataCollatorForSentenceOrdering(tokenizer, model.config)
        total = sum(model(**collate([document])).log_probability.item() for document in documents)
        expected.append(-total / sum(len(document) - 1 for document in documents))
        model.config.step_temperature = 0.01
    script("../benchmarks/curves.py", domain.parent, *map(save, "ab", models), "--dtype", "float32")
    kind, count, *losses, gain = capsys.readouterr().out.splitlines()[-1].strip("| ").split(" | ")
    assert (kind, count) == ("terse steps", "4")
    assert [*map(float, losses), float(gain.split()[0])] == pytest.approx(
        [*expected, expected[0] - expected[1]], abs=0.003
    )


def test_windows_are_cut_from_the_training_documents_alone(script, tmp_path):
    documents = [[f"Text {text} has line {line}." for line in range(9)] for text in range(20)]
    (domain := tmp_path / "corpus/news").mkdir(parents=True)
    for split in ("train", "validation"):
        write_documents(domain / f"{split}.jsonl", documents)
    script("cut_windows.py", tmp_path / "corpus", tmp_path / "cut", "--sizes", 3)
    windows = read_domains(tmp_path / "cut", "train")["news"]
    starts = [document.index(window[0]) for document, window in zip(documents, windows, strict=True)]
    assert windows == [document[start : start + 3] for document, start in zip(documents, starts, strict=True)]
    assert (min(starts), 0 < max(starts) <= 6) == (0, True)
    assert read_domains(tmp_path / "cut", "validation") == {"news": documents}


def test_a_narrowed_reversal_loses_nothing_that_had_low_rank(script, save, corpus, process, tmp_path):
    model = build_model(preset="berson-sparse")
    model.sparse.reversal.correction.weight.data = torch.randn(96, 3) @ torch.randn(3, 96) / 30
    script("narrow_reversal.py", save("wide", model), tmp_path / "narrow", "--data", corpus, "--rank", 3)
    narrow, inputs = BersonForSentenceOrdering.from_pretrained(tmp_path / "narrow"), process(staged_documents(4, 9))
    assert narrow.num_parameters() == model.num_parameters() - 96 * 96 + 2 * 3 * 96
    assert torch.allclose(narrow(**inputs).relations, model(**inputs).relations, atol=1e-3)


@pytest.mark.parametrize("goes_on", [False, True])
def test_an_adapter_is_bundled_without_the_rest_of_its_run(goes_on, script, train, tmp_path):
    settings = {"lora_rank": 2, "max_steps": 1, "eval_strategy": "no"}
    train(run := tmp_path / "first", **settings)
    if goes_on:
        train(run := tmp_path / "second", model=tmp_path / "first/adapter", **settings)
    script("bundle.py", run, "--name", "large", "--root", tmp_path)
    folder = tmp_path / "modeling_berson/checkpoint_large"
    assert {file.name for file in folder.iterdir()} == {"README.md", "adapter.safetensors", "config.json"}
    found, expected = (pipeline("sentence-ordering", model=str(one))(STORY) for one in (folder, run))
    assert found == expected


def test_a_packed_corpus_fits_its_size_and_keeps_a_small_domain_whole(script, tmp_path):
    for name, count in {"small": 5, "large": 5000}.items():
        (folder := tmp_path / "corpus" / name).mkdir(parents=True)
        for split in ("train", "validation", "test"):
            write_documents(folder / f"{split}.jsonl", staged_documents(count))
    script("pack_corpus.py", tmp_path / "corpus", packed := tmp_path / "packed", "--mebibytes", 0.01)
    assert 0.009 < sum(file.stat().st_size for file in packed.glob("*/*")) / 2**20 <= 0.01
    assert not list(packed.glob("*/test*"))
    found = read_domains(packed, "train")
    assert sorted(found["small"]) == sorted(staged_documents(5))
    assert 100 < len(found["large"]) < 5000

import importlib
import os
import random
import subprocess
import sys
import types
from pathlib import Path

import pytest
import torch
from tiny import PRESETS, STORY, build_model, staged_documents

from modeling_berson import SentenceOrderingPipeline

ROOT = Path(__file__).parents[1]
BENCHMARKS = ROOT / "examples/benchmarks"


@pytest.mark.parametrize("preset", ["plain", "berson-sparse", *PRESETS])
def test_a_path_is_credited_with_the_products_that_its_backbone_does(preset, backbone, monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    path = importlib.import_module("paths").Spec("name", backbone, preset).build()
    documents, counted = [STORY, STORY[:3]], []

    def count(module, inputs, output):
        counted.append(2 * output.numel() * module.in_features)

    layers = (path.backbone if preset == "plain" else path.model.backbone).encoder
    for module in layers.modules():
        if isinstance(module, torch.nn.Linear):
            module.register_forward_hook(count)
    path.run(documents) if preset == "plain" else path.model(**path.processor(documents))
    assert path.operations(documents) == sum(counted)


def test_the_speed_benchmark_prints_a_row_for_each_path(backbone):
    flags = ["--encoder", backbone, "--documents", "3", "--rounds", "1", "--training-documents", "0"]
    command = [sys.executable, BENCHMARKS / "speed.py", ROOT / "examples/stories.jsonl", *flags]
    table = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split("\n\n")[1]
    rows = [line.split(" | ") for line in table.splitlines()[2:]]
    assert {row[0] for row in rows} == {"| plain", "| untrained berson"}
    assert rows[0][5] == "1.0×"


def test_the_checkpoints_benchmark_prints_a_row_for_each_job(checkpoint, corpus):
    flags = [corpus, corpus, "--models", checkpoint, "--short-documents=5", "--sentences=4", "--long-sentences=8"]
    done = subprocess.run([sys.executable, BENCHMARKS / "checkpoints.py", *flags], capture_output=True, text=True)
    rows = [line.split(" | ") for line in done.stdout.splitlines()[4:]]
    assert [(row[0], row[3]) for row in rows] == [("| 5 short ones, in bulk", "1.00×"), ("| 2 of 4 sentences", "1.00×")]


def test_the_repair_benchmark_counts_fewer_moves_at_a_higher_margin(checkpoint, corpus, monkeypatch, capfd):
    monkeypatch.syspath_prepend(BENCHMARKS)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    flags = [corpus, "--model", checkpoint, "--split=train", "--documents=4", "--sentences=4", "--margins", "-50", "50"]
    monkeypatch.setattr(sys, "argv", ["repair.py", *flags])
    importlib.import_module("repair").main()
    eager, never = (line.strip("| ").split(" | ") for line in capfd.readouterr().out.splitlines()[-2:])
    assert (never[1], never[3]) == ("0%", "0%")
    assert eager[1:] != never[1:]


def test_the_trend_benchmark_gives_the_heads_own_orders_at_a_high_weight(
    corpus, tokenizer, tmp_path, monkeypatch, capfd
):
    model = build_model(preset="rewriter", use_trend=True)
    model.heads["trend"].direction.data.normal_()
    SentenceOrderingPipeline(model, tokenizer).save_pretrained(tmp_path)
    monkeypatch.syspath_prepend(BENCHMARKS)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr(sys, "argv", ["trend.py", corpus, "--model", str(tmp_path), "--weights", "0", "1000"])
    importlib.import_module("trend").main()
    alone, unguided, guided = (line.strip("| ").split(" | ") for line in capfd.readouterr().out.splitlines()[-3:])
    assert guided[1:] == alone[1:] != unguided[1:]
    assert unguided[2] == "+0.000 (+0.000, +0.000)"


def test_review_margins_spare_findings_for_moved_sentences_only_where_the_text_is_long_enough(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    review, kinds = importlib.import_module("review"), ["order", "swap", "outsider"]
    odds = [{"order": 9.1, "swap": 3.0}, {"order": 7.2}, {"order": 4.6, "swap": 6.4}, {}]
    few, many = ([{"words": words, "odds": one} for one in odds] for words in (1000, 5500))
    assert review.chosen_margins(few, kinds) == {"order": 9.5, "swap": 7.5, "outsider": 2.5}
    assert review.chosen_margins(many, kinds) == {"order": 5.0, "swap": 7.5, "outsider": 2.5}


def test_the_plot_is_drawn_from_the_docs(tmp_path):
    subprocess.run([sys.executable, BENCHMARKS / "plot.py", ROOT / "docs/results.md", tmp_path / "a.png"], check=True)
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_remembered_pairs_give_the_results_of_fresh_ones(model, tokenizer, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    each_pair_read_once = importlib.import_module("long_documents").each_pair_read_once
    orderer = SentenceOrderingPipeline(model, tokenizer, device="cpu", dtype="float32")
    document = sorted({sentence for one in staged_documents(20) for sentence in one})[:14]
    fresh = [orderer(document, max_partners=most)["log_probability"] for most in (8, None)]
    assert fresh[0] != pytest.approx(fresh[1], abs=1e-4)
    for shown in (document, document[::-1]):
        with each_pair_read_once(orderer, shown, tmp_path):
            found = [orderer(shown, max_partners=most)["log_probability"] for most in (8, None)]
        assert found == pytest.approx(fresh, abs=1e-4)
        # The second round must need nothing but the saved vectors.
        orderer.runtime.model.sentence_encoder._read_pairs = None


def test_an_insertion_counts_only_in_the_true_place(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    finds_the_place = importlib.import_module("insertion").finds_the_place

    def trials(arrange):
        orderer = types.SimpleNamespace(insert=lambda text, sentence: {"sentences": arrange([*text, sentence])})
        return {finds_the_place(orderer, list("abcd"), random.Random(seed)) for seed in range(8)}

    assert trials(sorted) == {(True, 0.25)}
    assert trials(lambda text: sorted(text)[::-1]) == {(False, 0.25)}


def test_the_levers_choose_by_expected_tau(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    levers = importlib.import_module("levers")

    # Each pair's majority is with the third order: 1 before 0, 0 before 2, and 1 before 2.
    chances = {(2, 1, 0): 0.4, (0, 1, 2): 0.35, (1, 0, 2): 0.25}
    beam = [{"order": order, "score": chance} for order, chance in chances.items()]
    assert levers.best_expected_tau(beam)["order"] == (1, 0, 2)


def test_the_levers_measure_a_model_against_the_first(checkpoint, corpus, train, tmp_path, monkeypatch, capfd):
    train(tmp_path, model=checkpoint, learning_rate=3e-3, eval_strategy="no")
    monkeypatch.syspath_prepend(BENCHMARKS)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr(sys, "argv", ["levers.py", str(corpus), checkpoint, checkpoint, str(tmp_path)])
    importlib.import_module("levers").main()
    rows = [line.split(" | ") for line in capfd.readouterr().out.splitlines()[4:]]
    assert [row[1] for row in rows] == ["most probable", "expected τ"] * 3
    assert rows[2][2] == "+0.0 (+0.0, +0.0)" != rows[0][2]
    assert rows[3] == rows[1]
    assert float(rows[4][2].split()[0]) > 10

import importlib
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from tiny import PRESETS, STORY

ROOT = Path(__file__).parents[1]
BENCHMARKS = ROOT / "examples/benchmarks"


@pytest.mark.parametrize("preset", ["plain", *PRESETS])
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


def test_the_plot_is_drawn_from_the_docs(tmp_path):
    subprocess.run([sys.executable, BENCHMARKS / "plot.py", ROOT / "docs/speed.md", tmp_path / "a.png"], check=True)
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")

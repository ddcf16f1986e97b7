import json
import os
import runpy
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from huggingface_hub import ModelCard
from safetensors.torch import load_file

from modeling_berson import bundled, pipeline
from modeling_berson.persistence.adapters import backbone_source
from modeling_berson.persistence.card import true_card
from modeling_berson.training.lineage import inherited

ROOT = Path(__file__).parents[1]
SAMPLE = (ROOT / "examples/story.txt").read_text(encoding="utf-8").splitlines()
STORY = [SAMPLE[index] for index in (2, 4, 0, 3, 1)]
# Run where the checkout cannot be seen, and any use of the network is an error.
OFFLINE = """
import runpy, sys
def refuse(event, details):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise SystemExit(f"The network was used: {details}")
sys.addaudithook(refuse)
sys.argv = sys.argv[1:]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@pytest.fixture(scope="module")
def orderer():
    return pipeline("sentence-ordering")


def test_it_orders_the_sample_with_no_model_named(orderer, berson):
    assert orderer(SAMPLE)["sentences"] == STORY
    assert berson("order", ROOT / "examples/story.txt") == (0, "\n".join(STORY) + "\n", "")


def test_it_is_calibrated_and_has_its_own_card(orderer):
    assert orderer.model.config.step_temperature != 1
    assert true_card(orderer.model) == (ROOT / "MODEL_CARD.md").read_text(encoding="utf-8")
    assert ModelCard.load(ROOT / "MODEL_CARD.md").data.eval_results


@pytest.mark.parametrize(
    ("name", "size", "encoder"),
    [
        ("multilingual", 12_000_000, "google-bert/bert-base-multilingual-cased"),
        ("large", 18_000_000, "facebook/bart-large-mnli"),
    ],
)
def test_an_adapter_is_small_and_names_its_encoders_commit(name, size, encoder):
    folder = Path(bundled.locate(name))
    assert sum(file.stat().st_size for file in folder.iterdir()) <= size
    source = backbone_source(folder)
    assert (source["name"], len(source["revision"])) == (encoder, 40)


def test_a_bundled_run_has_its_backbone_in_a_file_of_its_own(checkpoint, copied, tmp_path, monkeypatch):
    (copied / "README.md").write_text("The card.")
    monkeypatch.setattr(sys, "argv", ["bundle.py", str(copied), "--root", str(tmp_path)])
    runpy.run_path(str(ROOT / "examples/recipes/bundle.py"), run_name="__main__")
    folder = tmp_path / "modeling_berson/checkpoint"
    assert {name.split(".")[0] for name in load_file(folder / "model-00001-of-00002.safetensors")} == {"backbone"}
    found, expected = (pipeline("sentence-ordering", model=str(one))(["rain", "sun"]) for one in (folder, checkpoint))
    assert found == expected


def test_it_can_be_fine_tuned_by_name(train, tmp_path):
    train(tmp_path, model="default", max_steps=1, max_eval_samples=2, belongs_samples=2, load_best_model_at_end=False)
    config = json.loads((tmp_path / "config.json").read_text())
    assert (config["dtype"], config["step_temperature"]) == ("float32", 1)
    own, earlier = inherited(str(tmp_path)), inherited("default")
    assert (own.stages[:-1], own.credits[1:]) == (earlier.stages, earlier.credits)
    assert earlier.credits
    assert bundled.FOLDER not in (tmp_path / "README.md").read_text(encoding="utf-8")


def test_an_installed_wheel_orders_the_sample_offline(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT / "modeling_berson", source / "modeling_berson", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    # With neither flag, the wheel is built from the source distribution, which is thus checked too.
    subprocess.run([sys.executable, "-m", "build", "--no-isolation"], cwd=source, check=True, capture_output=True)
    [wheel] = source.glob("dist/*.whl")
    assert wheel.stat().st_size < 75_000_000
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", site, wheel]
    subprocess.run(install, check=True, capture_output=True)

    environment = {name: value for name, value in os.environ.items() if name != "HF_HUB_OFFLINE"}
    environment["PYTHONPATH"] = os.pathsep.join([str(site), sysconfig.get_path("purelib")])

    def run(*argv):
        # -S keeps the editable install of the checkout out of the path.
        command = [sys.executable, "-S", "-c", OFFLINE, site / "bin/berson", *argv]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert run("order", ROOT / "examples/story.txt").splitlines() == STORY
    for file in (
        "evaluation/report.html",
        "drafts/page.html",
        "server/page/results.html",
        "server/page/page.css",
        "server/page/page.js",
        "checkpoint_large/adapter.safetensors",
        "checkpoint_multilingual/adapter.safetensors",
    ):
        assert (site / "modeling_berson" / file).exists()

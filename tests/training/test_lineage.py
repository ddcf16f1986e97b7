"""A card tells every stage of its weights, and credits the sources of them all."""

import json
import re
import shutil

import pytest
from tiny import staged_documents, write_documents


def section(folder, heading):
    return (folder / "README.md").read_text(encoding="utf-8").split(f"## {heading}\n")[1].split("\n## ")[0]


def stages(folder):
    return re.findall(r"(?m)^\d+\. (.*)", section(folder, "Lineage"))


@pytest.fixture
def run(train, tmp_path):
    def train_on(name, card=None, **settings):
        data = write_documents(tmp_path / f"{name}.jsonl", staged_documents(12))
        card = json.dumps({"credits": f"By the makers | owners of {name}."} | (card or {}))
        train(tmp_path / name, data=data, card=card, **{"max_steps": 2} | settings)
        return tmp_path / name

    return train_on


@pytest.mark.parametrize("settings", [{}, {"lora_rank": 2}], ids=["whole", "adapter"])
def test_each_run_adds_its_stage_and_keeps_the_earlier_credits(settings, run, backbone):
    first = run("tales", **settings)
    second = run("steps", model=first / "adapter" if settings else first, max_steps=3, **settings)
    third = run("news", model=second, max_steps=1, **settings)
    assert stages(third)[:3] == stages(second)
    assert stages(third)[:2] == stages(first)
    expected = ["began as those of backbone", "tales.jsonl up to step 2, which read 8 ", "step 3", "news.jsonl up to"]
    assert [part in stage for part, stage in zip(expected, stages(third), strict=True)] == [True] * 4
    credits = re.findall(r"makers \\\| owners of (\w+)", section(third, "Training data"))
    assert credits == ["news", "steps", "tales"]
    assert backbone not in (third / "README.md").read_text(encoding="utf-8")


def test_a_source_that_is_used_again_is_credited_once(run, tmp_path):
    shutil.move(run("tales"), tmp_path / "first")
    assert section(run("tales", model=tmp_path / "first"), "Training data").count("owners of tales") == 1


def test_a_source_that_is_credited_now_loses_its_earlier_row_without_a_credit(run, tmp_path):
    shutil.move(run("tales", {"credits": {}}), first := tmp_path / "first")
    assert "not stated" in section(first, "Training data")
    assert "not stated" not in section(run("tales", model=first), "Training data")


def test_credits_may_come_from_a_file_that_has_other_domains_too(run, tmp_path):
    (file := tmp_path / "credits.yaml").write_text("tales.jsonl: Grimm, public domain\nnews: Not used here")
    data = section(run("tales", {"credits": {}, "credits_from": str(file)}), "Training data")
    assert ("Grimm" in data, "Not used" in data) == (True, False)


def test_a_card_by_another_hand_is_only_referred_to(run, copied):
    (copied / "README.md").write_text("# Mine\n\n## Lineage\n\n1. Not for others to read.\n")
    origin, _ = stages(run("tales", model=copied))
    assert origin.startswith("The weights began as those of copy, whose own data")


def test_the_author_may_tell_the_earlier_stages(run):
    settings = {"model": run("tales"), "max_steps": -1, "num_train_epochs": 0, "place_size": 8, "place_epochs": 1}
    found = stages(run("news", {"lineage": ["Two runs\nwere averaged."]}, **settings))
    assert found[0] == "Two runs were averaged."
    assert ("took no step" in found[1], "It fitted" in found[1], len(found)) == (True, True, 2)


def test_a_run_that_only_calibrates_claims_no_more(run, corpus):
    settings = {"max_steps": -1, "num_train_epochs": 0, "calibrate": True, "validation_data": corpus, "lora_rank": 2}
    folder = run("news", model=run("tales", lora_rank=2) / "adapter", **settings)
    assert "main training. It calibrated the scores. It ran" in stages(folder)[-1]
    assert json.loads((folder / "config.json").read_text())["architectures"] == ["BersonForSentenceOrdering"]

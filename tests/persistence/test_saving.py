import json
from pathlib import Path

import frozen
import pytest
import torch
from tiny import ALL_PRESETS, STORY, build_model, tiny_config
from transformers import AutoModel

from modeling_berson import BersonConfig, SentenceOrderingPipeline, pipeline
from modeling_berson.configuration import FORMAT_VERSION

# Saved by the release that brought in each format. Never write them again: later releases must open them as they are.
SAVED = Path(__file__).parents[1] / "checkpoints"


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.fixture
def other(tokenizer):
    return SentenceOrderingPipeline(build_model("albert", "berson-joint"), tokenizer)


def leaves(value, path=""):
    if not isinstance(value, dict | list):
        return {} if value is None else {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {name: leaf for key, item in items for name, leaf in leaves(item, f"{path}/{key}").items()}


def saved(pattern):
    return pytest.mark.parametrize(
        "folder", [file.parent for file in sorted(SAVED.glob(pattern))], ids=lambda path: str(path.relative_to(SAVED))
    )


def test_every_format_and_every_presets_parts_have_a_saved_checkpoint():
    assert {path.name for path in SAVED.iterdir()} == {f"format-{number + 1}" for number in range(FORMAT_VERSION)}
    kept = {tuple(BersonConfig.from_pretrained(file.parent).parts()[:3]) for file in SAVED.glob("*/*/calls.json")}
    assert [name for name in ALL_PRESETS if tuple(tiny_config(preset=name).parts()[:3]) not in kept] == []


@saved("format-[12]/*/config.json")
def test_an_earlier_checkpoint_is_given_the_name_of_its_preset(folder):
    others = {"erson": "berson-shared", "heads": "berson-sparse", "unheeded-places": "hrse-pd"}
    # That preset now has another sentence encoder.
    others["sort-story"] = None
    assert BersonConfig.from_pretrained(folder).preset == others.get(folder.name, folder.name)


@saved("*/*/config.json")
def test_every_kind_of_call_gives_what_it_gave_then(folder):
    expected = json.loads((folder / "calls.json").read_text())
    assert leaves(frozen.results(folder)) == pytest.approx(leaves(expected), rel=1e-4, abs=1e-5)


@saved("format-1/*/config.json")
def test_a_checkpoint_of_the_first_format_gives_the_orders_that_it_gave_then(folder):
    expected = json.loads((folder / "expected.json").read_text())
    results = frozen.opened(folder)(expected["sentences"], top_k=3)
    assert [result["order"] for result in results] == expected["orders"]
    assert [result["score"] for result in results] == pytest.approx(expected["scores"], abs=1e-5)


def test_the_weights_are_as_readable_as_the_other_files(checkpoint):
    assert len({file.stat().st_mode for file in Path(checkpoint).iterdir()}) == 1


@pytest.mark.parametrize("step", ["weights", "tokenizer"])
def test_an_interrupted_save_leaves_the_earlier_checkpoint_as_it_was(step, other, copied, monkeypatch):
    def half_written(path):
        Path(path).write_bytes(b"half")
        raise KeyboardInterrupt

    before = contents(copied)
    if step == "weights":
        monkeypatch.setattr("transformers.modeling_utils.safe_save_file", lambda _, path, **more: half_written(path))
    else:
        monkeypatch.setattr(other.tokenizer, "save_pretrained", lambda path: half_written(path / "tokenizer.json"))
    with pytest.raises(KeyboardInterrupt):
        (other.model if step == "weights" else other).save_pretrained(copied)
    assert contents(copied) == before


def test_an_interrupt_among_the_last_renames_still_leaves_one_whole_checkpoint(other, copied, monkeypatch):
    replace = Path.replace

    def interrupted(source, target):
        replace(source, target)
        if target == copied / "config.json":
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        other.save_pretrained(copied)
    assert pipeline("sentence-ordering", model=str(copied))(STORY) == other(STORY)


def test_shards_replace_an_earlier_single_file_and_the_reverse(other, copied, checkpoint):
    other.save_pretrained(copied, max_shard_size="20KB")
    assert pipeline("sentence-ordering", model=str(copied))(STORY) == other(STORY)
    AutoModel.from_pretrained(checkpoint).save_pretrained(copied)
    assert contents(copied).keys() == contents(checkpoint).keys()


def test_a_card_travels_with_its_model_but_a_users_files_are_left_alone(copied, tmp_path):
    (copied / "README.md").write_text("The card.")
    (mine := tmp_path / "mine").mkdir()
    own = {"README.md": b"My project.", "search.py": b"mine", "modeling.py": b"mine"}
    for name, content in own.items():
        (mine / name).write_bytes(content)
    model = AutoModel.from_pretrained(copied)
    model.save_pretrained(mine)
    model.save_pretrained(tmp_path / "new")
    assert contents(mine).items() >= own.items()
    assert (tmp_path / "new" / "README.md").read_text() == "The card."


def test_a_file_is_no_place_to_save(model, copied):
    with pytest.raises(ValueError, match="Name a folder"):
        model.save_pretrained(copied / "config.json")


@pytest.mark.parametrize("name", ["pytorch_model.bin", "adapter_model.bin"])
def test_a_pickle_is_never_loaded(name, model, copied, monkeypatch):
    (copied / "model.safetensors").unlink()
    torch.save(model.state_dict(), copied / name)
    if name == "adapter_model.bin":
        config = json.loads((copied / "config.json").read_text())
        (copied / "config.json").write_text(json.dumps(config | {"transformers_weights": name}))
    monkeypatch.setattr(torch, "load", lambda *args, **kwargs: pytest.fail("It was unpickled."))
    with pytest.raises(ValueError, match="pickle"):
        AutoModel.from_pretrained(copied, use_safetensors=False)

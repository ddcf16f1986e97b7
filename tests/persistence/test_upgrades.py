"""What format 2 saved under other names: adapters, cards and unfinished runs. test_saving.py has its checkpoints."""

import json
import shutil
from pathlib import Path

import peft
from safetensors.torch import load_file, save_file
from tiny import STORY, build_model, training_flags
from torch.testing import assert_close

from modeling_berson import BersonForSentenceOrdering, pipeline
from modeling_berson.persistence.adapters import backbone_source
from modeling_berson.upgrades import old_layout

HEADS = Path(__file__).parents[1] / "checkpoints/format-2/heads"


def as_format_2(file, metadata):
    weights = {
        name.replace("sparse.reversal", "sentence_encoder.reversal").replace(
            "sparse.estimate", "paragraph_encoder.estimate"
        ): weight.clone()
        for name, weight in load_file(file).items()
    }
    save_file(weights, file, metadata)


def test_an_adapter_with_the_old_names_gives_the_same(train, tmp_path):
    train(tmp_path, preset="berson-sparse", lora_rank=2, max_steps=2, learning_rate=1e-2, eval_strategy="no")
    folder = shutil.copytree(tmp_path / "adapter", tmp_path / "old")
    as_format_2(folder / "adapter.safetensors", {"backbone": json.dumps(backbone_source(folder))})
    old, new = (pipeline("sentence-ordering", model=str(one))(STORY) for one in (folder, tmp_path / "adapter"))
    assert old == new


def test_a_peft_adapter_with_the_old_names_is_merged_whole(tmp_path):
    model = BersonForSentenceOrdering.from_pretrained(HEADS)
    layers = ["sentence_encoder.reversal.correction", "sentence_encoder.places.summary", "decoder.query"]
    config = peft.LoraConfig(target_modules=layers, modules_to_save=["paragraph_encoder"], init_lora_weights=False)
    with old_layout(model):
        adapted = peft.get_peft_model(model, config)
        adapted.paragraph_encoder.modules_to_save.default.estimate.projection.bias.data.fill_(7)
        adapted.save_pretrained(tmp_path)
        adapted.merge_and_unload()
    found, before = (BersonForSentenceOrdering.from_pretrained(one).state_dict() for one in (tmp_path, HEADS))
    assert found.keys() == before.keys()
    assert all(weight.allclose(found[name]) for name, weight in model.state_dict().items())
    changed = {name for name in before if not before[name].equal(found[name])}
    assert {
        "sparse.reversal.correction.weight",
        "heads.places.summary.weight",
        "sparse.estimate.projection.bias",
    } < changed


def test_such_an_adapter_opens_on_a_checkpoint_whose_reversal_now_has_low_rank(tmp_path):
    build_model(preset="berson-sparse").save_pretrained(base := tmp_path / "base")
    model = BersonForSentenceOrdering.from_pretrained(base)
    before = model.sparse.reversal.matrix.clone()
    with old_layout(model):
        config = peft.LoraConfig(target_modules=["sentence_encoder.reversal.correction"], init_lora_weights=False)
        adapted = peft.get_peft_model(model, config)
        adapted.save_pretrained(tmp_path / "adapter")
        adapted.merge_and_unload()
    (narrow := build_model(preset="berson-sparse", reversal_rank=4)).save_pretrained(base)
    BersonForSentenceOrdering.from_pretrained(tmp_path / "adapter").save_pretrained(tmp_path / "again")
    found = BersonForSentenceOrdering.from_pretrained(tmp_path / "again").sparse.reversal.matrix
    assert_close(found - narrow.sparse.reversal.matrix, model.sparse.reversal.matrix - before)


def test_an_unfinished_run_with_the_old_names_is_not_resumed_in_part(train, berson, corpus, tmp_path):
    train(start := tmp_path / "start", preset="berson-sparse", max_steps=1, eval_strategy="no")
    settings = {"model": start, "max_steps": 2, "save_steps": 1, "eval_strategy": "no"}
    train(run := tmp_path / "run", **settings)
    shutil.rmtree(run / "checkpoint-2")
    as_format_2(run / "checkpoint-1/model.safetensors", {"format": "pt"})
    status, _, err = berson("train", *training_flags(**settings, data=corpus, output_dir=run))
    assert (status, "earlier release" in err) == (2, True)

import runpy
import sys
from pathlib import Path

import pytest
from transformers import AutoModel

from modeling_berson import pipeline

EXAMPLES = Path(__file__).parents[1] / "examples"


def run_example(name, *argv):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", [name, *map(str, argv)])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")


@pytest.mark.parametrize("name", ["train_with_trainer.py", "train_with_accelerate.py"])
def test_a_training_example_saves_a_trained_model_that_the_pipeline_opens(name, backbone, tmp_path):
    run_example(name, backbone, EXAMPLES / "stories.jsonl", tmp_path)
    orderer = pipeline("sentence-ordering", model=str(tmp_path))
    before, after = (
        model.embeddings.LayerNorm.bias for model in (AutoModel.from_pretrained(backbone), orderer.model.backbone)
    )
    assert not before.equal(after)
    assert sorted(orderer(["rain", "sun"])["order"]) == [0, 1]

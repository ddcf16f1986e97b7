"""A checkpoint without its backbone: our own layers, and low-rank changes to an encoder that lies on the Hub."""

import json
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor
from transformers import PreTrainedConfig, PreTrainedModel

from ..checks import Name

WEIGHTS_NAME = "adapter.safetensors"
DOWN, UP = "lora_down", "lora_up"


def is_adapter(name: Name) -> bool:
    return Path(str(name), WEIGHTS_NAME).is_file() and not any(Path(str(name)).glob("model*.safetensors"))


def backbone_source(folder: Name) -> dict[str, str]:
    """The `name` and `revision` of the encoder that an adapter was trained on, whose tokenizer it uses too."""
    with safe_open(Path(folder, WEIGHTS_NAME), "pt") as file:
        return json.loads(file.metadata()["backbone"])


def save_adapter(
    folder: Path, weights: dict[str, Tensor], config: PreTrainedConfig, name: str, revision: str | None
) -> None:
    config.save_pretrained(folder)
    source = json.dumps({"name": name, "revision": revision})
    save_file(
        {key: weight.contiguous() for key, weight in weights.items()}, folder / WEIGHTS_NAME, {"backbone": source}
    )


def merged_weight(weight: Tensor, down: Tensor, up: Tensor) -> Tensor:
    # In double precision every machine gets the same result, and so the digest that the card was sealed with.
    return (weight.double() + up.double() @ down.double()).float()


@torch.no_grad()
def apply_adapter(model: PreTrainedModel, folder: Name) -> dict[str, list[str]]:
    """Load it into a model that has the pretrained backbone, and report the keys that do not fit."""
    with safe_open(Path(folder, WEIGHTS_NAME), "pt") as file:
        weights = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
    own = model.state_dict()
    for layer in [key.removesuffix(f".{DOWN}") for key in weights if key.endswith(DOWN)]:
        if (key := f"{layer}.weight") in own:
            if not layer.startswith("backbone."):
                # One of our own layers, which began at zero.
                own[key].zero_()
                weights[f"{layer}.bias"] = own[f"{layer}.bias"].zero_()
            weights[key] = merged_weight(own[key], weights.pop(f"{layer}.{DOWN}"), weights.pop(f"{layer}.{UP}"))
    mismatched = [key for key in weights if key in own and own[key].shape != weights[key].shape]
    report = model.load_state_dict({key: weights[key] for key in weights if key not in mismatched}, strict=False)
    missing = [key for key in report.missing_keys if not key.startswith("backbone.")]
    return {"missing_keys": missing, "mismatched_keys": mismatched, "unexpected_keys": report.unexpected_keys}

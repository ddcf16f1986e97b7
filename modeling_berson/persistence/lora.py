"""Models that peft has changed, and the folders that it saves. Both become plain models."""

import contextlib
import copy
import json
from pathlib import Path
from typing import Any

from safetensors import safe_open
from torch import nn
from transformers import PreTrainedModel
from transformers.utils import cached_file

from ..checks import Name, UsageError
from ..upgrades import has_old_names, old_layout

PEFT_CONFIG = "adapter_config.json"
_PEFT_WEIGHTS = "adapter_model.safetensors"


def merged(model: nn.Module) -> PreTrainedModel:
    """A plain model as it is, and of any other a copy with its active adapters merged in."""
    if not any(hasattr(module, "base_layer") for module in model.modules()):
        return model
    plain: PreTrainedModel = copy.deepcopy(model)
    if hasattr(plain, "merge_and_unload"):
        plain = plain.merge_and_unload()
    # `add_adapter` and `inject_adapter_in_model` leave peft's layers in the model itself.
    for name, module in list(plain.named_modules()):
        if hasattr(module, "original_module"):
            plain.set_submodule(name, module.unload_and_optionally_merge_module(True, False, None))
        elif hasattr(module, "base_layer"):
            if not (module.merged or module.disable_adapters):
                module.merge()
            plain.set_submodule(name, module.get_base_layer())
    for key in ("peft_config", "_hf_peft_config_loaded"):
        vars(plain).pop(key, None)
    return plain.requires_grad_(True)


def peft_base(name: Name, **options: object) -> tuple[str, str | None] | None:
    """The name and revision of the checkpoint that `name` is a peft adapter for, if it is one and no checkpoint."""

    def find(file: str) -> str | None:
        return cached_file(name, file, _raise_exceptions_for_missing_entries=False, **options)

    if find("config.json") or not (config := find(PEFT_CONFIG)):
        return None
    if not find(_PEFT_WEIGHTS):
        raise UsageError(f"{name} has no {_PEFT_WEIGHTS}. Save it again; a pickle is never loaded in its place.")
    settings = json.loads(Path(config).read_bytes())
    if not (base := settings.get("base_model_name_or_path")):
        raise UsageError(f'{name} does not name its checkpoint. Set "base_model_name_or_path" in its {PEFT_CONFIG}.')
    return base, settings.get("revision")


def with_peft_adapter(model: PreTrainedModel, name: Name, **options: Any) -> PreTrainedModel:
    try:
        from peft import PeftModel
    except ImportError:
        raise UsageError(f'{name} is an adapter of peft. Install the `lora` extra: pip install ".[lora]".') from None
    with safe_open(str(cached_file(name, _PEFT_WEIGHTS, **options)), "pt") as file:
        is_old = has_old_names(file.keys())
    if is_old and model.sparse is not None:
        # Format 2 had this layer at full rank, and the checkpoint in the package no longer does.
        model.sparse.widen()
    with old_layout(model) if is_old else contextlib.nullcontext():
        return PeftModel.from_pretrained(model, name, **options).merge_and_unload().requires_grad_(True)

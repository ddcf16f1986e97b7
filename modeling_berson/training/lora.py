"""Training a low-rank change to the backbone (LoRA, Hu et al., 2022), which is small enough to pass around alone."""

from pathlib import Path

from torch import Tensor, nn
from transformers.utils import cached_file

from ..checks import UsageError
from ..modeling import BersonForSentenceOrdering
from ..persistence.adapters import DOWN, UP, merged_weight


def add_lora(model: BersonForSentenceOrdering, rank: int) -> None:
    """Of the backbone, only the low-rank factors and the norms will learn."""
    try:
        from peft import LoraConfig, inject_adapter_in_model
    except ImportError:
        raise UsageError('--lora-rank needs peft. Install the `lora` extra: pip install ".[lora]".') from None

    linear = [name for name, module in model.backbone.named_modules() if isinstance(module, nn.Linear)]
    inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=rank, target_modules=linear), model.backbone)
    if (reversal := getattr(model.sentence_encoder, "reversal", None)) is not None:
        # Whole, it would outweigh the rest of the adapter.
        for weight in reversal.parameters():
            nn.init.zeros_(weight)
        inject_adapter_in_model(LoraConfig(r=4 * rank, lora_alpha=4 * rank, target_modules=["correction"]), reversal)
    for module in model.backbone.modules():
        if isinstance(module, nn.LayerNorm):
            module.requires_grad_(True)
    # A run's checkpoints then hold only what changes.
    model._keys_to_ignore_on_save = {name for name, weight in model.named_parameters() if not weight.requires_grad}


def merge_lora(model: BersonForSentenceOrdering) -> dict[str, Tensor]:
    """Leave a plain model, and give the weights of its adapter."""
    adapter = {name: weight.data for name, weight in model.named_parameters() if weight.requires_grad}
    for name, module in list(model.named_modules()):
        if hasattr(module, "base_layer"):
            down, up = (adapter.pop(f"{name}.lora_{part}.default.weight") for part in "AB")
            adapter |= {f"{name}.{DOWN}": down, f"{name}.{UP}": up}
            module.base_layer.weight.data = merged_weight(module.base_layer.weight.data, down, up)
            model.set_submodule(name, module.base_layer)
    for module in model.modules():
        vars(module).pop("peft_config", None)
    model._keys_to_ignore_on_save = None
    return adapter


def pinned(encoder: str) -> tuple[str, str | None]:
    """A folder's whole path, or a Hub id with the commit that is in the cache."""
    if Path(encoder).is_dir():
        return str(Path(encoder).resolve()), None
    return encoder, Path(str(cached_file(encoder, "config.json", local_files_only=True))).parent.name

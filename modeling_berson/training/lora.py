"""Training a low-rank change to the backbone (LoRA, Hu et al., 2022), which is small enough to pass around alone."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers.utils import cached_file

from ..modeling import BersonForSentenceOrdering
from ..persistence.adapters import DOWN, apply_adapter


class LowRankLinear(nn.Module):
    """A frozen linear layer plus the product of two thin matrices. Its weights have the names that adapters use.

    It adds the change inside the matrix product. The separate scaling and adding in peft's layer take a tenth of a
    training step on a CPU.
    """

    def __init__(self, layer: nn.Linear, rank: int) -> None:
        super().__init__()
        # In a tuple, it is no part of the model. It keeps its precision, for the merge at the end.
        self.original = (layer.requires_grad_(False),)
        self.weight, self.bias = layer.weight, layer.bias
        bound = layer.in_features**-0.5
        self.lora_down = nn.Parameter(torch.empty(rank, layer.in_features).uniform_(-bound, bound))
        self.lora_up = nn.Parameter(torch.zeros(layer.out_features, rank))

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(0, -2)
        outputs = functional.linear(rows.to(self.weight.dtype), self.weight, self.bias)
        down, up = self.lora_down.to(outputs.dtype), self.lora_up.to(outputs.dtype)
        return outputs.addmm_(rows.to(outputs.dtype) @ down.T, up.T).unflatten(0, inputs.shape[:-1])


def add_lora(model: BersonForSentenceOrdering, rank: int, *, is_new: bool = True) -> None:
    """Of the backbone, only the low-rank factors and the norms will learn.

    Unless the model `is_new`, its own layers hold trained weights, and stay whole.
    """
    model.backbone.requires_grad_(False)
    for name, module in list(model.backbone.named_modules()):
        if isinstance(module, nn.Linear):
            model.backbone.set_submodule(name, LowRankLinear(module, rank))
        elif isinstance(module, nn.LayerNorm):
            module.requires_grad_(True)
    if is_new and (reversal := model.sparse and model.sparse.reversal) and reversal.narrowing is None:
        # Whole, it would outweigh the rest of the adapter.
        for weight in reversal.parameters():
            nn.init.zeros_(weight)
        reversal.set_submodule("correction", LowRankLinear(reversal.correction, 4 * rank))
    # A run's checkpoints then hold only what changes.
    weights = model.named_parameters(remove_duplicate=False)
    model._keys_to_ignore_on_save = {name for name, weight in weights if not weight.requires_grad}


def continue_lora(model: BersonForSentenceOrdering, adapter: dict[str, Tensor], rank: int) -> None:
    """Go on from a saved adapter. It keeps its own rank if that is higher, and otherwise gains new factors."""
    own_rank = max(len(weight) for name, weight in adapter.items() if name.startswith("backbone.") and DOWN in name)
    add_lora(model, max(rank, own_rank))
    weights = model.state_dict()
    for name, saved in adapter.items():
        weights[name][tuple(map(slice, saved.shape))] = saved


def lower_frozen_weights(model: BersonForSentenceOrdering, dtype: torch.dtype) -> None:
    """Hold the frozen matrices in the type of the products, which spares a cast of each at every step."""
    for module in model.modules():
        if isinstance(module, LowRankLinear):
            module.weight, module.bias = (
                None if frozen is None else nn.Parameter(frozen.to(dtype), requires_grad=False)
                for frozen in (module.weight, module.bias)
            )


def own_buffers(model: nn.Module) -> dict[str, Tensor]:
    """What our own layers save beside their weights, such as a norm's running statistics."""
    saved = model.state_dict()
    return {name: one for name, one in model.named_buffers() if name in saved and not name.startswith("backbone.")}


def adapter_weights(model: BersonForSentenceOrdering) -> dict[str, Tensor]:
    """What an adapter holds of a model that is still in training. A head is in it even if no step changes it."""
    trained = {name: weight.data for name, weight in model.named_parameters() if weight.requires_grad}
    return trained | own_buffers(model) | model.heads.state_dict(prefix="heads.")


def merge_lora(model: BersonForSentenceOrdering, dtype: torch.dtype) -> dict[str, Tensor]:
    """Leave the plain model that loading the adapter would give, and return the adapter's weights, all in `dtype`."""
    adapter = {name: weight.data.to(dtype) for name, weight in model.named_parameters() if weight.requires_grad}
    device = model.device
    for name, module in list(model.named_modules()):
        if isinstance(module, LowRankLinear):
            model.set_submodule(name, module.original[0])
    apply_adapter(model.to(device, dtype), adapter)
    model._keys_to_ignore_on_save = None
    return adapter


def pinned(encoder: str) -> dict[str, Any]:
    """Say where an adapter's backbone is: a folder's whole path, or a Hub id with the commit that is in the cache."""
    if Path(encoder).is_dir():
        return {"name": str(Path(encoder).resolve()), "revision": None}
    config = Path(str(cached_file(encoder, "config.json", local_files_only=True)))
    return {"name": encoder, "revision": config.parent.name}

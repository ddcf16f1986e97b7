"""A copy of a model that is tuned for ordering on one device. The original stays as it is, fit for training."""

import copy
import warnings

import torch
from torch import Tensor, nn

from ..backbones.int8 import Int8Reader, can_run
from ..checks import UsageError, check_choice
from ..hardware import fastest_dtype, has_int8_products, keep_freed_memory, prefers_onednn
from ..inputs.options import AUTO, BACKENDS
from ..modeling import BersonForSentenceOrdering

_DTYPES = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}


def resolve_backend(
    backend: str, model: BersonForSentenceOrdering, device: torch.device, dtype: str | torch.dtype | None
) -> str:
    """Left to itself, it takes int8 only on a CPU that would otherwise have nothing quicker than fp32."""
    if backend != AUTO:
        return backend
    is_free = model.config.allows_int8 and device.type == "cpu" and dtype in (None, AUTO)
    gains = has_int8_products() and fastest_dtype(device) == torch.float32
    return "int8" if is_free and gains and can_run(model.backbone) else "torch"


def resolve_dtype(dtype: str | torch.dtype | None, device: torch.device, backend: str) -> torch.dtype:
    check_choice("backend", backend, BACKENDS)
    if backend == "int8":
        if device.type != "cpu" or dtype not in (None, "auto"):
            raise UsageError('backend="int8" runs on a CPU, in its own type. Pass device="cpu" and no dtype.')
        if not has_int8_products():
            warnings.warn('This CPU has no VNNI, so backend="int8" may be no faster than the default.', stacklevel=2)
        return torch.float32
    if dtype in (None, "auto"):
        return fastest_dtype(device)
    if (name := str(dtype).removeprefix("torch.")) not in _DTYPES:
        raise UsageError(f"Unknown dtype {dtype!r}. Choose one of: auto, {', '.join(_DTYPES)}.")
    return _DTYPES[name]


def tuned_copy(
    model: BersonForSentenceOrdering, device: torch.device, dtype: torch.dtype, backend: str
) -> BersonForSentenceOrdering:
    """The layers that read tokens run in `dtype`, and the few above them in fp32, whatever the checkpoint's type."""
    keep_freed_memory()
    # `deepcopy` takes what it finds here in place of copying, so no weight is ever held in a form that is not needed.
    made: dict[int, object] = {}
    packed: set[Tensor] = set()
    if backend == "torch" and device.type == "cpu" and prefers_onednn(dtype) and _can_pack(dtype):
        for layer in model.backbone.modules():
            if type(layer) is nn.Linear:
                made[id(layer)] = _PackedLinear(layer, dtype)
                packed.update(layer.parameters())
    token_level = {*model.backbone.parameters(), *model.sentence_encoder.word_attention.parameters()}
    for weight in set(model.parameters()) - packed:
        cast = weight.detach().to(device, dtype if weight in token_level else torch.float32, copy=True)
        made[id(weight)] = nn.Parameter(cast, requires_grad=False)
    tuned = copy.deepcopy(model, made).to(device).eval()
    # Accelerate leaves its autocast wrapper on a model that it has trained.
    vars(tuned).pop("forward", None)
    if backend == "int8":
        tuned.backbone.tuned_reader = Int8Reader(tuned.backbone)
    return tuned


class _PackedLinear(nn.Module):
    """A linear layer whose weight is laid out for oneDNN once, as `torch.compile` would, instead of at every call."""

    def __init__(self, linear: nn.Linear, dtype: torch.dtype) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach().to("cpu", dtype), 1024)
        self.bias = None if linear.bias is None else linear.bias.detach().to("cpu", dtype, copy=True)

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(inputs, self.packed, self.bias, "none", [], "")


def _can_pack(dtype: torch.dtype) -> bool:
    """These operators are private to PyTorch, so try them before relying on them."""
    try:
        _PackedLinear(nn.utils.skip_init(nn.Linear, 4, 4), dtype)(torch.zeros(1, 4, dtype=dtype))
    except (AttributeError, RuntimeError):
        return False
    return True

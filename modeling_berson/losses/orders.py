"""The two terms of Eq. 16."""

from torch import Tensor
from torch.nn import functional

from ..parts import pair_mask
from .base import mean_where


def order_loss(mask: Tensor, truth: Tensor, steps: Tensor) -> Tensor:
    """Eq. 15, divided by the N−1 steps that have a choice, as in the authors' release."""
    return -steps.gather(2, truth[..., None]).sum((1, 2)) / (mask.sum(1) - 1).clamp(min=1)


def pair_loss(mask: Tensor, truth: Tensor, pair_logits: Tensor) -> Tensor:
    """The cross-entropy of which sentence comes first, averaged over a document's ordered pairs."""
    places = truth.argsort(1)
    is_after = (places[:, :, None] > places[:, None, :]).long()
    losses = functional.cross_entropy(pair_logits.float().movedim(-1, 1), is_after, reduction="none")
    return mean_where(losses, pair_mask(mask))

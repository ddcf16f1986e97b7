"""The two terms of Eq. 16, and their like."""

import torch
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


def gaps(truth: Tensor) -> Tensor:
    """[documents, i, j], by how many places j follows i."""
    places = truth.argsort(1)
    return places[:, None] - places[:, :, None]


def balanced_loss(odds: Tensor, labels: Tensor, mask: Tensor) -> Tensor:
    """The cross-entropy that is expected when as many negatives are sampled as there are positives."""
    losses = functional.softplus(torch.where(labels, -odds, odds).float())
    return (mean_where(losses, labels & mask) + mean_where(losses, ~labels & mask)) / 2

"""Many vectors to one."""

import torch
from torch import Tensor, nn


class AttentionPooling(nn.Module):
    """Eqs. 3 and 4: a weighted mean, with weights softmax(v · tanh(W h))."""

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__()
        self.projection = nn.Linear(input_size, hidden_size)
        self.scorer = nn.Linear(hidden_size, 1, bias=False)

    def forward(self, items: Tensor, groups: Tensor) -> Tensor:
        """Pool [..., items, width] into [..., groups, width], by a mask [..., groups, items]."""
        items = items.to(self.scorer.weight.dtype)
        scores = self.scorer(torch.tanh(self.projection(items))).mT.float()
        weights = torch.where(groups, scores, torch.finfo(scores.dtype).min).softmax(-1)
        return weights.to(items.dtype) @ items


class MeanPooling(nn.Module):
    """`AttentionPooling` with equal weights."""

    def forward(self, items: Tensor, groups: Tensor) -> Tensor:
        return (groups / groups.sum(-1, keepdim=True).clamp(min=1)).to(items.dtype) @ items

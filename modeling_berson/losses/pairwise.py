"""Ranking losses that judge the margin between each two sentences."""

import torch
from torch import Tensor
from torch.nn import functional

from ..parts import pair_mask, register
from .base import NEVER, RankingLoss, grades, mean_where


@register("ranknet")
class RankNet(RankingLoss):
    """The mean logistic loss of each pair's margin."""

    citation = "Burges et al. (2005)"

    def forward(self, scores: Tensor, mask: Tensor) -> Tensor:
        return mean_where(functional.softplus(-_margins(scores)), pair_mask(mask).triu())


@register("ranksvm")
class RankSvm(RankingLoss):
    """The mean hinge loss of each pair's margin."""

    citation = "Joachims (2002)"

    def forward(self, scores: Tensor, mask: Tensor) -> Tensor:
        return mean_where(functional.relu(1 - _margins(scores)), pair_mask(mask).triu())


@register("lambdarank")
class LambdaRank(RankingLoss):
    """The sum of each pair's logistic loss, weighted by how much swapping it would change the present NDCG."""

    citation = "Burges et al. (2006)"

    def forward(self, scores: Tensor, mask: Tensor) -> Tensor:
        gains = (2 ** grades(mask) - 1) * mask
        discounts = 1 / torch.log2(torch.arange(mask.shape[1], device=mask.device) + 2)
        # Without a tie-break by position, which here is the true one.
        ranks = (_margins(scores.masked_fill(~mask, NEVER)) < 0).sum(-1)
        ideal = (gains * discounts).sum(1).clamp(min=1)
        changes = (_margins(gains) * _margins(discounts[ranks])).abs() / ideal[:, None, None]
        return (changes * functional.softplus(-_margins(scores)) * pair_mask(mask).triu()).sum((1, 2))


def _margins(values: Tensor) -> Tensor:
    return values[:, :, None] - values[:, None, :]

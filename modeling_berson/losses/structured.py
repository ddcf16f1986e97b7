"""Ranking losses that are a hinge between the true order and its strongest rival."""

import torch
from torch import Tensor
from torch.nn import functional

from ..parts import register
from .base import NEVER, Labels, RankingLoss, margins, mean_where


@register("svm-map")
class SvmMap(RankingLoss):
    """The most, over all orders R, of 1 − AP(R) + F(R) − F(true), where F is the mean margin that R keeps."""

    citation = "Yue et al. (2007)"

    def graded(self, scores: Tensor, labels: Labels) -> Tensor:
        """With both classes sorted, each irrelevant item has a best slot among the relevant, whatever the others do."""
        upper, lower = (
            scores.gather(1, scores.masked_fill(~members, NEVER).argsort(descending=True))
            for members in (labels.relevant, labels.irrelevant)
        )
        numbers = torch.arange(1, scores.shape[1] + 1, device=scores.device)
        above, below = (members.sum(1)[:, None, None] for members in (labels.relevant, labels.irrelevant))
        # [queries, j, i]: what it adds that the jth irrelevant item passes the ith relevant one.
        i, j = numbers, numbers[:, None]
        precision = (j / (j + i) - (j - 1) / (j + i - 1)) / above.clamp(min=1)
        gains = precision - 2 * (upper[:, None] - lower[:, :, None]) / (above * below).clamp(min=1)
        return (gains * (i <= above) * (j <= below)).flip(-1).cumsum(-1).amax(-1).relu().sum(1)


@register("permurank")
class PermuRank(RankingLoss):
    """(1 − NDCG(R)) × max(0, 1 + F(R) − F(true)) for the present ranking R, with F over all pairs."""

    citation = "Xu et al. (2008)"

    def graded(self, scores: Tensor, labels: Labels) -> Tensor:
        ndcg = (labels.shares * labels.discounts[labels.ranks(scores)]).sum(1)
        # F(R) and F(true) differ by twice the margin of each pair that R inverts.
        gaps = margins(scores)
        excess = 2 * mean_where(-gaps * (gaps <= 0), labels.pairs)
        return (1 - ndcg) * functional.relu(1 + excess) * labels.pairs.flatten(1).any(1)

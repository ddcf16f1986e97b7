"""Ranking losses that judge a document's scores together."""

from torch import Tensor

from ..parts import register
from .base import NEVER, RankingLoss, grades


@register("listmle")
class ListMle(RankingLoss):
    """The true order's negative Plackett-Luce log-likelihood, over the N−1 steps that have a choice."""

    citation = "Xia et al. (2008)"

    def forward(self, scores: Tensor, mask: Tensor) -> Tensor:
        rests = scores.masked_fill(~mask, NEVER).flip(1).logcumsumexp(1).flip(1)
        return ((rests - scores) * mask).sum(1) / (mask.sum(1) - 1).clamp(min=1)


@register("listnet")
class ListNet(RankingLoss):
    """The cross-entropy between the softmax of the grades and that of the scores."""

    citation = "Cao et al. (2007)"

    def forward(self, scores: Tensor, mask: Tensor) -> Tensor:
        targets = grades(mask).masked_fill(~mask, NEVER).softmax(1)
        return -(targets * scores.masked_fill(~mask, NEVER).log_softmax(1) * mask).sum(1)

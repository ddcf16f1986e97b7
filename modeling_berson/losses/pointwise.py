"""Ranking losses that judge each sentence's score alone."""

from torch import Tensor

from ..parts import register
from .base import Labels, RankingLoss, mean_where


@register("pointwise")
class Regression(RankingLoss):
    """The mean squared error against the grades."""

    def graded(self, scores: Tensor, labels: Labels) -> Tensor:
        return mean_where((scores - labels.grades).square(), labels.mask)


@register("subset")
class SubsetRanking(RankingLoss):
    """The mean squared error against the gains, 2^grade − 1."""

    citation = "Cossock and Zhang (2006)"

    def graded(self, scores: Tensor, labels: Labels) -> Tensor:
        return mean_where((scores - labels.gains).square(), labels.mask)

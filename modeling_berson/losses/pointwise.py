"""Ranking losses that judge each sentence's score alone."""

from torch import Tensor

from ..parts import register
from .base import RankingLoss, grades, mean_where


@register("pointwise")
class Regression(RankingLoss):
    """The mean squared error against the grades."""

    def forward(self, scores: Tensor, mask: Tensor) -> Tensor:
        return mean_where((scores - grades(mask)).square(), mask)

"""Ranking losses that judge the margin between each two sentences."""

import torch
from torch import Tensor
from torch.nn import functional

from ..parts import register
from .base import NEVER, Labels, RankingLoss, margins, mean_where


@register("ranknet")
class RankNet(RankingLoss):
    """The mean logistic loss of each pair's margin."""

    citation = "Burges et al. (2005)"

    def graded(self, scores: Tensor, labels: Labels) -> Tensor:
        return mean_where(functional.softplus(-margins(scores)), labels.pairs)


@register("ranksvm")
class RankSvm(RankingLoss):
    """The mean hinge loss of each pair's margin."""

    citation = "Joachims (2002)"

    def graded(self, scores: Tensor, labels: Labels) -> Tensor:
        return mean_where(functional.relu(1 - margins(scores)), labels.pairs)


@register("frank")
class Fidelity(RankingLoss):
    """The mean of 1 − √sigmoid(margin), to which no pair adds more than 1."""

    citation = "Tsai et al. (2007)"

    def graded(self, scores: Tensor, labels: Labels) -> Tensor:
        return mean_where(1 - (functional.logsigmoid(margins(scores)) / 2).exp(), labels.pairs)


@register("lambdarank")
class LambdaRank(RankingLoss):
    """The sum of each pair's logistic loss, weighted by how much swapping it would change the present NDCG."""

    citation = "Burges et al. (2006)"

    def graded(self, scores: Tensor, labels: Labels) -> Tensor:
        # Without a tie-break by position, which here is the true one.
        ranks = (margins(scores.masked_fill(~labels.mask, NEVER)) < 0).sum(-1)
        changes = (margins(labels.shares) * margins(labels.discounts[ranks])).abs()
        return (changes * functional.softplus(-margins(scores)) * labels.pairs).sum((1, 2))


@register("structrank")
class StructRank(RankingLoss):
    """The mean of log(1 + exp(−m) + exp(−m′)), over the margins of each two pairs that share a sentence."""

    citation = "Huang and Frey (2008)"

    def graded(self, scores: Tensor, labels: Labels) -> Tensor:
        is_pair = labels.pairs | labels.pairs.mT
        errors = -margins(scores) * margins(labels.grades).sign()
        losses = torch.logaddexp(functional.softplus(errors)[..., None], errors[..., None, :])
        # A query with one pair has that pair's logistic loss.
        triples = (is_pair[..., None] & is_pair[..., None, :]).triu(1)
        alone = mean_where(functional.softplus(errors), is_pair)
        return mean_where(losses, triples).where(triples.flatten(1).any(1), alone)

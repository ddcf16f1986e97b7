"""Ranking losses that are likelihoods of a whole list."""

import torch
from torch import Tensor

from ..parts import register
from .base import NEVER, Labels, RankingLoss, margins


@register("listmle")
class ListMle(RankingLoss):
    """The true order's negative Plackett-Luce log-likelihood, over the steps that have a choice.

    Items of one grade are not each other's rivals, so no order among them is taught.
    """

    citation = "Xia et al. (2008)"

    def graded(self, scores: Tensor, labels: Labels) -> Tensor:
        is_candidate = labels.pairs | torch.eye(scores.shape[1], dtype=torch.bool, device=scores.device)
        # [queries, the step that should choose i, candidate]
        logits = (-margins(scores)).masked_fill(~is_candidate, NEVER)
        return self.step_losses(logits, labels.pairs).sum(1) / labels.pairs.any(-1).sum(1).clamp(min=1)

    def step_losses(self, logits: Tensor, is_wrong: Tensor) -> Tensor:
        return logits.logsumexp(-1)


@register("margin-listmle")
class MarginListMle(ListMle):
    """Each step of ListMLE, plus −log(1 − p) for each wrong candidate, over the number of those."""

    citation = "Zhu et al. (2021)"

    def step_losses(self, logits: Tensor, is_wrong: Tensor) -> Tensor:
        wrong = -torch.log1p(-logits.softmax(-1).clamp(max=1 - 1e-6)) * is_wrong
        return (super().step_losses(logits, is_wrong) + wrong.sum(-1)) / is_wrong.sum(-1).clamp(min=1)


@register("listnet")
class ListNet(RankingLoss):
    """The cross-entropy between the softmax of the grades and that of the scores."""

    citation = "Cao et al. (2007)"

    def graded(self, scores: Tensor, labels: Labels) -> Tensor:
        targets = labels.grades.masked_fill(~labels.mask, NEVER).softmax(1)
        return -(targets * scores.masked_fill(~labels.mask, NEVER).log_softmax(1) * labels.mask).sum(1)

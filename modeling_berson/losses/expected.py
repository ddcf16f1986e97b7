"""Ranking losses that are the expectation of a measure, under a distribution over orders."""

import torch
from torch import Tensor
from torch.nn import functional

from ..parts import pair_mask, register
from .base import NEVER, TOP_GRADE, Labels, RankingLoss, margins, mean_where, noise


@register("softrank")
class SoftRank(RankingLoss):
    """1 − the expected NDCG, when each score is blurred by a unit Gaussian."""

    citation = "Taylor et al. (2008)"

    def graded(self, scores: Tensor, labels: Labels) -> Tensor:
        beats = torch.special.ndtr(margins(scores) / 2**0.5) * pair_mask(labels.mask)
        # [queries, items, places]. Each rival in turn moves an item down by one, with the chance that it wins.
        places = torch.ones_like(scores)[..., None]
        for rival in beats.unbind(1):
            moved = places * rival[..., None]
            places = functional.pad(places - moved, (0, 1)) + functional.pad(moved, (1, 0))
        return (1 - (labels.shares * (places[..., :-1] @ labels.discounts)).sum(1)) * labels.pairs.flatten(1).any(1)


@register("boltzrank")
class BoltzRank(RankingLoss):
    """Over 100 orders with Boltzmann weights: 0.1 × their KL divergence from the grades', less 0.9 × the mean NDCG."""

    citation = "Volkovs and Zemel (2009)"

    def orders(self, labels: Labels) -> Tensor:
        """[queries, 100, items]: a true order, and others ever further from it."""
        # The first spread is so small that it only settles ties.
        spreads = torch.linspace(1e-4, 4 * TOP_GRADE, 100, device=labels.mask.device)[:, None]
        keys = labels.grades[:, None] + spreads * noise(labels.mask, 100, is_training=self.training).mT
        return keys.masked_fill(~labels.mask[:, None], NEVER).argsort(descending=True, stable=True)

    def graded(self, scores: Tensor, labels: Labels) -> Tensor:
        ranks, counts = self.orders(labels).argsort(), labels.mask.sum(1)[:, None]
        # Over all pairs, the sum of rank gap × score gap is linear in the scores.
        centred = ((counts[..., None] - 1) / 2 - ranks) * labels.mask[:, None]
        by_scores, by_grades = (
            (2 * (centred * values[:, None]).sum(-1) / (counts - 1).clamp(min=1)).log_softmax(-1)
            for values in (scores, labels.grades)
        )
        ndcg = (labels.shares[:, None] * labels.discounts[ranks]).sum(-1)
        losses = 0.1 * by_grades.exp() * (by_grades - by_scores) - 0.9 * by_scores.exp() * ndcg
        return losses.sum(1) * labels.pairs.flatten(1).any(1)


@register("reinforce")
class Reinforce(RankingLoss):
    """Ten sampled orders' log-probabilities, each weighted by its reward less their mean."""

    citation = "Narayan et al. (2018)"

    def rewards(self, grades: Tensor, mask: Tensor) -> Tensor:
        """The mean of `lcs`, `rouge_2` and `rouge_s`, for rows of grades in a sampled order."""
        gaps, is_pair = margins(grades), pair_mask(mask)
        is_before = (gaps >= 0) & is_pair.triu()
        lengths = mask.float()
        for place in range(1, mask.shape[1]):
            lengths[:, place] += (lengths * is_before[:, :, place]).amax(1)
        # Neighbours are a true run if no grade lies between theirs.
        between = (((gaps[:, :-1] > 0) & (gaps[:, 1:] < 0)) & mask[:, None]).any(-1)
        runs = is_before.diagonal(1, 1, 2) & ~between
        lcs = lengths.amax(1) / mask.sum(1).clamp(min=1)
        return (lcs + mean_where(runs.float(), mask[:, 1:]) + mean_where(is_before.float(), is_pair.triu())) / 3

    def graded(self, scores: Tensor, labels: Labels) -> Tensor:
        # Sorting by a score plus Gumbel noise draws from Plackett-Luce.
        draws = noise(labels.mask, 10, is_training=self.training).clamp(min=1e-20).mT
        keys = (scores.detach()[:, None] - (-draws.log()).log()).masked_fill(~labels.mask[:, None], NEVER)
        orders = keys.argsort(descending=True, stable=True)
        mask = labels.mask[:, None].expand_as(orders)
        sampled, grades = (values[:, None].take_along_dim(orders, dim=2) for values in (scores, labels.grades))
        rewards = self.rewards(grades.flatten(0, 1), mask.flatten(0, 1)).view(orders.shape[:2])
        chances = ((sampled - sampled.masked_fill(~mask, NEVER).flip(-1).logcumsumexp(-1).flip(-1)) * mask).sum(-1)
        return -((rewards - rewards.mean(1, keepdim=True)) * chances).mean(1)

"""The decoder that gives each sentence a score and sorts by it, and the losses that train it.

A loss takes `scores` and `mask` [documents, sentences], both in the true order, and gives each document's loss. The
first sentence should score highest.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from .configuration import BersonConfig
from .decoders import Cursor, Decoder, EncodedDocuments, ScoreCursor, mean_where, pair_mask

# The grade of the first sentence. The last has 0, and the others lie evenly between.
TOP_GRADE = 4
# Finite, so that padding's gradients are zero and not NaN.
_NEVER = -1e9


class RankingDecoder(Decoder):
    """RankTxNet (Kumar et al., 2020): a feed-forward network scores the paragraph encoder's outputs."""

    def __init__(self, config: BersonConfig, relation_size: int, hidden_size: int) -> None:
        super().__init__()
        self.config = config
        self.hidden = nn.Linear(hidden_size, hidden_size)
        self.scorer = nn.Linear(hidden_size, 1)

    def scores(self, documents: EncodedDocuments) -> Tensor:
        return self.scorer(functional.gelu(self.hidden(documents.in_context)))[..., 0].float()

    def forward(self, documents: EncodedDocuments) -> Cursor:
        return ScoreCursor(self.scores(documents))

    def loss(self, documents: EncodedDocuments, labels: Tensor, steps: Tensor, pair_logits: Any) -> Tensor:
        losses = LOSSES[self.config.ranking_loss](self.scores(documents).gather(1, labels), documents.mask)
        return losses * (documents.mask.sum(1) > 1)


def pointwise(scores: Tensor, mask: Tensor) -> Tensor:
    """Regression on the grades."""
    return mean_where((scores - _grades(mask)).square(), mask)


def ranknet(scores: Tensor, mask: Tensor) -> Tensor:
    """The logistic loss of each pair's margin."""
    return mean_where(functional.softplus(-_margins(scores)), pair_mask(mask).triu())


def ranksvm(scores: Tensor, mask: Tensor) -> Tensor:
    """The hinge loss of each pair's margin."""
    return mean_where(functional.relu(1 - _margins(scores)), pair_mask(mask).triu())


def lambdarank(scores: Tensor, mask: Tensor) -> Tensor:
    """RankNet's loss, with each pair weighted by how much swapping it would change the NDCG of the present ranking."""
    gains = (2 ** _grades(mask) - 1) * mask
    discounts = 1 / torch.log2(torch.arange(mask.shape[1], device=mask.device) + 2)
    # Without a tie-break by position, which here is the true one.
    ranks = (_margins(scores.masked_fill(~mask, _NEVER)) < 0).sum(-1)
    ideal = (gains * discounts).sum(1).clamp(min=1)
    changes = (_margins(gains) * _margins(discounts[ranks])).abs() / ideal[:, None, None]
    return (changes * functional.softplus(-_margins(scores)) * pair_mask(mask).triu()).sum((1, 2))


def listnet(scores: Tensor, mask: Tensor) -> Tensor:
    """The cross-entropy between the grades' and the scores' distributions over which sentence is first."""
    targets = _grades(mask).masked_fill(~mask, _NEVER).softmax(1)
    return -(targets * scores.masked_fill(~mask, _NEVER).log_softmax(1) * mask).sum(1)


def listmle(scores: Tensor, mask: Tensor) -> Tensor:
    """The true order's negative Plackett-Luce log-likelihood, over the N−1 steps that have a choice."""
    rests = scores.masked_fill(~mask, _NEVER).flip(1).logcumsumexp(1).flip(1)
    return ((rests - scores) * mask).sum(1) / (mask.sum(1) - 1).clamp(min=1)


def _grades(mask: Tensor) -> Tensor:
    places = torch.arange(mask.shape[1], device=mask.device)
    return TOP_GRADE * (1 - places / (mask.sum(1, keepdim=True) - 1).clamp(min=1))


def _margins(values: Tensor) -> Tensor:
    return values[:, :, None] - values[:, None, :]


LOSSES = {loss.__name__: loss for loss in (listmle, listnet, lambdarank, ranknet, ranksvm, pointwise)}

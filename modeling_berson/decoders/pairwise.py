"""The decoders that learn only which sentence of a pair comes first, and make an order of those verdicts."""

import functools

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel

from ..configuration import BersonConfig
from ..losses.orders import pair_loss
from ..parts import Cursor, Setting, Vectors, register
from .base import Decoder, ScoreCursor, precedence_odds


class _PairDecoder(Decoder):
    needs = frozenset({"relations"})

    def __init__(self, config: BersonConfig) -> None:
        super().__init__(config)
        self.pair_classifier = nn.Linear(config.backbone.hidden_size, 2)

    @property
    def has_pair_head(self) -> bool:
        return True

    def pair_logits(self, vectors: Vectors) -> Tensor:
        return self.pair_classifier(vectors.relations)

    def loss(self, vectors: Vectors, truth: Tensor, steps: Tensor) -> Tensor:
        return pair_loss(vectors.mask, truth, self.pair_logits(vectors))

    def odds(self, vectors: Vectors) -> Tensor:
        return precedence_odds(self.pair_logits(vectors).detach())


@register("topological")
class TopologicalDecoder(_PairDecoder):
    """A topological sort of a pair classifier's verdicts.

    Its distribution is Plackett-Luce, with neighbours of that order as far apart as the classifier is sure of them.
    """

    citation = "Prabhumoye et al. (2020)"

    def forward(self, backbone: PreTrainedModel, vectors: Vectors) -> Cursor:
        all_odds = self.odds(vectors).cpu()
        scores = torch.zeros(vectors.mask.shape)
        for row, count in enumerate(vectors.mask.sum(1).tolist()):
            odds = all_odds[row, :count, :count]
            order = torch.tensor(topological_order(odds), dtype=torch.long)
            scores[row, order[1:]] = -odds[order[:-1], order[1:]].cumsum(0)
        return ScoreCursor(scores.to(vectors.mask.device))


def topological_order(odds: Tensor) -> list[int]:
    """Accept verdicts from the surest down, and drop any that would close a cycle.

    >>> topological_order(torch.tensor([[0, 1, -3], [-1, 0, 2], [3, -2, 0]]))
    [1, 2, 0]
    """
    count = len(odds)
    # Each sentence and all that follow it, as bits.
    onwards = [1 << index for index in range(count)]
    for pair in odds.flatten().argsort(descending=True, stable=True).tolist():
        first, second = divmod(pair, count)
        if not (onwards[second] >> first & 1 or onwards[first] >> second & 1):
            onwards = [bits | onwards[second] if bits >> first & 1 else bits for bits in onwards]
    return sorted(range(count), key=lambda index: -onwards[index].bit_count())


@register("pairwise")
class PairwiseDecoder(_PairDecoder):
    """An order is as good as the sum of its pairs' log-probabilities.

    Its probability is proportional to the exponential of that sum, exactly so up to `exact_up_to` sentences. In a
    longer document, each step weighs only the pairs that it settles.
    """

    settings = {"exact_up_to": Setting(14, "The most sentences over whose subsets it looks ahead.", False, least=1)}
    citation = "Chen et al. (2016)"

    def forward(self, backbone: PreTrainedModel, vectors: Vectors) -> Cursor:
        gains = functional.logsigmoid(self.odds(vectors)) * vectors.pair_mask
        return _PairwiseCursor(gains, vectors.mask, self.config.exact_up_to)


class _PairwiseCursor:
    def __init__(self, gains: Tensor, mask: Tensor, exact_up_to: int) -> None:
        self.gains = gains  # [documents, i, j], the log-probability that i precedes j
        size = min(mask.shape[1], exact_up_to)
        self.bits = functional.pad(2 ** torch.arange(size, device=mask.device), (0, mask.shape[1] - size))
        self.futures = _subset_log_weights(gains[:, :size, :size]) * (mask.sum(1, keepdim=True) <= size)

    def next_logits(self, unplaced: Tensor) -> Tensor:
        left = (unplaced * self.bits).sum(-1, keepdim=True) & ~self.bits
        return unplaced.float() @ self.gains.mT + self.futures.gather(1, left.flatten(1)).view_as(left)

    def advance(self, parents: Tensor, choices: Tensor) -> None:
        """The scores depend only on what is unplaced."""


def _subset_log_weights(gains: Tensor) -> Tensor:
    """[documents, subsets as bits]: the log of the summed weights of all orders of each subset."""
    futures = gains.new_zeros(len(gains), 2 ** gains.shape[1])
    for subsets, members, rests in _subsets_by_size(gains.shape[1], gains.device):
        firsts = members.float() @ gains.mT + futures[:, rests]
        futures[:, subsets] = firsts.masked_fill(~members, -torch.inf).logsumexp(-1)
    return futures


@functools.cache
def _subsets_by_size(size: int, device: torch.device) -> list[tuple[Tensor, Tensor, Tensor]]:
    """For two members and upwards: the subsets, a mask of their members, and what is left without each member."""
    subsets, bits = torch.arange(2**size, device=device), 2 ** torch.arange(size, device=device)
    members = (subsets[:, None] & bits) > 0
    levels = (members.sum(1) == count for count in range(2, size + 1))
    return [(subsets[level], members[level], subsets[level, None] & ~bits) for level in levels]

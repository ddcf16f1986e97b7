"""The decoders that learn only which sentence of a pair comes first, and make an order of those verdicts."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel

from ..configuration import BersonConfig
from ..losses.orders import pair_loss
from ..parts import Cursor, Setting, Vectors, register
from .base import EXACT_UP_TO, SHARPNESS, Decoder, GlobalPairHead, ScoreCursor, precedence_odds
from .lookahead import ChainCursor, PairSumCursor


class PairDecoder(Decoder):
    needs = frozenset({"relations"})
    learns_from_teacher = True

    def __init__(self, config: BersonConfig) -> None:
        super().__init__(config)
        self.pair_classifier = self.new_pair_head()

    def new_pair_head(self) -> nn.Module:
        return nn.Linear(self.config.width("relations"), 2)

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
class TopologicalDecoder(PairDecoder):
    """A topological sort of a pair classifier's verdicts.

    Its distribution is Plackett-Luce, with neighbours of that order as far apart as the classifier is sure of them.
    """

    citation = "Prabhumoye et al. (2020)"

    def forward(self, backbone: PreTrainedModel, vectors: Vectors) -> Cursor:
        return ScoreCursor(topological_scores(self.odds(vectors), vectors.mask))


def topological_scores(all_odds: Tensor, mask: Tensor) -> Tensor:
    all_odds, scores = all_odds.cpu().float(), torch.zeros(mask.shape)
    for row, count in enumerate(mask.sum(1).tolist()):
        odds = all_odds[row, :count, :count]
        order = torch.tensor(topological_order(odds), dtype=torch.long)
        scores[row, order[1:]] = -odds[order[:-1], order[1:]].cumsum(0)
    return scores.to(mask.device)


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
class PairwiseDecoder(PairDecoder):
    """An order is as good as the sum of its pairs' log-probabilities.

    Its probability is proportional to the exponential of that sum, exactly so up to `exact_up_to` sentences. In a
    longer document, each step weighs only the pairs that it settles.
    """

    settings = {"exact_up_to": EXACT_UP_TO}
    citation = "Chen et al. (2016)"

    def forward(self, backbone: PreTrainedModel, vectors: Vectors) -> Cursor:
        gains = functional.logsigmoid(self.odds(vectors)) * vectors.pair_mask
        return PairSumCursor(gains, vectors.mask, self.config.exact_up_to)


@register("global-pairwise")
class GlobalPairwiseDecoder(PairDecoder):
    """A pair head that also sees the document. An order is as good as the sum of its pairs' probabilities."""

    needs = frozenset({"relations", "in_context"})
    settings = {
        "summed_pairs": Setting(
            "all", "Which pairs of sentences count towards an order's score.", False, choices=["all", "neighbours"]
        ),
        "exact_up_to": EXACT_UP_TO,
        "sharpness": SHARPNESS,
    }
    citation = "Manku and Paul (2022)"
    learns_from_steps = False
    learns_from_teacher = False

    def new_pair_head(self) -> nn.Module:
        return GlobalPairHead(self.config)

    def pair_logits(self, vectors: Vectors) -> Tensor:
        return self.pair_classifier(vectors)

    def forward(self, backbone: PreTrainedModel, vectors: Vectors) -> Cursor:
        gains = self.config.sharpness * self.odds(vectors).sigmoid() * vectors.pair_mask
        if self.config.summed_pairs == "all":
            return PairSumCursor(gains, vectors.mask, self.config.exact_up_to)
        return ChainCursor(torch.zeros_like(gains[:, 0]), gains, vectors.mask, self.config.exact_up_to)

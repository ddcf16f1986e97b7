"""The decoders under which an order is as good as its first sentence and its neighbours."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel

from ..configuration import BersonConfig
from ..parts import Cursor, Vectors, register
from .base import EXACT_UP_TO, SHARPNESS, Decoder
from .lookahead import ChainCursor


class ChainDecoder(Decoder):
    settings = {"exact_up_to": EXACT_UP_TO, "sharpness": SHARPNESS}

    def links(self, vectors: Vectors) -> Tensor:
        """[documents, i, j], t(i, j): the score of j directly after i."""
        raise NotImplementedError

    def starts(self, vectors: Vectors) -> Tensor:
        """[documents, sentences], the score of coming first."""
        return torch.zeros(vectors.mask.shape, device=vectors.mask.device)

    def forward(self, backbone: PreTrainedModel, vectors: Vectors) -> Cursor:
        starts, links = (self.config.sharpness * scores for scores in (self.starts(vectors), self.links(vectors)))
        return ChainCursor(starts, links, vectors.mask, self.config.exact_up_to)


@register("chain")
class RelationChainDecoder(ChainDecoder):
    """t(i, j) is linear in C_ij, and a sentence's start in its mean relation to the others."""

    needs = frozenset({"relations"})

    def __init__(self, config: BersonConfig) -> None:
        super().__init__(config)
        self.link, self.start = (nn.Linear(config.width("relations"), 1, bias=False) for _ in range(2))

    def links(self, vectors: Vectors) -> Tensor:
        return self.link(vectors.relations)[..., 0]

    def starts(self, vectors: Vectors) -> Tensor:
        others = vectors.pair_mask
        return (self.start(vectors.relations)[..., 0] * others).sum(-1) / others.sum(-1).clamp(min=1)


@register("similarity")
class SimilarityDecoder(ChainDecoder):
    """t(i, j) is the cosine of two embeddings, so an order ties with its reverse."""

    needs = frozenset({"embeddings"})
    citation = "Golestani et al. (2021)"

    def links(self, vectors: Vectors) -> Tensor:
        unit = functional.normalize(vectors.embeddings.float(), dim=-1)
        return unit @ unit.mT

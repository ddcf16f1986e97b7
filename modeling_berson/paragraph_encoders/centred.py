"""The features of a ranker: a frozen encoder's view of a sentence, and how that differs from its document's."""

import torch

from ..configuration import BersonConfig
from ..parts import Vectors, mean_over, register
from .base import ParagraphEncoder


@register("centred")
class CentredFeatures(ParagraphEncoder):
    """A sentence's embedding, joined to that embedding less the document's mean. It has no weights."""

    needs = frozenset({"embeddings"})
    gives = frozenset({"in_context"})

    @classmethod
    def widths(cls, config: BersonConfig) -> dict[str, int]:
        return {"in_context": 2 * config.width("embeddings")}

    def forward(self, vectors: Vectors) -> Vectors:
        own = vectors.embeddings
        return vectors.adding(in_context=torch.cat([own, own - mean_over(own, vectors.mask)[:, None]], dim=-1))

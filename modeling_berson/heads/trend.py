"""Where in a text a sentence belongs, from the backbone's reading of it.

A decoder learns which sentence comes next, and so a long text becomes right runs of sentences that are joined almost at
random. This head's loss is over all pairs, so the backbone also learns which of two distant sentences comes first.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel
from transformers import initialization as init

from ..configuration import BersonConfig
from ..decoders.base import Decoder
from ..parts import Cursor, Sentences, Setting, Vectors, register
from .base import GUIDE_IN_TRAINING, Head, is_guiding
from .placing import early_first, placing_loss


@register("trend")
class TrendHead(Head):
    """Estimates each sentence's place from how its vector differs from the text's mean, and favours the early ones."""

    switch = "use_trend"
    needs = frozenset({"embeddings"})
    gives = frozenset({"trend"})
    settings = {
        "use_trend": Setting(
            False,
            "Whether to add the trend head, which estimates a sentence's place from the backbone's reading of it.",
        ),
        "trend_weight": Setting(
            0.05,
            "The weight of the trend head's estimate in a candidate's score. It is multiplied by the number of "
            "sentences in the document.",
            False,
            least=0,
        ),
        "guide_in_training": GUIDE_IN_TRAINING,
    }

    def __init__(self, config: BersonConfig) -> None:
        super().__init__(config)
        self.direction = nn.Parameter(torch.empty(config.width("embeddings")))

    def initialise(self) -> None:
        # A trained model that is given this head then orders as it did, until the head has learnt something.
        init.zeros_(self.direction)

    def forward(self, backbone: PreTrainedModel, sentences: Sentences, vectors: Vectors) -> Vectors:
        mask = vectors.mask[..., None]
        own = vectors.embeddings.float() * mask
        differences = own - own.sum(1, keepdim=True) / mask.sum(1, keepdim=True).clamp(min=1)
        return vectors.adding(trend=functional.layer_norm(differences, own.shape[-1:]) @ self.direction.float())

    def term(self, decoder: Decoder, vectors: Vectors) -> Cursor | None:
        return early_first(vectors.trend, vectors.mask, self.config.trend_weight) if is_guiding(self) else None

    def loss(self, vectors: Vectors, truth: Tensor, steps: Tensor) -> Tensor:
        return placing_loss(vectors.trend, truth, vectors.mask)

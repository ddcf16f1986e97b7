"""The decoder that tells from a sentence alone which part of a story it is."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel

from ..configuration import BersonConfig
from ..losses.base import mean_where
from ..parts import Cursor, Setting, Vectors, register
from .base import EXACT_UP_TO, SHARPNESS, Decoder
from .lookahead import AssignmentCursor


@register("positions")
class PositionDecoder(Decoder):
    """An MLP classifies each sentence's position. An order is as good as the sum of those probabilities."""

    needs = frozenset({"embeddings"})
    settings = {
        "num_positions": Setting(5, "The number of position classes.", least=2),
        "blends_positions": Setting(
            False,
            "Whether a place between two classes belongs to both in proportion, so that no two places tie. Otherwise "
            "place k of N has the class floor(num_positions × k / N).",
            False,
        ),
        "exact_up_to": EXACT_UP_TO,
        "sharpness": SHARPNESS,
    }
    citation = "Agrawal et al. (2016)"
    learns_from_steps = False

    def __init__(self, config: BersonConfig) -> None:
        super().__init__(config)
        self.hidden = nn.Linear(config.width("embeddings"), config.hidden_size)
        self.scorer = nn.Linear(config.hidden_size, config.num_positions)

    def logits(self, vectors: Vectors) -> Tensor:
        return self.scorer(self.hidden(vectors.embeddings).relu()).float()

    def _shares(self, mask: Tensor) -> Tensor:
        """[documents, places, classes], how far each place belongs to each class."""
        count, lengths = self.config.num_positions, mask.sum(1, keepdim=True)
        places, classes = (torch.arange(size, device=mask.device) for size in (mask.shape[1], count))
        if self.config.blends_positions:
            own = (count - 1) * places / (lengths - 1).clamp(min=1)
        else:
            own = count * places // lengths.clamp(min=1)
        return (1 - ((own * mask)[..., None] - classes).abs()).clamp(min=0).float()

    def forward(self, backbone: PreTrainedModel, vectors: Vectors) -> Cursor:
        gains = self._shares(vectors.mask) @ self.logits(vectors).softmax(-1).mT
        return AssignmentCursor(self.config.sharpness * gains, vectors.mask, self.config.exact_up_to)

    def loss(self, vectors: Vectors, truth: Tensor, steps: Tensor) -> Tensor:
        logits = self.logits(vectors).take_along_dim(truth[..., None], dim=1)
        return mean_where(
            functional.cross_entropy(logits.mT, self._shares(vectors.mask).mT, reduction="none"), vectors.mask
        )

"""What the losses of a ranker share."""

import torch
from torch import Tensor

from ..parts import Part

# The grade of the first sentence. The last has 0, and the others lie evenly between.
TOP_GRADE = 4
# Finite, so that padding's gradients are zero and not NaN.
NEVER = -1e9


class RankingLoss(Part):
    """Trains the `ranker` decoder, under which the first sentence should score highest."""

    slot = "ranking_loss"

    def forward(self, scores: Tensor, mask: Tensor) -> Tensor:
        """Each document's loss, from two tensors [documents, sentences] in the true order."""
        raise NotImplementedError


def grades(mask: Tensor) -> Tensor:
    places = torch.arange(mask.shape[1], device=mask.device)
    return TOP_GRADE * (1 - places / (mask.sum(1, keepdim=True) - 1).clamp(min=1))


def mean_where(values: Tensor, mask: Tensor) -> Tensor:
    """Each document's mean of `values` under `mask`, and zero for a document with none."""
    return values.masked_fill(~mask, 0).flatten(1).sum(1) / mask.flatten(1).sum(1).clamp(min=1)

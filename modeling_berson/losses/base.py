"""What the losses of a ranker share."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from ..parts import Part, pair_mask

# The grade of the first sentence. The last has 0, and the others lie evenly between.
TOP_GRADE = 4
# Finite, so that padding's gradients are zero and not NaN.
NEVER = -1e9


@dataclass
class Labels:
    """What is known of each query's items, as [queries, items]. A document is a query, and padding stands last."""

    mask: Tensor
    grades: Tensor  # 0 for padding
    relevant: Tensor
    tiers: Tensor  # 2, 1 or 0

    @classmethod
    def of_order(cls, mask: Tensor) -> "Labels":
        """For sentences in their true order. The first half is relevant, and the tiers are thirds."""
        places, counts = torch.arange(mask.shape[1], device=mask.device), mask.sum(1, keepdim=True)
        grades = TOP_GRADE * (1 - places / (counts - 1).clamp(min=1))
        return cls(mask, grades * mask, 2 * places < counts, (2 - 3 * places // counts.clamp(min=1)) * mask)

    @classmethod
    def of_grades(cls, mask: Tensor, grades: Tensor) -> "Labels":
        return cls(mask, grades * mask, (grades >= 1) & mask, grades.long().clamp(max=2) * mask)

    @cached_property
    def pairs(self) -> Tensor:
        """[queries, i, j], where i has the higher grade."""
        return (margins(self.grades) > 0) & pair_mask(self.mask)

    @property
    def irrelevant(self) -> Tensor:
        return self.mask & ~self.relevant

    @property
    def gains(self) -> Tensor:
        return 2**self.grades - 1

    @property
    def discounts(self) -> Tensor:
        """[items], by place."""
        return 1 / torch.log2(torch.arange(self.mask.shape[1], device=self.mask.device) + 2)

    @property
    def shares(self) -> Tensor:
        """The gains over the ideal DCG. Times their places' discounts, they sum to NDCG."""
        ideal = (self.gains.sort(descending=True).values * self.discounts).sum(1, keepdim=True)
        return self.gains / ideal.clamp(min=1)

    def ranks(self, scores: Tensor) -> Tensor:
        """From 0. Tied items share the worst of their places, since position may be the true order."""
        return ((margins(scores) <= 0) & pair_mask(self.mask)).sum(-1)


class RankingLoss(Part):
    """Trains the `ranker` decoder, under which the first sentence should score highest."""

    slot = "ranking_loss"

    def forward(self, scores: Tensor, mask: Tensor, grades: Tensor | None = None) -> Tensor:
        """Each document's loss, from tensors [documents, sentences] in the true order, or in any with `grades`."""
        return self.graded(scores, labels_of(mask, grades))

    def graded(self, scores: Tensor, labels: Labels) -> Tensor:
        raise NotImplementedError

    def of_factors(self, query: Tensor, items: Tensor, mask: Tensor, grades: Tensor | None = None) -> Tensor:
        """For scores that are the products of `query` [documents, 1, rank] and `items` [documents, sentences, rank]."""
        scores = (query * items).sum(-1)
        return self(scores, mask) if grades is None else self(scores, mask, grades)


def labels_of(mask: Tensor, grades: Tensor | None) -> Labels:
    return Labels.of_order(mask) if grades is None else Labels.of_grades(mask, grades)


def margins(values: Tensor) -> Tensor:
    return values[..., :, None] - values[..., None, :]


def mean_where(values: Tensor, mask: Tensor) -> Tensor:
    """Each document's mean of `values` under `mask`, and zero for a document with none."""
    return values.masked_fill(~mask, 0).flatten(1).sum(1) / mask.flatten(1).sum(1).clamp(min=1)


def noise(mask: Tensor, count: int, *, is_training: bool) -> Tensor:
    """Uniform draws [documents, sentences, count]. Outside training they are fixed, so a validation loss is too."""
    if is_training:
        return torch.rand(*mask.shape, count, device=mask.device)
    draws = torch.rand(mask.shape[1], count, generator=torch.Generator().manual_seed(0))
    return draws.to(mask.device).expand(len(mask), -1, -1)

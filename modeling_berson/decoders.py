"""The second slot: from a document's vectors to a distribution over its next sentence, and to a training loss."""

from dataclasses import dataclass
from typing import Any, Protocol

import torch
from torch import Tensor, nn
from torch.nn import functional


@dataclass
class EncodedDocuments:
    """What a decoder is given. Padding sentences come last."""

    sentences: Tensor  # [documents, sentences, hidden], x_i
    relations: Any  # [documents, sentences, sentences, backbone width], C_ij; None for a decoder that reads none
    in_context: Tensor  # [documents, sentences, hidden], the paragraph encoder's output
    mask: Tensor  # [documents, sentences], false for padding
    compared: Tensor | None = None  # [documents, sentences, sentences], the pairs that were read, if not all were

    @property
    def pair_mask(self) -> Tensor:
        return pair_mask(self.mask)


def pair_mask(mask: Tensor) -> Tensor:
    """Eq. 1: [documents, sentences, sentences], true for every ordered pair of different sentences."""
    return mask[:, :, None] & mask[:, None, :] & ~torch.eye(mask.shape[1], dtype=torch.bool, device=mask.device)


class Cursor(Protocol):
    """A decoder part of the way through some partial orders, or beams, of each document. It starts with one."""

    def next_logits(self, unplaced: Tensor) -> Tensor:
        """Scores [documents, beams, sentences] for coming next. Only those of `unplaced`, a mask alike, count."""

    def advance(self, parents: Tensor, choices: Tensor) -> None:
        """Make the new beams: beam `parents[d, b]` followed by sentence `choices[d, b]`."""


class Decoder(nn.Module):
    """A decoder's `forward` turns `EncodedDocuments` into a `Cursor`. That is all the search needs of it."""

    @property
    def dtype(self) -> torch.dtype:
        # Not from `parameters()`, which is empty in a `DataParallel` replica.
        return next(module.weight.dtype for module in self.modules() if isinstance(module, nn.Linear))

    def pair_logits(self, documents: EncodedDocuments) -> Any:
        """[documents, sentences, sentences, 2]: the row's sentence is before, or after, the column's. Or None."""
        return None

    def loss(self, documents: EncodedDocuments, labels: Tensor, steps: Tensor, pair_logits: Any) -> Tensor:
        """Each document's loss, given its true order and `search.follow`'s log-probabilities along it."""
        raise NotImplementedError


class ScoreCursor:
    """Plackett-Luce: a sentence has one score [documents, sentences] at every step, so the sorted order is the best."""

    def __init__(self, scores: Tensor) -> None:
        self.scores = scores

    def next_logits(self, unplaced: Tensor) -> Tensor:
        return self.scores[:, None].expand_as(unplaced)

    def advance(self, parents: Tensor, choices: Tensor) -> None:
        """What is placed changes no score."""


def order_loss(documents: EncodedDocuments, labels: Tensor, steps: Tensor) -> Tensor:
    """Eq. 15, divided by the N−1 steps that have a choice, as in the authors' release."""
    return -steps.gather(2, labels[..., None]).sum((1, 2)) / (documents.mask.sum(1) - 1).clamp(min=1)


def pair_loss(documents: EncodedDocuments, labels: Tensor, pair_logits: Tensor) -> Tensor:
    """The cross-entropy of which sentence comes first, averaged over a document's ordered pairs."""
    places = labels.argsort(1)
    is_after = (places[:, :, None] > places[:, None, :]).long()
    losses = functional.cross_entropy(pair_logits.float().movedim(-1, 1), is_after, reduction="none")
    return mean_where(losses, documents.pair_mask)


def precedence_odds(pair_logits: Tensor) -> Tensor:
    """[documents, i, j], the log-odds that i precedes j: the mean of what the pair's two readings say."""
    odds = (pair_logits[..., 0] - pair_logits[..., 1]).float()
    return (odds - odds.mT) / 2


def mean_where(values: Tensor, mask: Tensor) -> Tensor:
    """Each document's mean of `values` under `mask`, and zero for a document with none."""
    return values.masked_fill(~mask, 0).flatten(1).sum(1) / mask.flatten(1).sum(1).clamp(min=1)

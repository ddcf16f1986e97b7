"""Walks any decoder through a document: along a given order, or in search of the best ones.

Padding sentences stand last, and are "placed" there in turn with probability 1, so a batch may mix lengths.
"""

import torch
from torch import Tensor

from .decoders import Cursor


def follow(cursor: Cursor, mask: Tensor, orders: Tensor, temperature: float = 1.0) -> Tensor:
    """Log-probabilities [documents, steps, sentences] of the next sentence, at each step along `orders`."""
    unplaced = mask[:, None]
    parents = torch.zeros_like(orders[:, :1])
    steps = []
    for step in range(mask.shape[1]):
        if step:
            choices = orders[:, step - 1, None]
            cursor.advance(parents, choices)
            unplaced = unplaced.scatter(2, choices[..., None], False)
        steps.append(_normalise(cursor.next_logits(unplaced).float() / temperature, unplaced, step))
    return torch.cat(steps, dim=1)


def beam_search(
    cursor: Cursor, mask: Tensor, sentence_ids: Tensor, num_beams: int, temperature: float = 1.0
) -> tuple[Tensor, Tensor]:
    """The most probable distinct texts, best first.

    Identical sentences share an id and must be neighbours. The first unplaced copy stands for them all and takes their
    probability, so no beam is spent on an order that reads the same as another.

    Returns:
        Orders [documents, beams, sentences] and their log-probabilities [documents, beams], which are minus infinity
        where a document has fewer texts than there are beams.
    """
    num_documents, length = mask.shape
    rows = torch.arange(num_documents, device=mask.device)[:, None]
    same_text = sentence_ids[:, :, None] == sentence_ids[:, None, :]
    copies_from_here = same_text.triu().sum(-1)[:, None]
    repeats_previous = (same_text.tril().sum(-1) > 1)[:, None]

    unplaced = mask[:, None]
    orders = sentence_ids.new_zeros(num_documents, 1, 0)
    totals = torch.zeros(num_documents, 1, device=mask.device)
    for step in range(length):
        eligible = unplaced & ~(repeats_previous & unplaced.roll(1, dims=-1))
        logits = cursor.next_logits(unplaced).float() / temperature + copies_from_here.log()
        candidates = (totals[..., None] + _normalise(logits, eligible, step)).flatten(1)
        width = min(num_beams, totals.shape[1] * (length - step))
        # A stable sort settles ties the same way whatever the padding, which `topk` does not promise.
        totals, best = (part[:, :width] for part in candidates.sort(descending=True, stable=True))
        parents, choices = best // length, best % length
        orders = torch.cat([orders[rows, parents], choices[..., None]], dim=-1)
        unplaced = unplaced[rows, parents].scatter(2, choices[..., None], False)
        if step < length - 1:
            cursor.advance(parents, choices)
    return orders, totals


def _normalise(logits: Tensor, eligible: Tensor, step: int) -> Tensor:
    own_padding = torch.arange(logits.shape[-1], device=logits.device) == step
    allowed = torch.where(eligible.any(-1, keepdim=True), eligible, own_padding)
    return logits.masked_fill(~allowed, -torch.inf).log_softmax(-1)

"""Whether a sentence is from its document at all, by what it has in common with each of the others."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..backbones.packing import Packing
from ..parts import Sentences
from .partners import word_overlap

# A word's best match in the other sentence is counted near each of these cosines.
_COSINES = (1.0, 0.7, 0.5, 0.3)
_SIMILARITIES = 3 + len(_COSINES)
# Under this many sentences, there is no telling which is the odd one.
_FEWEST = 3


@dataclass
class Evidence:
    """What the head is told of the ordered pairs that were read."""

    mask: Tensor  # [documents, sentences]
    where: Tensor  # [pairs, 3]: the document, i and j
    states: Tensor  # [pairs, 2 × width]: C_ij, and the product of s_i and s_j as P_ij sees them
    similarities: Tensor  # [pairs, _SIMILARITIES]


def gather_evidence(table: nn.Module, sentences: Sentences, where: Tensor, vectors: Tensor) -> Evidence:
    """`where` and `vectors` are those of `ReadPairs`."""
    device = vectors.device
    relations, firsts, seconds = functional.layer_norm(vectors.float(), vectors.shape[-1:]).unbind(1)
    found = torch.zeros(len(where), _SIMILARITIES, device=device)
    found[:, 0] = (firsts * seconds).mean(-1)
    if len(where):
        packing = Packing(sentences.lengths, device)
        words, is_word = packing.pad(functional.normalize(table(sentences.ids).float(), dim=-1)), packing.mask
    for row in where[:, 0].unique().tolist():
        own = (where[:, 0] == row).nonzero()[:, 0]
        pairs = sentences.numbers[row, where[own, 1:]].to(device)
        first, second = pairs.T
        found[own, 1] = word_overlap(sentences, row)[where[own, 1], where[own, 2]].float().to(device)
        found[own, 2] = (is_word[first].sum(1) / is_word[second].sum(1)).log().abs()
        best = (words[first] @ words[second].mT).masked_fill(~is_word[second, None], -1).amax(-1)
        near = (-((best[..., None] - best.new_tensor(_COSINES)) / 0.1).square() / 2).exp()
        found[own, 3:] = (near * is_word[first, :, None]).sum(1) / is_word[first].sum(1, keepdim=True)
    states = torch.cat([relations, firsts * seconds], dim=-1)
    return Evidence(sentences.mask.to(device), where.to(device), states, found)


class BelongingHead(nn.Module):
    """It is fitted to a finished model, by `berson train --belongs-samples`, and takes no part in other training."""

    is_fitted: Tensor

    def __init__(self, backbone_size: int, size: int) -> None:
        super().__init__()
        self.states = nn.Linear(2 * backbone_size, size)
        self.similarities = nn.Linear(_SIMILARITIES, size, bias=False)
        self.hidden = nn.Linear(6 * size + 1, size)
        self.scorer = nn.Linear(size, 1)
        self.register_buffer("is_fitted", torch.tensor(False))

    def forward(self, evidence: Evidence) -> Tensor:
        """[documents, sentences], the log-odds that each belongs."""
        mask, dtype = evidence.mask, self.scorer.weight.dtype
        # The states are many and the examples few, so the similarities are given the louder voice.
        states = functional.dropout(evidence.states / 4, 0.3, self.training)
        pairs = functional.gelu(self.states(states.to(dtype)) + self.similarities(8 * evidence.similarities.to(dtype)))
        owners = evidence.where[:, :1] * mask.shape[1] + evidence.where[:, 1:]
        empty = pairs.new_zeros(mask.numel(), pairs.shape[1])

        def pool(side: int, how: str) -> Tensor:
            return empty.scatter_reduce(0, owners[:, side, None].expand_as(pairs), pairs, how, include_self=False)

        own = torch.cat([pool(0, "mean"), pool(1, "mean"), pool(0, "amax").maximum(pool(1, "amax"))], dim=-1)
        own, counts = own.unflatten(0, mask.shape), mask.sum(1, keepdim=True).clamp(min=1)[..., None]
        usual = (own * mask[..., None]).sum(1, keepdim=True) / counts
        sizes = counts.clamp(max=20).log().expand(*mask.shape, 1).to(dtype)
        odds = self.scorer(functional.gelu(self.hidden(torch.cat([own - usual, own, sizes], dim=-1))))[..., 0]
        return odds.float().masked_fill(counts[..., 0] < _FEWEST, torch.inf)

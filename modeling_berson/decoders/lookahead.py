"""Cursors for scores of whole orders, whose probabilities are in proportion to their exponentials.

A step's share of that depends on all the ways to go on, which a table over the subsets of a document holds. Beyond
`exact_up_to` sentences there is no table, and each step weighs only what it settles.
"""

import functools

import torch
from torch import Tensor
from torch.nn import functional

from ..losses.base import NEVER


class _Subsets:
    def __init__(self, mask: Tensor, exact_up_to: int) -> None:
        counts = mask.sum(1, keepdim=True)
        self.is_exact = counts <= exact_up_to
        self.size = max(1, int((counts * self.is_exact).max()))
        self.bits = functional.pad(2 ** torch.arange(self.size, device=mask.device), (0, mask.shape[1] - self.size))

    def left_after(self, unplaced: Tensor) -> Tensor:
        """[documents, beams, candidates], as bits."""
        return (unplaced * self.bits).sum(-1, keepdim=True) & ~self.bits

    def look_up(self, table: Tensor, cells: Tensor) -> Tensor:
        return (table.flatten(1).gather(1, cells.flatten(1)) * self.is_exact).view_as(cells)


class PairSumCursor(_Subsets):
    """An order scores the sum of `gains` [documents, i, j] over all the pairs in which i precedes j."""

    def __init__(self, gains: Tensor, mask: Tensor, exact_up_to: int) -> None:
        super().__init__(mask, exact_up_to)
        self.gains, own = gains, gains[:, : self.size, : self.size]
        # [documents, subsets]: the log of the summed weights of all orders of each.
        self.futures = gains.new_zeros(len(gains), 2**self.size)
        for subsets, members, rests in _subsets_by_size(self.size, gains.device):
            firsts = members.float() @ own.mT + self.futures[:, rests]
            self.futures[:, subsets] = firsts.masked_fill(~members, -torch.inf).logsumexp(-1)

    def next_logits(self, unplaced: Tensor) -> Tensor:
        return unplaced.float() @ self.gains.mT + self.look_up(self.futures, self.left_after(unplaced))

    def advance(self, parents: Tensor, choices: Tensor) -> None:
        """The scores depend only on what is unplaced."""


class ChainCursor(_Subsets):
    """An order scores `starts` [documents, first], and `links` [documents, i, j] for each j that directly follows i."""

    def __init__(self, starts: Tensor, links: Tensor, mask: Tensor, exact_up_to: int) -> None:
        super().__init__(mask, exact_up_to)
        self.links, self.last_links = links.float(), starts.float()[:, None]
        self.numbers = torch.arange(mask.shape[1], device=mask.device).clamp(max=self.size - 1)
        counts = (mask.sum(1) * self.is_exact[:, 0]).tolist()
        # [documents, subsets, last]. A table doubles with each sentence, so each is built at its own size.
        self.futures = torch.stack(
            [self._table(own[:count, :count]) for own, count in zip(self.links, counts, strict=True)]
        )

    def _table(self, links: Tensor) -> Tensor:
        count = len(links)
        futures = links.new_zeros(2**self.size, self.size)
        for subsets, members, rests in _subsets_by_size(count, links.device):
            onwards = futures[rests, self.numbers[:count]].masked_fill(~members, NEVER)
            futures[subsets, :count] = (links + onwards[:, None]).logsumexp(-1)
        return futures

    def next_logits(self, unplaced: Tensor) -> Tensor:
        return self.last_links + self.look_up(self.futures, self.left_after(unplaced) * self.size + self.numbers)

    def advance(self, parents: Tensor, choices: Tensor) -> None:
        self.last_links = self.links.take_along_dim(choices[..., None], dim=1)


class AssignmentCursor(_Subsets):
    """An order scores the sum of `gains` [documents, place, sentence] over its places."""

    def __init__(self, gains: Tensor, mask: Tensor, exact_up_to: int) -> None:
        super().__init__(mask, exact_up_to)
        self.gains, self.step = gains, 0
        counts, rows = mask.sum(1), torch.arange(len(mask), device=mask.device)
        self.futures = gains.new_zeros(len(gains), 2**self.size)
        for left, (subsets, members, rests) in enumerate(_subsets_by_size(self.size, gains.device), start=1):
            firsts = gains[rows, (counts - left).clamp(min=0), None, : self.size] + self.futures[:, rests]
            self.futures[:, subsets] = firsts.masked_fill(~members, -torch.inf).logsumexp(-1)

    def next_logits(self, unplaced: Tensor) -> Tensor:
        return self.gains[:, self.step, None] + self.look_up(self.futures, self.left_after(unplaced))

    def advance(self, parents: Tensor, choices: Tensor) -> None:
        self.step += 1


@functools.cache
def _subsets_by_size(size: int, device: torch.device) -> list[tuple[Tensor, Tensor, Tensor]]:
    """For one member and upwards: the subsets, a mask of their members, and what is left without each member."""
    # Made under `inference_mode`, they could never serve in training.
    with torch.inference_mode(False):
        subsets, bits = torch.arange(2**size, device=device), 2 ** torch.arange(size, device=device)
        members = (subsets[:, None] & bits) > 0
        levels = (members.sum(1) == count for count in range(1, size + 1))
        return [(subsets[level], members[level], subsets[level, None] & ~bits) for level in levels]

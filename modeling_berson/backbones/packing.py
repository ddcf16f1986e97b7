"""Token sequences laid end to end without padding, and worked through in chunks under a token budget."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import cast

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention.varlen import varlen_attn
from torch.utils.checkpoint import checkpoint

from ..hardware import has_flash_attention, return_freed_memory

# Up to this length two plain products beat the CPU's fused attention, by four times in a bf16 backward pass.
_SHORT_SEQUENCE = 384
# Over more chunks than this, the heap's holes cost more memory than faulting pages in again costs time.
MANY_CHUNKS = 8


class Packing:
    """Where the sequences of a packed [tokens, ...] tensor lie.

    The bookkeeping stays on the host, so a GPU is never made to wait for it.
    """

    def __init__(self, lengths: Tensor, device: torch.device) -> None:
        self.lengths = lengths  # [sequences]
        self.device = device
        self.starts = lengths.cumsum(0) - lengths  # [sequences]
        self.owners = torch.repeat_interleave(lengths)  # [tokens], the sequence that each belongs to
        self.offsets = torch.arange(len(self.owners)) - self.starts[self.owners]  # [tokens], its place there
        self.longest = int(lengths.max())

    def send(self, tensor: Tensor) -> Tensor:
        return tensor.to(self.device, non_blocking=self.device.type == "cuda")

    @cached_property
    def mask(self) -> Tensor:
        """[sequences, longest], true where `pad` puts a token."""
        return self.send(torch.arange(self.longest) < self.lengths[:, None])

    @cached_property
    def slots(self) -> Tensor:
        """[tokens], each one's place in the flattened result of `pad`."""
        return self.send(self.owners * self.longest + self.offsets)

    @cached_property
    def _bounds(self) -> Tensor:
        return self.send(functional.pad(self.lengths.cumsum(0), (1, 0)).int())

    @cached_property
    def _runs(self) -> list[tuple[int, int]]:
        lengths, counts = self.lengths.unique_consecutive(return_counts=True)
        return list(zip(counts.tolist(), lengths.tolist(), strict=True))

    def pad(self, packed: Tensor) -> Tensor:
        padded = packed.new_zeros(len(self.lengths) * self.longest, *packed.shape[1:])
        return padded.index_copy(0, self.slots, packed).unflatten(0, (len(self.lengths), self.longest))

    def unpad(self, padded: Tensor) -> Tensor:
        return padded.flatten(0, 1).index_select(0, self.slots)

    def attend(self, query: Tensor, key: Tensor, value: Tensor, dropout: float, window: int | None = None) -> Tensor:
        """Self-attention within each sequence: [tokens, heads, width] to [tokens, heads × width]."""
        if not dropout and window is None and has_flash_attention(query):
            attended = varlen_attn(query, key, value, self._bounds, self._bounds, self.longest, self.longest)
            return cast(Tensor, attended).flatten(1)
        attend = self._attend_by_length if self.device.type == "cpu" else self._attend_padded
        return attend(query, key, value, dropout, window).flatten(1)

    def _attend_padded(self, query: Tensor, key: Tensor, value: Tensor, dropout: float, window: int | None) -> Tensor:
        """One masked call, because an accelerator pays more for many launches than for a little padding."""
        mask = self.mask[:, None, None, :]
        if window is not None:
            # A padding row may see anything, so that its softmax stays finite.
            mask = mask & (_band(self.longest, window, self.device) | ~mask.mT)
        query, key, value = (self.pad(states).transpose(1, 2) for states in (query, key, value))
        return self.unpad(functional.scaled_dot_product_attention(query, key, value, mask, dropout).transpose(1, 2))

    def _attend_by_length(
        self, query: Tensor, key: Tensor, value: Tensor, dropout: float, window: int | None
    ) -> Tensor:
        """Neighbours of equal length already form a batch, which needs neither padding nor a mask."""
        sizes = [count * length for count, length in self._runs]
        attended = []
        for shape, *run in zip(self._runs, query.split(sizes), key.split(sizes), value.split(sizes), strict=True):
            queries, keys, values = (states.unflatten(0, shape).transpose(1, 2) for states in run)
            if window is None and shape[1] <= _SHORT_SEQUENCE:
                weights = (queries @ keys.mT).mul_(queries.shape[-1] ** -0.5).softmax(-1)
                context = functional.dropout(weights, dropout) @ values
            else:
                mask = None if window is None else _band(shape[1], window, self.device)
                context = functional.scaled_dot_product_attention(queries, keys, values, mask, dropout)
            attended.append(context.transpose(1, 2).flatten(0, 1))
        return torch.cat(attended)


def _band(length: int, window: int, device: torch.device) -> Tensor:
    places = torch.arange(length, device=device)
    return (places[:, None] - places).abs() <= window


def spans(starts: Tensor, lengths: Tensor) -> Tensor:
    """The indices of several ranges, end to end.

    >>> spans(torch.tensor([7, 2]), torch.tensor([2, 3]))
    tensor([7, 8, 2, 3, 4])
    """
    shifts = starts - (lengths.cumsum(0) - lengths)
    return torch.arange(int(lengths.sum())) + shifts.repeat_interleave(lengths)


def plan_chunks(lengths: Tensor, budget: int) -> list[Tensor]:
    """Sort sequences by length and cut them into chunks of at most `budget` tokens, the odd remainder first.

    A sequence over the budget gets a chunk of its own.

    >>> plan_chunks(torch.tensor([4, 9, 2, 3]), budget=8)
    [tensor([2]), tensor([0, 3]), tensor([1])]
    """
    lengths, order = lengths.sort(descending=True, stable=True)
    totals = lengths.cumsum(0)
    chunks, start = [], 0
    while start < len(order):
        stop = max(start + 1, int(torch.searchsorted(totals, totals[start] - lengths[start] + budget, right=True)))
        chunks.append(order[start:stop])
        start = stop
    return chunks[::-1]


def map_chunks(read: Callable[[Tensor], Tensor], chunks: list[Tensor], device: torch.device) -> Tensor:
    """Join `read(chunk)` over the chunks, holding one chunk's activations at a time.

    In training the others are recomputed during the backward pass, which begins with the last chunk.
    """

    def read_in_turn(chunk: Tensor, witness: Tensor) -> Tensor:
        if device.type == "cpu" and len(chunks) > MANY_CHUNKS:
            return_freed_memory()
        return read(chunk)

    # `checkpoint` replays dropout and autocast only on the devices of its arguments, and a chunk is on the host.
    witness = torch.empty(0, device=device)
    earlier = partial(checkpoint, read_in_turn, use_reentrant=False) if torch.is_grad_enabled() else read_in_turn
    return torch.cat([*(earlier(chunk, witness) for chunk in chunks[:-1]), read_in_turn(chunks[-1], witness)])

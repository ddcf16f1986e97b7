"""The sentence encoder that reads two sentences at a time."""

from typing import Any

import torch
from torch import Tensor, nn

from .backbones import reader_for
from .configuration import BersonConfig, reads_sentence_vectors
from .decoders import pair_mask
from .encoders import Attention, Mean, SentenceEncoder, Sentences, unsort
from .packing import Packing, map_chunks, spans

# Read alone, a second sentence cannot know the length of the first, so it starts where a typical one would end.
_SECOND_POSITION = 32


class PairEncoder(SentenceEncoder):
    """Section 2.2, the Hierarchical Relational Sentence Encoder: the backbone reads every ordered pair.

    With `shared_layers`, the lower layers instead read each sentence alone, once as a first sentence and once as a
    second, and the pairs are formed from their states.
    """

    def __init__(self, config: BersonConfig, backbone_size: int, hidden_size: int) -> None:
        attends = config.sentence_encoder_type != "mean-pairs" and reads_sentence_vectors(config)
        pooling = Attention if attends else Mean
        super().__init__(config, backbone_size, hidden_size, pooling)
        self.sentence_attention = pooling(backbone_size, hidden_size)

    def forward(self, backbone: nn.Module, sentences: Sentences) -> tuple[Tensor, Tensor]:
        is_pair = pair_mask(sentences.mask)
        return self.pool(self.read(backbone, sentences, is_pair), is_pair)

    def read(self, backbone: nn.Module, sentences: Sentences, wanted: Tensor, grid: Tensor | None = None) -> Tensor:
        """Put the pairs of a mask into a grid [documents, i, j, 3, width]: C_ij, then s_i and s_j as P_ij sees them."""
        device = sentences.ids.device
        if grid is None:
            grid = torch.zeros(*wanted.shape, 3, self.backbone_size, dtype=sentences.dtype, device=device)
        if wanted.any():
            document, first, second = where = wanted.nonzero(as_tuple=True)
            pairs = torch.stack([sentences.numbers[document, first], sentences.numbers[document, second]], dim=1)
            vectors = self._read_pairs(reader_for(backbone), sentences, pairs)
            grid.index_put_(tuple(index.to(device) for index in where), vectors.to(grid.dtype))
        return grid

    def pool(self, grid: Tensor, is_read: Tensor) -> tuple[Tensor, Tensor]:
        """Eq. 4, over the pairs that were read."""
        relations, as_first, as_second = grid.unbind(3)
        views = torch.cat([as_first, as_second.transpose(1, 2)], dim=2)
        has_view = is_read.to(grid.device).repeat(1, 1, 2)[:, :, None]
        return self.projection(self.sentence_attention(views, has_view)[:, :, 0]), relations

    def _read_pairs(self, reader: Any, sentences: Sentences, pairs: Tensor) -> Tensor:
        """Eqs. 2 and 3, from [pairs, 2] sentence numbers to [pairs, 3, width]."""
        count, device = len(sentences.lengths), sentences.ids.device
        source, lengths = _in_both_roles(sentences)
        roles = torch.arange(2).repeat_interleave(count)
        if self.config.shared_layers:
            shift = min(_SECOND_POSITION, reader.config.max_position_embeddings // 2 - 3)
            source = self.read_alone(reader, source, lengths, roles, roles * shift)
        # A second sentence enters a pair without its [CLS].
        starts, lengths = lengths.cumsum(0) - lengths + roles, lengths - roles
        pairs = pairs + torch.tensor([0, count])

        def read(chunk: Tensor) -> Tensor:
            half_lengths = lengths[pairs[chunk]]
            packing = Packing(half_lengths.sum(1), device)
            inputs = source.index_select(0, packing.send(spans(starts[pairs[chunk]].flatten(), half_lengths.flatten())))
            positions = packing.send(packing.offsets)
            if self.config.shared_layers:
                states = reader.read_upper(inputs, positions, packing, self.config.shared_layers)
            else:
                in_second = packing.offsets >= half_lengths[packing.owners, 0]
                states = reader.read(inputs, packing.send(in_second.long()), positions, packing)
            states = packing.pad(states)
            ends = half_lengths.cumsum(1)
            word_starts = ends - half_lengths + torch.tensor([1, len(sentences.separator)])
            places = torch.arange(packing.longest)
            is_word = (places >= word_starts[..., None]) & (places < ends[..., None] - 1)
            pooled = self.word_attention(states, packing.send(is_word))
            return torch.cat([states[:, :1].to(pooled.dtype), pooled], dim=1)

        chunks = self.chunks(lengths[pairs].sum(1), device)
        return unsort(map_chunks(read, chunks, device), torch.cat(chunks))


def _in_both_roles(sentences: Sentences) -> tuple[Tensor, Tensor]:
    """Tokens and lengths of every sentence as a pair's first, and then of every sentence as a pair's second.

    Both begin with [CLS]: layers that read a sentence alone do much worse without it, as attention's resting place.
    """
    seconds, lengths = sentences.ids, sentences.lengths
    if len(sentences.separator):
        lengths = lengths + 1
        seconds = seconds[spans(sentences.starts - 1, lengths).to(seconds.device)]
        starts = (lengths.cumsum(0) - lengths).to(seconds.device)
        seconds[starts], seconds[starts + 1] = sentences.ids[:1], sentences.separator
    return torch.cat([sentences.ids, seconds]), torch.cat([sentences.lengths, lengths])

"""The sentence encoders whose backbone reads each sentence once."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from .backbones import reader_for
from .configuration import BersonConfig, reads_relations
from .encoders import Attention, SentenceEncoder, Sentences, unsort
from .packing import Packing, map_chunks, spans


class _LinearEncoder(SentenceEncoder):
    def forward(self, backbone: nn.Module, sentences: Sentences) -> tuple[Tensor, Tensor | None]:
        device = sentences.ids.device
        vectors = torch.zeros(*sentences.mask.shape, self.backbone_size, dtype=sentences.dtype, device=device)
        if sentences.mask.any():
            where = tuple(index.to(device) for index in sentences.mask.nonzero(as_tuple=True))
            vectors = vectors.index_put(where, self.read(reader_for(backbone), sentences).to(vectors.dtype))
        return self.projection(vectors), self.relate(vectors) if reads_relations(self.config) else None

    def read(self, reader: Any, sentences: Sentences) -> Tensor:
        """[sentences in the batch, width]."""
        raise NotImplementedError

    def relate(self, vectors: Tensor) -> Tensor:
        raise NotImplementedError

    def map_groups(self, read: Any, counts: Tensor, lengths: Tensor, device: torch.device) -> Tensor:
        """Join `read(sentence numbers, their packing by group, their packing by sentence)` over groups of `counts`."""
        counts = counts[counts > 0]
        firsts = counts.cumsum(0) - counts
        totals = torch.zeros_like(counts).index_add(0, torch.repeat_interleave(counts), lengths)

        def read_chunk(chunk: Tensor) -> Tensor:
            members = spans(firsts[chunk], counts[chunk])
            return read(members, Packing(totals[chunk], device), Packing(lengths[members], device))

        chunks = self.chunks(totals, device)
        read_order = torch.cat(chunks)
        return unsort(map_chunks(read_chunk, chunks, device), spans(firsts[read_order], counts[read_order]))


class SingleEncoder(_LinearEncoder):
    """RankTxNet and BertSenPD: each sentence alone, and its [CLS] state."""

    def read(self, reader: Any, sentences: Sentences) -> Tensor:
        def read(members: Tensor, _: Packing, packing: Packing) -> Tensor:
            inputs = sentences.ids[packing.send(spans(sentences.starts[members], packing.lengths))]
            states = reader.read(inputs, torch.zeros_like(inputs), packing.send(packing.offsets), packing)
            return states[packing.send(packing.starts)]

        return self.map_groups(read, torch.ones_like(sentences.lengths), sentences.lengths, sentences.ids.device)


class SequenceEncoder(_LinearEncoder):
    """BERT4SO (Zhu et al., 2021): one sequence, with each sentence behind its own [CLS] and segment ids alternating.

    Positions run through the document, which is in canonical order and so says nothing of the true one.

    A sentence's vector is the mean of its states. The paper takes its [CLS] alone, but a pretrained BERT gives every
    [CLS] of a sequence nearly the same state, and a short run never tells them apart.
    """

    def read(self, reader: Any, sentences: Sentences) -> Tensor:
        counts = sentences.mask.sum(1)
        # RoBERTa never uses its first two positions.
        room = getattr(reader.config, "max_position_embeddings", 512) - 2
        kept = torch.cat([share_out(lengths, room) for lengths in sentences.lengths.split(counts.tolist())])
        segments = sentences.mask.nonzero()[:, 1] % 2

        def read(members: Tensor, by_document: Packing, by_sentence: Packing) -> Tensor:
            owners = members[by_sentence.owners]
            # A sentence that is cut still ends in its [SEP].
            offsets = torch.where(
                by_sentence.offsets == kept[owners] - 1, sentences.lengths[owners] - 1, by_sentence.offsets
            )
            send = by_document.send
            inputs = sentences.ids[send(sentences.starts[owners] + offsets)]
            states = reader.read(inputs, send(segments[owners]), send(by_document.offsets), by_document)
            return self.word_attention(by_sentence.pad(states), by_sentence.mask[:, None])[:, 0]

        return self.map_groups(read, counts, kept, sentences.ids.device)


def share_out(lengths: Tensor, room: int) -> Tensor:
    """Cut the longest sentences until all fit.

    >>> share_out(torch.tensor([4, 20, 9]), room=18)
    tensor([4, 7, 7])
    """
    if lengths.sum() <= room:
        return lengths
    if 3 * len(lengths) > room:
        raise ValueError(
            f"A document of {len(lengths)} sentences does not fit in this model's one sequence, which holds "
            f'{room // 3}. Split it, or use a model with another preset, such as "berson-joint".'
        )
    caps = torch.arange(1, int(lengths.max()))
    return lengths.clamp(max=caps[lengths.minimum(caps[:, None]).sum(1) <= room][-1])


class JointEncoder(_LinearEncoder):
    """The backbone reads a document once, as one sequence, and relations are computed from the sentence vectors.

    Positions restart in each sentence, so the input's order is invisible and no document overflows them. The lower
    `shared_layers` read each sentence alone, which is how a word comes to know the sentence that it belongs to.
    """

    def __init__(self, config: BersonConfig, backbone_size: int, hidden_size: int) -> None:
        super().__init__(config, backbone_size, hidden_size, Attention)
        if reads_relations(config):
            self.as_first = nn.Linear(backbone_size, backbone_size)
            self.as_second = nn.Linear(backbone_size, backbone_size, bias=False)
            self.agreement = nn.Linear(backbone_size, backbone_size, bias=False)
            self.relation_norm = nn.LayerNorm(backbone_size)

    def relate(self, vectors: Tensor) -> Tensor:
        first, second = vectors[:, :, None], vectors[:, None]
        relations = self.as_first(first) + self.as_second(second) + self.agreement(first * second)
        return self.relation_norm(functional.gelu(relations))

    def read(self, reader: Any, sentences: Sentences) -> Tensor:
        """Pooled by Eq. 3."""
        source, lengths = sentences.ids, sentences.lengths
        if self.config.shared_layers:
            source = self.read_alone(reader, source, lengths, torch.zeros_like(lengths), torch.zeros_like(lengths))

        def read(members: Tensor, by_document: Packing, by_sentence: Packing) -> Tensor:
            inputs = source.index_select(0, by_document.send(spans(sentences.starts[members], lengths[members])))
            positions = by_document.send(by_sentence.offsets)
            if self.config.shared_layers:
                states = reader.read_upper(inputs, positions, by_document, self.config.shared_layers)
            else:
                states = reader.read(inputs, torch.zeros_like(inputs), positions, by_document)
            return self.word_attention(by_sentence.pad(states), by_sentence.mask[:, None])[:, 0]

        return self.map_groups(read, sentences.mask.sum(1), lengths, sentences.ids.device)

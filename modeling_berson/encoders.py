"""The first slot, which turns tokens into sentence and relation vectors, and the paragraph encoder above it."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from .backbones import LayerReader, Reader, reader_for
from .configuration import BersonConfig
from .decoders import pair_mask
from .packing import MANY_CHUNKS, Packing, map_chunks, plan_chunks, spans

# The default `token_budget`, by whether gradients are kept. A CPU is fastest while a chunk stays in its caches.
_CPU_BUDGET = {False: 2048, True: 3072}
_ACCELERATOR_BUDGET = {False: 32768, True: 8192}
# What training keeps of a token, in numbers for each of a layer's channels.
_KEPT_PER_CHANNEL = 20
# Read alone, a second sentence cannot know the length of the first, so it starts where a typical one would end.
_SECOND_POSITION = 32


@dataclass
class Sentences:
    """A batch's sentences without padding, document after document. Only `ids` and `separator` are on the device."""

    ids: Tensor  # [tokens], each sentence as [CLS] words [SEP]
    lengths: Tensor  # [sentences in the batch]
    mask: Tensor  # [documents, sentences], where they stand
    separator: Tensor  # [0 or 1], what the backbone expects before a pair's second sentence

    @property
    def starts(self) -> Tensor:
        return self.lengths.cumsum(0) - self.lengths


class Attention(nn.Module):
    """Eqs. 3 and 4: a weighted mean, with weights softmax(v · tanh(W h))."""

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__()
        self.projection = nn.Linear(input_size, hidden_size)
        self.scorer = nn.Linear(hidden_size, 1, bias=False)

    def forward(self, items: Tensor, groups: Tensor) -> Tensor:
        """Pool [..., items, width] into [..., groups, width], by a mask [..., groups, items]."""
        items = items.to(self.scorer.weight.dtype)
        scores = self.scorer(torch.tanh(self.projection(items))).mT.float()
        weights = torch.where(groups, scores, torch.finfo(scores.dtype).min).softmax(-1)
        return weights.to(items.dtype) @ items


class SentenceEncoder(nn.Module):
    """`forward(backbone, sentences)` gives two tensors, in which only real sentences and pairs mean anything:

    - x_i [documents, sentences, hidden]
    - C_ij [documents, sentences, sentences, backbone width]
    """

    def __init__(self, config: BersonConfig, backbone_size: int, hidden_size: int) -> None:
        super().__init__()
        self.config = config
        self.backbone_size = backbone_size
        self.word_attention = Attention(backbone_size, hidden_size)
        self.projection = nn.Identity() if backbone_size == hidden_size else nn.Linear(backbone_size, hidden_size)

    def chunks(self, lengths: Tensor, device: torch.device) -> list[Tensor]:
        defaults = _CPU_BUDGET if device.type == "cpu" else _ACCELERATOR_BUDGET
        budget = defaults[torch.is_grad_enabled()]
        if device.type == "cpu" and lengths.sum() > MANY_CHUNKS * budget:
            # Training's larger budget spares recomputation, and here nearly all is recomputed whatever the size.
            budget = defaults[False]
        if device.type == "cuda" and torch.is_grad_enabled():
            backbone: Any = self.config.encoder_config
            kept = _KEPT_PER_CHANNEL * self.backbone_size * backbone.num_hidden_layers
            size = 2 if torch.is_autocast_enabled("cuda") else 4
            # Half of the GPU's memory, since whatever does not fit is computed twice.
            budget = torch.cuda.get_device_properties(device).total_memory // (2 * kept * size)
        return plan_chunks(lengths, self.config.token_budget or budget)

    def read_alone(self, reader: Any, ids: Tensor, lengths: Tensor, segments: Tensor, shifts: Tensor) -> Tensor:
        """The states [tokens, width] after the shared layers, which read each sequence by itself.

        Sequence k has segment id `segments[k]`, and its positions start at `shifts[k]`.
        """
        starts = lengths.cumsum(0) - lengths

        def read(chunk: Tensor) -> Tensor:
            packing = Packing(lengths[chunk], ids.device)
            owners = chunk[packing.owners]
            inputs = ids[packing.send(starts[owners] + packing.offsets)]
            positions = packing.send(shifts[owners] + packing.offsets)
            depth = self.config.shared_layers
            return reader.read_lower(inputs, packing.send(segments[owners]), positions, packing, depth)

        chunks = self.chunks(lengths, ids.device)
        read_order = torch.cat(chunks)
        return _unsort(map_chunks(read, chunks, ids.device), spans(starts[read_order], lengths[read_order]))


class PairEncoder(SentenceEncoder):
    """Section 2.2, the Hierarchical Relational Sentence Encoder: the backbone reads every ordered pair.

    With `shared_layers`, the lower layers instead read each sentence alone, once as a first sentence and once as a
    second, and the pairs are formed from their states.
    """

    def __init__(self, config: BersonConfig, backbone_size: int, hidden_size: int) -> None:
        super().__init__(config, backbone_size, hidden_size)
        self.sentence_attention = Attention(backbone_size, hidden_size)

    def forward(self, backbone: nn.Module, sentences: Sentences) -> tuple[Tensor, Tensor]:
        is_pair = pair_mask(sentences.mask)
        device = sentences.ids.device
        # [documents, i, j, 3, width]: C_ij, then s_i and s_j as pair P_ij sees them.
        grid = self.sentence_attention.scorer.weight.new_zeros(*is_pair.shape, 3, self.backbone_size)
        if is_pair.any():
            document, first, second = where = is_pair.nonzero(as_tuple=True)
            numbers = sentences.mask.flatten().cumsum(0).view_as(sentences.mask) - 1
            pairs = torch.stack([numbers[document, first], numbers[document, second]], dim=1)
            vectors = self._read_pairs(reader_for(backbone), sentences, pairs)
            grid = grid.index_put(tuple(index.to(device) for index in where), vectors.to(grid.dtype))
        relations, as_first, as_second = grid.unbind(3)

        views = torch.cat([as_first, as_second.transpose(1, 2)], dim=2)
        has_view = is_pair.to(device).repeat(1, 1, 2)[:, :, None]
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
        return _unsort(map_chunks(read, chunks, device), torch.cat(chunks))


class JointEncoder(SentenceEncoder):
    """The backbone reads a document once, as one sequence, and relations are computed from the sentence vectors.

    Positions restart in each sentence, so the input's order is invisible and no document overflows them. The lower
    `shared_layers` read each sentence alone, which is how a word comes to know the sentence that it belongs to.
    """

    def __init__(self, config: BersonConfig, backbone_size: int, hidden_size: int) -> None:
        super().__init__(config, backbone_size, hidden_size)
        self.as_first = nn.Linear(backbone_size, backbone_size)
        self.as_second = nn.Linear(backbone_size, backbone_size, bias=False)
        self.agreement = nn.Linear(backbone_size, backbone_size, bias=False)
        self.relation_norm = nn.LayerNorm(backbone_size)

    def forward(self, backbone: nn.Module, sentences: Sentences) -> tuple[Tensor, Tensor]:
        vectors = self.as_first.weight.new_zeros(*sentences.mask.shape, self.backbone_size)
        if sentences.mask.any():
            where = tuple(index.to(vectors.device) for index in sentences.mask.nonzero(as_tuple=True))
            vectors = vectors.index_put(where, self._read_documents(reader_for(backbone), sentences).to(vectors.dtype))
        first, second = vectors[:, :, None], vectors[:, None]
        relations = functional.gelu(self.as_first(first) + self.as_second(second) + self.agreement(first * second))
        return self.projection(vectors), self.relation_norm(relations)

    def _read_documents(self, reader: Any, sentences: Sentences) -> Tensor:
        """[sentences in the batch, width], pooled by Eq. 3."""
        lengths, starts, device = sentences.lengths, sentences.starts, sentences.ids.device
        counts = sentences.mask.sum(1)
        counts = counts[counts > 0]
        first_sentences = counts.cumsum(0) - counts
        document_lengths = torch.zeros_like(counts).index_add(0, torch.repeat_interleave(counts), lengths)
        source = sentences.ids
        if self.config.shared_layers:
            source = self.read_alone(reader, source, lengths, torch.zeros_like(lengths), torch.zeros_like(lengths))

        def read(chunk: Tensor) -> Tensor:
            members = spans(first_sentences[chunk], counts[chunk])
            by_document, by_sentence = Packing(document_lengths[chunk], device), Packing(lengths[members], device)
            inputs = source.index_select(0, by_document.send(spans(starts[members], lengths[members])))
            positions = by_document.send(by_sentence.offsets)
            if self.config.shared_layers:
                states = reader.read_upper(inputs, positions, by_document, self.config.shared_layers)
            else:
                states = reader.read(inputs, torch.zeros_like(inputs), positions, by_document)
            return self.word_attention(by_sentence.pad(states), by_sentence.mask[:, None])[:, 0]

        chunks = self.chunks(document_lengths, device)
        read_order = torch.cat(chunks)
        return _unsort(map_chunks(read, chunks, device), spans(first_sentences[read_order], counts[read_order]))


class ParagraphEncoder(nn.Module):
    """Section 2.3, Eqs. 5 and 6: self-attention among the sentences, with no positions."""

    def __init__(self, config: BersonConfig, hidden_size: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(
                hidden_size, config.num_attention_heads, config.intermediate_size, config.dropout, batch_first=True
            )
            for _ in range(config.num_paragraph_layers)
        )

    def forward(self, sentences: Tensor, mask: Tensor) -> Tensor:
        # An empty document attends to its padding, since a softmax over nothing is NaN.
        hidden = ~mask & mask.any(1, keepdim=True)
        for layer in self.layers:
            sentences = layer(sentences, src_key_padding_mask=hidden)
        return sentences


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


def _unsort(rows: Tensor, origins: Tensor) -> Tensor:
    return rows.index_select(0, origins.argsort().to(rows.device))


def check_backbone(backbone: Any, config: BersonConfig) -> None:
    reader: Reader = reader_for(backbone)
    if config.shared_layers and not isinstance(reader, LayerReader):
        raise ValueError(
            f"A {backbone.config.model_type!r} backbone cannot be split into lower and upper layers. Use BERT, ALBERT, "
            'RoBERTa, XLM-R, DistilBERT or ModernBERT, or preset="berson".'
        )


SENTENCE_ENCODERS = {"pairs": PairEncoder, "shared-pairs": PairEncoder, "joint": JointEncoder}

"""What all that fill the first slot share, and the paragraph encoder above them."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from .backbones import LayerReader, Reader, reader_for
from .configuration import BersonConfig, reads_sentence_vectors
from .packing import MANY_CHUNKS, Packing, map_chunks, plan_chunks, spans

# The default `token_budget`, by whether gradients are kept. A CPU is fastest while a chunk stays in its caches.
_CPU_BUDGET = {False: 2048, True: 3072}
_ACCELERATOR_BUDGET = {False: 32768, True: 8192}
# What training keeps of a token, in numbers for each of a layer's channels.
_KEPT_PER_CHANNEL = 20


@dataclass
class Sentences:
    """A batch's sentences without padding, document after document. Only `ids` and `separator` are on the device."""

    ids: Tensor  # [tokens], each sentence as [CLS] words [SEP]
    lengths: Tensor  # [sentences in the batch]
    mask: Tensor  # [documents, sentences], where they stand
    separator: Tensor  # [0 or 1], what the backbone expects before a pair's second sentence
    dtype: torch.dtype = torch.float32  # of the vectors that are made of them

    @property
    def starts(self) -> Tensor:
        return self.lengths.cumsum(0) - self.lengths

    @property
    def numbers(self) -> Tensor:
        """[documents, sentences], each one's index in `lengths`."""
        return self.mask.flatten().cumsum(0).view_as(self.mask) - 1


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


class Mean(nn.Module):
    """`Attention` with equal weights."""

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__()

    def forward(self, items: Tensor, groups: Tensor) -> Tensor:
        return (groups / groups.sum(-1, keepdim=True).clamp(min=1)).to(items.dtype) @ items


class SentenceEncoder(nn.Module):
    """`forward(backbone, sentences)` gives two tensors, in which only real sentences and pairs mean anything:

    - x_i [documents, sentences, hidden]
    - C_ij [documents, sentences, sentences, backbone width], or None if the decoder reads none
    """

    def __init__(self, config: BersonConfig, backbone_size: int, hidden_size: int, pooling: Any = Mean) -> None:
        super().__init__()
        self.config = config
        self.backbone_size = backbone_size
        self.word_attention = pooling(backbone_size, hidden_size)
        is_projected = backbone_size != hidden_size and reads_sentence_vectors(config)
        self.projection = nn.Linear(backbone_size, hidden_size) if is_projected else nn.Identity()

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
        return unsort(map_chunks(read, chunks, ids.device), spans(starts[read_order], lengths[read_order]))


class RelationEstimate(nn.Module):
    """C_ij from the two sentences' vectors in their context, which come to say where in the text each belongs."""

    def __init__(self, backbone_size: int, hidden_size: int) -> None:
        super().__init__()
        self.projection = nn.Linear(3 * hidden_size, backbone_size)

    @staticmethod
    def features(in_context: Tensor) -> Tensor:
        first, second = torch.broadcast_tensors(in_context[:, :, None], in_context[:, None])
        return torch.cat([first, second, first * second], dim=-1)

    def forward(self, in_context: Tensor) -> Tensor:
        return self.projection(self.features(in_context))


class ParagraphEncoder(nn.Module):
    """Section 2.3, Eqs. 5 and 6: self-attention among the sentences, with no positions."""

    def __init__(self, config: BersonConfig, backbone_size: int, hidden_size: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(
                hidden_size, config.num_attention_heads, config.intermediate_size, config.dropout, batch_first=True
            )
            for _ in range(config.num_paragraph_layers if reads_sentence_vectors(config) else 0)
        )
        self.estimate = RelationEstimate(backbone_size, hidden_size) if config.unread_pairs == "learnt" else None

    def forward(self, sentences: Tensor, mask: Tensor) -> Tensor:
        # An empty document attends to its padding, since a softmax over nothing is NaN.
        hidden = ~mask & mask.any(1, keepdim=True)
        for layer in self.layers:
            sentences = layer(sentences, src_key_padding_mask=hidden)
        return sentences


def unsort(rows: Tensor, origins: Tensor) -> Tensor:
    return rows.index_select(0, origins.argsort().to(rows.device))


def check_backbone(backbone: Any, config: BersonConfig) -> None:
    reader: Reader = reader_for(backbone)
    if config.shared_layers and not isinstance(reader, LayerReader):
        raise ValueError(
            f"A {backbone.config.model_type!r} backbone cannot be split into lower and upper layers. Use BERT, ALBERT, "
            'RoBERTa, XLM-R, DistilBERT or ModernBERT, or preset="berson".'
        )

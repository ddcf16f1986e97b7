"""From tokens to a vector for each sentence, and for each pair if the decoder reads those."""

from collections.abc import Callable, Collection
from typing import ClassVar

import torch
from torch import Tensor, nn
from transformers import AutoModel, PreTrainedConfig, PreTrainedModel, PreTrainedTokenizerBase

from ..backbones.base import LayerReader, Reader, family, reader_for
from ..backbones.packing import MANY_CHUNKS, Packing, map_chunks, plan_chunks, spans
from ..checks import UsageError
from ..configuration import BersonConfig
from ..parts import Part, Sentences, Setting, Vectors
from .pooling import MeanPooling

# The default `token_budget`, by whether gradients are kept. A CPU is fastest while a chunk stays in its caches.
_CPU_BUDGET = {False: 2048, True: 3072}
_ACCELERATOR_BUDGET = {False: 32768, True: 8192}
# What training keeps of a token, in numbers for each of a layer's channels.
_KEPT_PER_CHANNEL = 20
SHARED_LAYERS = Setting(
    None,
    "The number of the backbone's lower layers that read each sentence alone. The default is two thirds of its layers.",
    least=0,
)


class SentenceEncoder(Part):
    """The base class of sentence encoders, which read a batch's sentences with the backbone.

    In the vectors that one returns, the values at padded sentences and pairs have no meaning.
    """

    slot = "sentence_encoder_type"
    gives: ClassVar[Collection[str]] = frozenset({"sentences"})

    def __init__(self, config: BersonConfig) -> None:
        super().__init__(config)
        self.backbone_size: int = config.width("embeddings")
        # The one layer of ours that reads tokens, and so runs in the backbone's precision.
        self.word_attention = self.pooling()
        is_projected = self.backbone_size != config.hidden_size and config.needs("sentences")
        self.projection = nn.Linear(self.backbone_size, config.hidden_size) if is_projected else nn.Identity()

    @classmethod
    def prepare(cls, config: BersonConfig) -> None:
        if getattr(config.backbone, "is_encoder_decoder", False) or not hasattr(config.backbone, "hidden_size"):
            raise UsageError(
                f"This is a {config.backbone.model_type!r} model. The backbone must be a text encoder, like BERT."
            )
        cls.check_sentence_length(config.max_sentence_length, config.backbone)

    @classmethod
    def widths(cls, config: BersonConfig) -> dict[str, int]:
        size = config.backbone.hidden_size
        return {"embeddings": size, "relations": size, "words": getattr(config.backbone, "embedding_size", size)}

    @classmethod
    def new_backbone(cls, config: BersonConfig) -> nn.Module:
        """With random weights."""
        return AutoModel.from_config(config.encoder_config)

    @classmethod
    def backbone_from(
        cls, config: BersonConfig, encoder: PreTrainedModel, tokenizer: Callable[[], PreTrainedTokenizerBase]
    ) -> nn.Module:
        """What a new model keeps of a pretrained encoder."""
        return encoder

    def borrow(self, backbone: PreTrainedModel, tokenizer: Callable[[], PreTrainedTokenizerBase]) -> None:
        """Start a new model's own layers from what its pretrained backbone knows."""

    @classmethod
    def longest_sentence(cls, positions: int) -> int:
        """The word pieces that fit, between [CLS] and [SEP]."""
        return positions - 2

    @classmethod
    def spelling(cls, sentences: list[str]) -> list[str]:
        """Give the text that the tokenizer reads for each sentence of a document. Their order must not matter."""
        return sentences

    @staticmethod
    def shortened(ids: list[int], limit: int) -> list[int]:
        """Keep a sentence's beginning and its end, in at most `limit` word pieces."""
        ending = limit // 4
        return ids if len(ids) <= limit else ids[: limit - ending] + ids[len(ids) - ending :]

    @classmethod
    def check_sentence_length(cls, length: int, backbone: PreTrainedConfig) -> None:
        if length > (longest := cls.longest_sentence(usable_positions(backbone))):
            raise UsageError(
                f"max_sentence_length={length} does not fit in this backbone's positions. Use at most {longest}."
            )

    @property
    def trains_backbone(self) -> bool:
        return True

    def pooling(self) -> nn.Module:
        return MeanPooling()

    def check_length(self, sentences: int) -> None:
        """Refuse a document that has more than it can ever read."""

    def check_backbone(self, backbone: PreTrainedModel) -> None:
        if self.config.shared_layers and not isinstance(reader_for(backbone), LayerReader):
            raise UsageError(
                f"A {backbone.config.model_type!r} backbone cannot be split into lower and upper layers. Use BERT, "
                'ALBERT, RoBERTa, XLM-R, DistilBERT or ModernBERT, or preset="berson".'
            )

    def forward(self, backbone: PreTrainedModel, sentences: Sentences, partners: Tensor | None = None) -> Vectors:
        """Read the sentences. An encoder of pairs reads those in `partners` [documents, i, j], or all without it."""
        raise NotImplementedError

    def chunks(self, lengths: Tensor, device: torch.device) -> list[Tensor]:
        defaults = _CPU_BUDGET if device.type == "cpu" else _ACCELERATOR_BUDGET
        budget = defaults[torch.is_grad_enabled()]
        if device.type == "cpu" and lengths.sum() > MANY_CHUNKS * budget:
            # Training's larger budget spares recomputation, and here nearly all is recomputed whatever the size.
            budget = defaults[False]
        if device.type == "cuda" and torch.is_grad_enabled():
            kept = _KEPT_PER_CHANNEL * self.backbone_size * self.config.backbone.num_hidden_layers
            size = 2 if torch.is_autocast_enabled("cuda") else 4
            # Half of the GPU's memory, since whatever does not fit is computed twice.
            budget = torch.cuda.get_device_properties(device).total_memory // (2 * kept * size)
        return plan_chunks(lengths, self.config.token_budget or budget)

    def read_alone(self, reader: Reader, ids: Tensor, lengths: Tensor, segments: Tensor, shifts: Tensor) -> Tensor:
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


def unsort(rows: Tensor, origins: Tensor) -> Tensor:
    return rows.index_select(0, origins.argsort().to(rows.device))


def usable_positions(backbone: PreTrainedConfig) -> int:
    return family(backbone).max_tokens(backbone)


def prepare_shared_layers(config: BersonConfig) -> None:
    depth = config.backbone.num_hidden_layers
    if config.shared_layers is None:
        config.shared_layers = 2 * depth // 3
    if config.shared_layers >= depth:
        raise UsageError(f"shared_layers must be from 0 to {depth - 1} for this backbone.")

"""The encoder of Re-BART: a document as one sequence, with a marker before each sentence."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from ..checks import UsageError
from ..configuration import BersonConfig
from ..parts import Sentences, Setting, Vectors, reading_order, register
from .base import SentenceEncoder, usable_positions
from .sequence import share_out

_FAMILIES = ("bart", "mbart")
# <s> [shuffled] before the sentences, and [orig] </s> after them.
_FRAME = 4


@register("marked")
class MarkedEncoder(SentenceEncoder):
    """BART's encoder reads `[shuffled] <S0> text <S1> text … [orig]`.

    The added tokens have a table of their own, so the tokenizer is unchanged and no user's text can spell one.
    """

    gives = frozenset({"tokens", "markers"})
    settings = {
        "num_markers": Setting(
            40,
            "The number of sentence markers, which is the maximum number of sentences that the model can order.",
            least=1,
        )
    }
    citation = "Chowdhury et al. (2021)"

    def __init__(self, config: BersonConfig) -> None:
        super().__init__(config)
        # The markers, then [shuffled] and [orig].
        self.added = nn.Embedding(config.num_markers + 2, self.backbone_size)

    @classmethod
    def prepare(cls, config: BersonConfig) -> None:
        if config.backbone.model_type not in _FAMILIES:
            raise UsageError(
                f"This is a {config.backbone.model_type!r} model, and Re-BART needs BART. Use facebook/bart-large."
            )

    @torch.no_grad()
    def borrow(self, backbone: PreTrainedModel, tokenizer: Callable[[], PreTrainedTokenizerBase]) -> None:
        """Marker k starts as the token for the number k, which BART can already copy from its input and write."""
        words, table = tokenizer(), backbone.get_input_embeddings().weight
        for marker, text in enumerate([*range(self.config.num_markers), "shuffled", "original"]):
            pieces = words(f" {text}", add_special_tokens=False).input_ids
            if words.unk_token_id not in pieces:
                self.added.weight[marker] = table[pieces].mean(0)

    def check_length(self, sentences: int) -> None:
        if sentences > self.config.num_markers:
            raise UsageError(
                f"A document has {sentences} sentences, and this model has markers for {self.config.num_markers}. "
                'Split it, raise num_markers in a new model, or use another preset, such as "berson".'
            )

    def forward(self, backbone: PreTrainedModel, sentences: Sentences, partners: Tensor | None = None) -> Vectors:
        """Gives `tokens` [documents, tokens, width], their `token_mask`, and each sentence's vector in `markers`."""
        device, maximum, table = sentences.ids.device, self.config.num_markers, backbone.get_input_embeddings()
        self.check_length(int(sentences.mask.sum(1).max()))
        order = reading_order(sentences.mask, is_training=self.training)
        ids = [self._sequence(sentences, row, order[row]) for row in range(len(order))]
        padded = nn.utils.rnn.pad_sequence(ids, batch_first=True, padding_value=self.config.backbone.pad_token_id)
        mask = (torch.arange(padded.shape[1]) < torch.tensor(list(map(len, ids)))[:, None]).to(device)
        words = table(padded.clamp(min=0))
        added = (self.added((-1 - padded).clamp(min=0)) * getattr(table, "embed_scale", 1)).to(words.dtype)
        inputs = torch.where(padded[..., None] < 0, added, words)
        return Vectors(
            mask=sentences.mask.to(device),
            tokens=backbone.encoder(inputs_embeds=inputs, attention_mask=mask.long()).last_hidden_state,
            token_mask=mask,
            markers=self.added(order.argsort(1).clamp(max=maximum - 1).to(device)),
        )

    def _sequence(self, sentences: Sentences, row: int, order: Tensor) -> Tensor:
        """Added token k is -1 - k. The longest sentences are cut until all fit."""
        config, numbers = self.config.backbone, sentences.numbers[row, order[: int(sentences.mask[row].sum())]]
        # A marker stands in place of a sentence's <s> and </s>.
        lengths = share_out(sentences.lengths[numbers] - 1, usable_positions(config) + 2 - _FRAME)
        new = sentences.ids.new_tensor
        parts = [new([config.bos_token_id, -1 - self.config.num_markers])]
        for marker, (start, length) in enumerate(
            zip(sentences.starts[numbers].tolist(), lengths.tolist(), strict=True)
        ):
            parts += [new([-1 - marker]), sentences.ids[start + 1 : start + length]]
        return torch.cat([*parts, new([-2 - self.config.num_markers, config.eos_token_id])])

"""BERSON: text → tokens → sentence encoder → paragraph encoder → decoder → search → order."""

import os
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, PreTrainedModel
from transformers import initialization as init
from transformers.utils import ModelOutput

from .configuration import BersonConfig, change_encoder_settings, preset_settings
from .decoders import DECODERS, EncodedDocuments
from .encoders import SENTENCE_ENCODERS, ParagraphEncoder, Sentences, check_backbone
from .loading import (
    load_backbone,
    loading,
    public_name,
)
from .pretrained import BersonPreTrainedModel
from .processing import PADDING
from .search import beam_search, follow


@dataclass
class SentenceOrderingOutput(ModelOutput):
    """What a forward pass gives. Sentences are numbered as in the input, and the first three fields need `labels`.

    Args:
        loss: Eq. 16, averaged over the documents.
        log_probability: [documents], of the order in `labels`.
        step_log_probabilities: [documents, steps, sentences], of each sentence coming next along that order.
        pair_logits: [documents, i, j, 2], for sentence i being before or after j.
        sentence_vectors: [documents, sentences, hidden], x_i.
        relations: [documents, i, j, backbone width], C_ij.
    """

    loss: Tensor | None = None
    log_probability: Tensor | None = None
    step_log_probabilities: Tensor | None = None
    pair_logits: Tensor | None = None
    sentence_vectors: Tensor | None = None
    relations: Tensor | None = None


@dataclass
class OrderOutput(ModelOutput):
    """What `order` gives. With `top_k`, both fields have a second dimension of that size, best first.

    Args:
        orders: [documents, sentences], the input index of the sentence at each position, padded with -100.
        log_probabilities: [documents]. Minus infinity marks the rows past a document's last distinct order.
    """

    orders: Tensor | None = None
    log_probabilities: Tensor | None = None


class BersonForSentenceOrdering(BersonPreTrainedModel):
    """BERSON (Cui et al., EMNLP 2020). Its inputs come from `BersonProcessor`."""

    # The loss is a mean already. Otherwise `Trainer` would not divide it by the accumulation steps.
    accepts_loss_kwargs = False
    _supports_sdpa = True

    def __init__(self, config: BersonConfig, backbone: PreTrainedModel | None = None) -> None:
        super().__init__(config)
        self.backbone = backbone or AutoModel.from_config(config.encoder_config)
        if getattr(self.backbone, "pooler", None) is not None:
            # Never used, and a parameter without a gradient stops distributed training.
            self.backbone.pooler = None
        check_backbone(self.backbone, config)
        widths: Any = (self.backbone.config.hidden_size, config.hidden_size)
        self.sentence_encoder = SENTENCE_ENCODERS[config.sentence_encoder_type](config, *widths)
        self.paragraph_encoder = ParagraphEncoder(config, widths[1])
        self.decoder = DECODERS[config.decoder_type](config, *widths)
        self.post_init()

    @classmethod
    def from_encoder_pretrained(
        cls,
        encoder: str | os.PathLike,
        preset: str = "berson",
        *,
        encoder_settings: dict[str, Any] | None = None,
        **settings: Any,
    ) -> "BersonForSentenceOrdering":
        """A model to train: a pretrained backbone in fp32, under new layers with random weights.

        Args:
            encoder: The backbone's folder or Hub id.
            preset: "berson", "berson-shared" or "berson-joint".
            encoder_settings: Changes to the backbone's own config, such as its dropout or `num_hidden_layers`.
            settings: Any field of `BersonConfig`.
        """
        settings = preset_settings(preset, settings)
        with loading(encoder):
            encoder_config = AutoConfig.from_pretrained(encoder)
        if encoder_config.model_type == BersonConfig.model_type:
            raise ValueError(f"{encoder} is a BERSON checkpoint already. Use from_pretrained, or `--model` to train.")
        change_encoder_settings(encoder_config, encoder_settings or {})
        backbone = load_backbone(encoder, encoder_config)
        backbone.config.name_or_path = public_name(encoder)
        model = cls(BersonConfig(encoder_config=backbone.config, **settings), backbone).eval()
        model._source = {"name": encoder}
        return model

    def get_input_embeddings(self) -> nn.Module:
        return self.backbone.get_input_embeddings()

    def set_input_embeddings(self, value: nn.Module) -> None:
        self.backbone.set_input_embeddings(value)

    def activation_checkpointing_enable(self, *args: Any, **kwargs: Any) -> None:
        """Nothing to switch on: whatever exceeds `config.token_budget` is always recomputed in the backward pass."""

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        """PyTorch's own defaults, which scale with a layer's width as the 0.02 of transformers does not."""
        if isinstance(module, nn.LayerNorm):
            return super()._init_weights(module)
        for parameter in module.parameters(recurse=False):
            if parameter.ndim == 1:
                init.zeros_(parameter)
            else:
                init.uniform_(parameter, -(parameter.shape[1] ** -0.5), parameter.shape[1] ** -0.5)

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        sentence_ids: Tensor,
        separator_ids: Tensor,
        labels: Tensor | None = None,
        sentences: Any = None,
    ) -> SentenceOrderingOutput:
        """Encode the documents and, given their true orders, score those.

        Args:
            labels: [documents, sentences], the true orders in the form that `order` returns.
            sentences: Ignored. `Trainer` drops the columns that `forward` does not name, and the collator needs this.
        """
        if self.training and torch.is_grad_enabled():
            # Both describe the weights as they were loaded, whatever loop is now training them.
            self.config.step_temperature, self._card = 1.0, None
        return self._score(*self._encode(input_ids, attention_mask, sentence_ids, separator_ids), labels)

    @torch.no_grad()
    def order(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        sentence_ids: Tensor,
        separator_ids: Tensor,
        *,
        num_beams: int = 16,
        top_k: int | None = None,
    ) -> OrderOutput:
        """Search for each document's most probable order: the counterpart of `generate`.

        Orders that read the same are one result, with their probabilities added and the copies in input order.
        """
        num_beams = check_count("num_beams", num_beams)
        top_k = None if top_k is None else check_count("top_k", top_k)
        documents, shown = self._encode(input_ids, attention_mask, sentence_ids, separator_ids)
        return self._search(documents, shown, sentence_ids, num_beams, top_k)

    def _encode(
        self, input_ids: Tensor, attention_mask: Tensor, sentence_ids: Tensor, separator_ids: Tensor
    ) -> tuple[EncodedDocuments, Tensor]:
        """The documents in canonical order, and the input index [documents, sentences] of each of their sentences.

        Every shuffle of a document thus does the very same arithmetic, so not even rounding can tell them apart.
        """
        mask, shown = sentence_ids != PADDING, canonical_order(sentence_ids)
        rows = torch.arange(len(shown), device=shown.device)[:, None]
        is_token = attention_mask[rows, shown].bool() & mask[..., None]
        # The host needs the lengths to plan the chunks. It waits for the device once a batch, and never for a pair.
        lengths = is_token.sum(-1).cpu()
        batch = Sentences(input_ids[rows, shown][is_token], lengths[lengths > 0], lengths > 0, separator_ids[0])
        vectors, relations = self.sentence_encoder(self.backbone, batch)
        with _full_precision(shown.device):
            dtype = self.decoder.dtype
            vectors, relations = vectors.to(dtype), relations.to(dtype)
            return EncodedDocuments(vectors, relations, self.paragraph_encoder(vectors, mask), mask), shown

    def _score(self, documents: EncodedDocuments, shown: Tensor, labels: Tensor | None) -> SentenceOrderingOutput:
        slots = shown.argsort(1)
        rows = torch.arange(len(slots), device=slots.device)[:, None]
        pairs = (rows[..., None], slots[:, :, None], slots[:, None, :])
        scores = {}
        with _full_precision(slots.device):
            pair_logits = self.decoder.pair_logits(documents)
            if labels is not None:
                truth = slots.gather(1, _complete_labels(labels, documents.mask))
                steps = follow(self.decoder(documents), documents.mask, truth, self.config.step_temperature)
                loss = self.decoder.loss(documents, truth, steps, pair_logits).mean()
                if self.training and slots.shape[1] < 3:
                    # Such short documents leave some weights unused, yet other processes wait for their gradients.
                    loss = loss + sum(parameter.flatten()[0] for parameter in self.parameters()) * 0
                scores = {
                    "loss": loss,
                    "log_probability": steps.gather(2, truth[..., None]).sum((1, 2)),
                    "step_log_probabilities": steps.gather(2, slots[:, None].expand_as(steps)),
                }
        return SentenceOrderingOutput(
            **scores,
            pair_logits=pair_logits[pairs],
            sentence_vectors=documents.sentences[rows, slots],
            relations=documents.relations[pairs],
        )

    def _search(
        self, documents: EncodedDocuments, shown: Tensor, sentence_ids: Tensor, num_beams: int, top_k: int | None = None
    ) -> OrderOutput:
        ids = sentence_ids.gather(1, shown)
        count = top_k or 1
        with _full_precision(shown.device):
            cursor, width = self.decoder(documents), max(num_beams, count)
            found, totals = beam_search(cursor, documents.mask, ids, width, self.config.step_temperature)
        orders = shown[:, None].expand_as(found).gather(2, found)
        orders = orders.masked_fill(~documents.mask[:, None] | totals.isneginf()[..., None], PADDING)
        # Negative padding crops.
        orders = nn.functional.pad(orders, (0, 0, 0, count - totals.shape[1]), value=PADDING)
        totals = nn.functional.pad(totals, (0, count - totals.shape[1]), value=-torch.inf)
        return OrderOutput(orders[:, 0], totals[:, 0]) if top_k is None else OrderOutput(orders, totals)


def canonical_order(sentence_ids: Tensor) -> Tensor:
    return sentence_ids.masked_fill(sentence_ids == PADDING, sentence_ids.shape[1]).argsort(dim=1, stable=True)


def check_count(name: str, value: Any) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be a whole number, not {value!r}.")
    if value < 1:
        raise ValueError(f"{name} must be at least 1, not {value}.")
    return int(value)


def _full_precision(device: torch.device) -> torch.autocast:
    """The layers above the backbone cost next to nothing, and the decoder's running sums need their precision."""
    return torch.autocast(device.type, enabled=False)


def _complete_labels(labels: Any, mask: Tensor) -> Tensor:
    """Check the labels, and extend each order over the padding slots."""
    labels = torch.as_tensor(labels, dtype=torch.long, device=mask.device)
    if labels.ndim != 2 or len(labels) != len(mask):
        raise ValueError(f"labels must have one row a document, {list(mask.shape)}, not shape {list(labels.shape)}.")
    slots = torch.arange(mask.shape[1], device=mask.device)
    fitted = nn.functional.pad(labels, (0, mask.shape[1] - labels.shape[1]), value=PADDING)
    completed = torch.where(mask, fitted, slots)
    wrong = (completed.sort(1).values != slots).any(1) | ((labels != PADDING).sum(1) != mask.sum(1))
    if wrong.any():
        row = int(wrong.nonzero()[0])
        raise ValueError(
            f"labels[{row}] is {labels[row].tolist()}, but must name each of that document's {int(mask[row].sum())} "
            "sentences once, counting from 0, and then be padded with -100."
        )
    return completed

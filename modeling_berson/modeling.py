"""BERSON: text → tokens → sentence encoder → paragraph encoder → decoder → search → order."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, PreTrainedModel
from transformers import initialization as init
from transformers.utils import ModelOutput

from .checks import check_count
from .configuration import BersonConfig, change_encoder_settings, preset_settings, reads_relations
from .constraints import Constraints
from .decoders import EncodedDocuments
from .encoders import ParagraphEncoder, Sentences, check_backbone
from .linear_encoders import JointEncoder, SequenceEncoder, SingleEncoder
from .loading import load_backbone, loading, public_name
from .options import AUTO, Options
from .pair_decoders import PairwiseDecoder, TopologicalDecoder
from .pair_encoder import PairEncoder
from .partners import partner_limit, read_among_partners
from .pointers import PointerDecoder, RelationalPointerDecoder
from .pretrained import BersonPreTrainedModel
from .processing import PADDING
from .ranking import RankingDecoder
from .search import Rules, TextWalk, beam_search, follow

SENTENCE_ENCODERS: dict[str, Any] = {
    **dict.fromkeys(["pairs", "shared-pairs", "mean-pairs"], PairEncoder),
    "joint": JointEncoder,
    "single": SingleEncoder,
    "sequence": SequenceEncoder,
}
DECODERS: dict[str, Any] = {
    "relational-pointer": RelationalPointerDecoder,
    "pointer": PointerDecoder,
    "topological": TopologicalDecoder,
    "pairwise": PairwiseDecoder,
    "ranker": RankingDecoder,
}


@dataclass
class SentenceOrderingOutput(ModelOutput):
    """What a forward pass gives. Sentences are numbered as in the input, and the first three fields need `labels`.

    Args:
        loss: Eq. 16, averaged over the documents.
        log_probability: [documents], of the order in `labels`.
        step_log_probabilities: [documents, steps, sentences], of each sentence coming next along that order.
        pair_logits: [documents, i, j, 2], for sentence i being before or after j. None without a pair head.
        sentence_vectors: [documents, sentences, hidden], x_i.
        relations: [documents, i, j, backbone width], C_ij. None if the decoder reads none.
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
        self.paragraph_encoder = ParagraphEncoder(config, *widths)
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
            preset: The system: "berson", a faster form of it, or one of its rivals. See docs/model.md.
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
        encoded = self._encode(input_ids, attention_mask, sentence_ids, separator_ids, self.config.max_partners)
        return self._score(*encoded, labels)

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
        max_partners: int | str | None = AUTO,
    ) -> OrderOutput:
        """Search for each document's most probable order: the counterpart of `generate`.

        Orders that read the same are one result, with their probabilities added and the copies in input order. In a
        long document, a sentence is paired with at most `max_partners` others: by default the config's number.
        None reads every pair.
        """
        num_beams = check_count("num_beams", num_beams)
        top_k = None if top_k is None else check_count("top_k", top_k)
        max_partners = Options(max_partners=max_partners).max_partners
        documents, shown = self._encode(input_ids, attention_mask, sentence_ids, separator_ids, max_partners)
        return self._search(documents, shown, sentence_ids, num_beams, top_k)

    def _encode(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        sentence_ids: Tensor,
        separator_ids: Tensor,
        max_partners: int | str | None = AUTO,
        required_pairs: Tensor | None = None,
    ) -> tuple[EncodedDocuments, Tensor]:
        """The documents in canonical order, and the input index [documents, sentences] of each of their sentences.

        Every shuffle of a document thus does the very same arithmetic, so not even rounding can tell them apart.
        """
        batch, mask, shown = self._sentences(input_ids, attention_mask, sentence_ids, separator_ids)
        encoder, most = self.sentence_encoder, partner_limit(self.config, max_partners)
        if most is None or mask.shape[1] - 1 <= most:
            return self._contextualise(mask, *encoder(self.backbone, batch)), shown

        @torch.no_grad()
        def rough_order(*parts: Tensor) -> Tensor:
            documents, numbers = self._contextualise(mask, *parts), shown.sort(1).values
            found: Any = self._search(documents, numbers, numbers, num_beams=1)
            return found.orders.where(mask, numbers)

        required = None if required_pairs is None else renumber_pairs(required_pairs, shown.cpu())
        parts = read_among_partners(encoder, self.backbone, batch, most, rough_order, required)
        return self._contextualise(mask, *parts), shown

    def _sentences(
        self, input_ids: Tensor, attention_mask: Tensor, sentence_ids: Tensor, separator_ids: Tensor
    ) -> tuple[Sentences, Tensor, Tensor]:
        """The sentences in canonical order, their mask on the device, and their input indices."""
        mask, shown = sentence_ids != PADDING, canonical_order(sentence_ids)
        rows = torch.arange(len(shown), device=shown.device)[:, None]
        is_token = attention_mask[rows, shown].bool() & mask[..., None]
        # The host needs the lengths to plan the chunks. It waits for the device once a batch, and never for a pair.
        lengths, ids = is_token.sum(-1).cpu(), input_ids[rows, shown][is_token]
        return Sentences(ids, lengths[lengths > 0], lengths > 0, separator_ids[0], self.decoder.dtype), mask, shown

    def _contextualise(
        self, mask: Tensor, vectors: Tensor, relations: Any, compared: Tensor | None = None
    ) -> EncodedDocuments:
        with _full_precision(mask.device):
            vectors = vectors.to(self.decoder.dtype)
            relations = relations.to(vectors.dtype) if reads_relations(self.config) else None
            in_context = self.paragraph_encoder(vectors, mask)
            if compared is not None and self.paragraph_encoder.estimate is not None:
                relations = torch.where(compared[..., None], relations, self.paragraph_encoder.estimate(in_context))
            return EncodedDocuments(vectors, relations, in_context, mask, compared)

    def _score(self, documents: EncodedDocuments, shown: Tensor, labels: Tensor | None) -> SentenceOrderingOutput:
        slots = shown.argsort(1)
        rows = torch.arange(len(slots), device=slots.device)[:, None]
        scores = {}
        with _full_precision(slots.device):
            pair_logits = self.decoder.pair_logits(documents)
            if labels is not None:
                truth = slots.gather(1, _complete_labels(labels, documents.mask))
                steps = follow(self.decoder(documents), documents.mask, truth, self.config.step_temperature)
                loss = self.decoder.loss(documents, truth, steps, pair_logits).mean()
                idle = self if slots.shape[1] < 3 else self.paragraph_encoder.estimate
                if self.training and idle is not None:
                    # Short documents leave some weights unused, yet other processes wait for their gradients.
                    loss = loss + sum(parameter.flatten()[0] for parameter in idle.parameters()) * 0
                scores = {
                    "loss": loss,
                    "log_probability": steps.gather(2, truth[..., None]).sum((1, 2)),
                    "step_log_probabilities": steps.gather(2, slots[:, None].expand_as(steps)),
                }
        return SentenceOrderingOutput(
            **scores,
            pair_logits=None if pair_logits is None else renumber_pairs(pair_logits, slots),
            sentence_vectors=documents.sentences[rows, slots],
            relations=None if pair_logits is None else renumber_pairs(documents.relations, slots),
        )

    def _search(
        self,
        documents: EncodedDocuments,
        shown: Tensor,
        sentence_ids: Tensor,
        num_beams: int,
        top_k: int | None = None,
        constraints: Sequence[Constraints | None] = (),
    ) -> OrderOutput:
        count = top_k or 1
        with _full_precision(shown.device):
            walk = self._walk(documents, shown, sentence_ids)
            found, totals = beam_search(walk, Rules(walk, constraints, shown.argsort(1)), max(num_beams, count))
        orders = shown[:, None].expand_as(found).gather(2, found)
        orders = orders.masked_fill(~documents.mask[:, None] | totals.isneginf()[..., None], PADDING)
        # Negative padding crops.
        orders = nn.functional.pad(orders, (0, 0, 0, count - totals.shape[1]), value=PADDING)
        totals = nn.functional.pad(totals, (0, count - totals.shape[1]), value=-torch.inf)
        return OrderOutput(orders[:, 0], totals[:, 0]) if top_k is None else OrderOutput(orders, totals)

    def _steps(self, documents: EncodedDocuments, shown: Tensor, sentence_ids: Tensor, orders: Tensor) -> Tensor:
        """Each step's log-probability in the texts of `orders` [documents, orders, sentences], which cover padding."""
        with _full_precision(shown.device):
            slots = shown.argsort(1)[:, None].expand_as(orders)
            return self._walk(documents, shown, sentence_ids).along(slots.gather(2, orders))

    def _walk(self, documents: EncodedDocuments, shown: Tensor, sentence_ids: Tensor) -> TextWalk:
        ids = sentence_ids.gather(1, shown)
        return TextWalk(self.decoder(documents), documents.mask, ids, self.config.step_temperature)


def renumber_pairs(pairs: Tensor, numbers: Tensor) -> Tensor:
    """Of [documents, sentences, sentences, ...], the rows and columns `numbers` [documents, sentences]."""
    rows = torch.arange(len(pairs), device=numbers.device)
    return pairs[rows[:, None, None], numbers[:, :, None], numbers[:, None, :]]


def canonical_order(sentence_ids: Tensor) -> Tensor:
    return sentence_ids.masked_fill(sentence_ids == PADDING, sentence_ids.shape[1]).argsort(dim=1, stable=True)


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

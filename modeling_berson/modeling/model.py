"""BERSON: text → tokens → sentence encoder → paragraph encoder → decoder → search → order."""

import itertools
import os
from functools import partial
from typing import Self, cast

import torch
from torch import Tensor, nn
from transformers import AutoConfig, PreTrainedModel
from transformers import initialization as init

from ..backbones.base import family
from ..checks import UsageError, check_count
from ..configuration import UNCALIBRATED, BersonConfig, change_encoder_settings, preset_settings
from ..decoders.base import Decoder
from ..hardware import full_precision
from ..heads.base import Head
from ..inputs.batching import PADDING
from ..inputs.options import AUTO, MAX_BEAMS, CallOptions
from ..paragraph_encoders.base import ParagraphEncoder
from ..parts import PARTS, Part, Sentences, Value, Vectors
from ..persistence.loading import load_backbone, load_tokenizer, loading, public_name
from ..persistence.pretrained import BersonPreTrainedModel
from ..presets import resolve_preset
from ..sentence_encoders.base import SentenceEncoder
from ..sentence_encoders.pairs import PairEncoder, ReadPairs
from ..sparse.reading import SparseReading
from .encoded import Encoded, canonical_order, renumber_pairs
from .outputs import OrderOutput, SentenceOrderingOutput


class BersonForSentenceOrdering(BersonPreTrainedModel):
    """A sentence-ordering model: BERSON (Cui et al., EMNLP 2020), or any other system that its config names.

    Its inputs come from `BersonProcessor`. To order text, the pipeline is simpler and faster.

    >>> from modeling_berson import BersonForSentenceOrdering, BersonProcessor
    >>> model = BersonForSentenceOrdering.from_pretrained("default")
    >>> inputs = BersonProcessor.from_pretrained("default")([["She planted it.", "Mia found a seed."]])
    >>> model.order(**inputs).orders.tolist()
    [[1, 0]]
    """

    # The loss is a mean already. Otherwise `Trainer` would not divide it by the accumulation steps.
    accepts_loss_kwargs = False
    _supports_sdpa = True
    sentence_encoder: SentenceEncoder
    paragraph_encoder: ParagraphEncoder
    decoder: Decoder

    def __init__(self, config: BersonConfig, backbone: PreTrainedModel | None = None) -> None:
        super().__init__(config)
        self.backbone: PreTrainedModel = backbone or _sentence_encoder(config).new_backbone(config)
        if getattr(self.backbone, "pooler", None) is not None:
            # Never used, and a parameter without a gradient stops distributed training.
            self.backbone.pooler = None
        for name, part in zip(("sentence_encoder", "paragraph_encoder", "decoder"), config.parts(), strict=False):
            self.add_module(name, part(config))
        self.sparse = SparseReading(config) if SparseReading in config.parts() else None
        heads = {name: head(config) for name, head in PARTS["head"].items() if head in config.parts()}
        self.heads = nn.ModuleDict(heads)
        self.sentence_encoder.check_backbone(self.backbone)
        self.post_init()

    @classmethod
    def from_encoder_pretrained(
        cls,
        encoder: str | os.PathLike,
        preset: str = "berson",
        *,
        encoder_settings: dict[str, object] | None = None,
        **settings: Value,
    ) -> "BersonForSentenceOrdering":
        """Build a model to train, from a pretrained backbone in fp32 and new layers with random weights.

        Args:
            encoder: The backbone's folder or Hub id.
            preset: The name of the system, which is one of `list_presets()`.
            encoder_settings: Changes to the backbone's own config, such as its dropout or `num_hidden_layers`.
            settings: Other keys of `BersonConfig`.

        Returns:
            The new model, in eval mode.
        """
        preset, settings = resolve_preset(preset, settings)
        settings = preset_settings(preset, settings)
        with loading(encoder):
            encoder_config = AutoConfig.from_pretrained(encoder)
        if encoder_config.model_type == BersonConfig.model_type:
            raise UsageError(f"{encoder} is a BERSON checkpoint already. Use from_pretrained, or `--model` to train.")
        family(encoder_config).check(encoder_config)
        change_encoder_settings(encoder_config, encoder_settings or {})
        config = BersonConfig(encoder_config=encoder_config, preset=preset, **settings)
        backbone = load_backbone(encoder, encoder_config)
        backbone.config.name_or_path = public_name(encoder)
        config.encoder_config = backbone.config
        backbone = _sentence_encoder(config).backbone_from(config, backbone, partial(load_tokenizer, encoder))
        model = cls(config, backbone).eval()
        model.sentence_encoder.borrow(model.backbone, partial(load_tokenizer, encoder))
        model.origin = {"name": encoder}
        return model

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        if not self.sentence_encoder.trains_backbone:
            self.backbone.requires_grad_(False).eval()
        return self

    def get_input_embeddings(self) -> nn.Module:
        return self.backbone.get_input_embeddings()

    def set_input_embeddings(self, value: nn.Module) -> None:
        self.backbone.set_input_embeddings(value)

    def activation_checkpointing_enable(self, *args: object, **kwargs: object) -> None:
        """Nothing to switch on: whatever exceeds `config.token_budget` is always recomputed in the backward pass."""

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        """PyTorch's own defaults, which scale with a layer's width as the 0.02 of transformers does not.

        A layer that needs another start has a method `initialise`.
        """
        if "Norm" in type(module).__name__:
            return super()._init_weights(module)
        if initialise := getattr(module, "initialise", None):
            return initialise()
        for parameter in module.parameters(recurse=False):
            if parameter.ndim < 2:
                init.zeros_(parameter)
            else:
                init.uniform_(parameter, -(bound := parameter[0].numel() ** -0.5), bound)

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        sentence_ids: Tensor,
        separator_ids: Tensor,
        labels: Tensor | None = None,
        sentences: object = None,
        entities: Tensor | None = None,
    ) -> SentenceOrderingOutput:
        """Encode the documents and, if their true orders are given, compute the loss.

        Args:
            input_ids: [documents, sentences, tokens], from `BersonProcessor`.
            attention_mask: [documents, sentences, tokens], likewise.
            sentence_ids: [documents, sentences], likewise.
            separator_ids: [documents, 0 or 1], likewise.
            entities: [documents, sentences, mentions, 3], which the processor gives only to a model that reads them.
            labels: [documents, sentences], the true orders in the form that `order` returns.
            sentences: This is ignored. `Trainer` drops the columns that `forward` does not name, and the collator needs
                this one.

        Returns:
            An output with the system's `sentence_vectors`, `relations` and `pair_logits`, where it has them. With
            labels it adds the `loss`, each true order's `log_probability` [documents], and `step_log_probabilities`
            [documents, steps, sentences].
        """
        if self.training and torch.is_grad_enabled():
            # These describe the weights as they were loaded, whatever loop is now training them.
            self.config.update(UNCALIBRATED)
            self.card = None
            for part in self.parts():
                part.outdate()
        num_beams = None if self.training else self.config.eval_num_beams
        partners = AUTO if num_beams else self.max_partners
        encoded = self.encode(input_ids, attention_mask, sentence_ids, separator_ids, entities, max_partners=partners)
        output = encoded.score(labels)
        if num_beams:
            output["orders"] = encoded.search(num_beams).orders
        return output

    @torch.no_grad()
    def order(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        sentence_ids: Tensor,
        separator_ids: Tensor,
        entities: Tensor | None = None,
        *,
        num_beams: int = 16,
        top_k: int | None = None,
        max_partners: int | str | None = AUTO,
    ) -> OrderOutput:
        """Search for each document's most probable order. This is the counterpart of `generate`.

        Orders that read the same are one result, with their probabilities added and the copies in input order.

        Args:
            input_ids, attention_mask, sentence_ids, separator_ids, entities: The inputs from `BersonProcessor`, as in
                `forward`.
            num_beams: The number of beams in the search.
            top_k: The number of best orders to return for each document.
            max_partners: The maximum number of others with which a sentence is compared. "auto" takes the config's
                number, and None compares every pair.

        Returns:
            An output with `orders` [documents, sentences], which holds input indices and is padded with -100, and
            `log_probabilities` [documents]. With `top_k`, both have a second axis of that length.
        """
        num_beams = check_count("num_beams", num_beams, maximum=MAX_BEAMS)
        top_k = None if top_k is None else check_count("top_k", top_k, maximum=MAX_BEAMS)
        max_partners = CallOptions(max_partners=max_partners).max_partners
        encoded = self.encode(
            input_ids, attention_mask, sentence_ids, separator_ids, entities, max_partners=max_partners
        )
        return encoded.search(num_beams, top_k)

    def encode(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        sentence_ids: Tensor,
        separator_ids: Tensor,
        entities: Tensor | None = None,
        *,
        max_partners: int | str | None = AUTO,
        required_pairs: Tensor | None = None,
    ) -> Encoded:
        """Read the documents once, to search them or to score any number of their orders.

        Args:
            input_ids, attention_mask, sentence_ids, separator_ids, entities: The inputs from `BersonProcessor`, as in
                `forward`.
            max_partners: The maximum number of others with which a sentence is compared, as in `order`.
            required_pairs: [documents, sentences, sentences], a symmetric mask of pairs to read whatever `max_partners`
                is.

        Returns:
            An object whose `search` finds the best orders, and whose `steps` scores given ones.
        """
        if required_pairs is not None:
            required_pairs = renumber_pairs(required_pairs, canonical_order(sentence_ids).cpu())
        sentences = self.canonical_sentences(input_ids, attention_mask, sentence_ids, separator_ids)
        named = self._named(entities, sentence_ids)
        if self.sparse is None:
            vectors = self._in_context(self.sentence_encoder(self.backbone, sentences, None), sentences, named)
        else:
            vectors = self._read_pairs(self.sparse, sentences, named, max_partners, required_pairs)
        return Encoded(self, vectors, sentence_ids)

    def parts(self) -> list[Part]:
        """Give the parts in its three slots, and then those that were added to them."""
        added = [] if self.sparse is None else [self.sparse]
        return [self.sentence_encoder, self.paragraph_encoder, self.decoder, *added, *self.head_parts()]

    def head_parts(self) -> list[Head]:
        return cast(list[Head], list(self.heads.values()))

    @property
    def max_partners(self) -> int | None:
        """How many others a sentence is compared with in training. None is no bound."""
        return None if self.sparse is None else self.config.max_partners

    def _read_pairs(
        self,
        sparse: SparseReading,
        sentences: Sentences,
        named: dict[str, Tensor],
        max_partners: int | str | None,
        required_pairs: Tensor | None,
    ) -> Vectors:
        """Plan and read. In a long document, go on to a rough order, and read the neighbours in that too."""
        encoder = cast(PairEncoder, self.sentence_encoder)
        plan = sparse.plan(sentences, max_partners)

        def in_context(pairs: ReadPairs) -> Vectors:
            return self._in_context(sparse.before_context(encoder.pool(pairs, sentences.mask), plan), sentences, named)

        pairs = sparse.read(encoder, self.backbone, sentences, plan.compared)
        if plan.long:
            with torch.no_grad():
                neighbours = plan.add_neighbours(self._rough_order(in_context(pairs)), required_pairs)
            pairs += sparse.read(encoder, self.backbone, sentences, neighbours)
        return in_context(pairs)

    def _named(self, entities: Tensor | None, sentence_ids: Tensor) -> dict[str, Tensor]:
        """The fields that come from the processor, in canonical order."""
        if not self.config.needs("entities"):
            return {}
        if entities is None:
            raise UsageError("This model reads entities. Pass all that its BersonProcessor gives: model(**inputs).")
        entities = entities.take_along_dim(canonical_order(sentence_ids)[..., None, None], dim=1)
        if not self.config.needs("entity_words"):
            return {"entities": entities}
        return {"entities": entities, "entity_words": self.get_input_embeddings()(entities[..., 2])}

    def canonical_sentences(
        self, input_ids: Tensor, attention_mask: Tensor, sentence_ids: Tensor, separator_ids: Tensor
    ) -> Sentences:
        """Every shuffle of a document gives the same, so not even rounding can tell them apart."""
        input_indices = canonical_order(sentence_ids)
        rows = torch.arange(len(sentence_ids), device=sentence_ids.device)[:, None]
        is_token = attention_mask[rows, input_indices].bool() & (sentence_ids != PADDING)[..., None]
        # The host needs the lengths to plan the chunks. It waits for the device once a batch, and never for a pair.
        lengths, ids = is_token.sum(-1).cpu(), input_ids[rows, input_indices][is_token]
        return Sentences(ids, lengths[lengths > 0], lengths > 0, separator_ids[0], self._upper_dtype())

    def _upper_dtype(self) -> torch.dtype:
        # A `DataParallel` replica has no `parameters()`, but plain attributes.
        attributes = (value for module in self.decoder.modules() for value in vars(module).values())
        weights = itertools.chain(self.decoder.parameters(), attributes, self.paragraph_encoder.parameters())
        return next((weight.dtype for weight in weights if _is_float(weight)), torch.float32)

    def _in_context(self, vectors: Vectors, sentences: Sentences, named: dict[str, Tensor]) -> Vectors:
        """Run the paragraph encoder and then the heads."""
        vectors, dtype = vectors.adding(**named), self._upper_dtype()
        with full_precision(vectors.mask.device):
            floats = {name: field.to(dtype) for name, field in vectors.items() if _is_float(field)}
            vectors = self.paragraph_encoder(vectors.adding(**floats))
            if self.sparse is not None:
                vectors = self.sparse.after_context(vectors)
            for head in self.head_parts():
                vectors = head(self.backbone, sentences, vectors)
        return vectors

    def _rough_order(self, vectors: Vectors) -> Tensor:
        numbers = torch.arange(vectors.mask.shape[1], device=vectors.mask.device).expand_as(vectors.mask)
        return Encoded(self, vectors, numbers).search(num_beams=1)["orders"].where(vectors.mask, numbers)


def _sentence_encoder(config: BersonConfig) -> type[SentenceEncoder]:
    return cast(type[SentenceEncoder], config.parts()[0])


def _is_float(value: object) -> bool:
    return isinstance(value, Tensor) and value.is_floating_point()

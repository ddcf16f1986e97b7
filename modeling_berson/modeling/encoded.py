"""Documents that have been read. Only this knows the input's order, so no part can leak it."""

from collections.abc import Sequence
from typing import cast

import torch
from torch import Tensor
from torch.nn import functional
from transformers import PreTrainedModel

from ..checks import UsageError
from ..decoders.base import precedence_odds
from ..hardware import full_precision, is_autocast
from ..inputs.batching import PADDING
from ..inputs.constraints import Constraints
from ..parts import SLOTS, Cursor, Vectors
from ..search.beam import beam_search
from ..search.cursors import RecordedCursor, SummedCursor
from ..search.rules import Rules
from ..search.walk import TextWalk, follow
from .outputs import OrderOutput, SentenceOrderingOutput


class Encoded:
    """What `model.encode` gives. Its methods number sentences as the input does."""

    def __init__(self, model: PreTrainedModel, vectors: Vectors, sentence_ids: Tensor) -> None:
        self.model, self.vectors, self.sentence_ids = model, vectors, sentence_ids
        # Both [documents, sentences]: from a sentence's place in `vectors` to its place in the input, and back.
        self.input_indices = canonical_order(sentence_ids)
        self.canonical_indices = self.input_indices.argsort(1)

    @property
    def has_costly_beams(self) -> bool:
        """Whether each further order that the decoder follows takes time that is worth saving."""
        return self._margins() is not None

    def reshuffled(self, rows: list[int], sentence_ids: Tensor) -> "Encoded":
        """The documents `rows`, for inputs that hold their sentences in other orders."""
        return Encoded(self.model, Vectors({name: field[rows] for name, field in self.vectors.items()}), sentence_ids)

    @torch.no_grad()
    def search(
        self, num_beams: int = 16, top_k: int | None = None, constraints: Sequence[Constraints | None] = ()
    ) -> OrderOutput:
        """Each document's most probable order, or its `top_k` best."""
        count, input_indices = top_k or 1, self._with_copies_ranked(constraints)
        with full_precision(self.sentence_ids.device):
            walk = self._walk()
            rules = Rules(walk, constraints, input_indices.argsort(1))
            found, totals = beam_search(walk, rules, max(num_beams, count), self._margins(), count)
        orders = input_indices[:, None].expand_as(found).gather(2, found)
        orders = orders.masked_fill(~self.vectors.mask[:, None] | totals.isneginf()[..., None], PADDING)
        # Negative padding crops.
        orders = functional.pad(orders, (0, 0, 0, count - totals.shape[1]), value=PADDING)
        totals = functional.pad(totals, (0, count - totals.shape[1]), value=-torch.inf)
        return OrderOutput(orders[:, 0], totals[:, 0]) if top_k is None else OrderOutput(orders, totals)

    def steps(self, orders: Tensor, *, drop_at: float | None = None) -> Tensor:
        """Each step's log-probability in the texts of `orders` [documents, orders, sentences], which cover padding.

        A decoder whose beams are costly gives up an order whose log-probability falls `drop_at` behind a rival's. That
        order ends in minus infinity.
        """
        margin = drop_at if self.has_costly_beams else None
        with full_precision(orders.device):
            return self._walk().along(self._renumbered(orders), margin)

    def choices(self, orders: Tensor) -> Tensor:
        """Each sentence's log-probability [documents, steps, sentences] of coming next, along one order a document."""
        with full_precision(orders.device):
            choices = self._walk().choices_along(self._renumbered(orders[:, None])[:, 0])
        return choices.gather(2, self.canonical_indices[:, None].expand_as(choices))

    @torch.no_grad()
    def log_probabilities_at(self, orders: Tensor, temperatures: Sequence[float]) -> Tensor:
        """Give [temperatures, documents] for `orders` [documents, sentences], as `search` gives them, from one walk."""
        orders = self._renumbered(_complete_labels(orders, self.vectors.mask)[:, None])
        with full_precision(orders.device):
            cursor = RecordedCursor(self._cursor())
            return torch.stack([self._walk(cursor.rewound(), one).along(orders).sum((1, 2)) for one in temperatures])

    def score(self, labels: Tensor | None = None) -> SentenceOrderingOutput:
        """What `forward` gives: the vectors and, with the true orders, their probability and the loss."""
        vectors, indices = self.vectors, self.canonical_indices
        outputs = {} if labels is None else self._follow(indices.gather(1, _complete_labels(labels, vectors.mask)))
        with full_precision(indices.device):
            if (pair_logits := self.model.decoder.pair_logits(vectors)) is not None:
                outputs["pair_logits"] = renumber_pairs(pair_logits, indices)
        if "sentences" in vectors:
            outputs["sentence_vectors"] = vectors.sentences.take_along_dim(indices[..., None], dim=1)
        if self.model.config.needs("relations"):
            outputs["relations"] = renumber_pairs(vectors.relations, indices)
        return SentenceOrderingOutput(**outputs)

    def pairwise(self, num_beams: int = 16) -> Tensor:
        """[documents, i, j] on the host: the probability that i precedes j, or NaN if they were not compared.

        Without a pair head, it is the share that the orders with i first have among the `num_beams` best.
        """
        if not self.model.decoder.has_pair_head:
            return self._pairwise_of_best_orders(num_beams)
        chances = precedence_odds(self.model.decoder.pair_logits(self.vectors)).cpu().double().sigmoid()
        is_known = self.vectors.get("compared", self.vectors.pair_mask)
        return renumber_pairs(chances.masked_fill(~is_known.cpu(), torch.nan), self.canonical_indices.cpu())

    def belongs(self) -> Tensor | None:
        """[documents, sentences]: the probability that each is from its text at all, if the model has learnt that."""
        odds = self.vectors.get("belongs")
        return None if odds is None else odds.gather(1, self.canonical_indices).sigmoid()

    def _pairwise_of_best_orders(self, count: int) -> Tensor:
        best = self.search(count, top_k=count)
        orders, shares = best["orders"].cpu(), best["log_probabilities"].cpu().double().softmax(-1)
        places = orders.masked_fill(orders == PADDING, orders.shape[-1]).argsort(stable=True)
        chances = sum(
            share[:, None, None] * (at[..., None] < at[:, None])
            for share, at in zip(shares.T, places.unbind(1), strict=True)
        )
        return cast(Tensor, chances).clamp(max=1).masked_fill(~self.vectors.pair_mask.cpu(), torch.nan)

    def _with_copies_ranked(self, constraints: Sequence[Constraints | None]) -> Tensor:
        """`input_indices`, where a sentence's copies follow their rules. By input order, a narrow beam would tell."""
        indices = self.input_indices.clone()
        for row, given in enumerate(constraints):
            if given:
                order = given.canonical_order(self.sentence_ids[row, : len(given.latest)].tolist())
                indices[row, : len(order)] = torch.tensor(order)
        return indices

    def _follow(self, truth: Tensor) -> dict[str, Tensor]:
        model, vectors = self.model, self.vectors
        alone = [part for part in model.parts() if part.learns_alone and model.training]
        if is_walked := (model.decoder.learns_from_steps and not alone) or not model.training:
            with torch.autocast(truth.device.type, enabled=model.decoder.runs_backbone and is_autocast(truth.device)):
                steps = follow(self._cursor(), vectors.mask, truth, model.config.step_temperature)
        else:
            steps = torch.zeros(*truth.shape, truth.shape[1], device=truth.device)
        with full_precision(truth.device):
            loss = torch.stack([part.loss(vectors, truth, steps) for part in alone or model.parts()]).sum(0).mean()
        if model.training:
            # Short documents, stages and added parts leave weights unused, yet other processes await their gradients.
            idle = [model] if alone or truth.shape[1] < 3 or not loss.requires_grad else model.parts()[len(SLOTS) :]
            loss = loss + sum(weight.flatten()[0] for part in idle for weight in part.parameters()) * 0
        if not is_walked:
            return {"loss": loss}
        return {
            "loss": loss,
            "log_probability": steps.gather(2, truth[..., None]).sum((1, 2)),
            "step_log_probabilities": steps.gather(2, self.canonical_indices[:, None].expand_as(steps)),
        }

    def _cursor(self) -> Cursor:
        model, vectors = self.model, self.vectors
        terms = [term for head in model.head_parts() if (term := head.term(model.decoder, vectors)) is not None]
        cursor = model.decoder(model.backbone, vectors)
        return SummedCursor([cursor, *terms]) if terms else cursor

    def _walk(self, cursor: Cursor | None = None, temperature: float | None = None) -> TextWalk:
        ids, temperature = (
            self.sentence_ids.gather(1, self.input_indices),
            temperature or self.model.config.step_temperature,
        )
        return TextWalk(cursor or self._cursor(), self.vectors.mask, ids, temperature)

    def _margins(self) -> Tensor | None:
        return self.model.decoder.beam_margins(self.vectors.mask.sum(1))

    def _renumbered(self, orders: Tensor) -> Tensor:
        """From the input's numbers to the canonical ones, for [documents, orders, sentences]."""
        return self.canonical_indices[:, None].expand_as(orders).gather(2, orders)


def renumber_pairs(pairs: Tensor, numbers: Tensor) -> Tensor:
    """Of [documents, sentences, sentences, ...], the rows and columns `numbers` [documents, sentences]."""
    rows = torch.arange(len(pairs), device=numbers.device)
    return pairs[rows[:, None, None], numbers[:, :, None], numbers[:, None, :]]


def canonical_order(sentence_ids: Tensor) -> Tensor:
    return sentence_ids.masked_fill(sentence_ids == PADDING, sentence_ids.shape[1]).argsort(dim=1, stable=True)


def _complete_labels(labels: Tensor | Sequence[Sequence[int]], mask: Tensor) -> Tensor:
    """Check the labels, and extend each order over the padding slots."""
    labels = torch.as_tensor(labels, dtype=torch.long, device=mask.device)
    if labels.ndim != 2 or len(labels) != len(mask):
        raise UsageError(f"labels must have one row a document, {list(mask.shape)}, not shape {list(labels.shape)}.")
    slots = torch.arange(mask.shape[1], device=mask.device)
    fitted = functional.pad(labels, (0, mask.shape[1] - labels.shape[1]), value=PADDING)
    completed = torch.where(mask, fitted, slots)
    wrong = (completed.sort(1).values != slots).any(1) | ((labels != PADDING).sum(1) != mask.sum(1))
    if wrong.any():
        row = int(wrong.nonzero()[0])
        raise UsageError(
            f"labels[{row}] is {labels[row].tolist()}, but must name each of that document's {int(mask[row].sum())} "
            "sentences once, counting from 0, and then be padded with -100."
        )
    return completed

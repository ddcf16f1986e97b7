"""The second slot: from a document's vectors to a distribution over its next sentence, and to a training loss."""

from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor, nn
from torch.nn import functional

from .configuration import BersonConfig


@dataclass
class EncodedDocuments:
    """What a decoder is given. Padding sentences come last."""

    sentences: Tensor  # [documents, sentences, hidden], x_i
    relations: Tensor  # [documents, sentences, sentences, backbone width], C_ij
    in_context: Tensor  # [documents, sentences, hidden], the paragraph encoder's output
    mask: Tensor  # [documents, sentences], false for padding

    @property
    def pair_mask(self) -> Tensor:
        return pair_mask(self.mask)


def pair_mask(mask: Tensor) -> Tensor:
    """Eq. 1: [documents, sentences, sentences], true for every ordered pair of different sentences."""
    return mask[:, :, None] & mask[:, None, :] & ~torch.eye(mask.shape[1], dtype=torch.bool, device=mask.device)


class Cursor(Protocol):
    """A decoder part of the way through some partial orders, or beams, of each document. It starts with one."""

    def next_logits(self, unplaced: Tensor) -> Tensor:
        """Scores [documents, beams, sentences] for coming next. Only those of `unplaced`, a mask alike, count."""

    def advance(self, parents: Tensor, choices: Tensor) -> None:
        """Make the new beams: beam `parents[d, b]` followed by sentence `choices[d, b]`."""


class Decoder(nn.Module):
    """A decoder's `forward` turns `EncodedDocuments` into a `Cursor`. That is all the search needs of it."""

    @property
    def dtype(self) -> torch.dtype:
        # Not from `parameters()`, which is empty in a `DataParallel` replica.
        return next(module.weight.dtype for module in self.modules() if isinstance(module, nn.Linear))

    def pair_logits(self, documents: EncodedDocuments) -> Tensor:
        """[documents, sentences, sentences, 2]: the row's sentence is before, or after, the column's."""
        raise NotImplementedError

    def loss(self, documents: EncodedDocuments, labels: Tensor, steps: Tensor, pair_logits: Tensor) -> Tensor:
        """Each document's loss, given its true order and `search.follow`'s log-probabilities along it."""
        raise NotImplementedError


class RelationalPointerDecoder(Decoder):
    """Section 2.4: an LSTM pointer whose keys describe a candidate's relations to the placed and unplaced sentences."""

    def __init__(self, config: BersonConfig, relation_size: int, hidden_size: int) -> None:
        super().__init__()
        self.config = config
        self.pair_classifier = nn.Linear(relation_size, 2)  # W_c
        self.lstm = nn.LSTMCell(hidden_size, hidden_size)
        self.query = nn.Linear(hidden_size, hidden_size)  # W_q
        # W_k, split by the part of z(s_c) in Eq. 14 that it multiplies. Being linear, it can be applied to each
        # relation once, before the sums, instead of to the sums at every step of every beam.
        self.sentence_key = nn.Linear(hidden_size, hidden_size, bias=False)
        self.last_key = nn.Linear(relation_size + 2, hidden_size, bias=False)
        self.second_last_key = nn.Linear(relation_size + 2, hidden_size, bias=False)
        self.placed_key = nn.Linear(relation_size + 2, hidden_size, bias=False)
        self.unplaced_key = nn.Linear(relation_size + 2, hidden_size, bias=False)
        self.scorer = nn.Linear(hidden_size, 1, bias=False)  # g

    def pair_logits(self, documents: EncodedDocuments) -> Tensor:
        """Eq. 7, before its softmax."""
        return self.pair_classifier(documents.relations)

    def forward(self, documents: EncodedDocuments) -> Cursor:
        # The Deep Relational Module, Eq. 8.
        pair_relations = torch.cat([documents.relations, self.pair_logits(documents).softmax(-1)], dim=-1)
        return _PointerCursor(self, documents, pair_relations * documents.pair_mask[..., None])

    def loss(self, documents: EncodedDocuments, labels: Tensor, steps: Tensor, pair_logits: Tensor) -> Tensor:
        """Eq. 16. Eq. 15 is divided by the N−1 steps that have a choice, as in the authors' release."""
        true_steps = steps.gather(2, labels[..., None])[..., 0]
        pointer_loss = -true_steps.sum(1) / (documents.mask.sum(1) - 1).clamp(min=1)

        places = labels.argsort(1)
        is_after = (places[:, :, None] > places[:, None, :]).long()
        pair_losses = functional.cross_entropy(pair_logits.float().movedim(-1, 1), is_after, reduction="none")
        return pointer_loss + self.config.pair_loss_weight * mean_where(pair_losses, documents.pair_mask)


class _PointerCursor:
    def __init__(self, decoder: RelationalPointerDecoder, documents: EncodedDocuments, pair_relations: Tensor) -> None:
        self.decoder = decoder
        self.sentences = documents.sentences
        self.rows = torch.arange(len(self.sentences), device=self.sentences.device)[:, None]
        self.sentence_keys = decoder.sentence_key(self.sentences)[:, None]
        # Each [documents, other sentence, candidate, hidden].
        self.last_keys = decoder.last_key(pair_relations)
        self.second_last_keys = decoder.second_last_key(pair_relations)
        self.placed_keys = decoder.placed_key(pair_relations)
        self.unplaced_keys = decoder.unplaced_key(pair_relations).transpose(1, 2)

        # The running sums, each [documents, beams, candidate, hidden].
        self.unplaced_sum = self.unplaced_keys.sum(1, keepdim=True)
        self.placed_sum = self.recent = torch.zeros_like(self.unplaced_sum)
        self.last: Tensor | None = None
        self.num_placed = 0

        weights = documents.mask[..., None]
        paragraph = (documents.in_context * weights).sum(1, keepdim=True) / weights.sum(1, keepdim=True).clamp(min=1)
        self._step(torch.zeros_like(paragraph), paragraph, torch.zeros_like(paragraph))

    def _step(self, sentence: Tensor, hidden: Tensor, cell: Tensor) -> None:
        state = self.decoder.lstm(sentence.flatten(0, 1), (hidden.flatten(0, 1), cell.flatten(0, 1)))
        self.hidden, self.cell = (part.view_as(hidden) for part in state)

    def next_logits(self, unplaced: Tensor) -> Tensor:
        """Eq. 10, with the Ordered Module of Eq. 11 and the Unordered Module of Eq. 13."""
        ordered = self.recent + self.placed_sum / max(self.num_placed, 1)
        unordered = self.unplaced_sum / (unplaced.sum(-1) - 1).clamp(min=1)[..., None, None]
        query = self.decoder.query(self.hidden)[:, :, None]
        return self.decoder.scorer(torch.tanh(query + self.sentence_keys + ordered + unordered))[..., 0]

    def advance(self, parents: Tensor, choices: Tensor) -> None:
        parent, choice = (self.rows, parents), (self.rows, choices)
        self.recent = self.last_keys[choice]
        if self.last is not None:
            self.recent = self.recent + self.second_last_keys[self.rows, self.last[parent]]
        self.placed_sum = self.placed_sum[parent] + self.placed_keys[choice]
        self.unplaced_sum = self.unplaced_sum[parent] - self.unplaced_keys[choice]
        self.last = choices
        self.num_placed += 1
        self._step(self.sentences[choice], self.hidden[parent], self.cell[parent])


def mean_where(values: Tensor, mask: Tensor) -> Tensor:
    """Each document's mean of `values` under `mask`, and zero for a document with none."""
    return values.masked_fill(~mask, 0).flatten(1).sum(1) / mask.flatten(1).sum(1).clamp(min=1)


DECODERS = {"relational-pointer": RelationalPointerDecoder}

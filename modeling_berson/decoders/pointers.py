"""The pointer decoders: an LSTM reads the placed sentences, and points at the next."""

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from ..configuration import BersonConfig
from ..losses.orders import pair_loss
from ..parts import Cursor, Setting, Vectors, register
from .base import Decoder, GlobalPairHead
from .pointing import CandidateKeys, PointerCursor


@register("pointer")
class PointerDecoder(Decoder):
    """The plain pointer of the paper's baselines, whose key is the candidate's vector alone."""

    needs = frozenset({"sentences", "in_context"})
    citation = "Vinyals et al. (2015)"

    def __init__(self, config: BersonConfig) -> None:
        super().__init__(config)
        hidden_size = config.hidden_size
        self.lstm = nn.LSTMCell(hidden_size, hidden_size)
        self.query = nn.Linear(hidden_size, hidden_size)  # W_q
        self.sentence_key = nn.Linear(hidden_size, hidden_size, bias=False)
        self.scorer = nn.Linear(hidden_size, 1, bias=False)  # g

    def forward(self, backbone: PreTrainedModel, vectors: Vectors) -> Cursor:
        return self.start(vectors)

    def start(self, vectors: Vectors) -> PointerCursor:
        return PointerCursor(self, vectors, [CandidateKeys(self.sentence_key, vectors)])


@register("bilinear-pointer")
class BilinearPointerDecoder(Decoder):
    """A pointer that scores a candidate by x · (W h + b)."""

    needs = frozenset({"sentences", "in_context"})
    citation = "Logeswaran et al. (2018)"

    def __init__(self, config: BersonConfig) -> None:
        super().__init__(config)
        self.lstm = nn.LSTMCell(config.hidden_size, config.hidden_size)
        self.query = nn.Linear(config.hidden_size, config.hidden_size)

    def forward(self, backbone: PreTrainedModel, vectors: Vectors) -> Cursor:
        return _BilinearCursor(self, vectors, [])


@register("relational-pointer")
class RelationalPointerDecoder(Decoder):
    """Section 2.4: a pointer whose keys describe a candidate's relations to the placed and unplaced sentences."""

    needs = frozenset({"sentences", "in_context", "relations"})
    learns_from_teacher = True
    settings = {
        "pair_loss_weight": Setting(
            0.2,
            "The weight of the pair classifier's loss, which is α in Eq. 16 of the BERSON paper. Zero gives an "
            "ablation of its Table 5.",
            False,
            least=0,
        ),
        "use_ordered_module": Setting(
            True,
            "Whether the decoder reads a candidate's relations to the sentences that are already placed (Eq. 11 "
            "of the BERSON paper).",
        ),
        "use_unordered_module": Setting(
            True,
            "Whether the decoder reads a candidate's relations to the sentences that are not placed yet (Eq. 13 "
            "of the BERSON paper).",
        ),
        "pair_head": Setting(
            "linear",
            "The classifier of a pair's order. `linear` is Eq. 7 of the BERSON paper. The other is Manku and "
            "Paul's, which also sees the whole document.",
            choices=["linear", "global"],
        ),
    }
    # Over many sentences, a pointer alone chains neighbours well, but is careless of how the chains are joined.
    defaults = {"guide_weight": 4.0}
    citation = "Cui et al. (2020)"

    def __init__(self, config: BersonConfig) -> None:
        super().__init__(config)
        relation_size, hidden_size = config.width("relations"), config.hidden_size
        self.pair_classifier = (
            GlobalPairHead(config) if config.pair_head == "global" else nn.Linear(relation_size, 2)
        )  # W_c
        self.lstm = nn.LSTMCell(hidden_size, hidden_size)
        self.query = nn.Linear(hidden_size, hidden_size)  # W_q
        # W_k, split by the part of z(s_c) in Eq. 14 that it multiplies. Being linear, it can be applied to each
        # relation once, before the sums, instead of to the sums at every step of every beam.
        self.sentence_key = nn.Linear(hidden_size, hidden_size, bias=False)
        if config.use_ordered_module:
            self.last_key = nn.Linear(relation_size + 2, hidden_size, bias=False)
            self.second_last_key = nn.Linear(relation_size + 2, hidden_size, bias=False)
            self.placed_key = nn.Linear(relation_size + 2, hidden_size, bias=False)
        if config.use_unordered_module:
            self.unplaced_key = nn.Linear(relation_size + 2, hidden_size, bias=False)
        self.scorer = nn.Linear(hidden_size, 1, bias=False)  # g

    @property
    def has_pair_head(self) -> bool:
        return self.config.pair_loss_weight > 0

    def pair_logits(self, vectors: Vectors) -> Tensor:
        """Eq. 7, before its softmax."""
        return self.pair_classifier(vectors if self.config.pair_head == "global" else vectors.relations)

    def forward(self, backbone: PreTrainedModel, vectors: Vectors) -> Cursor:
        pair_logits = self.pair_logits(vectors)
        # The Deep Relational Module, Eq. 8.
        pair_relations = torch.cat([vectors.relations, pair_logits.softmax(-1)], dim=-1)
        pair_relations = pair_relations.mul_(vectors.pair_mask[..., None])
        wanted: dict[type, bool] = {
            _OrderedModule: self.config.use_ordered_module,
            _UnorderedModule: self.config.use_unordered_module,
        }
        modules = [module(self, pair_relations) for module in wanted if wanted[module]]
        return PointerCursor(self, vectors, [CandidateKeys(self.sentence_key, vectors), *modules])

    def loss(self, vectors: Vectors, truth: Tensor, steps: Tensor) -> Tensor:
        """Eq. 16."""
        pairs = pair_loss(vectors.mask, truth, self.pair_logits(vectors))
        return super().loss(vectors, truth, steps) + self.config.pair_loss_weight * pairs


# In both modules, keys are [documents, other sentence, candidate, hidden], and running sums are
# [documents, beams, candidate, hidden].


class _OrderedModule:
    """Eq. 11: a candidate's relations to the last two placed sentences, and its mean relation to them all."""

    def __init__(self, decoder: RelationalPointerDecoder, pair_relations: Tensor) -> None:
        self.last_keys = decoder.last_key(pair_relations)
        self.second_last_keys = decoder.second_last_key(pair_relations)
        self.placed_keys = decoder.placed_key(pair_relations)
        self.total = self.recent = torch.zeros_like(self.placed_keys[:, :1])
        self.last: Tensor | None = None
        self.num_placed = 0

    def keys(self, unplaced: Tensor) -> Tensor:
        return self.recent + self.total / max(self.num_placed, 1)

    def advance(self, rows: Tensor, parents: Tensor, choices: Tensor) -> None:
        self.recent = self.last_keys[rows, choices]
        if self.last is not None:
            self.recent = self.recent + self.second_last_keys[rows, self.last[rows, parents]]
        self.total = self.total[rows, parents] + self.placed_keys[rows, choices]
        self.last = choices
        self.num_placed += 1


class _UnorderedModule:
    """Eq. 13: a candidate's mean relation to the other unplaced sentences."""

    def __init__(self, decoder: RelationalPointerDecoder, pair_relations: Tensor) -> None:
        self.unplaced_keys = decoder.unplaced_key(pair_relations).transpose(1, 2)
        self.total = self.unplaced_keys.sum(1, keepdim=True)

    def keys(self, unplaced: Tensor) -> Tensor:
        return self.total / (unplaced.sum(-1) - 1).clamp(min=1)[..., None, None]

    def advance(self, rows: Tensor, parents: Tensor, choices: Tensor) -> None:
        self.total = self.total[rows, parents] - self.unplaced_keys[rows, choices]


class _BilinearCursor(PointerCursor):
    def next_logits(self, unplaced: Tensor) -> Tensor:
        return self.decoder.query(self.hidden) @ self.sentences.mT

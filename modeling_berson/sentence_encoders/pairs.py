"""The sentence encoder that reads two sentences at a time."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from ..backbones.packing import Packing, map_chunks, spans
from ..backbones.readers import Reader, reader_for
from ..configuration import BersonConfig
from ..inputs.options import FEWEST_PARTNERS
from ..losses import RankNet
from ..parts import Partners, Sentences, Setting, Vectors, pair_mask, register
from .base import SHARED_LAYERS, SentenceEncoder, prepare_shared_layers, unsort
from .belonging import BelongingHead, Evidence, gather_evidence
from .partners import PartnerPlan, fill_in
from .places import PlaceEstimate
from .pooling import AttentionPooling, MeanPooling

# For a model that was trained on every pair.
_USUAL_PARTNERS = 32


@dataclass
class ReadPairs:
    """The ordered pairs that have vectors. A list and not a grid, so that its size is in step with what was read."""

    where: Tensor  # [pairs, 3], on the host: the document, i and j
    vectors: Tensor  # [pairs, 3, width]: C_ij, then s_i and s_j as P_ij sees them

    def __add__(self, other: "ReadPairs") -> "ReadPairs":
        return ReadPairs(torch.cat([self.where, other.where]), torch.cat([self.vectors, other.vectors]))


class Reversal(nn.Module):
    """Predicts P_ji's three vectors from P_ij's: the sentences change places, and a linear map corrects that."""

    def __init__(self, backbone_size: int) -> None:
        super().__init__()
        self.correction = nn.Linear(3 * backbone_size, 3 * backbone_size)

    @staticmethod
    def swap(vectors: Tensor) -> Tensor:
        return torch.cat([vectors[:, :1], vectors[:, 1:].flip(1)], dim=1)

    def forward(self, vectors: Tensor) -> Tensor:
        return self.swap(vectors) + self.correction(vectors.flatten(1)).view_as(vectors)


@register("pairs")
class PairEncoder(SentenceEncoder):
    """Section 2.2, the Hierarchical Relational Sentence Encoder: the backbone reads pairs of sentences."""

    gives = frozenset({"sentences", "relations"})
    settings = {
        "pair_directions": Setting(
            "both", "With `one`, a pair is read once, and a linear map predicts its reverse.", choices=["both", "one"]
        ),
        "max_partners": Setting(
            None,
            "How many others a sentence is compared with. Without it, training reads all, and ordering takes 32.",
            False,
            least=FEWEST_PARTNERS,
        ),
        "place_size": Setting(
            0, "The width of a small model of where in a text a sentence belongs; 0 is none.", least=0
        ),
        "belongs_size": Setting(0, "The width of the head that gives `belongs`; 0 is none.", least=0),
    }
    citation = "Cui et al. (2020)"

    def __init__(self, config: BersonConfig) -> None:
        super().__init__(config)
        self.sentence_attention = self.pooling()
        self.reversal = Reversal(self.backbone_size) if config.pair_directions == "one" else None
        self.places = PlaceEstimate(config.width("words"), config.place_size) if config.place_size else None
        self.belonging = BelongingHead(self.backbone_size, config.belongs_size) if config.belongs_size else None

    @classmethod
    def longest_sentence(cls, positions: int) -> int:
        # A pair has up to four special tokens.
        return (positions - 4) // 2

    @property
    def max_partners(self) -> int | None:
        return self.config.max_partners

    def pooling(self) -> nn.Module:
        is_read = self.config.needs("sentences")
        return AttentionPooling(self.backbone_size, self.config.hidden_size) if is_read else MeanPooling()

    def outdate(self) -> None:
        if self.belonging is not None:
            self.belonging.is_fitted.fill_(False)

    def forward(self, backbone: PreTrainedModel, sentences: Sentences, partners: Partners | None = None) -> Vectors:
        pairs, vectors = self.read_and_pool(backbone, sentences, partners)
        if self.belonging is None or not self.belonging.is_fitted:
            return vectors
        return vectors.adding(belongs=self.belonging(self.evidence(backbone, sentences, pairs)))

    def evidence(self, backbone: PreTrainedModel, sentences: Sentences, pairs: ReadPairs) -> Evidence:
        return gather_evidence(backbone.get_input_embeddings(), sentences, pairs.where, pairs.vectors)

    def loss(self, vectors: Vectors, truth: Tensor, steps: Tensor) -> Tensor:
        # Other processes wait for the gradients of every weight.
        idle = self.belonging.parameters() if self.training and self.belonging is not None else ()
        loss = super().loss(vectors, truth, steps) + sum(weight.flatten()[0] for weight in idle) * 0
        if self.places is None:
            return loss
        return loss + RankNet(self.config)(vectors.places.gather(1, truth), vectors.mask)

    def read_and_pool(
        self, backbone: PreTrainedModel, sentences: Sentences, partners: Partners | None
    ) -> tuple[ReadPairs, Vectors]:
        places = {} if self.places is None else {"places": self.places(backbone.get_input_embeddings(), sentences)}
        most = partners.most if partners else None
        if isinstance(most, str):
            most = self.max_partners or _USUAL_PARTNERS
        if partners is None or most is None or sentences.mask.shape[1] - 1 <= most:
            pairs = self.read(backbone, sentences, pair_mask(sentences.mask))
            return pairs, self.pool(pairs, sentences.mask).adding(**places)
        plan = PartnerPlan(sentences, most)
        pairs = self.read(backbone, sentences, plan.compared)
        rough_order = partners.rough_order(self._pool_some(pairs, sentences, plan).adding(**places))
        pairs += self.read(backbone, sentences, plan.add_neighbours(rough_order, partners.required))
        return pairs, self._pool_some(pairs, sentences, plan).adding(**places)

    def _pool_some(self, pairs: ReadPairs, sentences: Sentences, plan: PartnerPlan) -> Vectors:
        vectors, device = self.pool(pairs, sentences.mask), pairs.vectors.device
        vectors = vectors.adding(compared=plan.compared.to(device, copy=True))
        if getattr(self.config, "unread_pairs", None) == "learnt":
            return vectors
        return vectors.adding(relations=fill_in(vectors.relations, vectors.compared, plan.arbitrary.to(device)))

    def read(self, backbone: PreTrainedModel, sentences: Sentences, wanted: Tensor) -> ReadPairs:
        """The pairs of a symmetric mask [documents, i, j]."""
        where = (wanted if self.reversal is None else wanted.triu()).nonzero()
        if not len(where):
            return ReadPairs(where, sentences.ids.new_zeros(0, 3, self.backbone_size, dtype=sentences.dtype))
        if self.reversal is not None and self.training:
            # The canonical direction is fixed by the text, so later epochs would never show the other.
            where = torch.where(torch.rand(len(where), 1) < 0.5, where, _reversed(where))
        pairs = sentences.numbers[where[:, :1], where[:, 1:]]
        read = ReadPairs(where, self._read_pairs(reader_for(backbone), sentences, pairs).to(sentences.dtype))
        return read if self.reversal is None else read + ReadPairs(_reversed(where), self.reversal(read.vectors))

    def pool(self, pairs: ReadPairs, mask: Tensor) -> Vectors:
        """Eq. 4 over each sentence's views, and the relations as a grid, with zeros for the unread."""
        length = mask.shape[1]
        owners = pairs.where[:, :1] * length + pairs.where[:, 1:]
        packing = Packing(owners.flatten().bincount(minlength=mask.numel()), pairs.vectors.device)
        views = pairs.vectors[:, 1:].flatten(0, 1).index_select(0, packing.send(owners.flatten().argsort(stable=True)))
        vectors = self.sentence_attention(packing.pad(views), packing.mask[:, None]).view(*mask.shape, -1)
        relations = pairs.vectors.new_zeros(mask.numel() * length, self.backbone_size)
        relations.index_copy_(0, packing.send(owners[:, 0] * length + pairs.where[:, 2]), pairs.vectors[:, 0])
        grid = relations.view(*mask.shape, length, -1)
        return Vectors(mask=packing.send(mask), sentences=self.projection(vectors), relations=grid)

    def _read_pairs(self, reader: Reader, sentences: Sentences, pairs: Tensor) -> Tensor:
        """Eqs. 2 and 3, from [pairs, 2] sentence numbers to [pairs, 3, width]."""
        count, device = len(sentences.lengths), sentences.ids.device
        source, lengths = _in_both_roles(sentences)
        roles = torch.arange(2).repeat_interleave(count)
        if self.config.shared_layers:
            # Read alone, a second sentence cannot know where the first ends, so it starts where a typical one would.
            shift = min(self.config.second_position, reader.config.max_position_embeddings // 2 - 3)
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
        return unsort(map_chunks(read, chunks, device), torch.cat(chunks))


@register("mean-pairs")
class MeanPairEncoder(PairEncoder):
    """Pairs, with means in place of both attentions."""

    def pooling(self) -> nn.Module:
        return MeanPooling()


@register("shared-pairs")
class SharedPairEncoder(PairEncoder):
    """The lower layers read each sentence alone, as a first and as a second, and pairs are formed from those states."""

    settings = PairEncoder.settings | {
        "shared_layers": SHARED_LAYERS,
        "second_position": Setting(32, "Where the positions of a second sentence start in those layers.", least=0),
    }
    citation = ""

    @classmethod
    def prepare(cls, config: BersonConfig) -> None:
        super().prepare(config)
        prepare_shared_layers(config)


def _reversed(where: Tensor) -> Tensor:
    return where[:, [0, 2, 1]]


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

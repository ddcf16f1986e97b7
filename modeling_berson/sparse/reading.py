"""The step that stands between a model and its encoder of pairs, and estimates whatever that does not read."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from ..checks import UsageError
from ..configuration import BersonConfig
from ..inputs.options import FEWEST_PARTNERS
from ..parts import Addition, Part, Sentences, Setting, Vectors, register
from ..sentence_encoders.pairs import PairEncoder, ReadPairs
from .plan import PartnerPlan

# For a model that was trained on every pair.
_USUAL_PARTNERS = 32


class Reversal(nn.Module):
    """Predicts P_ji's three vectors from P_ij's: the sentences change places, and a linear map corrects that."""

    def __init__(self, backbone_size: int, rank: int | None = None) -> None:
        super().__init__()
        self.narrowing = nn.Linear(3 * backbone_size, rank, bias=False) if rank else None
        self.correction = nn.Linear(rank or 3 * backbone_size, 3 * backbone_size)

    @staticmethod
    def swap(vectors: Tensor) -> Tensor:
        return torch.cat([vectors[:, :1], vectors[:, 1:].flip(1)], dim=1)

    def forward(self, vectors: Tensor) -> Tensor:
        features = vectors.flatten(1) if self.narrowing is None else self.narrowing(vectors.flatten(1))
        return self.swap(vectors) + self.correction(features).view_as(vectors)

    @property
    def matrix(self) -> Tensor:
        """The correction's weights as one square matrix."""
        return self.correction.weight if self.narrowing is None else self.correction.weight @ self.narrowing.weight

    @torch.no_grad()
    def imitate(self, matrix: Tensor, bias: Tensor, vectors: Tensor) -> None:
        """Take this correction, or the one of the layer's own rank that is nearest to it on these pairs' vectors."""
        if self.narrowing is not None:
            changes = vectors.flatten(1).to(matrix) @ matrix.T
            mean = changes.mean(0)
            directions = torch.linalg.eigh(changes.T.cov()).eigenvectors[:, -self.narrowing.out_features :]
            self.narrowing.weight.copy_(directions.T @ matrix)
            matrix, bias = directions, bias + mean - directions @ (directions.T @ mean)
        self.correction.weight.copy_(matrix)
        self.correction.bias.copy_(bias)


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


@register("sparse")
class SparseReading(Addition):
    """Chooses the pairs that an encoder of pairs reads, and stands in for the others. Every such model has it."""

    slot = "reading"
    settings = {
        "pair_directions": Setting(
            "both",
            "Whether each pair is read in `both` orders or in `one`. With `one`, a linear layer predicts the "
            "reverse pair, which halves the cost.",
            choices=["both", "one"],
        ),
        "reversal_rank": Setting(
            None,
            "The rank of the layer that predicts the reverse pair. A low rank makes the checkpoint smaller. By default "
            "the layer has full rank.",
            least=1,
        ),
        "max_partners": Setting(
            None,
            "The maximum number of other sentences with which each sentence is compared. By default, training "
            "compares all pairs, and ordering takes 32.",
            False,
            least=FEWEST_PARTNERS,
        ),
        "unread_pairs": Setting(
            "sampled",
            "What takes the place of a pair that was not read: the mean of a sample of pairs, or a prediction "
            "from the two sentences' vectors.",
            choices=["sampled", "learnt"],
        ),
    }

    def __init__(self, config: BersonConfig) -> None:
        super().__init__(config)
        size = config.width("relations")
        self.reversal = Reversal(size, config.reversal_rank) if config.pair_directions == "one" else None
        self.estimate = RelationEstimate(size, config.width("in_context")) if config.unread_pairs == "learnt" else None

    @classmethod
    def fits(cls, parts: Sequence[type[Part]]) -> bool:
        return issubclass(parts[0], PairEncoder)

    @classmethod
    def prepare(cls, config: BersonConfig) -> None:
        if config.reversal_rank and config.pair_directions != "one":
            raise UsageError('reversal_rank needs pair_directions="one". Set that too, or leave it out.')
        if (config.reversal_rank or 0) > (full := 3 * config.width("relations")):
            raise UsageError(f"reversal_rank must be at most {full} for this backbone, not {config.reversal_rank}.")
        has_context = any("in_context" in part.gives for part in config.parts())
        if config.unread_pairs == "learnt" and not (config.needs("relations") and config.max_partners and has_context):
            raise UsageError(
                'unread_pairs="learnt" needs a decoder that reads pairs, a paragraph encoder, and training that leaves '
                "some pairs unread. Set max_partners too, or leave it out."
            )

    def widen(self) -> None:
        """Give a reversal layer of low rank its full rank, which changes no result."""
        if (narrow := self.reversal) is not None and narrow.narrowing is not None:
            self.reversal = Reversal(self.config.width("relations")).to(narrow.correction.weight)
            self.reversal.correction.load_state_dict({"weight": narrow.matrix, "bias": narrow.correction.bias})
            self.config.reversal_rank = None

    def plan(self, sentences: Sentences, max_partners: int | str | None) -> PartnerPlan:
        """Choose the first pairs to read. "auto" is the model's own number of partners, and None is all."""
        own = self.config.max_partners or _USUAL_PARTNERS
        return PartnerPlan(sentences, own if isinstance(max_partners, str) else max_partners)

    def read(self, encoder: PairEncoder, backbone: PreTrainedModel, sentences: Sentences, wanted: Tensor) -> ReadPairs:
        """Give vectors for the pairs of a symmetric mask [documents, i, j], in both directions."""
        if self.reversal is None:
            return encoder.read(backbone, sentences, wanted.nonzero())
        where = wanted.triu().nonzero()
        if self.training:
            # The canonical direction is fixed by the text, so later epochs would never show the other.
            where = torch.where(torch.rand(len(where), 1) < 0.5, where, _reversed(where))
        read = encoder.read(backbone, sentences, where)
        return read + ReadPairs(_reversed(where), self.reversal(read.vectors))

    def before_context(self, vectors: Vectors, plan: PartnerPlan) -> Vectors:
        """Say which pairs were `compared`, and fill in the others unless they are to be predicted from the context."""
        if not plan.long:
            return vectors
        vectors = vectors.adding(compared=plan.compared.to(vectors.mask.device, copy=True))
        if self.estimate is not None:
            return vectors
        arbitrary = plan.arbitrary.to(vectors.mask.device)
        return vectors.adding(relations=_fill_in(vectors.relations, vectors.compared, arbitrary))

    def after_context(self, vectors: Vectors) -> Vectors:
        if self.estimate is None or "compared" not in vectors:
            return vectors
        estimated = self.estimate(vectors.in_context)
        return vectors.adding(relations=torch.where(vectors.compared[..., None], vectors.relations, estimated))


def _reversed(where: Tensor) -> Tensor:
    return where[:, [0, 2, 1]]


def _fill_in(relations: Tensor, is_read: Tensor, arbitrary: Tensor) -> Tensor:
    """An unread pair is taken for an arbitrary one, shifted by how each of its sentences tends to fare in its role.

    Zeros would be unlike anything that the decoder has seen, and would skew its means.
    """
    sampled, counts = relations * arbitrary[..., None], arbitrary.sum(2).clamp(min=1)[..., None]
    as_first, as_second = sampled.sum(2) / counts, sampled.sum(1) / counts
    typical = sampled.sum((1, 2)) / arbitrary.sum((1, 2)).clamp(min=1)[:, None]
    del sampled
    return torch.where(is_read[..., None], relations, as_first[:, :, None] + (as_second - typical[:, None])[:, None])

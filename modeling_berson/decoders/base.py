"""From a document's vectors to a distribution over its next sentence, and to a training loss."""

from typing import ClassVar

from torch import Tensor, nn
from transformers import PreTrainedModel

from ..configuration import BersonConfig
from ..losses.orders import order_loss
from ..parts import Cursor, Part, Setting, Vectors

EXACT_UP_TO = Setting(
    14,
    "The maximum number of sentences for which the decoder looks ahead exactly. The cost doubles with "
    "each further sentence.",
    False,
    least=1,
    most=20,
)
SHARPNESS = Setting(
    1.0,
    "The factor that turns an order's score into its unnormalised log-probability. If it is too low, the "
    "distribution is flat and the beam search misses the best order.",
    False,
    least=0,
)


class Decoder(Part):
    """The base class of decoders, which score each candidate for the next sentence.

    That is all the search needs, so every decoder supports `top_k`, constraints and `score`.
    """

    slot = "decoder_type"
    # If not, a step of training is spared the walk along the true order, and gives only its loss.
    learns_from_steps: ClassVar[bool] = True
    # If so, it learns from steps, and gives `pair_logits` from relations. Those are what a teacher teaches.
    learns_from_teacher: ClassVar[bool] = False
    # If so, it trains in the run's mixed precision, as the backbone does. Other decoders always run in fp32.
    runs_backbone: ClassVar[bool] = False

    def forward(self, backbone: PreTrainedModel, vectors: Vectors) -> Cursor:
        raise NotImplementedError

    @property
    def has_pair_head(self) -> bool:
        """Whether `pair_logits` is trained."""
        return False

    def beam_margins(self, counts: Tensor) -> Tensor | None:
        """Say how far below the best a beam may fall before the search drops it, if each beam is costly.

        Args:
            counts: [documents], the number of sentences in each.

        Returns:
            [documents], a difference of log-probabilities for each, or None to keep every beam.
        """
        return None

    def pair_logits(self, vectors: Vectors) -> Tensor | None:
        """Give the pair classifier's logits, or None if the decoder has no such classifier.

        Returns:
            [documents, sentences, sentences, 2], the logits of the row's sentence being before, and after, the
            column's.
        """
        return None

    def loss(self, vectors: Vectors, truth: Tensor, steps: Tensor) -> Tensor:
        """Give each document's loss, which by default is the true order's negative log-likelihood per choice."""
        return order_loss(vectors.mask, truth, steps)


class ScoreCursor:
    """A cursor for decoders that give each sentence one score [documents, sentences], which holds at every step.

    This is the Plackett-Luce model, under which the best order is the one that sorts the scores.
    """

    def __init__(self, scores: Tensor) -> None:
        self.scores = scores

    def next_logits(self, unplaced: Tensor) -> Tensor:
        return self.scores[:, None].expand_as(unplaced)

    def advance(self, parents: Tensor, choices: Tensor) -> None:
        """What is placed changes no score."""


class GlobalPairHead(nn.Module):
    """W tanh(U C_ij) + W1 g_i + W2 g_j, where g is a sentence in its context."""

    def __init__(self, config: BersonConfig) -> None:
        super().__init__()
        size = config.width("relations")
        self.local = nn.Sequential(nn.Linear(size, size), nn.Tanh(), nn.Linear(size, 2))
        self.ends = nn.Linear(config.hidden_size, 4, bias=False)

    def forward(self, vectors: Vectors) -> Tensor:
        first, second = self.ends(vectors.in_context).chunk(2, dim=-1)
        return self.local(vectors.relations) + first[:, :, None] + second[:, None]


def precedence_odds(pair_logits: Tensor) -> Tensor:
    """[documents, i, j], the log-odds that i precedes j: the mean of what the pair's two readings say."""
    odds = (pair_logits[..., 0] - pair_logits[..., 1]).float()
    return (odds - odds.mT) / 2

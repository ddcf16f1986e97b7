"""The decoder that gives each sentence a score and sorts by it."""

from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel

from ..configuration import BersonConfig
from ..losses import RankingLoss
from ..parts import PARTS, Cursor, Setting, Vectors, register
from .base import Decoder, ScoreCursor


@register("ranker")
class RankingDecoder(Decoder):
    """A feed-forward network scores each sentence in its context, and the distribution is Plackett-Luce."""

    needs = frozenset({"in_context"})
    settings = {"ranking_loss": Setting("listmle", "What trains a ranker.", False, choices=PARTS[RankingLoss.slot])}
    citation = "Kumar et al. (2020)"

    def __init__(self, config: BersonConfig) -> None:
        super().__init__(config)
        self.hidden = nn.Linear(config.hidden_size, config.hidden_size)
        self.scorer = nn.Linear(config.hidden_size, 1)
        self.ranking_loss = PARTS[RankingLoss.slot][config.ranking_loss](config)

    def scores(self, vectors: Vectors) -> Tensor:
        return self.scorer(functional.gelu(self.hidden(vectors.in_context)))[..., 0].float()

    def forward(self, backbone: PreTrainedModel, vectors: Vectors) -> Cursor:
        return ScoreCursor(self.scores(vectors))

    def loss(self, vectors: Vectors, truth: Tensor, steps: Tensor) -> Tensor:
        return self.ranking_loss(self.scores(vectors).gather(1, truth), vectors.mask) * (vectors.mask.sum(1) > 1)

"""The third slot. Importing a part registers it."""

from .base import Decoder, ScoreCursor
from .pairwise import PairwiseDecoder, TopologicalDecoder
from .pointers import PointerDecoder, RelationalPointerDecoder
from .ranker import RankingDecoder

__all__ = [
    "Decoder",
    "PairwiseDecoder",
    "PointerDecoder",
    "RankingDecoder",
    "RelationalPointerDecoder",
    "ScoreCursor",
    "TopologicalDecoder",
]

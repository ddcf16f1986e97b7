"""What trains a decoder. Importing a ranking loss registers it."""

from .base import RankingLoss
from .listwise import ListMle, ListNet
from .pairwise import LambdaRank, RankNet, RankSvm
from .pointwise import Regression

__all__ = ["LambdaRank", "ListMle", "ListNet", "RankNet", "RankSvm", "RankingLoss", "Regression"]

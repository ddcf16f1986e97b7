"""What trains a decoder. Importing a ranking loss registers it."""

from .base import RankingLoss
from .bayesian import Bpr
from .expected import SoftRank
from .listwise import ListMle, ListNet
from .pairwise import LambdaRank, RankNet, RankSvm
from .pointwise import Regression
from .structured import SvmMap

__all__ = [
    "Bpr",
    "LambdaRank",
    "ListMle",
    "ListNet",
    "RankNet",
    "RankSvm",
    "RankingLoss",
    "Regression",
    "SoftRank",
    "SvmMap",
]

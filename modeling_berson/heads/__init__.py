"""Parts that any system can be given beside its three slots. Importing one registers it."""

from .base import Head
from .belonging import BelongingHead
from .pair_guide import PairGuide
from .places import PlaceHead
from .trend import TrendHead

__all__ = ["BelongingHead", "Head", "PairGuide", "PlaceHead", "TrendHead"]

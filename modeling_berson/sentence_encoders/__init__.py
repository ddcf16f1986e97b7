"""The first slot. Importing a part registers it."""

from .base import SentenceEncoder
from .joint import JointEncoder
from .pairs import PairEncoder
from .sequence import SequenceEncoder
from .single import SingleEncoder

__all__ = ["JointEncoder", "PairEncoder", "SentenceEncoder", "SequenceEncoder", "SingleEncoder"]

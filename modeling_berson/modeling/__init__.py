"""The model, which joins the parts that its config names."""

from .encoded import Encoded
from .model import BersonForSentenceOrdering

__all__ = ["BersonForSentenceOrdering", "Encoded"]

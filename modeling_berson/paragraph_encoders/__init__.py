"""The second slot. Importing a part registers it."""

from .base import ParagraphEncoder
from .transformer import TransformerEncoder

__all__ = ["ParagraphEncoder", "TransformerEncoder"]

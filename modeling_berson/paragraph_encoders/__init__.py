"""The second slot. Importing a part registers it."""

from .attention import AttentionEncoder
from .base import ParagraphEncoder
from .centred import CentredFeatures
from .constraint_graphs import ConstraintGraphEncoder
from .entity_graphs import EntityGraphEncoder
from .recurrent import SequenceLstm
from .transformer import TransformerEncoder

__all__ = [
    "AttentionEncoder",
    "CentredFeatures",
    "ConstraintGraphEncoder",
    "EntityGraphEncoder",
    "ParagraphEncoder",
    "SequenceLstm",
    "TransformerEncoder",
]

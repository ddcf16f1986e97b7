"""The public names. Importing them registers the task and the Auto classes."""

import sys

from .configuration import BersonConfig
from .data import load_documents
from .decoders import Decoder, ScoreCursor, pointers
from .evaluation import ordering_metrics
from .inference.ensemble import order_together
from .losses import RankingLoss
from .modeling import BersonForSentenceOrdering
from .paragraph_encoders import ParagraphEncoder
from .parts import Setting, Vectors, register
from .persistence import card, loading
from .pipelines import SentenceOrderingPipeline
from .presets import list_presets, register_preset
from .processing import BersonProcessor, DataCollatorForSentenceOrdering
from .rankers import Ranker, list_rankers
from .registration import pipeline
from .sentence_encoders import SentenceEncoder

# The examples of release 0.2 import these from the root.
for _module in (card, loading, pointers):
    _name = _module.__name__.rpartition(".")[2]
    sys.modules[f"{__package__}.{_name}"] = _module
    setattr(sys.modules[__package__], _name, _module)

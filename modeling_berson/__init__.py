"""Puts shuffled sentences back in order. Importing this registers the "sentence-ordering" task and the Auto classes."""

import os
import sys

__version__ = "0.3.0"

__all__ = [
    "BersonConfig",
    "BersonForSentenceOrdering",
    "BersonProcessor",
    "DataCollatorForSentenceOrdering",
    "SentenceOrderingPipeline",
    "load_documents",
    "ordering_metrics",
    "pipeline",
]


def _is_the_command() -> bool:
    """Whether this process is `berson` or `python -m modeling_berson`, which import torch only once they need it."""
    program = sys.argv[0] if sys.argv else ""
    if program == "-m":
        return sys.orig_argv[-len(sys.argv)] == __name__
    return os.path.basename(program) in ("berson", "berson.exe")


if not _is_the_command():
    from .configuration import BersonConfig
    from .data import load_documents
    from .evaluation import ordering_metrics
    from .modeling import BersonForSentenceOrdering
    from .pipelines import SentenceOrderingPipeline
    from .processing import BersonProcessor, DataCollatorForSentenceOrdering
    from .registration import pipeline

"""Puts shuffled sentences back in order. Importing this registers the "sentence-ordering" task and the Auto classes."""

from transformers import AutoConfig, AutoModel, pipeline
from transformers.pipelines import PIPELINE_REGISTRY

from .configuration import BersonConfig
from .data import load_documents
from .evaluation import ordering_metrics
from .modeling import BersonForSentenceOrdering
from .pipelines import SentenceOrderingPipeline
from .processing import BersonProcessor, DataCollatorForSentenceOrdering

__version__ = "0.1.0"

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

AutoConfig.register(BersonConfig.model_type, BersonConfig)
AutoModel.register(BersonConfig, BersonForSentenceOrdering)
PIPELINE_REGISTRY.register_pipeline(
    "sentence-ordering", pipeline_class=SentenceOrderingPipeline, pt_model=AutoModel, type="text"
)

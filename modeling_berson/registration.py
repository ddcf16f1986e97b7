"""Importing this makes the model and the "sentence-ordering" task known to transformers."""

import logging

from transformers import AutoConfig, AutoModel
from transformers.pipelines import PIPELINE_REGISTRY

from . import bundled
from .configuration import BersonConfig
from .modeling import BersonForSentenceOrdering
from .pipelines import SentenceOrderingPipeline

AutoConfig.register(BersonConfig.model_type, BersonConfig)
AutoModel.register(BersonConfig, BersonForSentenceOrdering)
PIPELINE_REGISTRY.register_pipeline(
    "sentence-ordering",
    pipeline_class=SentenceOrderingPipeline,
    pt_model=AutoModel,
    default={"model": (bundled.FOLDER, None)},
    type="text",
)
# transformers warns that a default model may change under its user. This one changes only with the package.
logging.getLogger("transformers.pipelines").addFilter(
    lambda record: f"defaulted to {bundled.FOLDER}" not in record.getMessage()
)

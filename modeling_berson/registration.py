"""Importing this makes the model and the "sentence-ordering" task known to transformers."""

import logging
import os
from typing import Any

import transformers
from transformers import AutoConfig, AutoModel
from transformers.pipelines import PIPELINE_REGISTRY

from . import bundled
from .adapters import is_adapter
from .configuration import BersonConfig
from .loading import load_tokenizer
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


def pipeline(task: str | None = None, model: Any = None, *args: Any, **kwargs: Any) -> Any:
    """`transformers.pipeline`, which here also takes `model="default"`, `model="multilingual"` and adapters."""
    if model is not None and task in (None, "sentence-ordering"):
        model = bundled.locate(model)
        if isinstance(model, str | os.PathLike) and is_adapter(model):
            task = "sentence-ordering"
            if len(args) < 2 and kwargs.get("tokenizer") is None:
                kwargs["tokenizer"] = load_tokenizer(model, token=kwargs.get("token"))
    return transformers.pipeline(task, model, *args, **kwargs)

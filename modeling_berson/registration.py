"""Importing this makes the model and the "sentence-ordering" task known to transformers."""

import importlib
import logging
import os
import sys
from pathlib import Path
from typing import Any

import transformers
from torch import nn
from transformers import AutoConfig, AutoModel, AutoProcessor
from transformers.pipelines import PIPELINE_REGISTRY

from . import bundled
from .checks import UsageError
from .configuration import BersonConfig
from .modeling import BersonForSentenceOrdering
from .persistence.adapters import is_adapter
from .persistence.loading import load_tokenizer
from .persistence.lora import merged
from .pipelines import SentenceOrderingPipeline
from .processing import BersonProcessor

AutoConfig.register(BersonConfig.model_type, BersonConfig)
AutoModel.register(BersonConfig, BersonForSentenceOrdering)
AutoProcessor.register(BersonConfig, BersonProcessor)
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


def pipeline(task: str | None = None, model: Any = None, *args: Any, **kwargs: Any) -> transformers.Pipeline:
    """`transformers.pipeline`, which here also takes `model="default"`, `model="multilingual"` and adapters."""
    if model is not None and task in (None, "sentence-ordering"):
        model = merged(model) if isinstance(model, nn.Module) else bundled.locate(model)
        if isinstance(model, str | os.PathLike) and is_adapter(model):
            task = "sentence-ordering"
            if len(args) < 2 and kwargs.get("tokenizer") is None:
                kwargs["tokenizer"] = load_tokenizer(model, token=kwargs.get("token"))
    return transformers.pipeline(task, model, *args, **kwargs)


def import_parts(modules: list[str]) -> None:
    """Import users' modules, each a name or a .py file. The command does not have the working folder on its path."""
    for module in modules:
        path = Path(module)
        folder, name = (path.resolve().parent, path.stem) if path.suffix == ".py" else (Path.cwd(), module)
        sys.path.append(str(folder))
        try:
            importlib.import_module(name)
        except ModuleNotFoundError as error:
            if not f"{name}.".startswith(f"{error.name}."):
                raise
            raise UsageError(f"There is no module {module} to import. Name its .py file.") from None

"""Importing this makes the model and the "sentence-ordering" task known to transformers."""

import contextlib
import importlib
import logging
import os
import sys
from pathlib import Path
from typing import Any

import transformers
from torch import nn
from transformers import AutoConfig, AutoModel, AutoProcessor, PreTrainedConfig
from transformers.pipelines import PIPELINE_REGISTRY

from . import bundled
from .checks import UsageError
from .configuration import BersonConfig
from .modeling import BersonForSentenceOrdering
from .persistence.loading import access_options, hub_options, load_tokenizer, loading
from .persistence.lora import merged, peft_base
from .pipelines import SentenceOrderingPipeline
from .processing import BersonProcessor

AutoConfig.register(BersonConfig.model_type, BersonConfig)
AutoModel.register(BersonConfig, BersonForSentenceOrdering)
AutoProcessor.register(BersonConfig, BersonProcessor)
PIPELINE_REGISTRY.register_pipeline(
    "sentence-ordering",
    pipeline_class=SentenceOrderingPipeline,
    pt_model=AutoModel,
    default={"model": (bundled.UNNAMED, None)},
    type="text",
)
# transformers warns that a default model may change under its user. This one changes only with the package.
logging.getLogger("transformers.pipelines").addFilter(
    lambda record: f"defaulted to {bundled.FOLDER}" not in record.getMessage()
)


def pipeline(task: str | None = None, model: Any = None, *args: Any, **kwargs: Any) -> transformers.Pipeline:
    """Build a pipeline, as `transformers.pipeline` does, but also from an adapter or a checkpoint of the package.

    >>> orderer = pipeline("sentence-ordering", model="default")
    >>> orderer("She planted it. Mia found a seed.")["order"]
    [1, 0]

    Args:
        task: The task, which is "sentence-ordering" for this package's models.
        model: A model, its folder, its Hub id, or "default", "large" or "multilingual". With none, English documents go
            to "default", and all others to "multilingual".
        kwargs: The options of `transformers.pipeline` and of `SentenceOrderingPipeline`.

    Returns:
        A `SentenceOrderingPipeline`, or for another task the pipeline of transformers.
    """
    if model is not None and task in (None, "sentence-ordering"):
        model = merged(model) if isinstance(model, nn.Module) else bundled.locate(model)
        options = {**kwargs.get("model_kwargs", {}), **kwargs}
        access = access_options(options)
        if task is None and _is_ours(model, hub_options(options) | access):
            task = "sentence-ordering"
        if task and isinstance(model, str | os.PathLike):
            where = hub_options(options) | access
            with loading(model):
                # A damaged config would make transformers fail obscurely, or offer to run the checkpoint's code.
                if not peft_base(model, **where):
                    BersonConfig.from_pretrained(model, **where)
            if len(args) < 2 and kwargs.get("tokenizer") is None:
                kwargs["tokenizer"] = load_tokenizer(model, **where)
    return transformers.pipeline(task, model, *args, **kwargs)


def _is_ours(model: Any, options: dict[str, Any]) -> bool:
    """The Hub has no tag for this task, so `transformers.pipeline` cannot infer it."""
    if isinstance(model, str | os.PathLike):
        with contextlib.suppress(OSError):
            return PreTrainedConfig.get_config_dict(model, **options)[0].get("model_type") == BersonConfig.model_type
    return isinstance(model, BersonForSentenceOrdering)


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

"""Loads weights whole or not at all. Left alone, transformers fills any gap with random numbers and only logs it."""

import contextlib
import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import AutoModel, AutoTokenizer, PreTrainedConfig, PreTrainedModel

_TOKENIZER_FILES = ("tokenizer*", "vocab*", "*.model")


@contextlib.contextmanager
def loading(name: Any) -> Iterator[None]:
    """Say plainly why a model cannot be opened."""
    folder = Path(str(name))
    if folder.is_dir() and not (folder / "config.json").exists() and not any(folder.glob("*/config.json")):
        raise ValueError(f"{name} has no config.json, so it holds no model. Name the folder that one was saved in.")
    # The library's report would list the pretraining heads, which are dropped on purpose.
    logger = logging.getLogger("transformers.modeling_utils")
    logger.addFilter(_is_not_load_report)
    try:
        yield
    except SafetensorError as error:
        raise ValueError(f"The weights file of {name} is damaged ({error}). Copy or download it again.") from None
    except OSError as error:
        if folder.exists():
            raise
        reason = str(error).splitlines()[0]
        raise OSError(
            f"{name} is no folder here, and could not be had from the Hub. Check the name. {reason}"
        ) from error
    finally:
        logger.removeFilter(_is_not_load_report)


def load_backbone(name: str | os.PathLike, config: PreTrainedConfig) -> PreTrainedModel:
    if getattr(config, "is_encoder_decoder", False) or not hasattr(config, "hidden_size"):
        raise ValueError(f"{name} is a {config.model_type!r} model. The backbone must be a text encoder, like BERT.")
    with loading(name):
        backbone, report = AutoModel.from_pretrained(
            name, config=config, dtype=torch.float32, output_loading_info=True, ignore_mismatched_sizes=True
        )
    missing = [key for key in report["missing_keys"] if "pooler" not in key]
    check_loading(name, {"missing_keys": missing, "mismatched_keys": report["mismatched_keys"]})
    return backbone


def load_tokenizer(name: Any) -> Any:
    folder = Path(str(name))
    if folder.is_dir() and not any(file for pattern in _TOKENIZER_FILES for file in folder.glob(pattern)):
        raise ValueError(f"{name} has no tokenizer. Save one there with tokenizer.save_pretrained.")
    return AutoTokenizer.from_pretrained(name)


def check_loading(name: Any, report: dict[str, Any]) -> None:
    for kind in ("missing", "mismatched", "unexpected"):
        if keys := sorted(key if isinstance(key, str) else key[0] for key in report.get(f"{kind}_keys", ())):
            raise ValueError(
                f"The weights of {name} do not match its config: {len(keys)} are {kind}, such as {keys[0]}. Load it "
                "with the settings that it was saved with. For a new model on a pretrained encoder, use "
                "BersonForSentenceOrdering.from_encoder_pretrained."
            )


def _is_not_load_report(record: logging.LogRecord) -> bool:
    return "LOAD REPORT" not in record.getMessage()

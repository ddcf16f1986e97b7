"""`pipeline("sentence-ordering")`."""

import itertools
import math
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypedDict

import torch
from transformers import Pipeline

from .batching import batches
from .configuration import NOT_A_CHECKPOINT, check_names
from .inference import resolve_dtype, tuned_copy
from .modeling import BersonForSentenceOrdering, check_count
from .processing import BersonProcessor, as_sentences, is_unreadable
from .saving import staging


class Ordering(TypedDict):
    """`order[k]` is the input index of the sentence at position k, and `score` the probability of that text."""

    order: list[int]
    sentences: list[str]
    score: float
    log_probability: float


class SentenceOrderingPipeline(Pipeline):
    """Puts the sentences of a document, or of many, in order.

    It runs a copy of the model's weights, made when it is built and tuned for the device. The model passed in is never
    changed, and later changes to it need a new pipeline.

    Args:
        dtype: "auto" is half precision where the hardware has it. "float32" is the exact path.
        backend: "torch", or "int8" to run the backbone in 8 bits on a CPU, which needs the `int8` extra.
        kwargs: `device`, and defaults for the options of `__call__`.
    """

    _load_tokenizer = True
    _load_processor = _load_image_processor = _load_video_processor = _load_feature_extractor = False

    def __init__(
        self, model: Any, tokenizer: Any = None, *, dtype: Any = "auto", backend: str = "torch", **kwargs: Any
    ) -> None:
        if not isinstance(model, BersonForSentenceOrdering):
            found = getattr(getattr(model, "config", None), "model_type", type(model).__name__)
            raise ValueError(NOT_A_CHECKPOINT.format(found=found))
        if tokenizer is None:
            raise ValueError("The pipeline needs the model's tokenizer: pass tokenizer=... beside model=....")
        super().__init__(_StaysPut(model, kwargs.get("device")), tokenizer, **({"task": "sentence-ordering"} | kwargs))
        self.model = model
        self._dtype = resolve_dtype(dtype, self.device, backend)
        self._backend = backend
        self._tuned = tuned_copy(model, self.device, self._dtype, backend)
        self._processor = BersonProcessor(tokenizer, self._tuned.config)

    def __getstate__(self) -> dict[str, Any]:
        # Packed and compiled weights cannot be pickled, as a pool of workers needs, but they can be made again.
        return {name: value for name, value in vars(self).items() if name != "_tuned"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._tuned = tuned_copy(self.model, self.device, self._dtype, self._backend)

    @property
    def dtype(self) -> Any:
        return self._dtype

    def __call__(self, inputs: Any, *, batch_size: int | None = None, **options: Any) -> Any:
        """Order one document or many.

        Args:
            inputs: A document is a list of sentences, or `{"sentences": [...]}`, and gives an `Ordering`. A list of
                documents gives a list. A generator, a `Dataset` or one of its columns gives an iterator.
            batch_size: The most documents in a batch. By default their lengths decide.
            options: `num_beams`, 16 by default. `top_k`, for a list of the best distinct orders in place of a result.
        """
        options = self._forward_params | self._sanitize_parameters(**options)[1]
        batch_size = self._batch_size if batch_size is None else batch_size
        batch_size = None if batch_size is None else check_count("batch_size", batch_size)
        if isinstance(inputs, str | bytes | Mapping) or not isinstance(inputs, Iterable):
            return next(self._stream([_document(inputs, "The input")], batch_size, options))
        # Arrays and Series have `tolist`.
        if not isinstance(inputs, list | tuple) and not hasattr(inputs, "tolist"):
            return self._stream(inputs, batch_size, options)
        items = list(inputs)
        if any(isinstance(item, Iterable) and not isinstance(item, str | bytes) for item in items):
            # Checked first, so that a bad document does not waste the work on those before it.
            documents = [_document(item, f"Document {index}") for index, item in enumerate(items)]
            return list(self._stream(documents, batch_size, options))
        return next(self._stream([as_sentences(items, "The input")], batch_size, options))

    def _stream(self, inputs: Iterable[Any], batch_size: int | None, options: dict[str, Any]) -> Iterator[Any]:
        documents = (_document(item, f"Document {index}") for index, item in enumerate(inputs))
        return itertools.chain.from_iterable(
            self.postprocess(self.forward(self.preprocess(batch), **options))
            for batch in batches(documents, batch_size)
        )

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        check_names(options, ["num_beams", "top_k"], "option")
        if options.get("num_beams", 1) is None:
            del options["num_beams"]
        return {}, {name: value if value is None else check_count(name, value) for name, value in options.items()}, {}

    def preprocess(self, documents: list[list[str]]) -> dict[str, Any]:
        tensors = self._processor(documents)
        unknown = self.tokenizer.unk_token_id
        suspects = itertools.compress(documents, [unknown is not None and unknown in ids for ids in tensors.input_ids])
        if any(is_unreadable(document, self.tokenizer) for document in suspects):
            warnings.warn(
                "This model's tokenizer cannot read most of a document's text, so its order means nothing. Use a model "
                "for that language, or train one: berson train --encoder FacebookAI/xlm-roberta-base --data YOURS.",
                stacklevel=1,
            )
        return {"documents": documents, "tensors": tensors}

    def _forward(self, batch: dict[str, Any], **options: Any) -> dict[str, Any]:
        return {"documents": batch["documents"], **self._tuned.order(**batch["tensors"], **options)}

    def postprocess(self, outputs: dict[str, Any]) -> list[Ordering | list[Ordering]]:
        found = zip(
            outputs["documents"], outputs["orders"].tolist(), outputs["log_probabilities"].tolist(), strict=True
        )
        if outputs["orders"].ndim == 2:
            return [_ordering(*result) for result in found]
        return [
            [_ordering(document, *result) for result in zip(orders, totals, strict=True) if result[1] != -math.inf]
            for document, orders, totals in found
        ]

    def save_pretrained(self, save_directory: str | os.PathLike, **kwargs: Any) -> None:
        """Save the model and its tokenizer: both, or neither if it is interrupted."""
        if kwargs.get("push_to_hub"):
            kwargs.setdefault("repo_id", Path(save_directory).resolve().name)
        with staging(save_directory) as folder:
            self.tokenizer.save_pretrained(folder)
            self.model.save_pretrained(folder, **kwargs)

    def push_to_hub(self, repo_id: str, **options: Any) -> Any:
        """Upload the weights, config, tokenizer, card and code, in one commit."""
        return self.model.push_to_hub(repo_id, tokenizer=self.tokenizer, **options)


class _StaysPut:
    """Stands in for the model while `Pipeline.__init__` chooses a device, which it would move the model to."""

    def __init__(self, model: BersonForSentenceOrdering, asked: Any) -> None:
        # Among several processes, `Pipeline` takes the model's device in place of the one that was asked for.
        is_accelerator_index = isinstance(asked, int) and asked >= 0 and torch.accelerator.is_available()
        is_named = isinstance(asked, str | torch.device)
        self.device = torch.device(asked) if is_named or is_accelerator_index else model.device

    def to(self, device: Any) -> None:
        pass


def _document(item: Any, name: str) -> list[str]:
    if isinstance(item, Mapping) and (item.get("fixed") or item.get("before")):
        raise ValueError(f'{name} has "fixed" or "before", but the search takes no constraints. Remove them.')
    return as_sentences(item, name)


def _ordering(sentences: list[str], order: list[int], log_probability: float) -> Ordering:
    if math.isnan(log_probability):
        raise ValueError('The model\'s output is not a number. Try dtype="float32", or else train it at a lower rate.')
    order = order[: len(sentences)]
    return {
        "order": order,
        "sentences": [sentences[index] for index in order],
        "score": math.exp(log_probability),
        "log_probability": log_probability,
    }

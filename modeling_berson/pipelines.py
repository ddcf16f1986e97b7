"""`pipeline("sentence-ordering")`."""

import copy
import dataclasses
import functools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, ClassVar, cast, overload

import torch
from huggingface_hub import CommitInfo
from torch.utils.data import DataLoader
from transformers import Pipeline, PreTrainedTokenizerBase

from .checks import Name, UsageError, UsageTypeError
from .configuration import NOT_A_CHECKPOINT
from .inference.critic import CANDIDATES, Critic
from .inference.notes import READ, annotate, notes_on, warn_of_cuts
from .inference.routing import MULTILINGUAL, Router
from .inference.runtime import Runtime
from .inference.tasks import Insertion, Ordering, OrderScore, Repair, Task, insert, order, repair, score
from .inputs.batching import WIDE_BEAM, batches
from .inputs.documents import Document, is_dataset, read_inputs
from .inputs.options import MAX_BEAMS, CallOptions
from .modeling.model import BersonForSentenceOrdering
from .persistence.loading import check_tokenizer
from .persistence.lora import merged
from .persistence.saving import staging

# One document, in its plainest forms.
Text = str | list[str]


class SentenceOrderingPipeline(Pipeline):
    """Puts the sentences of a document, or of many, in order.

    It runs a copy of the model's weights, made when it is built and tuned for the device. The model passed in is never
    changed, and later changes to it need a new pipeline. Adapters of peft are merged, in a copy.

    Args:
        model: A `BersonForSentenceOrdering`.
        tokenizer: The model's tokenizer.
        dtype: The backbone's number type. "auto" is half precision where the hardware has it, and "float32" is exact.
        backend: "torch", or "int8" to run the backbone in 8 bits on a CPU, which needs the `int8` extra. "auto" takes
            that where it is installed and is the fastest, if the model's config allows it.
        critic: The folder or Hub id of a causal language model, which reranks the best few orders of a call.
        kwargs: `device`, and defaults for the options of `__call__`.
    """

    # Importing `drafts.review` sets this. That code does not travel with a checkpoint as this does.
    reviewer: ClassVar[Callable[..., list] | None] = None
    _load_tokenizer = True
    _load_processor = _load_image_processor = _load_video_processor = _load_feature_extractor = False

    def __init__(
        self,
        model: torch.nn.Module,
        tokenizer: PreTrainedTokenizerBase | None = None,
        *,
        dtype: str | torch.dtype | None = "auto",
        backend: str = "auto",
        critic: Name | None = None,
        **kwargs: Any,
    ) -> None:
        model = merged(model) if isinstance(model, torch.nn.Module) else model
        if not isinstance(model, BersonForSentenceOrdering):
            found = getattr(getattr(model, "config", None), "model_type", type(model).__name__)
            raise UsageError(NOT_A_CHECKPOINT.format(found=found))
        if tokenizer is None:
            raise UsageError("The pipeline needs the model's tokenizer: pass tokenizer=... beside model=....")
        # `transformers.pipeline` uses this, and passes it on as well.
        kwargs.pop("local_files_only", None)
        super().__init__(_StaysPut(model, kwargs.get("device")), tokenizer, **({"task": "sentence-ordering"} | kwargs))
        self.model = model
        check_tokenizer(tokenizer, model)
        self.runtime = Runtime(model, tokenizer, self.device, dtype, backend)
        self.router = Router(self.runtime, dtype, backend)
        # Made now, so that later changes to the model do not reach the pipeline.
        _ = self.runtime.model
        self._critic = None if critic is None else Critic(critic, self.device, self.dtype)

    @property
    def dtype(self) -> torch.dtype:
        return self.runtime.dtype

    @overload
    def __call__(self, inputs: Text, *, top_k: None = None, **options: Any) -> Ordering: ...

    @overload
    def __call__(self, inputs: Any, **options: Any) -> Any: ...

    def __call__(self, inputs: Any, **options: Any) -> Any:
        """Order one document or many.

        >>> from transformers import pipeline
        >>> orderer = pipeline("sentence-ordering")
        >>> orderer(["She planted it.", "Mia found a seed."])["sentences"]
        ['Mia found a seed.', 'She planted it.']

        Args:
            inputs: A document is a list of sentences, a string of running text, `{"sentences": [...]}` or
                `{"text": ...}`, and gives an `Ordering`. So does an exam question as it is typed,
                `{"question": ..., "choices": [...]}`. A list of lists or of dicts gives a list. A generator, or
                any dataset or column with a length and items by number, gives an iterator. With a `key`, which names
                their text, a list of dicts or other objects is one document.
            options: `top_k`, `fixed`, `before`, `return_pairwise`, `key`, `language`, `check_language`, `unit`,
                `num_beams`, `batch_size`, `num_workers`, and the limits `max_sentence_length`, `max_partners`,
                `max_sentences` and `max_characters`.
        """
        checked = self.resolve_options(options)
        return self._answer(order, _read(inputs, checked), checked)

    @overload
    def score(self, sentences: Text, *, top_k: None = None, **options: Any) -> OrderScore: ...

    @overload
    def score(self, sentences: Any, **options: Any) -> Any: ...

    def score(self, sentences: Any, **options: Any) -> Any:
        """Judge the order as given against other orders of the same sentences, and give an `OrderScore`.

        >>> from transformers import pipeline
        >>> pipeline("sentence-ordering").score("Mia found a seed. She planted it.")["coherence"] > 0.5
        True

        Args:
            sentences: One document or many, in any form that a call takes.
            options: The options of a call. `top_k` adds the best orders, as `alternatives`.
        """
        checked = self.resolve_options(options, unused=("return_pairwise",))
        return self._answer(score, _read(sentences, checked), checked)

    @overload
    def insert(self, sentences: Text, new: str, *, top_k: None = None, **options: Any) -> Insertion: ...

    @overload
    def insert(self, sentences: Any, new: Any, **options: Any) -> Any: ...

    def insert(self, sentences: Any, new: Any, **options: Any) -> Any:
        """Find where `new` fits in a text whose order stands, and give an `Insertion`.

        >>> from transformers import pipeline
        >>> text = ["Mia found a seed.", "By summer it was a tall sunflower."]
        >>> pipeline("sentence-ordering").insert(text, "She planted it in the garden.")["position"]
        1

        Args:
            sentences: One document or many, in any form that a call takes.
            new: The sentence to insert. With a `key`, it is an object like the others.
            options: The options of a call, apart from constraints. `top_k` gives a list of the best places.
        """
        checked = self.resolve_options(options, unused=("return_pairwise", "fixed", "before"))
        if not isinstance(new, str) and checked.key is None:
            raise UsageTypeError(f"The new sentence must be a string, not {new!r:.40}. Call insert(sentences, new).")
        extended = functools.partial(Document.followed_by, new=new, options=checked)
        given = _read(sentences, checked)
        if isinstance(given, Document):
            return self._answer(insert, extended(given), checked)
        documents = map(extended, given)
        return self._answer(insert, list(documents) if isinstance(given, list) else documents, checked)

    @overload
    def repair(self, sentences: Text, **options: Any) -> Repair: ...

    @overload
    def repair(self, sentences: Any, **options: Any) -> Any: ...

    def repair(self, sentences: Any, **options: Any) -> Any:
        """Move only the sentences that are clearly misplaced in a text that is nearly in order, and give a `Repair`.

        >>> from transformers import pipeline
        >>> pipeline("sentence-ordering").repair("Mia found a seed. She planted it.")["moves"]
        []

        Args:
            sentences: One document or many, in any form that a call takes. Their order counts as strong evidence.
            options: The options of a call, apart from constraints and `top_k`.
        """
        checked = self.resolve_options(options, unused=("return_pairwise", "fixed", "before", "top_k"))
        return self._answer(repair, _read(sentences, checked), checked)

    def review(self, draft: str | Path, *, min_score: float | None = None, **options: Any) -> list[dict]:
        """Find the sentences and paragraphs of a draft that are out of place. It needs the `review` extra.

        Args:
            draft: A `str` is the draft's text, in Markdown. A `Path` is a file of Markdown, plain text or Word.
            min_score: The lowest `score` that a finding may have, from 0 to 1. By default, each kind of finding has
                its own threshold.
            options: `language`, `batch_size` and the limits, as in a call of the pipeline.

        Returns:
            The findings, each with its `line`, `place`, `kind`, `sentence`, `message`, `suggestion` and `score`. A
            sound draft has none. A draft in which nothing could be judged has none either, and gives a warning.
        """
        checked = self.resolve_options(options, unused=("return_pairwise", "fixed", "before", "top_k", "key"))
        if (reviewer := SentenceOrderingPipeline.reviewer) is None:
            raise UsageError(
                "A checkpoint's own code cannot review drafts. Install the package with its `review` extra, and take "
                "`pipeline` from modeling_berson."
            )
        return reviewer(self, draft, checked, min_score)

    def resolve_options(self, given: dict[str, Any], unused: tuple[str, ...] = ()) -> CallOptions:
        """A call's options over the pipeline's own, checked against the model."""
        for name in unused:
            if given.get(name):
                raise UsageError(f"{name} applies only to ordering. Leave it out.")
        own = {"batch_size": self._batch_size, "num_workers": self._num_workers}
        stated = {name: value for name, value in given.items() if value is not None or name not in own}
        defaults = {name: value for name, value in self._forward_params.items() if name not in unused}
        options = CallOptions.of(own | defaults | stated)
        model = self.runtime.model
        model.sentence_encoder.check_sentence_length(_limit(self.runtime, options), model.config.backbone)
        return options

    def _answer(self, task: Task, documents: Document | Iterable[Document], options: CallOptions) -> object:
        def stream(documents: Iterable[Document]) -> Iterator:
            truncation_counts: Counter = Counter()
            yield from self.stream(task, documents, options, truncation_counts)
            warn_of_cuts(truncation_counts, options)

        if isinstance(documents, Document):
            [result] = stream([documents])
            return result
        if not isinstance(documents, list):
            return stream(documents)
        # All are checked first, so that a refusal wastes no work.
        return list(stream(list(self._checked(documents, options))))

    def stream(
        self, task: Task, documents: Iterable[Document], options: CallOptions, truncation_counts: Counter
    ) -> Iterator:
        """A result for each document, a batch at a time."""
        size = 1 if options.beam_width > WIDE_BEAM else options.batch_size
        # A document that is refused comes to light here, so that those before it still get their results.
        for batch in batches(self._checked(documents, options), size, on_cpu=self.device.type == "cpu"):
            runtimes = [self.router.choose(document, options) for document in batch]
            results = {}
            for runtime in dict.fromkeys(runtimes):
                own = [document for document, chosen in zip(batch, runtimes, strict=True) if chosen is runtime]
                read = self.preprocess(own, runtime, options, truncation_counts)
                results[runtime] = iter(self.postprocess(self.forward(read, task=task, options=options), read))
            yield from (next(results[runtime]) for runtime in runtimes)

    def _checked(self, documents: Iterable[Document], options: CallOptions) -> Iterator[Document]:
        for document in documents:
            self.router.check(document, options)
            yield document

    def _sanitize_parameters(self, **options: Any) -> tuple[dict, dict, dict]:
        CallOptions.of(options)
        return {}, options, {}

    def preprocess(
        self, documents: list[Document], runtime: Runtime, options: CallOptions, truncation_counts: Counter
    ) -> dict:
        texts = [document.texts for document in documents]
        tensors, cuts = runtime.processor.encode(texts, limit := _limit(runtime, options))
        truncation_counts.update({limit: sum(cuts), READ: sum(map(len, texts))})
        notes = [
            notes_on(document, ids, cut, limit, runtime.tokenizer, options.unit)
            for document, ids, cut in zip(documents, tensors.input_ids, cuts, strict=True)
        ]
        if runtime is not self.runtime:
            for document, own in zip(documents, notes, strict=True):
                own |= {"language": options.language or document.language, "model": MULTILINGUAL}
        return {"runtime": runtime, "documents": documents, "tensors": tensors, "notes": notes}

    def _forward(self, batch: dict, task: Task, options: CallOptions) -> dict[str, list]:
        inputs = batch["runtime"], batch["documents"], batch["tensors"]
        if self._critic is None or task is not order:
            return {"results": task(*inputs, options)}
        # All of the critic's candidates but one may fall below orders that it did not read.
        wider = dataclasses.replace(options, top_k=min(MAX_BEAMS, (options.top_k or 1) + CANDIDATES - 1))
        found = cast(list[list[Ordering]], order(*inputs, wider))
        # The critic compares orders of one text, and so neither an exam's choices nor its outsiders.
        reranked = (
            orders if "choice" in orders[0] or orders[0].get("kind") == "outsider" else self._critic.rerank(orders)
            for orders in found
        )
        return {"results": [orders[: options.top_k] if options.top_k else orders[0] for orders in reranked]}

    def postprocess(self, outputs: dict[str, list], batch: dict) -> list:
        for result, document, notes in zip(outputs["results"], batch["documents"], batch["notes"], strict=True):
            annotate(result, document, notes)
        return outputs["results"]

    def save_pretrained(self, save_directory: Name, **kwargs: Any) -> None:
        """Save the model and its tokenizer: both, or neither if it is interrupted."""
        if kwargs.get("push_to_hub"):
            kwargs.setdefault("repo_id", Path(save_directory).resolve().name)
        with staging(save_directory) as folder:
            self.tokenizer.save_pretrained(folder)
            self.model.save_pretrained(folder, **kwargs)

    def push_to_hub(self, repo_id: str, **options: Any) -> CommitInfo:
        """Upload the weights, config, tokenizer, card and code, in one commit."""
        return self.model.push_to_hub(repo_id, tokenizer=self.tokenizer, **options)


class _StaysPut:
    """Stands in for the model while `Pipeline.__init__` chooses a device, which it would move the model to."""

    def __init__(self, model: BersonForSentenceOrdering, asked: int | str | torch.device | None) -> None:
        # Among several processes, `Pipeline` takes the model's device in place of the one that was asked for.
        is_accelerator_index = isinstance(asked, int) and asked >= 0 and torch.accelerator.is_available()
        is_named = isinstance(asked, str | torch.device)
        self.device = torch.device(asked or 0) if is_named or is_accelerator_index else model.device

    def to(self, device: torch.device) -> None:
        pass


def _limit(runtime: Runtime, options: CallOptions) -> int:
    return options.max_sentence_length or runtime.model.config.max_sentence_length


def _read(inputs: Any, options: CallOptions) -> Document | list[Document] | Iterator[Document]:
    if options.num_workers and is_dataset(inputs):
        # The workers fetch items, and leave them as they are.
        loader = DataLoader(inputs, batch_size=None, num_workers=options.num_workers, collate_fn=copy.copy)
        inputs = (item for item in loader)
    return read_inputs(inputs, options)

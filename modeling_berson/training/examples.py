"""A run's documents as its parts see them, for what they fit before and after the main loop."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor
from tqdm.auto import tqdm
from transformers import BatchEncoding, PreTrainedModel

from ..data.domains import Domains, pooled
from ..inference.runtime import Runtime
from ..inputs.batching import batches
from ..modeling import BersonForSentenceOrdering
from ..modeling.encoded import canonical_order
from ..parts import Sentences, Value, Vectors
from ..processing import BersonProcessor
from ..rankers.ordering import fit_orderer
from .corpus import batches_by_length


@dataclass
class RunExamples:
    """The `Examples` that a part's `learn` and `finish` are given."""

    model: BersonForSentenceOrdering
    processor: BersonProcessor
    domains: Domains
    validation: list[list[str]]
    seed: int
    options: Mapping[str, Value] = field(default_factory=dict)
    were_read: bool = field(default=False, init=False)

    def teach(self) -> None:
        for part in self.model.eval().parts():
            part.learn(self)

    def finish(self) -> None:
        for part in self.model.eval().parts():
            part.finish(self)

    @property
    def backbone(self) -> PreTrainedModel:
        return self.model.backbone

    def sentences(self) -> Iterator[Sentences]:
        return map(self._sentences, self._inputs(batches(_progress(pooled(self.domains)))))

    def sentences_with_orders(self, batch_size: int) -> Iterator[tuple[Sentences, Tensor]]:
        for inputs in self._inputs(batches_by_length(pooled(self.domains), batch_size, self.seed)):
            yield self._sentences(inputs), _order(inputs)

    def vectors(self, *, held_out: bool = False) -> Iterator[tuple[Vectors, Tensor]]:
        for inputs in self._inputs(batches(_progress(self.validation if held_out else pooled(self.domains)))):
            with torch.no_grad():
                vectors = self.model.encode(**inputs).vectors
            yield vectors, _order(inputs)

    def read(self, texts: list[list[str]]) -> Iterator[tuple[Sentences, Vectors, Tensor]]:
        tuned = Runtime(self.model, self.processor.tokenizer, backend="torch").model
        for inputs in self._inputs([text] for text in _progress(texts)):
            with torch.no_grad():
                vectors = tuned.encode(**inputs).vectors
            yield self._sentences(inputs), vectors, _order(inputs)

    def fit_ranker(self, learner: str) -> tuple[Any, float]:
        return fit_orderer(learner, self)

    def _inputs(self, texts: Iterable[list[list[str]]]) -> Iterator[BatchEncoding]:
        self.were_read = True
        return (self.processor(batch).to(self.model.device) for batch in texts)

    def _sentences(self, inputs: BatchEncoding) -> Sentences:
        return self.model.canonical_sentences(**{name: one for name, one in inputs.items() if name != "entities"})


def _order(inputs: BatchEncoding) -> Tensor:
    """The input stands in the true order, which only this translation of it shows."""
    return canonical_order(inputs["sentence_ids"]).argsort(1)


def _progress(documents: list[list[str]]) -> Iterable[list[str]]:
    return tqdm(documents, "Reading", unit="document", delay=2)

"""A run's documents as its parts see them, for those that learn without a gradient."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor
from tqdm.auto import tqdm
from transformers import BatchEncoding

from ..inputs.batching import batches
from ..modeling import BersonForSentenceOrdering
from ..modeling.encoded import canonical_order
from ..parts import Sentences, Vectors
from ..processing import BersonProcessor


@dataclass
class RunExamples:
    model: BersonForSentenceOrdering
    processor: BersonProcessor
    training: list[list[str]]
    validation: list[list[str]]
    seed: int

    def teach(self) -> None:
        self.model.eval()
        for part in (self.model.sentence_encoder, self.model.paragraph_encoder, self.model.decoder):
            part.learn(self)

    def sentences(self) -> Iterator[Sentences]:
        for inputs in self._batches(self.training):
            inputs.pop("entities", None)
            yield self.model.canonical_sentences(**inputs)

    def vectors(self, *, held_out: bool = False) -> Iterator[tuple[Vectors, Tensor]]:
        for inputs in self._batches(self.validation if held_out else self.training):
            with torch.no_grad():
                vectors = self.model.encode(**inputs).vectors
            # The input stands in the true order, which only this translation of it shows.
            yield vectors, canonical_order(inputs["sentence_ids"]).argsort(1)

    def _batches(self, documents: list[list[str]]) -> Iterator[BatchEncoding]:
        for batch in batches(tqdm(documents, "Reading", unit="document", delay=2)):
            yield self.processor(batch).to(self.model.device)

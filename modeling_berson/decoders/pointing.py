"""What every LSTM pointer does at a step: it reads the sentence just placed, and scores each candidate's key."""

from collections.abc import Sequence
from typing import Any, Protocol

import torch
from torch import Tensor, nn

from ..parts import Vectors, mean_over


class Keys(Protocol):
    """One term of the candidates' keys, which may follow what has been placed."""

    def keys(self, unplaced: Tensor) -> Tensor:
        """[documents, beams or 1, candidates, hidden]."""

    def advance(self, rows: Tensor, parents: Tensor, choices: Tensor) -> None: ...


class CandidateKeys:
    """The term that is the candidate's own."""

    def __init__(self, projection: nn.Module, vectors: Vectors) -> None:
        self.own = projection(vectors.get("keys", vectors.sentences))[:, None]

    def keys(self, unplaced: Tensor) -> Tensor:
        return self.own

    def advance(self, rows: Tensor, parents: Tensor, choices: Tensor) -> None:
        """It is the same at every step."""


class PointerCursor:
    """`decoder` has the layers `lstm`, `query` and `scorer`."""

    def __init__(self, decoder: Any, vectors: Vectors, terms: Sequence[Keys]) -> None:
        self.decoder, self.terms, self.sentences = decoder, terms, vectors.sentences
        self.rows = torch.arange(len(self.sentences), device=self.sentences.device)[:, None]
        if "start" in vectors:
            hidden, cell = vectors.start.split(1, dim=1)
        else:
            hidden = mean_over(vectors.in_context, vectors.mask)[:, None]
            cell = torch.zeros_like(hidden)
        self._step(torch.zeros_like(hidden), hidden, cell)

    def _step(self, sentence: Tensor, hidden: Tensor, cell: Tensor) -> None:
        state = self.decoder.lstm(sentence.flatten(0, 1), (hidden.flatten(0, 1), cell.flatten(0, 1)))
        self.hidden, self.cell = (part.view_as(hidden) for part in state)

    def next_logits(self, unplaced: Tensor) -> Tensor:
        return self.point(self.decoder.query(self.hidden), unplaced)

    def point(self, query: Tensor, unplaced: Tensor) -> Tensor:
        """Eq. 10."""
        total = query[:, :, None]
        for term in self.terms:
            total = total + term.keys(unplaced)
        return self.decoder.scorer(torch.tanh(total))[..., 0]

    def advance(self, parents: Tensor, choices: Tensor) -> None:
        for term in self.terms:
            term.advance(self.rows, parents, choices)
        parent = (self.rows, parents)
        self._step(self.sentences[self.rows, choices], self.hidden[parent], self.cell[parent])

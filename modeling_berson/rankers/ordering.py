"""From a learner to an orderer: a document is a query, and a sentence's grade falls with its true place."""

from collections.abc import Iterable

import numpy
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from ..losses.base import Labels
from ..losses.listwise import ListMle
from ..parts import Examples, Vectors
from .estimator import Ranker
from .learning import Lesson
from .queries import Queries


def as_queries(batches: Iterable[tuple[Vectors, Tensor]]) -> Queries | None:
    """The sentences stay in their canonical order, so that no tie is settled by the true one."""
    parts = []
    for vectors, truth in batches:
        mask = vectors.mask & (vectors.mask.sum(1, keepdim=True) > 1)
        grades = Labels.of_order(mask).grades.gather(1, truth.argsort(1))
        # Rounded, so that no tree splits between two readings of one sentence that differ in their last bits.
        arrays = vectors.in_context[mask].float().round(decimals=3), grades[mask], mask.sum(1)[mask.any(1)]
        features, marks, sizes = (array.cpu().numpy() for array in arrays)
        parts += [Queries(features, marks.astype(float), sizes, are_documents=True)] if len(sizes) else []
    return Queries.join(parts) if parts else None


def fit_orderer(learner: str, examples: Examples) -> tuple[nn.Module, float]:
    """The scorer, and the factor that calibrates it."""
    training, validation = as_queries(examples.vectors()), as_queries(examples.vectors(held_out=True))
    assert training is not None
    lesson = Lesson.of(training, validation, examples.seed)
    scorer = Ranker(learner, seed=examples.seed).fit_queries(lesson.training, lesson.validation).scorer_
    return scorer, likeliest_scale(lesson.validation, lesson.validation.scored_by(scorer))


def likeliest_scale(queries: Queries, scores: NDArray) -> float:
    """A learner's scores have no unit. Times this, they make the true orders likeliest under Plackett-Luce."""
    centred = torch.from_numpy(scores - (queries.sums(scores) / queries.sizes)[queries.owners])
    grades, loss = torch.from_numpy(queries.grades), ListMle(None)  # type: ignore[arg-type]
    scales = 2 ** numpy.arange(-4, 4.1, 0.25) / (float(centred.square().mean().sqrt()) or 1)
    batches = list(queries.padded())
    return float(
        min(
            scales,
            key=lambda scale: sum(loss(scale * centred[rows], mask, grades[rows]).sum() for rows, mask in batches),
        )
    )

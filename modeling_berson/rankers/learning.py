"""What a learner is: a function that offers candidates, of which the best on validation queries is kept."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import ModuleType

import numpy
from numpy.typing import NDArray
from torch import nn

from ..checks import UsageError, import_extra
from .measures import average_precisions, concordance, mean_ndcgs
from .queries import Queries


@dataclass
class Lesson:
    training: Queries
    validation: Queries
    seed: int

    @classmethod
    def of(cls, training: Queries, validation: Queries | None, seed: int) -> "Lesson":
        """Without validation queries, every fifth is held out, if there are enough to spare."""
        if validation is None and len(training) >= 25:
            is_held = numpy.arange(len(training)) % 5 == 4
            training, validation = training.where(~is_held), training.where(is_held)
        if not len(training.pairs[0]):
            raise UsageError("No training query has items of two different grades, so there is no order to learn.")
        # A file may list its best items first, and a constant feature would then seem to rank them perfectly.
        generator = numpy.random.default_rng(seed % 2**31)
        return cls(training.shuffled(generator), (validation or training).shuffled(generator), seed % 2**31)

    def quality(self, scores: NDArray) -> float:
        """Of the validation items: τ for documents, and else the mean of MAP and MeanNDCG, steadier than either."""
        if self.validation.are_documents:
            return concordance(self.validation, scores)
        return float((average_precisions(self.validation, scores) + mean_ndcgs(self.validation, scores)).mean() / 2)


@dataclass
class Candidate:
    settings: dict[str, object]
    scorer: nn.Module
    source: object = None  # the library's own model, where it has one


Learner = Callable[..., Iterator[Candidate]]
LEARNERS: dict[str, Learner] = {}


def learner(name: str) -> Callable[[Learner], Learner]:
    """Its keywords are the values to try, each a sequence."""
    return lambda function: LEARNERS.setdefault(name, function)


def best_candidate(lesson: Lesson, candidates: Iterator[Candidate]) -> Candidate:
    """Of equals the last, which has trained longest. A few validation queries are soon all ranked right."""
    rated = (
        (lesson.quality(lesson.validation.scored_by(one.scorer)), turn, one) for turn, one in enumerate(candidates)
    )
    return max(rated)[-1]


def library(name: str) -> ModuleType:
    return import_extra(name, "rankers", "Fitting this ranker")

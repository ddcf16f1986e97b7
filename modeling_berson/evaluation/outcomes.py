"""What became of each document in an evaluation, and the figures that follow from that."""

import bisect
import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from statistics import fmean
from typing import TypeVar

from ..data.domains import Domains
from ..inputs.documents import Document
from .metrics import ordering_metrics, true_ranks
from .shuffling import shuffle_documents

_Key = TypeVar("_Key", int, str)

_BINS = 10
# Each range of lengths, by its first.
_LENGTHS = {0: "up to 3", 4: "4 or 5", 6: "6 or 7", 8: "8 to 10", 11: "11 or more"}


@dataclass(frozen=True)
class Case:
    domain: str
    shuffled: list[str]
    reference: list[int]
    id: object = None
    question: Document | None = None  # an exam's, which is put as it was typed

    def text(self, order: Iterable[int]) -> list[str]:
        return [self.shuffled[index] for index in order]


@dataclass(frozen=True)
class Outcome:
    case: Case
    order: list[int]
    score: float

    @property
    def ranks(self) -> list[int]:
        """The true position of each sentence, in the predicted order."""
        return true_ranks(0, self.order, self.case.reference, self.case.shuffled)

    @property
    def is_perfect(self) -> bool:
        return self.case.text(self.order) == self.case.text(self.case.reference)


def shuffled_cases(domains: Domains, seed: int) -> list[Case]:
    """The shortest first, because documents of like length fill their batches best."""
    named = sorted(((name, document) for name in domains for document in domains[name]), key=lambda pair: len(pair[1]))
    shuffles = shuffle_documents((document for _, document in named), seed)
    cases = []
    for (name, document), shuffled, order in zip(named, *shuffles, strict=True):
        question, order = getattr(document, "asked", None) or (None, order)
        cases.append(
            Case(name, question.sentences if question else shuffled, order, getattr(document, "id", None), question)
        )
    return cases


def measure(outcomes: list[Outcome]) -> dict[str, float]:
    ranks = [outcome.ranks for outcome in outcomes]
    metrics = ordering_metrics(ranks, map(sorted, ranks), extended=True)
    if with_choices := [one for one in outcomes if (asked := one.case.question) and asked.exam and asked.exam.choices]:
        metrics["choice_accuracy"] = fmean(outcome.is_perfect for outcome in with_choices)
    return metrics | ({"calibration_error": calibration_error(outcomes)} if has_scores(outcomes) else {})


def has_scores(outcomes: list[Outcome]) -> bool:
    """Another system's predictions may come without."""
    return not any(math.isnan(outcome.score) for outcome in outcomes)


def calibration_error(outcomes: list[Outcome]) -> float:
    """How far `score` is from the share of perfect matches, on average over ten equal ranges of it."""
    return sum(abs(sum(one.score - one.is_perfect for one in members)) for members in by_score(outcomes)) / len(
        outcomes
    )


def brier_score(outcomes: list[Outcome]) -> float:
    return fmean((outcome.score - outcome.is_perfect) ** 2 for outcome in outcomes)


def by_score(outcomes: list[Outcome]) -> list[list[Outcome]]:
    return list(grouped(outcomes, lambda outcome: min(int(outcome.score * _BINS), _BINS - 1)).values())


def by_length(outcomes: list[Outcome]) -> dict[str, list[Outcome]]:
    groups = grouped(outcomes, lambda outcome: bisect.bisect(list(_LENGTHS), len(outcome.order)) - 1)
    return {list(_LENGTHS.values())[index]: members for index, members in groups.items()}


def by_domain(outcomes: list[Outcome]) -> dict[str, list[Outcome]]:
    return grouped(outcomes, lambda outcome: outcome.case.domain)


def grouped(outcomes: list[Outcome], key: Callable[[Outcome], _Key]) -> dict[_Key, list[Outcome]]:
    groups = defaultdict(list)
    for outcome in outcomes:
        groups[key(outcome)].append(outcome)
    return dict(sorted(groups.items()))

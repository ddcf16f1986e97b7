"""Rouge-N and the measures of learning to rank, for a document of two sentences or more.

Each takes `ranks`: the true position of each sentence, in the predicted order. Relevance comes from that position: a
sentence's grade falls evenly from `TOP_GRADE` for the first to 0 for the last.
"""

import math
from collections.abc import Callable
from functools import partial

from ..losses.base import TOP_GRADE


def rouge_n(ranks: list[int], size: int) -> float:
    """The share of runs of `size` sentences that are runs of the true order too. A shorter document is one run."""
    size = min(size, len(ranks))
    runs = [ranks[start : start + size] for start in range(len(ranks) - size + 1)]
    return sum(run == list(range(run[0], run[0] + size)) for run in runs) / len(runs)


def discounted_gain(ranks: list[int]) -> float:
    return sum(gain / math.log2(1 + place) for place, gain in enumerate(_gains(ranks), start=1))


def expected_reciprocal_rank(ranks: list[int]) -> float:
    total, still_reading = 0.0, 1.0
    for place, gain in enumerate(_gains(ranks), start=1):
        stopping = gain / 2**TOP_GRADE
        total += still_reading * stopping / place
        still_reading *= 1 - stopping
    return total


def average_precision(ranks: list[int]) -> float:
    """The sentences of the true order's first half, with the middle one, are the relevant ones."""
    places = [place for place, rank in enumerate(ranks, start=1) if 2 * rank < len(ranks)]
    return sum(found / place for found, place in enumerate(places, start=1)) / len(places)


def _gains(ranks: list[int]) -> list[float]:
    return [2 ** (TOP_GRADE * (1 - rank / (len(ranks) - 1))) - 1 for rank in ranks]


def _against_the_true_order(measure: Callable[[list[int]], float], ranks: list[int]) -> float:
    return measure(ranks) / measure(sorted(ranks))


SURVEY_MEASURES: dict[str, Callable[[list[int]], float]] = {
    "rouge_2": partial(rouge_n, size=2),
    "rouge_3": partial(rouge_n, size=3),
    "ndcg": partial(_against_the_true_order, discounted_gain),
    "map": average_precision,
    "err": partial(_against_the_true_order, expected_reciprocal_rank),
}

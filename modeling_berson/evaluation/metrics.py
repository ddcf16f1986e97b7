"""The field's metrics, as fractions.

Each function of one document takes its `ranks`: the true position of each sentence, in the predicted order.
"""

import bisect
import math
import operator
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Sequence

from ..checks import UsageError, UsageTypeError
from ..inputs.batching import PADDING
from .survey import SURVEY_MEASURES


def ordering_metrics(
    predictions: Iterable[Iterable[int]],
    references: Iterable[Iterable[int]],
    sentences: Iterable[Sequence[Hashable]] | None = None,
    *,
    extended: bool = False,
) -> dict[str, float]:
    """Compare predicted orders with the true ones. Padding of -100 is ignored.

    `accuracy`, `lcs` and `within_k` are pooled over sentences, and the others are means over documents. A document
    with fewer than two sentences scores 1.

    Args:
        sentences: Each document's sentences, as the orders number them. Identical ones are then interchangeable.
        extended: Add `rouge_2`, `rouge_3`, `ndcg`, `map` and `err`.

    >>> metrics = ordering_metrics(predictions=[[1, 0, 2, 3]], references=[[0, 1, 2, 3]])
    >>> metrics["accuracy"], metrics["pmr"], round(metrics["kendall_tau"], 2)
    (0.5, 0.0, 0.67)
    """
    predictions, references = list(predictions), list(references)
    texts = [None] * len(references) if sentences is None else list(sentences)
    for name, given in (("predictions", predictions), ("lists of sentences", texts)):
        if len(given) != len(references):
            raise UsageError(f"There are {len(given)} {name} for {len(references)} references. Pass one for each.")
    if not references:
        raise UsageError("There are no documents to measure. Pass at least one.")
    numbered = enumerate(zip(predictions, references, texts, strict=True))
    documents = [fractions(true_ranks(number, *parts), extended=extended) for number, parts in numbered]
    totals = {
        name: [math.fsum(part) for part in zip(*(one[name] for one in documents), strict=True)] for name in documents[0]
    }
    return {name: earned / possible if possible else 1.0 for name, (earned, possible) in totals.items()}


def fractions(ranks: list[int], *, extended: bool) -> dict[str, tuple[float, int]]:
    """What one document earns of each metric, and what it could have. A metric is the ratio of their sums."""
    count, in_order = len(ranks), pairs_in_order(ranks)
    parts: dict[str, tuple[float, int]] = {
        "accuracy": (count_within(ranks, 0), count),
        "macro_accuracy": (count_within(ranks, 0) / count if ranks else 1, 1),
        "pmr": (ranks == sorted(ranks), 1),
        "kendall_tau": (2 * in_order - 1, 1),
        "lcs": (longest_common_subsequence(ranks), count),
        "rouge_s": (in_order, 1),
        "first": (not ranks or ranks[0] == 0, 1),
        "last": (not ranks or ranks[-1] == count - 1, 1),
        **{f"within_{k}": (count_within(ranks, k), count) for k in (1, 2, 3)},
    }
    if extended:
        parts |= {name: (measure(ranks) if count > 1 else 1, 1) for name, measure in SURVEY_MEASURES.items()}
    return parts


def count_within(ranks: list[int], distance: int) -> int:
    return sum(abs(rank - position) <= distance for position, rank in enumerate(ranks))


def pairs_in_order(ranks: list[int]) -> float:
    """The share of sentence pairs that stand the right way round."""
    seen: list[int] = []
    agreeing = 0
    for rank in ranks:
        agreeing += bisect.bisect(seen, rank)
        bisect.insort(seen, rank)
    return agreeing / (len(ranks) * (len(ranks) - 1) / 2) if len(ranks) > 1 else 1.0


def longest_common_subsequence(ranks: list[int]) -> int:
    """Against the true order, this is the longest increasing subsequence."""
    smallest_ends: list[int] = []
    for rank in ranks:
        length = bisect.bisect(smallest_ends, rank)
        smallest_ends[length : length + 1] = [rank]
    return len(smallest_ends)


def true_ranks(
    number: int, prediction: Iterable[int], reference: Iterable[int], texts: Sequence[Hashable] | None
) -> list[int]:
    try:
        predicted, true = ([operator.index(i) for i in order if i != PADDING] for order in (prediction, reference))
    except TypeError:
        raise UsageTypeError(
            f"Document {number}: an order is a list of indices, as in predictions=[[1, 0, 2]]."
        ) from None
    indices = list(range(len(true)))
    if sorted(predicted) != indices or sorted(true) != indices:
        raise UsageError(
            f"Document {number}: the prediction {predicted} and the reference {true} must both name each sentence "
            "once, counting from 0."
        )
    if texts is not None and len(texts) < len(true):
        raise UsageError(f"Document {number} has {len(texts)} sentences but an order of {len(true)}. Pass them all.")
    keys = indices if texts is None else list(texts)
    # The first copy of a sentence in the prediction is matched with its first copy in the truth, and so on.
    positions: dict[Hashable, deque[int]] = defaultdict(deque)
    for position, index in enumerate(true):
        positions[keys[index]].append(position)
    return [positions[keys[index]].popleft() for index in predicted]

"""The field's metrics, as fractions.

Each function of one document takes its `ranks`: the true position of each sentence, in the predicted order.
"""

import bisect
import operator
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Sequence
from statistics import fmean

from ..processing import PADDING


def ordering_metrics(
    predictions: Iterable[Iterable[int]],
    references: Iterable[Iterable[int]],
    sentences: Iterable[Sequence[Hashable]] | None = None,
) -> dict[str, float]:
    """Compare predicted orders with the true ones. Padding of -100 is ignored.

    `accuracy`, `lcs` and `within_k` are pooled over sentences, and the others are means over documents. A document
    with fewer than two sentences scores 1.

    Args:
        sentences: Each document's sentences, as the orders number them. Identical ones are then interchangeable.

    >>> metrics = ordering_metrics(predictions=[[1, 0, 2, 3]], references=[[0, 1, 2, 3]])
    >>> metrics["accuracy"], metrics["pmr"], round(metrics["kendall_tau"], 2)
    (0.5, 0.0, 0.67)
    """
    predictions, references = list(predictions), list(references)
    texts = [None] * len(references) if sentences is None else list(sentences)
    for name, given in (("predictions", predictions), ("lists of sentences", texts)):
        if len(given) != len(references):
            raise ValueError(f"There are {len(given)} {name} for {len(references)} references. Pass one for each.")
    if not references:
        raise ValueError("There are no documents to measure. Pass at least one.")
    documents = [
        _ranks(number, *parts) for number, parts in enumerate(zip(predictions, references, texts, strict=True))
    ]
    total = sum(map(len, documents))

    def pooled(counts: Iterable[int]) -> float:
        return sum(counts) / total if total else 1.0

    return {
        "accuracy": pooled(count_within(ranks, 0) for ranks in documents),
        "macro_accuracy": fmean(count_within(ranks, 0) / len(ranks) if ranks else 1 for ranks in documents),
        "pmr": fmean(ranks == sorted(ranks) for ranks in documents),
        "kendall_tau": fmean(2 * pairs_in_order(ranks) - 1 for ranks in documents),
        "lcs": pooled(map(longest_common_subsequence, documents)),
        "rouge_s": fmean(map(pairs_in_order, documents)),
        "first": fmean(not ranks or ranks[0] == 0 for ranks in documents),
        "last": fmean(not ranks or ranks[-1] == len(ranks) - 1 for ranks in documents),
        **{f"within_{k}": pooled(count_within(ranks, k) for ranks in documents) for k in (1, 2, 3)},
    }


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


def _ranks(
    number: int, prediction: Iterable[int], reference: Iterable[int], texts: Sequence[Hashable] | None
) -> list[int]:
    try:
        predicted, true = ([operator.index(i) for i in order if i != PADDING] for order in (prediction, reference))
    except TypeError:
        raise TypeError(f"Document {number}: an order is a list of indices, as in predictions=[[1, 0, 2]].") from None
    indices = list(range(len(true)))
    if sorted(predicted) != indices or sorted(true) != indices:
        raise ValueError(
            f"Document {number}: the prediction {predicted} and the reference {true} must both name each sentence "
            "once, counting from 0."
        )
    if texts is not None and len(texts) < len(true):
        raise ValueError(f"Document {number} has {len(texts)} sentences but an order of {len(true)}. Pass them all.")
    keys = indices if texts is None else list(texts)
    # The first copy of a sentence in the prediction is matched with its first copy in the truth, and so on.
    positions: dict[Hashable, deque[int]] = defaultdict(deque)
    for position, index in enumerate(true):
        positions[keys[index]].append(position)
    return [positions[keys[index]].popleft() for index in predicted]

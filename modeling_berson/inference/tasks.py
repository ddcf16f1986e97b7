"""The pipeline's jobs, each from a batch of documents and their tensors to plain results."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from statistics import fmean
from typing import Any, NotRequired, TypedDict, cast

import torch
from torch import Tensor
from transformers import BatchEncoding

from ..exams.answering import answer
from ..exams.question import Kind
from ..inputs.documents import Document
from ..inputs.options import CallOptions
from ..modeling.encoded import Encoded
from .judge import ModelJudge, best_orders, checked
from .repairing import HOPELESS, Mended, margin_of, mend
from .runtime import Runtime


class _Result(TypedDict, total=False):
    # With a `key`: the caller's objects, in the order of `sentences`.
    items: list[Any]
    # What the caller should know about this document, such as that its text was cut.
    warnings: list[str]
    # If its language sent it to another model than the pipeline's own.
    language: str
    model: str


class Ordering(_Result):
    """The result of ordering a document, as a plain dict.

    Attributes:
        order: `order[k]` is the input index of the sentence at position k.
        sentences: The caller's own strings, in that order.
        score: The model's probability of that text.
        log_probability: The logarithm of `score`.
        pairwise: With `return_pairwise`, the probability that sentence i precedes sentence j.
        items: With a `key`, the caller's objects in order. Every kind of result may have this key and the next three.
        warnings: What the caller should know about the document, if anything.
        language, model: The document's language and the model that ordered it, if it was sent to `multilingual`.
    """

    order: list[int]
    sentences: list[str]
    score: float
    log_probability: float
    pairwise: NotRequired[list[list[float | None]]]
    # For an exam question: its kind, the labels that answer it, and the directions and notes that were not ordered.
    kind: NotRequired[Kind]
    key: NotRequired[list[str]]
    left_out: NotRequired[list[str]]
    # With choices: this one's index and printed label, and each one's share of the probability.
    choice: NotRequired[int]
    choice_label: NotRequired[str]
    choice_scores: NotRequired[list[float]]


class OrderScore(_Result):
    """The result of judging a document's order as it stands, as a plain dict.

    Attributes:
        sentences: The document's sentences.
        score, log_probability: The model's probability of this order, and its logarithm.
        steps: Each sentence's probability, given those before it.
        coherence: The geometric mean of the steps that had a choice, or None if none had.
        weakest: The index of the least probable of those steps, or None.
        belongs: Each sentence's probability of being from this text at all, or None if the model has not learned that.
        alternatives: With `top_k`, the best orders.
    """

    sentences: list[str]
    score: float
    log_probability: float
    steps: list[float]
    coherence: float | None
    weakest: int | None
    belongs: list[float] | None
    alternatives: NotRequired[list[Ordering]]


class Insertion(_Result):
    """The result of inserting a sentence, as a plain dict.

    Attributes:
        position: The index of the new sentence in `sentences`.
        sentences: The text with the new sentence in it.
        score: That position's probability among all positions.
    """

    position: int
    sentences: list[str]
    score: float


class Move(TypedDict):
    """`sentence` stood at the index `source` in the input, and stands at `target` in the result."""

    sentence: str
    source: int
    target: int


class Repair(_Result):
    """The result of repairing a document that is nearly in order, as a plain dict.

    Attributes:
        order, sentences: The repaired text, as in an `Ordering`.
        moves: Each `sentence` that moved, with its index in the input (`source`) and in the result (`target`).
        score: The probability of this result against the input as it stood. It is 1 if nothing moved.
    """

    order: list[int]
    sentences: list[str]
    moves: list[Move]
    score: float


Task = Callable[[Runtime, list[Document], BatchEncoding, CallOptions], list]


def order(
    runtime: Runtime, documents: list[Document], tensors: BatchEncoding, options: CallOptions
) -> list[Ordering] | list[list[Ordering]]:
    encoded = runtime.model.encode(**tensors, max_partners=options.max_partners)
    plain = [row for row, document in enumerate(documents) if not document.exam]
    own = encoded if len(plain) == len(documents) else encoded.reshuffled(plain, tensors["sentence_ids"][plain])
    searched = iter(_best_orders([documents[row] for row in plain], own, options) if plain else [])
    judges = partial(ModelJudge, runtime.model, encoded, tensors, options)
    found = [
        cast(list[Ordering], answer(one.exam, judges(row, one), options.top_k or 1)) if one.exam else next(searched)
        for row, one in enumerate(documents)
    ]
    if options.return_pairwise:
        for results, pairwise in zip(found, _pairwise(documents, encoded.pairwise(options.num_beams)), strict=True):
            for result in results:
                result["pairwise"] = pairwise
    return found if options.top_k else [results[0] for results in found]


def score(
    runtime: Runtime, documents: list[Document], tensors: BatchEncoding, options: CallOptions
) -> list[OrderScore]:
    ids = tensors["sentence_ids"]
    reads_neighbours = _are_read_sparsely(runtime, documents, options)
    encoded = _encode_each_set_once(runtime, documents, tensors, options, reads_neighbours)
    as_given = torch.arange(ids.shape[1], device=ids.device).expand(len(ids), 1, -1)
    steps = checked(encoded.steps(as_given))[:, 0].tolist()
    chances = encoded.belongs()
    rows = zip(documents, steps, [None] * len(documents) if chances is None else chances.tolist(), strict=True)
    results = [_order_score(document.sentences, logs, belongs) for document, logs, belongs in rows]
    if options.top_k:
        if any(reads_neighbours):
            # The best orders must not depend on the given one.
            encoded = _encode_each_set_once(runtime, documents, tensors, options, [False] * len(documents))
        for result, best in zip(results, _best_orders(documents, encoded, options), strict=True):
            result["alternatives"] = best
    return results


def insert(
    runtime: Runtime, documents: list[Document], tensors: BatchEncoding, options: CallOptions
) -> list[Insertion] | list[list[Insertion]]:
    """Each document's last sentence is the new one."""
    ids = tensors["sentence_ids"]
    numbers, new = torch.arange(ids.shape[1]), torch.tensor([len(document) - 1 for document in documents])[:, None]
    # A long text is read wherever the places differ: the new sentence against all, and each against its neighbour.
    required = ((numbers == new)[..., None] | (numbers[:, None] + 1 == numbers)) & (numbers < new)[:, None]
    encoded = runtime.model.encode(**tensors, max_partners=options.max_partners, required_pairs=required | required.mT)
    # [documents, places, sentences]: the new sentence sorts just ahead of the one whose place it takes.
    keys = torch.where((numbers == new)[:, None], numbers.minimum(new)[..., None] - 0.5, numbers)
    steps = encoded.steps(keys.argsort(-1).to(ids.device), drop_at=None if options.top_k else HOPELESS)
    totals = checked(steps).cpu().double().sum(-1)
    found = [_insertions(document.sentences, row) for document, row in zip(documents, totals, strict=True)]
    return [places[: options.top_k] for places in found] if options.top_k else [places[0] for places in found]


def repair(runtime: Runtime, documents: list[Document], tensors: BatchEncoding, options: CallOptions) -> list[Repair]:
    encoded, margin = encode_as_given(runtime, documents, tensors, options), margin_of(runtime.model.config)
    return [
        _repair(one.sentences, mend(encoded.reshuffled([row], tensors["sentence_ids"][row, None]), len(one), margin))
        for row, one in enumerate(documents)
    ]


def encode_as_given(
    runtime: Runtime, documents: list[Document], tensors: BatchEncoding, options: CallOptions
) -> Encoded:
    """Read documents whose own order is to be judged."""
    return _encode_each_set_once(runtime, documents, tensors, options, _are_read_sparsely(runtime, documents, options))


def origins(result: Mapping[str, Any]) -> list[int]:
    """Give the index in its document of each of a result's sentences. An inserted sentence is the document's last."""
    indices = list(result.get("order", range(len(result["sentences"]))))
    if "position" in result:
        indices.insert(result["position"], indices.pop())
    return indices


def _are_read_sparsely(runtime: Runtime, documents: list[Document], options: CallOptions) -> list[bool]:
    """Unless it is told to read their neighbours, the model would judge most of their transitions unread."""
    own = runtime.model.max_partners
    maximum = own if own is None or isinstance(options.max_partners, str) else options.max_partners
    return [maximum is not None and len(document) - 1 > maximum for document in documents]


def _encode_each_set_once(
    runtime: Runtime,
    documents: list[Document],
    tensors: BatchEncoding,
    options: CallOptions,
    reads_neighbours: list[bool],
) -> Encoded:
    """Rival orders of the same sentences are encoded alike, so the backbone reads only one of them.

    Where `reads_neighbours` says so, a document's neighbours as given are read too, and it is a set of its own.
    """
    sets = [
        tuple(document.sentences if in_order else sorted(document.sentences))
        for document, in_order in zip(documents, reads_neighbours, strict=True)
    ]
    distinct = {sentences: row for row, sentences in enumerate(sets)}
    inputs = {name: value[list(distinct.values())] for name, value in tensors.items()}
    numbers = torch.arange(inputs["sentence_ids"].shape[1])
    lengths = torch.tensor([len(documents[row]) * reads_neighbours[row] for row in distinct.values()])
    required = (numbers[:, None] + 1 == numbers) & (numbers < lengths[:, None, None])
    encoded = runtime.model.encode(**inputs, max_partners=options.max_partners, required_pairs=required | required.mT)
    return encoded.reshuffled(list(map(list(distinct).index, sets)), tensors["sentence_ids"])


def _best_orders(documents: list[Document], encoded: Encoded, options: CallOptions) -> list[list[Ordering]]:
    sizes, constraints = list(map(len, documents)), [document.constraints for document in documents]
    best = best_orders(encoded, sizes, options.num_beams, options.top_k or 1, constraints)
    return [
        [_ordering(document.sentences, *found) for found in own] for document, own in zip(documents, best, strict=True)
    ]


def _ordering(sentences: list[str], order: list[int], log_probability: float) -> Ordering:
    return {
        "order": order,
        "sentences": [sentences[index] for index in order],
        "score": math.exp(log_probability),
        "log_probability": log_probability,
    }


def _pairwise(documents: list[Document], chances: Tensor) -> list[list[list[float | None]]]:
    tables = (table[: len(one), : len(one)].tolist() for one, table in zip(documents, chances, strict=True))
    return [[[None if math.isnan(chance) else chance for chance in row] for row in table] for table in tables]


def _order_score(sentences: list[str], logs: list[float], belongs: list[float] | None) -> OrderScore:
    logs = logs[: len(sentences)]
    choices = [step for step in range(len(sentences)) if len(set(sentences[step:])) > 1]
    return {
        "sentences": sentences,
        "score": math.exp(math.fsum(logs)),
        "log_probability": math.fsum(logs),
        "steps": list(map(math.exp, logs)),
        "coherence": _coherence(sentences, logs),
        "weakest": min(choices, key=logs.__getitem__, default=None),
        "belongs": belongs and belongs[: len(sentences)],
    }


def _coherence(sentences: list[str], logs: list[float]) -> float | None:
    """Only a sentence's first copy counts, without the other copies' share, so that repeating it gains nothing."""
    copies = Counter(sentences)
    # The last of them is all that is left to choose.
    firsts = [logs[sentences.index(text)] - math.log(count) for text, count in copies.items()][:-1]
    return math.exp(fmean(firsts)) if firsts else None


def _repair(sentences: list[str], mended: Mended) -> Repair:
    order = mended.order
    return {
        "order": order,
        "sentences": [sentences[index] for index in order],
        "moves": [
            {"sentence": sentences[index], "source": index, "target": order.index(index)} for index in mended.moved
        ],
        "score": 1 / (1 + math.exp(-mended.log_odds)) if mended.moved else 1.0,
    }


def _insertions(sentences: list[str], totals: Tensor) -> list[Insertion]:
    *text, new = sentences
    # Just after a copy of itself, it would read the same as just before.
    places = [place for place in range(len(sentences)) if not place or text[place - 1] != new]
    chances = dict(zip(places, totals[places].softmax(0).tolist(), strict=True))
    return [
        {"position": place, "sentences": [*text[:place], new, *text[place:]], "score": chances[place]}
        for place in sorted(places, key=lambda place: -chances[place])
    ]

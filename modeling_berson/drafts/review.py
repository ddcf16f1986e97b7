"""Finds a passage's sentence that is from another text, or else the one move that makes it read much better."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypedDict

from tqdm.auto import tqdm

from ..inputs.options import CallOptions
from ..pipelines import SentenceOrderingPipeline
from .passages import Passage, read_draft

# How much a move must add to the log-probability. It was chosen on validation paragraphs.
MARGIN = 3.5
# Under this probability of belonging, a sentence is reported. Likewise chosen.
OUTSIDER = 0.05
# A longer passage is read in windows that overlap by half.
_WINDOW = 8
# Of moves that gain about as much, the shortest is suggested.
_COST_A_PLACE = 0.1


class Finding(TypedDict):
    """`score` is the probability of the `suggestion` against the passage as it is, or of an outsider's being one."""

    line: int
    kind: str
    sentence: str
    message: str
    suggestion: str
    score: float


@dataclass(frozen=True)
class Move:
    source: int
    target: int
    gain: float = 0.0

    def order(self, count: int) -> list[int]:
        order = [index for index in range(count) if index != self.source]
        return [*order[: self.target], self.source, *order[self.target :]]


def review(
    orderer: SentenceOrderingPipeline, draft: object, options: CallOptions, given: dict[str, Any]
) -> list[Finding]:
    return list(filter(None, findings(orderer, read_draft(draft, options.language), given)))


def findings(
    orderer: SentenceOrderingPipeline, passages: list[Passage], options: dict[str, Any]
) -> Iterator[Finding | None]:
    """One for each passage, or None where it is sound."""
    for passage in tqdm(passages, "Reviewing", unit=" passages", delay=2, disable=None):
        yield review_passage(orderer, passage, options)


def review_passage(orderer: SentenceOrderingPipeline, passage: Passage, options: dict[str, Any]) -> Finding | None:
    """An outsider comes first, since its neighbours would be blamed for it."""
    move, belongs = judge(orderer, passage.texts, options)
    if min(belongs, default=1) < OUTSIDER:
        return _outsider(passage, belongs.index(min(belongs)), 1 - min(belongs))
    return _finding(passage, move) if move and move.gain >= MARGIN else None


def judge(
    orderer: SentenceOrderingPipeline, texts: list[str], options: dict[str, Any]
) -> tuple[Move | None, list[float]]:
    """The best move, and each sentence's probability of belonging, in the window where that is highest."""
    moves, belongs, last_start = [], dict[int, float](), max(0, len(texts) - _WINDOW)
    for start in sorted({*range(0, last_start, _WINDOW // 2), last_start}):
        window = texts[start : start + _WINDOW]
        # What leads out of the window, or on to a list or a quotation, stays at its end.
        keeps_last = start < last_start or texts[-1].endswith(":") if texts else False
        free = range(1 if start else 0, len(window) - keeps_last)
        # To move a sentence up by one is to move its neighbour down.
        tried = [Move(source, target) for source, target in itertools.permutations(free, 2) if target != source + 1]
        if tried:
            versions = [window, *([window[index] for index in move.order(len(window))] for move in tried)]
            # In one batch, so that the sentences are read once.
            records = [{"sentences": version} for version in versions]
            own, *others = orderer.score(records, **options | {"batch_size": len(records)})
            moves += [
                Move(start + one.source, start + one.target, other["log_probability"] - own["log_probability"])
                for one, other in zip(tried, others, strict=True)
            ]
            for index, chance in enumerate(own["belongs"] or (), start):
                belongs[index] = max(chance, belongs.get(index, 0))
    best = max(moves, key=lambda move: move.gain - _COST_A_PLACE * abs(move.source - move.target), default=None)
    return best, [belongs.get(index, 1) for index in range(len(texts))]


def _outsider(passage: Passage, index: int, chance: float) -> Finding:
    return {
        "line": passage.line,
        "kind": "outsider",
        "sentence": passage.units[index],
        "message": f"{'item' if passage.is_list else 'sentence'} {index + 1} seems to belong to another text",
        "suggestion": passage.as_text([other for other in range(len(passage.units)) if other != index]),
        "score": chance,
    }


def _finding(passage: Passage, move: Move) -> Finding:
    order = move.order(len(passage.units))
    place = f"after {order[move.target - 1] + 1}" if move.target else "first"
    return {
        "line": passage.line,
        "kind": "order",
        "sentence": passage.units[move.source],
        "message": f"{'item' if passage.is_list else 'sentence'} {move.source + 1} reads better {place}",
        "suggestion": passage.as_text(order),
        "score": 1 / (1 + math.exp(-move.gain)),
    }

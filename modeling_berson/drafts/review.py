"""Finds a passage's sentence that is from another text, or else the one move that makes it read much better."""

import dataclasses
import math
import os
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypedDict

from tqdm.auto import tqdm

from ..checks import UsageError
from ..inference.notes import warn_of_cuts
from ..inputs.documents import Document
from ..inputs.languages import detect_language, is_foreign
from ..inputs.options import CallOptions
from ..pipelines import SentenceOrderingPipeline
from .blocks import FOREIGN, LIST, SECTION, Block
from .examiner import Examiner, Move
from .passages import Draft, open_draft
from .scores import check_min_score
from .summary import unchecked

# The log-odds that each kind of finding needs, for a model whose config has no `review_margins` of its own.
# They are cautious, since nothing is known of how such a model judges published text, which is nearly always sound.
MARGIN = 5.5
# Two neighbouring sentences often read well either way round, so swapping them needs more.
SWAP_MARGIN = 8.5
OUTSIDER_MARGIN = 3.5
PARAGRAPH_MARGIN = 6.5
_NOUNS = {LIST: "item", SECTION: "paragraph"}


class Finding(TypedDict):
    """`score` is the probability of the `suggestion` against the passage as it is, or of an outsider's being one."""

    line: int
    place: str
    kind: str
    sentence: str
    message: str
    suggestion: str
    score: float


@dataclass(frozen=True)
class Suggestion:
    """A finding, and the order of the block's parts that it suggests. That order leaves an outsider out."""

    finding: Finding
    order: list[int]
    log_odds: float

    @property
    def margin_name(self) -> str:
        return margin_name(self.finding["kind"], self.order)


def margin_name(kind: str, order: list[int]) -> str:
    """Give the key of the margin that a finding must reach: its kind, or "swap" if two neighbours only trade places."""
    is_swap = sum(place != index for place, index in enumerate(order)) == 2
    return "swap" if is_swap and kind == "order" else kind


def review(orderer: SentenceOrderingPipeline, draft: object, options: CallOptions, min_score: object) -> list[Finding]:
    # Only here, and not in the reader: a server must not tell its clients which files exist.
    if isinstance(draft, str) and os.path.isfile(os.path.expanduser(draft)):
        raise UsageError(
            f"{draft!r} is the name of a file, but a str is reviewed as the draft's own text. To review the file, "
            f"call review(pathlib.Path({os.path.expanduser(draft)!r}))."
        )
    min_score = check_min_score(min_score)
    opened, options = screened(orderer, open_draft(draft, options.language), options)
    for message in unchecked(opened):
        warnings.warn(message, stacklevel=3)
    return [found.finding for found in suggestions(orderer, opened.blocks, options, min_score) if found]


def screened(orderer: SentenceOrderingPipeline, draft: Draft, options: CallOptions) -> tuple[Draft, CallOptions]:
    """Choose one model by the whole draft's language, and set aside the passages in a language that it lacks."""
    whole = Document([text for block in draft.blocks if block.is_judged for text in block.texts], name=draft.name)
    learnt = orderer.router.choose(whole, options).original.config.languages
    if options.language or not options.check_language:
        return draft, options
    blocks = [
        dataclasses.replace(block, kind=FOREIGN, parts=())
        if block.is_judged and is_foreign(detect_language(block.texts), learnt)
        else block
        for block in draft.blocks
    ]
    return dataclasses.replace(draft, blocks=blocks), dataclasses.replace(options, language=whole.known_language)


def suggestions(
    orderer: SentenceOrderingPipeline, blocks: list[Block], options: CallOptions, min_score: float | None = None
) -> Iterator[Suggestion | None]:
    """Give a suggestion for each block, or None where it is sound or is not judged."""
    sentences, paragraphs = (
        Examiner(orderer, options),
        Examiner(orderer, dataclasses.replace(options, unit="paragraph")),
    )
    for block in tqdm(blocks, "Reviewing", unit=" blocks", delay=2, disable=None):
        examiner = paragraphs if block.kind == SECTION else sentences
        yield suggest(examiner, block, margins(examiner, block), min_score) if block.is_judged else None
    # Of a paragraph among paragraphs, the beginning and the end are all that is meant to be read.
    warn_of_cuts(sentences.truncation_counts, options)


def review_block(
    orderer: SentenceOrderingPipeline, block: Block, options: CallOptions, min_score: float | None
) -> Suggestion | None:
    """Review one block alone, as the server does so that other requests get their turn."""
    [found] = suggestions(orderer, [block], options, min_score)
    return found


def margins(examiner: Examiner, block: Block) -> dict[str, float]:
    """Give the log-odds that each kind of finding needs from the model that reads this block."""
    config = examiner.orderer.router.choose(Document(block.texts), examiner.options).original.config
    usual = {"order": MARGIN, "swap": SWAP_MARGIN, "outsider": OUTSIDER_MARGIN, "paragraph": PARAGRAPH_MARGIN}
    return usual | (config.review_margins or {})


def suggest(examiner: Examiner, block: Block, needed: dict[str, float], min_score: float | None) -> Suggestion | None:
    """Give the block's surest finding, if it reaches `min_score` or, without one, its kind's `needed` log-odds."""
    floor = needed["paragraph"] if block.kind == SECTION else min(needed["order"], needed["swap"])
    found = candidates(examiner, block, floor if min_score is None else min(floor, max(0, _log_odds(min_score))))
    # `min_score` takes no part in this choice, so that raising it only ever removes findings.
    if sure := next((one for one in found if one.log_odds >= needed[one.margin_name]), None):
        return sure if sure.finding["score"] >= (min_score or 0) else None
    if min_score is None:
        return None
    doubtful = (one for one in found if one.log_odds > 0 and one.finding["score"] >= min_score)
    return max(doubtful, key=lambda one: one.log_odds, default=None)


def candidates(examiner: Examiner, block: Block, floor: float) -> list[Suggestion]:
    """Give the likeliest outsider, and the best move that gains `floor`, where they would not harm the text.

    The outsider comes first, since its neighbours would be blamed for it.
    """
    moves, belongs = examiner.examine(block.texts, floor)
    found, index = [], belongs.index(min(belongs))
    rest = [other for other in range(len(block.parts)) if other != index]
    if block.kind != SECTION and belongs[index] < 0.5 and block.allows(rest):
        verdict = "seems to belong to another text"
        found.append(_suggestion(block, "outsider", index, verdict, rest, -_log_odds(belongs[index])))
    if move := next((move for move in moves if block.allows(move.order(len(block.parts)))), None):
        found.append(_moved(block, move))
    return found


def _moved(block: Block, move: Move) -> Suggestion:
    order = move.order(len(block.parts))
    place = f"after {order[move.target - 1] + 1}" if move.target else "first"
    kind = "paragraph" if block.kind == SECTION else "order"
    return _suggestion(block, kind, move.source, f"reads better {place}", order, move.gain)


def _suggestion(block: Block, kind: str, index: int, verdict: str, order: list[int], log_odds: float) -> Suggestion:
    finding: Finding = {
        "line": block.line,
        "place": block.place,
        "kind": kind,
        "sentence": block.units[index],
        "message": f"{_NOUNS.get(block.kind, 'sentence')} {index + 1} {verdict}",
        "suggestion": block.as_text(order),
        "score": 1 / (1 + math.exp(-log_odds)),
    }
    return Suggestion(finding, order, log_odds)


def _log_odds(chance: float) -> float:
    chance = min(max(chance, 1e-12), 1 - 1e-12)
    return math.log(chance / (1 - chance))


SentenceOrderingPipeline.reviewer = review

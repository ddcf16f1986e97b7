"""Each document's outcome as a line of JSON, and another system's orders from such lines."""

from collections import defaultdict, deque
from pathlib import Path

from ..checks import UsageError
from ..data.text import TextFile, parse_json
from .metrics import ordering_metrics
from .outcomes import Case, Outcome


def as_record(outcome: Outcome) -> dict:
    case = outcome.case
    return {
        "id": case.id,
        "domain": case.domain,
        "shuffled": case.shuffled,
        "reference": case.reference,
        "order": outcome.order,
        "score": outcome.score,
        **ordering_metrics([outcome.order], [case.reference], [case.shuffled]),
    }


def read_predictions(path: str, cases: list[Case]) -> list[Outcome]:
    """They are matched to documents by their sentences, or else by `id`, and never by their place in the file."""
    if not Path(path).is_file():
        raise UsageError(f"There is no file {path} for --predictions. Check the path.")
    by_id: dict[str, list[Case]] = defaultdict(list)
    for case in cases:
        by_id[str(case.id)].append(case)
    found: dict[tuple[str, ...], deque[tuple[list[str], float]]] = defaultdict(deque)
    for number, line in TextFile(Path(path), path):
        if line.strip():
            text, score = _predicted(line, f"{path}, line {number}", by_id)
            found[tuple(sorted(text))].append((text, score))
    outcomes = []
    for case in cases:
        if not (own := found[tuple(sorted(case.shuffled))]):
            raise UsageError(
                f"{path} has no prediction for the document {case.id!r:.60}. Each needs one, with its sentences."
            )
        text, score = own.popleft()
        indices = defaultdict(list)
        for index, sentence in enumerate(case.shuffled):
            indices[sentence].append(index)
        outcomes.append(Outcome(case, [indices[sentence].pop(0) for sentence in text], score))
    return outcomes


def _predicted(line: str, place: str, by_id: dict[str, list[Case]]) -> tuple[list[str], float]:
    """The sentences in their predicted order, and its score, which is NaN if there is none."""
    try:
        value = parse_json(line)
    except ValueError:
        raise UsageError(f"{place} is not JSON. Write a prediction a line.") from None
    record = value if isinstance(value, dict) else {"sentences": value}
    score = record.get("score")
    score = float(score) if isinstance(score, int | float) and 0 <= score <= 1 else float("nan")
    text, order, shuffled = record.get("sentences"), record.get("order"), record.get("shuffled")
    if shuffled is None and text is None and len(named := by_id.get(str(record.get("id")), [])) == 1:
        shuffled = named[0].shuffled
    if isinstance(shuffled, list) and text is None:
        if not isinstance(order, list) or sorted(map(repr, order)) != sorted(map(repr, range(len(shuffled)))):
            raise UsageError(f'{place}: "order" must name each of the {len(shuffled)} sentences once, counting from 0.')
        text = [shuffled[index] for index in order]
    if not isinstance(text, list) or not all(isinstance(sentence, str) for sentence in text):
        raise UsageError(
            f'{place} needs "sentences" in their predicted order, or an "order" beside the "shuffled" or the "id" that '
            "--output wrote."
        )
    return text, score

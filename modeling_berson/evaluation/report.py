"""An evaluation as one HTML page, with no script and nothing to fetch."""

from collections import Counter
from pathlib import Path
from statistics import fmean

from .metrics import pairs_in_order
from .outcomes import Outcome, by_score, has_scores
from .templates import template

_WORST = 10
# Later positions share the last row and column of the heat map.
_POSITIONS = 12
_MEANINGS = {
    "accuracy": "Of all sentences, the share in their true position.",
    "macro_accuracy": "That share, averaged over documents.",
    "pmr": "The share of documents whose order is perfect.",
    "kendall_tau": "1 for the true order, 0 for a random one, and −1 for the reverse.",
    "lcs": "The share of sentences in the longest sequence, with gaps, that is in its true order.",
    "rouge_s": "The share of pairs of sentences, at any distance, that stand the right way round.",
    "first": "How often the first sentence is right.",
    "last": "How often the last sentence is right.",
    **{f"within_{gap}": f"The share of sentences at most {gap} from their true position." for gap in (1, 2, 3)},
    **{f"rouge_{size}": f"The share of runs of {size} sentences that the true text has too." for size in (2, 3)},
    "ndcg": "A search ranking's measure: 1 is perfect, and mistakes near the top cost most.",
    "err": "Likewise, for a reader who stops at the first sentence that belongs early.",
    "map": "How well the first half of the text is kept ahead of the second.",
}


def render_report(outcomes: list[Outcome], summary: dict, facts: dict) -> str:
    """`facts` say what was evaluated, by their labels."""
    calibration = [
        {
            "score": fmean(one.score for one in members),
            "perfect": fmean(one.is_perfect for one in members),
            "count": len(members),
        }
        for members in (by_score(outcomes) if has_scores(outcomes) else ())
    ]
    wrong = [outcome for outcome in outcomes if not outcome.is_perfect]
    worst = sorted(wrong, key=lambda outcome: (pairs_in_order(outcome.ranks), -outcome.score))[:_WORST]
    return template(Path(__file__).with_name("report.html")).render(
        facts=facts,
        meanings=_MEANINGS,
        summary=summary,
        positions=_positions(outcomes),
        is_capped=any(len(outcome.order) > _POSITIONS for outcome in outcomes),
        calibration=calibration,
        worst=[_comparison(outcome) for outcome in worst],
    )


def _positions(outcomes: list[Outcome]) -> list[list[float]]:
    """For each true position, the share of its sentences at each predicted one."""
    last = _POSITIONS - 1
    counts = Counter((min(rank, last), min(place, last)) for one in outcomes for place, rank in enumerate(one.ranks))
    places = range(max((rank + 1 for rank, _ in counts), default=0))
    rows = [[counts[rank, place] for place in places] for rank in places]
    return [[count / sum(row) for count in row] for row in rows]


def _comparison(outcome: Outcome) -> dict:
    case = outcome.case
    return {
        "id": case.id,
        "domain": case.domain,
        "tau": 2 * pairs_in_order(outcome.ranks) - 1,
        "score": outcome.score,
        "rows": list(zip(case.text(case.reference), case.text(outcome.order), outcome.ranks, strict=True)),
    }

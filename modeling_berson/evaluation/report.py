"""An evaluation as one HTML page, with no script and nothing to fetch."""

from collections import Counter
from pathlib import Path
from statistics import fmean

from jinja2 import Environment, StrictUndefined

from .metrics import pairs_in_order
from .outcomes import Outcome, by_score

_WORST = 10
# Later positions share the last row and column of the heat map.
_POSITIONS = 12


def render_report(outcomes: list[Outcome], summary: dict, facts: dict) -> str:
    """`facts` say what was evaluated, by their labels."""
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string(Path(__file__).with_name("report.html").read_text(encoding="utf-8"))
    calibration = [
        {
            "score": fmean(one.score for one in members),
            "perfect": fmean(one.is_perfect for one in members),
            "count": len(members),
        }
        for members in by_score(outcomes)
    ]
    wrong = [outcome for outcome in outcomes if not outcome.is_perfect]
    worst = sorted(wrong, key=lambda outcome: (pairs_in_order(outcome.ranks), -outcome.score))[:_WORST]
    return template.render(
        facts=facts,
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
        "domain": case.domain,
        "tau": 2 * pairs_in_order(outcome.ranks) - 1,
        "score": outcome.score,
        "rows": list(zip(case.text(case.reference), case.text(outcome.order), outcome.ranks, strict=True)),
    }

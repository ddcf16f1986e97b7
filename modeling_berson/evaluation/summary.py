"""All the figures of an evaluation, as `berson evaluate --json` gives them."""

from statistics import fmean

from .intervals import interval, resample
from .outcomes import Outcome, by_domain, by_length, measure


def summarise(outcomes: list[Outcome], seed: int, *, has_domains: bool) -> dict:
    summary = _figures(outcomes, seed)
    if has_domains:
        domains = {name: _figures(members, seed) for name, members in by_domain(outcomes).items()}
        mean = fmean(domain["kendall_tau"] for domain in domains.values())
        summary |= {"mean_domain_kendall_tau": mean, "domains": domains}
    return summary | {"by_length": {name: _figures(members, seed) for name, members in by_length(outcomes).items()}}


def _figures(outcomes: list[Outcome], seed: int) -> dict:
    lengths = [len(outcome.order) for outcome in outcomes]
    resampled = resample([[outcome.ranks for outcome in outcomes]], seed)
    return measure(outcomes) | {
        "documents": len(lengths),
        "one_sentence_documents": lengths.count(1),
        "empty_documents": lengths.count(0),
        "intervals": {name: interval(values) for name, values in resampled.items()},
    }

"""`berson evaluate`."""

import json
from statistics import fmean
from typing import Any

from ..data.domains import read_domains
from ..data.sampling import sample
from ..evaluation.outcomes import Outcome, by_domain, measure, shuffled_cases
from .orderer import Orderer, add_model_flags, count
from .parsing import Parser


def run(argv: list[str]) -> None:
    parser = Parser(prog="berson evaluate", description="Shuffle each document, order it, and measure the result.")
    parser.add_argument(
        "data", help="a file of documents in their true order, a folder of splits, or one of such folders"
    )
    parser.add_argument("--split", help="the folder's split (default: validation)")
    parser.add_argument("--max-samples", type=count, help="use a seeded sample of this many documents")
    parser.add_argument("--seed", type=int, default=42, help="for the shuffles and the sample (default: 42)")
    parser.add_argument("--json", action="store_true", help="write one JSON object")
    add_model_flags(parser)
    flags = parser.parse_args(argv)

    domains = read_domains(flags.data, flags.split)
    cases = shuffled_cases(sample(domains, flags.max_samples, flags.seed), flags.seed)
    orderer = Orderer(flags)
    results = list(orderer([{"sentences": case.shuffled} for case in cases]))
    if not orderer.state.is_main_process:
        return
    outcomes = [Outcome(case, result["order"], result["score"]) for case, result in zip(cases, results, strict=True)]
    report = _report(outcomes)
    parts = {name: _report(members) for name, members in by_domain(outcomes).items()} if len(domains) > 1 else {}
    if parts:
        report["mean_domain_kendall_tau"] = fmean(part["kendall_tau"] for part in parts.values())
    if flags.json:
        print(json.dumps(report | ({"domains": parts} if parts else {})))
        return
    if parts:
        print(_row("", ["all", *parts]))
    for name, value in report.items():
        print(_row(name, [value, *(part.get(name, "") for part in parts.values())]))


def _report(outcomes: list[Outcome]) -> dict[str, Any]:
    lengths = [len(outcome.order) for outcome in outcomes]
    counts = {
        "documents": len(lengths),
        "one_sentence_documents": lengths.count(1),
        "empty_documents": lengths.count(0),
    }
    return measure(outcomes) | counts


def _row(name: str, values: list[Any]) -> str:
    cells = (f"{value:<11.4f}" if isinstance(value, float) else f"{value:<11}" for value in values)
    return f"{name:24}{' '.join(cells)}".rstrip()

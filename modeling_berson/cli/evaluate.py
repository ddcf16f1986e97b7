"""`berson evaluate`."""

import json
from pathlib import Path

from ..data.domains import read_domains
from ..data.records import ReadOptions
from ..data.sampling import sample
from ..inputs.documents import Document
from ..inputs.options import CallOptions
from .output import check_is_not_input
from .parsing import Parser, add_critic_flag, add_model_flags, add_reading_flags, count, given_options
from .terminal import harmless

_BY_LENGTH = ["documents", "kendall_tau", "accuracy", "pmr"]


def run(argv: list[str]) -> None:
    parser = Parser(prog="berson evaluate", description="Shuffle each document, order it, and measure the result.")
    parser.add_argument("data", help="documents in their true order: a file, a folder or a Hub id")
    parser.add_argument("--max-samples", type=count, help="use a seeded sample of this many documents")
    parser.add_argument("--seed", type=int, default=42, help="for the shuffles, sample and intervals (default: 42)")
    parser.add_argument("--json", action="store_true", help="write one JSON object")
    parser.add_argument("--report", metavar="FILE.html", help="also write a page of charts and the worst documents")
    add_reading_flags(parser, "validation")
    add_model_flags(parser)
    add_critic_flag(parser)
    flags = parser.parse_args(argv)
    check_is_not_input("--report", flags.report, flags.data, flags.model)
    reading = ReadOptions.of(flags)
    reading.splitting = CallOptions.of(given_options(flags))
    domains = read_domains(flags.data, flags.split, reading)

    from ..evaluation.outcomes import Outcome, shuffled_cases
    from ..evaluation.report import render_report
    from ..evaluation.summary import summarise
    from ..persistence.loading import public_name
    from .orderer import Orderer

    cases = shuffled_cases(sample(domains, flags.max_samples, flags.seed), flags.seed)
    orderer = Orderer(flags)
    results = list(orderer("order", [Document(case.shuffled) for case in cases]))
    if not orderer.state.is_main_process:
        return
    outcomes = [Outcome(case, result["order"], result["score"]) for case, result in zip(cases, results, strict=True)]
    summary = summarise(outcomes, flags.seed, has_domains=len(domains) > 1)
    print(json.dumps(summary) if flags.json else harmless(_as_text(summary)))
    if flags.report:
        facts = {"data": public_name(flags.data), "split": flags.split, "model": public_name(flags.model or "default")}
        facts["critic"] = flags.critic and public_name(flags.critic)
        facts = {name: value for name, value in facts.items() if value} | {"beams": flags.num_beams, "seed": flags.seed}
        Path(flags.report).write_text(render_report(outcomes, summary, facts), "utf-8", "backslashreplace")


def _as_text(summary: dict) -> str:
    domains = summary.get("domains", {})
    rows = [["", "all", *domains, "95% interval of all"] if domains else ["", "value", "95% interval"]]
    for name, value in summary.items():
        if not isinstance(value, dict):
            bounds = " to ".join(f"{bound:.4f}" for bound in summary["intervals"].get(name, ()))
            rows.append([name, value, *(domain.get(name, "") for domain in domains.values()), bounds])
    rows += [[""], ["sentences", *_BY_LENGTH]]
    rows += [[name, *(figures[key] for key in _BY_LENGTH)] for name, figures in summary["by_length"].items()]
    return "\n".join(_row(*row) for row in rows)


def _row(name: str, *values: object) -> str:
    cells = (f"{value:<11.4f}" if isinstance(value, float) else f"{value:<11}" for value in values)
    return f"{name:24}{' '.join(cells)}".rstrip()

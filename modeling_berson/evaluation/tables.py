"""The paper's Tables 4 to 8, in Markdown, for systems that were run on the same documents."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy

from ..persistence.card import table
from ..presets import ABLATIONS
from .intervals import interval, resample

_LONG = 10
HEADS = {"kendall_tau": "τ", "pmr": "PMR", "macro_accuracy": "accuracy", "accuracy": "pooled accuracy", "lcs": "LCS"}
_MAIN = ["macro_accuracy", "pmr", "kendall_tau"]
# On the NIPS test set, as Cui et al. (2020) print them. Their Tables 5 and 6 are of other data.
_PAPER = {
    "main": {
        "berson": "73.87 / 48.01 / 0.85",
        "hrse-pd": "67.99 / 35.54 / 0.83",
        "bert-pair-pd": "67.65 / 32.89 / 0.81",
        "bert-sen-pd": "64.36 / 31.30 / 0.79",
        "b-tsort": "61.48 / 32.59 / 0.81",
        "ranktxnet": "– / 24.13 / 0.75",
        "attordernet": "56.09 / – / 0.72",
        "gong-lstm": "50.87 / – / 0.67",
        "v-lstm": "51.55 / – / 0.72",
        "se-graph": "57.27 / – / 0.75",
        "tgcm": "59.43 / 31.44 / 0.75",
    },
    "displacement": {"berson": "91.98 / 96.84 / 99.29", "b-tsort": "87.59 / 95.59 / 98.11"},
    "long": {
        "berson": "50.89 / 13.33 / 0.76 / 74.96 / 87.94",
        "bert-pair-pd": "43.75 / 6.67 / 0.75 / 72.59 / 87.44",
        "b-tsort": "39.43 / 0.00 / 0.74 / 71.68 / 83.26",
    },
}


@dataclass
class Trial:
    """One system's results."""

    runs: list[list[list[int]]]  # [seeds, documents], the true position of each sentence in the predicted order
    documents_per_second: float
    training_seconds: float | None = None


def comparison_tables(trials: dict[str, Trial], seed: int, *, is_nips_test: bool) -> str:
    """The first system is the one that the others are measured against."""
    paper = _PAPER if is_nips_test else {}
    first = next(iter(trials))
    whole = {name: resample(trial.runs, seed, number) for number, (name, trial) in enumerate(trials.items())}
    systems = {name: whole[name] for name in trials if name not in ABLATIONS}
    speeds = {name: f"{trial.documents_per_second:.3g}" for name, trial in trials.items()}
    spent = {
        name: f"{one.training_seconds / 60:.1f}" for name, one in trials.items() if one.training_seconds is not None
    }
    main = ({"minutes of training": spent} if spent else {}) | {"documents/s": speeds} | _beside(paper.get("main"))
    sections = {"Main metrics (Table 4)": _table(systems, [*_MAIN, "accuracy"], main)}
    if ablated := {name: whole[name] for name in trials if name in ABLATIONS}:
        intact = {name: whole[name] for name in trials if name == "berson"}
        sections["Ablations (Table 5)"] = _table(intact | ablated, _MAIN, {})
    if len(trials) > 1:
        sections["Which differences hold"] = _differences(whole, first)
    sections["First and last sentences (Table 6)"] = _table(systems, ["first", "last"], {})
    windows = ["within_1", "within_2", "within_3"]
    sections["Displacement (Table 7)"] = _table(systems, windows, _beside(paper.get("displacement")))
    runs = {name: [[ranks for ranks in run if len(ranks) >= _LONG] for run in trials[name].runs] for name in systems}
    if count := len(next(iter(runs.values()), [[]])[0]):
        long = {name: resample(runs[name], seed, number) for number, name in enumerate(runs)}
        body = _table(long, [*_MAIN, "lcs", "rouge_s"], _beside(paper.get("long")))
        sections["Ten sentences or more (Table 8)"] = f"There are {count} such documents.\n\n{body}"
    return "\n\n".join(f"## {heading}\n\n{body}" for heading, body in sections.items())


def _beside(figures: dict[str, str] | None) -> dict[str, dict[str, str]]:
    return {"the paper's": figures} if figures else {}


def _table(systems: dict[str, dict[str, numpy.ndarray]], metrics: list[str], extras: dict[str, dict[str, str]]) -> str:
    rows = [
        [
            f"`{name}`",
            *(cell(key, values[key]) for key in metrics),
            *(cells.get(name, "") for cells in extras.values()),
        ]
        for name, values in systems.items()
    ]
    return table(["system", *(HEADS.get(key, key) for key in metrics), *extras], rows)


def cell(metric: str, values: numpy.ndarray, sign: str = "") -> str:
    """Percentages, as in the paper, but for τ."""
    scale, digits = (1, 3) if metric == "kendall_tau" else (100, 1)
    value, low, high = (f"{scale * number:{sign}z.{digits}f}" for number in (values[0], *interval(values)))
    return f"{value} ({low}, {high})"


def _differences(systems: dict[str, dict[str, numpy.ndarray]], first: str) -> str:
    gaps = {
        name: {key: values[key] - systems[first][key] for key in _MAIN}
        for name, values in systems.items()
        if name != first
    }
    rows = [[f"`{name}`", *(cell(key, gap[key], "+") for key in _MAIN)] for name, gap in gaps.items()]
    verdicts = [
        f"- In {HEADS[key]}, the intervals do not support a difference for: "
        f"{_names(name for name, gap in gaps.items() if _spans_zero(gap[key]))}."
        for key in _MAIN
    ]
    heads = ["system", *(HEADS[key] for key in _MAIN)]
    return "\n\n".join(
        [f"Each system minus `{first}`, on the same documents.", table(heads, rows), "\n".join(verdicts)]
    )


def _spans_zero(values: numpy.ndarray) -> bool:
    low, high = interval(values)
    return low <= 0 <= high


def _names(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names) or "none"

"""Measure models against the first on a validation set, each with two ways of choosing from its beam.

python examples/benchmarks/levers.py NIPS runs/one runs/other
"""

import argparse
import sys

from paths import quiet_workers

from modeling_berson import load_documents, pipeline
from modeling_berson.evaluation.intervals import resample
from modeling_berson.evaluation.metrics import pairs_in_order
from modeling_berson.evaluation.outcomes import Outcome, shuffled_cases
from modeling_berson.evaluation.tables import HEADS, cell
from modeling_berson.persistence.card import table

METRICS = ["macro_accuracy", "accuracy", "pmr", "kendall_tau"]
BEAMS = 16
SEED = 42


def max_probable(beam):
    return beam[0]


def best_expected_tau(beam):
    def agreement(one):
        return sum(other["score"] * pairs_in_order(list(map(other["order"].index, one["order"]))) for other in beam)

    return max(beam, key=agreement)


def measure(name, cases):
    """Each metric's resamplings, for each way of choosing."""
    orderer = pipeline("sentence-ordering", model=name, num_beams=BEAMS)
    beams = orderer([{"sentences": case.shuffled} for case in cases], top_k=BEAMS)
    for choice, choose in {"most probable": max_probable, "expected τ": best_expected_tau}.items():
        chosen = zip(cases, map(choose, beams), strict=True)
        yield choice, resample([[Outcome(case, one["order"], one["score"]).ranks for case, one in chosen]], SEED)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", help="a folder with a validation split")
    parser.add_argument("models", nargs="+", help="checkpoints")
    flags = parser.parse_args()
    quiet_workers()

    cases = shuffled_cases({"": list(load_documents(flags.data, split="validation")["sentences"])}, SEED)
    rows, first = [], None
    for name in flags.models:
        for choice, values in measure(name, cases):
            if first is None:
                first, cells = values, [cell(key, values[key]) for key in METRICS]
            else:
                cells = [cell(key, values[key] - first[key], "+") for key in METRICS]
            rows.append([name, choice, *cells])
            print(*rows[-1], file=sys.stderr)
    print(f"On {len(cases)} documents, with 95% intervals. Rows after the first are differences from it.\n")
    print(table(["model", "order", *(HEADS[key] for key in METRICS)], rows))


if __name__ == "__main__":
    main()

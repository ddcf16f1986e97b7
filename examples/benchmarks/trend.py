"""What the weight of the trend head does to τ and to the share of true neighbours. Each document is encoded once.

python examples/benchmarks/trend.py runs/corpus/long-* --weights 0 0.05 0.1
"""

import argparse
import sys
from pathlib import Path

import numpy
from paths import DEVICE, quiet_workers

from modeling_berson import ordering_metrics, pipeline
from modeling_berson.data.domains import pooled, read_domains
from modeling_berson.data.sampling import sample
from modeling_berson.evaluation.intervals import mean_interval
from modeling_berson.evaluation.shuffling import shuffle_documents
from modeling_berson.persistence.card import table


def orders_by_weight(runtime, document, weights):
    encoded = runtime.encode([document])
    orders = {"the head alone": encoded.vectors.trend[0, encoded.canonical_indices[0]].argsort(descending=True)}
    for weight in weights:
        runtime.model.config.trend_weight = weight
        orders[f"{weight:g}"] = encoded.search().orders[0]
    return {name: order.tolist() for name, order in orders.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+", help="domains, whose validation documents are used")
    parser.add_argument("--model", default="large")
    parser.add_argument("--weights", type=float, nargs="+", default=[0, 0.05, 0.1], help="the first is the baseline")
    parser.add_argument("--documents", type=int, default=28)
    parser.add_argument("--seed", type=int, default=42)
    flags = parser.parse_args()
    quiet_workers()

    domains = {folder.name: pooled(read_domains(folder, "validation")) for folder in flags.folders}
    shuffled, truths = shuffle_documents(pooled(sample(domains, flags.documents, flags.seed)), flags.seed)
    runtime, taus, neighbours = pipeline("sentence-ordering", model=flags.model, device=DEVICE).runtime, {}, {}
    for document, truth in zip(shuffled, truths, strict=True):
        for name, order in orders_by_weight(runtime, document, flags.weights).items():
            metrics = ordering_metrics([order], [truth], [document], extended=True)
            taus.setdefault(name, []).append(metrics["kendall_tau"])
            neighbours.setdefault(name, []).append(metrics["rouge_2"])
        print(len(document), *(f"{own[-1]:.2f}" for own in taus.values()), file=sys.stderr)

    rows = []
    for name, own in taus.items():
        gains = numpy.subtract(own, taus[f"{flags.weights[0]:g}"])
        low, high = mean_interval(gains, numpy.ones(len(gains)), flags.seed)
        gain = f"{gains.mean():+.3f} ({low:+.3f}, {high:+.3f})"
        rows.append([name, numpy.mean(own), gain, f"{numpy.mean(neighbours[name]):.0%}"])
    print(table(["`trend_weight`", "τ", "gain", "true neighbours"], rows))


if __name__ == "__main__":
    main()

"""How often `repair` changes a sound document, and how much it regains of one in which a unit was moved far.

python examples/benchmarks/repair.py LONG --split test
"""

import argparse
import itertools
import random
import time
import warnings
from statistics import fmean

import torch
from paths import DEVICE, quiet_workers

from modeling_berson import ordering_metrics, pipeline
from modeling_berson.data.domains import pooled, read_domains
from modeling_berson.hardware import describe_device
from modeling_berson.inference.repairing import margin_of, stages
from modeling_berson.inference.tasks import encode_as_given
from modeling_berson.inputs.documents import Document


@torch.no_grad()
def orders_at(orderer, sentences, margins):
    """The repaired order at each margin. A higher margin only ends the same run of moves earlier."""
    runtime, options = orderer.runtime, orderer.resolve_options({})
    encoded = encode_as_given(runtime, [Document(sentences)], runtime.tokenize([sentences]), options)
    found = list(stages(encoded, len(sentences), min(margins)))
    spare = [after.log_odds - before.log_odds for before, after in itertools.pairwise(found)]
    made = (
        next((k for k, odds in enumerate(spare) if odds <= margin - min(margins)), len(spare)) for margin in margins
    )
    return [found[count].order for count in made]


def tau(orders):
    return ordering_metrics(orders, [sorted(order) for order in orders])["kendall_tau"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", help="documents with at least as many units as --sentences")
    parser.add_argument("--model", default="default")
    parser.add_argument("--split", help="default: validation")
    parser.add_argument("--documents", type=int, default=20)
    parser.add_argument("--sentences", type=int, default=20, help="to which each document is cut")
    parser.add_argument("--margins", type=float, nargs="+", help="default: the checkpoint's own")
    parser.add_argument("--seed", type=int, default=42)
    flags = parser.parse_args()
    quiet_workers()
    warnings.simplefilter("ignore")

    size, generator = flags.sentences, random.Random(flags.seed)
    fitting = [one[:size] for one in pooled(read_domains(flags.data, flags.split)) if len(one) >= size]
    far = [move for move in itertools.permutations(range(size), 2) if abs(move[0] - move[1]) >= max(2, size // 4)]
    orderer, start = pipeline("sentence-ordering", model=flags.model), time.perf_counter()
    margins, slips, sound, spoilt = flags.margins or [margin_of(orderer.model.config)], [], [], []
    for document in generator.sample(fitting, flags.documents):
        (source, target), slip = generator.choice(far), list(range(size))
        slip.insert(target, slip.pop(source))
        slips.append(slip)
        sound.append(orders_at(orderer, document, margins))
        repaired = orders_at(orderer, [document[index] for index in slip], margins)
        spoilt.append([[slip[index] for index in order] for order in repaired])
    seconds = (time.perf_counter() - start) / (2 * len(slips))
    print(f"{describe_device(DEVICE)}, {len(slips)} documents of {size}, {seconds:.1f} s a repair.")
    print(f"With one far move, τ is {tau(slips):.3f}.\n")
    print("| margin | sound ones changed | τ once repaired | share of the lost τ regained |\n" + "| --- " * 4 + "|")
    for margin, kept, mended in zip(margins, zip(*sound, strict=True), zip(*spoilt, strict=True), strict=True):
        changed, regained = fmean(one != sorted(one) for one in kept), (tau(mended) - tau(slips)) / (1 - tau(slips))
        print(f"| {margin:g} | {changed:.0%} | {tau(mended):.3f} | {regained:.0%} |")


if __name__ == "__main__":
    main()

"""A learning curve for each kind of text: the validation loss of one checkpoint after another.

The loss is the true order's negative log-probability for each choice of a next sentence, at a temperature of 1. It
needs no search, and tells a gain from fewer documents than τ does.

python examples/benchmarks/curves.py runs/corpus runs/large-1/adapter runs/large-2
"""

import argparse
import sys

import numpy
import torch
from paths import DEVICE, quiet_workers

from modeling_berson import BersonForSentenceOrdering
from modeling_berson.bundled import locate
from modeling_berson.data.domains import find_domains, pooled
from modeling_berson.data.sampling import sample
from modeling_berson.evaluation.intervals import mean_interval
from modeling_berson.inference.runtime import Runtime
from modeling_berson.inputs.batching import batches
from modeling_berson.persistence.card import table
from modeling_berson.persistence.loading import load_tokenizer

# Each kind's number of documents, which is higher where they are short, and its domains in the corpus.
KINDS = {
    "short prose": (64, "articles biography dialogue encyclopedia fiction films news plots"),
    "stories": (60, "everyday stories"),
    "technical prose": (50, "health manuals nlp physics textbooks"),
    "steps": (60, "howto procedures recipes steps"),
    "terse steps": (80, "terse"),
    "lower case": (50, "lowercase"),
    "fragments": (100, "fragments"),
    "scanned lines": (40, "scans"),
    "paragraphs": (30, "paragraphs"),
    "long documents": (20, "long-articles long-biography long-encyclopedia long-films long-plots"),
}


def documents_by_kind(corpus, seed):
    sources, kinds = find_domains(corpus), {}
    for kind, (size, names) in KINDS.items():
        if own := {name: sources[name].documents("validation") for name in names.split() if name in sources}:
            kinds[kind] = sorted(pooled(sample(own, size, seed)), key=len)
    if not kinds:
        raise SystemExit(f"{corpus} has none of the domains that build_corpus.py and add_forms.py write.")
    return kinds


@torch.no_grad()
def losses_by_kind(name, kinds, dtype):
    """Each document's loss, summed over its choices."""
    model = BersonForSentenceOrdering.from_pretrained(name)
    # Only a finished checkpoint is calibrated, which would hide what its training gained.
    model.config.step_temperature = 1.0
    runtime, losses = Runtime(model, load_tokenizer(locate(name)), DEVICE, dtype), {kind: [] for kind in kinds}
    for kind, documents in kinds.items():
        for batch in batches(documents, on_cpu=DEVICE.type == "cpu"):
            # The model reads sentences in an order of its own, so the true one cannot show through.
            true_orders = torch.arange(max(map(len, batch)), device=DEVICE).expand(len(batch), 1, -1)
            steps = runtime.encode(batch).steps(true_orders)
            losses[kind] += (-steps.sum((1, 2))).tolist()
        print(name, kind, file=sys.stderr)
    return {kind: numpy.array(own) for kind, own in losses.items()}


def row(kind, documents, curve, seed):
    choices = numpy.array([len(document) - 1 for document in documents])
    low, high = mean_interval(curve[-2] - curve[-1], choices, seed)
    points = [losses.sum() / choices.sum() for losses in curve]
    return [kind, len(documents), *points, f"{points[-2] - points[-1]:+.3f} ({low:+.3f}, {high:+.3f})"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", help="a folder that build_corpus.py and add_forms.py have made")
    parser.add_argument("start", help="the earliest checkpoint")
    parser.add_argument("later", nargs="+", help="the checkpoints that follow it, in order")
    parser.add_argument("--dtype", default="auto", help="float32 makes curves from different machines comparable")
    parser.add_argument("--seed", type=int, default=42)
    flags = parser.parse_args()
    quiet_workers()

    kinds, names = documents_by_kind(flags.corpus, flags.seed), [flags.start, *flags.later]
    measured = [losses_by_kind(name, kinds, flags.dtype) for name in names]
    rows = [row(kind, documents, [one[kind] for one in measured], flags.seed) for kind, documents in kinds.items()]
    print(table(["kind", "documents", *names, "the last one's gain"], rows))


if __name__ == "__main__":
    main()

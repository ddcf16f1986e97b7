"""How often `score` prefers a true text to a shuffle of it, and how often `insert` finds a sentence's true place.

python examples/benchmarks/coherence.py score ACCIDENTS EARTHQUAKES
python examples/benchmarks/coherence.py insert OPEN/*/
"""

import argparse
import random
from pathlib import Path
from statistics import fmean

from paths import DEVICE, quiet_workers

from modeling_berson import load_documents, pipeline
from modeling_berson.hardware import describe_device


def prefers_the_truth(orderer, document, generator, shuffles):
    """Each trial's outcome and chance. A tie is a miss."""
    others = [generator.sample(document, len(document)) for _ in range(shuffles)]
    others = [other for other in others if other != document]
    # In one batch, so that the sentences are read once.
    results = orderer.score([document, *others], batch_size=shuffles + 1)
    truth, *rest = (result["log_probability"] for result in results)
    return [(truth > other, 0.5) for other in rest]


def finds_the_place(orderer, document, generator, shuffles):
    place = generator.randrange(len(document))
    found = orderer.insert(document[:place] + document[place + 1 :], document[place])
    return [(found["sentences"] == document, 1 / len(document))]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("task", choices=["score", "insert"])
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--split", default="test")
    parser.add_argument("--documents", type=int, help="a seeded sample of each folder (default: all)")
    parser.add_argument("--shuffles", type=int, default=20)
    parser.add_argument("--seed", type=int, default=42)
    flags = parser.parse_args()
    quiet_workers()

    orderer = pipeline("sentence-ordering", model=flags.model)
    trial = {"score": prefers_the_truth, "insert": finds_the_place}[flags.task]
    print(f"{describe_device(DEVICE)}\n\n| data | documents | trials | right | chance |\n" + "| --- " * 5 + "|")
    for folder in flags.folders:
        generator = random.Random(flags.seed)
        documents = [one for one in load_documents(folder, split=flags.split)["sentences"] if len(one) > 1]
        if flags.documents and flags.documents < len(documents):
            documents = generator.sample(documents, flags.documents)
        trials = [one for document in documents for one in trial(orderer, document, generator, flags.shuffles)]
        right, chance = map(fmean, zip(*trials, strict=True))
        print(f"| {folder.name} | {len(documents)} | {len(trials)} | {right:.1%} | {chance:.1%} |", flush=True)


if __name__ == "__main__":
    main()

"""How often `insert` finds a sentence's true place.

python examples/benchmarks/insertion.py OPEN/*/
"""

import argparse
import random
from pathlib import Path
from statistics import fmean

from paths import DEVICE, quiet_workers

from modeling_berson import load_documents, pipeline
from modeling_berson.hardware import describe_device


def finds_the_place(orderer, document, generator):
    """Whether it did, and the chance of that."""
    place = generator.randrange(len(document))
    found = orderer.insert(document[:place] + document[place + 1 :], document[place])
    return found["sentences"] == document, 1 / len(document)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--split", default="test")
    parser.add_argument("--documents", type=int, help="a seeded sample of each folder (default: all)")
    parser.add_argument("--seed", type=int, default=42)
    flags = parser.parse_args()
    quiet_workers()

    orderer = pipeline("sentence-ordering", model=flags.model)
    print(f"{describe_device(DEVICE)}\n\n| data | documents | right | chance |\n" + "| --- " * 4 + "|")
    for folder in flags.folders:
        generator = random.Random(flags.seed)
        documents = [one for one in load_documents(folder, split=flags.split)["sentences"] if len(one) > 1]
        if flags.documents and flags.documents < len(documents):
            documents = generator.sample(documents, flags.documents)
        trials = [finds_the_place(orderer, document, generator) for document in documents]
        right, chance = map(fmean, zip(*trials, strict=True))
        print(f"| {folder.name} | {len(documents)} | {right:.1%} | {chance:.1%} |", flush=True)


if __name__ == "__main__":
    main()

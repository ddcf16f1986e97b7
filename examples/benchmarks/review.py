"""How many sound paragraphs a review flags, and how many with one sentence moved by two places or more.

python examples/benchmarks/review.py OPEN/{articles,biography,encyclopedia,news,nlp,physics,textbooks} --split test
"""

import argparse
import itertools
import random
import warnings
from pathlib import Path
from statistics import fmean

from paths import DEVICE, quiet_workers

from modeling_berson import load_documents, pipeline
from modeling_berson.drafts.review import MARGIN, OUTSIDER, Move, judge
from modeling_berson.hardware import describe_device


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--split", default="validation")
    parser.add_argument("--documents", type=int, default=15, help="of 4 to 8 sentences, from each folder")
    parser.add_argument("--margins", type=float, nargs="+", default=[MARGIN])
    parser.add_argument("--seed", type=int, default=42)
    flags = parser.parse_args()
    quiet_workers()
    warnings.simplefilter("ignore")

    orderer, generator, gains = pipeline("sentence-ordering", model=flags.model), random.Random(flags.seed), []
    for folder in flags.folders:
        documents = [one for one in load_documents(folder, split=flags.split)["sentences"] if 4 <= len(one) <= 8]
        for sound in generator.sample(documents, flags.documents):
            places = [pair for pair in itertools.permutations(range(len(sound)), 2) if abs(pair[0] - pair[1]) > 1]
            spoilt = [sound[index] for index in Move(*generator.choice(places)).order(len(sound))]
            gains.append([judge(orderer, text, {}) for text in (sound, spoilt)])
    print(f"{describe_device(DEVICE)}, {len(gains)} paragraphs\n\n| margin | sound, flagged | spoilt, flagged |")
    print("| --- " * 3 + "|")
    for margin in flags.margins:
        sound, spoilt = (
            fmean(move.gain >= margin or min(belongs) < OUTSIDER for move, belongs in column)
            for column in zip(*gains, strict=True)
        )
        print(f"| {margin:g} | {sound:.1%} | {spoilt:.1%} |")


if __name__ == "__main__":
    main()

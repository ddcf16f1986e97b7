"""Writes exam questions, made from real paragraphs of four sentences.

Of the three wrong choices, one opens as the right one does, and the others are drawn at random.

python examples/benchmarks/exams.py runs/exams.jsonl OPEN/{articles,biography,encyclopedia,news,textbooks} --split test
berson evaluate runs/exams.jsonl
"""

import argparse
import itertools
import json
import random
from pathlib import Path

from modeling_berson import load_documents

LABELS = ["ABCD", "PQRS", "1234"]
STYLES = ["({}) {}", "{}. {}", "{}: {}"]
JOINS = ["", " - ", ", "]


def question(sentences, generator):
    labels, style, join = map(generator.choice, (LABELS, STYLES, JOINS))
    right = tuple(generator.sample(labels, len(labels)))
    wrong = [order for order in itertools.permutations(labels) if order != right]
    near = generator.choice([order for order in wrong if order[0] == right[0]])
    choices = generator.sample([right, near, *generator.sample([one for one in wrong if one != near], 2)], 4)
    parts = " ".join(style.format(*part) for part in sorted(zip(right, sentences, strict=True)))
    return {
        "question": f"Arrange the parts: {parts}",
        "options": list(map(join.join, choices)),
        "answer": join.join(right),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("target", type=Path)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--split", default="validation")
    parser.add_argument("--documents", type=int, default=30, help="at most, from each folder")
    parser.add_argument("--seed", type=int, default=42)
    flags = parser.parse_args()

    generator, rows = random.Random(flags.seed), []
    for folder in flags.folders:
        documents = [one for one in load_documents(folder, split=flags.split)["sentences"] if len(one) == 4]
        rows += [question(one, generator) for one in generator.sample(documents, min(flags.documents, len(documents)))]
    flags.target.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")


if __name__ == "__main__":
    main()

"""Write a few sentences of each training document, in their order: easier lessons for a system that is slow to start.

python examples/recipes/excerpts.py NIPS runs/excerpts.jsonl
"""

import argparse
import json
import random
from pathlib import Path

from modeling_berson import load_documents

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("data")
parser.add_argument("output", type=Path)
parser.add_argument("--sentences", type=int, default=3, help="the first, the last, and the rest at random")
parser.add_argument("--seed", type=int, default=42)
flags = parser.parse_args()

generator = random.Random(flags.seed)
with flags.output.open("w", encoding="utf-8") as file:
    for document in load_documents(flags.data, split="train")["sentences"]:
        if len(document) >= flags.sentences:
            middle = sorted(generator.sample(range(1, len(document) - 1), flags.sentences - 2))
            print(json.dumps({"sentences": [document[place] for place in (0, *middle, -1)]}), file=file)

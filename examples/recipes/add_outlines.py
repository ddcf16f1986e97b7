"""Copy a folder of domains, and add `outlines`: a few sentences from far apart in one story, in their order.

Neighbouring sentences are mostly told apart by their wording. An outline, like a summary, by what happens first.

python examples/recipes/add_outlines.py OPEN runs/open
"""

import argparse
import itertools
import json
import random
import re
import shutil
from pathlib import Path

from modeling_berson import load_documents

SPEECH = re.compile(r"""["“”]|^['\u2018]|\W'|'$""")
MOST_WORDS = 30


def outlines(story, count, generator):
    narration = [
        sentence for sentence in story if not SPEECH.search(sentence) and 3 < len(sentence.split()) <= MOST_WORDS
    ]
    if len(narration) < 6:
        return
    for _ in range(count):
        # Half of them span the story, and the others a stretch of it.
        span = len(narration) if generator.random() < 0.5 else min(len(narration), generator.randint(6, 15))
        start = generator.randint(0, len(narration) - span)
        size = generator.randint(4, 6)
        # One sentence from each of `size` equal parts.
        bounds = [start + span * part // size for part in range(size + 1)]
        yield [narration[generator.randrange(*part)] for part in itertools.pairwise(bounds)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", type=Path, help="has `stories`, whose records of one `source` follow each other")
    parser.add_argument("target", type=Path)
    parser.add_argument("--each", type=int, default=16, help="outlines a story")
    parser.add_argument("--seed", type=int, default=42)
    flags = parser.parse_args()

    shutil.copytree(flags.source, flags.target)
    generator, made = random.Random(flags.seed), {}
    for _, records in itertools.groupby(load_documents(flags.source / "stories")["train"], lambda one: one["source"]):
        story = [sentence for record in records for sentence in record["sentences"]]
        made |= dict.fromkeys(json.dumps({"sentences": one}) + "\n" for one in outlines(story, flags.each, generator))
    (flags.target / "outlines").mkdir()
    (flags.target / "outlines/train.jsonl").write_text("".join(made), encoding="utf-8")
    print(f"{len(made)} outlines")


if __name__ == "__main__":
    main()

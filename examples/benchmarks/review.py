"""How many findings a review raises on published text, and how many misplaced sentences and paragraphs it finds.

The published text is the READMEs of the installed libraries, of which a hash of the name puts half in each split, and
the paragraphs of `--published`. On the validation split it also chooses margins. `--dump` keeps each passage's odds.

python examples/benchmarks/review.py OPEN/{encyclopedia,manuals,news,nlp,textbooks} --published OPEN/manuals
"""

import argparse
import importlib.metadata
import itertools
import json
import random
import time
import warnings
import zlib
from pathlib import Path

from paths import DEVICE, quiet_workers

from modeling_berson import pipeline
from modeling_berson.data.domains import pooled, read_domains
from modeling_berson.drafts.blocks import SECTION
from modeling_berson.drafts.examiner import Examiner, Move
from modeling_berson.drafts.passages import open_draft
from modeling_berson.drafts.review import candidates, margin_name, margins
from modeling_berson.hardware import describe_device

# Log-odds under this are of no use as a margin, and sparing them saves time.
FLOOR = 2.0
# Findings in 10,000 words of published text.
AIM = 1.5
# How far the margins of the other kinds lie above the highest log-odds that sound text has given.
CLEARANCE = 1.0


def readmes(split, generator):
    found = {one.name: one.metadata for one in importlib.metadata.distributions()}
    names = [name for name in sorted(found) if zlib.crc32(name.encode()) % 2 == (split == "test")]
    for name in generator.sample(names, len(names)):
        if "markdown" in found[name].get("Description-Content-Type", "") and name != "modeling_berson":
            yield name, found[name].get("Description", "")


def paragraphs(folder, split, generator):
    documents = pooled(read_domains(folder, split))
    for sentences in generator.sample(documents, len(documents)):
        yield Path(folder).name, " ".join(sentences)


def published(examiner, drafts, most_words):
    """Give a row for each passage of these drafts, each a source and its text, until they add up to `most_words`."""
    words = 0
    for source, text in drafts:
        for block in open_draft(text, "en").blocks:
            if block.is_judged:
                count = 0 if block.kind == SECTION else len(" ".join(block.texts).split())
                words += count
                yield {"source": source, "words": count, **judged(examiner, block)}
        if words >= most_words:
            return


def judged(examiner, block):
    found = candidates(examiner, block, FLOOR)
    return {
        "odds": {one.margin_name: one.log_odds for one in found},
        "needed": margins(examiner, block),
        "texts": block.texts,
        "orders": [one.order for one in found],
    }


def spoilt(examiner, flags):
    """Give a row for each paragraph of 4 to 8 sentences, of which one was moved by two places or more."""
    generator = random.Random(flags.seed)
    for folder in flags.folders:
        documents = [one for one in pooled(read_domains(folder, flags.split)) if 4 <= len(one) <= 8]
        for sound in generator.sample(documents, flags.documents):
            places = [pair for pair in itertools.permutations(range(len(sound)), 2) if abs(pair[0] - pair[1]) > 1]
            moves, _ = examiner.examine([sound[k] for k in Move(*generator.choice(places)).order(len(sound))], FLOOR)
            odds = {margin_name("order", one.order(len(sound))): one.gain for one in moves[:1]}
            yield {"source": folder, "odds": odds}


def chosen_margins(sound, kinds):
    """Give the lowest margins, in halves, at which other text of this kind is expected to stay within the aim.

    A margin that k findings of a sample exceed is exceeded by k + 1 in another sample of that size, on average. Moved
    sentences are what a writer most wants found, so they get all those findings, and the other kinds are kept clear.
    """
    spare = max(0, int(AIM * sum(row["words"] for row in sound) / 10_000) - 1)
    chosen = {}
    for kind in kinds:
        odds = sorted((row["odds"].get(kind, 0) for row in sound), reverse=True)
        highest = odds[spare] if kind == "order" else odds[0] + CLEARANCE
        chosen[kind] = (int(2 * max(FLOOR, highest)) + 1) / 2
    return chosen


def report(sound, moved, needed):
    def count(rows):
        return sum(any(odds >= needed[kind] for kind, odds in row["odds"].items()) for row in rows)

    words = sum(row["words"] for row in sound)
    print(f"With the margins {json.dumps(needed)}:")
    print(f"  {count(sound)} findings, or {10_000 * count(sound) / words:.1f} per 10,000 words.")
    print(f"  {count(moved) / len(moved):.0%} of {len(moved)} paragraphs with a moved sentence get a finding.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", help="of expository paragraphs, in which a sentence is moved")
    parser.add_argument("--model", default="default")
    parser.add_argument("--split", default="validation", choices=["validation", "test"])
    parser.add_argument("--documents", type=int, default=10, help="from each folder")
    parser.add_argument("--published", nargs="*", default=[], metavar="FOLDER", help="of sound paragraphs")
    parser.add_argument("--words", type=int, default=15_000, help="of the READMEs, and of each of those folders")
    parser.add_argument("--dump", type=Path, metavar="FILE.json")
    parser.add_argument("--seed", type=int, default=42)
    flags = parser.parse_args()
    quiet_workers()
    warnings.simplefilter("ignore")

    orderer, start = pipeline("sentence-ordering", model=flags.model), time.perf_counter()
    examiner = Examiner(orderer, orderer.resolve_options({"language": "en"}))
    sources = [readmes(flags.split, random.Random(flags.seed))]
    sources += [paragraphs(folder, flags.split, random.Random(flags.seed)) for folder in flags.published]
    sound = [row for drafts in sources for row in published(examiner, drafts, flags.words)]
    seconds, moved = time.perf_counter() - start, list(spoilt(examiner, flags))
    if flags.dump:
        flags.dump.write_text(json.dumps({"published": sound, "spoilt": moved}))
    needed, words = sound[0]["needed"], sum(row["words"] for row in sound)
    print(f"{describe_device(DEVICE)}. {words} words of {len({row['source'] for row in sound})} sources.")
    print(f"A draft of 3,000 words takes {3000 * seconds / words:.0f} s.")
    report(sound, moved, needed)
    if flags.split == "validation":
        print("These would be the checkpoint's `review_margins`.")
        report(sound, moved, chosen_margins(sound, list(needed)))


if __name__ == "__main__":
    main()

"""Write a compressed sample of a corpus that fits a given size, to take to another machine.

Each domain has an equal share of the size, and what a small one leaves goes to the others. Test splits are left out.

python examples/recipes/pack_corpus.py runs/corpus runs/packed --mebibytes 20
"""

import argparse
import bisect
import gzip
import json
import random
from pathlib import Path

from build_corpus import domains, records

# Of a domain's share of the size.
VALIDATION_SHARE = 0.05


def packed(lines, size):
    """Compress as many of the first lines as fit in `size` bytes."""

    def compressed(count):
        return gzip.compress("".join(lines[:count]).encode(), compresslevel=6, mtime=0)

    count = bisect.bisect(range(1, len(lines) + 1), size, key=lambda count: len(compressed(count)))
    return compressed(count) if count else None


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("target", type=Path)
    parser.add_argument("--mebibytes", type=float, default=20)
    parser.add_argument("--seed", type=int, default=42)
    flags = parser.parse_args()
    generator, left = random.Random(flags.seed), flags.mebibytes * 2**20

    def shuffled(domain, split):
        lines = [
            json.dumps({"sentences": one["sentences"]}, ensure_ascii=False) + "\n" for one in records(domain, split)
        ]
        return generator.sample(lines, len(lines))

    training = {domain: shuffled(domain, "train") for domain in domains(flags.corpus)}
    for done, domain in enumerate(sorted(training, key=lambda domain: sum(map(len, training[domain])))):
        share = left / (len(training) - done)
        files = {
            "validation": packed(shuffled(domain, "validation"), VALIDATION_SHARE * share),
            "train": packed(training[domain], (1 - VALIDATION_SHARE) * share),
        }
        if not files["train"]:
            parser.error(f"Not one document of {domain.name} fits. Raise --mebibytes.")
        (flags.target / domain.name).mkdir(parents=True)
        for split, content in files.items():
            left -= (flags.target / domain.name / f"{split}.jsonl.gz").write_bytes(content) if content else 0


if __name__ == "__main__":
    main()

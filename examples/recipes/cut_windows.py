"""Copy a corpus, with each training document cut to one short window.

A model that reads pairs spends time by the square of a document's length, so it meets more texts an hour this way.
Half of the windows are a document's opening, since the texts that people bring usually have one.

python examples/recipes/cut_windows.py runs/thinned runs/windows
"""

import argparse
import random
import shutil
from pathlib import Path

from build_corpus import domains, records, write


def window(sentences, size, generator):
    start = 0 if generator.random() < 0.5 else generator.randint(0, max(0, len(sentences) - size))
    return sentences[start : start + size]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path, help="a folder of splits for each domain")
    parser.add_argument("target", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[3, 4, 4, 5], help="each window draws one of these")
    parser.add_argument("--seed", type=int, default=42)
    flags = parser.parse_args()

    shutil.copytree(flags.corpus, flags.target, ignore=shutil.ignore_patterns("train*"), copy_function=shutil.copyfile)
    generator = random.Random(flags.seed)
    for domain in domains(flags.corpus):
        documents = (record["sentences"] for record in records(domain, "train"))
        windows = [window(sentences, generator.choice(flags.sizes), generator) for sentences in documents]
        write(flags.target / domain.name, "train", windows)


if __name__ == "__main__":
    main()

"""Copy a folder of languages, and add `en`: a sample of each domain of the English corpus.

What a multilingual encoder learns from English carries over, and there is far more of it. Old novels are
slow to learn from and unlike what people bring, so `--novels` can thin them out of the training splits.

python examples/recipes/add_english.py LANGUAGES runs/corpus runs/languages
"""

import argparse
import itertools
import random
import shutil
from pathlib import Path

from build_corpus import domains, records, write

# Of each domain.
SENTENCES = {"train": 8000, "validation": 100}


def thin_novels(language, share, generator):
    every = list(records(language, "train"))
    kept = [one["sentences"] for one in every if one.get("domain") != "novels" or generator.random() < share]
    if len(kept) < len(every):
        for path in list(language.glob("train*")):
            path.unlink()
        write(language, "train", kept)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("languages", type=Path, help="a folder of splits for each")
    parser.add_argument("corpus", type=Path, help="as build_corpus.py wrote it")
    parser.add_argument("target", type=Path)
    parser.add_argument(
        "--novels", type=float, default=1, help="the share to keep of the records whose domain is novels"
    )
    parser.add_argument("--seed", type=int, default=42)
    flags = parser.parse_args()

    shutil.copytree(flags.languages, flags.target, copy_function=shutil.copyfile)
    generator = random.Random(flags.seed)
    for split, most in SENTENCES.items():
        sample = []
        for domain in domains(flags.corpus):
            documents = [record["sentences"] for record in records(domain, split)]
            generator.shuffle(documents)
            totals = itertools.accumulate(map(len, documents))
            sample += [document for document, total in zip(documents, totals, strict=True) if total <= most]
        write(flags.target / "en", split, sample)
    for language in domains(flags.languages) if flags.novels < 1 else ():
        thin_novels(flags.target / language.name, flags.novels, generator)


if __name__ == "__main__":
    main()

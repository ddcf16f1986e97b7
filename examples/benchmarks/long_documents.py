"""What bounding a sentence's partners costs in τ, and saves in time and memory.

python examples/benchmarks/long_documents.py quality OPEN
python examples/benchmarks/long_documents.py cost OPEN
"""

import argparse
import itertools
import multiprocessing
import random
import statistics
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from paths import DEVICE, peak_gigabytes, quiet_workers

from modeling_berson import load_documents, ordering_metrics, pipeline
from modeling_berson.evaluation.shuffling import shuffle_documents
from modeling_berson.hardware import describe_device


def joined_records(folder, split, size):
    """The first `size` sentences of each source that has so many."""
    for domain in sorted(path for path in folder.iterdir() if path.is_dir()):
        for _, records in itertools.groupby(load_documents(domain)[split], lambda record: record["source"]):
            if len(sentences := [sentence for record in records for sentence in record["sentences"]]) >= size:
                yield sentences[:size]


def quality(flags):
    documents = list(joined_records(flags.data, flags.split, flags.sentences))
    documents = random.Random(flags.seed).sample(documents, min(flags.documents, len(documents)))
    shuffled, references = shuffle_documents(documents, flags.seed)
    orderer = pipeline("sentence-ordering", model=flags.model)

    def taus(orders):
        return [ordering_metrics(*zip(one))["kendall_tau"] for one in zip(orders, references, shuffled, strict=True)]

    rows = {
        partners or "all": taus([result["order"] for result in orderer(shuffled, max_partners=partners)])
        for partners in [None, *flags.partners]
    }
    rows["random order"] = taus([range(flags.sentences)] * len(shuffled))
    print(f"{len(documents)} documents of {flags.sentences} sentences.\n")
    print("| partners | τ | against all pairs | standard error of that | τ of the first 12 |\n" + "| --- " * 5 + "|")
    for name, found in rows.items():
        gaps = [one - other for one, other in zip(found, rows["all"], strict=True)]
        print(
            f"| {name} | {statistics.fmean(found):.3f} | {statistics.fmean(gaps):+.3f} "
            f"| {statistics.stdev(gaps) / len(gaps) ** 0.5:.3f} | {statistics.fmean(found[:12]):.3f} |"
        )


def time_document(model, document):
    warnings.simplefilter("ignore")
    orderer = pipeline("sentence-ordering", model=model)
    orderer(document[:3])
    start = time.perf_counter()
    orderer(document)
    return time.perf_counter() - start, peak_gigabytes()


def cost(flags):
    sentences = list(itertools.chain.from_iterable(joined_records(flags.data, flags.split, flags.sentences)))
    # A seeded sample, so that both documents have sentences of like length.
    sentences = random.Random(flags.seed).sample(sentences, max(flags.sizes))
    for size in flags.sizes:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as worker:
            seconds, peak = worker.submit(time_document, flags.model, sentences[:size]).result()
        print(f"{size} sentences: {seconds:.3g} s, {peak:.2f} GB", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=["quality", "cost"])
    parser.add_argument("data", type=Path, help="a folder of domains, whose records of one `source` follow each other")
    parser.add_argument("--model")
    parser.add_argument("--split", default="validation")
    parser.add_argument("--sentences", type=int, default=60)
    parser.add_argument("--documents", type=int, default=48)
    parser.add_argument("--partners", type=int, nargs="+", default=[8, 16, 24, 32, 40])
    parser.add_argument("--sizes", type=int, nargs="+", default=[20, 200])
    parser.add_argument("--seed", type=int, default=42)
    flags = parser.parse_args()
    quiet_workers()
    print(describe_device(DEVICE))
    {"quality": quality, "cost": cost}[flags.measure](flags)


if __name__ == "__main__":
    main()

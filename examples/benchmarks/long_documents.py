"""What bounding a sentence's partners costs in τ, and saves in time and memory.

python examples/benchmarks/long_documents.py quality OPEN
python examples/benchmarks/long_documents.py cost OPEN
"""

import argparse
import contextlib
import hashlib
import itertools
import multiprocessing
import random
import statistics
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest import mock

import torch
from paths import DEVICE, peak_gigabytes, quiet_workers

from modeling_berson import load_documents, ordering_metrics, pipeline, pointers
from modeling_berson.evaluation.shuffling import shuffle_documents
from modeling_berson.hardware import describe_device


def joined_records(folder, split, size):
    """The first `size` sentences of each source that has so many."""
    for domain in sorted(path for path in folder.iterdir() if path.is_dir()):
        for _, records in itertools.groupby(load_documents(domain)[split], lambda record: record["source"]):
            if len(sentences := [sentence for record in records for sentence in record["sentences"]]) >= size:
                yield sentences[:size]


def long_documents(flags):
    documents = list(joined_records(flags.data, flags.split, flags.sentences))
    return random.Random(flags.seed).sample(documents, min(flags.documents, len(documents)))


@contextlib.contextmanager
def each_pair_read_once(orderer, document, folder):
    """A pair's vectors depend on its two sentences alone, so every bound on one document can share them."""
    name = hashlib.sha256(repr([orderer.model.name_or_path, sorted(document)]).encode()).hexdigest()
    file = folder and folder / f"{name}.pt"
    known = torch.load(file, DEVICE) if file and file.exists() else {}
    encoder = orderer._tuned.sentence_encoder
    read_pairs = encoder._read_pairs

    def recall(reader, sentences, pairs):
        pairs = list(map(tuple, pairs.tolist()))
        if new := [pair for pair in pairs if pair not in known]:
            known.update(zip(new, read_pairs(reader, sentences, torch.tensor(new)), strict=True))
        return torch.stack([known[pair] for pair in pairs])

    with mock.patch.object(encoder, "_read_pairs", recall):
        yield
    if file:
        folder.mkdir(parents=True, exist_ok=True)
        torch.save(known, file)


def quality(flags):
    orderer = pipeline("sentence-ordering", model=flags.model)
    measured = {name: [] for name in ["all", *flags.partners, "all, unguided", "random order"]}
    for document, truth in zip(*shuffle_documents(long_documents(flags), flags.seed), strict=True):
        with each_pair_read_once(orderer, document, flags.cache):
            orders = [orderer(document, max_partners=most)["order"] for most in [None, *flags.partners]]
            with mock.patch.object(pointers, "_GUIDE_WEIGHT", 0):
                orders.append(orderer(document, max_partners=None)["order"])
        for found, order in zip(measured.values(), [*orders, range(len(document))], strict=True):
            found.append(ordering_metrics([order], [truth], [document], extended=True))
    taus = {name: [one["kendall_tau"] for one in found] for name, found in measured.items()}

    def estimate(values):
        return f"{statistics.fmean(values):.3f} ± {statistics.stdev(values) / len(values) ** 0.5:.3f}"

    print(f"{len(taus['all'])} documents of {flags.sentences} sentences: means and their standard errors.\n")
    print("| partners | τ | against all pairs | `rouge_2` |\n" + "| --- " * 4 + "|")
    for name, found in taus.items():
        gaps = [one - other for one, other in zip(found, taus["all"], strict=True)]
        neighbours = statistics.fmean(one["rouge_2"] for one in measured[name])
        print(f"| {name} | {estimate(found)} | {estimate(gaps)} | {neighbours:.3f} |")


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
    parser.add_argument("--documents", type=int, default=12)
    parser.add_argument("--partners", type=int, nargs="+", default=[8, 16, 24, 32, 40])
    parser.add_argument("--cache", type=Path, help="keeps the pairs' vectors for a rerun with the same weights")
    parser.add_argument("--sizes", type=int, nargs="+", default=[20, 200])
    parser.add_argument("--seed", type=int, default=42)
    flags = parser.parse_args()
    quiet_workers()
    print(describe_device(DEVICE))
    {"quality": quality, "cost": cost}[flags.measure](flags)


if __name__ == "__main__":
    main()

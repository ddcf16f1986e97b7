"""Peak memory in ordering one long document, and in training on it, from a file's first sentences.

python examples/benchmarks/memory.py NIPS/val.lower
"""

import argparse
import itertools
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

from paths import Spec, peak_gigabytes, quiet_workers

from modeling_berson import load_documents

TASKS = ["ordering", "training"]


def measure(spec, document):
    # The short document first brings the optimiser's state into being, as it is at every later step.
    spec.build().run([document[:2], document])
    return peak_gigabytes()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", help="a file of documents")
    parser.add_argument("--encoder", default="google-bert/bert-base-uncased")
    parser.add_argument("--sentences", type=int, default=40)
    parser.add_argument("--max-sentence-length", type=int, default=64)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=TASKS)
    flags = parser.parse_args()
    quiet_workers()

    sentences = itertools.chain.from_iterable(load_documents(flags.data)["sentences"])
    document = list(itertools.islice(sentences, flags.sentences))
    for name in flags.tasks:
        spec = Spec(name, flags.encoder, "berson", flags.max_sentence_length, trains=name == "training")
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as worker:
            peak = worker.submit(measure, spec, document).result()
        print(f"{name}, {len(document)} sentences: {peak:.2f} GB", flush=True)


if __name__ == "__main__":
    main()

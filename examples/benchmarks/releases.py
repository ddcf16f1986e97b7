"""Time the default checkpoint of this checkout beside that of another, taking turns on the same documents.

git worktree add runs/release COMMIT
python examples/benchmarks/releases.py LONG runs/release
"""

import argparse
import contextlib
import multiprocessing
import random
import statistics
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

# A worker must choose its checkout before it imports the package, so every import of that is within a function.
HERE = Path(__file__).parents[2]


def use_checkout(folder):
    sys.path.insert(0, str(folder))
    warnings.simplefilter("ignore")


@cache
def orderer(backend):
    from modeling_berson import pipeline

    built = pipeline("sentence-ordering", **({"backend": backend} if backend else {}))
    built(["So they ran inside.", "It began to rain."])
    return built


@cache
def trainer():
    from paths import Spec

    from modeling_berson.bundled import FOLDER

    built = Spec("default", FOLDER, trains=True).build()
    built.run([["It began to rain.", "So they ran inside."]])
    return built


def measure(job, backend, document):
    from paths import synchronize

    work = orderer(backend) if job == "order" else trainer().run
    start = time.perf_counter()
    work([document])
    synchronize()
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", help="a folder of domains of whole documents, whose validation split is drawn from")
    parser.add_argument("other", type=Path, help="a checkout of another release")
    parser.add_argument("--order", type=int, nargs="*", default=[5, 20, 100], help="sentences in a document")
    parser.add_argument("--train", type=int, nargs="*", default=[5, 20])
    parser.add_argument("--sentences", type=int, default=40, help="to time at each size, in at least one document")
    parser.add_argument("--seed", type=int, default=42)
    flags = parser.parse_args()

    from paths import DEVICE, quiet_workers

    from modeling_berson.data.domains import pooled, read_domains
    from modeling_berson.hardware import describe_device

    quiet_workers()
    whole, generator = pooled(read_domains(flags.data, "validation")), random.Random(flags.seed)
    paths = {"the other": (flags.other.resolve(), None), "this, in torch": (HERE, "torch"), "this": (HERE, None)}
    print(f"{describe_device(DEVICE)}. Mean seconds a document, and the gain.\n")
    print(f"| job | sentences | documents | {' | '.join(paths)} |\n{'| --- ' * 6}|")
    for job, sizes in (("order", flags.order), ("train", flags.train)):
        # Training has no other backend.
        names = list(paths)[: 3 if job == "order" else 2]
        with contextlib.ExitStack() as stack:
            context = multiprocessing.get_context("spawn")
            workers = [
                stack.enter_context(ProcessPoolExecutor(1, context, use_checkout, [paths[name][0]])) for name in names
            ]
            for size in sizes:
                documents = generator.sample(
                    [one for one in whole if len(one) >= size], max(1, flags.sentences // size)
                )
                rounds = [
                    [
                        worker.submit(measure, job, paths[name][1], document[:size]).result()
                        for name, worker in zip(names, workers, strict=True)
                    ]
                    for document in documents
                ]
                other, *own = map(statistics.fmean, zip(*rounds, strict=True))
                cells = [f"{other:.3g}", *(f"{seconds:.3g} ({other / seconds:.1f}×)" for seconds in own)]
                print(f"| {job} | {size} | {len(documents)} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()

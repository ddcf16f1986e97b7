"""Time each path beside the plain one, on the same documents and in one run.

python examples/benchmarks/speed.py NIPS/val.lower runs/quick
"""

import argparse
import contextlib
import multiprocessing
import random
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import torch
from paths import DEVICE, Spec, peak_gigabytes, quiet_workers, synchronize

from modeling_berson import load_documents
from modeling_berson.hardware import describe_device, has_int8_products, keep_freed_memory

_built = {}


def seconds(work):
    start = time.perf_counter()
    work()
    synchronize()
    return time.perf_counter() - start


def measure(spec, documents, typical):
    """One round, in the path's own process, so that its memory and its allocator's settings are its alone."""
    if spec not in _built:
        _built[spec] = spec.build()
        _built[spec].run([typical])
    path = _built[spec]
    return {
        "seconds": seconds(lambda: path.run(documents)),
        "documents": len(documents),
        "latency": seconds(lambda: path.run([typical])),
        "memory": peak_gigabytes(),
        "operations": path.operations(documents),
        "number_type": path.number_type,
    }


def product_peak(number_type):
    """Operations a second in a large matrix product: the best of the kernels that the paths can use."""
    keep_freed_memory()
    if number_type == "int8" and not has_int8_products():
        # PyTorch's int8 product is then a slow loop, which says nothing of the hardware.
        number_type = "float32"
    left, right = (
        torch.randn(rows, 768, device=DEVICE).mul(30).to(getattr(torch, number_type)) for rows in (4096, 3072)
    )
    kernels = [lambda: torch._int_mm(left, right.T)] if number_type == "int8" else [lambda: left @ right.T]
    if DEVICE.type == "cpu" and number_type != "int8" and torch.backends.mkldnn.is_available():
        packed = torch.ops.mkldnn._reorder_linear_weight(right, len(left))
        kernels.append(lambda: torch.ops.mkldnn._linear_pointwise(left, packed, None, "none", [], ""))
    return 2 * 4096 * 768 * 3072 / min(seconds(kernel) for kernel in kernels for _ in range(10))


def ordering_specs(flags):
    cut = {"max_sentence_length": flags.max_sentence_length}
    sources = [(f"untrained {preset}", flags.encoder, preset) for preset in flags.presets]
    sources += [(Path(name).name, name, None) for name in flags.models]
    yield Spec("plain", flags.encoder, "plain", **cut)
    for source in sources:
        yield from (Spec(*source, **cut, dtype=flags.dtype, backend=backend) for backend in flags.backends)


def training_specs(flags):
    for preset in ("plain", "berson"):
        yield Spec(f"{preset}, training", flags.encoder, preset, flags.max_sentence_length, trains=True)


def take_turns(specs, documents, typical, count):
    """Each path's rounds. The paths take turns, so that a machine whose speed drifts favours none."""
    rounds = {spec: [] for spec in specs}
    with contextlib.ExitStack() as stack:
        context = multiprocessing.get_context("spawn")
        workers = {spec: stack.enter_context(ProcessPoolExecutor(1, context)) for spec in rounds}
        for _ in range(count):
            for spec, worker in workers.items():
                rounds[spec].append(worker.submit(measure, spec, documents, typical).result())
    return rounds


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", help="a file of documents")
    parser.add_argument("models", nargs="*", help="checkpoints")
    parser.add_argument("--encoder", default="google-bert/bert-base-uncased", help="the plain path's backbone")
    parser.add_argument("--presets", nargs="*", default=["berson"], help="timed on that backbone, untrained")
    parser.add_argument("--backends", nargs="+", default=["torch"])
    parser.add_argument("--dtype", default="auto")
    parser.add_argument("--max-sentence-length", type=int, default=40, help="the plain path's; match the checkpoints'")
    parser.add_argument("--documents", type=int, default=12)
    parser.add_argument("--training-documents", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--seed", type=int, default=42)
    flags = parser.parse_args()
    quiet_workers()

    documents = [document for document in load_documents(flags.data)["sentences"] if len(document) > 1]
    documents = random.Random(flags.seed).sample(documents, min(flags.documents, len(documents)))
    typical = sorted(documents, key=lambda document: len(document) * sum(map(len, document)))[len(documents) // 2]
    rounds = take_turns(ordering_specs(flags), documents, typical, flags.rounds)
    if flags.training_documents:
        rounds |= take_turns(training_specs(flags), documents[: flags.training_documents], typical, flags.rounds)
    report(rounds, documents, typical)


def report(rounds, documents, typical):
    peaks = {name: product_peak(name) for name in {results[0]["number_type"] for results in rounds.values()}}
    lengths = list(map(len, documents))
    print(f"{describe_device(DEVICE)}, torch {torch.__version__}.")
    print("Matrix-product peak, GFLOP/s:", ", ".join(f"{name} {peaks[name] / 1e9:.0f}" for name in sorted(peaks)))
    print(
        f"{len(lengths)} documents of {statistics.mean(lengths):.1f} sentences. Latency is for one of {len(typical)}.\n"
    )
    print("| path | products | documents/s | latency, s | peak GB | against plain | share of peak |")
    print("| --- " * 7 + "|")
    plain = {}
    for spec, results in rounds.items():
        elapsed, latency = (statistics.median(result[name] for result in results) for name in ("seconds", "latency"))
        last = results[-1]
        print(
            f"| {spec.name} | {last['number_type']} | {last['documents'] / elapsed:.3g} | {latency:.3g} "
            f"| {last['memory']:.1f} | {plain.setdefault(spec.trains, elapsed) / elapsed:.1f}× "
            f"| {last['operations'] / elapsed / peaks[last['number_type']]:.0%} |"
        )


if __name__ == "__main__":
    main()

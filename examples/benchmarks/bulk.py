"""How the time and the memory of `berson order`, from its start to its exit, grow with the number of documents.

python examples/benchmarks/bulk.py examples/stories.jsonl
"""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from paths import DEVICE, gigabytes

from modeling_berson import load_documents
from modeling_berson.hardware import describe_device


def run_order(documents, flags):
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "in.jsonl"), Path(folder, "out.jsonl")
        with source.open("w", encoding="utf-8") as file:
            file.writelines(json.dumps({"sentences": document}) + "\n" for document in documents)
        command = [sys.executable, "-m", "modeling_berson", "order", source, "--json", "--output", output, *flags]
        start = time.perf_counter()
        with subprocess.Popen(command) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit("berson order failed.")
        return time.perf_counter() - start, gigabytes(usage)


def main():
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to `berson order`.")
    parser.add_argument("data", help="a file. Its first documents are repeated, so that every size has the same mix")
    parser.add_argument("--sizes", type=int, nargs="+", default=[40, 400])
    flags, rest = parser.parse_known_args()
    documents = load_documents(flags.data)["sentences"][: min(flags.sizes)]

    print(f"{describe_device(DEVICE)}\n\n| documents | seconds | peak GB |\n| --- | --- | --- |")
    # A run on no documents shows what starting costs.
    for size in [0, *flags.sizes]:
        seconds, peak = run_order(itertools.islice(itertools.cycle(documents), size), rest)
        print(f"| {size} | {seconds:.1f} | {peak:.2f} |", flush=True)


if __name__ == "__main__":
    main()

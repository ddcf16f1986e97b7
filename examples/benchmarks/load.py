"""The speed of `berson serve` under many clients on loopback, beside that of the pipeline on the same documents.

python examples/benchmarks/load.py ROC
"""

import argparse
import re
import subprocess
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import httpx
from paths import DEVICE, quiet_workers

from modeling_berson import load_documents, pipeline
from modeling_berson.hardware import describe_device


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data")
    parser.add_argument("--documents", type=int, default=96)
    parser.add_argument("--clients", type=int, default=16)
    flags = parser.parse_args()
    quiet_workers()
    warnings.simplefilter("ignore")

    documents = load_documents(flags.data, split="validation")["sentences"][: flags.documents]
    orderer, command = pipeline("sentence-ordering"), [sys.executable, "-m", "modeling_berson", "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(filter(None, (re.search(r"http://\S+/", line) for line in server.stderr)))[0]
            with httpx.Client(base_url=address, timeout=600) as client, ThreadPoolExecutor(flags.clients) as pool:

                def ask(document):
                    return client.post("order", json={"inputs": document})

                ask(documents[0]), orderer(documents[0])
                _, own = timed(lambda: orderer(documents))
                replies, served = timed(lambda: list(pool.map(ask, documents)))
        finally:
            server.terminate()
    print(
        f"{describe_device(DEVICE)}, {len(documents)} documents, {flags.clients} clients. Documents a second: the "
        f"pipeline {len(documents) / own:.2f}, the server {len(documents) / served:.2f} ({own / served:.0%}). "
        f"Errors: {sum(not reply.is_success for reply in replies)}."
    )


if __name__ == "__main__":
    main()

"""`berson order`."""

import contextlib
import itertools
import json
import os
import sys
from typing import Any

from ..data.formats import read_records
from .orderer import Orderer, add_model_flags, count
from .parsing import Parser


def run(argv: list[str]) -> None:
    parser = Parser(prog="berson order", description="Put the sentences of each document of a file in order.")
    parser.add_argument(
        "file", help="a sentence a line, with blank lines between documents; JSON Lines; <eos> lines; - for stdin"
    )
    parser.add_argument("--json", action="store_true", help="write one JSON result a line")
    parser.add_argument("--top-k", type=count, help="give this many of the best orders")
    parser.add_argument("--output", help="a file to write in place of standard output")
    add_model_flags(parser)
    flags = parser.parse_args(argv)
    if flags.output and _is_input(flags.output, flags.file):
        raise ValueError(f"--output {flags.output} is the input, which would be lost. Name another file.")

    orderer = Orderer(flags)
    results = orderer(read_records(flags.file), top_k=flags.top_k)
    # An input that cannot be read at all must not empty an earlier output.
    results = itertools.chain(list(itertools.islice(results, 1)), results)
    if not orderer.state.is_main_process:
        return
    with contextlib.ExitStack() as stack:
        output = stack.enter_context(open(flags.output, "wb")) if flags.output else sys.stdout.buffer
        for number, result in enumerate(results):
            text = json.dumps(result, ensure_ascii=False) if flags.json else "\n" * bool(number) + _as_text(result)
            output.write(f"{text}\n".encode(errors="backslashreplace"))
            output.flush()


def _is_input(output: str, source: str) -> bool:
    try:
        return os.path.samestat(os.stat(output), os.fstat(sys.stdin.fileno()) if source == "-" else os.stat(source))
    except OSError:
        return False


def _as_text(result: Any) -> str:
    if isinstance(result, dict):
        return "\n".join(result["sentences"])
    return "\n".join(
        f"# {rank}: score {candidate['score']:.3g}\n{_as_text(candidate)}" for rank, candidate in enumerate(result, 1)
    )

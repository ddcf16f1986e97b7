"""Chooses the form of a command's results, by its flags."""

import argparse
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ..checks import UsageError
from ..data.records import Record
from ..data.results import Result, as_json, as_rows, as_text, score_as_text

Render = Callable[[int, Record, Result], str]
_UNWRITTEN = re.compile(r"\.(gz|bz2|xz|zst|zip|parquet|arrow|feather|xlsx?|ods|docx?|odt|rtf|pdf|html?|xml|ya?ml|pkl)")
_DELIMITERS = {".csv": ",", ".tsv": "\t"}


def renderer(task: str, flags: argparse.Namespace) -> Render:
    """It takes the document's number, from 0, its record and its result."""
    suffix = Path(flags.output or "").suffix.lower()
    if _UNWRITTEN.fullmatch(suffix) or (suffix == ".json" and not flags.json):
        raise UsageError(f"Results cannot be written as {suffix}. End --output in .jsonl, .csv, .tsv or .txt.")
    if flags.json and suffix in _DELIMITERS:
        raise UsageError(f"--json does not write a {suffix} table. Leave it out, or end --output in .jsonl.")
    if flags.json or suffix in (".jsonl", ".ndjson"):
        return as_json
    if getattr(flags, "return_pairwise", False):
        raise UsageError("--return-pairwise is written only as JSON. Add --json.")
    if delimiter := _DELIMITERS.get(suffix):
        if task == "score" and flags.top_k:
            raise UsageError("A table has no room for the orders of --top-k. Add --json, or name a text file.")
        return partial(as_rows, delimiter)
    describe: Callable = score_as_text if task == "score" else partial(as_text, unit=flags.unit)
    return lambda number, _, result: "\n" * bool(number) + describe(result) + "\n"

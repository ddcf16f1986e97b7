"""A file's records, each a dict with "sentences"."""

import itertools
import json
import re
import shutil
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..processing import as_sentences
from .text import TextFile

Record = dict[str, Any]

_SEPARATOR = "<eos>"
_JSON_LINES_SUFFIXES = {".jsonl", ".ndjson", ".json"}
_TABLE_SUFFIXES = {".csv", ".tsv", ".parquet", ".xls", ".xlsx"}
_STARTS_AS_JSON = re.compile(r'\s*(\{\s*("|$)|\[\s*(["{\[]|$))')
_QUOTED_TEXT = '(?:[^"]|"")*'
_ONE_CELL = re.compile(f'("{_QUOTED_TEXT}")')
_TWO_CELLS = re.compile(f'("{_QUOTED_TEXT}{_SEPARATOR} "|[^"]*{_SEPARATOR} )(?!.*{_SEPARATOR})("{_QUOTED_TEXT}"|[^"]*)')
_FORMS = f'Use JSON Lines with "sentences", a document a line joined by {_SEPARATOR}, or a sentence a line.'


def read_documents(source: str | Path) -> list[list[str]]:
    """All the documents of a file that must have some."""
    if documents := [record["sentences"] for record in read_records(source)]:
        return documents
    raise ValueError(f"{source} has no documents. Fill it, or name another file.")


def read_records(source: str | Path) -> Iterator[Record]:
    """The records of a file, or of standard input for "-"."""
    path = Path(source).expanduser()
    if source == "-":
        yield from _read_stream(sys.stdin.buffer, "standard input")
    elif not path.exists():
        raise ValueError(f"{source} does not exist. Check the path.")
    elif path.is_dir():
        raise ValueError(f"{source} is a folder. Name one of its files.")
    elif path.is_file():
        yield from _read_file(path, str(source))
    else:
        with path.open("rb") as pipe:
            yield from _read_stream(pipe, str(source))


def _read_stream(stream: Any, name: str) -> Iterator[Record]:
    # Telling the encoding and the form takes more than one pass.
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "input")).open("wb") as copy:
            shutil.copyfileobj(stream, copy)
        yield from _read_file(path, name)


def _read_file(path: Path, name: str) -> Iterator[Record]:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in _TABLE_SUFFIXES - {".tsv"}:
        raise ValueError(f"{name} is a table, which cannot be read. {_FORMS}")
    lines = TextFile(path, name)
    first = next((line for _, line in lines if line.strip()), "")
    if suffix in _JSON_LINES_SUFFIXES or _STARTS_AS_JSON.match(first):
        return _read_json_lines(lines)
    if suffix == ".tsv":
        for number, line in lines:
            if "\t" in line.strip():
                raise ValueError(f"{name}, line {number} has several columns, which cannot be read. {_FORMS}")
    if any(_SEPARATOR in line.lower() for _, line in lines):
        return _read_joined_lines(lines, unquote=suffix == ".tsv")
    return _read_sentence_lines(lines)


def _read_json_lines(lines: TextFile) -> Iterator[Record]:
    for number, line in lines:
        if line.strip():
            place = f"{lines.name}, line {number}"
            try:
                record = json.loads(line)
            except json.JSONDecodeError as error:
                raise ValueError(
                    f'{place} is not JSON ({error.msg}). Put one whole {{"sentences": [...]}} on each line.'
                ) from None
            yield (record if isinstance(record, dict) else {}) | {"sentences": as_sentences(record, place)}


def _read_joined_lines(lines: TextFile, *, unquote: bool) -> Iterator[Record]:
    has_warned = False
    for number, line in lines:
        parts = re.split(_SEPARATOR, _unquote(line.strip()) if unquote else line, flags=re.IGNORECASE)
        if sentences := [part.strip() for part in parts if part.strip()]:
            if len(parts) == 1 and not has_warned:
                has_warned = True
                warnings.warn(
                    f"{lines.name}, line {number} has no {_SEPARATOR}. It, and any like it, is read as a document of "
                    "one sentence. Remove it if it is a title.",
                    stacklevel=2,
                )
            yield {"sentences": sentences}


def _unquote(line: str) -> str:
    """Undo CSV quoting, which would give away the first and last sentences.

    A line of SIND is two cells run together: the last sentence, and all before it.
    """
    cells = _TWO_CELLS.fullmatch(line) or _ONE_CELL.fullmatch(line)
    if not cells:
        return line
    return "".join(cell[1:-1].replace('""', '"') if cell.startswith('"') else cell for cell in cells.groups())


def _read_sentence_lines(lines: TextFile) -> Iterator[Record]:
    for has_text, group in itertools.groupby((line.strip() for _, line in lines), key=bool):
        if has_text:
            yield {"sentences": list(group)}

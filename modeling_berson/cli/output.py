"""Where results are written. Beside a file stands a note of how far its run has got, until the run is complete."""

import argparse
import contextlib
import hashlib
import itertools
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from ..bundled import locate
from ..checks import UsageError
from ..data.records import Record
from ..inputs.documents import Document
from ..persistence.progress import locked, read_json, write_json
from .terminal import harmless, tell

# These may change between the parts of a run. The records themselves stand for the input's name.
_INCIDENTAL = ("file", "output", "resume", "on_error", "batch_size", "device", "max_sentences", "max_characters")
_OF_A_CHECKPOINT = re.compile(
    r"(\w*config|run|tokenizer)\.json|.*\.(safetensors.*|model)|berson_.*\.py|README\.md|vocab.*"
)
_BLOCK = 1 << 20


def check_is_not_input(flag: str, output: str | None, source: str, model: str | None) -> None:
    if output is None:
        return
    target = Path(output).resolve()
    if target.parent == Path(locate(model)).resolve() and _OF_A_CHECKPOINT.fullmatch(target.name):
        raise UsageError(f"{flag} {output} is a file of the model, which would be spoilt. Name another.")
    place = Path(source).expanduser()
    if source != "-" and place.is_dir() and Path(output).resolve().is_relative_to(place.resolve()):
        raise UsageError(f"{flag} {output} lies in the folder that is being read. Name a file outside it.")
    if not Path(output).parent.is_dir() or Path(output).is_dir():
        raise UsageError(f"{flag} {output} cannot be written. Name a file in a folder that exists.")
    try:
        inputs = [os.fstat(sys.stdin.fileno())] if source == "-" else map(os.stat, [place, *place.rglob("*")])
        is_input = any(os.path.samestat(os.stat(output), one) for one in inputs)
    except OSError:
        return
    if is_input:
        raise UsageError(f"{flag} {output} is the input, which would be lost. Name another file.")


def holding(output: str | None) -> contextlib.AbstractContextManager[None]:
    if not output or not _is_plain_file(Path(output)):
        return contextlib.nullcontext()
    return locked(Path(output))


def _is_plain_file(path: Path) -> bool:
    """A device, such as /dev/stdout, can be neither resumed nor locked."""
    return (path.is_file() or not path.exists()) and not str(path).startswith("/dev/")


def _weights_version(flags: argparse.Namespace) -> list[int] | str | None:
    """The times of a folder's weights, or the commit that a Hub id stands for now."""
    if (folder := Path(locate(flags.model))).is_dir():
        return [file.stat().st_mtime_ns for file in sorted(folder.glob("*.safetensors"))]
    from huggingface_hub import hf_hub_download

    # Loading the model will say what is wrong with it.
    with contextlib.suppress(OSError, ValueError):
        return Path(hf_hub_download(flags.model, "config.json", revision=flags.revision)).parent.name
    return None


class Output:
    """Standard output, or a file that a run with the same settings and records goes on with."""

    def __init__(self, task: str, flags: argparse.Namespace) -> None:
        self.path = Path(flags.output) if flags.output else None
        self.done = self.size = 0
        # Of the records that are done, and of the bytes that were written for them.
        self._digest, self._written, self._expected = hashlib.blake2b(), hashlib.blake2b(), ""
        self._note = Path(f"{self.path}.progress") if self.path and _is_plain_file(self.path) else None
        if self._note and self.path:
            settings = {name: value for name, value in vars(flags).items() if name not in _INCIDENTAL}
            self._settings = settings | {"command": task, "weights": _weights_version(flags)}
            self._find_earlier_run(self.path, self._note, flags.resume)

    def _find_earlier_run(self, path: Path, note: Path, must_resume: bool) -> None:
        earlier, size = read_json(note), path.stat().st_size if path.exists() else 0
        if note.exists() and not (isinstance(earlier, dict) and {"settings", "size"} <= set(earlier)):
            raise UsageError(f"{note} is where this run would note its progress. Move it, or name another --output.")
        if earlier and earlier["settings"] == self._settings and self._begins_as_written(path, earlier):
            self.done, self.size, self._expected = earlier["done"], earlier["size"], earlier["digest"]
        elif must_resume and size:
            state = "was begun with other settings, or has changed" if earlier else "is complete, or no run's output"
            raise UsageError(f"There is nothing to resume: {path} {state}. Leave out --resume to overwrite it.")

    def _begins_as_written(self, path: Path, earlier: dict) -> bool:
        written = hashlib.blake2b()
        with contextlib.suppress(FileNotFoundError), path.open("rb") as file:
            while block := file.read(min(_BLOCK, earlier["size"] - file.tell())):
                written.update(block)
        if is_intact := written.hexdigest() == earlier.get("written"):
            self._written = written
        return is_intact

    def skip_done(self, pairs: Iterator[tuple[Record, Document]]) -> Iterator[tuple[Record, Document]]:
        if self.done:
            for record, _ in itertools.islice(pairs, self.done):
                self._add_to_digest(record)
            if self._digest.hexdigest() != self._expected:
                raise UsageError(
                    f"{self.path} holds an unfinished run on other records. Name another --output, or to start afresh "
                    f"delete {self._note}."
                )
            tell(f"Resuming after the {self.done} results in {self.path}.")
        return pairs

    def __enter__(self) -> "Output":
        self._stream: BinaryIO = self.path.open("r+b" if self.done else "wb") if self.path else sys.stdout.buffer
        if self.done:
            # A kill may have left part of the next result.
            self._stream.truncate(self.size)
            self._stream.seek(self.size)
        elif self._note:
            self._note.unlink(missing_ok=True)
        return self

    def write(self, record: Record, text: str) -> None:
        text = harmless(text) if self._stream.isatty() else text
        self.size += self._stream.write(data := text.encode(errors="backslashreplace"))
        self._written.update(data)
        self._stream.flush()
        self.done += 1
        if self._note:
            self._add_to_digest(record)
            state = {"done": self.done, "size": self.size, "digest": self._digest.hexdigest()}
            write_json(self._note, state | {"written": self._written.hexdigest(), "settings": self._settings})

    def __exit__(self, failure: object, *details: object) -> None:
        if self.path:
            self._stream.close()
        if self._note and failure is None:
            self._note.unlink(missing_ok=True)

    def _add_to_digest(self, record: Record) -> None:
        self._digest.update(ascii((record.content, record.fields)).encode())
